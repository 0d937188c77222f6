"""A model under construction, with the values that TFLite Micro gives each of its tensors.

Knowing the values lets each new layer take scales under which its result neither saturates nor
vanishes, so that a mistake deep in a graph still reaches an output.
"""

import math
import random
from typing import Any

import numpy as np
from tflite_model import Array, Operator, Tensor, run_reference, serialize

SAMPLES = 6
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


class Graph(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.inputs: list[Tensor] = []
        self.operators: list[Operator] = []
        self.values: dict[Tensor, Array] = {}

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
        """`values` stands in for TFLite Micro, for an operator that it lacks."""
        varying = list(dict.fromkeys(t for t in operator.inputs if t and t.data is None))
        if values is None:
            model = serialize(varying, [operator], operator.outputs)
            values = run_reference(model, [self.values[t] for t in varying], len(operator.outputs))
        self.operators.append(operator)
        self.values.update(zip(operator.outputs, values, strict=True))
