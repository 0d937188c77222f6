"""qplug.Interpreter beside LiteRT's, under the same script."""

from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import litert
from ai_edge_litert.interpreter import Interpreter
from comparisons import Comparison, compare
from run import Run, built_in
from timing import Contender, calling
from workload import Workload

MODELS = ["hello_world_int8", "ad01", "person_detect", "mobilenet_v2"]


def started(make: Callable[[], Any]) -> Any:
    interpreter = make()
    interpreter.allocate_tensors()
    return interpreter


def one_call(interpreter: Any, sample: Any) -> Callable[[], Any]:
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def call() -> Any:
        interpreter.set_tensor(source, sample)
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return call


def starting(make: Callable[[], Any]) -> Contender:
    return litert.quiet()(calling(partial(started, make)))


def both(run: Run, qplug: ModuleType, workload: Workload) -> Iterator[Comparison]:
    content, peers = litert.acceptable(workload.path), litert.xnnpack(workload)
    (samples,), (expected,) = peers[0].inputs.values(), peers[0].expected.values()
    ours = partial(qplug.Interpreter, model_content=content, isa=run.isa)
    call = one_call(started(ours), samples[0])
    if len(expected) and call().tobytes() != expected[0].tobytes():
        raise RuntimeError(f"qplug.Interpreter gave a wrong output for {workload.name}")

    theirs = [calling(one_call(peer.interpreter, samples[0])) for peer in peers]
    work = f"`Interpreter` on {workload.name}: set, invoke and get"
    yield compare(run, work, calling(call), "LiteRT's", *theirs).faster(1)
    work = f"`Interpreter` on {workload.name}: a start from the cache"
    make = partial(Interpreter, model_content=content)
    yield compare(run, work, starting(ours), "LiteRT's", starting(make))


def interpreter(run: Run) -> Iterator[Comparison]:
    workloads = [run.published[name] for name in MODELS if name in run.published]
    for workload in workloads or [built_in("fashion_small")]:
        yield from both(run, run.module, workload)
