"""Reads and writes Delta tables with Python's deltalake, and prints what it finds as JSON.

Usage: delta_client.py read URL [ENDPOINT KEY_ID SECRET]   the sorted rows of every version
       delta_client.py compare FOLDER FILE...              how version N differs from file N
       delta_client.py types FILE                          writes a Parquet file of many types
       delta_client.py write FOLDER                        writes a partitioned table
"""

import json
import os
import sys
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def rows_of(table: pa.Table) -> list[dict[str, Any]]:
    return sorted(table.to_pylist(), key=lambda row: json.dumps(row, default=str))


def read(url: str, *credentials: str) -> list[list[dict[str, Any]]]:
    keys = ["aws_endpoint", "aws_access_key_id", "aws_secret_access_key"]
    options = dict(zip(keys, credentials, strict=False))
    if options:
        options |= {"aws_region": "us-east-1", "aws_allow_http": "true"}
    table = DeltaTable(url, storage_options=options)
    versions = []
    for version in range(table.version() + 1):
        table.load_as_version(version)
        versions.append(rows_of(table.to_pyarrow_table()))
    return versions


def compare(folder: str, *files: str) -> list[str]:
    differences = []
    for version, file in enumerate(files):
        # Unlike to_pyarrow_table, this reads mapped columns.
        query = QueryBuilder().register("t", DeltaTable(folder, version=version))
        stored, expected = pa.table(query.execute("SELECT * FROM t")), pq.read_table(file)
        if stored.column_names != expected.column_names or rows_of(stored) != rows_of(expected):
            differences.append(f"version {version}: {rows_of(stored)} != {rows_of(expected)}")
    return differences


def types(file: str) -> int:
    moment = datetime(2024, 2, 29, 10, 0, 0, 123456)
    point = pa.struct([("x", pa.uint8()), ("tags", pa.large_list(pa.string()))])
    values = {
        "flag": (True, pa.bool_()),
        "tiny": (-128, pa.int8()),
        "unsigned": (2**32 - 1, pa.uint32()),
        "huge": (2**64 - 1, pa.uint64()),
        "single": (1.5, pa.float32()),
        "Money.Due": (Decimal("12.30"), pa.decimal128(9, 2)),
        "wide": (Decimal("1.25"), pa.decimal256(50, 2)),
        "long text": ("größe", pa.large_string()),
        "coded": ("a", pa.dictionary(pa.int32(), pa.string())),
        "bytes": (b"\x00\xff", pa.binary(2)),
        "day": (date(2024, 2, 29), pa.date32()),
        "wall": (moment, pa.timestamp("ns")),
        "instant": (moment.replace(tzinfo=timezone.utc), pa.timestamp("us", "UTC")),
        "nothing": (None, pa.null()),
        "points": ([{"x": 255, "tags": ["a", None]}], pa.list_(point)),
        "counts": ([("a", 1)], pa.map_(pa.string(), pa.uint16())),
    }
    columns = {name: pa.array([value, None], kind) for name, (value, kind) in values.items()}
    pq.write_table(pa.table(columns), file)
    return len(columns)


def write(folder: str) -> int:
    first = pa.table({"id": [1, 2, 3], "place": ["a b", "c/d", None]})
    write_deltalake(folder, first, partition_by=["place"])
    second = pa.table({"id": [4], "place": ["a b"], "note": ["new"]})
    write_deltalake(folder, second, mode="append", schema_mode="merge")
    table = DeltaTable(folder)
    table.create_checkpoint()
    table.delete("id = 1")
    return table.version()


def main() -> None:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    command, *arguments = sys.argv[1:]
    commands = {"read": read, "compare": compare, "types": types, "write": write}
    print(json.dumps(commands[command](*arguments), default=str), flush=True)
    # Arrow's threads may still hold deltalake's files, and abort an interpreter that is closing.
    os._exit(0)


if __name__ == "__main__":
    main()
