"""Finding and trusting a server."""

import subprocess

import pytest
from launcher import certs
from launcher.instance import Instance
from servers import TOKEN, Server, command

from tarn_client import Client, errors


def test_the_variables_are_the_commands_and_arguments_win(server, monkeypatch):
    monkeypatch.setenv("TARN_URL", server.url)
    monkeypatch.setenv("TARN_TOKEN", f"{TOKEN}\n")
    monkeypatch.setenv("TARN_METALAKE", "missing")
    with Client() as client:
        with pytest.raises(errors.NotFoundError, match="missing"):
            client.catalogs()
        assert list(client.with_metalake("default").catalogs()) == []
        assert TOKEN not in repr(client)
    with Client(token="wrong") as client, pytest.raises(errors.UnauthenticatedError) as refusal:
        client.catalogs()
    assert refusal.value.reason == "TOKEN_INVALID"


def test_the_token_of_a_local_server_is_found(tmp_path):
    with Server(tmp_path, token=None) as server, Client(server.url) as client:
        assert list(client.catalogs()) == []


def test_a_login_is_used_for_its_own_server_only(server, tarn, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    metalake = tarn.names.metalake_id
    login = command("login", "--url", server.url, "--token", TOKEN, "--metalake", metalake)
    subprocess.run([*login, "--context=work"], check=True)
    for settings in ({}, {"context": "work"}, {"url": f"{server.url}/"}):
        with Client(**settings) as client:
            assert client.url == server.url
            assert client.api.get_metalake(name=client.names.metalake).name == tarn.names.metalake

    other = Client(f"http://localhost:{server.port}")
    with other, pytest.raises(errors.UnauthenticatedError, match="TOKEN_MISSING"):
        other.catalogs()
    with pytest.raises(ValueError, match="there is no context play"):
        Client(context="play")


def test_damaged_contexts_matter_only_if_they_are_needed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "tarn").mkdir()
    (tmp_path / "tarn/contexts.json").write_text('{"contexts": "canary"}')
    with pytest.raises(ValueError, match="is damaged"):
        Client(server.url)
    with server.client() as client:
        assert list(client.catalogs()) == []


@pytest.mark.parametrize(
    "url",
    [
        "localhost:1",
        "ftp://localhost",
        "http://localhost:x",
        "http://u:canary@localhost",
        "http://[",
        "http://localhost/api",
    ],
)
def test_a_malformed_url_is_refused_without_being_repeated(url):
    with pytest.raises(errors.InvalidArgumentError, match="must look like") as refusal:
        Client(url, token="t")
    assert "canary" not in str(refusal.value)


def test_a_token_that_no_header_can_carry_is_refused(server):
    with pytest.raises(ValueError, match="header cannot carry"):
        server.client(token="a\nb")


def test_tls_trusts_the_given_or_the_systems_certificates(tmp_path, monkeypatch):
    tls = certs.issue(Instance("certs", tmp_path / "certs"))
    with Server(tmp_path / "data", f"--tls-cert={tls.cert}", f"--tls-key={tls.key}") as server:
        with (
            server.client() as client,
            pytest.raises(errors.UnreachableError, match=r"(?i)certificate"),
        ):
            client.catalogs()
        for variable in ("TARN_CA_CERT", "SSL_CERT_FILE"):
            with monkeypatch.context() as patch:
                patch.setenv(variable, str(tls.ca))
                with server.client() as client:
                    assert list(client.catalogs()) == []
        for file, problem in ((tls.key, "no certificate"), (tmp_path / "none", "cannot read")):
            with pytest.raises(ValueError, match=problem):
                server.client(ca_cert=file)


def test_a_proxy_is_not_used_for_this_machine(server, silent_port, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{silent_port}")
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    with server.client(timeout=10) as client:
        assert list(client.catalogs()) == []
