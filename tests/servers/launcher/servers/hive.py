"""Hive Metastore 2, 3 and 4, each over an embedded Derby database."""

import shutil
import signal
import tarfile
from pathlib import Path

from .. import jvm
from ..commands import run
from ..errors import LaunchError
from ..install import cache, maven
from ..instance import HOST, Details, Instance, free_ports
from .base import Server

PACKAGE = "org.apache.hadoop.hive.metastore"
SCHEMA_SCRIPTS = {
    "hive2": [
        "hive-schema-1.2.0",
        "upgrade-1.2.0-to-2.0.0",
        "upgrade-2.0.0-to-2.1.0",
        "upgrade-2.1.0-to-2.2.0",
        "upgrade-2.2.0-to-2.3.0",
    ],
    "hive3": ["hive-schema-3.1.0"],
    "hive4": ["hive-schema-4.0.0"],
}


class Hive(Server):
    keepable = True

    def __init__(self, name: str) -> None:
        self._name = name

    def install(self) -> Path:
        home = maven.install(self._name, shared="hive")
        self._empty_database(home)
        return home

    def start(self, home: Path, instance: Instance) -> Details:
        # Named by release, as one release cannot read another's schema.
        database = instance.folder / f"{self._name}-db"
        if not database.exists():
            partial = database.with_suffix(".partial")
            shutil.copytree(self._empty_database(home), partial, dirs_exist_ok=True)
            partial.rename(database)

        [port] = free_ports(1)
        warehouse = f"file://{instance.folder}/warehouse"
        properties = {
            **jvm.log_level("warn"),
            "derby.system.durability": "test",
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{database}",
            "hive.metastore.warehouse.dir": warehouse,
            # The defaults of these two name classes of the query engine, which is not installed.
            "hive.metastore.expression.proxy": f"{PACKAGE}.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": f"{PACKAGE}.events.EventCleanerTask",
        }
        # A kept folder means a benchmark, which needs the server's full speed and its data intact.
        java = jvm.command(home, "Metastore", properties, quick=not instance.kept)
        stop = signal.SIGTERM if instance.kept else signal.SIGKILL
        instance.start([*java, HOST, str(port)], stop_signal=stop)
        instance.wait_for_log("metastore is ready")
        return {
            "uri": f"thrift://{HOST}:{port}",
            "host": HOST,
            "port": port,
            "warehouse": warehouse,
            "version": maven.version(self._name),
        }

    def _empty_database(self, home: Path) -> Path:
        """Runs Hive's schema scripts once, so that a start only has to copy the result."""
        scripts = SCHEMA_SCRIPTS[self._name]

        def build(folder: Path) -> None:
            folder.mkdir()
            (folder / "schema.sql").write_bytes(_read_scripts(home, scripts))
            properties = {
                "derby.system.durability": "test",
                "ij.database": "jdbc:derby:db;create=true",
            }
            shell = jvm.command(home, "org.apache.derby.tools.ij", properties)
            output = run([*shell, "schema.sql"], cwd=folder)
            # Derby's shell exits with 0 whatever happens.
            errors = [line for line in output.splitlines() if line.startswith("ERROR ")]
            if errors:
                raise LaunchError("\n".join([f"the {self._name} schema failed:", *errors]))

        return cache.entry(f"{self._name}-schema", " ".join([home.name, *scripts]), build) / "db"


def _read_scripts(home: Path, scripts: list[str]) -> bytes:
    [release] = home.glob("lib/*-bin.tar.gz")
    found = {}
    with tarfile.open(release) as archive:
        for member in archive:
            if member.name.endswith(".derby.sql") and (file := archive.extractfile(member)):
                found[Path(member.name).name] = file.read()
    return b"\n".join(found[f"{script}.derby.sql"] for script in scripts)
