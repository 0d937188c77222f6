"""Models, with the samples that they are timed on and the outputs that they must give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from samples import Samples, seeded_samples
from tflite_model import TYPE_NAMES

SEEDED_SAMPLES = 4

Bytes = NDArray[np.uint8]

Operator, Type = schema.BuiltinOperator, schema.TensorType
KINDS = {
    Operator.READ_VARIABLE: "streaming",
    Operator.UNIDIRECTIONAL_SEQUENCE_LSTM: "LSTM",
    Operator.SVDF: "SVDF",
    Operator.BATCH_MATMUL: "attention",
    Operator.CUSTOM: "detector",
}
WEIGHTED = {Operator.CONV_2D, Operator.DEPTHWISE_CONV_2D, Operator.FULLY_CONNECTED}
WEIGHTED_KINDS = {Type.INT16: "16x8", Type.UINT8: "uint8", Type.FLOAT32: "float"}


@dataclass
class Workload:
    path: Path
    answered: bool = True  # if not, only the plugin's known answer checks it

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def model(self) -> schema.ModelT:
        return schema.ModelT.InitFromPackedBuf(self.path.read_bytes(), 0)

    @cached_property
    def kind(self) -> str:
        """What sets it apart from a plain int8 model, or nothing."""
        graph, found = self.model.subgraphs[0], set()
        for operator in graph.operators:
            entry = self.model.operatorCodes[operator.opcodeIndex]
            code = max(entry.builtinCode, entry.deprecatedBuiltinCode)
            found.add(KINDS.get(code))
            if code in WEIGHTED:
                found.add(WEIGHTED_KINDS.get(graph.tensors[operator.inputs[0]].type))
        return ", ".join(sorted(filter(None, found)))

    @property
    def is_float(self) -> bool:
        return "float" in self.kind

    def noise(self) -> bytes:
        graph, random = self.model.subgraphs[0], np.random.default_rng(0)
        size = 1 if self.is_float else 100
        values = (
            random.uniform(-size, size, tensor.shape).astype(np.float32)
            if tensor.type == Type.FLOAT32
            else random.integers(0, 1 << 16, tensor.shape).astype(TYPE_NAMES[tensor.type])
            for tensor in (graph.tensors[index] for index in graph.inputs)
        )
        return b"".join(value.tobytes() for value in values)

    @cached_property
    def samples(self) -> Samples:
        """The files in expected/ beside the model, or else TFLite Micro's answers to noise.

        TFLite Micro does not run all the other kinds, so they get noise without answers.
        """
        stem = self.path.parent / "expected" / self.name
        inputs, outputs = Path(f"{stem}.in.bin"), Path(f"{stem}.out.bin")
        if inputs.exists():
            return Samples(inputs.read_bytes(), outputs.read_bytes())
        if self.kind or not self.answered:
            return Samples(self.noise(), b"")
        return seeded_samples(self.path, SEEDED_SAMPLES)


def split(samples: bytes, sizes: list[int]) -> list[Bytes]:
    """One array for each tensor, with a row of that many bytes for each sample."""
    rows = np.frombuffer(samples, np.uint8).reshape(-1, sum(sizes))
    return np.split(rows, np.cumsum(sizes)[:-1], axis=1)
