"""What can be checked of the image and the compose file without a container engine."""

import json
import re
import subprocess

import image
import pytest
from chart import ROOT, container, render, run
from launcher.instance import HOST, free_ports
from node import Container


@pytest.fixture(scope="module")
def service():
    config = run("compose", "--file", ROOT / "compose.yaml", "config", "--format=json")
    assert config.stderr == ""
    return json.loads(config.stdout)["services"]["tarn"]


def test_the_chart_runs_as_the_images_user_with_its_home():
    deployment = render({})["Deployment/tarn"]
    ids = deployment["spec"]["template"]["spec"]["securityContext"]
    assert image.instructions("USER") == [f"{ids['runAsUser']}:{ids['runAsGroup']}"]
    mounts = [it["mountPath"] for it in container(deployment)["volumeMounts"]]
    assert image.variables()["HOME"] in mounts


def test_the_build_context_has_all_that_the_manifests_name():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    sent = [ROOT / line[1:] for line in lines if line.startswith("!")]
    crates = [
        file
        for it in sent
        for depth in ("", "*/", "*/*/")
        for file in it.glob(f"{depth}Cargo.toml")
    ]
    named = {
        (manifest.parent / path).resolve()
        for manifest in [ROOT / "Cargo.toml", *crates]
        for path in re.findall(r'\bpath = "(.+?)"', manifest.read_text())
    }
    assert ROOT / "server/worker/src/main.rs" in named
    assert [path for path in named if not any(map(path.is_relative_to, sent))] == []


def test_the_composed_service_becomes_healthy_and_finds_its_own_token(service, tmp_path):
    [published], [port] = service["ports"], free_ports(1)
    assert published["host_ip"] == HOST
    mounts = {it["target"]: tmp_path / str(at) for at, it in enumerate(service["volumes"])}
    for folder in mounts.values():
        folder.mkdir()
    inside = published["target"]
    variables = {key: it for key, it in service["environment"].items() if it is not None}
    arguments = service["command"] or image.command()
    server = Container(
        tmp_path, arguments, variables, mounts, {f"0.0.0.0:{inside}": f"{HOST}:{port}"}
    )

    def execute(command):
        env = server.variables | {"TARN_URL": f"http://{HOST}:{port}"}
        moved = [it.replace(f"{HOST}:{inside}", f"{HOST}:{port}") for it in command]
        return subprocess.run(moved, env=env, capture_output=True, text=True, check=False)

    form, *health = service["healthcheck"]["test"]
    assert form == "CMD"
    try:
        server.wait_until(lambda: execute(health).returncode == 0)
        assert "default" in execute(["tarn", "metalake", "list"]).stdout
        assert (mounts["/var/lib/tarn"] / "tarn.db").exists()
    finally:
        server.stop()
    assert execute(health).returncode != 0
