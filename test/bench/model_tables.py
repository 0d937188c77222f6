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
MODEL_TARGETS = {"person_detect": 4, "vww": 4}
MEAN_TARGET = 2.5


def group(run: Run, title: str, workloads: list[Workload]) -> None:
    listed = [w for w in workloads if not run.chosen or w.name in run.chosen]
    if not listed:
        return
    inexact = "Samples where XNNPACK differs"
    table(title, "Model", "Path", "qplug", "XNNPACK", "Ratio", "Target", "", inexact)
    for workload in listed:
        plugin, peers = run.plugin(workload), litert.xnnpack(workload)
        ours, *times = run.time(plugin.contender(), *peers)
        theirs = min(times)
        peer = peers[times.index(theirs)]
        ratio = run.ratios[workload.name] = theirs / ours
        target = at_least(ratio, MODEL_TARGETS.get(workload.name, 1))
        figures = duration(ours), duration(theirs), f"{ratio:.2f}x"
        row(workload.name, plugin.isa, *figures, *target.cells(), f"{peer.inexact:.0%}")
    mean = geometric_mean(run.ratios[workload.name] for workload in listed)
    cells = at_least(mean, MEAN_TARGET).cells() if listed == workloads else ["", ""]
    row(f"Geometric mean of {len(listed)}", "", "", "", f"{mean:.2f}x", *cells, "")


def models(run: Run) -> None:
    published = run.published
    others = [workload for name, workload in published.items() if name not in BENCHMARK]
    if not published:
        group(run, "Built-in models", [built_in("fashion"), built_in("fashion_small")])
    group(run, "Benchmark models", [published[name] for name in BENCHMARK if name in published])
    group(run, "Other models", others + run.held_out)
