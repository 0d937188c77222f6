"""Tests of the installed module. test/peers/test_package.py installs it, then runs these."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import qplug


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def source():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def plugins():
    return Path(os.environ["QPLUG_BUILD"]) / "plugin/models"


@pytest.fixture(scope="session")
def small(plugins):
    return qplug.open(plugins / "fashion_small.so")


@pytest.fixture(scope="session")
def large(plugins):
    return qplug.open(plugins / "fashion.so")


@pytest.fixture(scope="session")
def labelled(source):
    """Pictures (N, H, W, 1) with more and more noise, so that the models err, and their labels."""
    paths = sorted((source / "plugin/models/pictures").glob("*.png")) * 24
    clean = np.stack([Image.open(path).convert("L") for path in paths])[..., np.newaxis]
    strength = np.linspace(0, 120, len(paths)).reshape(-1, 1, 1, 1)
    noise = np.random.default_rng(1).normal(size=clean.shape) * strength
    return np.clip(clean + noise, 0, 255).astype(np.uint8), np.array([path.stem for path in paths])
