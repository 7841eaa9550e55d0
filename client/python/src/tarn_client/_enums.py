"""The short methods take plain words where the API has enums."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from . import v1
from .errors import InvalidArgumentError

Value = TypeVar("Value", covariant=True)


class _Enum(Protocol[Value]):
    def items(self) -> Iterable[tuple[str, Value]]: ...


def member(enum: _Enum[Value], word: str | None) -> Value | None:
    """`member(v1.WriteMode, "append")` is `v1.WRITE_MODE_APPEND`."""
    if word is None:
        return None
    (unspecified, _), *others = enum.items()
    prefix = unspecified.removesuffix("UNSPECIFIED")
    members = {name.removeprefix(prefix).lower(): value for name, value in others}
    if word not in members:
        raise InvalidArgumentError(f"{word!r} is not one of {', '.join(members)}")
    return members[word]


def view(indexed: bool) -> v1.View.ValueType:
    return v1.VIEW_INDEXED if indexed else v1.VIEW_LIVE
