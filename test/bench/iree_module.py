"""IREE's own compilation of a model for this CPU, timed by IREE's own benchmark tool."""

import json
import sys
from pathlib import Path

import litert
from timing import Contender, output_of
from workload import Workload

TOOLS = Path(sys.executable).parent
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def compiled(workload: Workload, folder: Path) -> Contender:
    model, tosa, module, sample = (
        folder / f"iree.{suffix}" for suffix in ("tflite", "mlirbc", "vmfb", "bin")
    )
    model.write_bytes(litert.acceptable(workload.path))
    output_of([TOOLS / "tosa-converter-for-tflite", model, "--bytecode", "-o", tosa])
    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--iree-opt-level=O3",
    ]
    output_of([TOOLS / "iree-compile", tosa, *flags, "-o", module])

    (values,) = litert.Peer(workload).inputs.values()
    sample.write_bytes(values[0].tobytes())
    command = [
        str(TOOLS / "iree-benchmark-module"),
        f"--module={module}",
        "--device=local-sync",
        "--function=main",
        f"--input={'x'.join(map(str, values[0].shape))}xi8=@{sample}",
        "--benchmark_min_warmup_time=0.02",
        "--benchmark_min_time=0.05s",
        "--benchmark_format=json",
    ]

    def contender(calls: int) -> float:
        (result,) = json.loads(output_of(command))["benchmarks"]
        return float(calls * result["real_time"] * SECONDS[result["time_unit"]])

    return contender
