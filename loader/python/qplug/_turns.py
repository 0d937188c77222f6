"""What both sorts of stream share."""

from __future__ import annotations

import threading
from typing import Generic, TypeVar

from ._native import Error

Handle = TypeVar("Handle")


class Turns(Generic[Handle]):
    """Lends a stream's handle to one thread at a time, until it is closed."""

    def __init__(self, handle: Handle) -> None:
        self._handle: Handle | None = handle
        self._lock = threading.Lock()

    def __enter__(self) -> Handle:
        self._lock.acquire()
        if self._handle is None:
            self._lock.release()
            raise Error("the stream is closed")
        return self._handle

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._handle = None
