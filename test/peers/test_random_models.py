"""A quick share of what compare_random.py can run."""

import pytest
from compare_random import differences
from random_models import generate


@pytest.mark.parametrize("first_seed", range(0, 150, 50))
def test_plain_kernels(build, tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 50):
        assert not differences(build, generate(seed), tmp_path, ["evaluator"]), f"seed {seed}"


@pytest.mark.parametrize("seed", range(9))
def test_plugins(build, tmp_path, seed):
    assert not differences(build, generate(seed), tmp_path, ["fused", "staged"])
