"""Kubernetes' API server on etcd, from conda-forge. With no nodes or controllers, no pod runs."""

import atexit
import json
import ssl
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

from .. import certs
from ..install import conda
from ..instance import HOST, PASSWORD, USER, Details, Instance, free_ports
from .base import Server

VERSION = "1.34.3"


class Kubernetes(Server):
    def install(self) -> Path:
        certs.install()
        programs = [f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}", "etcd=3.4.16"]
        return conda.install("kubernetes", *programs)

    def start(self, home: Path, instance: Instance) -> Details:
        etcd = _start_etcd(home, instance.folder / "etcd")
        tls = certs.issue(instance)
        [port] = free_ports(1)
        settings = {
            "etcd-servers": etcd,
            "bind-address": HOST,
            "advertise-address": HOST,
            "secure-port": port,
            "tls-cert-file": tls.cert,
            "tls-private-key-file": tls.key,
            "token-auth-file": instance.write("tokens", f"{PASSWORD},{USER},1,system:masters\n"),
            "authorization-mode": "RBAC",
            # The reconciler refuses a loopback address.
            "endpoint-reconciler-type": "none",
            # Only for numbering Services. Nothing connects to it.
            "service-cluster-ip-range": "192.0.2.0/24",
            "service-account-issuer": f"https://{HOST}:{port}",
            "service-account-key-file": tls.cert,
            "service-account-signing-key-file": tls.key,
        }
        options = [f"--{key}={value}" for key, value in settings.items()]
        instance.start([home / "bin/kube-apiserver", *options])
        instance.wait_until(lambda: _is_ready(port, tls.ca))

        url = f"https://{HOST}:{port}"
        kubeconfig = instance.write("kubeconfig", _kubeconfig(url, tls.ca))
        kubeconfig.chmod(0o600)
        return {"url": url, "kubeconfig": str(kubeconfig), "version": VERSION}


def _start_etcd(home: Path, folder: Path) -> str:
    # An instance holds one process, so etcd gets its own, inside the API server's folder.
    etcd = Instance("etcd", folder)
    atexit.register(etcd.close)
    clients, peers = (f"http://{HOST}:{port}" for port in free_ports(2))
    settings = {
        "data-dir": "data",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    options = [f"--{key}={value}" for key, value in settings.items()]
    etcd.start([home / "bin/etcd", "--unsafe-no-fsync", *options])
    etcd.wait_for_log("ready to serve client requests")
    return clients


def _is_ready(port: int, ca: Path) -> bool:
    trust = ssl.create_default_context(cafile=ca)
    connection = HTTPSConnection(HOST, port, timeout=5, context=trust)
    try:
        connection.request("GET", "/readyz", headers={"authorization": f"Bearer {PASSWORD}"})
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def _kubeconfig(url: str, ca: Path) -> str:
    cluster = {"server": url, "certificate-authority": str(ca)}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": USER, "user": {"token": PASSWORD}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": USER}}],
            "current-context": "test",
        }
    )
