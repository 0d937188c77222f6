"""qplug beside XNNPACK, model by model."""

from statistics import geometric_mean

import litert
from report import at_least, duration, row, table
from run import Run, built_in
from workload import Workload

# The models that the kernels were tuned on.
BENCHMARK = [
    "person_detect",
    "vww",
    "kws",
    "resnet8",
    "resnet_large",
    "ad01",
    "streaming_wakeword",
    "micro_speech",
    "mobilenet_v2",
]
BUILT_IN = ["fashion", "fashion_small"]
MODEL_TARGETS = {"person_detect": 4, "vww": 4}
MEAN_TARGET = 2.5


def group(run: Run, title: str, workloads: list[Workload]) -> None:
    listed = [w for w in workloads if not run.chosen or w.name in run.chosen]
    if not listed:
        return
    inexact = "Samples where XNNPACK differs"
    table(title, "Model", "Path", "qplug", "XNNPACK", "Ratio", "Target", "", inexact)
    ratios = {}
    for workload in listed:
        plugin, peers = run.plugin(workload), litert.able(workload)
        ours, *times = run.time(plugin.contender(), *peers)
        name = f"{workload.name} ({workload.kind})" if workload.kind else workload.name
        if not peers:
            row(name, plugin.isa, duration(ours), "LiteRT cannot run it", "", "", "", "")
            continue
        theirs = min(times)
        ratio = ratios[workload.name] = theirs / ours
        target = at_least(ratio, MODEL_TARGETS.get(workload.name, 1))
        figures = duration(ours), duration(theirs), f"{ratio:.2f}x"
        row(name, plugin.isa, *figures, *target.cells(), peers[times.index(theirs)].inexact)
    run.ratios |= ratios
    if not ratios:
        return
    mean, slowest = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    cells = at_least(mean, MEAN_TARGET).cells() if listed == workloads else ["", ""]
    row(f"Geometric mean of {len(ratios)}", "", "", "", f"{mean:.2f}x", *cells, "")
    least = ratios[slowest]
    row(f"Slowest: {slowest}", "", "", "", f"{least:.2f}x", *at_least(least, 1).cells(), "")


def models(run: Run) -> None:
    published = run.published
    others = [workload for name, workload in published.items() if name not in BENCHMARK]
    if not published:
        group(run, "Built-in models", [*map(built_in, BUILT_IN)])
    group(run, "Benchmark models", [published[name] for name in BENCHMARK if name in published])
    group(run, "Other models", others + [w for w in run.held_out if not w.kind])


def kinds(run: Run) -> None:
    group(run, "Streaming, recurrent, 16x8 and uint8 models, and detectors", run.kinds)
    group(run, "Held-out models of those kinds", [w for w in run.held_out if w.kind])
