//! The record of changes and denials.

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_test_support::{Tarn, unity::Flavor};

use crate::{
    discovery::{Lake, PATIENT, items, text, word},
    eventually, setup, start,
};

/// Oldest first, as `ACTOR ACTION OUTCOME OBJECT`.
async fn entries(tarn: &Tarn, flags: &str) -> Vec<String> {
    let listed = tarn.json(&format!("audit list {flags}")).await;
    let line = |entry: &Value| {
        let [actor, action, object] = ["actor", "action", "object"].map(|key| text(&entry[key]));
        let object = object.trim_start_matches("metalakes/default/");
        format!("{actor} {action} {} {object}", word(&entry["outcome"]))
    };
    items(&listed).iter().rev().map(line).collect()
}

fn model_catalog(name: &str) -> Value {
    json!({"parent": "metalakes/default", "catalog_id": name, "catalog": {"provider": "model", "comment": "in-the-body"}})
}

#[tokio::test]
async fn changes_and_denials_are_recorded_and_filtered() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    ann.call("CatalogService/CreateCatalog", model_catalog("ml")).await.unwrap_err();
    ann.grant("CREATE_CATALOG", "metalake").await;
    ann.call("CatalogService/CreateCatalog", model_catalog("ml")).await.unwrap();
    let taken = ann.call("CatalogService/CreateCatalog", model_catalog("ml")).await.unwrap_err();
    assert_eq!(taken.status, "ALREADY_EXISTS");
    ann.call("CatalogService/CreateCatalog", model_catalog("ml2")).await.unwrap();
    let schema = json!({"parent": "metalakes/default/catalogs/ml", "schema": {"path": ["risk"]}});
    ann.call("SchemaService/CreateSchema", schema).await.unwrap();
    ann.json("catalog list").await;
    ann.run("audit list").await.exits(1).saying("READ_AUDIT");

    let all = [
        "ann CreateCatalog DENIED catalogs/ml",
        "ann CreateCatalog SUCCEEDED catalogs/ml",
        "ann CreateCatalog SUCCEEDED catalogs/ml2",
        "ann CreateSchema SUCCEEDED catalogs/ml/schemas/risk",
        "ann ListAuditEntries DENIED metalakes/default",
    ];
    assert_eq!(entries(&tarn, "--actor ann").await, all);
    assert_eq!(entries(&tarn, "--object ml").await, [all[0], all[1], all[3]]);
    assert_eq!(entries(&tarn, "--outcome denied").await, [all[0], all[4]]);
    assert_eq!(entries(&tarn, "--action CreateSchema --since 1h").await, [all[3]]);
    assert!(entries(&tarn, "--until 1h").await.is_empty());
    let everything = tarn.run("audit export").await.exits(0).stdout;
    assert!(!everything.contains("in-the-body") && !everything.contains(&ann.token), "{everything}");

    ann.grant("READ_AUDIT", "metalake").await;
    let (mut token, mut paged) = (json!(""), Vec::new());
    while paged.is_empty() || !text(&token).is_empty() {
        let request = json!({"parent": "metalakes/default", "filter": {"actor": "ann"}, "page_size": 2, "page_token": token});
        let page = ann.call("AuditService/ListAuditEntries", request).await.unwrap();
        paged.extend(items(&page["entries"]).iter().cloned());
        token = page["next_page_token"].clone();
    }
    assert_eq!(paged, items(&tarn.json("audit list --actor ann").await));
    ann.run("audit list --all").await.exits(1).saying("only the administrator");
}

#[tokio::test]
async fn exports_are_json_lines_or_csv_without_formulas() {
    let tarn = start().await;
    let formula = tarn.user("=1+1").await;
    formula.run("audit export --format csv").await.exits(1);

    let lines = tarn.run("audit export --outcome denied").await.exits(0).stdout;
    let record: Value = serde_json::from_str(&lines).unwrap();
    assert_eq!((text(&record["actor"]), text(&record["outcome"])), ("=1+1", "denied"));
    let csv = tarn.run("audit export --outcome denied --format csv").await.exits(0).stdout;
    let rows: Vec<&str> = csv.lines().collect();
    assert_eq!(rows[0], "sequence,time,actor,action,object,outcome,reason,detail,metalake_id");
    assert!(rows.len() == 2 && rows[1].contains(r#","'=1+1","ListAuditEntries","#), "{csv}");
    assert!(!csv.contains("\"="), "{csv}");
}

#[tokio::test]
async fn runs_and_changes_in_a_source_are_recorded() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["shop.sales.orders"]).await;
    let tarn = &lake.tarn;
    lake.ingest(&[], 0).await;
    let of_run =
        ["UpdateIngestion", "StartRun", "EndRun"].map(|it| format!("admin {it} SUCCEEDED ingestions/lake"));
    assert_eq!(entries(tarn, "--object ingestion:lake").await, of_run);

    tarn.run("catalog update shop -p read-only=false").await.exits(0);
    let schema =
        json!({"name": "metalakes/default/catalogs/shop/schemas/sales", "properties": {"team": "east"}});
    tarn.call("SchemaService/UpdateSchema", json!({"schema": schema})).await.unwrap();
    assert_eq!(
        entries(tarn, "--action UpdateSchema").await,
        ["admin UpdateSchema SUCCEEDED catalogs/shop/schemas/sales"]
    );

    tarn.run("schedule set lake 1s").await.exits(0);
    eventually("a scheduled start is recorded", async || {
        tarn.json("audit list --action StartRun").await.to_string().contains("by its schedule")
    })
    .await;
}

#[tokio::test]
async fn a_denial_in_mid_stream_is_recorded() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["shop.sales.orders"]).await;
    let ann = lake.tarn.user("ann").await;
    lake.save("lake", &[PATIENT]).await;
    ann.grant("VIEW_RUNS", "ingestion:lake").await;
    let run = lake.hold("sales").await;

    let mut updates = ann.client().follow_run(text(&run["name"]));
    updates.try_next().await.unwrap().unwrap();
    ann.revoke("VIEW_RUNS", "ingestion:lake").await;
    let ended = updates.try_collect::<Vec<_>>().await.unwrap_err();
    assert_eq!(ended.code, tarn_client::Code::PermissionDenied);
    assert_eq!(entries(&lake.tarn, "--actor ann").await, ["ann WatchRun DENIED runs/1"]);
}

#[tokio::test]
async fn entries_outlive_their_metalake_until_their_retention_ends() {
    let setup = setup().await;
    let mut tarn = setup.start(&[]).await;
    let ann = tarn.user("ann").await;
    tarn.run("metalake create other").await.exits(0);
    ann.run("catalog list --metalake other").await.exits(1);
    let in_other = entries(&tarn, "--metalake other").await;
    assert_eq!(in_other, ["admin CreateMetalake SUCCEEDED metalakes/other"]);

    tarn.run("metalake delete other --force").await.exits(0);
    let kept = [
        "admin CreateMetalake SUCCEEDED metalakes/other",
        "ann ListCatalogs DENIED metalakes/other",
        "admin DeleteMetalake SUCCEEDED metalakes/other",
    ];
    assert_eq!(entries(&tarn, "--all --object metalakes/other").await, kept);
    tarn.run("metalake create other").await.exits(0);
    assert_eq!(entries(&tarn, "--metalake other").await, in_other);

    tarn.stop().await;
    let tarn = setup.start(&["--audit-retention-days", "0.00000001"]).await;
    eventually("the entries are pruned", async || entries(&tarn, "--all").await.is_empty()).await;
}

#[tokio::test]
async fn strangers_get_a_few_entries_and_a_count() {
    let setup = setup().await;
    let mut tarn = setup.start(&[]).await;
    let stranger = tarn.with_token("dummy-wrong-token");
    for _ in 0..50 {
        stranger.call("MetalakeService/ListMetalakes", json!({})).await.unwrap_err();
    }
    tarn.stop().await;

    let listed = setup.start(&[]).await.json("audit list --all --outcome unauthenticated").await;
    let count = |entry: &Value| text(&entry["detail"]).split(' ').next().unwrap().parse::<u32>().unwrap_or(1);
    assert_eq!(items(&listed).iter().map(count).sum::<u32>(), 50, "{listed:#}");
    assert!(items(&listed).len() < 25 && !listed.to_string().contains("dummy-wrong-token"), "{listed:#}");
}
