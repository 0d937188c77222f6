"""The rows that hold one figure to a limit."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from model_tables import DETECTOR
from plugins import Plugin
from report import Target, at_most, duration
from run import SOURCE, Run, built_in
from timing import Command, output_of, running
from workload import Workload


@dataclass(frozen=True)
class Cost:
    what: str
    figure: str
    target: Target


@dataclass(frozen=True)
class Packing:
    cpu_seconds: float
    megabytes: float  # the most that any one process held


def timed_pack(run: Run, workload: Workload, *options: str) -> Packing:
    plugin = run.build.cache / "timed.so"
    command: Command = [run.build.qplug, "pack", workload.path, "-o", plugin, *options]
    # GNU time, since a child of this process would count this one's memory as its own.
    figures = run.build.cache / "timed.txt"
    output_of(["time", "-o", figures, "-f", "%U %S %M", *command])
    user, system, kilobytes = map(float, figures.read_text().split())
    return Packing(user + system, kilobytes * 1024 / 1e6)


def starting(run: Run) -> Iterator[Cost]:
    """A whole `qplug run` of a model on one picture."""
    model, picture = run.headline, SOURCE / "plugin/models/pictures/astronaut.jpg"
    shutil.rmtree(run.plugin_cache, ignore_errors=True)
    by_model = running([run.build.qplug, "run", model.path, picture])
    first = by_model(1)
    later, direct = run.time(by_model, running([run.build.qplug, "run", run.pack(model), picture]))
    what = f"`qplug run {model.path.name}` on a JPEG"
    yield Cost(f"{what}, the first time", duration(first), Target())
    figure = f"{duration(later)}; {duration(direct)} with a plugin of all paths"
    yield Cost(f"{what}, from the cache", figure, at_most(later * 1e3, 20, " ms"))


def packing(run: Run) -> Iterator[Cost]:
    detector = [w for w in run.kinds if w.name == DETECTOR]
    for workload, limit in [(run.headline, 15), *((w, 20) for w in detector)]:
        seconds = timed_pack(run, workload).cpu_seconds
        what = f"Packing {workload.name}, all paths"
        yield Cost(what, f"{seconds:.1f} CPU seconds", at_most(seconds, limit, " CPU seconds"))
    for workload in run.deep:
        cost = timed_pack(run, workload, "--isa", run.isa or run.best_isa)
        layers = len(workload.model.subgraphs[0].operators)
        figure = f"{cost.megabytes:.0f} MB; {cost.cpu_seconds:.1f} CPU seconds"
        what = f"Packing {workload.name}, of {layers:,} operators, one path"
        yield Cost(what, figure, at_most(cost.megabytes, 500, " MB"))


def sizes(run: Run) -> Iterator[Cost]:
    model = run.headline
    plugin = Plugin(run.build, model, run.build.pack(model))
    size, scratch = plugin.path.stat().st_size / 1e6, plugin.manifest["scratch_bytes"] / 1024
    yield Cost(f"Size of {model.name}.so", f"{size:.2f} MB", at_most(size, 1.5, " MB"))
    yield Cost(f"Scratch of {model.name}", f"{scratch:.1f} KiB", at_most(scratch, 80, " KiB"))
    if large := run.published.get("mobilenet_v2"):
        times = run.build.pack(large).stat().st_size / large.path.stat().st_size
        what = f"Size of {large.name}.so, all paths, against its model"
        yield Cost(what, f"{times:.2f} times", at_most(times, 2, " times"))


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
