"""Writes and reads a Hive Metastore with Apache Thrift's client, which shares no code with Tarn.

hive_client.py HOST PORT seed DATABASE
hive_client.py HOST PORT describe DATABASE TABLE
"""

import json
import sys

from pymetastore.hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

PARQUET = "org.apache.hadoop.hive.ql.io.parquet"

Client = ThriftHiveMetastore.Client
Columns = dict[str, str]


def connect(host: str, port: int) -> Client:
    transport = TBufferedTransport(TSocket(host, port))
    transport.open()
    return Client(TBinaryProtocol(transport))


def storage(columns: Columns) -> ttypes.StorageDescriptor:
    return ttypes.StorageDescriptor(
        cols=[ttypes.FieldSchema(name, kind, f"The {name}.") for name, kind in columns.items()],
        inputFormat=f"{PARQUET}.MapredParquetInputFormat",
        outputFormat=f"{PARQUET}.MapredParquetOutputFormat",
        serdeInfo=ttypes.SerDeInfo(
            serializationLib=f"{PARQUET}.serde.ParquetHiveSerDe", parameters={}
        ),
        bucketCols=[],
        sortCols=[],
        parameters={},
    )


def table(database: str, name: str, columns: Columns) -> ttypes.Table:
    return ttypes.Table(
        dbName=database,
        tableName=name,
        owner="ann",
        sd=storage(columns),
        partitionKeys=[],
        parameters={"comment": f"All about {name}."},
        tableType="MANAGED_TABLE",
    )


def seed(client: Client, database: str) -> None:
    customers = table(database, "customers", {"id": "int", "region": "string"})
    primary_key = [
        ttypes.SQLPrimaryKey(database, "customers", column, position)
        for position, column in enumerate(["region", "id"], 1)
    ]
    client.create_table_with_constraints(customers, primary_key, [], [], [], [], [])

    columns = {"id": "bigint", "region": "string", "customer": "int"}
    orders = table(database, "orders", columns)
    orders.partitionKeys = [ttypes.FieldSchema("day", "string")]
    foreign_key = [
        ttypes.SQLForeignKey(database, "customers", parent, database, "orders", child, position)
        for position, (child, parent) in enumerate([("region", "region"), ("customer", "id")], 1)
    ]
    client.create_table_with_constraints(orders, [], foreign_key, [], [], [], [])
    for day in ["2026-01-01", "2026-01-02", "A/b=c"]:
        client.add_partition(
            ttypes.Partition([day], database, "orders", sd=storage(columns), parameters={})
        )

    view = table(database, "big", {"id": "bigint"})
    view.tableType = "VIRTUAL_VIEW"
    view.viewOriginalText = view.viewExpandedText = "SELECT id FROM orders"
    client.create_table(view)

    client.create_function(
        ttypes.Function(
            functionName="shout",
            dbName=database,
            className="com.example.Shout",
            ownerType=ttypes.PrincipalType.USER,
            functionType=ttypes.FunctionType.JAVA,
            resourceUris=[],
        )
    )


def describe(client: Client, database: str, name: str) -> dict[str, object]:
    found = client.get_table_req(ttypes.GetTableRequest(database, name)).table
    request = ttypes.ForeignKeysRequest(foreign_db_name=database, foreign_tbl_name=name)
    return {
        "columns": [f"{column.name} {column.type}" for column in found.sd.cols],
        "partition_keys": [f"{column.name} {column.type}" for column in found.partitionKeys],
        "serde": found.sd.serdeInfo.serializationLib,
        "comment": found.parameters.get("comment"),
        "foreign_keys": [
            f"{key.fkcolumn_name} -> {key.pktable_name}.{key.pkcolumn_name}"
            for key in client.get_foreign_keys(request).foreignKeys
        ],
    }


def main() -> None:
    match sys.argv[1:]:
        case [host, port, "seed", database]:
            seed(connect(host, int(port)), database)
        case [host, port, "describe", database, name]:
            print(json.dumps(describe(connect(host, int(port)), database, name)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
