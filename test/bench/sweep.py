"""Every kind of operator, alone, beside XNNPACK."""

import re
from statistics import geometric_mean

import litert
from report import at_least, duration, row, table
from run import Run
from single_operators import RECIPES, cases
from timing import interleave
from workload import Workload

# These calls are short and there are many, so each gets this share of a row's time.
TIME_SHARE = 0.04
# Less the empty model's time, noise can leave the peer with nothing.
LEAST_SECONDS = 1e-9


def workloads(run: Run, title: str) -> dict[str, Workload]:
    """By their shapes."""
    found = {}
    for i, case in enumerate(cases(title, run.shapes, run.seed)):
        path = run.build.cache / f"{re.sub('[ ,]+', '_', title)}-{run.seed}-{i}.tflite"
        path.write_bytes(case.model)
        found[case.shapes] = Workload(path, answered=False)
    return found


def sweep(run: Run) -> None:
    titles = [title for title in RECIPES if re.search(run.operators, title)]
    swept = {title: workloads(run, title) for title in titles}
    isa = run.isa or run.best_isa
    run.build.pack_all([w for found in swept.values() for w in found.values()], "--isa", isa)
    headings = "Ratios", "Geometric mean", "Slowest", "qplug", "XNNPACK", "Target", ""
    table(f"Single operators, on `{isa}`", "Operator", *headings)
    everything: list[float] = []
    for title, found in swept.items():
        times = {}
        for shapes, workload in found.items():
            ours, *theirs = interleave(
                run.plugin_for(isa, workload).contender(),
                *litert.able(workload),
                seconds=run.seconds * TIME_SHARE,
            )
            if theirs:
                times[shapes] = ours, max(min(theirs), LEAST_SECONDS)
        if not times:
            row(title, "LiteRT cannot run it", *[""] * 6)
            continue
        ratios = {shapes: theirs / ours for shapes, (ours, theirs) in times.items()}
        slowest = min(ratios, key=ratios.__getitem__)
        everything += ratios.values()
        row(
            title,
            " ".join(f"{ratio:.2f}" for ratio in ratios.values()),
            f"{geometric_mean(ratios.values()):.2f}x",
            slowest,
            *map(duration, times[slowest]),
            *at_least(ratios[slowest], 1).cells(),
        )
    if everything:
        slower = f"{sum(ratio < 1 for ratio in everything)} below 1x"
        row(f"All {len(everything)}", slower, f"{geometric_mean(everything):.2f}x", *[""] * 5)
