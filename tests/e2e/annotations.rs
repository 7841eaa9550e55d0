//! What people add to the index, and that no run takes it away.

use serde_json::{Value, json};
use tarn_test_support::{
    RealServer, Refusal, Tarn, run_sql,
    unity::{FakeUnity, Fault, Flavor},
};

use crate::start;

const PEOPLE: &str = "metalakes/default/catalogs/c/schemas/s/tables/people/annotations";

fn config(unity: &FakeUnity, more: &str) -> String {
    format!("name: lake\nruns:\n  - unitycatalog: {{host: \"{}\", max_retries: 0, {more}}}\n", unity.url())
}

/// A server that has discovered `c.s.people` and `c.s.sibling`, both with the comment `v1`.
async fn discovered() -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    for name in ["c.s.people", "c.s.sibling"] {
        unity.table(name, &[("id", "int"), ("mail", "string")]);
        unity.put("table", name, json!({"comment": "v1"}));
    }
    tarn.ingest(&config(&unity, ""), 0).await;
    (tarn, unity)
}

async fn indexed(tarn: &Tarn, name: &str) -> Value {
    tarn.json(&format!("asset get {name} --indexed")).await
}

async fn update(tarn: &Tarn, mut annotations: Value) -> Result<Value, Refusal> {
    annotations["name"] = json!(PEOPLE);
    tarn.call("AnnotationService/UpdateAnnotations", json!({"annotations": annotations})).await
}

async fn found(tarn: &Tarn, word: &str) -> Vec<String> {
    let reply = tarn.json(&format!("search {word}")).await;
    let results = reply["results"].as_array().unwrap();
    results.iter().map(|result| result["asset"]["full_name"].as_str().unwrap().to_owned()).collect()
}

async fn logged_edits(tarn: &Tarn) -> usize {
    let log = tarn.json("change list").await;
    log.as_array().unwrap().iter().filter(|change| change["type"] == "CHANGE_TYPE_ANNOTATED").count()
}

#[tokio::test]
async fn a_run_never_overwrites_a_description() {
    let (tarn, unity) = discovered().await;
    let written = tarn.json("annotation set c.s.people curated").await;
    for name in ["c.s.people", "c.s.sibling"] {
        unity.put("table", name, json!({"comment": "v2"}));
    }
    tarn.ingest(&config(&unity, ""), 0).await;

    let people = indexed(&tarn, "c.s.people").await;
    assert_eq!(people["index"]["description"], "curated");
    assert_eq!(people["comment"], "v2");
    assert_eq!(tarn.json("annotation get c.s.people").await["etag"], written["etag"]);
    assert_eq!(tarn.export().await.asset("c.s.people")["description"], "curated");
    let sibling = indexed(&tarn, "c.s.sibling").await;
    assert_eq!(sibling["index"]["description"], "");
    assert_eq!(sibling["comment"], "v2");

    let cleared = tarn.json("annotation clear c.s.people").await;
    assert_eq!(cleared["description"], "");
    assert_eq!(cleared["comment"], "v2");
}

#[tokio::test]
async fn annotations_outlast_an_outage_a_filter_and_a_removal() {
    let (tarn, unity) = discovered().await;
    tarn.run("annotation set c.s.people curated").await.exits(0);
    tarn.run("annotation set c.s.people private --column mail").await.exits(0);
    tarn.run("annotation link c.s.people wiki https://wiki.example/people").await.exits(0);
    let before = indexed(&tarn, "c.s.people").await["index"].clone();
    assert_eq!(before["column_descriptions"], json!({"mail": "private"}));

    unity.intercept(|seen| (seen.path == "tables").then(Fault::unavailable));
    tarn.ingest(&config(&unity, ""), 3).await;
    unity.heal();
    tarn.ingest(&config(&unity, "filter: {exclude: [people]}"), 0).await;
    assert_eq!(tarn.json("annotation get c.s.people").await["object"]["state"], "INDEX_STATE_OUT_OF_SCOPE");
    tarn.ingest(&config(&unity, ""), 0).await;
    unity.remove("table", "c.s.people");
    tarn.ingest(&config(&unity, ""), 0).await;
    let tombstone = tarn.json("annotation get c.s.people").await;
    assert_eq!(tombstone["object"]["state"], "INDEX_STATE_REMOVED");
    assert_eq!(tombstone["description"], "curated");
    assert_eq!(found(&tarn, "curated").await.len(), 0);

    unity.table("c.s.people", &[("mail", "string"), ("id", "int")]);
    tarn.ingest(&config(&unity, ""), 0).await;
    let after = indexed(&tarn, "c.s.people").await["index"].clone();
    for key in ["id", "description", "column_descriptions", "external_links"] {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert_eq!(found(&tarn, "curated").await, ["c.s.people"]);
}

#[tokio::test]
async fn a_dropped_column_returns_with_its_id_description_and_tags() {
    let (tarn, unity) = discovered().await;
    tarn.run("annotation set c.s.people private --column mail").await.exits(0);
    tarn.run("tag create pii").await.exits(0);
    tarn.run("tag attach pii c.s.people --column mail").await.exits(0);
    let before = indexed(&tarn, "c.s.people").await;
    for columns in [&[("id", "int")][..], &[("id", "int"), ("age", "int")][..]] {
        unity.table("c.s.people", columns);
        tarn.ingest(&config(&unity, ""), 0).await;
        assert_eq!(tarn.json("annotation set c.s.people edited").await["column_descriptions"], json!({}));
        assert_eq!(found(&tarn, "private").await.len(), 0);
        assert_eq!(tarn.json("tag objects pii").await, json!([]));
    }

    unity.table("c.s.people", &[("id", "int"), ("mail", "string")]);
    tarn.ingest(&config(&unity, ""), 0).await;
    let after = indexed(&tarn, "c.s.people").await;
    assert_eq!(after["columns"], before["columns"]);
    assert_eq!(after["index"]["column_descriptions"], json!({"mail": "private"}));
    assert_eq!(found(&tarn, "private").await, ["c.s.people"]);
    assert_eq!(tarn.json("tag objects pii").await[0]["column"], "mail");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn descriptions_follow_renames_and_the_old_name_inherits_nothing() {
    let (tarn, url) = (start().await, RealServer::shared("postgres").new_database().await);
    let yaml = format!("name: shop\nruns:\n  - postgres: {{catalog: shop, url: \"{url}\"}}\n");
    run_sql(&url, "CREATE TABLE people (id int, mail text)").await;
    tarn.ingest(&yaml, 0).await;
    tarn.run("annotation set shop.public.people curated").await.exits(0);
    tarn.run("annotation set shop.public.people private --column mail").await.exits(0);

    let renames = "ALTER TABLE people RENAME mail TO email; ALTER TABLE people RENAME TO persons;
        CREATE TABLE people (id int, mail text)";
    run_sql(&url, renames).await;
    tarn.ingest(&yaml, 0).await;
    let persons = tarn.json("annotation get shop.public.persons").await;
    assert_eq!(persons["description"], "curated");
    assert_eq!(persons["column_descriptions"], json!({"email": "private"}));
    let people = tarn.json("annotation get shop.public.people").await;
    assert_eq!(people["description"], "");
    assert_eq!(people["column_descriptions"], json!({}));
}

#[tokio::test]
async fn an_update_changes_only_what_it_names_and_is_logged_once() {
    let (tarn, _unity) = discovered().await;
    let first =
        update(&tarn, json!({"description": "one", "column_descriptions": {"id": "key"}})).await.unwrap();
    let second = update(&tarn, json!({"column_descriptions": {"mail": "private"}})).await.unwrap();
    assert_eq!(second["description"], "one");
    assert_eq!(second["column_descriptions"], json!({"id": "key", "mail": "private"}));
    assert_eq!(second["audit"]["updater"], "admin");

    assert_eq!(update(&tarn, json!({"description": "one"})).await.unwrap()["etag"], second["etag"]);
    let stale = update(&tarn, json!({"description": "two", "etag": first["etag"]})).await.unwrap_err();
    assert_eq!((stale.status.as_str(), stale.reason.as_str()), ("ABORTED", "ETAG_MISMATCH"));
    assert_eq!(logged_edits(&tarn).await, 2);

    let fewer = tarn.json("annotation clear c.s.people --column id").await;
    assert_eq!(fewer["column_descriptions"], json!({"mail": "private"}));
    let empty = tarn.json("annotation clear c.s.people --all").await;
    assert_eq!(empty["description"], "");
    assert_eq!(empty["column_descriptions"], json!({}));
    assert_eq!(found(&tarn, "private").await.len(), 0);
}

#[tokio::test]
async fn links_stand_beside_those_of_the_ingestion() {
    let (tarn, unity) = discovered().await;
    tarn.ingest(&config(&unity, "external_links: [{name: team, url: 'https://team.example'}]"), 0).await;
    tarn.run("annotation link c.s.people wiki https://wiki.example/old").await.exits(0);
    tarn.run("annotation link c.s.people wiki https://wiki.example/new").await.exits(0);
    let people = indexed(&tarn, "c.s.people").await;
    let links = people["index"]["external_links"].as_array().unwrap();
    let urls: Vec<&str> = links.iter().map(|link| link["url"].as_str().unwrap()).collect();
    assert_eq!(urls, ["https://team.example", "https://wiki.example/new"]);

    tarn.run("annotation unlink c.s.people team").await.exits(1).saying("a link called team");
    assert_eq!(tarn.json("annotation unlink c.s.people wiki").await["external_links"], json!([]));
}

#[tokio::test]
async fn schemas_catalogs_and_awkward_columns_can_be_described_and_the_text_stays_text() {
    let (tarn, unity) = discovered().await;
    unity.table("c.s.people", &[("a.b`c", "int")]);
    tarn.ingest(&config(&unity, ""), 0).await;
    tarn.run("annotation set c whole").await.exits(0);
    tarn.run("annotation set c.s part").await.exits(0);
    assert_eq!(tarn.export().await.asset("c")["description"], "whole");
    assert_eq!(tarn.json("schema get c.s --indexed").await["index"]["description"], "part");

    tarn.cli(&["annotation", "set", "c.s.people", "odd\u{1b}[2J", "--column", "a.b`c"]).await.exits(0);
    let people = indexed(&tarn, "c.s.people").await;
    assert_eq!(people["index"]["column_descriptions"], json!({"a.b`c": "odd\u{1b}[2J"}));
    for line in ["annotation get c.s.people", "asset get c.s.people --indexed"] {
        let shown = tarn.run(line).await.exits(0).stdout;
        assert!(shown.contains("odd\u{fffd}[2J"), "{shown}");
    }
}

#[tokio::test]
async fn bad_edits_are_refused_with_their_cause_and_change_nothing() {
    let (tarn, _unity) = discovered().await;
    tarn.run("annotation set c.s.nobody text").await.exits(1).saying("not in the index");
    let link = json!({"name": "wiki", "url": "https://wiki.example"});
    let huge_url = format!("https://wiki.example/{}", "x".repeat(1 << 20));
    for (given, cause) in [
        (json!({"description": "fine", "column_descriptions": {"nope": "text"}}), "has no column nope"),
        (json!({"description": "x".repeat(65_537)}), "at most 64 KiB"),
        (json!({"external_links": [{"name": "wiki", "url": "ftp://wiki.example"}]}), "must start with http"),
        (json!({"external_links": vec![link; 101]}), "at most 100 links"),
        (json!({"external_links": [{"name": "wiki", "url": huge_url}]}), "at most 1 MiB"),
    ] {
        let refusal = update(&tarn, given).await.unwrap_err();
        assert_eq!(refusal.status, "INVALID_ARGUMENT");
        assert!(refusal.message.contains(cause), "{refusal:?}");
    }
    assert_eq!(tarn.json("annotation get c.s.people").await["description"], "");
    assert_eq!(logged_edits(&tarn).await, 0);
}

#[tokio::test]
async fn a_declared_asset_survives_runs_until_it_is_withdrawn() {
    let (tarn, unity) = discovered().await;
    tarn.cli(&["asset", "declare", "c.partners.feed", "--column", "sku string"]).await.exits(0);
    tarn.run("annotation set c.partners.feed stocked --column sku").await.exits(0);
    tarn.ingest(&config(&unity, ""), 0).await;
    assert_eq!(indexed(&tarn, "c.partners.feed").await["index"]["declared"], json!(true));
    assert_eq!(found(&tarn, "stocked").await, ["c.partners.feed"]);
    assert!(!unity.has("schema", "c.partners"));

    tarn.run("asset undeclare c.partners.feed").await.exits(0);
    assert_eq!(tarn.export().await.names(), ["c", "c.s.people", "c.s.sibling"]);
    tarn.run("schema get c.partners --indexed").await.exits(1).saying("not in the index");
    let tombstone = tarn.json("annotation get c.partners.feed").await;
    assert_eq!(tombstone["column_descriptions"], json!({"sku": "stocked"}));

    tarn.run("asset undeclare c.s.people").await.exits(1).saying("is not declared");
    tarn.run("asset declare nowhere.s.t").await.exits(1).saying("catalog nowhere does not exist");
    tarn.cli(&["asset", "declare", "c.s.t", "--column", "a int", "--column", "a int"])
        .await
        .exits(2)
        .saying("given twice");
}

#[tokio::test]
async fn the_source_defines_a_declared_asset_once_a_run_finds_it() {
    let (tarn, unity) = discovered().await;
    let declared = tarn.json("asset declare c.s.planned --comment soon").await;
    assert_eq!(declared["comment"], "soon");
    unity.table("c.s.planned", &[("id", "int")]);
    unity.put("table", "c.s.planned", json!({"comment": "real"}));
    tarn.ingest(&config(&unity, ""), 0).await;
    assert_eq!(tarn.json("asset declare c.s.planned --comment again").await["comment"], "real");

    tarn.run("asset undeclare c.s.planned").await.exits(0);
    let kept = indexed(&tarn, "c.s.planned").await;
    assert_eq!(kept["index"]["id"], declared["index"]["id"]);
    assert_eq!(kept["index"]["declared"], json!(false));
}

#[tokio::test]
async fn a_reply_without_columns_drops_none_and_is_warned_of() {
    let (tarn, unity) = discovered().await;
    tarn.run("annotation set c.s.people private --column mail").await.exits(0);
    unity.table("c.s.bare", &[]);
    let before = indexed(&tarn, "c.s.people").await;
    let warning = "c.s.people: the source gave no columns, so those last read are kept";
    for columns in [json!([]), Value::Null] {
        unity.put("table", "c.s.people", json!({"columns": columns}));
        for _ in 0..2 {
            assert_eq!(tarn.ingest(&config(&unity, ""), 0).await["warnings"], json!([warning]));
            let after = indexed(&tarn, "c.s.people").await;
            assert_eq!(after["columns"], before["columns"]);
            assert_eq!(after["index"]["column_descriptions"], json!({"mail": "private"}));
        }
    }
    unity.table("c.s.people", &[("id", "int"), ("mail", "string")]);
    assert_eq!(tarn.ingest(&config(&unity, ""), 0).await["warnings"], json!([]));
}

#[tokio::test]
async fn a_confirmed_rename_moves_what_people_added() {
    let (tarn, unity) = discovered().await;
    for line in [
        "annotation set c.s.people curated",
        "annotation set c.s.people private --column mail",
        "annotation link c.s.people wiki https://wiki.example/people",
        "tag create pii",
        "tag attach pii c.s.people --column mail",
        "edge add c.s.people c.s.sibling --column mail=mail",
    ] {
        tarn.run(line).await.exits(0);
    }
    let is_on = async |table: &str| {
        let tagged = tarn.json("tag objects pii --removed").await;
        assert_eq!(tagged.as_array().unwrap().len(), 1, "{tagged}");
        assert_eq!(tagged[0]["object"]["full_name"], table);
        assert_eq!(tagged[0]["column"], "email");
        let export = tarn.export().await;
        assert_eq!(export.edges_of("SOURCE_OF"), [format!("{table} -> c.s.sibling")]);
        let edge = export.edges.iter().find(|edge| edge["type"] == "SOURCE_OF").unwrap();
        assert_eq!(edge["columns"], json!([{"from": "email", "to": "mail"}]));
        assert_eq!(found(&tarn, "private").await, [table]);
    };

    let of_column = "annotation confirm-rename c.s.people --column mail=email";
    tarn.run(of_column).await.exits(1).saying("still has column mail");
    unity.table("c.s.people", &[("id", "int"), ("email", "string")]);
    tarn.ingest(&config(&unity, ""), 0).await;
    tarn.run("annotation confirm-rename c.s.people --column fax=email").await.exits(2).saying("no dropped");
    let moved = tarn.json(of_column).await;
    assert_eq!(moved["column_descriptions"], json!({"email": "private"}));
    assert_eq!(tarn.json(of_column).await["etag"], moved["etag"]);
    is_on("c.s.people").await;

    tarn.run("annotation confirm-rename c.s.people c.s.sibling").await.exits(1).saying("not been removed");
    unity.remove("table", "c.s.people");
    unity.table("c.s.persons", &[("email", "string"), ("id", "int")]);
    tarn.ingest(&config(&unity, ""), 0).await;
    tarn.run("annotation set c.s.persons newer").await.exits(0);
    let moved = tarn.json("annotation confirm-rename c.s.people c.s.persons").await;
    assert_eq!(moved["description"], "newer");
    assert_eq!(moved["column_descriptions"], json!({"email": "private"}));
    assert_eq!(moved["external_links"][0]["name"], "wiki");
    assert_eq!(tarn.json("annotation get c.s.people").await["external_links"], json!([]));
    is_on("c.s.persons").await;
}
