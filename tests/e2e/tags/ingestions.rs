//! An ingestion's tags are the same tags, and it touches only its own attachments.

use serde_json::json;

use super::{NOTHING, lake_with, objects_of, tags_of};
use crate::discovery::file;

#[tokio::test]
async fn a_run_keeps_its_own_tags_in_step_and_leaves_those_of_people() {
    let lake = lake_with(&["c.s.a", "c.s.b"]).await;
    let tarn = &lake.tarn;
    lake.ingest_as("narrow", &["tags: [gold, 'in:${catalog}']", r"filter: {exclude: ['\.b$']}"], 0).await;
    assert_eq!(
        tarn.json("tag get in:c").await["name"].as_str().map(tarn_proto::names::last_part).unwrap(),
        "in:c"
    );
    assert_eq!(tags_of(tarn, "c.s.a").await, ["gold", "in:c"]);
    assert_eq!(tags_of(tarn, "c.s.b").await, NOTHING);

    for refused in ["rename gold silver", "delete gold", "detach gold c.s.a"] {
        tarn.run(&format!("tag {refused}")).await.exits(1).saying("an ingestion");
    }
    tarn.json("tag attach gold c.s.a").await;
    let gold = tarn.json("tag list c.s.a").await[0].take();
    assert_eq!([&gold["by_person"], &gold["by_ingestion"]], [&json!(true); 2]);

    lake.ingest_as("narrow", &["tags: [pii]", r"filter: {exclude: ['\.b$']}"], 0).await;
    assert_eq!(objects_of(tarn, "gold").await, ["c.s.a"]);
    assert_eq!(objects_of(tarn, "pii").await, ["c", "c.s.a"]);
    tarn.json("tag delete in:c").await;

    tarn.json("ingestion delete narrow").await;
    assert_eq!(tags_of(tarn, "c.s.a").await, ["gold"]);
    tarn.json("tag delete pii").await;
}

#[tokio::test]
async fn an_ingestion_gives_only_tags_that_its_author_may_apply() {
    let lake = lake_with(&["c.s.a"]).await;
    let ann = lake.tarn.user("ann").await;
    ann.grant("CREATE_INGESTION,CREATE_CONNECTION,CREATE_CATALOG,CREATE_TAG", "metalake").await;
    let giving = |tags: &str| file("own", &lake.unity, &["catalog_prefix: own_", tags]);
    for refused in ["tags: [gold]", "tags: ['${catalog}']"] {
        ann.ingest_with(&giving(refused), &[]).await.exits(1).saying("APPLY_TAG");
    }
    ann.ingest(&giving("tags: [mine]"), 0).await;
    ann.json("tag update mine --comment hers").await;
    assert_eq!(objects_of(&lake.tarn, "mine").await, ["own_c", "own_c.s.a"]);
}
