"""MySQL from conda-forge and MariaDB from Debian."""

import os
import re
from pathlib import Path

from .. import certs
from ..commands import Command
from ..install import conda, debian
from ..instance import HOST, PASSWORD, USER, Details, Instance, free_ports
from .base import Server

ACCOUNT = f"""\
CREATE USER '{USER}'@'%' IDENTIFIED BY '{PASSWORD}';
GRANT ALL ON *.* TO '{USER}'@'%' WITH GRANT OPTION;
"""


class MySql(Server):
    def install(self) -> Path:
        certs.install()
        return conda.install("mysql", "mysql-server=9.6.0")

    def start(self, home: Path, instance: Instance) -> Details:
        server = [f"{home}/bin/mysqld", *_options(instance), "--innodb-redo-log-capacity=16M"]
        # The X protocol would be a second listener, on every interface.
        lean = ["--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"]
        return _start(instance, [*server, "--initialize"], [*server, *lean], {})


class MariaDb(Server):
    def install(self) -> Path:
        certs.install()
        # Debian withdraws superseded builds, so only the series can be pinned.
        server = ["mariadb-server-core=1:10.11.*", "mariadb-client-core=1:10.11.*"]
        return debian.install("mariadb", *server, "libaio1", "libnuma1", "liburing2")

    def start(self, home: Path, instance: Instance) -> Details:
        options = [*_options(instance), f"--basedir={home}/usr", "--innodb-log-file-size=16M"]
        initialize = [f"{home}/usr/bin/mariadb-install-db", *options, "--skip-test-db"]
        # The default of Debian's own configuration, where the built-in one is latin1.
        server = [f"{home}/usr/sbin/mariadbd", *options, "--character-set-server=utf8mb4"]
        libraries = os.pathsep.join(map(str, home.glob("usr/lib/*-linux-*")))
        return _start(instance, initialize, server, {"LD_LIBRARY_PATH": libraries})


def _options(instance: Instance) -> list[str]:
    return [
        "--no-defaults",
        f"--datadir={instance.folder}/data",
        "--skip-name-resolve",
        "--innodb-buffer-pool-size=64M",
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-flush-method=nosync",
        "--innodb-doublewrite=OFF",
    ]


def _start(
    instance: Instance, initialize: Command, server: Command, env: dict[str, str]
) -> Details:
    tls = certs.issue(instance)
    account = instance.write("account.sql", ACCOUNT)
    instance.drop_root()
    instance.run(initialize, env)
    [port] = free_ports(1)
    listen = [f"--bind-address={HOST}", f"--port={port}", "--socket=socket"]
    secure = [f"--ssl-ca={tls.ca}", f"--ssl-cert={tls.cert}", f"--ssl-key={tls.key}"]
    instance.start([*server, *listen, *secure, f"--init-file={account}"], env)
    # Both log this line last, once the init file has run.
    ready = re.compile(rf"Version: '([\d.]+).* port: {port}\b")
    instance.wait_until(lambda: ready.search(instance.log()) is not None)
    return {
        "host": HOST,
        "port": port,
        "user": USER,
        "password": PASSWORD,
        "ca_cert": str(tls.ca),
        "version": ready.findall(instance.log())[0],
    }
