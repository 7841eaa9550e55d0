//! What happens to an object does not lose its tags, or pass them to another.

use tarn_test_support::unity::Fault;

use super::{NOTHING, add, lake_with, objects_of, tags_of};
use crate::discovery::{NO_RETRIES, items, lists_tables};

const BOTH: [&str; 2] = ["gold", "pii on mail"];

#[tokio::test]
async fn tags_follow_a_rename_survive_a_rebuild_and_stay_on_a_tombstone() {
    let lake = lake_with(&["c.s.people", "c.s.a", "c.s.b", "c.s.c"]).await;
    let tarn = &lake.tarn;
    tarn.json("tag attach gold c.s.people").await;
    tarn.json("tag attach pii c.s.people --column mail").await;

    lake.unity.rename_table("c.s.people", "c.s.persons");
    add(&lake, "c.s.people");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(objects_of(tarn, "pii").await, ["c.s.persons mail"]);
    assert_eq!(tags_of(tarn, "c.s.people").await, NOTHING);

    lake.unity.remove("table", "c.s.persons");
    lake.unity.table("c.s.persons", &[("mail", "string"), ("id", "int")]);
    let run = lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(lake.changes_of(&run).await, ["REPLACED table c.s.persons"]);
    assert_eq!(tags_of(tarn, "c.s.persons").await, BOTH);

    lake.unity.remove("table", "c.s.persons");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(objects_of(tarn, "gold").await, NOTHING);
    assert_eq!(items(&tarn.json("tag objects gold --removed").await).len(), 1);
    add(&lake, "c.s.persons");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(tags_of(tarn, "c.s.persons").await, BOTH);

    lake.unity.table("c.s.persons", &[("id", "int")]);
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(objects_of(tarn, "pii").await, NOTHING);
}

#[tokio::test]
async fn an_outage_and_unread_columns_cost_no_tags() {
    let tables: Vec<String> = (1..=5).flat_map(|n| [format!("c.s1.t{n}"), format!("c.s2.t{n}")]).collect();
    let lake = lake_with(&tables.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let tarn = &lake.tarn;
    tarn.json(&format!("tag attach gold {}", tables.join(" "))).await;
    tarn.json("tag attach pii c.s2.t5 --column mail").await;
    let mut expected = objects_of(tarn, "gold").await;
    assert_eq!(expected.len(), 10);

    lake.unity.remove("table", "c.s1.t5");
    lake.unity.intercept(|seen| {
        (lists_tables(seen, "s2") && !seen.param("page_token").is_empty()).then(Fault::unavailable)
    });
    lake.ingest(&["page_size: 2", NO_RETRIES], 3).await;
    expected.retain(|table| table != "c.s1.t5");
    assert_eq!(objects_of(tarn, "gold").await, expected);

    lake.unity.heal();
    lake.ingest(&["include_columns: false", NO_RETRIES], 0).await;
    assert_eq!(tags_of(tarn, "c.s2.t5").await, BOTH);
}

#[tokio::test]
async fn a_table_that_is_renamed_onto_a_dropped_name_gets_its_tags_by_column_name() {
    let lake = lake_with(&["c.s.pay", "c.s.a", "c.s.b"]).await;
    let tarn = &lake.tarn;
    tarn.json("tag attach gold c.s.pay").await;
    tarn.json("tag attach pii c.s.pay --column mail").await;

    lake.unity.remove("table", "c.s.pay");
    lake.unity.table("c.s.stage", &[("mail", "string"), ("id", "int")]);
    lake.ingest(&[NO_RETRIES], 0).await;
    tarn.json("tag attach gold c.s.stage").await;

    lake.unity.rename_table("c.s.stage", "c.s.pay");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(tags_of(tarn, "c.s.pay").await, BOTH);
    assert_eq!(objects_of(tarn, "pii").await, ["c.s.pay mail"]);
}

#[tokio::test]
async fn a_table_that_moves_to_another_schema_keeps_only_its_own_tags() {
    let lake = lake_with(&["c.z.t"]).await;
    let tarn = &lake.tarn;
    tarn.json("tag attach gold c.z").await;
    tarn.json("tag attach pii c.z.t").await;

    lake.unity.rename_table("c.z.t", "c.z2.t");
    lake.unity.remove("schema", "c.z");
    add(&lake, "c.z.other");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(tags_of(tarn, "c.z2.t").await, ["pii"]);
    assert_eq!(tags_of(tarn, "c.z.other").await, ["gold from c.z"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_renamed_schema_takes_its_tags_and_denials_along() {
    let (tarn, url) =
        (crate::start().await, tarn_test_support::RealServer::shared("postgres").new_database().await);
    let ingestion = format!("name: pg\nruns:\n  - postgres: {{catalog: pg, url: \"{url}\"}}\n");
    tarn_test_support::run_sql(&url, "CREATE SCHEMA z; CREATE TABLE z.t (id int)").await;
    tarn.ingest(&ingestion, 0).await;
    tarn.json("tag create gold").await;
    tarn.json("tag attach gold pg.z").await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "pg").await;
    ann.deny("USE_SCHEMA", "pg.z").await;

    let rename = "ALTER SCHEMA z RENAME TO vault; CREATE SCHEMA z; CREATE TABLE z.t (other int)";
    tarn_test_support::run_sql(&url, rename).await;
    let plan = tarn.json("ingestion preview pg").await;
    let run = tarn.ingest(&ingestion, 0).await;
    let diff = tarn.json(&format!("run diff {}", run["name"].as_str().unwrap())).await;
    for diffs in [&plan["plan"], &diff] {
        let line = |it: &serde_json::Value| {
            format!("{} {}", it["change"]["type"], it["change"]["full_name"]).replace('"', "")
        };
        let lines: Vec<String> = diffs.as_array().unwrap().iter().map(line).collect();
        assert_eq!(
            lines,
            ["CHANGE_TYPE_RENAMED pg.vault", "CHANGE_TYPE_ADDED pg.z", "CHANGE_TYPE_ADDED pg.z.t"]
        );
    }
    assert_eq!(tags_of(&tarn, "pg.vault.t").await, ["gold from pg.vault"]);
    assert_eq!(tags_of(&tarn, "pg.z.t").await.len(), 0);
    assert_eq!(ann.export().await.names(), ["pg", "pg.z.t"]);
    assert_eq!(tarn.json("search schema:vault").await["total_size"], 1);
    assert_eq!(tarn.json("schema get pg.vault --indexed").await["full_name"], "pg.vault");
}
