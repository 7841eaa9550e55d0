//! Metalakes, and the boundary between them.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{DEFAULT, INGEST_SHOP, each, listed, outcome, run_all, seeded, settings_for, shop};
use crate::start;

#[tokio::test]
async fn default_exists_from_the_first_start_and_others_can_be_created() {
    let tarn = start().await;
    assert_eq!(listed(&tarn, "metalake list").await, ["default"]);

    let created = tarn.json("metalake create eu --comment Europe -p region=west").await;
    assert_eq!(created["name"], "metalakes/eu");
    assert_eq!(created["comment"], "Europe");
    assert_eq!(created["properties"], json!({"region": "west"}));
    assert_eq!(created["in_use"], true);
    assert_eq!(created["audit"]["creator"], "admin");
    assert_eq!(tarn.json("metalake get eu").await, created);
}

#[tokio::test]
async fn siblings_cannot_share_a_name_even_when_they_are_created_at_once() {
    let tarn = start().await;
    let creates =
        (0..8).map(|_| outcome(&tarn, "MetalakeService/CreateMetalake", json!({"metalake_id": "eu"})));
    let mut outcomes = futures::future::join_all(creates).await;
    outcomes.retain(|reason| reason != "ALREADY_EXISTS");
    assert_eq!(outcomes, ["OK"]);
    tarn.run("metalake rename eu default").await.exits(1).saying("metalake default already exists");
}

#[tokio::test]
async fn a_name_may_hold_any_printable_text_up_to_255_bytes() {
    let tarn = start().await;
    let (longest, too_long) = ("x".repeat(255), "x".repeat(256));
    for name in ["a/b", "a.b", "two words", "50%", "Åland", longest.as_str()] {
        let created = tarn.cli(&["metalake", "create", name, "-o", "json"]).await.exits(0).json();
        let found = tarn.call("MetalakeService/GetMetalake", json!({"name": created["name"]})).await;
        assert_eq!(found.unwrap(), created);
    }
    for name in ["", " padded", "line\nbreak", "nul\0", too_long.as_str()] {
        let reason = outcome(&tarn, "MetalakeService/CreateMetalake", json!({"metalake_id": name})).await;
        assert_eq!(reason, "INVALID_ARGUMENT", "{name:?}");
    }
}

#[tokio::test]
async fn all_that_a_metalake_holds_follows_its_rename() {
    let (tarn, _unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    let (before, export) = (tarn.json("metalake get default").await, tarn.run("export").await.stdout);

    assert_eq!(tarn.json("metalake rename default eu").await["id"], before["id"]);
    tarn.run("catalog get shop").await.exits(1).saying("metalake default does not exist");
    assert_eq!(tarn.json("catalog get shop --metalake eu").await["name"], "metalakes/eu/catalogs/shop");
    assert_eq!(listed(&tarn, "schema list shop --metalake eu").await, ["ml", "sales"]);
    assert_eq!(tarn.run("export --metalake eu").await.exits(0).stdout, export);
}

#[tokio::test]
async fn nothing_of_one_metalake_shows_in_another() {
    let (tarn, _unity) = shop().await;
    let run = tarn.ingest(INGEST_SHOP, 0).await;
    tarn.json("metalake create other").await;

    for noun in ["catalog", "connection", "ingestion", "run"] {
        assert_eq!(tarn.json(&format!("{noun} list --metalake other")).await, json!([]), "{noun}");
    }
    assert_eq!(tarn.run("export --metalake other").await.exits(0).stdout, "");
    assert_eq!(each(&tarn.json("change list --metalake other").await, "full_name"), ["other"]);
    // Runs are found by number, which alone must not be enough.
    let name = run["name"].as_str().unwrap().replace(DEFAULT, "metalakes/other");
    for (method, request) in [
        ("RunService/GetRun", json!({"name": name})),
        ("RunService/CancelRun", json!({"name": name})),
        ("RunService/ListRunScopes", json!({"parent": name})),
    ] {
        assert_eq!(outcome(&tarn, method, request).await, "NOT_FOUND", "{method}");
    }
}

#[tokio::test]
async fn the_same_name_in_two_metalakes_is_two_catalogs() {
    let (tarn, _unity) = shop().await;
    run_all(
        &tarn,
        &[
            "metalake create other",
            "catalog create shop --type model --metalake other",
            "schema create shop.own --metalake other",
        ],
    )
    .await;
    assert_eq!(listed(&tarn, "schema list shop --metalake other").await, ["own"]);
    tarn.run("metalake delete other --force").await.exits(0);
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
}

#[tokio::test]
async fn a_catalog_cannot_use_another_metalakes_connection() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    run_all(&tarn, &["metalake create other", &format!("connection create uc {}", settings_for(&unity))])
        .await;
    for connection in ["uc", "metalakes/default/connections/uc"] {
        let request =
            json!({"parent": "metalakes/other", "catalog_id": "shop", "catalog": {"connection": connection}});
        let reason = outcome(&tarn, "CatalogService/CreateCatalog", request).await;
        assert_eq!(reason, "INVALID_ARGUMENT", "{connection}");
    }
}
