"""Seeds a Hive Metastore for the discovery benchmark.

hive_seed_bench.py HOST PORT COUNT

Spreads COUNT tables of 20 columns over the databases bench_00 to bench_19. Only what is missing is
created, so a second run, or one after an interruption, is safe. Nothing is dropped.
"""

import json
import sys

from hive_client import Client, connect, table
from pymetastore.hive_metastore.ttypes import Database

DATABASES = 20
TYPES = [
    "bigint",
    "string",
    "int",
    "double",
    "boolean",
    "date",
    "timestamp",
    "decimal(12,2)",
    "varchar(40)",
    "array<struct<k:string,v:int>>",
]
COLUMNS = {f"column_{index:02}": TYPES[index % len(TYPES)] for index in range(20)}


def seed(client: Client, count: int) -> int:
    """Returns how many tables it created."""
    created = 0
    databases = set(client.get_all_databases())
    for index in range(DATABASES):
        database = f"bench_{index:02}"
        if database not in databases:
            client.create_database(Database(name=database, parameters={}))
        wanted = {f"table_{number:06}" for number in range(index, count, DATABASES)}
        for name in sorted(wanted - set(client.get_all_tables(database))):
            client.create_table(table(database, name, COLUMNS))
            created += 1
    return created


def main() -> None:
    match sys.argv[1:]:
        case [host, port, count] if port.isdigit() and count.isdigit():
            created = seed(connect(host, int(port)), int(count))
            print(json.dumps({"tables": int(count), "created": created}))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
