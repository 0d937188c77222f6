"""Seeded models with many operators each, and the bytes that TFLite Micro gives for them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import random_layers as layers
import random_moves as moves
from random_graph import SAMPLES, Graph
from random_layers import VALID, square
from tflite_model import Tensor, integers, interleave, run_reference, serialize

Layer = Callable[[Graph, Tensor], Tensor]
MAX_OUTPUTS = 12

# How often each is picked.
LAYERS: dict[Layer, int] = {
    layers.conv: 6,
    layers.depthwise: 5,
    layers.fully_connected: 3,
    layers.transpose_conv: 2,
    layers.binary: 5,
    layers.unary: 4,
    layers.pool: 3,
    layers.mean: 2,
    layers.prelu: 1,
    layers.softmax: 1,
    moves.reshape: 1,
    moves.squeeze_or_expand: 1,
    moves.transpose: 1,
    moves.pad: 1,
    moves.concatenate: 2,
    moves.pack: 1,
    moves.split: 1,
    moves.plain_slice: 1,
    moves.strided_slice: 1,
    moves.tile: 1,
    moves.fill: 1,
    moves.resize: 2,
    moves.reduce_max: 1,
}


@dataclass
class Case:
    model: bytes
    inputs: bytes
    expected: bytes
    operators: list[str]


def any_layer(g: Graph, x: Tensor) -> Tensor:
    return g.choices(list(LAYERS), list(LAYERS.values()))[0](g, x)


def picture_shape(g: Graph) -> tuple[int, ...]:
    channels = g.choice([1, 3, g.channels(), g.channels()])
    longest = 36 if channels < 10 else 18 if channels < 50 else 9
    height, width = (g.randint(1, longest) for _ in range(2))
    if g.chance(0.1):
        height, width = g.sample([1, g.randint(1, 4 * longest)], 2)
    return g.choice([1] * 8 + [2, 3]), height, width, channels


def new_input(g: Graph, shape: tuple[int, ...]) -> Tensor:
    x = Tensor(shape, scales=[g.around(0.04, 100 if g.chance(0.1) else 3)], zero=g.zero_point())
    samples = g.int8_samples(shape)
    if g.chance(0.8):
        return g.input(x, samples)
    if g.chance(0.4):
        edge = Tensor(shape, "uint8", [g.choice([x.scale, g.around(x.scale, 2)])], x.zero + 128)
        return g.apply("QUANTIZE", [g.input(edge, samples.view(np.uint8))], x)
    # Ties, and a little past both ends.
    steps = (
        (samples * 1.1).round() - x.zero + g.numbers.choice([0, 0.5, 0.5, 0.3], (SAMPLES, *shape))
    )
    return g.apply(
        "QUANTIZE", [g.input(Tensor(shape, "float32"), (steps * x.scale).astype(np.float32))], x
    )


def single_operators(g: Graph) -> None:
    """Each operator reads an input, so it sees all of int8, and writes an output."""
    for _ in range(4):
        shape = (
            picture_shape(g)
            if g.chance(0.7)
            else tuple(g.randint(1, 9) for _ in range(g.randint(1, 5)))
        )
        x = new_input(g, shape)
        for _ in range(3):
            any_layer(g, x)


def tangle(g: Graph) -> None:
    """Any operator after any other; a tensor may have several readers."""
    live = [new_input(g, picture_shape(g)) for _ in range(g.randint(1, 3))]
    for _ in range(g.randint(10, 25)):
        x = live[-1] if g.chance(0.6) else g.choice(live)
        y = any_layer(g, x)
        if y.size >= 8 and y is not x:
            live.append(y)


def padded_window(g: Graph, x: Tensor) -> Tensor:
    x = moves.pad(g, x, spatial=True)
    kernel = min(g.choice([3, 3, 5, 7]), *x.shape[1:3])
    window = square(kernel, g.choice([1, 2]), g.choice([VALID, VALID, VALID, layers.SAME]))
    return layers.depthwise(g, x, window) if g.chance(0.5) else layers.conv(g, x, window)


def separable(g: Graph, x: Tensor) -> Tensor:
    return layers.conv(g, layers.depthwise(g, x, square(3, g.choice([1, 1, 2]))), square(1))


def residual(g: Graph, x: Tensor) -> Tensor:
    y = layers.conv(g, x, square(g.choice([1, 1, 3])))
    if g.chance(0.6):
        y = layers.depthwise(g, y, square(g.choice([3, 3, 5])))
    if g.chance(0.2):
        y = layers.unary(g, y)
    y = layers.conv(g, y, square(g.choice([1, 1, 3])), x.shape[3])
    return layers.combine(g, "ADD", *g.sample([x, y], 2))


def squeeze_and_excite(g: Graph, x: Tensor) -> Tensor:
    gate = layers.conv(g, layers.mean(g, x, spatial=True), square(1))
    gate = layers.logistic(g, layers.fully_connected(g, gate, x.shape[3]))
    return layers.combine(g, "MUL", *g.sample([x, gate], 2))


def network(g: Graph) -> None:
    """The blocks of real networks, which a planner fuses."""
    blocks: list[Layer] = [
        padded_window,
        separable,
        residual,
        layers.conv,
        layers.depthwise,
        layers.unary,
    ]
    blocks += [*blocks, squeeze_and_excite, layers.pool, layers.prelu, moves.concatenate]
    x = new_input(g, picture_shape(g))
    for _ in range(g.randint(4, 8)):
        x = g.choice(blocks)(g, x)
    if g.chance(0.3):
        layers.softmax(g, layers.fully_connected(g, layers.mean(g, x, spatial=True)))


def finish_output(g: Graph, x: Tensor) -> list[Tensor]:
    if g.chance(0.1):
        return [g.apply("DEQUANTIZE", [x], Tensor(x.shape, "float32"))]
    if g.chance(0.05):
        return [g.apply("QUANTIZE", [x], Tensor(x.shape, "uint8", x.scales, x.zero + 128))]
    if len(x.shape) > 1 and g.chance(0.05):
        axis, spelled = layers.any_axis(g, len(x.shape))
        indices = Tensor(x.shape[:axis] + x.shape[axis + 1 :], "int32")
        return [x, g.apply("ARG_MAX", [x, integers(spelled)], indices, "ArgMax", outputType=2)]
    return [x]


def choose_outputs(g: Graph) -> list[Tensor]:
    """What nobody reads, and now and then a tensor from the middle."""
    read = {tensor for operator in g.operators for tensor in operator.inputs}
    results = [
        t for t in g.values if t.dtype == "int8" and t.shape and (t not in read or g.chance(0.07))
    ]
    return [output for x in results[-MAX_OUTPUTS:] for output in finish_output(g, x)]


def generate(seed: int) -> Case:
    g = Graph(seed)
    (single_operators, tangle, network)[seed % 3](g)
    outputs = choose_outputs(g)
    names = [operator.name for operator in g.operators]
    model = serialize(g.inputs, g.operators, outputs)
    inputs = [g.values[tensor] for tensor in g.inputs]
    # TFLite Micro lacks TILE. It has run a model with one only operator by operator.
    expected = (
        [g.values[tensor] for tensor in outputs]
        if "TILE" in names
        else run_reference(model, inputs, len(outputs))
    )
    return Case(model, interleave(inputs), interleave(expected), names)
