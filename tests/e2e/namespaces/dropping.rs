//! When a metalake, catalog or schema may be dropped, and what goes with it.

use std::{fs, path::PathBuf};

use serde_json::json;
use tarn_test_support::unity::Fault;

use super::{DEFAULT, INGEST_SHOP, SALES, SHOP, listed, outcome, run_all, settings_for, shop};
use crate::start;

const DELETE_CATALOG: &str = "CatalogService/DeleteCatalog";

#[tokio::test]
async fn a_catalog_must_be_disabled_first_and_schemas_that_were_found_do_not_block_it() {
    let (tarn, unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    assert_eq!(outcome(&tarn, DELETE_CATALOG, json!({"name": SHOP})).await, "CATALOG_IN_USE");

    run_all(&tarn, &["catalog disable shop", "catalog delete shop"]).await;
    assert_eq!(outcome(&tarn, DELETE_CATALOG, json!({"name": SHOP})).await, "NOT_FOUND");
    assert!(unity.has("table", "shop.sales.orders"));
}

#[tokio::test]
async fn a_schema_created_through_tarn_blocks_the_drop_until_it_is_gone() {
    let (tarn, unity) = shop().await;
    run_all(&tarn, &["schema create shop.first", "schema create shop.second"]).await;
    // Being discovered as well must not make them count as merely found.
    tarn.ingest(INGEST_SHOP, 0).await;
    run_all(&tarn, &["schema delete shop.first", "catalog disable shop"]).await;
    tarn.run("catalog delete shop").await.exits(1).saying("schema second, which was created through Tarn");

    unity.remove("schema", "shop.second");
    unity.intercept(|_| Some(Fault::unavailable()));
    tarn.run("catalog delete shop").await.exits(1);
    unity.heal();
    tarn.run("catalog delete shop").await.exits(0);
}

#[tokio::test]
async fn force_removes_all_that_tarn_holds_and_leaves_federated_data() {
    let (tarn, unity) = shop().await;
    tarn.json("schema create shop.mine").await;
    tarn.ingest(INGEST_SHOP, 0).await;
    unity.clear_requests();

    tarn.run("catalog delete shop --force").await.exits(0);
    assert!(unity.requests().is_empty());
    let export = tarn.export().await;
    assert!(
        !export.names().iter().any(|name| name.starts_with("shop") && !name.contains("://")),
        "{export:?}"
    );
    assert!(export.edges.is_empty(), "{export:?}");

    // A namesake inherits neither the index nor the schema that would block its drop.
    tarn.json(&format!("catalog create shop {}", settings_for(&unity))).await;
    tarn.run("asset get shop.sales.orders --indexed --kind table").await.exits(1).saying("not in the index");
    run_all(&tarn, &["schema get shop.mine", "catalog disable shop", "catalog delete shop"]).await;
}

#[tokio::test]
async fn force_deletes_managed_files_and_keeps_external_ones() {
    for drop_it in ["catalog delete files --force", "metalake delete default --force"] {
        let tarn = start().await;
        let (location, external) = (tarn.setup.files().join("lake"), tarn.setup.files().join("theirs"));
        fs::create_dir(&external).unwrap();
        let property = format!("location={}", location.display());
        tarn.cli(&["catalog", "create", "files", "--type", "fileset", "-p", &property]).await.exits(0);
        tarn.json("schema create files.raw").await;

        let mut files = Vec::new();
        for mut asset in [
            json!({"short_name": "ours"}),
            json!({"short_name": "theirs", "storage_location": external, "fileset": {"external": true}}),
        ] {
            asset["kind"] = json!("ASSET_KIND_FILESET");
            let request = json!({"parent": format!("{DEFAULT}/catalogs/files/schemas/raw"), "asset": asset});
            let created = tarn.call("AssetService/CreateAsset", request).await.unwrap();
            let folder = created["storage_location"].as_str().unwrap().trim_start_matches("file://");
            let file = PathBuf::from(folder).join("data.csv");
            fs::write(&file, "id").unwrap();
            files.push(file);
        }
        tarn.run(drop_it).await.exits(0);
        assert_eq!([files[0].exists(), files[1].exists()], [false, true], "{drop_it}");
    }
}

#[tokio::test]
async fn a_schema_is_dropped_in_the_source_and_needs_cascade_unless_it_is_empty() {
    let (tarn, unity) = shop().await;
    unity.put("schema", "shop.empty", json!({}));
    tarn.ingest(INGEST_SHOP, 0).await;

    tarn.run("schema delete shop.empty").await.exits(0);
    assert!(!unity.has("schema", "shop.empty"));
    assert_eq!(outcome(&tarn, "SchemaService/DeleteSchema", json!({"name": SALES})).await, "NOT_EMPTY");
    assert!(unity.has("table", "shop.sales.orders") && tarn.export().await.has("shop.sales.orders"));

    tarn.run("schema delete shop.sales --cascade").await.exits(0);
    assert!(!unity.has("schema", "shop.sales") && !unity.has("table", "shop.sales.orders"));
    assert_eq!(listed(&tarn, "schema list shop --indexed").await, ["ml"]);
    assert!(!tarn.export().await.has("shop.sales.orders"));
    assert_eq!(outcome(&tarn, "SchemaService/DeleteSchema", json!({"name": SALES})).await, "NOT_FOUND");
}

#[tokio::test]
async fn without_force_a_metalake_must_be_disabled_and_have_no_catalogs() {
    let (tarn, _unity) = shop().await;
    let delete = || outcome(&tarn, "MetalakeService/DeleteMetalake", json!({"name": DEFAULT}));
    assert_eq!(delete().await, "METALAKE_IN_USE");
    tarn.json("metalake disable default").await;
    assert_eq!(delete().await, "NOT_EMPTY");
    run_all(&tarn, &["metalake enable default", "catalog delete shop --force", "metalake disable default"])
        .await;
    assert_eq!(delete().await, "OK");
    assert_eq!(tarn.json("metalake list").await, json!([]));
}

#[tokio::test]
async fn a_metalake_that_was_forced_away_leaves_nothing_to_its_namesake() {
    let (tarn, unity) = shop().await;
    tarn.json(&format!("connection create uc {}", settings_for(&unity))).await;
    tarn.ingest(INGEST_SHOP, 0).await;
    run_all(&tarn, &["metalake delete default --force", "metalake create default"]).await;

    for noun in ["catalog", "connection", "ingestion", "run"] {
        assert_eq!(tarn.json(&format!("{noun} list")).await, json!([]), "{noun}");
    }
    assert!(tarn.export().await.assets.is_empty());
    assert!(unity.has("table", "shop.sales.orders"));
}
