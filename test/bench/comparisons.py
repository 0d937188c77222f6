"""The rows that set one way of running a model against another."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import iree_module
import litert
import numpy as np
from PIL import Image, ImageOps
from plugins import Plugin
from report import Target, at_least, at_most
from run import SOURCE, Run
from timing import Command, Contender, calling, output_of, running

THREADS = 2
BATCH = 64
STREAM_BYTES = 200_000_000
COMPILERS = ["gcc", "clang-19" if shutil.which("clang-19") else "clang"]


@dataclass
class Comparison:
    work: str
    ours: float
    other: str
    theirs: float
    target: Target = field(default_factory=Target)

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def faster(self, times: float) -> "Comparison":
        self.target = at_least(self.ratio, times)
        return self

    def within(self, percent: float) -> "Comparison":
        self.target = at_most(100 * (self.ours / self.theirs - 1), percent, "% slower")
        return self


def compare(run: Run, work: str, ours: Contender, other: str, *theirs: Contender) -> Comparison:
    times = run.time(ours, *theirs)
    return Comparison(work, times[0], other, min(times[1:]))


def paths(run: Run) -> Iterator[Comparison]:
    model = run.headline
    best = Plugin(run.build, model, run.build.pack(model))
    peers = litert.xnnpack(model)
    for isa in filter(best.can_run, best.manifest["isas"]):
        held = Plugin(run.build, model, best.path, isa).contender()
        work = f"{model.name} held to `{isa}`"
        if isa == "portable":
            yield compare(run, work, held, "reference kernels", litert.reference(model)).faster(3)
        else:
            yield compare(run, work, held, "XNNPACK, not held", *peers)


def scaling(run: Run, work: str, ways: list[tuple[Contender, Sequence[Contender]]]) -> Comparison:
    """Takes qplug's way and the peer's ways on one thread, then on several."""
    (alone, peers_alone), (ours, peers) = ways
    times = run.time(alone, ours, *peers_alone, *peers, threaded=True)
    theirs = times[2:]
    one_thread_ratio = min(theirs[: len(peers_alone)]) / times[0]
    result = Comparison(work, times[1], "XNNPACK", min(theirs[len(peers_alone) :]))
    bound = 0.9 * one_thread_ratio
    result.target = Target(f"90% of one thread's {one_thread_ratio:.2f}x", result.ratio >= bound)
    return result


def threads(run: Run) -> Iterator[Comparison]:
    if large := run.published.get("mobilenet_v2"):
        yield scaling(
            run,
            f"{large.name}, one inference on {THREADS} threads",
            [
                (run.plugin(large, threads=n).contender(), litert.xnnpack(large, n))
                for n in (1, THREADS)
            ],
        )
    model = run.headline
    yield scaling(
        run,
        f"{model.name}, a batch of {BATCH} on {THREADS} threads",
        [
            (run.plugin(model, threads=n).contender(batch=BATCH), litert.batch(model, BATCH, n))
            for n in (1, THREADS)
        ],
    )


def photographs(run: Run, size: tuple[int, int], count: int) -> Path:
    """The sample photographs, enlarged, with grain so that they compress as a camera's do."""
    folder = run.build.cache / f"{count}-photographs-{size[0]}x{size[1]}"
    if not (folder / f"{count - 1:04}.jpg").exists():
        folder.mkdir(exist_ok=True)
        sources = sorted((SOURCE / "plugin/models/pictures").glob("*.jpg"))
        for i, source in enumerate(sources):
            pixels = np.asarray(ImageOps.fit(Image.open(source), size))
            grain = np.random.default_rng(i).normal(0, 4, (*pixels.shape[:2], 1))
            grainy = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
            grainy.save(folder / f"{i:04}.jpg", quality=90)
        for i in range(len(sources), count):
            shutil.copy(folder / f"{i % len(sources):04}.jpg", folder / f"{i:04}.jpg")
    return folder


def against_script(run: Run, work: str, pictures: Path, count: int, *draft: str) -> Comparison:
    model = run.build.cache / "script.tflite"
    model.write_bytes(litert.acceptable(run.headline.path))
    options = [str(pictures), "--threads", str(min(count, THREADS)), *draft]
    ours: Command = [run.build.qplug, "run", run.pack(run.headline), *options, "--json"]
    theirs = [sys.executable, str(SOURCE / "test/bench/pillow_litert.py"), str(model), *options]
    if len(output_of(ours).splitlines()) != count:
        raise RuntimeError(f"qplug run did not answer for each picture in {pictures}")
    other = "Pillow and LiteRT" + (", with `draft()`" if draft else "")
    return compare(run, work, running(ours), other, running(theirs))


def process(run: Run) -> Iterator[Comparison]:
    picture = SOURCE / "plugin/models/pictures/astronaut.jpg"
    yield against_script(run, "`qplug run` on one picture, whole process", picture, 1).faster(10)


def folders(run: Run) -> Iterator[Comparison]:
    large, small = photographs(run, (4000, 3000), 24), photographs(run, (500, 375), 2000)
    work = f"`qplug run` on 24 JPEGs of 12 megapixels, {THREADS} threads"
    yield against_script(run, work, large, 24).faster(3)
    yield against_script(run, f"{work}, `--draft`", large, 24, "--draft")
    work = f"`qplug run` on 2,000 JPEGs of 500x375, {THREADS} threads"
    yield against_script(run, work, small, 2000).faster(1.2)


def overheads(run: Run) -> Iterator[Comparison]:
    model = run.headline
    plugin = run.plugin(model)
    bare = plugin.contender(bare=True)
    yield compare(run, "The C API", plugin.contender(), "bare `infer`", bare).within(5)

    repeats = STREAM_BYTES // len(model.samples.inputs)
    samples = repeats * len(plugin.inputs[0])
    stream, results = run.build.cache / "stream.bin", run.build.cache / "results.bin"
    stream.write_bytes(model.samples.inputs * repeats)
    command: Command = [run.build.qplug, "run", plugin.path, "-", "--threads", "1", "-o", results]
    ours, theirs = run.time(running(command, stdin=stream), lambda calls: bare(calls * samples))
    stream.unlink()
    if results.read_bytes() != model.samples.outputs * repeats:
        raise RuntimeError("qplug run gave wrong outputs for a stream")
    work = f"`qplug run` on a raw stream of {samples:,}, per sample"
    yield Comparison(work, ours / samples, "bare `infer`", theirs / samples).within(15)


def python(run: Run) -> Iterator[Comparison]:
    model = run.module.open(run.pack(run.headline))

    peers = litert.xnnpack(run.headline)
    ((input_index, samples),) = peers[0].inputs.items()
    ((output_index, expected),) = peers[0].expected.items()
    sample = samples[0]
    if model.run(sample)[0].tobytes() != expected[0].tobytes():
        raise RuntimeError("the Python module gave a wrong output")

    def theirs(peer: litert.Peer) -> Contender:
        interpreter = peer.interpreter

        def call() -> object:
            interpreter.set_tensor(input_index, sample)
            interpreter.invoke()
            return interpreter.get_tensor(output_index)

        return calling(call)

    ours = calling(lambda: model.run(sample))
    other = "`set_tensor`, `invoke`, `get_tensor`"
    yield compare(run, "One call from Python", ours, other, *map(theirs, peers)).faster(3)


def staged(run: Run) -> Iterator[Comparison]:
    model = run.headline
    ours = Plugin(run.build, model, run.build.pack(model, "--stages")).contender()
    work = f"{model.name}, staged form"
    yield compare(run, work, ours, "XNNPACK", *litert.xnnpack(model))
    yield compare(run, work, ours, "reference kernels", litert.reference(model))


def iree(run: Run) -> Iterator[Comparison]:
    model = run.headline
    theirs = iree_module.compiled(model, run.build.cache)
    yield compare(run, model.name, run.plugin(model).contender(), "IREE's compilation", theirs)


def compilers(run: Run) -> Iterator[Comparison]:
    model = run.headline
    first, second = (run.plugin(model, "--cc", cc).contender() for cc in COMPILERS)
    result = compare(run, f"{model.name} by {COMPILERS[0]}", first, f"by {COMPILERS[1]}", second)
    result.target = at_most(100 * (max(result.ratio, 1 / result.ratio) - 1), 20, "% apart")
    yield result
