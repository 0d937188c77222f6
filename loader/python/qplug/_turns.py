"""What both sorts of stream share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Generic, TypeVar

from ._native import Error

if TYPE_CHECKING:
    from typing_extensions import Self

Handle = TypeVar("Handle")


class _Turn(Generic[Handle]):
    """Lends a handle to one thread at a time, until it is taken away."""

    def __init__(self, handle: Handle) -> None:
        self.handle: Handle | None = handle
        self.lock = threading.Lock()

    def __enter__(self) -> Handle:
        self.lock.acquire()
        if self.handle is None:
            self.lock.release()
            raise Error("the stream is closed")
        return self.handle

    def __exit__(self, *exception: object) -> None:
        self.lock.release()


class Turns(Generic[Handle]):
    """A stream at which threads take turns, and which a `with` block closes."""

    def __init__(self, handle: Handle) -> None:
        self._turn = _Turn(handle)

    def close(self) -> None:
        """Frees the state now. Dropping the last reference does so too."""
        with self._turn.lock:
            self._turn.handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
