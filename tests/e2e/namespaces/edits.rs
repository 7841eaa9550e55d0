//! Field masks and etags.

use serde_json::{Value, json};
use tarn_test_support::unity::Flavor;

use super::{DEFAULT, outcome, run_all, seeded, settings_for};
use crate::start;

const UPDATE: &str = "MetalakeService/UpdateMetalake";

#[tokio::test]
async fn an_update_touches_only_what_its_mask_names() {
    let tarn = start().await;
    let (old, merged) = (json!({"a": "1", "b": "2"}), json!({"a": "10", "b": "2", "c": "30"}));
    let cases = [
        (None, "new", merged),
        (Some("comment"), "new", old.clone()),
        (Some("properties"), "old", json!({"a": "10", "c": "30"})),
        (Some("properties.c"), "old", json!({"a": "1", "b": "2", "c": "30"})),
        (Some("comment,properties.b"), "new", json!({"a": "1"})),
    ];
    for (index, (mask, comment, properties)) in cases.into_iter().enumerate() {
        let request =
            json!({"metalake_id": format!("m{index}"), "metalake": {"comment": "old", "properties": old}});
        let created = tarn.call("MetalakeService/CreateMetalake", request).await.unwrap();
        let sent = json!({"name": created["name"], "comment": "new", "properties": {"a": "10", "c": "30"}});
        let mut request = json!({"metalake": sent});
        if let Some(mask) = mask {
            request["update_mask"] = json!(mask);
        }
        let updated = tarn.call(UPDATE, request).await.unwrap();
        assert_eq!(updated["comment"], comment, "{mask:?}");
        assert_eq!(updated["properties"], properties, "{mask:?}");
    }
}

#[tokio::test]
async fn a_mask_cannot_name_a_field_that_is_fixed() {
    let tarn = start().await;
    let before = tarn.json("catalog create ml --type model").await;
    for field in ["name", "type", "provider", "connection", "nothing"] {
        let catalog = json!({"name": before["name"], "comment": "new"});
        let request = json!({"catalog": catalog, "update_mask": format!("comment,{field}")});
        assert_eq!(
            outcome(&tarn, "CatalogService/UpdateCatalog", request).await,
            "INVALID_ARGUMENT",
            "{field}"
        );
    }
    assert_eq!(tarn.json("catalog get ml").await, before);
}

#[tokio::test]
async fn the_cli_sets_and_removes_keys_of_any_shape() {
    let tarn = start().await;
    tarn.json("catalog create ml --type model --comment old -p kept=1 -p spark.sql.maxRows=2").await;
    let line = "catalog update ml --comment= -p cost_centre=a=b --remove-property spark.sql.maxRows";
    let updated = tarn.json(line).await;
    assert_eq!(updated["comment"], "");
    assert_eq!(updated["properties"], json!({"in-use": "true", "kept": "1", "cost_centre": "a=b"}));
}

#[tokio::test]
async fn a_stale_etag_is_refused_by_every_change_that_takes_one() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    let connection = format!("connection create it {}", settings_for(&unity));
    run_all(&tarn, &["metalake create it", "catalog create it --type model", &connection]).await;
    let etag = |resource: &Value| resource["etag"].as_str().unwrap().to_owned();

    for (noun, verbs) in [
        ("metalake", vec!["update it --comment lost", "rename it other", "delete it --force"]),
        ("catalog", vec!["update it --comment lost", "rename it other", "delete it --force"]),
        ("connection", vec!["update it --comment lost", "delete it"]),
    ] {
        let stale = etag(&tarn.json(&format!("{noun} get it")).await);
        let updated = tarn.json(&format!("{noun} update it --comment kept --etag {stale}")).await;
        for verb in &verbs {
            tarn.run(&format!("{noun} {verb} --etag {stale}")).await.exits(1).saying("read it again");
        }
        assert_eq!(tarn.json(&format!("{noun} get it")).await, updated);
        tarn.run(&format!("{noun} {} --etag {}", verbs.last().unwrap(), etag(&updated))).await.exits(0);
    }
}

#[tokio::test]
async fn of_several_updates_with_one_etag_only_one_wins() {
    let tarn = start().await;
    let read = tarn.json("metalake get default").await;
    let updates = (0..8).map(|number| {
        let metalake = json!({"name": DEFAULT, "comment": format!("writer {number}"), "etag": read["etag"]});
        outcome(&tarn, UPDATE, json!({"metalake": metalake}))
    });
    let mut outcomes = futures::future::join_all(updates).await;
    outcomes.retain(|reason| reason != "ETAG_MISMATCH");
    assert_eq!(outcomes, ["OK"]);
}

#[tokio::test]
async fn an_etag_outlives_an_update_that_changes_nothing_but_not_a_namesake() {
    let tarn = start().await;
    let first = tarn.json("metalake create eu --comment same").await;
    assert_eq!(tarn.json("metalake update eu --comment same").await, first);

    tarn.run("metalake delete eu --force").await.exits(0);
    assert_ne!(tarn.json("metalake create eu --comment same").await["etag"], first["etag"]);
}
