import itertools
import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from chart import ROOT, Namespace, run
from launcher import certs
from launcher.instance import Instance
from node import Node

NUMBERS = itertools.count()


@contextmanager
def served(name):
    command = [sys.executable, ROOT / "tests/servers/serve.py", name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        try:
            line = launcher.stdout.readline()
            assert line, f"{name} did not start"
            yield json.loads(line)
        finally:
            launcher.terminate()


@pytest.fixture(scope="session")
def kubernetes():
    with served("kubernetes") as details:
        yield details


@pytest.fixture(scope="session")
def postgres():
    with served("postgres") as details:
        yield details


@pytest.fixture
def database_url(postgres):
    name = f"store{next(NUMBERS)}"
    run("psql", postgres["url"], "--command", f"CREATE DATABASE {name}")
    return f"{postgres['url'].rsplit('/', 1)[0]}/{name}"


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    return certs.issue(Instance("certs", tmp_path_factory.mktemp("certs")))


@pytest.fixture(scope="session")
def tls_secret(tls):
    files = {"tls.crt": tls.cert, "tls.key": tls.key, "ca.crt": tls.ca}
    return {key: file.read_text() for key, file in files.items()}


@pytest.fixture
def namespace(kubernetes):
    namespace = Namespace(kubernetes["kubeconfig"], f"test-{next(NUMBERS)}")
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    metadata = {"name": namespace.name, "labels": labels}
    namespace.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    return namespace


@pytest.fixture
def node(namespace, tmp_path, tls):
    node = Node(namespace, tmp_path, tls.ca)
    yield node
    node.close()
