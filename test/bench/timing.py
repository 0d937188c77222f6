"""Interleaved timing: whatever slows the machine slows every contender alike."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from itertools import repeat
from pathlib import Path
from statistics import median

# Makes that many calls, and returns the seconds they took.
Contender = Callable[[int], float]
Command = Sequence[str | Path]

# Shorter than a time slice, so that most turns are not interrupted even on a busy machine.
TURN_SECONDS = 0.0005
THREADED_TURN_SECONDS = 0.02
LONG_CALL_SECONDS = 0.1
FEWEST_ROUNDS = 5
# Idle workers spin for a while before they sleep, and would take a core from the next contender.
SPIN_SECONDS = 0.06


def calling(function: Callable[[], object]) -> Contender:
    def contender(calls: int) -> float:
        start = time.perf_counter()
        for _ in repeat(None, calls):
            function()
        return time.perf_counter() - start

    return contender


def looping(loop: Callable[[int], object]) -> Contender:
    """For a function that itself makes a given number of calls."""
    return lambda calls: calling(lambda: loop(calls))(1)


def output_of(command: Command, stdin: Path = Path(os.devnull)) -> str:
    with stdin.open("rb") as file:
        result = subprocess.run(command, stdin=file, capture_output=True, errors="replace")
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}: {result.stderr.strip()}")
    return result.stdout


def running(command: Command, stdin: Path = Path(os.devnull)) -> Contender:
    return calling(lambda: output_of(command, stdin))


def interleave(*contenders: Contender, seconds: float, threaded: bool = False) -> list[float]:
    """Each contender's median seconds per call, over rounds in which all take turns."""
    turn_seconds = THREADED_TURN_SECONDS if threaded else TURN_SECONDS
    counts = []
    for contender in contenders:
        calls = 1
        # Any one try may be cold or interrupted.
        while min(contender(calls) for _ in range(3)) < turn_seconds:
            calls *= 2
        counts.append(calls)

    times: list[list[float]] = [[] for _ in contenders]
    deadline = time.monotonic() + seconds
    while len(times[0]) < FEWEST_ROUNDS or time.monotonic() < deadline:
        for contender, calls, seen in zip(contenders, counts, times, strict=True):
            if threaded:
                time.sleep(SPIN_SECONDS)
                deadline += SPIN_SECONDS
            # The last contender emptied the caches. Only a very long call need not care.
            if not seen or seen[-1] < LONG_CALL_SECONDS:
                contender(calls // 4 + 1)
            seen.append(contender(calls) / calls)
    return [median(seen) for seen in times]
