"""A model under construction, with the values that TFLite Micro gives each of its tensors.

Knowing the values lets each new layer take scales under which its result neither saturates nor
vanishes, so that a mistake deep in a graph still reaches an output.
"""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from tflite_model import Array, Operator, Tensor, run_litert, run_reference, serialize

SAMPLES = 6
# TFLite Micro lacks these for integers, or for SPACE_TO_BATCH_ND has no defined answer.
LITERT_OPERATORS = {
    "EXP",
    "GELU",
    "REDUCE_ANY",
    "REDUCE_PROD",
    "RELU_0_TO_1",
    "RELU_N1_TO_1",
    "SELECT",
    "SPACE_TO_BATCH_ND",
    "TILE",
}
# Around the width of every vector and tile.
CHANNELS = [
    1,
    2,
    3,
    4,
    5,
    7,
    8,
    9,
    12,
    15,
    16,
    17,
    24,
    31,
    32,
    33,
    40,
    48,
    63,
    64,
    65,
    96,
    128,
    129,
    144,
    200,
]


def f32(value: float) -> float:
    return float(np.float32(value))


def needs_litert(operator: Operator) -> bool:
    return operator.name in LITERT_OPERATORS and operator.outputs[0].dtype != "float32"


class Graph(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.inputs: list[Tensor] = []
        self.operators: list[Operator] = []
        self.setup: list[Operator] = []
        self.values: dict[Tensor, Array] = {}
        # The type that the finished int8 model will be converted to, and the operators it has.
        self.dtype = "int8"
        self.allowed: set[str] | None = None

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def around(self, value: float, factor: float) -> float:
        return f32(value * factor ** self.uniform(-1, 1))

    def channels(self) -> int:
        return self.choice(CHANNELS) if self.chance(0.8) else self.randint(1, 140)

    def zero_point(self) -> int:
        return self.choice(
            [-128, -128, -127, 0, 126, 127, *(self.randint(-100, 100) for _ in range(6))]
        )

    def bytes_like(self, shape: tuple[int, ...]) -> Array:
        """Mostly even over int8; sometimes only its two ends."""
        if self.chance(0.1):
            return np.asarray(self.numbers.choice(np.array([-128, 127], np.int8), shape))
        return np.asarray(self.numbers.integers(-128, 128, shape, np.int8))

    def constant(self, shape: tuple[int, ...], scale: float, zero: int) -> Tensor:
        return Tensor(shape, scales=[f32(scale)], zero=zero, data=self.bytes_like(shape))

    def input(self, tensor: Tensor, values: Array) -> Tensor:
        self.inputs.append(tensor)
        self.values[tensor] = values
        return tensor

    def int8_samples(self, shape: tuple[int, ...]) -> Array:
        ends = [np.full(shape, -128, np.int8), np.full(shape, 127, np.int8)]
        return np.stack([self.bytes_like(shape) for _ in range(SAMPLES - 2)] + ends)

    def spread(self, tensor: Tensor) -> float:
        """The typical distance from the zero point, in steps."""
        values = self.values[tensor] if tensor.data is None else tensor.data
        return max(math.sqrt(np.mean((values.astype(float) - tensor.zero) ** 2)), 1)

    def result(self, shape: tuple[int, ...], unit: float, steps: float) -> Tensor:
        """For values of about `steps` times `unit`.

        Half the time, unit / scale is a simple fraction but for float32's rounding. Many results
        are then ties, which fall the other way if a ratio is worked out in the wrong precision.
        """
        ratio = self.around(50 / steps, 8 if self.chance(0.1) else 1.5)
        if self.chance(0.5):
            simple = self.choice([1, 1, 1, 3, 5, 1 / 3, 1 / 5])
            ratio = simple * 2.0 ** round(math.log2(ratio / simple))
        return Tensor(shape, scales=[f32(unit / ratio)], zero=self.zero_point())

    def apply(
        self,
        name: str,
        inputs: list[Tensor | None],
        output: Tensor,
        options: str = "",
        **fields: Any,
    ) -> Tensor:
        self.add(Operator(name, inputs, [output], options, fields))
        return output

    def add(self, operator: Operator, values: list[Array] | None = None) -> None:
        """`values` stands in for the reference, for an operator that cannot run alone."""
        varying = list(
            dict.fromkeys(t for t in operator.inputs if t and t.data is None and not t.variable)
        )
        if values is None:
            model = serialize(varying, [operator], operator.outputs)
            run = run_litert if needs_litert(operator) else run_reference
            values = run(model, [self.values[t] for t in varying], len(operator.outputs))
        self.operators.append(operator)
        self.values.update(zip(operator.outputs, values, strict=True))

    def attempt(self, layer: Callable[["Graph", Tensor], Tensor], x: Tensor) -> Tensor:
        """Adds the layer, unless it has an operator that the model's final type lacks."""
        count, values = len(self.operators), dict(self.values)
        y = layer(self, x)
        if self.allowed is None or {op.name for op in self.operators[count:]} <= self.allowed:
            return y
        self.operators, self.values = self.operators[:count], values
        return x
