"""Turns a finished int8 model into a float32 one, whose weights may then be stored narrow."""

import numpy as np
from random_graph import Graph
from random_types import LSTM, SHARED, WEIGHTED
from tflite_model import Array, Operator, Tensor

# Their last bits depend on the C library.
TRANSCENDENTAL = {"ELU", "EXP", "LOGISTIC", "LOG_SOFTMAX", "SOFTMAX", "TANH", LSTM}
# The others that TFLite Micro has for float32.
EXACT = (SHARED - TRANSCENDENTAL - {"QUANTIZE"}) | {
    "ABS",
    "ADD_N",
    "ASSIGN_VARIABLE",
    "BATCH_MATMUL",
    "BATCH_TO_SPACE_ND",
    "BROADCAST_TO",
    "CUMSUM",
    "DEPTH_TO_SPACE",
    "DIV",
    "DYNAMIC_UPDATE_SLICE",
    "EQUAL",
    "FILL",
    "GATHER",
    "GATHER_ND",
    "GREATER",
    "GREATER_EQUAL",
    "HARD_SWISH",
    "L2_NORMALIZATION",
    "LESS",
    "LESS_EQUAL",
    "LOGICAL_AND",
    "LOGICAL_NOT",
    "LOGICAL_OR",
    "MIRROR_PAD",
    "NOT_EQUAL",
    "READ_VARIABLE",
    "REDUCE_ALL",
    "REDUCE_MAX",
    "REDUCE_MIN",
    "RESIZE_BILINEAR",
    "REVERSE_V2",
    "RSQRT",
    "SELECT_V2",
    "SPACE_TO_DEPTH",
    "SQUARED_DIFFERENCE",
    "SVDF",
    "VAR_HANDLE",
}
ODD_VALUES = np.array([np.nan, np.inf, -np.inf, -0.0, 3e38, -3e38, 1e-40, -1e-45], np.float32)


def scales_of(tensor: Tensor) -> Array:
    """In a shape that broadcasts to the tensor's."""
    shape = [-1 if axis == tensor.quantized_axis else 1 for axis in range(len(tensor.shape))]
    return np.array(tensor.scales, np.float32).reshape(shape)


def to_float32(g: Graph, odd_values: bool) -> None:
    """With `odd_values`, the last sample has some, and the one before it is tiny."""

    def real(tensor: Tensor, values: Array) -> Array:
        steps = values.astype(float) - tensor.zero
        noise = g.numbers.uniform(-0.5, 0.5, values.shape) * (steps != 0)
        return np.asarray((steps + noise) * scales_of(tensor), np.float32)

    operands = [t for op in g.operators + g.setup for t in [*op.inputs, *op.outputs] if t]
    for tensor in dict.fromkeys(g.inputs + operands):
        if not tensor.scales:
            continue
        if tensor.data is not None:
            tensor.data = real(tensor, tensor.data)
        elif tensor in g.inputs:
            values = g.values[tensor] = real(tensor, g.values[tensor])
            if odd_values:
                values[-2] *= np.float32(1e-38)
                values[-1].flat[g.numbers.integers(0, tensor.size, 8)] = ODD_VALUES
        tensor.dtype, tensor.scales, tensor.zero = "float32", (), 0
    for op in g.operators:
        if op.name == "AVERAGE_POOL_2D" and g.chance(0.3):
            op.name = "L2_POOL_2D"
        # What its activation makes of NaN depends on how TFLite Micro was built.
        if op.name == "SVDF" and not odd_values:
            op.fields["fusedActivationFunction"] = g.randrange(4)


def narrowed(g: Graph, weights: Tensor, axis: int | None) -> Tensor:
    """The weights in float16, int8 or int4. They themselves get the values that those stand for."""
    assert weights.data is not None
    narrow = Tensor(weights.shape, g.choice(["float16", "int8", "int8", "int4"]))
    if narrow.dtype == "float16":
        narrow.data = weights.data.clip(-6e4, 6e4).astype(np.float16)
        weights.data = narrow.data.astype(np.float32)
        return narrow
    others = tuple(i for i in range(len(weights.shape)) if i != axis)
    largest = np.abs(weights.data).max(others).reshape(-1) + 1e-9
    narrow.scales = list(largest / (127 if narrow.dtype == "int8" else 7))
    narrow.quantized_axis = axis or 0
    narrow.data = (weights.data / scales_of(narrow)).round().astype(np.int8)
    weights.data = narrow.data * scales_of(narrow)
    if narrow.dtype == "int4":
        halves = np.append(narrow.data, np.zeros(narrow.size % 2, np.int8)).view(np.uint8) & 15
        narrow.data = halves[::2] | halves[1::2] << 4
    return narrow


def with_narrow_weights(g: Graph) -> list[Operator]:
    """Other operators that must give the same results as the graph's own now do."""
    places = dict.fromkeys(WEIGHTED, range(1, 2)) | {"SVDF": range(1, 3), LSTM: range(1, 9)}
    operators = []
    for op in g.operators:
        inputs = list(op.inputs)
        for i in places.get(op.name, ()):
            weights = inputs[i]
            if not weights or weights.data is None:
                continue
            axis = g.choice([None, 3 if op.name == "DEPTHWISE_CONV_2D" else 0])
            inputs[i] = narrow = narrowed(g, weights, axis)
            if narrow.dtype == "float16" or g.chance(0.2):
                inputs[i] = wide = Tensor(weights.shape, "float32")
                operators.append(Operator("DEQUANTIZE", [narrow], [wide]))
        operators.append(Operator(op.name, inputs, op.outputs, op.options, op.fields))
    return operators
