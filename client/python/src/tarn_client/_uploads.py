"""A file as the messages of an upload."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from google.protobuf.message import Message

_CHUNK_BYTES = 1 << 20


@runtime_checkable
class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Source: TypeAlias = "str | os.PathLike[str] | bytes | Readable | Iterable[bytes]"
"""A file's path, its bytes, the file opened in binary mode, or its bytes in parts."""


class Upload(ExitStack):
    """`request` has the settings. Its `file_name` defaults to the source's."""

    def __init__(self, request: Any, source: Source) -> None:
        super().__init__()
        self.failure: Exception | None = None
        """Why the source could not be read to its end."""
        if isinstance(source, str | os.PathLike):
            source = self.enter_context(Path(source).open("rb"))  # noqa: SIM115
        if not request.file_name and isinstance(path := getattr(source, "name", None), str):
            request.file_name = Path(path).name
        self._request = request
        self._source = source

    def messages(self) -> Iterator[Message]:
        """gRPC runs it on a thread. If the source fails, no message has `last`: nothing lands."""
        kind = type(self._request)
        self._request.ClearField("data")
        self._request.ClearField("last")
        yield self._request
        try:
            for part in self._parts():
                if isinstance(part, str):
                    raise TypeError("an upload takes bytes, not text: open the file with 'rb'")
                view = memoryview(part).cast("B")
                for start in range(0, len(view), _CHUNK_BYTES):
                    yield kind(data=bytes(view[start : start + _CHUNK_BYTES]))
        except Exception as error:
            self.failure = error
        else:
            yield kind(last=True)

    def _parts(self) -> Iterator[bytes | bytearray | memoryview]:
        if isinstance(self._source, bytes | bytearray | memoryview):
            yield self._source
        elif isinstance(self._source, Readable):
            # Only b"" is the end. The None of a file that would block must not pass for it.
            while (part := self._source.read(_CHUNK_BYTES)) != b"":
                yield part
        else:
            yield from self._source
