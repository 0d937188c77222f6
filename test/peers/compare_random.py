"""Compares qplug with the reference kernels on seeded random models."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
from command import Qplug
from random_models import Case, generate

# Each form's options for `qplug pack`. One that is named after a CPU path packs only that, sooner.
PACKED = {"fused": [], "staged": ["--stages"]} | {
    isa: ["--isa", isa]
    for isa in ("portable", "avx2", "avxvnni", "cascadelake", "avx512vnni", "neon", "neondot")
}
# That of the installed wheel.
ARITHMETIC = "tflm-2026-10" if version("tflite-micro") >= "0.dev20261013214400" else "tflm-2026-09"
FORMS = ("evaluator", *PACKED)


def results(build: Path, model: Path, inputs: bytes, form: str) -> Iterator[tuple[str, bytes]]:
    """What the form gives on each CPU path of this machine."""
    if form == "evaluator":
        done = subprocess.run(
            [build / "test/peers/evaluate", model, ARITHMETIC],
            input=inputs,
            stdout=subprocess.PIPE,
            check=False,
        )
        yield "plain", done.stdout
        return
    qplug, plugin = Qplug(build), model.with_suffix(f".{form}.so")
    qplug("pack", model, "-o", plugin, "--arithmetic", ARITHMETIC, *PACKED[form])
    for isa in qplug.isas(plugin):
        yield isa, qplug.run(plugin, inputs, "--isa", isa)


def close(actual: bytes, expected: bytes) -> bool:
    """Within 1e-5 of each float32, or 1e-4 of the typical one, since a later sum may cancel."""
    found, wanted = np.frombuffer(actual, np.float32), np.frombuffer(expected, np.float32)
    typical = np.quantile(np.abs(wanted[np.abs(wanted) < 1e30]), 0.9)
    return np.allclose(found, wanted, 1e-5, 1e-4 * typical, equal_nan=True)


def differences(build: Path, case: Case, folder: Path, forms: list[str]) -> list[str]:
    """Leaves the model, its inputs and the expected outputs in the folder."""
    model = folder / "model.tflite"
    model.write_bytes(case.model)
    (folder / "in.bin").write_bytes(case.inputs)
    (folder / "out.bin").write_bytes(case.expected)
    found, expected, exact = [], case.expected, not case.transcendental
    for form in forms:
        try:
            for isa, actual in results(build, model, case.inputs, form):
                if len(actual) != len(case.expected):
                    found.append(f"{form}, {isa}: {len(actual)} bytes, not {len(case.expected)}")
                elif not exact and close(actual, expected):
                    # Every other form and path must give these very bytes.
                    expected, exact = actual, True
                elif actual != expected:
                    wrong = [i for i, byte in enumerate(actual) if byte != expected[i]]
                    found.append(f"{form}, {isa}: {len(wrong)} bytes differ, from byte {wrong[0]}")
        except RuntimeError as error:
            found.append(f"{form}: {error}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--count", type=int, default=100, help="how many models")
    parser.add_argument("--seed", type=int, default=0, help="the first model's seed")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:3])
    options = parser.parse_args()

    operators: Counter[str] = Counter()
    failures = 0
    for seed in range(options.seed, options.seed + options.count):
        case = generate(seed)
        operators.update(case.operators)
        folder = Path(tempfile.mkdtemp(prefix=f"qplug-seed-{seed}-"))
        found = differences(options.build.resolve(), case, folder, options.forms)
        for difference in found:
            print(f"seed {seed}, kept in {folder}: {difference}", flush=True)
        failures += bool(found)
        if not found:
            shutil.rmtree(folder)
    print(", ".join(f"{name} {count}" for name, count in sorted(operators.items())))
    print(
        f"{options.count} models, {operators.total()} operators, {failures} differ in {ARITHMETIC}"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
