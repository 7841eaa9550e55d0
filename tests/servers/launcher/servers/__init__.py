"""The servers, by the name given on the command line."""

from .base import Server
from .postgres import Postgres

SERVERS: dict[str, Server] = {
    "postgres": Postgres(),
}
