"""Models of one int8 operator each, in a seeded spread of shapes."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_model import Operator, Tensor, integers, serialize

MOST_CHANNELS = 1000
LARGEST_SIDE = 128
# A side shrinks to keep a map within these.
MOST_ELEMENTS = 1 << 19
MOST_MACS = 30_000_000
SCALE, ZERO = 0.05, -3

Shape = tuple[int, ...]


class Dice(random.Random):
    def between(self, low: int, high: int, share: float | None = None) -> int:
        """Even on a logarithmic scale."""
        return round(low * math.pow(high / low, self.random() if share is None else share))

    def constant(self, shape: Shape, scales: list[float], axis: int = 0) -> Tensor:
        numbers = np.random.default_rng(self.getrandbits(32))
        data = numbers.integers(-127, 128, shape, np.int8)
        return Tensor(shape, scales=scales, quantized_axis=axis, data=data)


Recipe = Callable[[Dice, str, Shape], Operator]


def int8(shape: Shape, scale: float = SCALE, zero: int = ZERO) -> Tensor:
    return Tensor(shape, scales=[scale], zero=zero)


def weighted(
    dice: Dice, x: Tensor, weights: Shape, axis: int, shape: Shape, each: bool = True
) -> tuple[list[Tensor | None], list[Tensor]]:
    """The inputs and outputs of a layer whose results neither saturate nor vanish."""
    channels = weights[axis]
    scales = [dice.uniform(0.005, 0.01) for _ in range(channels if each else 1)]
    bias = Tensor((channels,), "int32", [SCALE * scale for scale in scales])
    bias.data = np.array([dice.randint(-999, 999) for _ in range(channels)], np.int32)
    scale = SCALE * math.sqrt(math.prod(weights) / channels)
    return [x, dice.constant(weights, scales, axis), bias], [int8(shape, scale)]


def window(stride: int) -> dict[str, Any]:
    return {"padding": schema.Padding.SAME, "strideH": stride, "strideW": stride}


def conv(dice: Dice, name: str, shape: Shape, kernel: int, stride: int = 1) -> Operator:
    _, side, _, channels = shape
    made = dice.between(1, MOST_CHANNELS)
    side = min(side, max(2, math.isqrt(MOST_MACS // (made * max(channels * kernel**2, 64)))))
    x, out = int8((1, side, side, channels)), -(-side // stride)
    operands = weighted(dice, x, (made, kernel, kernel, channels), 0, (1, out, out, made))
    return Operator(name, *operands, "Conv2D", window(stride))


def depthwise(dice: Dice, name: str, shape: Shape, stride: int) -> Operator:
    _, side, _, channels = shape
    kernel, out = dice.choice([3, 3, 5]), -(-side // stride)
    operands = weighted(
        dice, int8(shape), (1, kernel, kernel, channels), 3, (1, out, out, channels)
    )
    return Operator(name, *operands, "DepthwiseConv2D", window(stride) | {"depthMultiplier": 1})


def transposed_conv(dice: Dice, name: str, shape: Shape) -> Operator:
    operator = conv(dice, name, shape, dice.choice([2, 3, 4]))
    (x, weights, bias), (y,) = operator.inputs, operator.outputs
    y.shape = (1, 2 * y.shape[1], 2 * y.shape[2], y.shape[3])
    return Operator(name, [integers(y.shape), weights, x, bias], [y], "TransposeConv", window(2))


def fully_connected(dice: Dice, name: str, shape: Shape) -> Operator:
    rows, depth, made = shape[1] // 2, shape[3], dice.between(1, MOST_CHANNELS)
    operands = weighted(dice, int8((rows, depth)), (made, depth), 0, (rows, made), each=False)
    return Operator(name, *operands, "FullyConnected")


def matmul(dice: Dice, name: str, shape: Shape) -> Operator:
    rows, depth, made = shape[1], shape[3], dice.between(1, LARGEST_SIDE)
    inputs: list[Tensor | None] = [int8((1, rows, depth)), int8((1, depth, made), zero=0)]
    return Operator(name, inputs, [int8((1, rows, made), math.sqrt(depth) / 4)], "BatchMatMul")


def pool(dice: Dice, name: str, shape: Shape) -> Operator:
    kernel, stride = dice.choice([(2, 2), (3, 2), (3, 1)])
    out = -(-shape[1] // stride)
    fields = window(stride) | {"filterHeight": kernel, "filterWidth": kernel}
    return Operator(name, [int8(shape)], [int8((1, out, out, shape[3]))], "Pool2D", fields)


def reduction(dice: Dice, name: str, shape: Shape, axes: tuple[int, ...]) -> Operator:
    kept = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    scale = SCALE * (math.sqrt(math.prod(shape) / math.prod(kept)) if name == "SUM" else 1)
    return Operator(name, [int8(shape), integers(axes)], [int8(kept, scale)], "Reducer")


def arg_max(dice: Dice, name: str, shape: Shape) -> Operator:
    fields = {"outputType": schema.TensorType.INT32}
    return Operator(
        name, [int8(shape), integers(3)], [Tensor(shape[:3], "int32")], "ArgMax", fields
    )


def binary(dice: Dice, name: str, shape: Shape, scale: float, options: str = "") -> Operator:
    """Half the time, the second input has one value for each channel."""
    other = int8(
        dice.choice([shape, shape[3:]]), SCALE if scale == SCALE else dice.uniform(0.02, 0.1)
    )
    return Operator(name, [int8(shape), other], [int8(shape, scale)], options)


def prelu(dice: Dice, name: str, shape: Shape) -> Operator:
    return Operator(name, [int8(shape), dice.constant((1, 1, shape[3]), [0.004])], [int8(shape)])


def unary(
    dice: Dice, name: str, shape: Shape, scale: float, zero: int, options: str = "", **fields: Any
) -> Operator:
    return Operator(name, [int8(shape)], [int8(shape, scale, zero)], options, fields)


def conversion(dice: Dice, name: str, shape: Shape) -> Operator:
    x, y = int8(shape), Tensor(shape, "float32")
    return Operator(name, [y], [x]) if name == "QUANTIZE" else Operator(name, [x], [y])


def transpose(dice: Dice, name: str, shape: Shape) -> Operator:
    order = dice.choice([(0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3)])
    return Operator(name, [int8(shape), integers(order)], [int8(tuple(shape[i] for i in order))])


def pad(dice: Dice, name: str, shape: Shape, options: str = "") -> Operator:
    amounts = integers([[0, 0], [1, 1], [1, 1], [0, 0]])
    out = int8((1, shape[1] + 2, shape[2] + 2, shape[3]))
    return Operator(name, [int8(shape), amounts], [out], options)


def concatenation(dice: Dice, name: str, shape: Shape) -> Operator:
    more = dice.between(1, 2 * shape[3])
    inputs: list[Tensor | None] = [int8(shape), int8((*shape[:3], more))]
    out = int8((*shape[:3], shape[3] + more))
    return Operator(name, inputs, [out], "Concatenation", {"axis": 3})


def slice_(dice: Dice, name: str, shape: Shape) -> Operator:
    size = (1, shape[1] - 1, shape[2] - 1, -(-shape[3] // 2))
    begin = [whole - part for whole, part in zip(shape, size, strict=True)]
    return Operator(name, [int8(shape), integers(begin), integers(size)], [int8(size)])


def depth_to_space(dice: Dice, name: str, shape: Shape) -> Operator:
    side, channels = shape[1], -(-shape[3] // 4)
    x, y = int8((1, side, side, 4 * channels)), int8((1, 2 * side, 2 * side, channels))
    return Operator(name, [x], [y], "DepthToSpace", {"blockSize": 2})


def resize(dice: Dice, name: str, shape: Shape, options: str) -> Operator:
    x = int8((1, max(2, shape[1] // 2), max(2, shape[2] // 2), shape[3]))
    inputs: list[Tensor | None] = [x, integers(shape[1:3])]
    return Operator(name, inputs, [int8(shape)], options, {"halfPixelCenters": True})


# Each key starts with the operator's name. A table of one byte stands for all others of its kind.
RECIPES: dict[str, Recipe] = {
    "CONV_2D 1x1": partial(conv, kernel=1),
    "CONV_2D 3x3": partial(conv, kernel=3),
    "CONV_2D 3x3, stride 2": partial(conv, kernel=3, stride=2),
    "DEPTHWISE_CONV_2D": partial(depthwise, stride=1),
    "DEPTHWISE_CONV_2D stride 2": partial(depthwise, stride=2),
    "TRANSPOSE_CONV": transposed_conv,
    "FULLY_CONNECTED": fully_connected,
    "BATCH_MATMUL": matmul,
    "AVERAGE_POOL_2D": pool,
    "MAX_POOL_2D": pool,
    "MEAN of pixels": partial(reduction, axes=(1, 2)),
    "MEAN of channels": partial(reduction, axes=(3,)),
    "SUM of pixels": partial(reduction, axes=(1, 2)),
    "REDUCE_MAX of pixels": partial(reduction, axes=(1, 2)),
    "REDUCE_MAX of channels": partial(reduction, axes=(3,)),
    "ARG_MAX": arg_max,
    "ADD": partial(binary, scale=0.11, options="Add"),
    "SUB": partial(binary, scale=0.11, options="Sub"),
    "MUL": partial(binary, scale=0.3, options="Mul"),
    "MAXIMUM": partial(binary, scale=SCALE),
    "SQUARED_DIFFERENCE": partial(binary, scale=0.6),
    "PRELU": prelu,
    "SOFTMAX": partial(unary, scale=1 / 256, zero=-128, options="Softmax", beta=1.0),
    "LOG_SOFTMAX": partial(unary, scale=1 / 16, zero=127),
    "L2_NORMALIZATION": partial(unary, scale=1 / 128, zero=0, options="L2Norm"),
    "LOGISTIC": partial(unary, scale=1 / 256, zero=-128),
    "LEAKY_RELU": partial(unary, scale=0.03, zero=-90, options="LeakyRelu", alpha=0.1),
    "QUANTIZE": conversion,
    "DEQUANTIZE": conversion,
    "TRANSPOSE": transpose,
    "PAD": pad,
    "MIRROR_PAD": partial(pad, options="MirrorPad"),
    "CONCATENATION": concatenation,
    "SLICE": slice_,
    "DEPTH_TO_SPACE": depth_to_space,
    "RESIZE_NEAREST_NEIGHBOR": partial(resize, options="ResizeNearestNeighbor"),
    "RESIZE_BILINEAR": partial(resize, options="ResizeBilinear"),
}


@dataclass(frozen=True)
class Case:
    shapes: str
    model: bytes


def cases(title: str, count: int, seed: int) -> Iterator[Case]:
    """Each has its own part of the range of channels, and of the range of sides."""
    dice = Dice(f"{title} {seed}")
    for channel_part, side_part in enumerate(dice.sample(range(count), count)):
        channels = dice.between(1, MOST_CHANNELS, (channel_part + dice.random()) / count)
        side = dice.between(2, LARGEST_SIDE, (side_part + dice.random()) / count)
        side = min(side, math.isqrt(MOST_ELEMENTS // channels))
        operator = RECIPES[title](dice, title.split()[0], (1, side, side, channels))
        inputs = [tensor for tensor in operator.inputs if tensor and tensor.data is None]
        first, result = ("x".join(map(str, t.shape)) for t in (inputs[0], operator.outputs[0]))
        yield Case(f"{first} to {result}", serialize(inputs, [operator], operator.outputs))
