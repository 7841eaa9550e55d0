"""Whatever `fetch()` gives, as batches of records in `marshal`'s format 4.

That is several times faster to write than JSON. A value that it lacks is `(..., kind, text)`.
"""

import json
import marshal
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import chain, islice
from typing import Any
from uuid import UUID

from tarn_values import frame_library, without_index

Record = dict[Any, Any]

FORMAT = 4
MOST_IN_BATCH = 1024
BATCH_BYTES = 256 << 10
LARGEST_RECORD = 32 << 20
DEEPEST = 64
FRAME_ROWS = 4096

FLAT = frozenset({type(None), bool, int, float, str, bytes})
BLANKS = re.compile(r"\s*")

# Only CPython counts references.
count_references: Callable[[object], int] = getattr(sys, "getrefcount", lambda _: 0)
# What it gives for a value that one variable alone holds. Until 3.14, its argument always counts.
UNSHARED = 2 if sys.version_info < (3, 14) else 1


def _plain(value: Any, depth: int) -> Any:
    """A copy of a value that is not flat, which `marshal` writes faithfully."""
    if depth > DEEPEST:
        raise ValueError(f"a record is nested more than {DEEPEST} deep")
    if isinstance(value, date):
        if value != value:
            return None  # pandas' NaT
        kind = "date"
        if isinstance(value, datetime):
            kind = "local_time" if value.utcoffset() is None else "instant"
        return (..., kind, value.isoformat())
    if isinstance(value, (dict, Mapping)):
        return _plain_record(value, depth + 1)
    if isinstance(value, (list, tuple, set, frozenset)):
        if type(value) is tuple and value and value[0] is ...:
            return value  # It has been here before.
        return [it if type(it) in FLAT else _plain(it, depth + 1) for it in value]
    if isinstance(value, Decimal):
        return (..., "decimal", format(value, "f")) if value.is_finite() else float(value)
    simpler = _simpler(value)
    return simpler if type(simpler) in FLAT else _plain(simpler, depth + 1)


def _simpler(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (UUID, time, timedelta)):
        return str(value)
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__module__ == "numpy" and hasattr(value, "dtype"):
        # Times in nanoseconds would turn into bare numbers.
        kind = value.dtype.kind
        return (value.astype(f"{kind}8[us]") if kind in "mM" else value).tolist()
    for base in (int, float):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if is_dataclass(value):
        return _as_dict(value)
    if type(value).__name__ == "NAType":
        return None  # pandas' NA
    raise TypeError(f"a record has a {type(value).__name__}, which no table holds")


def _plain_record(record: Mapping[Any, Any], depth: int = 0) -> Record:
    return {
        key if type(key) is str else str(key): it if type(it) in FLAT else _plain(it, depth)
        for key, it in record.items()
    }


def _as_dict(value: Any) -> Record:
    return {it.name: getattr(value, it.name) for it in fields(value)}


def _are_flat(records: list[Record]) -> bool:
    keys, values = chain.from_iterable(records), chain.from_iterable(map(dict.values, records))
    return FLAT.issuperset(map(type, chain(keys, values)))


def _pages_of_frame(library: str, frame: Any) -> Iterator[list[Record]]:
    if library == "polars":
        frame = frame.lazy().collect()
    elif library == "pandas":
        frame = without_index(frame)
    names = list(frame.schema.names if library == "arrow" else frame.columns)
    _check_header(names)
    for start in range(0, len(frame), FRAME_ROWS):
        if library == "pandas":
            yield frame.iloc[start : start + FRAME_ROWS].to_dict("records")
        else:
            part = frame.slice(start, FRAME_ROWS)
            yield part.to_pylist() if library == "arrow" else part.to_dicts()


def _values_in(text: str) -> Iterator[Any]:
    """JSON or JSON Lines. Any other text is one record."""
    start = text.removeprefix("\ufeff").lstrip()
    if start and start[0] not in "[{":
        yield {"text": text}
        return
    decode, at = json.JSONDecoder().raw_decode, 0
    while at < len(start):
        try:
            value, at = decode(start, at)
        except ValueError as error:
            raise ValueError(f"fetch() returned text that starts as JSON: {error}") from None
        yield value
        at = blanks.end() if (blanks := BLANKS.match(start, at)) else at


def _check_header(names: list[Any]) -> None:
    if len(set(names)) < len(names):
        twice = next(it for it in names if names.count(it) > 1)
        raise ValueError(f"two columns are named {twice!r}")


class _EnoughError(Exception):
    """A test has all the records that it wants."""


class Sender:
    def __init__(self, write: Callable[[bytes], None], limit: int | None) -> None:
        self._write, self._limit = write, limit
        self._batch: list[Record] = []
        # It grows while the batches stay small.
        self._size = 1
        self._sent = 0
        self._header: list[str] | None = None

    def send_result(self, result: Any) -> None:
        items = result
        if isinstance(result, str):
            items = _values_in(result)
        elif isinstance(result, Mapping) or frame_library(result):
            items = [result]
        elif isinstance(result, bytes) or not isinstance(result, Iterable):
            what = "None" if result is None else f"a {type(result).__name__}"
            raise TypeError(f"fetch() returned {what}; return or yield records, or [] for none")
        try:
            self._send(items)
            self._flush()
        except _EnoughError:
            if hasattr(result, "close"):
                result.close()

    def _send(self, source: Iterable[Any]) -> None:
        """A record that the script still holds is copied: it may change it, and yield it again."""
        items, batch = iter(source), self._batch
        for first in items:
            if type(first) is not dict:
                self._take(first)
                continue
            is_flat = FLAT.issuperset(map(type, first.values()))
            copy: Callable[[Record], Record] = dict.copy if is_flat else _plain_record
            needs_no_copy = UNSHARED if is_flat else -1
            batch.append(copy(first))
            # All that is done for most records.
            for item in islice(items, self._size - len(batch)):
                if type(item) is not dict:
                    self._take(item)
                    break
                batch.append(item if count_references(item) == needs_no_copy else copy(item))
            if len(batch) >= self._size:
                self._flush()

    def _take(self, item: Any) -> None:
        if isinstance(item, tuple) and hasattr(item, "_asdict"):
            self._add(item._asdict())
        elif isinstance(item, list) and _is_page(item):
            self._send(item)
        elif isinstance(item, (list, tuple)):
            self._take_row(item)
        elif isinstance(item, Mapping):
            self._add(item)
        elif library := frame_library(item):
            self._send(_pages_of_frame(library, item))
        elif is_dataclass(item):
            self._add(_as_dict(item))
        else:
            number = self._sent + len(self._batch) + 1
            raise TypeError(f"record {number} is a {type(item).__name__}, not a dict or a row")

    def _take_row(self, row: list[Any] | tuple[Any, ...]) -> None:
        if self._header is None:
            if not all(isinstance(it, str) for it in row):
                raise TypeError("the first row must be the columns' names")
            self._header = list(row)
            _check_header(self._header)
        elif len(row) == len(self._header):
            self._add(dict(zip(self._header, row, strict=True)))
        else:
            number, wanted = self._sent + len(self._batch) + 1, len(self._header)
            raise ValueError(f"record {number} has {len(row)} values, and the header {wanted}")

    def _add(self, record: Mapping[Any, Any]) -> None:
        self._batch.append(_plain_record(record))
        if len(self._batch) >= self._size:
            self._flush()

    def _flush(self) -> None:
        if not self._batch:
            return
        size, count = self._write_batch(self._batch), len(self._batch)
        self._batch.clear()
        self._size = max(1, min(MOST_IN_BATCH, count * 2, count * BATCH_BYTES // size))
        if self._limit is not None:
            if self._sent >= self._limit:
                raise _EnoughError
            self._size = min(self._size, self._limit - self._sent)

    def _write_batch(self, records: list[Record]) -> int:
        """Returns its size."""
        data = _encode(records)
        if len(data) <= LARGEST_RECORD:
            self._write(data)
            self._sent += len(records)
            return len(data)
        if len(records) == 1:
            raise ValueError(f"record {self._sent + 1} is over {LARGEST_RECORD >> 20} MiB")
        return sum(self._write_batch([it]) for it in records)


def _is_page(items: list[Any]) -> bool:
    """As opposed to a row."""
    return all(isinstance(it, (dict, list, tuple, Mapping)) or is_dataclass(it) for it in items)


def _encode(records: list[Record]) -> bytes:
    # marshal would take numpy's numbers for bytes.
    if "numpy" not in sys.modules or _are_flat(records):
        try:
            return marshal.dumps(records, FORMAT)
        except ValueError:
            pass
    return marshal.dumps([_plain_record(it) for it in records], FORMAT)
