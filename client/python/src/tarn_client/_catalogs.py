"""Short methods for catalogs and what they hold."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Literal
from urllib.parse import unquote

from google.protobuf.timestamp_pb2 import Timestamp

from . import v1
from ._enums import member, view
from ._iterators import Pager
from ._session import Session
from .errors import InvalidArgumentError
from .names import Kind, Name


class Catalogs(Session):
    def catalogs(self) -> Pager[v1.Catalog, v1.ListCatalogsResponse]:
        return self.api.list_catalogs(parent=self.names.metalake)

    def catalog(self, name: str) -> v1.Catalog:
        return self.api.get_catalog(name=self.names.catalog(name))

    def create_catalog(
        self,
        name: str,
        provider: str = "",
        properties: Mapping[str, str] | None = None,
        *,
        type: Literal["relational", "fileset", "messaging", "model"] | None = None,
        connection: str = "",
        comment: str = "",
    ) -> v1.Catalog:
        """Registers a source without contacting it. Fileset and model catalogs need only `type`."""
        catalog = v1.Catalog(
            type=member(v1.CatalogType, type) or v1.CATALOG_TYPE_UNSPECIFIED,
            provider=provider,
            properties=properties,
            connection=connection and self.names.of("connections", connection),
            comment=comment,
        )
        return self.api.create_catalog(parent=self.names.metalake, catalog_id=name, catalog=catalog)

    def delete_catalog(self, name: str, *, force: bool = False) -> None:
        """Without `force` it must be disabled. Managed data is deleted; a source's stays."""
        self.api.delete_catalog(name=self.names.catalog(name), force=force)

    def schemas(
        self, catalog: str, *, indexed: bool = False
    ) -> Pager[v1.Schema, v1.ListSchemasResponse]:
        """Asks the source, or with `indexed` the index, as do the other reads here."""
        return self.api.list_schemas(parent=self.names.catalog(catalog), view=view(indexed))

    def schema(self, name: Name, *, indexed: bool = False) -> v1.Schema:
        return self.api.get_schema(name=self.names.schema(name), view=view(indexed))

    def create_schema(
        self, name: Name, *, comment: str = "", properties: Mapping[str, str] | None = None
    ) -> v1.Schema:
        """Creates it in the source."""
        catalog, _, levels = self.names.schema(name).rpartition("/schemas/")
        path = map(unquote, levels.split("."))
        schema = v1.Schema(path=path, comment=comment, properties=properties)
        return self.api.create_schema(parent=catalog, schema=schema)

    def delete_schema(self, name: Name, *, cascade: bool = False) -> None:
        """Drops it in the source, and with `cascade` all that it holds."""
        self.api.delete_schema(name=self.names.schema(name), cascade=cascade)

    def assets(
        self, schema: Name, kind: Kind | None = None, *, indexed: bool = False
    ) -> Pager[v1.Asset, v1.ListAssetsResponse]:
        return self.api.list_assets(
            parent=self.names.schema(schema), kind=member(v1.AssetKind, kind), view=view(indexed)
        )

    def asset(
        self,
        name: Name,
        kind: Kind = "table",
        *,
        indexed: bool = False,
        as_of: datetime | None = None,
    ) -> v1.Asset:
        """The kind `table` also finds a view. `as_of` reads the index as it was then."""
        return self.api.get_asset(
            name=self.names.asset(name, kind),
            view=view(indexed or as_of is not None),
            as_of_time=None if as_of is None else _timestamp(as_of),
        )

    def delete_asset(self, name: Name, kind: Kind = "table", *, force: bool = False) -> None:
        """Drops it in the source. `force` drops a managed table even though flows read it."""
        self.api.delete_asset(name=self.names.asset(name, kind), force=force)


def _timestamp(moment: datetime) -> Timestamp:
    # Python would read it as local time, and protobuf as UTC.
    if moment.utcoffset() is None:
        raise InvalidArgumentError("as_of needs a time zone, such as timezone.utc")
    stamp = Timestamp()
    stamp.FromDatetime(moment)
    return stamp
