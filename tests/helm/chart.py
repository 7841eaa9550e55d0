"""Helm and kubectl, on the chart."""

import base64
import json
import os
import subprocess
from pathlib import Path

import yaml
from launcher.tools import TOOLS

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "helm/tarn"
POSTGRES = {"postgres": {"url": "postgres://tarn@db/tarn"}}
EVERYTHING = yaml.safe_load((Path(__file__).parent / "everything.yaml").read_text())


class Refused(Exception):
    """A tool failed. The message is what it said."""


def run(tool, *arguments, stdin="", env=None):
    done = subprocess.run(
        [TOOLS[tool](), *map(str, arguments)],
        input=stdin,
        # Without the caller's own, so that no test can reach their cluster.
        env={"PATH": os.defpath, "HOME": "/nonexistent", **(env or {})},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    if done.returncode != 0:
        raise Refused(done.stderr)
    return done


def template(values, release="tarn", *options):
    arguments = ["template", release, CHART, "--values=-", *options]
    return run("helm", *arguments, stdin=json.dumps(values)).stdout


def render(values, release="tarn"):
    """The objects, by `KIND/NAME`."""
    objects = filter(None, yaml.safe_load_all(template(values, release)))
    return {f"{it['kind']}/{it['metadata']['name']}": it for it in objects}


def container(deployment):
    [only] = deployment["spec"]["template"]["spec"]["containers"]
    return only


def selects(labels, deployment):
    return labels.items() <= deployment["spec"]["template"]["metadata"]["labels"].items()


class Namespace:
    """A namespace of the real API server, for a release called tarn."""

    def __init__(self, kubeconfig, name):
        self.name = name
        self._env = {"KUBECONFIG": kubeconfig, "HOME": str(Path(kubeconfig).parent)}

    def kubectl(self, *arguments, stdin=""):
        return run("kubectl", "--namespace", self.name, *arguments, stdin=stdin, env=self._env)

    def helm(self, *arguments, stdin=""):
        return run("helm", "--namespace", self.name, *arguments, stdin=stdin, env=self._env)

    def install(self, values):
        return self.helm("install", "tarn", CHART, "--values=-", stdin=json.dumps(values))

    def upgrade(self, values):
        arguments = ["upgrade", "tarn", CHART, "--reset-values", "--values=-"]
        return self.helm(*arguments, stdin=json.dumps(values))

    def create(self, body, *options):
        return self.kubectl("create", "--filename=-", *options, stdin=json.dumps(body))

    def get(self, what):
        return json.loads(self.kubectl("get", what, "--output=json").stdout)

    def secrets(self):
        def decoded(data):
            return {key: base64.b64decode(value).decode() for key, value in data.items()}

        return {
            it["metadata"]["name"]: decoded(it["data"])
            for it in self.get("secrets")["items"]
            if it["type"] != "helm.sh/release.v1"
        }

    def create_secret(self, name, data):
        body = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
        self.create(body | {"stringData": data})

    def admit_pod(self, deployment):
        """Pod security is enforced on pods alone, and no controller is there to make them."""
        pod = deployment["spec"]["template"]
        metadata = pod["metadata"] | {"generateName": "pod-"}
        body = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod["spec"]}
        self.create(body, "--dry-run=server")
