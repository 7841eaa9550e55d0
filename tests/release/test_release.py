"""The scripts, each run in a copy of the repository, since a release rewrites the published API."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ["TARN_BINARY"]).parent
FOLDERS = ["client/python", "docs", "examples", "helm", "proto", "scripts", "tests/servers"]
PUBLISHED = "proto/published.binpb"
FORCE = "  bool force = 2;\n"
ADDED = "  bool added_for_a_test = 1000;\n"


def run(*command, env=None, cwd=None):
    variables = os.environ | (env or {})
    return subprocess.run(command, env=variables, cwd=cwd, capture_output=True, text=True)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def copy_repository(copy):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ("Cargo.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    # Git's own variables, as under a hook, would lead these to the real repository.
    git = ["env", "-i", f"PATH={os.environ['PATH']}", "git", "-C", copy]
    succeed(*git, "init")
    succeed(*git, "add", ".")
    return copy


@pytest.fixture
def copy(tmp_path):
    return copy_repository(tmp_path / "a copy")


def release(copy, binaries=BINARIES):
    pins = str(ROOT / "tests/servers/requirements/python-client.txt")
    # Which of the two reaches the build's own environment depends on pip's version.
    env = {"PIP_CONSTRAINT": pins, "PIP_BUILD_CONSTRAINT": pins}
    return run(copy / "scripts/release", "--binaries", binaries, "--fast", env=env)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A repository that has been released with one more field than was published."""
    folder = tmp_path_factory.mktemp("released")
    copy = copy_repository(folder / "a copy")
    edit(copy / "proto/tarn/v1/catalog.proto", FORCE, FORCE + ADDED)
    (copy / "examples/untracked.env").write_text("TOKEN=private")
    done = release(copy)
    assert done.returncode == 0, done.stderr
    yield copy
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def unpacked(released):
    [archive] = released.glob("dist/*.tar.gz")
    with tarfile.open(archive) as files:
        files.extractall(released.parent, filter="data")
    return released.parent / archive.name.removesuffix(".tar.gz")


def test_the_checksums_cover_the_archive_and_the_wheel(released):
    checked = succeed("sha256sum", "--check", "SHA256SUMS", cwd=released / "dist").splitlines()
    assert sorted(it.rsplit(".", 1)[1] for it in checked) == ["gz: OK", "whl: OK"]


def test_the_archive_gives_a_demo_that_works(unpacked):
    names = {it.name for it in unpacked.iterdir()}
    assert names == {"README.md", "docs", "examples", "tarn", "tarn-worker"}
    assert (unpacked / "examples/flow.yaml").exists()
    assert not (unpacked / "examples/untracked.env").exists()
    succeed(ROOT / "scripts/check-demo", unpacked)


def test_a_demo_without_its_worker_does_not_pass(unpacked):
    alone = unpacked.parent / "alone"
    alone.mkdir()
    os.link(unpacked / "tarn", alone / "tarn")
    done = run(ROOT / "scripts/check-demo", alone)
    assert done.returncode == 1 and "`tarn sql" in done.stderr


PROGRAM = """
from tarn_client import Client, errors

with Client() as tarn:
    tarn.write_table("orders", b"amount\\n30\\n12\\n", format="csv")
    print(*tarn.sql("SELECT sum(amount) AS total FROM orders"))
    print(*(it.asset.full_name for it in tarn.search("column:amount")))
    try:
        tarn.catalog("none")
    except errors.NotFoundError as error:
        print(error.reason)
"""


def test_the_wheel_talks_to_the_archives_server_on_the_oldest_libraries(released, unpacked):
    [wheel], home = released.glob("dist/*.whl"), released.parent / "home"
    succeed(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    python, oldest = home / "venv/bin/python", Path(__file__).with_name("oldest.txt")
    pip = [sys.executable, "-m", "pip", "--python", python]
    succeed(*pip, "install", "--no-compile", "--constraint", oldest, wheel)

    serve, env = [unpacked / "tarn", "serve", "--listen=127.0.0.1:0"], {"HOME": str(home)}
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            env["TARN_URL"] = server.stdout.readline().split()[-1]
            output = subprocess.check_output([python, "-c", PROGRAM], env=env, text=True)
        finally:
            server.terminate()
    assert output.splitlines() == ["{'total': 42}", "General.default.orders", "NOT_FOUND"]


def test_a_field_is_guarded_once_it_has_been_released(released, copy):
    shutil.copy(released / PUBLISHED, copy / PUBLISHED)
    done = run(copy / "scripts/check-api")
    assert done.returncode == 1 and "added_for_a_test" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (FORCE, "", '"force" on message "DeleteCatalogRequest" was deleted'),
        (FORCE, "  string force = 2;\n", "changed type"),
        ("rpc TestCatalog(", "rpc TryCatalog(", 'RPC "TestCatalog"'),
    ],
)
def test_a_break_stops_the_check_and_the_release(copy, old, new, named):
    edit(copy / "proto/tarn/v1/catalog.proto", old, new)
    for done in (run(copy / "scripts/check-api", "--publish"), release(copy)):
        assert done.returncode == 1 and named in done.stderr
    assert (copy / PUBLISHED).read_bytes() == (ROOT / PUBLISHED).read_bytes()
    assert not (copy / "dist").exists()


def test_a_missing_baseline_does_not_pass(copy):
    (copy / PUBLISHED).unlink()
    assert run(copy / "scripts/check-api", "--publish").returncode == 1
    assert not (copy / PUBLISHED).exists()


def test_missing_binaries_and_versions_that_differ_stop_a_release(copy, tmp_path):
    assert "has no tarn" in release(copy, tmp_path).stderr
    edit(copy / "helm/tarn/Chart.yaml", "appVersion: ", "appVersion: 9")
    done = release(copy)
    assert done.returncode == 1 and "helm/tarn/Chart.yaml needs: appVersion" in done.stderr
