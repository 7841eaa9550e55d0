"""PostgreSQL from conda-forge."""

import os
import signal
from pathlib import Path

from .. import certs
from ..install import conda
from ..instance import HOST, PASSWORD, USER, Details, Instance
from .base import Server

VERSION = "18.6"


class Postgres(Server):
    def install(self) -> Path:
        certs.install()
        return conda.install("postgres", f"postgresql={VERSION}")

    def start(self, home: Path, instance: Instance) -> Details:
        tls = certs.issue(instance)
        password = instance.write("password", PASSWORD)
        instance.drop_root()
        account = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256"]
        # With the usual 4,096 rounds, signing in is most of what an unoptimised client does.
        account.append("--set=scram_iterations=16")
        locale = ["--encoding=UTF8", "--locale=C.UTF-8"]
        instance.run([home / "bin/initdb", "--pgdata=data", "--no-sync", *account, *locale])

        port = instance.reserve_port()
        settings = {
            "listen_addresses": HOST,
            "port": port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": "on" if os.environ.get("TARN_TEST_FSYNC") == "1" else "off",
            "ssl": "on",
            "ssl_cert_file": tls.cert,
            "ssl_key_file": tls.key,
        }
        if any(home.glob("lib/**/pg_stat_statements.*")):
            settings["shared_preload_libraries"] = "pg_stat_statements"
        options = [f"--{key}={value}" for key, value in settings.items()]
        # SIGQUIT skips the checkpoint but, unlike SIGKILL, ends backends and frees shared memory.
        instance.start([home / "bin/postgres", "-D", "data", *options], stop_signal=signal.SIGQUIT)
        instance.wait_for_log("ready to accept connections")
        return {
            "host": HOST,
            "port": port,
            "user": USER,
            "password": PASSWORD,
            "url": f"postgres://{USER}:{PASSWORD}@{HOST}:{port}/postgres",
            "ca_cert": str(tls.ca),
            "version": VERSION,
        }
