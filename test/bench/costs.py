"""The rows that hold one figure to a limit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from plugins import Plugin
from report import Target, at_most, duration
from run import Run, built_in
from timing import output_of, running
from workload import Workload


@dataclass(frozen=True)
class Cost:
    what: str
    figure: str
    target: Target


def pack_time(run: Run, workload: Workload, limit_seconds: float) -> Cost:
    plugin = run.build.cache / "timed.so"
    seconds = running([run.build.qplug, "pack", workload.path, "-o", plugin])(1)
    target = at_most(seconds, limit_seconds, " s")
    return Cost(f"Packing {workload.name}, all paths", duration(seconds), target)


def packing(run: Run) -> Iterator[Cost]:
    yield pack_time(run, run.headline, 15)
    if large := run.published.get("mobilenet_v2"):
        yield pack_time(run, large, 60)


def sizes(run: Run) -> Iterator[Cost]:
    model = run.headline
    plugin = Plugin(run.build, model, run.build.pack(model))
    size, scratch = plugin.path.stat().st_size / 1e6, plugin.manifest["scratch_bytes"] / 1024
    yield Cost(f"Size of {model.name}.so", f"{size:.2f} MB", at_most(size, 1.5, " MB"))
    yield Cost(f"Scratch of {model.name}", f"{scratch:.1f} KiB", at_most(scratch, 80, " KiB"))


def slot(run: Run) -> Iterator[Cost]:
    """On the small model, where a few nanoseconds stand out from the noise."""
    text = output_of([run.build.folder / "test/bench/slot", run.pack(built_in("fashion_small"))])
    found = re.search(
        r"slot .* call, (\S+) ns\s+slowest call +(\d+) ns .* of (\S+) ms each, (\d+) ns", text
    )
    if not found:
        raise RuntimeError(f"test/bench/slot printed: {text}")
    added_ns, slowest_ns, swap_ms, quiet_ns = map(float, found.groups())
    yield Cost(
        "What a slot adds to bare `infer`", f"{added_ns:g} ns", at_most(added_ns, 100, " ns")
    )
    yield Cost(
        "The slowest call during swaps",
        f"{duration(slowest_ns / 1e9)}; {duration(quiet_ns / 1e9)} with no swaps",
        Target(f"less than a swap's {duration(swap_ms / 1e3)}", slowest_ns / 1e6 < swap_ms),
    )
