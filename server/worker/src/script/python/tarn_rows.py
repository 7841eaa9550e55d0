"""Rows as JSON Lines with their types beside them, which takes no package to read or write.

A shape is a type as the worker spells it: a word, or {"decimal": scale}, {"list": shape},
{"map": shape} or {"struct": [[name, shape], ...]}.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

Shape = Any
Row = dict[str, Any]

MOST_DIGITS = 38
MOST_FIELDS = 10_000
DEEPEST = 20

PARSERS: dict[str, Callable[[Any], Any]] = {
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "local_timestamp": datetime.fromisoformat,
}

# A subclass comes before its base.
KINDS: dict[type, str] = {
    str: "text",
    bool: "boolean",
    int: "integer",
    float: "float",
    Decimal: "decimal",
    datetime: "timestamp",
    date: "date",
    bytes: "bytes",
    bytearray: "bytes",
    UUID: "text",
    list: "list",
    tuple: "list",
    dict: "struct",
}


def _parser(shape: Shape) -> Callable[[Any], Any] | None:
    """What makes a Python value of a JSON one that is not null. None if they are the same."""
    if isinstance(shape, str):
        return PARSERS.get(shape)
    ((kind, inner),) = shape.items()
    if kind == "decimal":
        return Decimal
    if kind == "struct":
        parsers = [(name, parse) for name, it in inner if (parse := _parser(it))]

        def parse_fields(fields: Row) -> Row:
            for name, parse in parsers:
                if fields[name] is not None:
                    fields[name] = parse(fields[name])
            return fields

        return parse_fields if parsers else None
    if (item := _parser(inner)) is None:
        return None
    if kind == "list":
        return lambda items: [None if it is None else item(it) for it in items]
    return lambda items: {key: None if it is None else item(it) for key, it in items.items()}


def read(path: Path, columns: list[Shape]) -> Iterator[Row]:
    parse = _parser({"struct": columns})
    with path.open(encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        yield from map(parse, rows) if parse else rows


def _part(shape: Shape, kind: str) -> Any:
    return shape.get(kind) if isinstance(shape, dict) else None


def _is_plain_numpy(value: Any) -> bool:
    """Not its times, which may turn into bare numbers, nor floats that are wider than Python's."""
    is_numpy = type(value).__module__ == "numpy" and hasattr(value, "dtype")
    return is_numpy and value.dtype.char not in "mMgG"


class _Column:
    """Encodes the values of a column, or of a part of one, and works out their type."""

    def __init__(self, name: str, hint: Shape, depth: int) -> None:
        if depth > DEEPEST:
            raise ValueError(f"column {name!r} is nested more than {DEEPEST} deep")
        self.name, self.depth = name, depth
        # The shape of the inputs' column of this name, for what the values leave open.
        self.hint = hint
        self.kind: str | None = None
        self.largest_integer = self.whole_digits = self.scale = 0
        self.fields: dict[str, _Column] = {}
        self.item: _Column | None = None

    def field(self, name: object) -> "_Column":
        if not isinstance(name, str) or not name:
            raise TypeError(f"{name!r} cannot name a column or field: that takes text")
        if len(self.fields) == MOST_FIELDS:
            raise ValueError(f"there are more than {MOST_FIELDS} columns or fields")
        hint = next((it for key, it in _part(self.hint, "struct") or [] if key == name), None)
        path = f"{self.name}.{name}" if self.name else name
        self.fields[name] = _Column(path, hint, self.depth + 1)
        return self.fields[name]

    def items(self) -> "_Column":
        if self.item is None:
            hint = _part(self.hint, "list") or _part(self.hint, "map")
            self.item = _Column(f"{self.name}[]", hint, self.depth + 1)
        return self.item

    def meet(self, kind: str) -> None:
        if self.kind is None or (self.kind == "integer" and kind in ("float", "decimal")):
            self.kind = kind
        elif not (kind == "integer" and self.kind in ("float", "decimal")):
            raise TypeError(f"column {self.name!r} has both {self.kind} and {kind} values")

    def encode(self, value: Any) -> Any:
        if value is None:
            return None
        kind = KINDS.get(type(value))
        if kind is None:
            if _is_plain_numpy(value):
                return self.encode(value.tolist())
            kind = next((it for base, it in KINDS.items() if isinstance(value, base)), None)
        if kind is None:
            raise TypeError(
                f"column {self.name!r} has a {type(value).__name__}, which no table holds"
            )
        if kind == "timestamp" and value != value:
            return None  # pandas' NaT
        if kind == "timestamp" and value.utcoffset() is None:
            kind = "local_timestamp"
        elif kind == "struct" and _part(self.hint, "map"):
            kind = "map"
        if kind != self.kind:
            self.meet(kind)
        return self._encode_as(kind, value)

    def _encode_as(self, kind: str, value: Any) -> Any:
        if kind == "text":
            return value if isinstance(value, str) else str(value)
        if kind == "integer":
            self.largest_integer = max(self.largest_integer, value if value >= 0 else ~value)
            return value
        if kind == "float":
            return value if math.isfinite(value) else str(value).replace("nan", "NaN")
        if kind == "boolean":
            return value
        if kind == "decimal":
            return self._encode_decimal(value)
        if kind == "bytes":
            return value.hex()
        if kind == "list":
            return [self.items().encode(it) for it in value]
        if kind == "map":
            return {key: self.items().encode(it) for key, it in value.items()}
        if kind == "struct":
            return self.encode_fields(value)
        return (value.astimezone(timezone.utc) if kind == "timestamp" else value).isoformat()

    def _encode_decimal(self, value: Decimal) -> str:
        if not value.is_finite() or abs(value.adjusted()) > MOST_DIGITS:
            raise ValueError(f"column {self.name!r} has {value}, which no decimal column holds")
        text = format(value, "f")
        whole, _, fraction = text.lstrip("-0").partition(".")
        self.whole_digits = max(self.whole_digits, len(whole))
        self.scale = max(self.scale, len(fraction))
        return text

    def encode_fields(self, values: Mapping[Any, Any]) -> Row:
        known = self.fields
        return {key: (known.get(key) or self.field(key)).encode(it) for key, it in values.items()}

    def field_shapes(self) -> list[Shape]:
        return [[name, column.shape()] for name, column in self.fields.items()]

    def shape(self) -> Shape:
        largest = self.largest_integer
        if self.kind is None:
            return self.hint or "text"
        if self.kind == "float" and largest > 2**53:
            raise ValueError(f"column {self.name!r} has floats, and integers too long for one")
        if self.kind == "decimal" or (self.kind == "integer" and largest >= 2**63):
            whole_digits = max(self.whole_digits, len(str(largest).lstrip("0")))
            if whole_digits + self.scale > MOST_DIGITS:
                raise ValueError(
                    f"column {self.name!r} needs more than {MOST_DIGITS} digits; round it"
                )
            return {"decimal": self.scale}
        if self.kind in ("list", "map"):
            return {self.kind: self.items().shape()}
        if self.kind == "struct":
            # Parquet has no struct without fields.
            return {"struct": self.field_shapes()} if self.fields else {"map": "text"}
        return self.kind


def write(
    path: Path, rows: Iterable[Any], declared: Mapping[str, type], hints: list[Shape]
) -> list[Shape]:
    """Returns the columns, each as its name and shape."""
    table = _Column("", {"struct": hints}, 0)
    for name, python_type in declared.items():
        if python_type not in KINDS:
            raise TypeError(f"column {name!r} cannot be of type {python_type!r}")
        table.field(name).kind = KINDS[python_type]
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    with path.open("w", encoding="utf-8") as file:
        for number, row in enumerate(rows, 1):
            if not isinstance(row, (dict, Mapping)) or not row:
                raise TypeError(f"row {number} is not a dict with at least one column")
            try:
                file.write(encode(table.encode_fields(row)) + "\n")
            except (TypeError, ValueError) as error:
                raise ValueError(f"row {number}: {error}") from None
    return table.field_shapes()
