//! Queries that are saved under a table's name.

use serde_json::{Value, json};
use tarn_test_support::{Refusal, Tarn};

use super::{ORDERS, csv, rows, save, sql, write};
use crate::start_with_worker;

async fn update(tarn: &Tarn, name: &str, mut table: Value) -> Result<Value, Refusal> {
    table["name"] = json!(format!("metalakes/default/catalogs/General/schemas/default/tables/{name}"));
    tarn.call("TableService/UpdateVirtualTable", json!({"table": table})).await
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_virtual_table_is_computed_in_its_readers_plan() {
    let tarn = start_with_worker().await;
    write(&tarn, "orders", ORDERS).await;
    let query = "SELECT id, amount FROM orders WHERE region = 'eu'";
    let saved = sql(&tarn, query, &["--save-as-table", "eu", "-o", "json"]).await.exits(0).json();
    assert_eq!((&saved["sql"], &saved["optimized"]), (&json!(query), &json!(true)));
    assert_eq!(saved["asset"]["columns"][1]["name"], "Amount");
    assert!(tarn.json("lineage General.default.eu").await.to_string().contains("General.default.orders"));
    assert!(csv(&tarn, "EXPLAIN SELECT id FROM eu").await.contains("Region"));

    write(&tarn, "orders", "Id,Region,Amount\n7,eu,1\n").await;
    assert_eq!(rows(&tarn, "SELECT * FROM EU").await, json!([{"Id": 7, "Amount": 1}]));
    sql(&tarn, "SELECT * FROM eu VERSION AS OF 0", &[]).await.exits(1).saying("no versions");

    save(&tarn, "Orders", "SELECT 1").await.exits(1).saying("already exists");
    save(&tarn, "plan", "EXPLAIN SELECT 1").await.exits(2).saying("not saved");
    save(&tarn, "wrong", "SELECT nothing FROM orders").await.exits(2).saying("nothing");
    tarn.run("table get wrong").await.exits(1);

    let noted = update(&tarn, "eu", json!({"comment": "Europe", "etag": saved["etag"]})).await.unwrap();
    assert_eq!((&noted["sql"], &noted["comment"]), (&json!(query), &json!("Europe")));
    let stale = update(&tarn, "eu", json!({"sql": "SELECT 1", "etag": saved["etag"]})).await.unwrap_err();
    assert_eq!(stale.reason, "ETAG_MISMATCH");
    update(&tarn, "eu", json!({"sql": "SELECT region FROM orders", "etag": noted["etag"]})).await.unwrap();
    assert_eq!(csv(&tarn, "SELECT * FROM eu").await, "Region\neu\n");
    assert_eq!(update(&tarn, "orders", json!({"sql": "SELECT 1"})).await.unwrap_err().reason, "NOT_VIRTUAL");

    sql(&tarn, "SELECT id FROM orders", &["--save-as-flow", "ids"]).await.exits(0).saying("stores no rows");
    tarn.run("flow run ids").await.exits(0);

    write(&tarn, "orders", "Id\n1\n").await;
    sql(&tarn, "SELECT * FROM eu", &[])
        .await
        .exits(1)
        .saying("virtual table General.default.eu cannot be read");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn virtual_tables_nest_five_deep_and_never_in_a_circle() {
    let tarn = start_with_worker().await;
    save(&tarn, "v1", "SELECT 1 AS n").await.exits(0);
    for level in 2..=5 {
        save(&tarn, &format!("v{level}"), &format!("SELECT n + 1 AS n FROM v{}", level - 1)).await.exits(0);
    }
    assert_eq!(csv(&tarn, "SELECT v1.n + v5.n AS n FROM v1, v5").await, "n\n6\n");
    save(&tarn, "v6", "SELECT * FROM v5").await.exits(1).saying("at most 5 deep");
    save(&tarn, "own", "SELECT * FROM OWN").await.exits(1).saying("cycle");
    let circle = update(&tarn, "v1", json!({"sql": "SELECT n FROM v3"})).await.unwrap_err();
    assert_eq!(circle.reason, "VIRTUAL_TABLE_CYCLE");

    // A rename changes what names mean without saving any query.
    tarn.run("table rename v1 first").await.exits(0);
    tarn.run("table rename v3 v1").await.exits(0);
    sql(&tarn, "SELECT * FROM v2", &[]).await.exits(1).saying("cycle");
}
