"""The fixture adds each sample's column sums to those of the one before, or to 9 at the start."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import qplug


def variant(addend, sort="stateful"):
    build = Path(os.environ["QPLUG_BUILD"])
    needed = ["test/cli/write_variant", "test/loader/fixtures/model.so"]
    if not all((build / name).exists() for name in needed):
        subprocess.check_call(["make", "-s", "-C", build, *needed])
    return subprocess.check_output([build / needed[0], str(addend), sort])


def samples(*levels):
    batch = np.zeros((len(levels), 3, 4, 1), np.int8)
    batch[:, 0, 0, 0] = levels
    return batch


def test_a_stream_carries_state_and_a_plain_run_is_refused():
    plugin = qplug.open(variant(0))
    assert (plugin.state_bytes, plugin.warm_up_samples) == (4, 1)
    with pytest.raises(qplug.Error, match=r"plugin\.stream\(\)"):
        plugin.run(samples(1))
    with plugin.stream() as stream:
        assert stream.run(samples(10, 20))[0][:, 0].tolist() == [19, 30]
        assert stream.run(samples(30))[0][0, 0] == 50
        stream.reset()
        assert stream.run(samples(30))[0][0, 0] == 39
    with pytest.raises(qplug.Error, match="closed"):
        stream.run(samples(1))


def test_streams_on_threads_do_not_mix():
    plugin = qplug.open(variant(0))

    def listen(level):
        stream = plugin.stream()
        return [stream.run(samples(level))[0][0, 0] for _ in range(50)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(listen, range(32))) == [[9 + n] + [2 * n] * 49 for n in range(32)]


def test_a_slot_warms_a_new_version_up_and_outlives_its_streams():
    slot = qplug.Slot(variant(0))
    with pytest.raises(qplug.Error, match=r"slot\.stream\(\)"):
        slot.run(samples(1))
    stream = slot.stream(key="kitchen")
    stream.run(samples(10))
    slot.swap(variant(1))
    del slot
    answers = [stream.run(samples(level)).answer for level in (20, 30)]
    assert [(each.version, each.outputs[0][0, 0]) for each in answers] == [(1, 30), (2, 51)]


def test_only_a_slot_for_streams_takes_a_version_with_state():
    with pytest.raises(qplug.Error, match="streams"):
        qplug.Slot(variant(0, "none")).swap(variant(1))
    slot = qplug.Slot(variant(0, "none"), streams=True)
    slot.swap(variant(1))
    assert slot.stream().run(samples(10)).answer.outputs[0][0, 0] == 20
