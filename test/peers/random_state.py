"""As random_layers, for operators that remember earlier samples."""

import math

import numpy as np
from random_graph import Graph, f32
from random_layers import reshaped
from tflite_model import Operator, Tensor, integers

TANH = 4


def handle(name: str) -> Operator:
    return Operator("VAR_HANDLE", [], [Tensor((), "resource")], "VarHandle", {"sharedName": name})


def window(g: Graph, x: Tensor) -> Tensor:
    """Joins x to the rows that came before it, as a streaming convolution does."""
    if len(x.shape) < 2 or x.size > 2000:
        return x
    axis, name = g.choice([0, 1, 1, 1]), f"variable{len(g.operators)}"
    rows = g.randint(1, 7)

    def with_rows(count: int) -> tuple[int, ...]:
        return (*x.shape[:axis], count, *x.shape[axis + 1 :])

    first = g.constant(with_rows(rows), x.scale, x.zero)
    if g.chance(0.8):
        g.setup += [made := handle(name), Operator("ASSIGN_VARIABLE", [made.outputs[0], first], [])]
    else:
        first.data = np.full(first.shape, x.zero, np.int8)
    assert first.data is not None
    history = np.concatenate([first.data, *g.values[x]], axis)
    starts = range(0, len(g.values[x]) * x.shape[axis], x.shape[axis])
    earlier = np.stack([history.take(range(i, i + rows), axis) for i in starts])

    g.operators.append(variable := handle(name))
    past, joined = reshaped(x, first.shape), reshaped(x, with_rows(rows + x.shape[axis]))
    g.add(Operator("READ_VARIABLE", [*variable.outputs], [past]), [earlier])
    g.apply("CONCATENATION", [past, x], joined, "Concatenation", axis=axis)
    begin = [x.shape[axis] * (i == axis) for i in range(len(x.shape))]
    kept = g.apply(
        "SLICE", [joined, integers(begin), integers(first.shape)], reshaped(x, first.shape)
    )
    g.add(Operator("ASSIGN_VARIABLE", [*variable.outputs, kept], []), [])
    return joined


def as_rows(g: Graph, x: Tensor, rank: int) -> Tensor:
    sizes = (1, 1, *x.shape)[-max(len(x.shape), rank) :]
    shape = (*sizes[: rank - 1], math.prod(sizes[rank - 1 :]))
    return g.apply("RESHAPE", [x, integers(shape)], reshaped(x, shape))


def lstm(g: Graph, x: Tensor) -> Tensor:
    x = as_rows(g, x, 3)
    if x.shape[0] * x.shape[1] > 40 or x.shape[2] > 500:
        return x
    time_major, units = g.chance(0.3), g.choice([1, 3, 8, 16, 20, 33])
    state = (x.shape[time_major], units)
    hidden = Tensor(state, scales=[g.around(1 / 128, 1.5)], zero=g.randint(-9, 9), variable=True)
    cell = Tensor(state, "int16", [2.0 ** g.randint(-15, -9)], variable=True)

    def weights(depth: int, typical: float) -> list[Tensor]:
        scale = 1.5 / (74 * typical * math.sqrt(depth))
        return [g.constant((units, depth), g.around(scale, 2), 0) for _ in range(4)]

    from_input = weights(x.shape[2], g.spread(x) * x.scale)
    biases = [integers(g.numbers.normal(0, 1 / (x.scale * w.scale), units)) for w in from_input]
    for bias, matrix in zip(biases, from_input, strict=True):
        bias.scales = [f32(x.scale * matrix.scale)]
    absent = [None] * 4
    return g.apply(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [
            x,
            *from_input,
            *weights(units, 0.5),
            *absent[:3],
            *biases,
            *absent[:2],
            hidden,
            cell,
            *absent,
        ],
        reshaped(hidden, (*x.shape[:2], units)),
        "UnidirectionalSequenceLSTM",
        fusedActivationFunction=TANH,
        cellClip=g.choice([0, 10, 0.7]),
        timeMajor=time_major,
    )


def svdf(g: Graph, x: Tensor) -> Tensor:
    x = as_rows(g, x, 2)
    if x.shape[0] > 8 or x.shape[1] > 2000:
        return x
    rank, units, length = g.randint(1, 3), g.randint(1, 20), g.randint(1, 8)
    features = g.constant((rank * units, x.shape[1]), g.around(0.01, 3), 0)
    time = g.constant((rank * units, length), g.around(0.01, 3), 0)
    steps = g.spread(x) * g.spread(features) * math.sqrt(x.shape[1])
    memory = g.result((x.shape[0], time.size), x.scale * features.scale, steps)
    memory.variable, memory.zero = True, g.choice([0, g.randint(-20, 20)])
    typical = 50 * 74 * math.sqrt(rank * length)
    if g.chance(0.6):
        memory.dtype, memory.scales, memory.zero = "int16", [f32(memory.scale / 100)], 0
        time.dtype, time.data = "int16", g.numbers.integers(-4000, 4000, time.shape, np.int16)
        typical *= 3000
    bias = integers(g.numbers.normal(0, typical / 2, units))
    bias.scales = [f32(memory.scale * time.scale)]
    out = g.result((x.shape[0], units), memory.scale * time.scale, typical)
    return g.apply("SVDF", [x, features, time, bias, memory], out, "SVDF", rank=rank)
