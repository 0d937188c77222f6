"""Plugins that `qplug pack` made."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, conform, conform_sample, refuse_nan, row_shape, tensor_from
from ._command import Model, PackOptions, cached_plugin, option_words
from ._pictures import Picture, Range, is_list_of_pictures, pixels_of
from ._turns import Turns

if TYPE_CHECKING:
    from typing_extensions import Unpack

Source: TypeAlias = "str | os.PathLike[str] | bytes | Plugin"

_ELF_MARK = b"\x7fELF"


@dataclass(frozen=True)
class Score:
    """A class, and the real value of its output."""

    index: int
    label: str | None
    score: float


@dataclass(frozen=True)
class Box:
    """An object. `box` is x, y, width and height, in the pixels of the upright picture."""

    index: int
    label: str | None
    score: float
    box: tuple[float, float, float, float]


@dataclass(frozen=True)
class Findings:
    """What one output holds, best first.

    The first `passed` are above the threshold, and the first `tied` share the best score.
    """

    kind: str
    scores: list[Score]
    passed: int
    tied: int


def picture_size(size: tuple[int, int] | None) -> tuple[int, int]:
    if size is None:
        return 0, 0
    width, height = size
    if not (0 < width < 1 << 32 and 0 < height < 1 << 32):
        raise _native.Error(f"the size is {size}, expected a picture's width and height")
    return width, height


def sealed(source: Source) -> _native._File:
    """A copy that nothing can change, of a file, of its content, or of an open plugin's."""
    if isinstance(source, Plugin):
        return source._file
    if isinstance(source, bytes):
        return _native.file_open(b"<bytes>", source)
    return _native.file_open(os.fsencode(source), None)


def plugin_file(source: Source, isa: str | None, options: PackOptions) -> _native._File:
    """As sealed(), but a model gives way to its plugin from the cache."""
    file = sealed(source)
    path = "" if isinstance(source, bytes | Plugin) else os.fsdecode(source)
    # The loader explains the damage in a file that is only named as a plugin.
    if _native.file_content(file, len(_ELF_MARK)) == _ELF_MARK or path.endswith(".so"):
        if words := option_words(options):
            raise _native.Error(
                f"{path or 'the plugin'}: is already packed, and {words[0]} is for a model; give "
                "the model instead"
            )
        return file
    words = option_words(options, isa=isa)
    return cached_plugin(path, words) if path else Model(_native.file_content(file)).plugin(words)


class Plugin:
    """A loaded model. Any number of threads may run it at once. It pickles by content."""

    def __init__(
        self,
        source: Source,
        isa: str | None = None,
        threads: int = 1,
        **options: Unpack[PackOptions],
    ) -> None:
        self._options = (isa, threads)
        self._file = plugin_file(source, isa, options)
        self._model = _native.model_load(self._file, (isa, threads, 0))
        info = _native.model_info(self._model)
        self.name, self.isa, inputs, outputs, labels, kinds = info[:6]
        self.main_output, self.wake_word, self.state_bytes, self.warm_up_samples = info[6:]
        self.inputs = tuple(map(tensor_from, inputs))
        self.outputs = tuple(map(tensor_from, outputs))
        self.labels = tuple(labels)
        self.kinds = tuple(kinds)

    @property
    def sha256(self) -> str:
        return _native.file_sha256(self._file)

    def __repr__(self) -> str:
        return f"<qplug.Plugin {self.name!r} {self.sha256[:12]} on {self.isa}>"

    def __reduce__(self) -> tuple[type[Plugin], tuple[bytes, str | None, int]]:
        return type(self), (_native.file_content(self._file), *self._options)

    def run(self, *inputs: ArrayLike) -> list[Array]:
        """Takes an array for each input, and returns one for each output: a sample, or a batch."""
        if self.state_bytes:
            raise _native.Error(
                f"{self.name} carries state from one sample to the next, so it runs only in a "
                "stream; open one with plugin.stream()"
            )
        return self._run(self._model, *conform(self.inputs, inputs))

    def stream(self) -> Stream:
        """Opens a stream, which starts from a fresh state. A model without state has them too."""
        return Stream(self)

    def _run(
        self, runner: _native._Model | _native._Stream, arrays: list[Array], batch: int | None
    ) -> list[Array]:
        refuse_nan(self.inputs, arrays)
        outputs = [
            np.empty(output.shape if batch is None else (batch, *row_shape(output)), output.dtype)
            for output in self.outputs
        ]
        if batch != 0:
            _native.model_run(runner, arrays, outputs)
        return outputs

    def prepare(
        self,
        pixels: Picture | Sequence[Picture],
        *,
        draft: bool = False,
        range: Range | None = None,
    ) -> Array:
        """The input for a picture, or for a list of them.

        Each is a path, a file's bytes, a Pillow image, or uint8 pixels of any size: (H, W),
        (H, W, C), or a batch (N, H, W, C). `draft` decodes a large JPEG file at a reduced scale.
        `range` gives the values of black and white in pictures of more than 8 bits.
        """
        options = range, self._model if draft else None
        tensor = self.inputs[0]
        pictures: Sequence[Picture] | Array
        if is_list_of_pictures(pixels):
            pictures = pixels
        elif (pictures := pixels_of(pixels, *options)).ndim != 4:
            result = np.empty(tensor.shape, tensor.dtype)
            _native.model_prepare(self._model, pictures, result)
            return result
        result = np.empty((len(pictures), *row_shape(tensor)), tensor.dtype)
        for picture, row in zip(pictures, result, strict=True):
            _native.model_prepare(self._model, pixels_of(picture, *options), row)
        return result

    def run_pixels(
        self,
        pixels: Picture | Sequence[Picture],
        *,
        draft: bool = False,
        range: Range | None = None,
    ) -> list[Array]:
        """Runs what prepare() makes of the pixels."""
        return self.run(self.prepare(pixels, draft=draft, range=range))

    def top(self, output: ArrayLike, count: int = 5) -> list[Score]:
        """The best classes in one sample of the first output. On a tie the lowest index leads."""
        (array,) = conform_sample(self.outputs[:1], [output])
        return [Score(*fields) for fields in _native.model_top(self._model, array, count)]

    def decode(
        self,
        outputs: Sequence[ArrayLike],
        count: int = 5,
        *,
        output: int | str | None = None,
        threshold: float | None = None,
    ) -> Findings:
        """Reads what run() gave for one sample: the main output, or that of a number or name."""
        names = [tensor.name for tensor in self.outputs]
        index = self.main_output if output is None else output
        if isinstance(index, str):
            index = names.index(index) if index in names else -1
        if not 0 <= index < len(names):
            raise _native.Error(f"there is no output {output!r}; the model has {names}")
        arrays = conform_sample(self.outputs, outputs)
        scores, passed, tied = _native.model_decode(self._model, arrays, index, count, threshold)
        return Findings(self.kinds[index], [Score(*fields) for fields in scores], passed, tied)

    def boxes(
        self,
        outputs: Sequence[ArrayLike],
        size: tuple[int, int] | None = None,
        *,
        threshold: float | None = None,
    ) -> list[Box]:
        """Reads what a detector's run() gave for one picture of this width and height."""
        if self.kinds[self.main_output] != "boxes":
            raise _native.Error(f"{self.name}: gives no boxes; for FOMO, pack it as boxes")
        arrays = conform_sample(self.outputs, outputs)
        found = _native.model_boxes(self._model, arrays, threshold, picture_size(size))
        return [Box(*fields) for fields in found]

    def detect(
        self, picture: Picture, *, threshold: float | None = None, range: Range | None = None
    ) -> list[Box]:
        """The objects in one picture, best first."""
        pixels = pixels_of(picture, range)
        size = pixels.shape[1], pixels.shape[0]
        return self.boxes(self.run_pixels(pixels), size, threshold=threshold)


class Stream(Turns["_native._Stream"]):
    """One run of samples through a plugin, with its own state. Threads that share it take turns."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        super().__init__(_native.stream_open(plugin._model))

    def run(self, *inputs: ArrayLike) -> list[Array]:
        """As Plugin.run(), for the next sample or the next several, in order."""
        with self._turn as stream:
            return self.plugin._run(stream, *conform(self.plugin.inputs, inputs))

    def run_pixels(
        self,
        pixels: Picture | Sequence[Picture],
        *,
        draft: bool = False,
        range: Range | None = None,
    ) -> list[Array]:
        """Runs what Plugin.prepare() makes of the pixels."""
        return self.run(self.plugin.prepare(pixels, draft=draft, range=range))

    def reset(self) -> None:
        """Goes back to a fresh state."""
        with self._turn as stream:
            _native.stream_reset(stream)


def open(
    source: Source, *, isa: str | None = None, threads: int = 1, **options: Unpack[PackOptions]
) -> Plugin:
    """Loads a plugin or a model, from a path or a file's bytes. Its code then runs in this process.

    A model is packed for this CPU with the options of `qplug pack`, unless the cache has it.
    """
    return Plugin(source, isa, threads, **options)
