"""MongoDB from conda-forge."""

from pathlib import Path

from ..install import conda
from ..instance import HOST, Details, Instance, free_ports
from .base import Server

VERSION = "8.0.23"


class MongoDb(Server):
    def install(self) -> Path:
        return conda.install("mongodb", f"mongodb={VERSION}")

    def start(self, home: Path, instance: Instance) -> Details:
        (instance.folder / "data").mkdir()
        instance.drop_root()
        [port] = free_ports(1)
        listen = [f"--bind_ip={HOST}", f"--port={port}", "--nounixsocket"]
        lean = [
            "--wiredTigerCacheSizeGB=0.25",
            "--setParameter=diagnosticDataCollectionEnabled=false",
        ]
        # With these, a test can make a command fail or wait.
        faults = "--setParameter=enableTestCommands=1"
        instance.start([home / "bin/mongod", "--dbpath=data", *listen, *lean, faults])
        instance.wait_for_log("Waiting for connections")
        return {"host": HOST, "port": port, "url": f"mongodb://{HOST}:{port}", "version": VERSION}
