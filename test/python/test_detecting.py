"""Boxes and wake words, from models that give back a corner of their input."""

import json
import pickle
import subprocess
import wave

import numpy as np
import pytest

import qplug


@pytest.fixture
def corner(plugins, tmp_path):
    writer = plugins.parents[1] / "test/cli/write_corner"
    if not writer.exists():
        pytest.skip("make check builds test/cli/write_corner")

    def pack(shape, **options):
        subprocess.run([writer, tmp_path / "m.tflite", *map(str, shape)], check=True)
        qplug.pack(tmp_path / "m.tflite", tmp_path / "m.so", isa="portable", **options)
        return qplug.open(tmp_path / "m.so")

    return pack


@pytest.fixture
def listening(corner, tmp_path):
    def pack(cutoff):
        micro = {"probability_cutoff": cutoff, "sliding_window_size": 4, "feature_step_size": 10}
        text = json.dumps({"version": 2, "wake_word": "Hi", "micro": micro})
        (tmp_path / "hi.json").write_text(text)
        return corner((1, 40, 1, 1), sound=tmp_path / "hi.json")

    return pack


def test_boxes_from_a_plugin_and_a_slot(corner):
    detector = corner((32, 32, 6, 21))
    picture = np.zeros((32, 32), np.uint8)
    picture[:6, 0] = 128, 128, 64, 32, 0, 192
    expected = [qplug.Box(1, None, 0.75, (12, 14, 8, 4))]
    assert detector.detect(picture) == expected
    assert qplug.Slot(detector, pixels=True).run_pixels(picture).answer.boxes == expected
    assert detector.boxes(detector.run_pixels(picture), (128, 64))[0].box == (48, 24, 32, 16)


def test_tallies_of_boxes_merge_exactly(corner):
    detector, random = corner((32, 32, 6, 21)), np.random.default_rng(0)
    whole, *parts = (qplug.Tally(detector, detector) for _ in range(4))
    for i in range(30):
        a, b = (detector.run_pixels(p) for p in random.integers(0, 256, (2, 32, 32), np.uint8))
        truth = [qplug.TrueBox(box.index, box.box) for box in detector.boxes(b)[::2]]
        for tally in whole, parts[i % 3]:
            tally.add_picture(a, b, (32, 32), truth)
    merged = pickle.loads(pickle.dumps(parts[2])) + parts[0] + parts[1]
    assert merged == whole
    assert merged.summary().map == whole.summary().map
    assert whole.summary().verdict == "b"
    with pytest.raises(qplug.Error, match="add_picture"):
        whole.add(a, b)


def test_sound_in_pieces_whole_and_from_a_file(listening, tmp_path):
    plugin = listening(0.5)
    pcm = np.zeros(32000, np.int16)
    pcm[16000:] = np.random.default_rng(0).normal(0, 5000, 16000)
    with wave.open(str(tmp_path / "noise.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(pcm.tobytes())
    (event,) = qplug.listen(plugin, tmp_path / "noise.wav")
    assert 1 < event.time < 1.1
    assert qplug.listen(plugin, pcm) == [event]
    listener = qplug.Listener(plugin)
    assert [e for piece in np.array_split(pcm, 333) for e in listener.hear(piece)] == [event]
    with pytest.raises(qplug.Error, match="mono int16"):
        listener.hear(pcm / 32768)
    with pytest.raises(qplug.Error, match=r"missing\.wav"):
        qplug.features(plugin, tmp_path / "missing.wav")

    deaf = listening(1)
    tally = qplug.Tally(plugin, deaf)
    inputs = qplug.features(plugin, pcm).inputs
    tally.add(plugin.run(inputs), deaf.run(inputs), ["Hi"])
    summary = pickle.loads(pickle.dumps(tally)).summary()
    assert (summary.samples, [side.value for side in summary.misses]) == (1, [0, 1])


def test_an_event_spans_a_swap(listening):
    slot, loud = qplug.Slot(listening(0.9), streams=True), np.full((1, 1, 40), 127, np.int8)
    with slot.stream() as stream:
        replies = [stream.run(loud) for _ in range(2)]
        slot.swap(listening(0.8))
        replies += [stream.run(loud) for _ in range(4)]
    assert [reply.answer.version for reply in replies if reply.event] == [2]
    assert replies[3].event
