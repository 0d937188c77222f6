"""A quick share of what compare_random.py can run."""

import os
import subprocess
import sys

import pytest
from compare_random import differences
from random_models import KINDS, generate

# The first wheel with the arithmetic tflm-2026-10.
NEWER_WHEEL = "tflite-micro==0.dev20261013214400"


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
def test_plain_kernels(build, tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 100):
        assert not differences(build, generate(seed), tmp_path, ["evaluator"]), f"seed {seed}"


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_plugins(build, tmp_path, seed):
    assert not differences(build, generate(seed), tmp_path, ["fused", "staged"])


def test_the_newer_arithmetic_against_its_own_wheel(source, build, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path]
    if subprocess.run([*install, NEWER_WHEEL], check=False).returncode:
        pytest.skip(f"cannot install {NEWER_WHEEL}")
    script = [sys.executable, source / "test/peers/compare_random.py", "--build", build]
    report = subprocess.check_output(
        [*script, "--count", "200", "--forms", "evaluator"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert report.endswith(" 0 differ in tflm-2026-10\n")
