"""SeaweedFS from conda-forge: S3 and an Iceberg REST catalog in one process."""

import json
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from ..install import conda
from ..instance import HOST, PASSWORD, USER, Details, Instance, free_ports
from .base import Server

VERSION = "4.18"
BUCKET = "warehouse"
LISTENERS = [
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
    "s3.port",
    "s3.port.grpc",
    "s3.port.iceberg",
]
IDENTITY = {
    "name": "admin",
    "credentials": [{"accessKey": USER, "secretKey": PASSWORD}],
    "actions": ["Admin", "Read", "Write", "List", "Tagging"],
}


class SeaweedFs(Server):
    def install(self) -> Path:
        return conda.install("seaweedfs", f"seaweedfs={VERSION}")

    def start(self, home: Path, instance: Instance) -> Details:
        weed = home / "bin/weed"
        ports = dict(zip(LISTENERS, free_ports(len(LISTENERS)), strict=True))
        flags = {
            **ports,
            "dir": instance.folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            # Every bucket takes several volumes, so allow many small ones.
            "master.volumeSizeLimitMB": 64,
            "volume.max": 1000,
            "filer": "true",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.localSocket": "s3.sock",
            "s3.config": instance.write("s3.json", json.dumps({"identities": [IDENTITY]})),
        }
        # SeaweedFS puts these sockets in /tmp whatever TMPDIR says, and never removes them.
        for part in ("master", "volume", "filer", "s3"):
            port = ports[f"{part}.port.grpc"]
            instance.strays.append(Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock"))
        instance.start([weed, "server", *(f"-{key}={value}" for key, value in flags.items())])

        iceberg = ports["s3.port.iceberg"]
        instance.wait_until(lambda: _answers(iceberg, "/v1/config"))
        master = f"{HOST}:{ports['master.port']}.{ports['master.port.grpc']}"
        create = f"s3tables.bucket -create -name {BUCKET} -account {IDENTITY['name']}\n"
        instance.run([weed, "shell", f"-master={master}"], stdin=create)
        instance.wait_until(lambda: _answers(iceberg, "/v1/namespaces"))
        return {
            "s3_endpoint": f"http://{HOST}:{ports['s3.port']}",
            "access_key": USER,
            "secret_key": PASSWORD,
            "iceberg_uri": f"http://{HOST}:{iceberg}",
            "version": VERSION,
        }


def _answers(port: int, path: str) -> bool:
    connection = HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
