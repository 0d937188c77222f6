"""Slots, where plugins replace each other while calls go on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, conform_sample, refuse_nan, tensor_from
from ._command import PackOptions
from ._pictures import Picture, Range, pixels_of
from ._plugin import Box, Score, Source, plugin_file
from ._turns import Turns

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Answer:
    """One version's outputs. `best` is the best class or tag of its main output, or None."""

    version: int
    sha256: str
    outputs: list[Array]
    best: Score | None
    boxes: list[Box]


@dataclass(frozen=True)
class Reply:
    """`agreed` compares answer and shadow. `withdrew` means that the candidate just failed.

    `event` means that a wake word fired at this sample of a stream.
    """

    answer: Answer
    shadow: Answer | None
    from_candidate: bool
    agreed: bool
    withdrew: bool
    event: bool


@dataclass(frozen=True)
class Stats:
    version: int
    sha256: str
    calls: int
    errors: int
    shadow_calls: int
    agreements: int
    p50_ns: int
    p90_ns: int
    p99_ns: int
    last_error: str | None


def _answer(fields: _native._Answer) -> Answer:
    version, sha256, outputs, best, boxes = fields
    arrays = [
        np.frombuffer(data, dtype).reshape(shape) for (_, dtype, shape, _, _), data in outputs
    ]
    return Answer(
        version, sha256, arrays, Score(*best) if best else None, [Box(*box) for box in boxes]
    )


def _reply(fields: _native._Reply) -> Reply:
    answer, shadow, *flags = fields
    return Reply(_answer(answer), _answer(shadow) if shadow else None, *flags)


class Slot:
    """Serves one plugin and, optionally, a candidate. Any thread may call any method.

    With `pixels`, callers use only run_pixels(), and versions may differ in their inputs. With
    `any_outputs`, they may differ in their outputs. `timeout_ms` bounds a newcomer's trial.
    A shadow agrees as it would in a Tally with the same `threshold`. With `streams`, which a first
    version with state implies, callers use only stream(), and versions may have state.

    A model may stand wherever a plugin does, with its own options of `qplug pack`.
    """

    def __init__(
        self,
        source: Source,
        *,
        pixels: bool = False,
        any_outputs: bool = False,
        streams: bool = False,
        threshold: float | None = None,
        isa: str | None = None,
        threads: int = 1,
        timeout_ms: int | None = None,
        **options: Unpack[PackOptions],
    ) -> None:
        file, loading = plugin_file(source, isa, options), (isa, threads, timeout_ms or 0)
        self._slot, inputs, has_state = _native.slot_open(
            file, loading, pixels, any_outputs, streams, threshold
        )
        self._streams = streams or has_state
        self._isa = isa
        self._threshold = threshold
        self._inputs = tuple(map(tensor_from, inputs))

    def run(self, *inputs: ArrayLike, key: str | bytes | None = None) -> Reply:
        """Runs one sample. Calls with the same key go to the same side of a split."""
        return _reply(_native.slot_run(self._plain(), self._sample(inputs), key, self._threshold))

    def run_pixels(
        self, pixels: Picture, *, key: str | bytes | None = None, range: Range | None = None
    ) -> Reply:
        """Runs one picture, which each version prepares in its own way."""
        return _reply(
            _native.slot_run_pixels(self._plain(), pixels_of(pixels, range), key, self._threshold)
        )

    def _sample(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        arrays = conform_sample(self._inputs, inputs)
        refuse_nan(self._inputs, arrays)
        return arrays

    def _plain(self) -> _native._Slot:
        if self._streams:
            raise _native.Error(
                "the slot's versions may have state, so it runs only streams; open one with "
                "slot.stream()"
            )
        return self._slot

    def stream(self, key: str | bytes | None = None) -> SlotStream:
        """Opens a stream. Streams with the same key are on the same side of a split."""
        return SlotStream(self, key)

    def swap(self, source: Source, **options: Unpack[PackOptions]) -> None:
        """Checks and tries a plugin, then switches to it. On an error nothing changes."""
        _native.slot_swap(self._slot, plugin_file(source, self._isa, options))

    def stage(
        self, source: Source, percent: float | None = None, **options: Unpack[PackOptions]
    ) -> None:
        """Likewise adds a candidate, which answers that share of calls, or else runs in shadow."""
        _native.slot_stage(self._slot, percent, plugin_file(source, self._isa, options))

    def share(self, percent: float | None) -> None:
        """Changes the candidate's share. None puts it in shadow."""
        _native.slot_stage(self._slot, percent)

    def promote(self) -> None:
        _native.slot_promote(self._slot)

    def withdraw(self) -> None:
        _native.slot_withdraw(self._slot)

    def rollback(self) -> None:
        """Undoes the last swap or promotion."""
        _native.slot_rollback(self._slot)

    def stats(self) -> dict[str, Stats]:
        """By role: "incumbent" and, if there are any, "candidate", "previous" and "withdrawn"."""
        roles = _native.slot_stats(self._slot)
        return {role: Stats(*fields) for role, fields in roles.items() if fields}


class SlotStream(Turns["_native._SlotStream"]):
    """One run of samples through a slot. After a swap, the old version answers until the new one
    is warm. Threads that share it take turns.
    """

    def __init__(self, slot: Slot, key: str | bytes | None = None) -> None:
        self.slot = slot
        super().__init__(_native.slot_stream_open(slot._slot, key))
        self._listener = _native.listener_open(slot._threshold)

    def run(self, *inputs: ArrayLike) -> Reply:
        """Runs the next sample."""
        arrays = self.slot._sample(inputs)
        with self._turn as stream:
            return _reply(
                _native.slot_run(stream, arrays, None, self.slot._threshold, self._listener)
            )

    def run_pixels(self, pixels: Picture, *, range: Range | None = None) -> Reply:
        """Runs the next picture, which each version prepares in its own way."""
        array = pixels_of(pixels, range)
        with self._turn as stream:
            return _reply(_native.slot_run_pixels(stream, array, None, self.slot._threshold))

    def reset(self) -> None:
        """Goes back to a fresh state, in the slot's present versions."""
        with self._turn as stream:
            _native.slot_stream_reset(stream)
            self._listener = _native.listener_open(self.slot._threshold)
