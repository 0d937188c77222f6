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

_EXIF_ORIENTATION = 0x0112


def is_list_of_pictures(value: object) -> TypeGuard[Sequence[Picture]]:
    """Whether this is a list of files or Pillow images, and not the rows of an array."""
    return isinstance(value, list | tuple) and any(
        isinstance(item, str | os.PathLike | bytes) or hasattr(item, "getexif") for item in value
    )


def _array(pixels: _native._Pixels) -> Array:
    return np.frombuffer(pixels[0], np.uint8).reshape(pixels[1])


def _from_array(pixels: Any) -> Array:
    array = np.asarray(pixels, order="C")
    if array.dtype != np.uint8:
        raise Error(f"the pixels are {array.dtype}, expected uint8")
    return array[..., np.newaxis] if array.ndim == 2 else array


def _from_pillow(image: Any) -> Array:
    # As arrays, other modes would pass palette indices or other colours for grey or RGB.
    if image.mode not in ("1", "L", "LA", "P", "PA", "RGB", "RGBA"):
        raise Error(f"the picture's mode is {image.mode}; convert() it to 'L' or 'RGB'")
    opaque = image.mode in ("L", "RGB") and "transparency" not in image.info
    stored = _from_array(image if opaque else image.convert("RGBA"))
    orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
    if not isinstance(orientation, int):
        orientation = 1
    if opaque and orientation == 1:
        return stored
    return _array(_native.pixels_upright(stored, orientation))


def pixels_of(picture: Any, model: _native._Model | None = None) -> Array:
    """Contiguous bytes with a last axis for the channels. A file is decoded for the model."""
    if isinstance(picture, np.ndarray):
        return _from_array(picture)
    models = () if model is None else (model,)
    if isinstance(picture, bytes):
        return _array(_native.pixels_decode(b"<bytes>", picture, *models))
    if isinstance(picture, str | os.PathLike):
        return _array(_native.pixels_decode(os.fsencode(picture), None, *models))
    return _from_pillow(picture) if hasattr(picture, "getexif") else _from_array(picture)
