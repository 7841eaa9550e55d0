"""The generated methods, and what they share: requests, pages and errors."""

import inspect
import pickle
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from google.protobuf import json_format
from launcher.instance import free_ports

import tarn_client
from tarn_client import Client, Stream, errors, v1
from tarn_client.api import Api

PROTOS = Path(__file__).parents[3] / "proto/tarn/v1"
RPCS = [
    it for file in PROTOS.glob("*.proto") for it in re.findall(r"  rpc (\w+)", file.read_text())
]


def test_every_rpc_has_a_method_that_reaches_it(server):
    methods = {name.replace("_", ""): it for name, it in vars(Api).items() if name[0] != "_"}
    assert set(methods) == {it.lower() for it in RPCS}

    # Each request is empty, so most are refused, but by the RPC itself.
    reasons = set()
    with server.client() as client:
        for method in methods.values():
            source = [b""] if "source" in inspect.signature(method).parameters else []
            try:
                if isinstance(reply := method(client.api, *source), Stream):
                    next(reply)
            except errors.TarnError as error:
                reasons.add((type(error), error.reason))
    refusal = errors.InvalidArgumentError
    assert reasons == {(refusal, "INVALID_ARGUMENT"), (refusal, "INVALID_NAME")}


def test_only_the_documented_modules_are_public():
    modules = {it.name for it in pkgutil.iter_modules(tarn_client.__path__)}
    assert {it for it in modules if it[0] != "_"} == {"api", "errors", "names", "v1"}


def test_fields_replace_those_of_a_request_and_leave_it_unchanged(tarn):
    request = v1.CreateTagRequest(parent=tarn.names.metalake, tag_id="a", tag=v1.Tag(comment="c"))
    tag = tarn.api.create_tag(request, tag_id="b", tag=v1.Tag(properties={"k": "v"}))
    assert (tag.name, tag.comment) == (tarn.names.of("tags", "b"), "")
    assert tarn.api.create_tag(request).comment == "c"
    assert tarn.api.delete_tag(name=tag.name) is None


def test_slips_are_type_errors(tarn):
    with pytest.raises(TypeError, match="expected a GetCatalogRequest or its fields by name"):
        tarn.api.get_catalog("shop")
    with pytest.raises(TypeError, match="key_columns takes a list"):
        tarn.api.write_table(b"", key_columns="id")


def test_pages_are_fetched_as_a_loop_reaches_them(tarn):
    def create(name):
        tarn.api.create_tag(parent=tarn.names.metalake, tag_id=name, tag=v1.Tag())

    for name in "abcd":
        create(name)
    tags = tarn.api.list_tags(parent=tarn.names.metalake, page_size=2)
    create("e")
    assert [it.name[-1] for it in tags] == list("abcde")
    assert [len(page.tags) for page in tags.pages()] == [2, 2, 1]


def test_a_field_called_from_has_an_underscore_but_not_in_json(tarn, shop):
    first, second = (tarn.names.asset(f"shop.main.{it}") for it in ("customers", "orders"))
    edge = tarn.api.create_edge(
        from_=first, to=second, columns=[v1.ColumnEdge(from_="id", to="id")]
    )
    assert edge.from_.full_name == "shop.main.customers"
    assert json_format.MessageToDict(edge)["columns"] == [{"from": "id", "to": "id"}]
    assert pickle.loads(pickle.dumps(edge)) == edge


def test_an_error_has_its_class_reason_and_request_id(tarn):
    catalog = tarn.create_catalog("lake", "tarn")
    cases = [
        (errors.NotFoundError, "NOT_FOUND", lambda: tarn.catalog("none")),
        (errors.AlreadyExistsError, "ALREADY_EXISTS", lambda: tarn.create_catalog("lake", "tarn")),
        (errors.FailedPreconditionError, "CATALOG_IN_USE", lambda: tarn.delete_catalog("lake")),
        (
            errors.AbortedError,
            "ETAG_MISMATCH",
            lambda: tarn.api.delete_catalog(name=catalog.name, etag="0", force=True),
        ),
    ]
    for kind, reason, call in cases:
        with pytest.raises(kind) as raised:
            call()
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.reason, str(error)) == (reason, f"{error.message} ({reason})")
        assert error.request_id


def test_each_code_has_a_class():
    codes = {it.code for it in errors.TarnError.__subclasses__()}
    assert codes == set(grpc.StatusCode) - {grpc.StatusCode.OK}


def test_a_wrong_request_names_its_fields(tarn):
    source = v1.IngestionSource(catalog="shop", filter=v1.Filter(include=["ok", "("]))
    with pytest.raises(errors.InvalidArgumentError) as raised:
        tarn.ingest("nightly", source)
    assert "sources[0].filter.include[1]" in [it.field for it in raised.value.violations]


def test_a_source_that_is_down_differs_from_a_server_that_is(tarn):
    url = f"http://127.0.0.1:{free_ports(1)[0]}"
    with Client(url, token="t") as client, pytest.raises(errors.UnreachableError, match=url):
        client.catalogs()
    tarn.create_catalog("unity", "unitycatalog", {"host": url})
    with pytest.raises(errors.UnavailableError, match="SOURCE_UNAVAILABLE") as raised:
        tarn.schemas("unity")
    assert not isinstance(raised.value, errors.UnreachableError)


def test_a_call_has_the_clients_time_limit(silent_port):
    client = Client(f"http://127.0.0.1:{silent_port}", token="t")
    with client, pytest.raises(errors.DeadlineExceededError):
        client.with_timeout(0.1).catalogs()


PROGRAM = """
from tarn_client import Client, v1

tarn = Client()
names: list[str] = [it.full_name for it in tarn.assets("a.b", "view")]
total: int = tarn.search("x").first_page.total_size
for reply in tarn.api.export_index(parent=tarn.names.metalake):
    names.append(reply.edges[0].from_.full_name)
tarn.api.write_table("a.csv", mode=v1.WRITE_MODE_APPEND, key_columns=["id"])
tarn.api.get_catalog(nam="x")  # wrong
tarn.api.list_assets(kind=v1.VIEW_LIVE)  # wrong
tarn.assets("a.b", "tables")  # wrong
[it.title for it in tarn.api.list_tags()]  # wrong
total = next(tarn.watch_changes()).full_name  # wrong
"""


def test_a_type_checker_finds_a_users_mistakes_and_nothing_else(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    mypy = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    report = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True).stdout
    wrong = [str(at) for at, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")]
    assert re.findall(r"^\S+?:(\d+): error", report, re.MULTILINE) == wrong, report
