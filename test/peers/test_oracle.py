"""The pinned tflite-micro wheel agrees with every recorded output, so it can stand in for them."""

import numpy as np
import pytest
import record_models
from ai_edge_litert import schema_py_generated as schema
from tflite_model import TYPE_NAMES, interleave, run_reference


@pytest.mark.parametrize("name", record_models.SIDES)
def test_built_in_models(name):
    assert record_models.outputs(name) == (record_models.RECORDED / f"{name}.bin").read_bytes()


def reproduces(path):
    model = path.read_bytes()
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    tensors = [graph.tensors[index] for index in graph.inputs]
    sample = np.dtype([("", TYPE_NAMES[tensor.type], tuple(tensor.shape)) for tensor in tensors])
    samples = np.fromfile(path.parent / f"expected/{path.stem}.in.bin", sample)
    outputs = run_reference(model, [samples[name] for name in sample.names], len(graph.outputs))
    return interleave(outputs) == (path.parent / f"expected/{path.stem}.out.bin").read_bytes()


def test_published_models(models):
    paths = sorted(models.glob("*.tflite"))
    assert paths
    assert [path.stem for path in paths if not reproduces(path)] == []
