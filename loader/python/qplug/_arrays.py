"""NumPy arrays as libqplug's tensors and pixels: converted rightly or refused."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Error

Array: TypeAlias = NDArray[Any]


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


def _convert(tensor: Tensor, array: Array) -> Array:
    real = array.dtype.kind == "f"
    if real and tensor.scale and tensor.dtype.itemsize == 1:
        values = np.require(array, np.float32, ("C", "A"))
        result = np.empty(array.shape, tensor.dtype)
        _native.quantize(tensor.dtype.kind == "i", tensor.scale, tensor.zero_point, values, result)
        return result
    if (real and tensor.dtype.kind == "f") or np.can_cast(array.dtype, tensor.dtype, "equiv"):
        return array.astype(tensor.dtype)
    advice = "; pixels go to run_pixels()" if array.dtype == np.uint8 else ""
    raise Error(f"'{tensor.name}' is {array.dtype}, expected {tensor.dtype}{advice}")


def conform_pixels(pixels: ArrayLike) -> Array:
    """Contiguous bytes with a last axis for the channels."""
    # As arrays, other Pillow images would pass palette indices or other colours for grey or RGB.
    mode = getattr(pixels, "mode", None)
    if isinstance(mode, str) and mode not in ("L", "RGB"):
        raise Error(f"the picture's mode is {mode}; convert() it to 'L' or 'RGB'")
    array = np.asarray(pixels, order="C")
    if array.dtype != np.uint8:
        raise Error(f"the pixels are {array.dtype}, expected uint8")
    return array[..., np.newaxis] if array.ndim == 2 else array
