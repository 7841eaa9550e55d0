"""The two spellings of a name: dotted for people, and resource names for the API."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args
from urllib.parse import quote, unquote

from .errors import InvalidArgumentError

Name: TypeAlias = str | Sequence[str]
"""A dotted name, a resource name, or a name's parts, which need no quoting."""

Kind: TypeAlias = Literal[
    "table", "view", "volume", "fileset", "topic", "function", "model", "flow", "artifact"
]
"""What a schema can hold."""

Collection: TypeAlias = Literal[
    "buckets",
    "catalogs",
    "connections",
    "groups",
    "ingestions",
    "jobs",
    "labels",
    "languageModels",
    "onboardings",
    "pipelines",
    "policies",
    "roles",
    "runs",
    "secrets",
    "tags",
    "taps",
    "users",
    "webhooks",
]
"""What lies directly under a metalake."""

_PART = re.compile(r"`((?:[^`]|``)+)`|([^.`]+)")
_GENERAL = ("General", "default")


def split(dotted: str) -> list[str]:
    """The parts of `catalog.schema.object`. One that holds a dot or a backtick is in backticks."""
    parts, position = [], 0
    while part := _PART.match(dotted, position):
        parts.append(part[2] or part[1].replace("``", "`"))
        if part.end() == len(dotted):
            return parts
        if dotted[part.end()] != ".":
            break
        position = part.end() + 1
    raise _invalid(dotted, "a part is empty, or its backticks are not around all of it")


def join(*parts: str) -> str:
    """The dotted name, with backticks around the parts that need them."""
    return ".".join(it if re.fullmatch(r"[\w-]+", it) else _quoted(it) for it in parts)


def escape(part: str) -> str:
    """One part as it stands in a resource name."""
    if not part:
        raise _invalid(part, "it is empty")
    return quote(part, safe="").replace(".", "%2E").replace("~", "%7E")


def last_part(resource_name: str) -> str:
    """A resource's own name: `shop` for `metalakes/default/catalogs/shop`."""
    return unquote(resource_name.rsplit("/", 1)[-1])


def is_resource_name(name: object) -> bool:
    return isinstance(name, str) and name.startswith("metalakes/")


@dataclass(frozen=True)
class Names:
    """Resource names in one metalake. A name that already is one comes back as it is."""

    metalake_id: str

    @property
    def metalake(self) -> str:
        return f"metalakes/{escape(self.metalake_id)}"

    def of(self, collection: Collection, name: str) -> str:
        """Such as `of("taps", "rates")`. The name is taken whole, dots and all."""
        return name if is_resource_name(name) else f"{self.metalake}/{collection}/{escape(name)}"

    def catalog(self, name: str) -> str:
        return self.of("catalogs", name)

    def schema(self, name: Name) -> str:
        """From `catalog.schema`. Further parts are levels of the schema."""
        if is_resource_name(name):
            return str(name)
        parts = _parts(name)
        if len(parts) < 2:
            raise _invalid(name, "expected CATALOG.SCHEMA")
        catalog, *levels = map(escape, parts)
        return f"{self.metalake}/catalogs/{catalog}/schemas/{'.'.join(levels)}"

    def asset(self, name: Name, kind: Kind = "table") -> str:
        """From `catalog.schema.object`. As in SQL, `t` is `General.default.t`."""
        if kind not in get_args(Kind):
            raise InvalidArgumentError(f"kind must be one of {', '.join(get_args(Kind))}")
        if is_resource_name(name):
            return str(name)
        parts = _parts(name)
        *schema, own = [*_GENERAL[: max(0, 3 - len(parts))], *parts]
        return f"{self.schema(schema)}/{kind}s/{escape(own)}"


def _parts(name: Name) -> list[str]:
    if not name:
        raise _invalid(name, "it is empty")
    return split(name) if isinstance(name, str) else list(name)


def _quoted(part: str) -> str:
    return "`" + part.replace("`", "``") + "`"


def _invalid(name: Name, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{name[:200]!r} is not a valid name: {problem}", "INVALID_NAME")
