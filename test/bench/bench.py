"""Time qplug beside its peers, each row against its target. Run it with `make bench`."""

import argparse
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import answers
import comparisons
import costs
import interpreter
import model_tables
import sweep
from plugins import Build
from report import chart, duration, row, table
from run import Run
from workload import Workload

COMPARISONS = [
    comparisons.paths,
    comparisons.threads,
    comparisons.process,
    comparisons.folders,
    answers.boxes,
    answers.events,
    comparisons.overheads,
    comparisons.python,
    interpreter.interpreter,
    comparisons.staged,
    comparisons.iree,
    comparisons.compilers,
]
COSTS = [costs.starting, costs.packing, costs.sizes, costs.slot]
TABLES = [
    model_tables.yolo,
    model_tables.kinds,
    model_tables.floats,
    model_tables.batches,
    sweep.sweep,
]
# The row `avx2` repeats those of these that are asked for with it, or else both.
HELD = ["models", "floats"]
ROWS = ["models", "avx2", *(rows.__name__ for rows in [*TABLES, *COMPARISONS, *COSTS])]

METHOD = """\
Times are medians over short rounds in which both sides take turns, warmed up, on the same input,
with one thread and one sample per call unless stated. A ratio is the other time over qplug's.
qplug is called through its C API from a C loop. LiteRT {litert} is called from Python, and the time
of the same call on a model with no operators is subtracted in each round. It runs with the faster
of XNNPACK's default and latest sets of operators. Both sides carry any state from call to call.
Every plugin must give the expected outputs or, where those are unknown or floats, pass `verify`.
Those of the sweep and of YOLO at 640 must give their known answer.
The plugins of the model tables hold the best path and `avx2`.\
"""


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, prog="make bench BENCH_ARGS=")
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; the default is all")
    parser.add_argument("--only", metavar="MODEL,...", help="list only these in the model tables")
    parser.add_argument("--held-out", type=Path, metavar="FOLDER", help="more models to list")
    parser.add_argument("--deep", type=Path, metavar="MODEL", help="a deep one, only to be packed")
    parser.add_argument("--isa", help="pack and run only this CPU path, which packs sooner")
    parser.add_argument("--seconds", type=float, default=1, help="of timing for each row")
    parser.add_argument("--operators", default="", metavar="PATTERN", help="sweep only these")
    parser.add_argument("--shapes", type=int, default=4, help="of each operator in the sweep")
    parser.add_argument("--seed", type=int, default=0, help="of those shapes")
    parser.add_argument("--held", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--svg", type=Path, metavar="FILE", help="chart the model tables")
    parser.add_argument("--published", metavar="FOLDER", help="make passes QPLUG_MODELS")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no rows are called {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    args.rows = args.rows or (["models", "yolo", "kinds", "floats"] if args.only else ROWS)
    if args.svg and "models" not in args.rows:
        parser.error("--svg charts the rows `models`; add them")
    return args


def workloads(folder: Path | str | None) -> list[Workload]:
    found = sorted(Path(folder).glob("*.tflite")) if folder else []
    if folder and not found:
        raise RuntimeError(f"{folder} holds no .tflite file")
    return [Workload(path) for path in found]


def within(published: str | None, name: str) -> list[Workload]:
    folder = Path(published or "") / name
    return workloads(folder) if published and folder.is_dir() else []


def held_to_avx2(run: Run, args: argparse.Namespace) -> None:
    """The model tables again, in a process from which newer instructions are hidden."""
    if "avx2" not in run.paths or run.isa not in (None, "avx2"):
        return
    options = {"isa": run.table_options[1], "only": args.only, "held-out": args.held_out}
    options |= {"published": args.published, "seconds": args.seconds}
    rows = [name for name in HELD if name in args.rows] or HELD
    command = [sys.executable, "-B", __file__, *rows, "--held"]
    command += [f"--{name}={value}" for name, value in options.items() if value]
    preload = {"LD_PRELOAD": str(run.build.folder / "test/bench/.libs/only_avx2.so")}
    if subprocess.run(command, env=os.environ | preload).returncode:
        print("\nThe tables with both sides held to AVX2 are incomplete.")


def main() -> None:
    args = arguments()
    run = Run(
        build=Build(Path.cwd()),
        published={workload.name: workload for workload in workloads(args.published)},
        kinds=within(args.published, "integer"),
        floats=within(args.published, "float"),
        held_out=workloads(args.held_out),
        deep=[Workload(args.deep)] if args.deep else [],
        chosen=args.only.split(",") if args.only else [],
        seconds=args.seconds,
        isa=args.isa,
        held=args.held,
        operators=args.operators,
        shapes=args.shapes,
        seed=args.seed,
    )
    os.environ["XDG_CACHE_HOME"] = str(run.plugin_cache)
    if not run.held:
        if cpu := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            print(f"CPU: {cpu[1]}.")
        print(METHOD.format(litert=version("ai-edge-litert")), flush=True)

    known = {w.name for w in [*run.published.values(), *run.kinds, *run.floats, *run.held_out]}
    known |= {w.name for w in model_tables.detectors(run)} if run.chosen else set()
    if (
        unknown := set(run.chosen)
        - known
        - (set() if run.published else set(model_tables.BUILT_IN))
    ):
        raise RuntimeError(f"no model is called {', '.join(unknown)}")
    if "models" in args.rows:
        model_tables.models(run)
        if args.svg:
            args.svg.write_text(chart(run.ratios))
    if "avx2" in args.rows:
        held_to_avx2(run, args)
    for listed in TABLES:
        if listed.__name__ in args.rows:
            listed(run)
    if compared := [rows for rows in COMPARISONS if rows.__name__ in args.rows]:
        table("Other work", "Work", "qplug", "Against", "Its time", "Ratio", "Target", "")
        for c in (comparison for rows in compared for comparison in rows(run)):
            figures = duration(c.ours), c.other, duration(c.theirs), f"{c.ratio:.2f}x"
            row(c.work, *figures, *c.target.cells())
    if measured := [rows for rows in COSTS if rows.__name__ in args.rows]:
        table("Costs", "What", "Measured", "Target", "")
        for cost in (cost for rows in measured for cost in rows(run)):
            row(cost.what, cost.figure, *cost.target.cells())


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, OSError) as error:
        sys.exit(f"bench: {error}")
