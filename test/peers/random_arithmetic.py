"""As random_layers, for computed products, rows, truth values, and work in float32 or int32."""

import math

import numpy as np
from random_graph import Graph, f32
from random_layers import MAX_ELEMENTS, MAX_MACS, activation, any_axis, broadcast_constant, reshaped
from tflite_model import Tensor, integers

COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]


def matmul(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) < 2:
        return x
    swap_x, swap_y = g.chance(0.3), g.chance(0.5)
    rows, depth = x.shape[:-3:-1] if swap_x else x.shape[-2:]
    y, columns = x, rows
    if swap_x == swap_y or g.chance(0.3):
        columns = g.randint(1, 20)
        stack = g.choice([(), tuple(g.choice([1, size]) for size in x.shape[:-2])])
        matrix = (columns, depth) if swap_y else (depth, columns)
        y = g.constant(stack + matrix, g.around(0.01, 3), g.choice([0, g.zero_point()]))
    shape = (*x.shape[:-2], rows, columns)
    if math.prod(shape) > min(MAX_ELEMENTS, MAX_MACS // depth):
        return x
    out = g.result(shape, x.scale * y.scale, g.spread(x) * g.spread(y) * depth**0.75)
    return g.apply("BATCH_MATMUL", [x, y], out, "BatchMatMul", adjX=swap_x, adjY=swap_y)


def computed_weights(g: Graph, x: Tensor) -> Tensor:
    depth = x.shape[-1]
    rows = x.size // depth
    if rows > 100 or g.dtype not in ("int8", "float32"):
        return x
    weights = Tensor((rows, depth), scales=x.scales)
    g.apply("RESHAPE", [x, integers(weights.shape)], weights)
    steps = g.spread(x) * g.spread(weights) * depth**0.75
    bias = integers(g.numbers.normal(0, steps / 2, rows))
    bias.scales = [f32(x.scale * x.scale)]
    out = g.result((rows, rows), x.scale * x.scale, steps)
    return g.apply(
        "FULLY_CONNECTED",
        [x, weights, g.choice([bias, None])],
        out,
        "FullyConnected",
        fusedActivationFunction=activation(g, out),
    )


def at_least(g: Graph, x: Tensor, lowest: int) -> Tensor:
    floor = Tensor((), scales=x.scales, zero=x.zero, data=np.array(lowest, np.int8))
    return g.apply("MAXIMUM", [x, floor], reshaped(x, x.shape))


def divide(g: Graph, x: Tensor) -> Tensor:
    """Keeps clear of zero, and of quotients so small that the reference shifts by 32 or more."""
    if x.zero > 100 or len(x.shape) > 4:
        return x
    below = broadcast_constant(g, x, g.around(0.05, 3))
    assert below.data is not None
    below.data[below.data == below.zero] ^= 1
    y = g.choice([below, at_least(g, x, x.zero + 1)])
    out = g.result(x.shape, x.scale / y.scale, 0.1)
    out.scales = [min(out.scale, f32(x.scale / y.scale / 160))]
    return g.apply("DIV", [x, y], out, "Div", fusedActivationFunction=activation(g, out))


def reciprocal_root(g: Graph, x: Tensor) -> Tensor:
    out = Tensor(x.shape, scales=[g.around(1 / math.sqrt(x.scale) / 300, 2)], zero=-128)
    return g.apply("RSQRT", [at_least(g, x, x.zero)], out)


def exponential(g: Graph, x: Tensor) -> Tensor:
    if x.scale > 0.06:
        return x
    return g.apply("EXP", [x], Tensor(x.shape, scales=[g.around(0.02, 3)], zero=-128))


def normalize(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4 or x.shape[-1] > 511 or not 1e-6 < x.scale < 10:
        return x
    if g.chance(0.5):
        return g.apply("LOG_SOFTMAX", [x], Tensor(x.shape, scales=[1 / 16], zero=127))
    return g.apply("L2_NORMALIZATION", [x], Tensor(x.shape, scales=[1 / 128]), "L2Norm")


def running_sum(g: Graph, x: Tensor) -> Tensor:
    axis, spelled = any_axis(g, len(x.shape))
    if g.chance(0.4):
        terms: list[Tensor | None] = [x, x, g.constant(x.shape, x.scale, x.zero)]
        return g.apply("ADD_N", terms[g.randrange(2) :], g.result(x.shape, x.scale, 200))
    if x.shape[axis] > 14:
        return x
    return g.apply(
        "CUMSUM",
        [x, integers(spelled)],
        g.result(x.shape, x.scale, 300),
        "Cumsum",
        exclusive=g.chance(0.5),
        reverse=g.chance(0.5),
    )


def truths(shape: tuple[int, ...]) -> Tensor:
    return Tensor(shape, "bool")


def select(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4 or x.scale > 0.3:
        return x

    def compared() -> Tensor:
        other = broadcast_constant(g, x, x.scale * g.choice([1, 2, 0.7]))
        return g.apply(g.choice(COMPARISONS), [x, other], truths(x.shape))

    holds = compared()
    if g.chance(0.3):
        holds = g.apply("LOGICAL_NOT", [holds], truths(x.shape))
    if g.chance(0.5):
        holds = g.apply(
            g.choice(["LOGICAL_AND", "LOGICAL_OR"]), [holds, compared()], truths(x.shape)
        )
    name = g.choice(["SELECT", "SELECT_V2"])
    if name == "SELECT_V2" and g.chance(0.5):
        holds = g.apply(
            g.choice(["REDUCE_ALL", "REDUCE_ANY"]),
            [holds, integers([0])],
            truths((1, *x.shape[1:])),
            "Reducer",
            keepDims=True,
        )
    return g.apply(name, [holds, x, g.constant(x.shape, x.scale, x.zero)], reshaped(x, x.shape))


def arithmetic(g: Graph, name: str, a: Tensor, b: Tensor) -> Tensor:
    options = name.title() if name in ("ADD", "SUB", "MUL", "DIV") else ""
    return g.apply(name, [a, b], Tensor(a.shape, a.dtype), options)


def whole_numbers(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4:
        return x
    y = g.apply("CAST", [x], Tensor(x.shape, "int32"))
    names = ["ADD", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE"]
    for name in g.sample(names, 2):
        y = arithmetic(g, name, y, integers(g.numbers.choice([-7, -2, 3, 11], x.shape[-1:])))
    return g.apply("CAST", [y], reshaped(x, x.shape))


def real_step(g: Graph, x: Tensor) -> Tensor:
    """Stays finite, for values of about 1."""

    def function(name: str, of: Tensor, options: str = "", **fields: float) -> Tensor:
        return g.apply(name, [of], Tensor(x.shape, "float32"), options, **fields)

    def positive() -> Tensor:
        shape = g.choice([(), (), x.shape[-1:]])
        data = np.asarray(g.numbers.uniform(0.5, 2, shape), np.float32)
        return Tensor(shape, "float32", data=data)

    choice = g.randrange(7)
    if choice == 0:
        return function(
            g.choice(["SQRT", "RSQRT", "LOG"]), arithmetic(g, "ADD", function("ABS", x), positive())
        )
    if choice == 1:
        return function("EXP", function(g.choice(["SIN", "COS", "TANH"]), x))
    if choice == 2:
        names = [
            "ADD",
            "SUB",
            "MUL",
            "DIV",
            "FLOOR_DIV",
            "FLOOR_MOD",
            "MAXIMUM",
            "MINIMUM",
            "SQUARED_DIFFERENCE",
        ]
        return arithmetic(g, g.choice(names), x, positive())
    if choice == 3:
        out = Tensor((*x.shape[:-1], 1), "float32")
        name = g.choice(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"])
        return arithmetic(
            g, "SUB", x, g.apply(name, [x, integers([-1])], out, "Reducer", keepDims=True)
        )
    if choice == 4 and g.chance(0.5):
        return function("SOFTMAX", x, "Softmax", beta=g.around(1, 2))
    if choice == 4:
        return function("LEAKY_RELU", x, "LeakyRelu", alpha=0.3)
    if choice == 5 and g.chance(0.5):
        return function("L2_NORMALIZATION", x, "L2Norm")
    names = [
        "CEIL",
        "ELU",
        "FLOOR",
        "HARD_SWISH",
        "LOGISTIC",
        "LOG_SOFTMAX",
        "NEG",
        "RELU",
        "RELU6",
        "ROUND",
        "SQUARE",
    ]
    return function(g.choice(names), x)


def calibrated(g: Graph, y: Tensor) -> Tensor:
    """With a simple scale, the last bit of a C library's function would show next to a tie."""
    scale = g.around(max(float(np.abs(g.values[y]).max()), 0.01) / 100, 1.5)
    return g.apply("QUANTIZE", [y], Tensor(y.shape, scales=[scale], zero=g.randint(-20, 20)))


def real_numbers(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4 or not 1e-4 < x.scale < 1:
        return x
    y = g.apply("DEQUANTIZE", [x], Tensor(x.shape, "float32"))
    for _ in range(g.randint(1, 3)):
        y = real_step(g, y)
    return calibrated(g, y)


def real_layer(g: Graph, x: Tensor) -> Tensor:
    """A layer that the converter left in float32."""
    if x.size // x.shape[-1] > 1000 or x.shape[-1] > 2000:
        return x
    shape = g.randint(1, 40), x.shape[-1]
    weights = Tensor(shape, "float32", data=g.numbers.normal(0, 1, shape).astype(np.float32))
    y = g.apply("DEQUANTIZE", [x], Tensor(x.shape, "float32"))
    out = Tensor((*x.shape[:-1], shape[0]), "float32")
    g.apply("FULLY_CONNECTED", [y, weights, None], out, "FullyConnected", keepNumDims=True)
    return calibrated(g, out)
