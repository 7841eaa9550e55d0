"""Installs and upgrades on a real API server that enforces restricted pod security."""

import base64
import re
import shlex

import pytest
from chart import EVERYTHING, Refused, template

# Stands in for the Prometheus operator's definition, and checks no field.
SERVICE_MONITORS = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
    "spec": {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {
                        "type": "object",
                        "x-kubernetes-preserve-unknown-fields": True,
                    }
                },
            }
        ],
    },
}


def test_everything_is_accepted_and_an_upgrade_keeps_what_was_generated(namespace):
    namespace.create(SERVICE_MONITORS)
    namespace.kubectl("wait", "--for=condition=established", "crd", "--all")
    assert namespace.install(EVERYTHING).stderr == ""
    deployments, secrets = namespace.get("deployments")["items"], namespace.secrets()
    assert len(deployments) == 2
    for deployment in deployments:
        namespace.admit_pod(deployment)

    assert namespace.upgrade(EVERYTHING).stderr == ""
    assert namespace.secrets() == secrets
    upgraded = namespace.get("deployments")["items"]
    assert [it["spec"] for it in upgraded] == [it["spec"] for it in deployments]


def test_pod_security_really_is_enforced(namespace):
    installed = namespace.install({"securityContext": {"allowPrivilegeEscalation": True}})
    assert "would violate PodSecurity" in installed.stderr
    with pytest.raises(Refused, match="violates PodSecurity"):
        namespace.admit_pod(namespace.get("deployment/tarn"))


def test_the_master_key_and_the_volume_outlast_the_release(namespace):
    namespace.install({})
    namespace.admit_pod(namespace.get("deployment/tarn"))
    key, claim = namespace.secrets()["tarn-master-key"], namespace.get("pvc/tarn")["metadata"]
    assert len(base64.b64decode(key["master-key"])) == 32

    namespace.upgrade({"image": {"tag": "next"}})
    assert namespace.secrets()["tarn-master-key"] == key
    namespace.helm("rollback", "tarn")
    namespace.helm("uninstall", "tarn")
    assert namespace.secrets() == {"tarn-master-key": key}
    namespace.install({})
    assert namespace.secrets()["tarn-master-key"] == key
    assert namespace.get("pvc/tarn")["metadata"]["uid"] == claim["uid"]


def test_the_notes_say_how_to_read_the_token(namespace):
    command = re.search(r'TARN_TOKEN="\$\(kubectl (.*)\)"', namespace.install({}).stdout)[1]
    token = namespace.kubectl(*shlex.split(command)).stdout
    assert token == namespace.secrets()["tarn"]["admin-token"]


def test_an_upgrade_that_cannot_find_the_master_key_fails(namespace):
    namespace.install({})
    namespace.kubectl("delete", "secret/tarn-master-key")
    with pytest.raises(Refused, match="an upgrade never makes a master key"):
        namespace.upgrade({})
    assert "tarn-master-key" not in namespace.secrets()


def test_applying_rendered_files_cannot_replace_the_master_key(namespace):
    def apply():
        rendered = template({}, "tarn", "--namespace", namespace.name)
        namespace.kubectl("apply", "--filename=-", stdin=rendered)

    apply()
    key = namespace.secrets()["tarn-master-key"]
    with pytest.raises(Refused, match="immutable"):
        apply()
    assert namespace.secrets()["tarn-master-key"] == key
