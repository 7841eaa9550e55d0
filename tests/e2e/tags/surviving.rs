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
async fn the_tags_of_a_schema_stay_with_its_name_while_its_tables_keep_their_own() {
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
