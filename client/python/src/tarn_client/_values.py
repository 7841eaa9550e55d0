"""From the JSON of a query's result to Python's own types."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from . import v1

Converter = Callable[[Any], Any]


def _iso(text: str) -> str:
    """Python 3.10 reads no `Z`, and fractions of three or six digits only."""
    return re.sub(r"(\.\d{6})\d+", r"\1", text).replace("Z", "+00:00")


_SCALARS: dict[int, Converter] = {
    v1.TYPE_KIND_FLOAT: float,
    v1.TYPE_KIND_DOUBLE: float,
    v1.TYPE_KIND_DECIMAL: Decimal,
    v1.TYPE_KIND_BINARY: bytes.fromhex,
    v1.TYPE_KIND_FIXED: bytes.fromhex,
    v1.TYPE_KIND_DATE: lambda text: date.fromisoformat(text.partition("T")[0]),
    v1.TYPE_KIND_TIME: lambda text: time.fromisoformat(_iso(text)),
    v1.TYPE_KIND_TIMESTAMP: lambda text: datetime.fromisoformat(_iso(text)),
    v1.TYPE_KIND_TIMESTAMP_TZ: lambda text: datetime.fromisoformat(_iso(text)),
}


def converter(data_type: v1.DataType) -> Converter:
    convert = _of_present(data_type)
    return lambda value: None if value is None else convert(value)


def _of_present(data_type: v1.DataType) -> Converter:
    inner = [converter(field.type) for field in data_type.fields]
    if data_type.kind == v1.TYPE_KIND_LIST:
        return lambda values: [inner[0](it) for it in values]
    if data_type.kind == v1.TYPE_KIND_MAP:
        return lambda entries: {key: inner[1](it) for key, it in entries.items()}
    if data_type.kind == v1.TYPE_KIND_STRUCT:
        members = list(zip((field.name for field in data_type.fields), inner, strict=True))
        return lambda values: {name: convert(values.get(name)) for name, convert in members}
    return _SCALARS.get(data_type.kind, lambda value: value)
