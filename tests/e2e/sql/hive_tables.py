"""Makes partitioned Parquet tables in a Hive Metastore, with files as Spark writes them.

hive_tables.py HOST PORT DATABASE FOLDER
"""

import sys
from datetime import datetime
from pathlib import Path

import pyarrow
import pyarrow.parquet
from pymetastore.hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

PARQUET = "org.apache.hadoop.hive.ql.io.parquet"
COLUMNS = {"userid": "bigint", "home": "struct<zipcode:string>", "seen": "timestamp"}


def storage(folder: Path) -> ttypes.StorageDescriptor:
    return ttypes.StorageDescriptor(
        cols=[ttypes.FieldSchema(name, kind) for name, kind in COLUMNS.items()],
        location=f"file://{folder}",
        inputFormat=f"{PARQUET}.MapredParquetInputFormat",
        outputFormat=f"{PARQUET}.MapredParquetOutputFormat",
        serdeInfo=ttypes.SerDeInfo(
            serializationLib=f"{PARQUET}.serde.ParquetHiveSerDe", parameters={}
        ),
        bucketCols=[],
        sortCols=[],
        parameters={},
    )


def write_visit(folder: Path, user: int) -> None:
    folder.mkdir(parents=True)
    seen = datetime.fromisoformat("9999-12-31")
    visit = {"userId": [user], "home": [{"zipCode": f"z{user}"}], "seen": [seen]}
    pyarrow.parquet.write_table(
        pyarrow.table(visit),
        folder / "000000_0",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )


def main() -> None:
    host, port, database, folder = sys.argv[1:]
    top = Path(folder)
    transport = TBufferedTransport(TSocket(host, int(port)))
    transport.open()
    client = ThriftHiveMetastore.Client(TBinaryProtocol(transport))
    client.create_database(ttypes.Database(name=database, parameters={}))

    write_visit(top / "visits/day=2026-01-01", 1)
    write_visit(top / "visits/moved", 2)
    # The metastore is not told of this one.
    write_visit(top / "visits/day=2026-01-03", 3)
    tables = {
        "visits": {"2026-01-01": "visits/day=2026-01-01", "2026-01-02": "visits/moved"},
        "scattered": {"2026-01-01": "elsewhere"},
    }
    for name, partitions in tables.items():
        client.create_table(
            ttypes.Table(
                dbName=database,
                tableName=name,
                sd=storage(top / name),
                partitionKeys=[ttypes.FieldSchema("day", "date")],
                parameters={"EXTERNAL": "TRUE"},
                tableType="EXTERNAL_TABLE",
            )
        )
        for day, path in partitions.items():
            client.add_partition(
                ttypes.Partition([day], database, name, sd=storage(top / path), parameters={})
            )


if __name__ == "__main__":
    main()
