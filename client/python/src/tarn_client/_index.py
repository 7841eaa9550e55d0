"""Short methods for questions to the index."""

from __future__ import annotations

from typing import Literal

from . import names, v1
from ._enums import member
from ._following import Following
from ._iterators import Pager, Stream
from ._session import Session
from .names import Kind, Name


class Index(Session):
    def search(
        self, query: str = "", *, name_regex: str = "", facets: bool = False
    ) -> Pager[v1.SearchResult, v1.SearchAssetsResponse]:
        """Best first. `first_page` has `total_size`, and the facets if they were asked for."""
        return self.api.search_assets(
            parent=self.names.metalake, query=query, name_regex=name_regex, include_facets=facets
        )

    def lineage(
        self,
        name: Name,
        direction: Literal["upstream", "downstream"] | None = None,
        *,
        depth: int = 0,
        column: str = "",
        kind: Kind | None = None,
    ) -> v1.Lineage:
        """Both ways and to any depth, by default. `kind` is for a name that several kinds share."""
        return self.api.get_lineage(
            name=self._indexed_name(name, kind),
            direction=member(v1.LineageDirection, direction),
            depth=depth,
            column=column,
        )

    def impact(self, name: Name, *, column: str = "", kind: Kind | None = None) -> v1.Impact:
        """What a change to the asset, or to one of its columns, would break."""
        return self.api.get_impact(name=self._indexed_name(name, kind), column=column)

    def history(
        self, name: Name, *, kind: Kind | None = None
    ) -> Pager[v1.AssetDiff, v1.ListAssetHistoryResponse]:
        """What happened to an asset or schema, newest first."""
        return self.api.list_asset_history(parent=self._indexed_name(name, kind))

    def watch_changes(self, after_sequence: int | None = None) -> Stream[v1.Change]:
        """The changes from now on, or after a sequence. It misses none when a server restarts."""

        def open_after(last: v1.WatchChangesResponse | None) -> Stream[v1.WatchChangesResponse]:
            after = after_sequence if last is None else last.resume_sequence
            return self.api.watch_changes(parent=self.names.metalake, after_sequence=after)

        replies = Following(open_after)
        return Stream((change for reply in replies for change in reply.changes), replies.close)

    def _indexed_name(self, name: Name, kind: Kind | None) -> str:
        if names.is_resource_name(name):
            return str(name)
        return self.api.resolve_name(
            parent=self.names.metalake,
            full_name=name if isinstance(name, str) else names.join(*name),
            kind=member(v1.AssetKind, kind),
        ).name
