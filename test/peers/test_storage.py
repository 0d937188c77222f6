"""Each way in which the schema lets a file store one model gives the same results."""

import subprocess

import pytest
from ai_edge_litert import schema_py_generated as schema
from samples import seeded_samples
from tflite_model import encode


def buffers_by_offset(model):
    start, tail = len(encode(model)), b""
    for buffer in model.buffers:
        if buffer.data is not None:
            buffer.offset, buffer.size = start + len(tail), len(buffer.data)
            tail += bytes(buffer.data)
            buffer.data = None
    head = encode(model)
    assert len(head) <= start
    return head.ljust(start, b"\0") + tail


def only_short_codes(model):
    for code in model.operatorCodes:
        code.builtinCode = 0
    return encode(model)


def only_long_codes(model):
    for code in model.operatorCodes:
        code.deprecatedBuiltinCode = 0
    return encode(model)


def one_zero_point_for_all_channels(model):
    for tensor in model.subgraphs[0].tensors:
        if tensor.quantization and tensor.quantization.zeroPoint is not None:
            tensor.quantization.zeroPoint = tensor.quantization.zeroPoint[:1]
    return encode(model)


@pytest.mark.parametrize(
    "store", [buffers_by_offset, only_short_codes, only_long_codes, one_zero_point_for_all_channels]
)
def test_results_do_not_depend_on_storage(build, source, tmp_path, store):
    original = source / "plugin/models/fashion_small.tflite"
    samples = seeded_samples(original, 8)
    path = tmp_path / "model.tflite"
    path.write_bytes(store(schema.ModelT.InitFromPackedBuf(original.read_bytes(), 0)))
    done = subprocess.run(
        [build / "test/peers/evaluate", path], input=samples.inputs, capture_output=True, check=True
    )
    assert done.stdout == samples.outputs
