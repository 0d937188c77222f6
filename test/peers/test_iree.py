"""IREE's runtime runs our plugins, and our loader runs its compiler's libraries."""

import json
import math
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

TARGET = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
MATRIX_PRODUCT = """
func.func @main(%a: tensor<192x40xf32>, %b: tensor<40x160xf32>) -> tensor<192x160xf32> {
  %zero = arith.constant dense<0.0> : tensor<192x160xf32>
  %product = linalg.matmul ins(%a, %b : tensor<192x40xf32>, tensor<40x160xf32>)
                           outs(%zero : tensor<192x160xf32>) -> tensor<192x160xf32>
  return %product : tensor<192x160xf32>
}
"""
REMAINDERS = """
func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %remainders = arith.remf %a, %b : tensor<?xf32>
  return %remainders : tensor<?xf32>
}
"""

either_kind = pytest.mark.parametrize("kind", ["embedded", "system"])


@pytest.fixture(autouse=True)
def in_empty_folder(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{build}:{Path(sys.executable).parent}", prepend=os.pathsep)


@pytest.fixture
def plugin(build):
    return build / "plugin/models/fashion_small.so"


def run(*command, text=None):
    return subprocess.check_output(list(map(str, command)), input=text, text=True)


def describe(library):
    return json.loads(run("qplug", "inspect", library, "--json"))


def compile_library(program, kind):
    linking = f"--iree-llvmcpu-link-embedded={str(kind == 'embedded').lower()}"
    dump = "--iree-hal-dump-executable-binaries-to=dump"
    run("iree-compile", "-", *TARGET, linking, dump, "-o", "module.vmfb", text=program)
    (library,) = Path("dump").glob(f"*_{kind}_elf_*.so")
    return library


def call(library, export, inputs, count, *options):
    for i, array in enumerate(inputs):
        array.astype(np.float32).tofile(f"{i}.bin")
    bindings = [f"--in={i}.bin" for i in range(len(inputs))]
    run("qplug", "call", library, export, *bindings, f"--out={4 * count}:out.bin", *options)
    return np.fromfile("out.bin", np.float32)


@either_kind
@pytest.mark.parametrize("device", ["local-sync", "local-task"])
def test_iree_runs_infer(plugin, kind, device):
    facts = describe(plugin)
    sizes = [math.prod(tensor["shape"]) for tensor in facts["inputs"] + facts["outputs"]]

    def benchmark(scratch):
        return run(
            "iree-benchmark-executable",
            f"--device={device}",
            f"--executable_format={kind}-elf-{platform.machine()}",
            f"--executable_file={plugin}",
            f"--entry_point={facts['exports'].index('infer')}",
            *(f"--binding={2 * size}xi8" for size in [*sizes, scratch]),
            "--workgroup_count=2,1,1",
            "--benchmark_min_time=0.01s",
        )

    report = benchmark(facts["scratch_bytes"])
    assert "BM_dispatch" in report
    assert "ERROR OCCURRED" not in report
    # Only infer itself knows how much scratch it needs, so this shows that IREE reached it.
    assert "ERROR OCCURRED" in benchmark(1)


@either_kind
def test_a_grid_of_workgroups(kind):
    library = compile_library(MATRIX_PRODUCT, kind)
    # The grid is part of the calling program, not of the library.
    program = run("iree-compile", "-", *TARGET, "--compile-to=hal", text=MATRIX_PRODUCT)
    grid = re.search(r"workgroups\(\[%c(\d+), %c(\d+), %c(\d+)\]\)", program).groups()
    assert math.prod(map(int, grid)) > 1
    rng = np.random.default_rng(3)
    a, b = rng.integers(-99, 99, (192, 40)), rng.integers(-99, 99, (40, 160))

    (name,) = describe(library)["exports"]
    product = call(library, name, [a, b], 192 * 160, "--workgroups", ",".join(grid), "--threads=2")
    np.testing.assert_array_equal(product, (a @ b).ravel())


@either_kind
def test_push_constants_and_the_math_library(kind):
    library = compile_library(REMAINDERS, kind)
    a, b = np.arange(37) * 7.25, np.arange(37) + 1.5
    lengths = [f"--constant={word}" for word in (37, 0, 37, 0)]
    np.testing.assert_array_equal(call(library, 0, [a, b], 37, *lengths), np.fmod(a, b))


@either_kind
def test_an_import(source, kind):
    library = compile_library((source / "docs/examples/cosines.mlir").read_text(), kind)
    assert describe(library)["imports"] == [{"name": "cosf", "weak": False}]
    angles = np.array([0, 1, -2.5, 100])
    options = ["--workgroups=4", "--import=libm.so.6:cosf:f32(f32)"]
    cosines = call(library, "cosines", [angles], 4, *options)
    np.testing.assert_allclose(cosines, np.cos(angles), rtol=1e-6)

    unbound = subprocess.run(["qplug", "call", library, "cosines"], capture_output=True, text=True)
    assert unbound.returncode == 1
    assert "cosf" in unbound.stderr


def test_the_manual(source, build, plugin, monkeypatch):
    page = (source / "docs/libraries.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    shutil.copytree(source / "docs/examples", ".", dirs_exist_ok=True)
    shutil.copy(plugin, ".")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(build))
    monkeypatch.setenv("CPATH", str(source / "include"))

    printed = run("bash", "-euo", "pipefail", "-c", script)
    assert '[6,"infer",[1,10]]' in printed
    assert np.fromfile("cosines.bin", np.float32).tolist() == [1, 1, 1, 1]
    assert "ERROR OCCURRED" not in printed
    assert len(printed.splitlines()[-1].split()) == 10
