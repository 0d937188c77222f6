"""Samples for any model, with TFLite Micro's outputs for them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_model import Array, interleave, run_reference

TYPES = {schema.TensorType.INT8: np.int8, schema.TensorType.UINT8: np.uint8}


@dataclass(frozen=True)
class Samples:
    """As .bin files hold them."""

    inputs: bytes
    outputs: bytes


def seeded_samples(path: Path, count: int) -> Samples:
    """Noise over the whole range of an 8-bit input, and a little beyond -1..1 for a float one."""
    model = path.read_bytes()
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    random = np.random.default_rng(0)
    inputs: list[Array] = []
    for tensor in (graph.tensors[index] for index in graph.inputs):
        shape = (count, *tensor.shape)
        if tensor.type == schema.TensorType.FLOAT32:
            inputs.append(random.uniform(-1.2, 1.2, shape).astype(np.float32))
        else:
            inputs.append(random.integers(0, 256, shape).astype(TYPES[tensor.type]))
    return Samples(interleave(inputs), interleave(run_reference(model, inputs, len(graph.outputs))))
