"""Any IREE executable library, one export at a time."""

import ctypes
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._native import BINDING_ALIGNMENT, Error
from ._plugin import Source, sealed


def binding(values: ArrayLike) -> Array:
    """A copy of an array, aligned as an export's binding must be."""
    array = np.asarray(values)
    room = np.empty(array.nbytes + BINDING_ALIGNMENT, np.uint8)
    start = -room.ctypes.data % BINDING_ALIGNMENT
    result: Array = np.ndarray(array.shape, array.dtype.newbyteorder("="), room.data, start)
    result[...] = array
    return result


def _words(constants: Sequence[float]) -> bytes:
    try:
        return b"".join(
            struct.pack("f" if isinstance(x, float | np.floating) else "i" if x < 0 else "I", x)
            for x in constants
        )
    except (struct.error, OverflowError) as error:
        raise Error(f"a constant does not fit in 32 bits: {list(constants)}") from error


class Library:
    """A loaded library. `imports` maps a name to a C function from ctypes and its signature."""

    def __init__(
        self,
        source: Source,
        *,
        imports: Mapping[str, tuple[Any, str]] | None = None,
        constants: Sequence[float] = (),
        isa: str | None = None,
        threads: int = 1,
    ) -> None:
        self._imports = dict(imports or {})  # keeps the functions alive
        bound = tuple(
            (name, signature, ctypes.cast(function, ctypes.c_void_p).value or 0)
            for name, (function, signature) in self._imports.items()
        )
        options = (isa, threads, 0)
        self._library = _native.library_load(sealed(source), options, _words(constants), bound)
        self.exports = tuple(_native.library_exports(self._library))

    def call(
        self,
        export: str | int,
        *bindings: Array,
        constants: Sequence[float] = (),
        workgroups: tuple[int, int, int] = (1, 1, 1),
    ) -> None:
        """Runs an export in place on arrays from binding(). Their sizes are taken on trust."""
        if any(array.ctypes.data % BINDING_ALIGNMENT for array in bindings):
            raise Error(f"bindings need {BINDING_ALIGNMENT}-byte alignment; use qplug.binding()")
        if not all(1 <= count < 2**32 for count in workgroups):
            raise Error(f"{workgroups} is no grid of workgroups")
        ordinal = _native.library_find(self._library, export) if isinstance(export, str) else export
        _native.library_dispatch(self._library, ordinal, bindings, _words(constants), workgroups)
