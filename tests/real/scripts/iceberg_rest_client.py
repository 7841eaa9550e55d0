"""Uses every part of an Iceberg REST catalog with PyIceberg, and fails if one misbehaves.

Usage: iceberg_rest_client.py URI NAMESPACE [KEY=VALUE]...

The namespace must be new. It is left with the table `orders`, which has the rows 1 to 3.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import Table
from pyiceberg.types import StringType
from pyiceberg.view.metadata import ViewVersion

SCHEMA = pa.schema([("id", pa.int64())])


@contextmanager
def raises(expected: type[Exception]) -> Iterator[None]:
    try:
        yield
    except expected:
        return
    raise AssertionError(f"expected {expected.__name__}")


def rows(*ids: int) -> pa.Table:
    return pa.table({"id": list(ids)}, schema=SCHEMA)


def ids_in(table: Table, snapshot_id: int | None = None) -> list[int]:
    return sorted(table.scan(snapshot_id=snapshot_id).to_arrow()["id"].to_pylist())


def check_namespaces(catalog: RestCatalog, top: str) -> None:
    catalog.create_namespace(top, {"comment": "Sales", "zone": "eu"})
    catalog.create_namespace((top, "inner"))
    assert (top,) in catalog.list_namespaces()
    assert (top, "inner") not in catalog.list_namespaces()
    assert catalog.list_namespaces(top) == [(top, "inner")]
    assert catalog.list_namespaces((top, "inner")) == []
    assert catalog.namespace_exists((top, "inner"))
    assert not catalog.namespace_exists((top, "missing"))
    with raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace(top)
    with raises(exceptions.NoSuchNamespaceError):
        catalog.list_namespaces((top, "missing"))
    with raises(exceptions.NoSuchNamespaceError):
        catalog.list_tables((top, "missing"))

    done = catalog.update_namespace_properties(top, {"zone", "unset"}, {"tier": "gold"})
    assert (done.updated, done.removed, done.missing) == (["tier"], ["zone"], ["unset"])
    properties = catalog.load_namespace_properties(top)
    assert (properties["comment"], properties["tier"]) == ("Sales", "gold")
    assert "zone" not in properties


def check_commits(catalog: RestCatalog, top: str) -> None:
    table = catalog.create_table((top, "orders"), SCHEMA)
    table.append(rows(1, 2))
    first = table.snapshots()[0].snapshot_id
    table.append(rows(3))
    with raises(exceptions.TableAlreadyExistsError):
        catalog.create_table((top, "orders"), SCHEMA)

    stale = catalog.load_table((top, "orders"))
    with table.update_schema() as update:
        update.add_column("note", StringType())
    with raises(exceptions.CommitFailedException), stale.update_schema() as update:
        update.add_column("other", StringType())

    table = catalog.load_table((top, "orders"))
    assert table.schema().column_names == ["id", "note"]
    assert (ids_in(table), ids_in(table, first)) == ([1, 2, 3], [1, 2])


def check_staging_and_moving(catalog: RestCatalog, top: str) -> None:
    staged, moved = (top, "staged"), (top, "inner", "a b+c")
    with catalog.create_table_transaction(staged, SCHEMA) as transaction:
        transaction.append(rows(7))
        assert not catalog.table_exists(staged)
    assert sorted(catalog.list_tables(top)) == [(top, "orders"), staged]

    assert ids_in(catalog.rename_table(staged, moved)) == [7]
    with raises(exceptions.NoSuchTableError):
        catalog.load_table(staged)
    with raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace((top, "inner"))
    catalog.drop_table(moved)
    catalog.drop_namespace((top, "inner"))
    assert catalog.list_namespaces(top) == []


def check_views(catalog: RestCatalog, top: str) -> None:
    name, sql = (top, "recent"), "SELECT id FROM orders"
    version = {
        "version-id": 1,
        "schema-id": 0,
        "timestamp-ms": 1,
        "summary": {},
        "representations": [{"type": "sql", "sql": sql, "dialect": "spark"}],
        "default-namespace": [top],
    }
    catalog.create_view(name, SCHEMA, ViewVersion.model_validate(version))
    assert catalog.list_views(top) == [name]
    assert catalog.list_tables(top) == [(top, "orders")]
    assert sql in catalog.load_view(name).metadata.model_dump_json()
    assert catalog.view_exists(name) and not catalog.table_exists(name)
    with raises(exceptions.NoSuchViewError):
        catalog.load_view((top, "orders"))
    catalog.drop_view(name)
    assert not catalog.view_exists(name)


def main() -> None:
    uri, top, *pairs = sys.argv[1:]
    catalog = RestCatalog("test", uri=uri, **dict(pair.split("=", 1) for pair in pairs))
    for check in [check_namespaces, check_commits, check_staging_and_moving, check_views]:
        check(catalog, top)


if __name__ == "__main__":
    main()
