//! Defining tags, and putting them on objects.

use serde_json::json;

use super::{NOTHING, add, lake_with, objects_of, tags_of};
use crate::discovery::NO_RETRIES;

#[tokio::test]
async fn tags_reach_all_beneath_and_follow_their_own_rename_and_deletion() {
    let lake = lake_with(&["c.s.a", "c.s.b", "c.other.t"]).await;
    let tarn = &lake.tarn;
    tarn.json("tag attach gold c c.s.a").await;
    tarn.json("tag attach pii c.s").await;
    assert_eq!(tarn.json("tag attach pii c.s.a c.other.t --column mail").await["attached_count"], 2);
    assert_eq!(tarn.json("tag attach pii c.other.t --column mail").await["attached_count"], 0);

    assert_eq!(tags_of(tarn, "c.s").await, ["gold from c", "pii"]);
    assert_eq!(tags_of(tarn, "c.s.a").await, ["gold", "pii from c.s", "pii on mail"]);
    assert_eq!(tags_of(tarn, "c.s.b").await, ["gold from c", "pii from c.s"]);
    assert_eq!(tags_of(tarn, "c.s.a --column mail").await, ["gold from c.s.a", "pii on mail"]);
    assert_eq!(tags_of(tarn, "c.other.t --column id").await, ["gold from c"]);
    assert_eq!(objects_of(tarn, "pii").await, ["c.other.t mail", "c.s", "c.s.a mail"]);

    let name = "metalakes/default/catalogs/c/schemas/s/tables/a";
    let mut request = json!({"name": name, "page_size": 2});
    request["page_token"] =
        tarn.call("TagService/ListObjectTags", request.clone()).await.unwrap()["next_page_token"].take();
    let rest = tarn.call("TagService/ListObjectTags", request).await.unwrap();
    assert_eq!(super::applied(&rest["tags"]), ["pii on mail"]);

    let etag = tarn.json("tag get pii").await["etag"].take();
    let changed = tarn.json("tag update pii --comment people -p law=gdpr").await;
    assert_eq!([&changed["comment"], &changed["properties"]], [&json!("people"), &json!({"law": "gdpr"})]);
    tarn.cli(&["tag", "delete", "pii", "--etag", etag.as_str().unwrap()])
        .await
        .exits(1)
        .saying("has changed");
    tarn.run("tag rename pii gold").await.exits(1).saying("already exists");
    tarn.json("tag rename pii private").await;
    assert_eq!(tarn.json("tag detach gold,private c.s c.s.a").await["detached_count"], 2);
    assert_eq!(tags_of(tarn, "c.s.a").await, ["gold from c", "private on mail"]);

    tarn.json("tag delete private").await;
    tarn.json("tag create private").await;
    assert_eq!(tags_of(tarn, "c.s.a").await, ["gold from c"]);
}

#[tokio::test]
async fn a_batch_with_one_mistake_attaches_nothing() {
    let lake = lake_with(&["c.s.a"]).await;
    let tarn = &lake.tarn;
    lake.unity.table("c.s.narrow", &[("id", "int")]);
    tarn.json("metalake create other").await;
    tarn.json("tag create pii --metalake other").await;

    tarn.run("tag attach pii,absent c.s.a").await.exits(1).saying("tag absent does not exist");
    tarn.run("tag attach pii c.s.a table:c.s.absent").await.exits(1);
    tarn.run("tag attach pii c.s.a c.s.narrow --column mail").await.exits(1).saying("no column `mail`");
    tarn.run("tag attach pii c.s.a metalake").await.exits(2).saying("takes no tags");
    tarn.run("tag attach pii metalakes/default/catalogs/c --metalake other")
        .await
        .exits(2)
        .saying("another metalake");
    let targets = vec![json!({"object": "metalakes/default/catalogs/c"}); 1001];
    let request = json!({"parent": "metalakes/default", "tags": ["pii"], "targets": targets});
    assert!(tarn.call("TagService/AttachTags", request).await.unwrap_err().message.contains("1000"));
    assert_eq!(objects_of(tarn, "pii").await, NOTHING);
}

#[tokio::test]
async fn a_live_object_inherits_and_takes_tags_which_its_first_run_keeps() {
    let lake = lake_with(&["c.s.a"]).await;
    let tarn = &lake.tarn;
    tarn.json("tag attach gold c").await;
    add(&lake, "c.fresh.t");
    assert_eq!(tags_of(tarn, "c.fresh.t --column mail").await, ["gold from c"]);
    tarn.run("tag list table:c.fresh.absent").await.exits(1);

    tarn.json("tag attach pii c.fresh.t --column mail").await;
    assert!(!tarn.export().await.has("c.fresh.t"));
    assert_eq!(objects_of(tarn, "pii").await, ["c.fresh.t mail"]);

    lake.unity.table("c.fresh.t", &[("mail", "string"), ("day", "date"), ("id", "int")]);
    lake.unity.rename_table("c.fresh.t", "c.fresh.z");
    add(&lake, "c.fresh.t");
    lake.ingest(&[NO_RETRIES], 0).await;
    assert_eq!(objects_of(tarn, "pii").await, ["c.fresh.z mail"]);
    assert_eq!(tags_of(tarn, "c.fresh.t").await, ["gold from c"]);
}
