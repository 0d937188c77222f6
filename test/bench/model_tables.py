"""qplug beside XNNPACK, model by model."""

from statistics import geometric_mean

import litert
from detector_size import resized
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
DETECTOR, LARGE_SIDE = "yolov8n", 640
MODEL_TARGETS = {
    "person_detect": 3.4,
    "resnet8": 1.7,
    "resnet_large": 1.7,
    DETECTOR: 1.5,
    f"{DETECTOR}_{LARGE_SIDE}": 1.5,
}
BATCHED = [
    "ad01",
    "hello_world_int8",
    "toycar_float_io",
    "rnnoise",
    "micro_speech",
    "kws",
    "wake_word_float",
]
BATCH = 256
HELD = ", both sides held to AVX2"
FLOAT_TARGET = 1.2


def group(
    run: Run, title: str, workloads: list[Workload], mean_target: float | None, each: float
) -> None:
    listed = [w for w in workloads if not run.chosen or w.name in run.chosen]
    if not listed:
        return
    run.build.pack_all(listed, *run.table_options)
    inexact = "Samples where XNNPACK differs"
    table(title, "Model", "Path", "qplug", "XNNPACK", "Ratio", "Target", "", inexact)
    ratios = {}
    for workload in listed:
        plugin, peers = run.table_plugin(workload), litert.able(workload)
        ours, *times = run.time(plugin.contender(), *peers)
        told = workload.kind and not workload.is_float
        name = f"{workload.name} ({workload.kind})" if told else workload.name
        if not peers:
            row(name, plugin.isa, duration(ours), "LiteRT cannot run it", "", "", "", "")
            continue
        theirs = min(times)
        ratio = ratios[workload.name] = theirs / ours
        target = at_least(ratio, each if run.held else MODEL_TARGETS.get(workload.name, each))
        figures = duration(ours), duration(theirs), f"{ratio:.2f}x"
        row(name, plugin.isa, *figures, *target.cells(), peers[times.index(theirs)].inexact)
    run.ratios |= ratios
    if len(ratios) < 2:
        return
    mean = geometric_mean(ratios.values())
    cells = at_least(mean, mean_target).cells() if mean_target and listed == workloads else ["", ""]
    row(f"Geometric mean of {len(ratios)}", "", "", "", f"{mean:.2f}x", *cells, "")


def models(run: Run) -> None:
    published, held = run.published, HELD if run.held else ""
    tuned = [published[name] for name in BENCHMARK if name in published]
    others = [workload for name, workload in published.items() if name not in BENCHMARK]
    others += [w for w in run.held_out if not w.kind]
    if not published:
        group(run, f"Built-in models{held}", [*map(built_in, BUILT_IN)], None, 1)
    group(run, f"Benchmark models{held}", tuned, None if run.held else 3, 1)
    group(run, f"Other models{held}", others, 3 if run.held else 2.8, 1.5)


def detectors(run: Run) -> list[Workload]:
    found = [w for w in run.kinds if w.name == DETECTOR]
    return found + [resized(w, LARGE_SIDE, run.build.cache) for w in found]


def yolo(run: Run) -> None:
    group(run, "YOLOv8n", detectors(run), None, 1)


def kinds(run: Run) -> None:
    rest = [w for w in run.kinds if w.name != DETECTOR]
    group(run, "Streaming, recurrent, 16x8 and uint8 models, and detectors", rest, None, 1)
    held_out = [w for w in run.held_out if w.kind and not w.is_float]
    group(run, "Held-out models of those kinds", held_out, None, 1)


def floats(run: Run) -> None:
    held, target = (HELD, None) if run.held else ("", FLOAT_TARGET)
    group(run, f"Float models{held}", run.floats, target, 1)
    group(run, f"Other float models{held}", [w for w in run.held_out if w.is_float], target, 1)


def batches(run: Run) -> None:
    listed = [run.published[name] for name in BATCHED if name in run.published]
    listed += [w for w in run.floats if w.name in BATCHED]
    run.build.pack_all(listed, *run.table_options)
    if listed:
        headings = "qplug", "XNNPACK", "Its faster way", "Ratio", "Target", ""
        table(f"A batch of {BATCH}, for each sample", "Model", *headings)
    for workload in listed:
        singly, together = litert.xnnpack(workload), litert.whole_batch(workload, BATCH)
        ours, *times = run.time(run.table_plugin(workload).contender(BATCH), *singly, *together)
        ways = [(time, "one by one") for time in times[: len(singly)]]
        theirs, way = min(ways + [(time / BATCH, "one batch") for time in times[len(singly) :]])
        ratio = theirs * BATCH / ours
        figures = duration(ours / BATCH), duration(theirs), way, f"{ratio:.2f}x"
        row(workload.name, *figures, *at_least(ratio, 1).cells())
