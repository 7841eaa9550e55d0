//! Registering, testing and renaming catalogs, and their reserved properties.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{INGEST_SHOP, ORDERS, SALES, SHOP, listed, outcome, run_all, seeded, settings_for, shop};
use crate::start;

#[tokio::test]
async fn a_catalog_is_registered_without_contacting_its_source() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    let line = format!("catalog create shop {} --comment Web -p team=sales", settings_for(&unity));
    let created = tarn.json(&line).await;

    assert_eq!(created["name"], SHOP);
    assert_eq!(created["type"], "CATALOG_TYPE_RELATIONAL");
    assert_eq!(created["provider"], "unitycatalog");
    assert_eq!(created["comment"], "Web");
    assert_eq!(created["endpoint"], unity.url());
    assert_eq!(created["properties"]["team"], "sales");
    assert_eq!(created["properties"]["in-use"], "true");
    assert!(created["status"].is_null());
    assert_eq!(tarn.json("catalog list").await, json!([created]));
    assert!(unity.requests().is_empty());
    tarn.run(&line).await.exits(1).saying("catalog shop already exists");
}

#[tokio::test]
async fn only_fileset_and_model_catalogs_need_no_provider() {
    let tarn = start().await;
    for (word, expected) in [("fileset", "CATALOG_TYPE_FILESET"), ("model", "CATALOG_TYPE_MODEL")] {
        assert_eq!(tarn.json(&format!("catalog create {word} --type {word}")).await["type"], expected);
    }
    for word in ["relational", "messaging"] {
        tarn.run(&format!("catalog create c --type {word}")).await.exits(2).saying("a provider is required");
    }
    tarn.run("catalog create c --type messaging --provider model").await.exits(2).saying("type MODEL");
}

#[tokio::test]
async fn reserved_properties_are_checked() {
    let (tarn, _unity) = shop().await;
    for (property, complaint) in [
        ("in-use=maybe", "must be true or false"),
        ("read-only=1", "must be true or false"),
        ("location=s3://lake", "is reserved"),
    ] {
        tarn.run(&format!("catalog update shop -p {property}")).await.exits(2).saying(complaint);
    }
    assert_eq!(tarn.json("catalog create ml --type model -p in-use=false").await["in_use"], false);
    assert_eq!(tarn.json("catalog enable ml").await["properties"]["in-use"], "true");
    assert_eq!(tarn.json("catalog update ml -p in-use=false").await["in_use"], false);
}

#[tokio::test]
async fn a_catalog_can_be_tested_before_it_is_created() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    unity.require_token("dummy-token");
    for (name, token, status) in
        [("shop", "dummy-token", 0), ("shop", "wrong", 1), ("none", "dummy-token", 1)]
    {
        let line = format!("catalog test {name} {} -p token={token} -o json", settings_for(&unity));
        assert_eq!(tarn.run(&line).await.exits(status).json()["ok"], status == 0, "{line}");
    }
    assert_eq!(tarn.json("catalog list").await, json!([]));
}

#[tokio::test]
async fn the_list_shows_the_provider_the_endpoint_and_how_the_last_test_went() {
    let (tarn, unity) = shop().await;
    tarn.run("catalog test shop").await.exits(0);
    let table = tarn.run("catalog list").await.exits(0).stdout;
    let row: Vec<&str> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row, ["shop", "relational", "unitycatalog", unity.url().as_str(), "yes", "ok"]);

    unity.require_token("dummy-token");
    tarn.run("catalog test shop").await.exits(1);
    let catalogs = tarn.json("catalog list").await;
    assert_eq!(catalogs[0]["status"]["ok"], false);
    assert!(catalogs[0]["status"]["message"].as_str().unwrap().contains("401"), "{catalogs}");
}

#[tokio::test]
async fn a_renamed_catalog_keeps_its_id_its_source_and_its_index() {
    let (tarn, unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    let (catalog, export) = (tarn.json("catalog get shop").await, tarn.export().await);
    unity.clear_requests();

    assert_eq!(tarn.json("catalog rename shop store").await["id"], catalog["id"]);
    assert!(unity.requests().is_empty());
    tarn.run("catalog get shop").await.exits(1).saying("does not exist");
    assert_eq!(tarn.json("asset get store.sales.orders").await["full_name"], "store.sales.orders");
    assert_eq!(
        tarn.export().await.asset("store.sales.orders")["id"],
        export.asset("shop.sales.orders")["id"]
    );

    tarn.json("catalog create shop --type model").await;
    tarn.run("catalog rename store shop").await.exits(1).saying("already exists");
    // Without the property, the catalog must not fall back on its new name.
    tarn.json("catalog update store --remove-property remote-catalog").await;
    assert_eq!(listed(&tarn, "schema list store").await, ["ml", "sales"]);
}

#[tokio::test]
async fn a_catalog_that_an_ingestion_registered_is_read_only_until_someone_says_otherwise() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    let yaml = format!("runs: [{{unitycatalog: {{host: '{}'}}}}]", unity.url());
    tarn.ingest(&yaml, 0).await;
    for (method, request) in [
        ("SchemaService/CreateSchema", json!({"parent": SHOP, "schema": {"path": ["new"]}})),
        ("SchemaService/UpdateSchema", json!({"schema": {"name": SALES, "properties": {"a": "b"}}})),
        ("SchemaService/DeleteSchema", json!({"name": SALES, "cascade": true})),
        ("AssetService/CreateAsset", json!({"parent": SALES})),
        ("AssetService/AlterAsset", json!({"name": ORDERS})),
        ("AssetService/DeleteAsset", json!({"name": ORDERS})),
    ] {
        assert_eq!(outcome(&tarn, method, request).await, "CATALOG_READ_ONLY", "{method}");
    }
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
    assert!(unity.requests().iter().all(|seen| seen.method == "GET"));

    tarn.json("catalog update shop -p read-only=false").await;
    // A later run must not take the permission back.
    tarn.ingest(&yaml, 0).await;
    tarn.run("asset delete shop.sales.orders").await.exits(0);
    assert!(!unity.has("table", "shop.sales.orders"));
}

#[tokio::test]
async fn the_command_that_the_read_only_error_suggests_works() {
    let tarn = start().await;
    tarn.json("catalog create ml --type model -p read-only=true").await;
    let refused = tarn.run("schema create ml.prod").await.exits(1).saying("read-only").stderr;
    let suggested = refused.split('`').find_map(|quoted| quoted.strip_prefix("tarn ")).unwrap();
    run_all(&tarn, &[suggested, "schema create ml.prod"]).await;
}

#[tokio::test]
async fn a_near_miss_of_a_setting_is_refused_without_its_value() {
    let (tarn, unity) = shop().await;
    for (key, meant) in [
        ("tokn", "token"),
        ("pasword", "password"),
        ("verifySsl", "verify_ssl"),
        ("gravitino.bypass.client-secret", "client_secret"),
        ("read_only", "read-only"),
    ] {
        for command in [format!("create c {}", settings_for(&unity)), "update shop".to_owned()] {
            let refused = tarn.run(&format!("catalog {command} -p {key}=dummy-value")).await;
            let refused = refused.exits(2).saying(&format!("Did you mean `{meant}`?"));
            assert!(!refused.stderr.contains("dummy-value"), "{}", refused.stderr);
        }
    }
    let kept = tarn.json("catalog update shop -p cost=5 -p read-only=true").await;
    assert_eq!(kept["properties"]["cost"], "5");
}
