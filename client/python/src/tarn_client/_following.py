"""Streams that outlast a server's restart."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from ._iterators import Stream
from .errors import UnavailableError

Reply = TypeVar("Reply")

PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.25


class Following(Generic[Reply]):
    """The replies of a stream that is opened again, from the last reply, whenever it breaks off.

    The first reply is fetched at once, so a wrong address or name fails without delay.
    """

    def __init__(self, open_after: Callable[[Reply | None], Stream[Reply]]) -> None:
        self._open_after = open_after
        self._closed = threading.Event()
        self._stream = open_after(None)
        self.last = self._next()

    def __iter__(self) -> Iterator[Reply]:
        while True:
            yield self.last
            self.last = self._next_patiently()

    def close(self) -> None:
        self._closed.set()
        self._stream.close()

    def _next(self) -> Reply:
        reply = next(self._stream, None)
        if reply is None:
            raise UnavailableError("the server ended the stream")
        return reply

    def _next_patiently(self) -> Reply:
        give_up_at = None
        while True:
            try:
                return self._next()
            except UnavailableError:
                give_up_at = give_up_at or time.monotonic() + PATIENCE_SECONDS
                if time.monotonic() > give_up_at or self._closed.wait(_PAUSE_SECONDS):
                    raise
            self._stream = self._open_after(self.last)
            if self._closed.is_set():
                # `close` may have seen the stream before this one.
                self._stream.close()
