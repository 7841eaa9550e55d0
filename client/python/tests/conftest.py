import itertools
import os
import socket
import sqlite3
from contextlib import closing

import pytest
from servers import Server

from tarn_client import v1

NUMBERS = itertools.count()
SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers, total REAL);
CREATE VIEW big_orders AS SELECT id, total AS amount FROM orders WHERE total > 100;
CREATE TABLE "größe.v2 `100%`/~" (id INTEGER);
"""


@pytest.fixture(scope="session", autouse=True)
def without_the_callers_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [it for it in os.environ if it.startswith("TARN_")]:
            if name not in ("TARN_BINARY", "TARN_TEST_CACHE"):
                patch.delenv(name)
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder, sources = tmp_path_factory.mktemp("server"), tmp_path_factory.getbasetemp()
    with Server(folder, f"--allow-path={sources}", "--sql-max-rows=200000") as server:
        yield server
        server.stop()


@pytest.fixture
def tarn(server):
    """A client in a metalake of its own."""
    metalake = f"test {next(NUMBERS)}"
    with server.client(metalake=metalake) as client:
        client.api.create_metalake(metalake_id=metalake, metalake=v1.Metalake())
        yield client


class Shop:
    def __init__(self, file):
        self._file = file
        self.source = v1.IngestionSource(
            provider="sqlite", catalog="shop", properties={"path": str(file)}
        )

    def execute(self, script):
        with closing(sqlite3.connect(self._file)) as database:
            database.executescript(f"BEGIN; {script}; COMMIT")


@pytest.fixture
def shop(tarn, tmp_path):
    """A SQLite database that has been discovered."""
    shop = Shop(tmp_path / "shop.db")
    shop.execute(SHOP)
    tarn.ingest("nightly", shop.source)
    return shop


@pytest.fixture
def silent_port():
    """Takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
