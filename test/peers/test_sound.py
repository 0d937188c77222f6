"""The front end against pymicro-features, ESPHome's features and micro_speech's preprocessor."""

import os
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from pymicro_features import MicroFrontend
from tflite_model import run_reference

RATE = 16000


def our_features(build, pcm, kind="micro", step_ms=10):
    program = build / "test/peers/print_features"
    done = subprocess.run([program, kind, str(step_ms)], input=pcm, capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.int8)


def their_features(pcm):
    front_end, frames = MicroFrontend(), []
    for start in range(0, len(pcm), 320):
        frames += front_end.process_samples(pcm[start : start + 320]).features
    logarithms = np.rint(np.array(frames) * 25.6).astype(np.int64)
    return np.clip((logarithms * 256 + 333) // 666 - 128, -128, 127)


def seeded_sound(seed):
    """Bursts of noise, tones and extremes, from silence to far past clipping."""
    random = np.random.default_rng(seed)
    bursts = []
    for _ in range(60):
        moments = np.arange(160 * random.integers(1, 40))
        shapes = [
            random.normal(size=moments.size),
            np.sin(moments * 2 * np.pi * random.uniform(0, RATE / 2) / RATE),
            random.choice([-1.0, 1.0], moments.size),
            np.full(moments.size, random.choice([-1.0, 0.0, 1.0])),
            -1.0 * (random.random(moments.size) < 0.01),
        ]
        bursts.append(shapes[random.integers(len(shapes))] * 2 ** random.uniform(-1, 19))
    return np.clip(np.concatenate(bursts), -32768, 32767).astype("<i2").tobytes()


@pytest.mark.parametrize("seed", range(40))
def test_seeded_sounds(build, seed):
    pcm = seeded_sound(seed)
    np.testing.assert_array_equal(our_features(build, pcm), their_features(pcm))


@pytest.mark.parametrize("seed", range(40))
def test_micro_speech_preprocessor(build, seed):
    model = os.environ.get("QPLUG_AUDIO_PREPROCESSOR")
    if not model:
        pytest.skip("QPLUG_AUDIO_PREPROCESSOR does not name audio_preprocessor_int8.tflite")
    pcm = seeded_sound(seed)
    frames = np.lib.stride_tricks.sliding_window_view(np.frombuffer(pcm, "<i2"), 480)[::320]
    [expected] = run_reference(Path(model).read_bytes(), [frames[:, np.newaxis]], 1)
    np.testing.assert_array_equal(our_features(build, pcm, "signal", 20), expected.ravel())


@pytest.mark.parametrize("name", ["hey_jarvis", "other_word"])
def test_recorded_features(build, models, name):
    folder = models.parent / "sound"
    if not folder.is_dir():
        pytest.skip("there are no recordings beside the published models")
    with wave.open(str(folder / f"{name}.wav")) as file:
        pcm = file.readframes(file.getnframes())
    assert our_features(build, pcm).tobytes() == (folder / f"{name}.features.bin").read_bytes()


def test_published_wake_words_fire_once(qplug, packed, models):
    plugins = []
    for name in "wake_word_v1", "wake_word":
        stem = models / "integer" / name
        sound = "--sound", stem.with_suffix(".json")
        plugins.append(packed(stem.with_suffix(".tflite"), "--isa", "portable", *sound))
        for clip, events in ("hey_jarvis", 1), ("other_word", 0):
            output = qplug("run", plugins[-1], models.parent / f"sound/{clip}.wav", "--json").stdout
            assert output.count(b'"event": true') == events
    report = qplug("ab", *plugins, *(models.parent / "sound").glob("*.wav"), "--no-labels").stdout
    assert b"Events: 1 by A and 1 by B. Only A has 0" in report
