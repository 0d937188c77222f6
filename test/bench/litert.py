"""The peer: LiteRT's interpreter, with XNNPACK or with its reference kernels."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_model import encode
from timing import Contender, calling, looping
from workload import Workload, split


@contextmanager
def quiet() -> Iterator[None]:
    """LiteRT logs notices, some called errors, into the tables. Real errors are exceptions."""
    saved = os.dup(2)
    with Path(os.devnull).open("w") as null:
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def acceptable(path: Path) -> bytes:
    """LiteRT refuses a bias that names a quantized dimension it lacks, as some old models' do."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    for tensor in model.subgraphs[0].tensors:
        if tensor.quantization and tensor.shape is not None and len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0
    return encode(model)


def empty_interpreter() -> Interpreter:
    tensor = schema.TensorT(shape=[1], type=schema.TensorType.INT8)
    graph = schema.SubGraphT(tensors=[tensor], inputs=[0], outputs=[0], operators=[])
    model = schema.ModelT(
        version=3, operatorCodes=[], subgraphs=[graph], buffers=[schema.BufferT()]
    )
    interpreter = Interpreter(model_content=encode(model))
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter: Interpreter, calls: int) -> float:
    """Times the wheel's native method, without the checks that invoke() makes in Python."""
    return calling(interpreter._interpreter.Invoke)(calls)


class Peer:
    @quiet()
    def __init__(self, workload: Workload, threads: int = 1, **settings: Any) -> None:
        self.interpreter = Interpreter(
            model_content=acceptable(workload.path), num_threads=threads, **settings
        )
        self.interpreter.allocate_tensors()
        self.inputs = self.tensors(workload.samples.inputs, self.interpreter.get_input_details())
        self.expected = self.tensors(
            workload.samples.outputs, self.interpreter.get_output_details()
        )
        self.samples = len(next(iter(self.inputs.values())))
        # In order, since the interpreter carries any state from one sample to the next.
        differences = [self.differs(i) for i in range(self.samples)]
        self.inexact = f"{np.mean(differences):.0%}" if workload.samples.outputs else "unknown"
        self.empty = empty_interpreter()

    @staticmethod
    def tensors(samples: bytes, details: list[dict[str, Any]]) -> dict[int, Any]:
        """For each tensor's index, its value in each sample."""
        sizes = [int(np.prod(d["shape"])) * np.dtype(d["dtype"]).itemsize for d in details]
        return {
            d["index"]: rows.copy().view(d["dtype"]).reshape(-1, *d["shape"])
            for d, rows in zip(details, split(samples, sizes), strict=True)
        }

    def differs(self, sample: int) -> bool:
        """Runs a sample, which stays in place for timing, and compares with the expected one."""
        for index, values in self.inputs.items():
            self.interpreter.set_tensor(index, values[sample])
        self.interpreter.invoke()
        return not all(
            np.array_equal(self.interpreter.get_tensor(index), values[sample])
            for index, values in self.expected.items()
            if len(values)
        )

    def __call__(self, calls: int) -> float:
        """Leaves out what a model with no operators takes: Python's share, and a little more."""
        return invoke(self.interpreter, calls) - invoke(self.empty, calls)


def xnnpack(workload: Workload, threads: int = 1) -> list[Peer]:
    """With the delegate's default and latest sets of operators. The faster one counts."""
    return [
        Peer(workload, threads, experimental_default_delegate_latest_features=latest)
        for latest in (False, True)
    ]


def whole_batch(workload: Workload, samples: int) -> list[Contender]:
    """The same two, with inputs resized to that many samples. None if the model cannot be."""

    @quiet()
    def resized(peer: Peer) -> Contender:
        interpreter = peer.interpreter
        for index, values in peer.inputs.items():
            shape = values.shape[1:]
            interpreter.resize_tensor_input(index, [samples * shape[0], *shape[1:]])
        interpreter.allocate_tensors()
        for index, values in peer.inputs.items():
            interpreter.set_tensor(index, np.concatenate(values[np.arange(samples) % len(values)]))
        interpreter.invoke()
        for index, values in peer.expected.items():
            if interpreter.get_tensor(index).size != samples * values[0].size:
                raise ValueError("the model drops the batch")
        return peer

    with suppress(RuntimeError, ValueError):
        return [*map(resized, xnnpack(workload))]
    return []


def able(workload: Workload) -> list[Peer]:
    """Those with XNNPACK or, where it fails, one with LiteRT's own kernels; perhaps none."""
    with suppress(RuntimeError, ValueError):
        return xnnpack(workload)
    with suppress(RuntimeError, ValueError):
        own = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        return [Peer(workload, experimental_op_resolver_type=own)]
    return []


def reference(workload: Workload) -> Peer:
    return Peer(workload, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)


def batch(workload: Workload, samples: int, threads: int) -> list[Contender]:
    """The ways to run a batch: the threads share each sample, or each has an interpreter."""
    pool = ThreadPoolExecutor(threads)

    def shared(peer: Peer) -> Contender:
        return lambda calls: peer(calls * samples)

    def spread(*peers: Peer) -> Contender:
        share = samples // threads
        return looping(
            lambda calls: list(pool.map(lambda p: invoke(p.interpreter, calls * share), peers))
        )

    own = [xnnpack(workload) for _ in range(threads)]
    return [*map(shared, xnnpack(workload, threads)), *map(spread, *own)]
