"""What the checks against other software share.

QPLUG_BUILD names the build folder, and QPLUG_MODELS the folder of published models.
"""

import fcntl
import hashlib
import os
from pathlib import Path

import pytest
from command import Qplug


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("QPLUG_BUILD", source / "build")).resolve()


@pytest.fixture(scope="session")
def models():
    folder = os.environ.get("QPLUG_MODELS")
    if not folder or not (Path(folder) / "expected").is_dir():
        pytest.skip("QPLUG_MODELS does not name the published models and their expected results")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def qplug(build):
    return Qplug(build)


@pytest.fixture(scope="session")
def packed(qplug, tmp_path_factory):
    """packed(model, *options) gives a plugin to read, which is packed once for the whole run."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent

    def pack(model, *options):
        key = hashlib.sha256(model.read_bytes() + repr(options).encode()).hexdigest()[:12]
        plugin = folder / f"{model.stem}-{key}.so"
        with plugin.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not plugin.exists():
                qplug("pack", model, "-o", plugin, *options)
        return plugin

    return pack
