"""Writes and reads Iceberg tables with PyIceberg, and prints JSON.

Usage: iceberg_client.py seed|append|describe URI NAMESPACE TABLE [KEY=VALUE]...
"""

import json
import os
import sys
from typing import Any

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import DecimalType, ListType, LongType, NestedField, StringType


def append(table: Table, *ids: int) -> None:
    rows = [{"id": number, "region": "eu"} for number in ids]
    table.append(pa.Table.from_pylist(rows, schema=table.schema().as_arrow()))


def seed(catalog: RestCatalog, namespace: str, name: str) -> None:
    """Makes a partitioned table with two snapshots and a second schema."""
    schema = Schema(
        NestedField(1, "id", LongType(), required=True, doc="The order"),
        NestedField(2, "region", StringType()),
        NestedField(3, "notes", ListType(4, StringType(), element_required=False)),
        identifier_field_ids=[1],
    )
    spec = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "region"))
    catalog.create_namespace(namespace)
    table = catalog.create_table(
        (namespace, name), schema, partition_spec=spec, properties={"comment": "Orders"}
    )
    append(table, 1, 2)
    append(table, 3)
    with table.update_schema() as update:
        update.rename_column("notes", "tags")
        update.add_column("total", DecimalType(9, 2))


def describe(table: Table) -> dict[str, Any]:
    return {
        "uuid": str(table.metadata.table_uuid),
        "comment": table.properties.get("comment"),
        "ids": {field.name: str(field.field_id) for field in table.schema().fields},
        "types": {field.name: str(field.field_type) for field in table.schema().fields},
        "key": sorted(table.schema().identifier_field_names()),
        "partitioning": {field.name: str(field.transform) for field in table.spec().fields},
        "snapshots": [snapshot.snapshot_id for snapshot in table.snapshots()],
        "rows": table.scan().to_arrow().to_pylist(),
    }


def main() -> None:
    # The S3 client must use the given keys, and look nowhere else.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    command, uri, namespace, name, *pairs = sys.argv[1:]
    catalog = RestCatalog("test", uri=uri, **dict(pair.split("=", 1) for pair in pairs))
    if command == "seed":
        seed(catalog, namespace, name)
    elif command == "append":
        append(catalog.load_table((namespace, name)), 7)
    print(json.dumps(describe(catalog.load_table((namespace, name))), default=str))


if __name__ == "__main__":
    main()
