"""NumPy arrays as libqplug's tensors and pixels: converted rightly or refused."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Error

Array: TypeAlias = NDArray[Any]

_EXIF_ORIENTATION = 0x0112


@dataclass(frozen=True, slots=True)
class Tensor:
    """An input or output. With a scale, a raw value q stands for (q - zero_point) * scale."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scale: float
    zero_point: int


def tensor_from(fields: _native._Tensor) -> Tensor:
    name, dtype, shape, scale, zero_point = fields
    return Tensor(name, np.dtype(dtype), tuple(shape), scale, zero_point)


def row_shape(tensor: Tensor) -> tuple[int, ...]:
    """The shape of one sample within a batch."""
    return tensor.shape[1:] if tensor.shape[:1] == (1,) else tensor.shape


def conform(
    tensors: Sequence[Tensor], values: Sequence[ArrayLike]
) -> tuple[list[Array], int | None]:
    """Contiguous arrays of the tensors' types, and the size of the batch if they are one."""
    if len(values) != len(tensors):
        raise Error(f"{len(values)} arrays were given, expected {len(tensors)}")
    arrays: list[Array] = []
    batch = None
    for tensor, value in zip(tensors, values, strict=False):
        array = np.asarray(value, order="C")
        if array.dtype != tensor.dtype:
            array = _convert(tensor, array)
        size = None if array.shape == tensor.shape else _batch_size(tensor, array.shape)
        if arrays and (1 if size is None else size) != (1 if batch is None else batch):
            raise Error(
                f"'{tensor.name}' and '{tensors[0].name}' differ in their number of samples"
            )
        arrays.append(array)
        batch = batch if size is None else size
    return arrays, batch


def conform_sample(tensors: Sequence[Tensor], values: Sequence[ArrayLike]) -> list[Array]:
    arrays, batch = conform(tensors, values)
    if batch not in (None, 1):
        raise Error(f"{batch} samples were given, expected one")
    return arrays


def _long_axes(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]


def _batch_size(tensor: Tensor, shape: tuple[int, ...]) -> int | None:
    row = row_shape(tensor)
    if shape and shape != row and _long_axes(shape[1:]) == _long_axes(row):
        return shape[0]
    if _long_axes(shape) == _long_axes(row):
        return None
    batch = ", ".join(map(str, ("N", *row)))
    raise Error(f"'{tensor.name}' has shape {shape}, expected {tensor.shape} or a batch ({batch})")


def _quantize(tensor: Tensor, array: Array) -> Array:
    values = np.require(array, np.float32, ("C", "A"))
    if np.isnan(values).any():
        raise Error(f"'{tensor.name}' holds a NaN, expected numbers")
    raw = np.iinfo(tensor.dtype)
    low, high = ((end - tensor.zero_point) * tensor.scale for end in (raw.min, raw.max))
    outside = (values < low - tensor.scale) | (values > high + tensor.scale)
    if np.count_nonzero(outside) > values.size / 2:
        warnings.warn(
            f"most values of '{tensor.name}' lie outside {low:.4g} to {high:.4g}, its range, "
            "and saturate; check their scale",
            stacklevel=5,
        )
    result = np.empty(array.shape, tensor.dtype)
    _native.quantize(tensor.dtype.kind == "i", tensor.scale, tensor.zero_point, values, result)
    return result


def _convert(tensor: Tensor, array: Array) -> Array:
    real = array.dtype.kind == "f"
    if real and tensor.scale and tensor.dtype.itemsize == 1:
        return _quantize(tensor, array)
    if (real and tensor.dtype.kind == "f") or np.can_cast(array.dtype, tensor.dtype, "equiv"):
        return array.astype(tensor.dtype)
    advice = "; pixels go to run_pixels()" if array.dtype == np.uint8 else ""
    raise Error(f"'{tensor.name}' is {array.dtype}, expected {tensor.dtype}{advice}")


def _upright(picture: Any) -> Any:
    """A Pillow image as `qplug run` would see its file. Anything else is left as it is."""
    if not hasattr(picture, "getexif"):
        return picture
    # As arrays, other modes would pass palette indices or other colours for grey or RGB.
    if picture.mode not in ("L", "RGB"):
        raise Error(f"the picture's mode is {picture.mode}; convert() it to 'L' or 'RGB'")
    if picture.getexif().get(_EXIF_ORIENTATION, 1) == 1:
        return picture
    from PIL import ImageOps  # Only those who pass its images have Pillow.

    return ImageOps.exif_transpose(picture)


def conform_pixels(pixels: ArrayLike) -> Array:
    """Contiguous bytes with a last axis for the channels."""
    if isinstance(pixels, list | tuple) and any(hasattr(item, "getexif") for item in pixels):
        pictures = list(map(conform_pixels, pixels))
        if len({picture.shape for picture in pictures}) > 1:
            raise Error("the pictures of a batch differ in size or mode; prepare() each alone")
        return np.stack(pictures)
    array = np.asarray(_upright(pixels), order="C")
    if array.dtype != np.uint8:
        raise Error(f"the pixels are {array.dtype}, expected uint8")
    return array[..., np.newaxis] if array.ndim == 2 else array
