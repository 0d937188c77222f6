"""NumPy arrays as a model's tensors, by libqplug-data's rules."""

from __future__ import annotations

import math
import warnings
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
        size = None
        if array.dtype != tensor.dtype or array.shape != tensor.shape:
            array, size = _fit(tensor, array)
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


def refuse_nan(tensors: Sequence[Tensor], arrays: Sequence[Array]) -> None:
    """For inputs that conform. A minimum shows any NaN, and needs no copy."""
    for tensor, array in zip(tensors, arrays, strict=True):
        if array.dtype.kind == "f" and array.size and math.isnan(array.min()):
            place = array.argmin() % math.prod(tensor.shape)
            raise Error(f"'{tensor.name}': value {place} is NaN, expected a number")


def _fit(tensor: Tensor, array: Array) -> tuple[Array, int | None]:
    """The array in the tensor's type, and its number of samples if it has an axis for them."""
    if array.dtype.kind == "f" and array.itemsize > 8:
        array = array.astype(np.float64)  # Only NumPy knows the layout of its long double.
    dtype, shape, note = array.dtype, array.shape, None
    wanted = (tensor.dtype.kind, tensor.dtype.itemsize, tensor.shape)
    forms = (wanted, tensor.scale, tensor.zero_point), (dtype.kind, dtype.itemsize, shape)
    try:
        samples = _native.array_samples(*forms)
        if dtype != tensor.dtype:
            values, array = array, np.empty(shape, tensor.dtype)
            note = _native.array_convert(*forms, dtype.byteorder == ">", values, array)
    except Error as error:
        like_pixels = dtype == np.uint8 and dtype != tensor.dtype
        advice = "; pixels go to run_pixels()" if like_pixels else ""
        raise Error(f"'{tensor.name}': {error}{advice}") from None
    if note:
        warnings.warn(f"'{tensor.name}': {note}", stacklevel=4)
    if samples != 1 or (shape[:1] == (1,) and shape not in (tensor.shape, row_shape(tensor))):
        return array, samples
    return array, None
