"""What the chart makes of good values, and says to bad ones."""

import base64
import re

import pytest
import yaml
from chart import (
    CHART,
    EVERYTHING,
    POSTGRES,
    ROOT,
    Refused,
    container,
    render,
    run,
    selects,
    template,
)

POOL = POSTGRES | {"workers": {"enabled": True}}


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


def test_the_chart_passes_lint():
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART).stdout


def test_the_default_is_one_server_on_a_volume():
    objects = render({})
    assert set(objects) == {
        "Deployment/tarn",
        "PersistentVolumeClaim/tarn",
        "Secret/tarn",
        "Secret/tarn-master-key",
        "Service/tarn",
        "ServiceAccount/tarn",
    }
    spec = objects["Deployment/tarn"]["spec"]
    assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})
    assert spec["template"]["spec"]["enableServiceLinks"] is False


def test_replicas_on_postgres_have_a_budget_and_no_volume():
    objects = render(POSTGRES | {"server": {"replicas": 3}})
    assert objects["Deployment/tarn"]["spec"]["replicas"] == 3
    assert "PodDisruptionBudget/tarn" in objects
    assert "PersistentVolumeClaim/tarn" not in objects


def test_the_manuals_example_renders():
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.S)
    assert "HorizontalPodAutoscaler/tarn-worker" in render(yaml.safe_load(example))


def test_an_autoscaler_owns_the_number_of_replicas(everything):
    for name in ("tarn", "tarn-worker"):
        assert "replicas" not in everything[f"Deployment/{name}"]["spec"]
        assert (
            everything[f"HorizontalPodAutoscaler/{name}"]["spec"]["scaleTargetRef"]["name"] == name
        )


def test_each_selector_finds_its_own_pods_only(everything):
    def found(labels):
        names = ("tarn", "tarn-worker")
        return [it for it in names if selects(labels, everything[f"Deployment/{it}"])]

    for name in ("tarn", "tarn-worker"):
        assert found(everything[f"Service/{name}"]["spec"]["selector"]) == [name]
        budget, policy = (
            everything[f"{it}/{name}"] for it in ("PodDisruptionBudget", "NetworkPolicy")
        )
        assert found(budget["spec"]["selector"]["matchLabels"]) == [name]
        assert found(policy["spec"]["podSelector"]["matchLabels"]) == [name]
    [rule] = everything["NetworkPolicy/tarn-worker"]["spec"]["ingress"]
    assert [found(it["podSelector"]["matchLabels"]) for it in rule["from"]] == [["tarn"]]
    scripts = everything["NetworkPolicy/tarn"]["spec"]["ingress"][0]["from"][-1]
    assert found(scripts["podSelector"]["matchLabels"]) == ["tarn-worker"]


def test_metrics_are_scraped_apart_from_the_load_balancer(everything):
    monitor = everything["ServiceMonitor/tarn-metrics"]
    wanted = monitor["spec"]["selector"]["matchLabels"].items()
    services = [it for it in everything.values() if it["kind"] == "Service"]
    [scraped] = (it["spec"] for it in services if wanted <= it["metadata"]["labels"].items())
    assert [it["name"] for it in scraped["ports"]] == [monitor["spec"]["endpoints"][0]["port"]]
    assert "type" not in scraped
    assert [it["name"] for it in everything["Service/tarn"]["spec"]["ports"]] == ["api"]
    assert monitor["metadata"]["labels"]["release"] == "prometheus"


def test_the_ingress_follows_the_servers_tls_and_yields_to_the_operator(everything):
    annotations = everything["Ingress/tarn"]["metadata"]["annotations"]
    assert annotations["nginx.ingress.kubernetes.io/backend-protocol"] == "GRPCS"
    assert annotations["nginx.ingress.kubernetes.io/proxy-body-size"] == "1g"


def test_link_local_addresses_are_shut_unless_the_cloud_identity_is_wanted():
    def last_rule(values):
        objects = render(values | {"networkPolicy": {"enabled": True}})
        return objects["NetworkPolicy/tarn"]["spec"]["egress"][-1]

    assert {"ipBlock": {"cidr": "0.0.0.0/0", "except": ["169.254.0.0/16"]}} in last_rule({})["to"]
    assert last_rule({"allowAmbientCredentials": True}) == {}


def test_workers_get_neither_the_store_nor_its_keys(everything):
    worker = everything["Deployment/tarn-worker"]
    assert [it["name"] for it in container(worker)["env"]] == ["TARN_WORKER_TOKEN"]
    volumes = worker["spec"]["template"]["spec"]["volumes"]
    assert [it["secret"]["secretName"] for it in volumes if "secret" in it] == ["worker-tls"]


def test_secrets_stay_in_secrets():
    objects = render(POSTGRES | {"adminToken": {"value": "canary"}})
    assert base64.b64decode(objects.pop("Secret/tarn")["data"]["admin-token"]) == b"canary"
    assert "canary" not in str(objects) and "postgres://" not in str(objects)


def test_with_existing_secrets_every_render_is_the_same():
    own = {"existingSecret": "own"}
    values = {"masterKey": own, "adminToken": own, "postgres": own}
    values["workers"] = {"enabled": True, "token": own}
    assert "kind: Secret" not in template(values)
    assert template(values) == template(values, "tarn", "--is-upgrade")


def test_a_new_token_restarts_the_servers():
    def pod(token):
        return render({"adminToken": {"value": token}})["Deployment/tarn"]["spec"]["template"]

    assert pod("first") != pod("second")


def test_flags_keep_their_values():
    flags = {
        "sql-max-rows": 5_000_000,
        "run-retention-days": 0.5,
        "protect-path": ["/a: b", "/c"],
        "allow-unconfined-scripts": True,
        "no-worker": False,
    }
    assert container(render({"server": {"flags": flags}})["Deployment/tarn"])["args"][-5:] == [
        "--allow-unconfined-scripts",
        "--protect-path=/a: b",
        "--protect-path=/c",
        "--run-retention-days=0.5",
        "--sql-max-rows=5000000",
    ]


def test_a_digest_replaces_the_tag():
    digest = "sha256:" + "a" * 64
    deployment = render({"image": {"digest": digest}})["Deployment/tarn"]
    assert container(deployment)["image"] == f"tarn@{digest}"


def test_the_longest_release_name_gives_short_and_distinct_names(everything):
    objects = render(EVERYTHING, release="r" * 53)
    assert len(objects) == len(everything)
    assert max(len(it["metadata"]["name"]) for it in objects.values()) <= 63


SCALED = {"autoscaling": {"enabled": True}}
CONTRADICTIONS = [
    ({"server": {"replicas": 2}}, "SQLite allows one server, so for server.replicas"),
    ({"server": SCALED}, "SQLite allows one server, so for server.autoscaling"),
    ({"workers": {"enabled": True}}, "a pool cannot reach the tables"),
    ({"postgres": {"ca": {"existingSecret": "ca"}}}, "postgres.ca has no use"),
    ({"postgres": {"url": "postgres://db", "existingSecret": "db"}}, "not both"),
    ({"adminToken": {"value": "t", "existingSecret": "t"}}, "not both"),
    (POSTGRES | {"adminToken": {"key": "url"}}, "they must differ"),
    (POSTGRES | {"persistence": {"existingClaim": "data"}}, "has no volume"),
    ({"persistence": {"enabled": False, "existingClaim": "data"}}, "needs persistence.enabled"),
    ({"masterKey": {"previous": {"existingSecret": "old"}}}, "needs the new key"),
    ({"oidc": {"issuer": "https://id.example.com"}}, "oidc.audience"),
    ({"ingress": {"enabled": True}}, "needs ingress.host"),
    ({"ingress": {"tls": {"enabled": False, "secretName": "tls"}}}, "needs ingress.tls.enabled"),
    ({"metrics": {"serviceMonitor": {"enabled": True}}}, "needs metrics.enabled"),
    ({"workers": SCALED}, "workers.autoscaling needs workers.enabled"),
    ({"workers": {"flags": {"max-jobs": 2}}}, "workers.flags needs workers.enabled"),
    (POOL | {"server": {"flags": {"no-worker": True}}}, "cannot go with workers.enabled"),
    (POOL | {"server": {"flags": {"max-jobs": 2}}}, "move it to workers.flags"),
    (
        {"serviceAccount": {"create": False, "annotations": {"a": "b"}}},
        "needs serviceAccount.create",
    ),
    ({"server": {"flags": {"no-auth": True}}}, "no-auth is the chart's to decide"),
    ({"server": {"env": [{"name": "TARN_DATABASE_URL", "value": "x"}]}}, "use postgres"),
    (
        POSTGRES | {"server": {"autoscaling": {"enabled": True, "minReplicas": 9}}},
        "above maxReplicas",
    ),
    (POSTGRES | {"server": SCALED | {"resources": None}}, "needs server.resources.requests.cpu"),
    # The schema's part.
    ({"replicaCount": 2}, "replicaCount"),
    ({"server": {"replicas": "two"}}, "/server/replicas"),
    ({"service": {"port": 99999}}, "/service/port"),
    ({"postgres": {"url": "mysql://db"}}, "/postgres/url"),
    ({"adminToken": {"value": "two words"}}, "/adminToken/value"),
    ({"persistence": {"accessMode": "ReadWriteMany"}}, "/persistence/accessMode"),
    ({"sharedFolders": [{"path": "lake", "existingClaim": "lake"}]}, "/sharedFolders/0/path"),
    ({"server": {"flags": {"--max-jobs": 2}}}, "--max-jobs"),
]


@pytest.mark.parametrize(("values", "reason"), CONTRADICTIONS)
def test_bad_values_are_refused_with_the_reason(values, reason):
    with pytest.raises(Refused) as refusal:
        template(values)
    assert reason in str(refusal.value)
