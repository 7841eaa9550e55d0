"""Makes an Iceberg table in a Hive Metastore with PyIceberg, and prints what it holds as JSON.

Usage: iceberg_in_hive.py URI DATABASE TABLE LOCATION [KEY=VALUE]...

Keys that start with `write.` are the table's properties, and the others are the client's.
"""

import json
import os
import sys

import pyarrow as pa
from iceberg_client import describe
from pyiceberg.catalog.hive import HiveCatalog


def main() -> None:
    # The S3 client must use the given keys, and look nowhere else.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    uri, database, name, location, *pairs = sys.argv[1:]
    settings = dict(pair.split("=", 1) for pair in pairs)
    properties = {key: value for key, value in settings.items() if key.startswith("write.")}
    catalog = HiveCatalog("test", uri=uri, **settings)
    catalog.create_namespace_if_not_exists(database)
    rows = pa.table({"id": [1, 2, 3]})
    table = catalog.create_table((database, name), rows.schema, location, properties=properties)
    table.append(rows)
    print(json.dumps(describe(table), default=str))


if __name__ == "__main__":
    main()
