"""Seeded models with many operators each, and the bytes that their reference gives for them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import random_arithmetic as arithmetic
import random_layers as layers
import random_moves as moves
import random_reals as reals
import random_state as state
import random_types as types
from random_detector import detector
from random_graph import SAMPLES, Graph, needs_litert
from random_layers import VALID, square
from tflite_model import (
    Operator,
    Tensor,
    integers,
    interleave,
    run_litert,
    run_reference,
    serialize,
)

Layer = Callable[[Graph, Tensor], Tensor]
MAX_OUTPUTS = 12

# How often each is picked.
LAYERS: dict[Layer, int] = {
    layers.conv: 6,
    layers.depthwise: 5,
    layers.fully_connected: 3,
    layers.transpose_conv: 2,
    layers.binary: 5,
    layers.unary: 6,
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
    moves.reduce_extreme: 1,
    moves.reverse: 1,
    moves.mirror_pad: 1,
    moves.broadcast: 1,
    moves.depth_blocks: 1,
    moves.batch_blocks: 1,
    moves.gather: 1,
    moves.update_slice: 1,
    arithmetic.matmul: 1,
    arithmetic.computed_weights: 1,
    arithmetic.divide: 1,
    arithmetic.reciprocal_root: 1,
    arithmetic.exponential: 1,
    arithmetic.normalize: 1,
    arithmetic.running_sum: 1,
    arithmetic.select: 1,
    arithmetic.whole_numbers: 1,
    arithmetic.real_numbers: 3,
    arithmetic.real_layer: 1,
}


@dataclass
class Case:
    model: bytes
    inputs: bytes
    expected: bytes
    operators: list[str]
    # If so, all outputs are float32, and need only come close.
    transcendental: bool = False


def any_layer(g: Graph, x: Tensor) -> Tensor:
    return g.attempt(g.choices(list(LAYERS), list(LAYERS.values()))[0], x)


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
    if g.chance(0.8) or g.dtype != "int8":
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
        x = g.attempt(g.choice(blocks), x)
    if g.chance(0.3):
        layers.softmax(g, layers.fully_connected(g, layers.mean(g, x, spatial=True)))


def stream(g: Graph) -> None:
    """A few rows at a time, through layers with state and without."""
    remembering: list[Layer] = [state.window, state.window, state.lstm, state.svdf]
    others: list[Layer] = [layers.conv, layers.depthwise, layers.fully_connected, any_layer]
    x = new_input(g, (g.choice([1, 1, 1, 2]), g.randint(1, 3), 1, g.channels()))
    for _ in range(g.randint(2, 5)):
        x = g.attempt(g.choice(remembering), x)
        x = g.attempt(g.choice(others), x)


def finish_output(g: Graph, x: Tensor) -> list[Tensor]:
    if g.dtype == "float32":
        return [x]
    if g.chance(0.1):
        return [g.apply("DEQUANTIZE", [x], Tensor(x.shape, "float32"))]
    if g.dtype == "int16":
        return [x]
    if g.chance(0.05) and g.dtype == "int8":
        return [g.apply("QUANTIZE", [x], Tensor(x.shape, "uint8", x.scales, x.zero + 128))]
    if len(x.shape) > 1 and g.chance(0.05):
        axis, spelled = layers.any_axis(g, len(x.shape))
        indices = Tensor(x.shape[:axis] + x.shape[axis + 1 :], "int32")
        name = g.choice(["Max", "Min"])
        operands: list[Tensor | None] = [x, integers(spelled)]
        return [x, g.apply(f"ARG_{name.upper()}", operands, indices, f"Arg{name}", outputType=2)]
    return [x]


def choose_outputs(g: Graph) -> list[Tensor]:
    """What at most a slice reads, and now and then a tensor from the middle."""
    read = {
        tensor for operator in g.operators if operator.name != "SLICE" for tensor in operator.inputs
    }
    results = [
        t for t in g.values if t.dtype == "int8" and t.shape and (t not in read or g.chance(0.07))
    ]
    results = results or [[t for t in g.values if t.dtype == "int8"][-1]]
    return [output for x in results[-MAX_OUTPUTS:] for output in finish_output(g, x)]


# Seeds take these in turn.
KINDS: list[tuple[str, Callable[[Graph], None] | None]] = [
    *(
        (dtype, build)
        for dtype in ("int8", "uint8", "int16")
        for build in (single_operators, tangle, network)
    ),
    ("int8", stream),
    ("int8", single_operators),
    ("int8", tangle),
    ("int8", stream),
    ("int16", stream),
    ("float32", None),
    *(("float32", build) for build in (single_operators, tangle, network, stream)),
]


def generate_float32(g: Graph, build: Callable[[Graph], None]) -> Case:
    """Transcendental functions stay out of deep graphs, where a last bit could grow."""
    loose = build in (single_operators, stream) and g.chance(0.4)
    g.allowed = reals.EXACT | reals.TRANSCENDENTAL if loose else reals.EXACT
    build(g)
    outputs = choose_outputs(g)
    reals.to_float32(g, odd_values=not loose and g.chance(0.5))
    operators = reals.with_narrow_weights(g) if g.chance(0.3) else g.operators
    inputs = [g.values[tensor] for tensor in g.inputs]
    twin = serialize(g.inputs, g.operators, outputs, g.setup)
    expected = run_reference(twin, inputs, len(outputs))
    return Case(
        serialize(g.inputs, operators, outputs, g.setup),
        interleave(inputs),
        interleave([np.where(np.isnan(values), np.float32("nan"), values) for values in expected]),
        operator_names(operators),
        any(op.name in reals.TRANSCENDENTAL for op in operators),
    )


def operator_names(operators: list[Operator]) -> list[str]:
    return [f"{op.name} {op.outputs[0].dtype}" if op.outputs else op.name for op in operators]


def generate(seed: int) -> Case:
    g = Graph(seed)
    g.dtype, build = KINDS[seed % len(KINDS)]
    if build and g.dtype == "float32":
        return generate_float32(g, build)
    g.allowed = types.OPERATORS.get(g.dtype)
    if build:
        build(g)
    outputs = choose_outputs(g) if build else detector(g)
    if g.dtype == "uint8":
        types.to_uint8(g)
    if g.dtype == "int16":
        types.to_int16(g)
    model = serialize(g.inputs, g.operators, outputs, g.setup)
    inputs = [g.values[tensor] for tensor in g.inputs]
    # A model that needs both references has run only operator by operator.
    if not build or (g.dtype == "int8" and any(map(needs_litert, g.operators))):
        expected = [g.values[tensor] for tensor in outputs]
    else:
        expected = (run_litert if g.dtype == "uint8" else run_reference)(
            model, inputs, len(outputs)
        )
    return Case(model, interleave(inputs), interleave(expected), operator_names(g.operators))
