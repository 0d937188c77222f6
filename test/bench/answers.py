"""The rows that go from recorded files to boxes and to events."""

import json
import sys
import wave
from collections.abc import Iterator
from pathlib import Path

import litert
import numpy as np
from comparisons import THREADS, Comparison, compare, photographs
from report import Target
from run import SOURCE, Run
from timing import Command, output_of, running
from workload import Workload

PICTURES = 300
RATE = 16000
MOST_GROWTH_KIB = 1024


def published(run: Run, name: str) -> Workload | None:
    return next((model for model in run.kinds if model.name == name), None)


def boxes(run: Run) -> Iterator[Comparison]:
    if not (model := published(run, "yolov8n")):
        return
    copy = run.build.cache / "detector.tflite"
    copy.write_bytes(litert.acceptable(model.path))
    options: Command = [photographs(run, (1280, 960), PICTURES), "--threads", str(THREADS)]
    ours: Command = [run.build.qplug, "run", run.pack(model), *options]
    script = SOURCE / "test/bench/pillow_litert.py"
    theirs: Command = [sys.executable, script, copy, *options, "--boxes"]
    for command in ours, theirs:
        lines = output_of(command).splitlines()
        if len(lines) != PICTURES or not any(" at " in line for line in lines):
            raise RuntimeError(f"{command[1]} did not give boxes for the photographs")
    work = f"{PICTURES} JPEGs of 1280x960 to boxes, {model.name}, {THREADS} threads"
    yield compare(run, work, running(ours), "Pillow, LiteRT and NumPy", running(theirs)).faster(1.5)


def recording(run: Run, word: Path, minutes: int) -> Path:
    """Faint noise, and the word once a minute."""
    with wave.open(str(word)) as file:
        spoken = np.frombuffer(file.readframes(file.getnframes()), np.int16)
    minute = np.random.default_rng(0).normal(0, 30, 60 * RATE).astype(np.int16)
    minute[30 * RATE : 30 * RATE + len(spoken)] = spoken
    path = run.build.cache / f"{minutes}-minutes.wav"
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        for _ in range(minutes):
            sound.writeframes(minute.tobytes())
    return path


def peak_kib(command: Command) -> int:
    """A child's peak starts at its parent's, so a small parent asks."""
    child = "os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)"
    ask = f"import os, sys; print(os.wait4({child}, 0)[2].ru_maxrss)"
    return int(output_of([sys.executable, "-S", "-c", ask, *command]).splitlines()[-1])


def events(run: Run) -> Iterator[Comparison]:
    if not (model := published(run, "wake_word")):
        return
    word = model.path.parents[2] / "sound/hey_jarvis.wav"
    minute, hour = recording(run, word, 1), recording(run, word, 60)
    settings, plugin = run.build.cache / "wake_word.json", run.build.cache / "listening.so"
    stored = json.loads(model.path.with_suffix(".json").read_text())
    settings.write_text(json.dumps(stored | {"model": str(model.path.resolve())}))
    options = ["--isa", run.isa] if run.isa else []
    output_of([run.build.qplug, "pack", model.path, "--sound", settings, "-o", plugin, *options])
    ours: Command = [run.build.qplug, "run", plugin, "--threads", "1"]
    theirs: Command = [sys.executable, SOURCE / "test/bench/wheel_wake_word.py", settings]
    if len(output_of([*ours, hour]).splitlines()) != 60 or not output_of([*theirs, minute]):
        raise RuntimeError("the wake word was not heard once a minute")

    # The wheel takes too long for rounds.
    (seconds,) = run.time(running([*ours, hour]))
    growth = peak_kib([*ours, hour]) - peak_kib([*ours, minute])
    work = f"An hour of sound to events, in {growth:,} KiB more than a minute takes"
    result = Comparison(work, seconds, "pymicro-wakeword", running([*theirs, hour])(1)).faster(5)
    flat = growth <= MOST_GROWTH_KIB
    result.target = Target(f"{result.target.text}, in flat memory", result.target.met and flat)
    yield result
