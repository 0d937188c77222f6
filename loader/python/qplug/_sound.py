"""From sound to a plugin's inputs, and to the moments at which its wake word fires."""

from __future__ import annotations

import operator
import os
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, row_shape
from ._plugin import Plugin

Sound: TypeAlias = "str | os.PathLike[str] | bytes | ArrayLike"


class Features(NamedTuple):
    """A batch of a plugin's inputs, and the second at which each one's sound ends."""

    inputs: Array
    times: list[float]


class Event(NamedTuple):
    """A wake word fired at that second, with that mean score."""

    time: float
    score: float


def _features(plugin: Plugin, samples: list[tuple[bytes, float]]) -> Features:
    tensor = plugin.inputs[0]
    data = bytearray().join(data for data, _ in samples)
    inputs = np.frombuffer(data, tensor.dtype).reshape(len(samples), *row_shape(tensor))
    return Features(inputs, [time for _, time in samples])


def _hop(hop: int | None) -> int:
    if hop is not None and not 0 < operator.index(hop) < 1 << 31:
        raise _native.Error(f"the hop is {hop}, expected a count of frames from 1")
    return hop or 0


class FrontEnd:
    """Turns one stream of sound into a plugin's inputs. `hop` is the command's --hop."""

    def __init__(self, plugin: Plugin, *, hop: int | None = None) -> None:
        self.plugin = plugin
        self._front_end = _native.front_end_open(plugin._model, _hop(hop))

    def feed(self, pcm: bytes | ArrayLike, *, last: bool = False) -> Features:
        """Takes any amount of mono int16 sound at 16 kHz, and gives the inputs that it completes.

        With `last`, a clip that is too short for any is filled up with silence.
        """
        if isinstance(pcm, bytes | bytearray):
            pcm = np.frombuffer(pcm, np.uint8 if len(pcm) % 2 else np.int16)
        values = np.asarray(pcm)
        if values.dtype != np.int16 or values.shape[1:] not in ((), (1,)):
            raise _native.Error(
                f"sound is mono int16 at 16 kHz, not {values.dtype} of shape {values.shape}"
            )
        values = np.require(values, requirements=["C", "A"])
        samples = _native.front_end_feed(self._front_end, self.plugin._model, values, last)
        return _features(self.plugin, samples)


def features(plugin: Plugin, sound: Sound, *, hop: int | None = None) -> Features:
    """The inputs for a whole clip: a file's path, or sound as a FrontEnd takes it."""
    front_end = FrontEnd(plugin, hop=hop)
    if isinstance(sound, str | os.PathLike):
        return _features(plugin, _native.sound_read(plugin._model, os.fsencode(sound), _hop(hop)))
    return front_end.feed(sound, last=True)


class Listener:
    """Listens to one stream for a plugin's wake word. `threshold` replaces its cutoff."""

    def __init__(self, plugin: Plugin, *, threshold: float | None = None) -> None:
        if plugin.wake_word is None:
            raise _native.Error(f"{plugin.name}: has no wake word; pack it with sound='FILE.json'")
        self._front_end = FrontEnd(plugin)
        self._stream = plugin.stream()
        self._listener = _native.listener_open(threshold)

    def hear(self, pcm: bytes | ArrayLike) -> list[Event]:
        """Takes the next sound, as a FrontEnd does."""
        return self._events(self._front_end.feed(pcm))

    def _events(self, heard: Features) -> list[Event]:
        scores = self._stream.run(heard.inputs)[0]
        fired = _native.listen(self._listener, self._stream.plugin._model, scores)
        return [Event(heard.times[index], score) for index, score in fired]


def listen(plugin: Plugin, sound: Sound, *, threshold: float | None = None) -> list[Event]:
    """The events in a whole clip, which is given as for features()."""
    return Listener(plugin, threshold=threshold)._events(features(plugin, sound))
