"""The real binaries, with the arguments and variables that an installed chart gives them."""

import base64
import json
import os
import re
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from chart import Refused
from launcher.instance import HOST, free_ports
from launcher.tools import TOOLS
from node import eventually, http, tarn


def client(pod, scheme="http", ca=None):
    url = f"{scheme}://{HOST}:{pod.port('api')}"
    return partial(tarn, url, pod.variables["TARN_ADMIN_TOKEN"], ca=ca)


def total(command, table):
    [row] = json.loads(command("sql", f"SELECT sum(amount) AS total FROM {table}", "-o", "json"))
    return row["total"]


def tap_total(command, table, folder):
    """From a script, which reaches the server at the address that the chart advertises."""
    query = f"SELECT 'total=' || sum(amount) AS text FROM {table}"
    (folder / "tap.py").write_text(f"def fetch(): return sql({query!r})")
    command("tap", "create", "totals", "--script", folder / "tap.py")
    return int(re.search(r"total=(\d+)", command("tap", "test", "totals"))[1])


@pytest.fixture
def orders(tmp_path):
    file = tmp_path / "orders.csv"
    file.write_text("id,amount\n1,30\n2,12\n")
    return file


def test_sqlite_keeps_its_data_through_an_upgrade_and_a_change_of_key(namespace, node, orders):
    namespace.install({})
    pod = node.start("tarn")
    command = client(pod)
    command("table", "register", orders)
    assert pod.stop() == 0
    assert not pod.passes("livenessProbe")

    namespace.upgrade({"metrics": {"enabled": True}, "server": {"flags": {"sql-max-rows": 10**7}}})
    pod = node.start("tarn")
    assert total(command, "orders") == 42
    assert "tarn_build_info" in http("http", pod.port("metrics"), "/metrics")[1]
    pod.stop()

    namespace.create_secret("new", {"master-key": base64.b64encode(os.urandom(32)).decode()})
    namespace.upgrade({"masterKey": {"existingSecret": "new"}})
    with pytest.raises(Refused, match="master key"):
        node.start("tarn")
    previous = {"existingSecret": "tarn-master-key"}
    namespace.upgrade({"masterKey": {"existingSecret": "new", "previous": previous}})
    node.start("tarn")
    assert "General" in command("catalog", "list")


def test_replicas_on_postgres_share_a_pool(namespace, node, database_url, orders, tmp_path):
    namespace.install(
        {
            "postgres": {"url": database_url},
            "server": {"replicas": 2},
            "workers": {"enabled": True, "flags": {"max-jobs": 2}},
            "service": {"port": 80},
            "sharedFolders": [{"path": "/lake", "existingClaim": "lake"}],
        }
    )
    worker = node.start("tarn-worker")
    first, second = (client(node.start("tarn", replica)) for replica in range(2))
    first("catalog", "create", "lake", "--provider=tarn", "-p", f"location={node.claim('lake')}")
    first("schema", "create", "lake.sales")
    first("table", "register", orders, "lake.sales.orders")
    assert total(second, "lake.sales.orders") == 42
    assert tap_total(second, "lake.sales.orders", tmp_path) == 42

    assert worker.stop() == 0
    assert not worker.passes("readinessProbe")
    with pytest.raises(Refused, match="worker"):
        total(second, "lake.sales.orders")


def test_every_link_can_use_tls_and_existing_secrets(
    namespace, node, postgres, database_url, tls, tls_secret, tmp_path
):
    namespace.create_secret("tls", tls_secret)
    namespace.create_secret(
        "own",
        {
            "master-key": base64.b64encode(os.urandom(32)).decode(),
            "admin-token": "for-the-administrator",
            "worker-token": "for-the-workers",
            "uri": f"{database_url}?sslmode=verify-full&sslrootcert=/run/tarn/postgres/ca.crt",
            "root.pem": Path(postgres["ca_cert"]).read_text(),
        },
    )
    own, secured = {"existingSecret": "own"}, {"tls": {"existingSecret": "tls"}}
    authority = {"secretName": "tls", "items": [{"key": "ca.crt", "path": "ca.crt"}]}
    trusting = {
        "volumes": [{"name": "ca", "secret": authority}],
        "volumeMounts": [{"name": "ca", "mountPath": "/run/ca"}],
        "env": [{"name": "SSL_CERT_FILE", "value": "/run/ca/ca.crt"}],
    }
    namespace.install(
        {
            "masterKey": own,
            "adminToken": own,
            "postgres": own | {"key": "uri", "ca": own | {"key": "root.pem"}},
            "server": secured,
            "workers": secured | trusting | {"enabled": True, "token": own},
            # Nothing asks the issuer until one of its tokens arrives.
            "oidc": {"issuer": f"https://{HOST}:{free_ports(1)[0]}", "audience": "tarn"},
        }
    )
    assert set(namespace.secrets()) == {"own", "tls"}
    node.start("tarn-worker")
    command = client(node.start("tarn"), "https", tls.ca)
    assert tap_total(command, "(VALUES (40), (2)) AS given (amount)", tmp_path) == 42


@contextmanager
def traefik(kubernetes, namespace, port, folder):
    options = [
        "--global.checknewversion=false",
        "--global.sendanonymoususage=false",
        f"--entrypoints.websecure.address={HOST}:{port}",
        "--entrypoints.websecure.http.tls=true",
        f"--providers.kubernetesingress.namespaces={namespace.name}",
        "--providers.kubernetesingress.allowexternalnameservices=true",
        "--providers.providersthrottleduration=10ms",
    ]
    command, env = [TOOLS["traefik"](), *options], {"KUBECONFIG": kubernetes["kubeconfig"]}
    with subprocess.Popen(command, env=env, cwd=folder) as process:
        try:
            yield
        finally:
            process.kill()


def test_the_ingress_carries_grpc_uploads_and_json(
    kubernetes, namespace, node, tls, tls_secret, orders, tmp_path
):
    namespace.create_secret("tls", tls_secret)
    namespace.install(
        {"ingress": {"enabled": True, "host": "localhost", "tls": {"secretName": "tls"}}}
    )
    pod, [port] = node.start("tarn"), free_ports(1)
    # The API server takes no endpoint on loopback, so the Service is pointed there by name.
    changes = {"type": "ExternalName", "externalName": HOST, "ports/0/port": pod.port("api")}
    patch = [{"op": "add", "path": f"/spec/{key}", "value": it} for key, it in changes.items()]
    namespace.kubectl("patch", "service/tarn", "--type=json", "--patch", json.dumps(patch))
    token, through = (
        pod.variables["TARN_ADMIN_TOKEN"],
        partial(http, "https", port, ca=tls.ca, host="localhost"),
    )

    def is_routed():
        try:
            return through("/readyz")[0] == 200
        except OSError:
            return False

    with traefik(kubernetes, namespace, port, tmp_path):
        eventually(is_routed, lambda: "Traefik did not take up the Ingress")
        command = partial(tarn, f"https://localhost:{port}", token, ca=tls.ca)
        command("table", "register", orders)
        assert total(command, "orders") == 42
        _, body = through(
            "/tarn.v1.CatalogService/ListCatalogs",
            body='{"parent": "metalakes/default"}',
            headers={"authorization": f"Bearer {token}"},
        )
        assert json.loads(body)["catalogs"][0]["name"].endswith("/General")
