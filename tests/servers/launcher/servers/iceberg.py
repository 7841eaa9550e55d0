"""Iceberg's reference REST server."""

from pathlib import Path

from .. import jvm
from ..install import maven
from ..instance import HOST, Details, Instance, free_ports
from .base import Server


class Iceberg(Server):
    def install(self) -> Path:
        return maven.install("iceberg")

    def start(self, home: Path, instance: Instance) -> Details:
        [port] = free_ports(1)
        (instance.folder / "warehouse").mkdir()
        warehouse = f"file://{instance.folder}/warehouse"
        java = jvm.command(home, "RestCatalog", jvm.log_level("warn"))
        instance.start([*java, HOST, str(port), warehouse])
        instance.wait_for_log("catalog is ready")
        return {
            "uri": f"http://{HOST}:{port}",
            "warehouse": warehouse,
            "version": maven.version("iceberg"),
        }
