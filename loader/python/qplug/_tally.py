"""A/B tallies. Each pair holds A's value, then B's."""

from __future__ import annotations

import copy
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Tensor, conform, conform_sample
from ._native import Error
from ._plugin import Plugin, picture_size

_Outputs: TypeAlias = tuple[tuple[Tensor, ...], tuple[Tensor, ...]]


class Estimate(NamedTuple):
    """A value and its 95% interval; NaN if the samples are too few."""

    value: float
    low: float
    high: float


class TrueBox(NamedTuple):
    """A label or A's index; x, y, width and height in pixels; and whether it holds a crowd."""

    label: int | str
    box: tuple[float, float, float, float]
    crowd: bool = False


class Outcome(NamedTuple):
    """One sample: the classes chosen, and the largest difference between real values."""

    disagreed: bool
    classes: tuple[int | None, int | None]
    difference: float


@dataclass(frozen=True)
class ClassSummary:
    label: str | None
    known: tuple[bool, bool]
    samples: int
    correct: tuple[int, int]
    precision: tuple[float, float]
    recall: tuple[float, float]
    ap: tuple[float, float]
    ap50: tuple[float, float]


@dataclass(frozen=True)
class OutputSummary:
    """A pair of outputs. `rule` is the kind by which they are compared."""

    names: tuple[str, str]
    rule: str
    threshold: float
    from_logits: tuple[bool, bool]
    disagreements: int
    ties: tuple[int, int]
    rms_error: float
    cosine_similarity: float
    found: tuple[int, int]
    alone: tuple[int, int]
    b_threshold: float


@dataclass(frozen=True)
class Summary:
    """`only` counts samples that only that model got right. `p_value` is McNemar's exact test.

    `accuracy_difference` is B's less A's. A `shift` other than 0 says that the model's answers are
    evidently that many places after the true classes.
    """

    samples: int
    disagreements: int
    identical: int
    agreement: Estimate
    largest_difference: float
    labelled: int
    correct: tuple[int, int]
    only: tuple[int, int]
    accuracy: tuple[Estimate, Estimate]
    chance: tuple[float, float]
    at_chance: tuple[bool, bool]
    p_value: float
    verdict: Literal["a", "b", "undecided"]
    timed: int
    p50_ns: tuple[float, float]
    p99_ns: tuple[float, float]
    latency_ratio: Estimate
    classes: list[ClassSummary]
    outputs: list[OutputSummary]
    main_output: int
    accuracy_difference: Estimate
    top5_accuracy: tuple[Estimate, Estimate]
    shift: tuple[int, int]
    map: tuple[Estimate, Estimate]
    ap50: tuple[Estimate, Estimate]
    misses: tuple[Estimate, Estimate]
    false_accepts: tuple[Estimate, Estimate]
    hours: float

    @property
    def rule(self) -> str:
        """The kind by which the main outputs are compared."""
        return self.outputs[self.main_output].rule


def _samples(tensors: Sequence[Tensor], outputs: Sequence[ArrayLike]) -> list[list[Array]]:
    arrays, batch = conform(tensors, outputs)
    if batch in (None, 1):
        return [arrays]
    return [[array[i : i + 1] for array in arrays] for i in range(len(arrays[0]))]


def _clip(tensors: Sequence[Tensor], outputs: Sequence[ArrayLike]) -> list[list[Array]]:
    return [conform(tensors, outputs)[0]]


def _times(pair: tuple[int, int]) -> tuple[int, int]:
    a, b = map(operator.index, pair)
    if min(a, b) < 0:
        raise Error(f"the times {pair} cannot be negative")
    return a, b


class Tally:
    """Compares two plugins. Tallies of parts add up to exactly the whole's."""

    def __init__(self, a: Plugin, b: Plugin, *, threshold: float | None = None) -> None:
        self._outputs = (a.outputs, b.outputs)
        self._tally = _native.tally_open(a._model, b._model, threshold)

    def add(
        self,
        a: Sequence[ArrayLike],
        b: Sequence[ArrayLike],
        truths: Iterable[int | str | None] | None = None,
        nanoseconds: Iterable[tuple[int, int]] | None = None,
    ) -> list[Outcome]:
        """Counts what the two plugins' run() gave for the same sample or batch.

        For each sample, `truths` may give its class (a label, or A's index) and `nanoseconds` the
        two models' times. On an error nothing is counted. For wake words, a batch is one clip.
        """
        rule = _native.tally_rule(self._tally)
        if rule == "boxes":
            raise Error("boxes need their picture's size; count them with add_picture()")
        if isinstance(truths, str):
            raise Error("truths is a list, with one class for each sample")
        split = _clip if rule == "events" else _samples
        samples_a, samples_b = split(self._outputs[0], a), split(self._outputs[1], b)
        count = len(samples_a)
        truths = [None] * count if truths is None else truths
        classes = [None if truth is None else self._find_class(truth) for truth in truths]
        times = [(0, 0)] * count if nanoseconds is None else list(map(_times, nanoseconds))
        for name, values in ("B's samples", samples_b), ("truths", classes), ("times", times):
            if len(values) != count:
                raise Error(f"A has {count} samples, but the number of {name} is {len(values)}")
        return [
            Outcome(*_native.tally_add(self._tally, *sample, (0, 0), 0))
            for sample in zip(samples_a, samples_b, classes, times, strict=True)
        ]

    def add_picture(
        self,
        a: Sequence[ArrayLike],
        b: Sequence[ArrayLike],
        size: tuple[int, int],
        truth: Iterable[TrueBox] | None = None,
        *,
        id: int = 0,
        nanoseconds: tuple[int, int] = (0, 0),
    ) -> Outcome:
        """Counts what two detectors' run() gave for one picture of this width and height.

        `id` is the picture's, as in a COCO file: of equal scores, that with the lower ranks first.
        """
        if _native.tally_rule(self._tally) != "boxes":
            raise Error("A and B are not both detectors; count their answers with add()")
        arrays = conform_sample(self._outputs[0], a), conform_sample(self._outputs[1], b)
        objects = None
        if truth is not None:
            boxes = (TrueBox(*box) for box in truth)
            objects = [(self._find_class(label), box, crowd) for label, box, crowd in boxes]
        times, size = _times(nanoseconds), picture_size(size)
        return Outcome(*_native.tally_add(self._tally, *arrays, objects, times, size, id))

    def _find_class(self, truth: int | str) -> int:
        if isinstance(truth, str):
            return _native.tally_find_class(self._tally, truth)
        index = operator.index(truth)
        if not 0 <= index < self._class_count:
            raise Error(f"there is no class {index}; the models have {self._class_count}")
        return index

    @cached_property
    def _class_count(self) -> int:
        return _native.tally_class_count(self._tally)

    def summary(self) -> Summary:
        fields = _native.tally_summary(self._tally)
        for key in "agreement", "latency_ratio", "accuracy_difference":
            fields[key] = Estimate(*fields[key])
        for key in "accuracy", "top5_accuracy", "map", "ap50", "misses", "false_accepts":
            fields[key] = tuple(Estimate(*side) for side in fields[key])
        fields["outputs"] = [OutputSummary(*row) for row in fields["outputs"]]
        fields["classes"] = [ClassSummary(*row) for row in fields["classes"]]
        return Summary(**fields)

    def __iadd__(self, other: Tally) -> Tally:
        _native.tally_merge(self._tally, other._tally)
        return self

    def __add__(self, other: Tally) -> Tally:
        return copy.copy(self).__iadd__(other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tally) and self.__getstate__() == other.__getstate__()

    def __getstate__(self) -> tuple[_Outputs, bytes]:
        return self._outputs, _native.tally_save(self._tally)

    def __setstate__(self, state: tuple[_Outputs, bytes]) -> None:
        self._outputs, saved = state
        self._tally = _native.tally_load(saved)
