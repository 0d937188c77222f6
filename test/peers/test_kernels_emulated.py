"""test/kernels/compare, built for the other architectures and run under qemu."""

import shutil
import subprocess

import pytest

GRAPHS = 900
PLANNER = ["support/memory.c", "graph/*.c", "passes/*.c", "program/scratch.c", "fused/**/*.c"]
NEED_LIBRARIES = {"compiled.c", "corners.c", "extremes.c", "fused.c"}
TARGETS = {
    "aarch64": (["aarch64-linux-gnu-gcc"], "max", ["neon", "neondot"]),
    "riscv64": (
        ["clang-19", "--target=riscv64-linux-gnu", "-DWITH_RVV"],
        "rv64,v=true,vlen=128,vext_spec=v1.0",
        ["rvv"],
    ),
}


@pytest.mark.parametrize("machine", TARGETS)
def test_tuned_kernels_equal_plain_ones(machine, source, tmp_path):
    compiler, cpu, paths = TARGETS[machine]
    for tool in (compiler[0], f"qemu-{machine}"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    flags = ["-std=c11", "-O1", "-ffp-contract=off", "-D_GNU_SOURCE", "-I.", "-Iinclude"]

    def cc(*arguments):
        subprocess.run([*compiler, *flags, *arguments], cwd=source, check=True)

    files = [source / "plugin/kernels/runtime/cpu.c"]
    files += source.glob("test/kernels/**/*.c")
    files += [path for pattern in PLANNER for path in source.glob(f"plugin/pack/{pattern}")]
    files = [path for path in files if path.name not in NEED_LIBRARIES]
    for path in paths:
        files.append(tmp_path / f"{path}.o")
        cc(f"-DRUNNER_PATH={path}", "-c", "test/kernels/runner.c", "-o", files[-1])
    cc(*files, "-static", "-lm", "-o", tmp_path / "compare")

    command = [f"qemu-{machine}", "-cpu", cpu, tmp_path / "compare", str(GRAPHS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(f"{path}: compared" in done.stdout for path in ["portable", *paths])
