"""Short methods for rows and files. The server needs a worker for them."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import v1
from ._enums import member
from ._iterators import Stream
from ._session import Session
from ._sql import Result, Rows
from ._transport import filled
from ._uploads import Source
from .errors import DataLossError
from .names import Name

if TYPE_CHECKING:
    import pyarrow

Format: TypeAlias = Literal["csv", "json_lines", "parquet"]
Mode: TypeAlias = Literal["error_if_exists", "overwrite", "append", "upsert", "delete"]


class Data(Session):
    def sql(self, query: str, *, schema: Name | None = None, max_rows: int = 0) -> Rows:
        """Runs a read-only query. Short names are looked up in `schema`, or `General.default`."""
        return Rows(self._query(query, schema, max_rows, v1.RESULT_FORMAT_JSON_LINES), max_rows)

    def sql_arrow(
        self, query: str, *, schema: Name | None = None, max_rows: int = 0
    ) -> pyarrow.Table:
        """Like `sql`, but the whole result, for pandas, Polars or DuckDB. It needs pyarrow."""
        import pyarrow.ipc

        with self._query(query, schema, max_rows, v1.RESULT_FORMAT_ARROW) as replies:
            data = b"".join(Result(replies, max_rows).data(warning_level=3))
        return pyarrow.ipc.open_stream(data).read_all()

    def write_table(
        self,
        name: Name,
        source: Source,
        mode: Mode = "error_if_exists",
        *,
        key: str | Sequence[str] = (),
        format: Format | None = None,
        options: v1.FileOptions | None = None,
        comment: str = "",
    ) -> v1.WriteTableResponse:
        """Commits a file's rows as one version of a managed table, or nothing if anything fails.

        `key` is for `upsert` and `delete`. `format` is for a source whose name does not tell it.
        """
        return self.api.write_table(
            source,
            name=self.names.asset(name),
            mode=member(v1.WriteMode, mode),
            key_columns=[key] if isinstance(key, str) else key,
            options=filled(v1.FileOptions, options, {"format": member(v1.FileFormat, format)}),
            comment=comment,
        )

    def download_artifact(
        self, name: Name, path: str | os.PathLike[str], *, version: int | None = None
    ) -> v1.ArtifactVersion:
        """Saves a version, by default the newest. `path` is replaced once the checksum matches."""
        artifact, target = self.names.asset(name, "artifact"), Path(path)
        draft = target.with_name(f".tarn-{uuid.uuid4().hex}")
        found, digest = v1.ArtifactVersion(), hashlib.sha256()
        try:
            replies = self.api.download_artifact(name=artifact, version=version)
            with replies, draft.open("xb") as file:
                for reply in replies:
                    found.MergeFrom(reply.artifact_version)
                    digest.update(reply.data)
                    file.write(reply.data)
            if digest.hexdigest() != found.sha256:
                raise DataLossError(f"what arrived of {artifact} does not match its checksum")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        return found

    def _query(
        self, query: str, schema: Name | None, max_rows: int, format: v1.ResultFormat.ValueType
    ) -> Stream[v1.QueryResponse]:
        return self.api.query(
            parent=self.names.metalake,
            sql=query,
            default_schema=None if schema is None else self.names.schema(schema),
            format=format,
            max_rows=max_rows,
        )
