"""Drives Hive and Iceberg catalogs through Tarn with Gravitino's own Python client.

Usage: gravitino_tables.py URL ADMINISTRATOR_TOKEN METASTORE_URI ICEBERG_URI

It works in a new metalake, and in new schemas that it drops again.
"""

import sys

from gravitino import Catalog, GravitinoClient, NameIdentifier
from gravitino.api.function.function_definition import FunctionDefinitions
from gravitino.api.function.function_impl import FunctionImpl
from gravitino.api.function.function_type import FunctionType
from gravitino.api.function.java_impl import JavaImpl
from gravitino.api.rel.column import Column
from gravitino.api.rel.expressions.transforms.transforms import Transforms
from gravitino.api.rel.indexes.indexes import Indexes
from gravitino.api.rel.sql_representation import SQLRepresentation
from gravitino.api.rel.table_change import TableChange
from gravitino.api.rel.types.types import Types
from gravitino.api.rel.view_change import ViewChange
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace
from gravitino_checks import expect, in_new_metalake, new_name, raises

LONG, STRING = Types.LongType.get(), Types.StringType.get()


def check_hive_tables(client: GravitinoClient, catalog: Catalog, schema: str) -> None:
    tables, orders = catalog.as_table_catalog(), NameIdentifier.of(schema, "orders")
    columns = [
        Column.of("id", Types.IntegerType.get(), "The key"),
        Column.of("total", Types.DecimalType.of(12, 2)),
        Column.of("lines", Types.MapType.of(STRING, Types.ListType.of(LONG, True), True)),
        Column.of("day", Types.DateType.get()),
    ]
    by_day = [Transforms.identity("day")]
    tables.create_table(orders, columns, "Orders", {"format": "PARQUET"}, by_day)
    with raises(errors.TableAlreadyExistsException):
        tables.create_table(orders, columns)
    table = tables.load_table(orders)
    expect(
        [(it.name(), it.data_type().simple_string(), it.comment()) for it in table.columns()],
        [(it.name(), it.data_type().simple_string(), it.comment()) for it in columns],
    )
    expect([it.field_name() for it in table.partitioning()], [["day"]])
    expect((table.comment(), table.properties()["format"]), ("Orders", "PARQUET"))
    expect(table.list_partition_names(), [])
    with raises(errors.NoSuchPartitionException):
        table.get_partition("day=2020-01-01")
    with raises(errors.UnsupportedOperationException):
        table.drop_partition("day=2020-01-01")

    client.create_tag("money", "", {})
    expect(table.columns()[1].supports_tags().associate_tags(["money"], []), ["money"])
    expect(table.list_tags(), [])

    altered = tables.alter_table(
        orders,
        TableChange.rename("sales"),
        TableChange.update_column_type(["id"], LONG),
        TableChange.add_column(["note"], STRING, position=TableChange.ColumnPosition.default_pos()),
        TableChange.delete_column(["absent"], True),
    )
    expect([it.name() for it in altered.columns()], ["id", "total", "lines", "note", "day"])
    expect(altered.columns()[0].data_type(), LONG)
    with raises(errors.NoSuchTableException):
        tables.load_table(orders)
    with raises(errors.NoSuchSchemaException):
        tables.load_table(NameIdentifier.of(new_name(), "orders"))
    [sales] = tables.list_tables(Namespace.of(schema))
    first = TableChange.ColumnPosition.first()
    with raises(errors.UnsupportedOperationException, "updateColumnPosition"):
        tables.alter_table(sales, TableChange.update_column_position(["note"], first))
    expect([tables.purge_table(sales) for _ in range(2)], [True, False])


def check_hive_views(catalog: Catalog, schema: str) -> None:
    views, one = catalog.as_view_catalog(), NameIdentifier.of(schema, "one")
    columns, sql = [Column.of("n", LONG)], [SQLRepresentation("hive", "SELECT 1 AS n")]
    expect(views.create_view(one, columns, sql, "One").representations(), sql)
    with raises(errors.ViewAlreadyExistsException):
        views.create_view(one, columns, sql)
    expect(catalog.as_table_catalog().drop_table(one), False)
    expect(views.alter_view(one, ViewChange.rename("unit")).comment(), "One")
    with raises(errors.NoSuchViewException):
        views.load_view(one)
    [unit] = views.list_views(Namespace.of(schema))
    expect([views.drop_view(unit) for _ in range(2)], [True, False])


def check_hive_functions(catalog: Catalog, schema: str) -> None:
    functions, shout = catalog.as_function_catalog(), NameIdentifier.of(schema, "shout")
    java = [JavaImpl(FunctionImpl.RuntimeType.SPARK, "com.example.Shout")]
    typed = [FunctionDefinitions.of([], STRING, java)]
    with raises(errors.IllegalArgumentException, "declares no types"):
        functions.register_function(shout, None, FunctionType.SCALAR, False, typed)
    untyped = [FunctionDefinitions.of([], Types.NullType.get(), java)]
    functions.register_function(shout, None, FunctionType.SCALAR, False, untyped)
    with raises(errors.FunctionAlreadyExistsException):
        functions.register_function(shout, None, FunctionType.SCALAR, False, untyped)
    [listed] = functions.list_function_infos(Namespace.of(schema))
    expect(listed.definitions()[0].impls()[0].class_name(), "com.example.Shout")
    expect([functions.drop_function(shout) for _ in range(2)], [True, False])
    with raises(errors.NoSuchFunctionException):
        functions.get_function(shout)


def check_iceberg(catalog: Catalog, schema: str) -> None:
    schemas, nested = catalog.as_schemas(), f"{schema}:eu"
    expect(schemas.create_schema(nested, "Europe", {}).name(), nested)
    expect([name for name in schemas.list_schemas() if name.startswith(schema)], [schema])
    expect(schemas.list_schemas(schema), [nested])

    tables, visits = catalog.as_table_catalog(), NameIdentifier.of(nested, "visits")
    columns = [
        Column.of("id", LONG, nullable=False),
        Column.of("at", Types.TimestampType.with_time_zone()),
    ]
    tables.create_table(
        visits,
        columns,
        partitioning=[Transforms.day("at"), Transforms.bucket(8, ["id"])],
        indexes=[Indexes.primary("key", [["id"]])],
    )
    table = tables.load_table(visits)
    expect([it.name() for it in table.partitioning()], ["day", "bucket"])
    expect([it.field_names() for it in table.index()], [[["id"]]])
    altered = tables.alter_table(visits, TableChange.rename_column(["at"], "seen"))
    expect([it.name() for it in altered.columns()], ["id", "seen"])
    expect(altered.associate_tags(["money"], []), ["money"])
    with raises(errors.UnsupportedOperationException, "purges only"):
        tables.purge_table(visits)
    expect(tables.drop_table(visits), True)


def main() -> None:
    url, token, metastore, iceberg_uri = sys.argv[1:]
    relational, schema = Catalog.Type.RELATIONAL, new_name()
    with in_new_metalake(url, token) as client:
        hive = client.create_catalog(
            "old", relational, "hive", "Old", {"metastore.uris": metastore}
        )
        settings = {"uri": iceberg_uri, "catalog-backend": "rest"}
        iceberg = client.create_catalog("lake", relational, "lakehouse-iceberg", "New", settings)
        for catalog in (hive, iceberg):
            catalog.as_schemas().create_schema(schema, "", {})
        try:
            check_hive_tables(client, hive, schema)
            check_hive_views(hive, schema)
            check_hive_functions(hive, schema)
            check_iceberg(iceberg, schema)
        finally:
            for catalog in (hive, iceberg):
                catalog.as_schemas().drop_schema(schema, True)


if __name__ == "__main__":
    main()
