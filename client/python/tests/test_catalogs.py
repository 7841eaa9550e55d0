"""Catalogs, the index and runs."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from servers import Server

from tarn_client import errors, names, v1

AWKWARD = "größe.v2 `100%`/~"


def test_catalogs_and_schemas_come_and_go(tarn):
    tarn.create_catalog("my.lake", "tarn", comment="Ours")
    assert tarn.catalog("my.lake").comment == "Ours"
    assert tarn.create_catalog("models", type="model").type == v1.CATALOG_TYPE_MODEL
    created = tarn.create_schema(["my.lake", "raw data"], properties={"tier": "bronze"})
    assert tarn.schema(created.full_name).properties["tier"] == "bronze"
    assert created.name in [it.name for it in tarn.schemas("my.lake")]
    tarn.delete_schema(created.name)
    tarn.delete_catalog("my.lake", force=True)
    assert [names.last_part(it.name) for it in tarn.catalogs()] == ["models"]


def test_a_catalog_can_use_a_saved_connection(tarn, shop):
    connection = v1.Connection(provider="sqlite", properties=shop.source.properties)
    tarn.api.create_connection(parent=tarn.names.metalake, connection_id="c", connection=connection)
    tarn.create_catalog("again", connection="c")
    assert [it.full_name for it in tarn.schemas("again")] == ["again.main"]


def test_names_are_spelled_as_the_server_spells_them(tarn, shop):
    parts = ["shop", "main", AWKWARD]
    asset = tarn.asset(parts)
    assert (asset.name, asset.full_name) == (tarn.names.asset(parts), names.join(*parts))
    assert tarn.lineage(parts).nodes[0].asset.name == asset.name


def test_live_reads_ask_the_source_and_indexed_ones_do_not(tarn, shop):
    shop.execute("DROP VIEW big_orders")
    assert list(tarn.assets("shop.main", "view")) == []
    assert [it.short_name for it in tarn.assets("shop.main", "view", indexed=True)] == [
        "big_orders"
    ]
    assert tarn.asset("shop.main.big_orders", indexed=True).kind == v1.ASSET_KIND_VIEW
    with pytest.raises(ValueError, match="'views' is not one of"):
        tarn.assets("shop.main", "views")


def test_search_goes_past_the_first_page(tarn, shop):
    shop.execute(";".join(f"CREATE TABLE extra_{it} (email TEXT)" for it in range(120)))
    tarn.ingest("nightly")
    results = tarn.search("column:email", facets=True)
    assert len({it.asset.full_name for it in results}) == results.first_page.total_size == 121
    assert "kind" in [it.field for it in results.first_page.facets]


def test_lineage_and_impact(tarn, shop):
    lineage = tarn.lineage("shop.main.big_orders", "upstream", column="amount")
    assert [(it.asset.full_name, it.columns) for it in lineage.nodes[1:]] == [
        ("shop.main.orders", ["total"])
    ]
    assert not tarn.lineage("shop.main.big_orders", "downstream").edges
    affected = {it.asset.full_name for it in tarn.impact("shop.main.customers").assets}
    assert "shop.main.orders" in affected


def test_history_and_reading_the_past(tarn, shop):
    before = datetime.now(timezone.utc)
    shop.execute("ALTER TABLE customers DROP COLUMN email")
    assert tarn.ingest("nightly").counts.updated == 1
    newest, _ = tarn.history("shop.main.customers")
    assert newest.breaking and newest.differences[0].column_path == ["email"]
    assert len(tarn.asset("shop.main.customers", as_of=before).columns) == 2
    with pytest.raises(ValueError, match="needs a time zone"):
        tarn.asset("shop.main.customers", as_of=datetime.now())


def test_new_sources_leave_the_rest_of_an_ingestion(tarn, shop):
    saved = tarn.api.get_ingestion(name=tarn.names.of("ingestions", "nightly"))
    saved.comment, saved.label = "Every night", "sales"
    tarn.api.update_ingestion(ingestion=saved)
    shop.source.tags.append("gold")
    tarn.ingest("nightly", shop.source)
    saved = tarn.api.get_ingestion(name=saved.name)
    assert (saved.comment, saved.label) == ("Every night", "sales")
    assert [it.tags for it in saved.sources] == [["gold"]]


def test_a_run_that_does_only_part_of_its_work_raises(tarn, shop, tmp_path):
    (tmp_path / "junk.db").write_text("not a database" * 100)
    junk = v1.IngestionSource(
        provider="sqlite", catalog="junk", properties={"path": str(tmp_path / "junk.db")}
    )
    with pytest.raises(errors.RunError, match="ended as partial") as raised:
        tarn.ingest("nightly", shop.source, junk)
    run = pickle.loads(pickle.dumps(raised.value)).run
    assert tarn.wait(names.last_part(run.name), check=False).state == v1.RUN_STATE_PARTIAL


def start_stalled_run(client, port):
    source = v1.IngestionSource(
        provider="unitycatalog", properties={"host": f"http://127.0.0.1:{port}"}
    )
    with pytest.raises(TimeoutError, match=r"has not ended after 0\.2 s"):
        client.ingest("stalled", source, timeout=0.2)
    [run] = client.api.list_runs(parent=client.names.metalake)
    return run


def test_following_goes_on_when_the_server_restarts(tmp_path, silent_port):
    with Server(tmp_path) as server, server.client() as client, server.client() as other:
        run = start_stalled_run(client, silent_port)
        with client.watch_run(run) as updates, client.watch_changes() as changes:
            client.create_catalog("before", "tarn")
            assert next(it for it in changes if it.kind == "catalog").full_name == "before"
            server.stop()
            server.start()
            other.create_catalog("after", "tarn")
            other.api.cancel_run(name=run.name)
            assert next(it for it in changes if it.kind == "catalog").full_name == "after"
            assert list(updates)[-1].state == v1.RUN_STATE_CANCELLED


def test_following_gives_up_on_a_server_that_stays_away(tmp_path, monkeypatch):
    monkeypatch.setattr("tarn_client._following.PATIENCE_SECONDS", 0.1)
    with Server(tmp_path) as server, server.client() as client:
        changes = client.watch_changes()
        server.kill()
        with pytest.raises(errors.UnreachableError):
            next(changes)


def test_another_thread_can_end_a_waiting_loop(tarn):
    changes, has_begun = tarn.watch_changes(after_sequence=0), threading.Event()
    with ThreadPoolExecutor() as pool, changes:
        loop = pool.submit(lambda: [(it.kind, has_begun.set())[0] for it in changes])
        assert has_begun.wait(30)
    assert loop.result() == ["metalake"]
