"""A query's result."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from . import v1
from ._iterators import Stream
from ._values import converter
from .errors import UnavailableError


class TruncatedWarning(UserWarning):
    """The server's limit on rows cut a result short."""


class Result:
    """The replies to one query: the columns, then the bytes, then the summary."""

    def __init__(self, replies: Stream[v1.QueryResponse], max_rows: int) -> None:
        self._replies = replies
        self._max_rows = max_rows
        self.columns = list(self._next().columns)
        self.summary: v1.QuerySummary | None = None

    def data(self, warning_level: int) -> Iterator[bytes]:
        while not (reply := self._next()).HasField("summary"):
            yield reply.data
        self.summary, count = reply.summary, reply.summary.row_count
        if reply.summary.truncated and count != self._max_rows:
            message = f"the result has only its first {count} rows, the server's --sql-max-rows"
            warnings.warn(message, TruncatedWarning, stacklevel=warning_level)

    def _next(self) -> v1.QueryResponse:
        reply = next(self._replies, None)
        if reply is None:
            raise UnavailableError("the server stopped before the end of the result")
        return reply


class Rows(Stream[dict[str, Any]]):
    """A dict for each row, as they arrive. Closing it cancels the query."""

    def __init__(self, replies: Stream[v1.QueryResponse], max_rows: int) -> None:
        self._result = Result(replies, max_rows)
        self.columns = self._result.columns
        super().__init__(_decoded(self._result), replies.close)

    @property
    def summary(self) -> v1.QuerySummary | None:
        """`row_count` and `truncated`, once the last row has been read."""
        return self._result.summary


def _decoded(result: Result) -> Iterator[dict[str, Any]]:
    columns = [(column.name, converter(column.type)) for column in result.columns]
    # A float would lose a decimal's digits.
    decode = json.JSONDecoder(parse_float=Decimal).decode
    for lines in result.data(warning_level=4):
        for line in lines.splitlines():
            row = decode(line.decode())
            yield {name: convert(row.get(name)) for name, convert in columns}
