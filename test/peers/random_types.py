"""Turns a finished int8 model into a legacy uint8 or a 16-bit one that computes about the same."""

import numpy as np
from random_graph import Graph, f32
from tflite_model import Array, Tensor

WEIGHTED = {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}
LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
SHARED = WEIGHTED | {
    "ADD",
    "AVERAGE_POOL_2D",
    "CONCATENATION",
    "EXPAND_DIMS",
    "LEAKY_RELU",
    "LOGISTIC",
    "MAXIMUM",
    "MAX_POOL_2D",
    "MEAN",
    "MINIMUM",
    "MUL",
    "PACK",
    "PAD",
    "PADV2",
    "PRELU",
    "QUANTIZE",
    "RELU",
    "RELU6",
    "RESHAPE",
    "RESIZE_NEAREST_NEIGHBOR",
    "SLICE",
    "SOFTMAX",
    "SPLIT",
    "SPLIT_V",
    "SQUEEZE",
    "STRIDED_SLICE",
    "SUB",
    "SUM",
    "TANH",
    "TRANSPOSE",
    "UNPACK",
}
# What the reference has for each type.
OPERATORS = {
    "uint8": SHARED
    | {
        "BATCH_TO_SPACE_ND",
        "DEPTH_TO_SPACE",
        "DIV",
        "GATHER",
        "GATHER_ND",
        "GELU",
        "HARD_SWISH",
        "L2_NORMALIZATION",
        "LOG_SOFTMAX",
        "MIRROR_PAD",
        "REDUCE_MAX",
        "REDUCE_MIN",
        "RELU_0_TO_1",
        "RELU_N1_TO_1",
        "RESIZE_BILINEAR",
        "REVERSE_V2",
        "SPACE_TO_BATCH_ND",
        "SPACE_TO_DEPTH",
        "TILE",
    },
    "int16": SHARED | {"ABS", "BATCH_MATMUL", "REVERSE_V2", "SQUARED_DIFFERENCE", LSTM},
}


def int8_tensors(g: Graph) -> list[Tensor]:
    operands = [t for op in g.operators for t in [*op.inputs, *op.outputs] if t]
    return [t for t in dict.fromkeys(g.inputs + operands) if t.dtype == "int8"]


def to_uint8(g: Graph) -> None:
    def raised(values: Array) -> Array:
        return np.asarray(values.astype(int) + 128, np.uint8)

    for op in g.operators:
        if op.name in WEIGHTED and op.inputs[1]:
            op.inputs[1].zero = g.choice([0, g.randint(-9, 9), g.randint(-30, 30)])
        if op.name == "CONCATENATION" and g.chance(0.5):
            out = op.outputs[0]
            if not any(out in other.inputs for other in g.operators):
                out.scales, out.zero = [g.around(out.scale, 2)], g.zero_point()
        if op.name == "CONV_2D" and len(op.inputs) == 2:
            op.inputs.append(zero_bias(op.inputs[0], op.inputs[1]))
    for tensor in int8_tensors(g):
        tensor.dtype, tensor.zero = "uint8", tensor.zero + 128
        if tensor.data is not None:
            tensor.data = raised(tensor.data)
        elif tensor in g.inputs:
            g.values[tensor] = raised(g.values[tensor])


def zero_bias(x: Tensor | None, weights: Tensor | None) -> Tensor:
    """LiteRT's convolution must have one."""
    assert x and weights
    data = np.zeros(weights.shape[0], np.int32)
    return Tensor(data.shape, "int32", [f32(x.scale * weights.scale)], data=data)


def gain(tensor: Tensor) -> int:
    """How many int16 steps stand for one of int8. What TANH writes must get the scale 2^-15."""
    return 256 if (tensor.scale, tensor.zero) == (1 / 128, 0) else 128


def to_int16(g: Graph) -> None:
    def widened(tensor: Tensor, values: Array) -> Array:
        noise = g.numbers.integers(-64, 64, values.shape)
        wide = (values.astype(int) - tensor.zero) * gain(tensor) + noise
        return np.asarray(wide.clip(-32768, 32767), np.int16)

    weights: set[Tensor | None] = set()
    for op in g.operators:
        if op.name not in {*WEIGHTED, LSTM, "PRELU"}:
            continue
        weights.update(op.inputs[1:9] if op.name == LSTM else op.inputs[1:2])
        x = op.inputs[2 if op.name == "TRANSPOSE_CONV" else 0]
        narrow = op.name in ("CONV_2D", "FULLY_CONNECTED") and g.chance(0.3)
        for bias in op.inputs[2:]:
            if x and bias and bias.dtype == "int32" and bias.data is not None:
                bias.dtype = "int32" if narrow else "int64"
                bias.data = bias.data.astype(bias.dtype) * gain(x)
                bias.scales = [scale / gain(x) for scale in bias.scales]
    for tensor in int8_tensors(g):
        if tensor in weights:
            continue
        if tensor.data is not None:
            tensor.data = widened(tensor, tensor.data)
        elif tensor in g.inputs:
            g.values[tensor] = widened(tensor, g.values[tensor])
        tensor.dtype, tensor.scales, tensor.zero = "int16", [tensor.scale / gain(tensor)], 0
