"""Prints a TPC suite from DuckDB's extension as JSON: its tables, its queries, and for each output
column of each query the `table.column` names that sqlglot traces it to.

Usage: tpc_queries.py tpch|tpcds
"""

import json
import sys
from importlib.resources import files

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}

Tables = dict[str, dict[str, str]]


def main() -> None:
    suite = sys.argv[1]
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    folder = files(f"duckdb_extension_{suite}") / "extensions" / f"v{duckdb.__version__}"
    database.load_extension(str(folder / f"{suite}.duckdb_extension"))
    database.execute(f"CALL {GENERATORS[suite]}(sf = 0)")

    tables: Tables = {}
    for table, column, data_type in database.execute(
        "SELECT table_name, column_name, data_type FROM information_schema.columns"
        " ORDER BY table_name, ordinal_position"
    ).fetchall():
        tables.setdefault(table, {})[column] = data_type

    queries = database.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall()
    json.dump(
        {
            "tables": {table: list(columns.items()) for table, columns in tables.items()},
            "queries": [
                {"name": f"{suite}_{number}", "sql": sql, "sqlglot": sources(sql, tables)}
                for number, sql in queries
            ],
        },
        sys.stdout,
    )


def sources(sql: str, tables: Tables) -> list[list[str]]:
    query = qualify(
        sqlglot.parse_one(sql, dialect="postgres"),
        dialect="postgres",
        schema=dict(tables),
        validate_qualify_columns=False,
    )
    assert isinstance(query, exp.Query)
    # sqlglot finds an output by its name, and some queries use a name twice.
    names = [f"output_{position}" for position in range(len(query.selects))]
    for item, name in zip(query.selects, names, strict=True):
        item.replace(exp.alias_(item.unalias().copy(), name))
    query.set("order", None)
    outputs = lineage(None, query, schema=dict(tables), dialect="postgres")
    return [
        sorted(
            {
                f"{node.source.name}.{exp.to_column(node.name).name}"
                for node in outputs[name].walk()
                if isinstance(node.source, exp.Table)
            }
        )
        for name in names
    ]


if __name__ == "__main__":
    main()
