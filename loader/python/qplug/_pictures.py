"""Pictures as pixels. libqplug-data decodes them, turns them upright and lays them on white."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._native import Error

Picture: TypeAlias = "ArrayLike | str | os.PathLike[str] | bytes"
Range: TypeAlias = tuple[float, float]

_EXIF_ORIENTATION = 0x0112
_NO_RANGE = (0, 0)
# Pillow drops the low bits of some such files, or decodes them in its own way.
_FORMATS_TO_REREAD = ("PNG", "PPM", "TIFF", "AVIF", "HEIF")
_MODES_WITH_ALPHA = ("LA", "PA", "RGBA", "RGBa")


def is_list_of_pictures(value: object) -> TypeGuard[Sequence[Picture]]:
    """Whether this is a list of files or Pillow images, and not the rows of an array."""
    return isinstance(value, list | tuple) and any(
        isinstance(item, str | os.PathLike | bytes) or hasattr(item, "getexif") for item in value
    )


def _array(pixels: _native._Pixels) -> Array:
    return np.frombuffer(pixels[0], np.uint8).reshape(pixels[1])


def _with_channels(pixels: Any) -> Array:
    array = np.asarray(pixels, order="C")
    return array[..., np.newaxis] if array.ndim == 2 else array


def _upright(stored: Array, orientation: int, range: Range) -> Array:
    stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    form = (stored.dtype.kind, stored.itemsize, stored.shape)
    return _array(_native.pixels_from_array(form, orientation, range, stored))


def _from_array(pixels: Any, range: Range) -> Array:
    array = _with_channels(pixels)
    if array.dtype == np.uint8:
        return array
    if range == _NO_RANGE:
        raise Error(f"the pixels are {array.dtype}, expected uint8, or a range to read them by")
    if array.ndim == 4:
        return np.stack([_upright(picture, 0, range) for picture in array])
    return _upright(array, 0, range)


def _unread_file(image: Any) -> bytes | None:
    """The file's content, while the image cannot yet differ from it."""
    unread = image.format in _FORMATS_TO_REREAD and image.tile and image.fp
    if not unread or getattr(image, "is_animated", False):
        return None
    image.fp.seek(0)
    return bytes(image.fp.read())


def _deep_samples(image: Any) -> Array:
    samples = _with_channels(image)
    # Pillow holds some 16-bit files as 32-bit integers.
    if image.mode == "I" and samples.min() >= 0 and samples.max() <= 0xFFFF:
        samples = samples.astype(np.uint16)
    if samples.itemsize == 2 and "transparency" in image.info:
        alpha = np.where(samples == image.info["transparency"], 0, 0xFFFF)
        return np.dstack([samples, alpha]).astype(np.uint16)
    return samples


def _from_pillow(image: Any, range: Range) -> Array:
    if image.mode[0] in "IF":
        stored = _deep_samples(image)
    elif image.mode in _MODES_WITH_ALPHA or image.mode == "P" or "transparency" in image.info:
        stored = _with_channels(image.convert("RGBA"))
    else:
        stored = _with_channels(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    # Only now, since Pillow turns a TIFF itself as it loads it.
    orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
    return _upright(stored, orientation if isinstance(orientation, int) else 1, range)


def pixels_of(
    picture: Any, range: Range | None = None, draft_for: _native._Model | None = None
) -> Array:
    """Contiguous bytes with a last axis for the channels."""
    if range is not None and not range[0] < range[1]:
        raise Error(f"the range is {range}, expected a lower number and then a higher one")
    range = range or _NO_RANGE
    models = () if draft_for is None else (draft_for,)
    if isinstance(picture, bytes):
        return _array(_native.pixels_decode(b"<bytes>", picture, range, *models))
    if isinstance(picture, str | os.PathLike):
        return _array(_native.pixels_decode(os.fsencode(picture), None, range, *models))
    if not hasattr(picture, "getexif"):
        return _from_array(picture, range)
    if content := _unread_file(picture):
        name = os.fsencode(picture.filename or "<image>")
        return _array(_native.pixels_decode(name, content, range))
    return _from_pillow(picture, range)
