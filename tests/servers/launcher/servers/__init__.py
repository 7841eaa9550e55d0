"""The servers, by the name given on the command line."""

from .base import Server
from .hive import Hive
from .iceberg import Iceberg
from .kafka import Kafka
from .kubernetes import Kubernetes
from .model import Model
from .mongodb import MongoDb
from .mysql import MariaDb, MySql
from .postgres import Postgres
from .seaweedfs import SeaweedFs

SERVERS: dict[str, Server] = {
    "postgres": Postgres(),
    "mysql": MySql(),
    "mariadb": MariaDb(),
    "mongodb": MongoDb(),
    "hive2": Hive("hive2"),
    "hive3": Hive("hive3"),
    "hive4": Hive("hive4"),
    "iceberg": Iceberg(),
    "seaweedfs": SeaweedFs(),
    "kafka": Kafka(),
    "kubernetes": Kubernetes(),
    "model": Model(),
}
