"""Each function adds a random operator that reads x, and gives its int8 result.

One that cannot take x's shape returns x. All stay where TFLite Micro has an answer.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from random_graph import Graph, f32
from tflite_model import Tensor, integers

SAME, VALID = 0, 1
MAX_ELEMENTS = 40_000
MAX_MACS = 3_000_000


@dataclass
class Axis:
    kernel: int = 1
    stride: int = 1
    dilation: int = 1

    def positions(self, size: int, padding: int) -> int:
        span = 1 if padding == SAME else (self.kernel - 1) * self.dilation + 1
        return (size - span) // self.stride + 1


@dataclass
class Window:
    y: Axis
    x: Axis
    padding: int = SAME

    def shape(self, x: Tensor, channels: int) -> tuple[int, ...]:
        batch, height, width, _ = x.shape
        return (
            batch,
            self.y.positions(height, self.padding),
            self.x.positions(width, self.padding),
            channels,
        )

    def fields(self) -> dict[str, int]:
        return {"padding": self.padding, "strideH": self.y.stride, "strideW": self.x.stride}


def square(kernel: int, stride: int = 1, padding: int = SAME) -> Window:
    return Window(Axis(kernel, stride), Axis(kernel, stride), padding)


def random_window(g: Graph, x: Tensor, dilations: bool = True) -> Window:
    def axis() -> Axis:
        dilation = g.choice([1, 1, 1, 2, 3]) if dilations else 1
        return Axis(
            g.choice([1, 1, 2, 3, 3, 3, 4, 5, 7, 10]), g.choice([1, 1, 1, 2, 2, 3, 4]), dilation
        )

    first = axis()
    window = Window(first, first if g.chance(0.5) else axis(), g.choice([SAME, VALID]))
    return window if min(window.shape(x, 1)) > 0 else replace(window, padding=SAME)


def reshaped(x: Tensor, shape: tuple[int, ...] | list[int]) -> Tensor:
    return Tensor(tuple(shape), scales=x.scales, zero=x.zero)


def activation(g: Graph, out: Tensor) -> int:
    """NONE, RELU, RELU_N1_TO_1 or RELU6, where that leaves more than a few values."""
    if out.zero > 100:
        return 0
    return g.choice([0, 0, 1, 3 if out.scale < 1 else 1, 2 if out.scale < 0.2 else 0])


def weighted(
    g: Graph, x: Tensor, shape: tuple[int, ...], axis: int, out_shape: tuple[int, ...]
) -> tuple[Tensor, Tensor, Tensor]:
    """Weights with their channels along `axis`, a bias and the result."""
    channels = shape[axis]
    data = g.bytes_like(shape)
    if g.chance(0.2):
        data >>= g.randint(1, 7)
    steps = g.spread(x) * max(math.sqrt(np.sum(data.astype(float) ** 2) / channels), 1)
    scale = g.around(g.around(0.04, 3) * 50 / steps / x.scale, 1.5)
    scales = [scale]
    if g.chance(0.7) and g.dtype != "uint8":
        scales = [g.choice([scale, scale / 2, g.around(scale, 2)]) for _ in range(channels)]
        if channels > 2 and g.chance(0.2):
            scales[g.randrange(channels)] = g.around(scale * 1e-5, 1e4)
    bias = integers(g.numbers.normal(0, steps * g.choice([0.1, 0.5, 1]), channels))
    bias.scales = [f32(x.scale * each) for each in scales]
    weights = Tensor(shape, scales=scales, quantized_axis=axis, data=data)
    return weights, bias, g.result(out_shape, x.scale * scale, steps)


def conv(g: Graph, x: Tensor, window: Window | None = None, channels: int = 0) -> Tensor:
    if len(x.shape) != 4:
        return x
    groups = 1
    if not window:
        window = random_window(g, x)
        if g.chance(0.3):
            groups = g.choice([n for n in range(1, x.shape[3] + 1) if x.shape[3] % n == 0])
    kernel = window.y.kernel, window.x.kernel, x.shape[3] // groups
    places = math.prod(window.shape(x, 1))
    room = min(MAX_ELEMENTS // places, MAX_MACS // places // math.prod(kernel))
    channels = channels or max(min(g.channels(), room) // groups, 1) * groups
    weights, bias, out = weighted(g, x, (channels, *kernel), 0, window.shape(x, channels))
    return g.apply(
        "CONV_2D",
        [x, weights, bias] if g.chance(0.85) else [x, weights],
        out,
        "Conv2D",
        **window.fields(),
        dilationHFactor=window.y.dilation,
        dilationWFactor=window.x.dilation,
        fusedActivationFunction=activation(g, out),
    )


def depthwise(g: Graph, x: Tensor, window: Window | None = None) -> Tensor:
    if len(x.shape) != 4:
        return x
    multiplier = 1 if window or x.size > 4000 else g.choice([1, 1, 1, 2, 3, 4, 8, 17])
    window = window or random_window(g, x)
    channels = x.shape[3] * multiplier
    weights, bias, out = weighted(
        g, x, (1, window.y.kernel, window.x.kernel, channels), 3, window.shape(x, channels)
    )
    return g.apply(
        "DEPTHWISE_CONV_2D",
        [x, weights, bias],
        out,
        "DepthwiseConv2D",
        **window.fields(),
        depthMultiplier=multiplier,
        dilationHFactor=window.y.dilation,
        dilationWFactor=window.x.dilation,
        fusedActivationFunction=activation(g, out),
    )


def transpose_conv(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) != 4 or x.size > 2000:
        return x
    window = random_window(g, x, dilations=False)
    height, width = (
        (size - 1) * axis.stride
        + (1 if window.padding == SAME else axis.kernel)
        + g.randrange(axis.stride)
        for size, axis in zip(x.shape[1:3], (window.y, window.x), strict=True)
    )
    room = MAX_ELEMENTS // (x.shape[0] * height * width)
    shape = x.shape[0], height, width, max(min(g.channels(), 40, room), 1)
    weights, bias, out = weighted(
        g, x, (shape[3], window.y.kernel, window.x.kernel, x.shape[3]), 0, shape
    )
    inputs: list[Tensor | None] = [integers(shape), weights, x, bias]
    return g.apply(
        "TRANSPOSE_CONV",
        inputs[: g.choice([3, 4, 4])],
        out,
        "TransposeConv",
        **window.fields(),
        fusedActivationFunction=activation(g, out),
    )


def fully_connected(g: Graph, x: Tensor, channels: int = 0) -> Tensor:
    keep = bool(channels) or g.chance(0.4)
    depth = x.shape[-1] if keep else math.prod(x.shape[g.randrange(len(x.shape)) :])
    rows = x.size // depth
    channels = channels or max(min(g.channels(), MAX_ELEMENTS // rows, 200_000 // depth), 1)
    weights, bias, out = weighted(
        g, x, (channels, depth), 0, (*x.shape[:-1], channels) if keep else (rows, channels)
    )
    if g.dtype == "int8" and len(weights.scales) == 1 and g.chance(0.3):
        weights.zero = g.randint(-9, 9)
    return g.apply(
        "FULLY_CONNECTED",
        [x, weights, bias if g.chance(0.8) else None],
        out,
        "FullyConnected",
        keepNumDims=keep,
        fusedActivationFunction=activation(g, out),
    )


def pool(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) != 4:
        return x
    window = random_window(g, x, dilations=False)
    if g.chance(0.15):
        window = Window(Axis(x.shape[1]), Axis(x.shape[2]), VALID)
    out = reshaped(x, window.shape(x, x.shape[3]))
    return g.apply(
        g.choice(["AVERAGE_POOL_2D", "MAX_POOL_2D"]),
        [x],
        out,
        "Pool2D",
        **window.fields(),
        filterHeight=window.y.kernel,
        filterWidth=window.x.kernel,
        fusedActivationFunction=activation(g, out),
    )


def any_axis(g: Graph, rank: int) -> tuple[int, int]:
    """An axis, and how the model spells it."""
    axis = g.randrange(rank)
    return axis, axis - rank if g.chance(0.3) else axis


def mean(g: Graph, x: Tensor, spatial: bool = False) -> Tensor:
    rank = len(x.shape)
    axes = [any_axis(g, rank)[1] for _ in range(g.randint(1, min(rank, 3)))]
    if spatial or (rank == 4 and g.chance(0.5)):
        axes = [1, 2]
    reduced = {axis % rank for axis in axes}
    keep = spatial or len(reduced) == rank or g.chance(0.5)
    shape = tuple(
        1 if i in reduced else n for i, n in enumerate(x.shape) if keep or i not in reduced
    )
    count = x.size // math.prod(shape)
    if not spatial and g.chance(0.4):
        out = g.result(shape, x.scale, g.spread(x) * math.sqrt(count) * g.choice([1, 4]))
        return g.apply("SUM", [x, integers(axes)], out, "Reducer", keepDims=keep)
    out = g.result(shape, x.scale / count, g.spread(x) * count)
    if g.chance(0.3):
        out = reshaped(x, shape)
    return g.apply("MEAN", [x, integers(axes)], out, "Reducer", keepDims=keep)


def combine(g: Graph, name: str, a: Tensor, b: Tensor) -> Tensor:
    shape = np.broadcast_shapes(a.shape, b.shape)
    if name in ("MAXIMUM", "MINIMUM"):
        return g.apply(name, [a, b], reshaped(a, shape))
    if name == "SQUARED_DIFFERENCE":
        steps = math.hypot(g.spread(a), g.spread(b) * b.scale / a.scale)
        return g.apply(name, [a, b], g.result(shape, a.scale**2, steps**2))
    if name == "MUL":
        out = g.result(shape, a.scale * b.scale, g.spread(a) * g.spread(b))
    else:
        out = g.result(shape, a.scale, math.hypot(g.spread(a), g.spread(b) * b.scale / a.scale))
    return g.apply(name, [a, b], out, name.title(), fusedActivationFunction=activation(g, out))


def broadcast_constant(g: Graph, x: Tensor, scale: float) -> Tensor:
    shape = tuple(size if g.chance(0.5) else 1 for size in x.shape)
    shape = g.choice([shape, shape[g.randrange(len(shape)) :], x.shape[-1:], (1,), ()])
    return g.constant(shape, scale, g.zero_point())


def binary(g: Graph, x: Tensor) -> Tensor:
    def fits(other: Tensor) -> bool:
        sizes = zip(x.shape[::-1], other.shape[::-1], strict=False)
        return (
            other.dtype == "int8"
            and all(a == b or 1 in (a, b) for a, b in sizes)
            and math.prod(np.broadcast_shapes(x.shape, other.shape)) <= max(MAX_ELEMENTS, x.size)
        )

    other = g.choice([tensor for tensor in g.values if fits(tensor)])
    if g.chance(0.4):
        other = broadcast_constant(
            g, x, x.scale * g.choice([1, 3, 1 / 3, 5 / 3, 0.7, g.around(1, 30)])
        )
    name = g.choice(
        ["ADD", "ADD", "SUB", "SUB", "MUL", "MUL", "MAXIMUM", "MINIMUM"]
        + ["SQUARED_DIFFERENCE"] * (len(x.shape) < 5 and len(other.shape) < 5)
    )
    return combine(g, name, *g.sample([x, other], 2))


def rescaled(g: Graph, x: Tensor) -> Tensor:
    return g.result(x.shape, x.scale, g.spread(x))


def prelu(g: Graph, x: Tensor) -> Tensor:
    if len(x.shape) > 4:
        return x
    return g.apply(
        "PRELU",
        [x, broadcast_constant(g, x, g.choice([1 / 128, 1 / 96, g.around(0.005, 3)]))],
        rescaled(g, x),
    )


def logistic(g: Graph, x: Tensor) -> Tensor:
    return g.apply("LOGISTIC", [x], Tensor(x.shape, scales=[1 / 256], zero=-128))


def unary(g: Graph, x: Tensor) -> Tensor:
    name = g.choice(
        [
            "RELU",
            "RELU6",
            "LEAKY_RELU",
            "HARD_SWISH",
            "QUANTIZE",
            "TANH",
            "LOGISTIC",
            "ABS",
            "ELU",
            "GELU",
            "RELU_0_TO_1",
            "RELU_N1_TO_1",
        ]
    )
    out = rescaled(g, x)
    if name == "LOGISTIC":
        return logistic(g, x)
    if name == "TANH":
        out = Tensor(x.shape, scales=[1 / 128])
    if name == "HARD_SWISH":
        out.scales = [max(out.scale, f32(x.scale / 100))]
    if name == "GELU":
        return g.apply(name, [x], out, "Gelu", approximate=g.chance(0.5))
    if name == "LEAKY_RELU":
        alpha = g.choice([0, 0.1, 0.2, 0.3, 0.5, 1 / 3, -0.7, 1.5])
        if alpha and g.chance(0.6):
            out = g.result(x.shape, x.scale * abs(alpha), g.spread(x))
        return g.apply(name, [x], out, "LeakyRelu", alpha=alpha)
    return g.apply(name, [x], out)


def softmax(g: Graph, x: Tensor) -> Tensor:
    if x.shape[-1] > 511 or x.scale < 1e-6:
        return x
    return g.apply(
        "SOFTMAX",
        [x],
        Tensor(x.shape, scales=[1 / 256], zero=-128),
        "Softmax",
        beta=g.choice([1, 1, g.around(1, 8)]),
    )
