//! Four taps that read each other's tables, taken to a second server and enabled there.

use serde_json::json;

use super::{Unpacked, add_tap, each};
use crate::{start, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_diamond_is_exported_restored_and_enabled_in_order() {
    let (first, second) = (start().await, start_with_worker().await);
    // The names sort against the order, and each tap fails unless what it reads has landed.
    for (name, records) in [
        ("top", "[{'n': 1}, {'n': 2}]"),
        ("doubled", "sql('SELECT n * 2 AS n FROM General.default.top')"),
        ("tripled", "sql('SELECT n * 3 AS n FROM General.default.top')"),
        ("bottom", "sql('SELECT n FROM doubled UNION ALL SELECT n FROM tripled')"),
    ] {
        first.json(&format!("pipeline create {name} --field n:bigint --rule n>0 --label diamond")).await;
        let script = format!("def fetch():\n    return {records}\n");
        add_tap(&first, name, &script, &format!("--pipeline {name} --label diamond")).await;
    }
    Unpacked::export(&first, "diamond").await.give_to(&second);

    assert_eq!(second.json("label restore a.zip --name gem").await["dependent_tap_count"], 3);
    let order = second.json("label order gem").await;
    let levels: Vec<Vec<&str>> =
        order["levels"].as_array().unwrap().iter().map(|it| each(&it["taps"], "/tap")).collect();
    assert_eq!(levels, [vec!["top"], vec!["doubled", "tripled"], vec!["bottom"]]);

    second.json("label enable gem").await;
    let total = second.cli(&["sql", "SELECT n FROM bottom ORDER BY n", "-o", "json"]).await.exits(0).json();
    assert_eq!(total, json!([{"n": 2}, {"n": 3}, {"n": 4}, {"n": 6}]));
    assert_eq!(second.json("tap get bottom").await["enabled"], true);

    second.json("label restore a.zip --name gem --mode overwrite --confirm gem").await;
    assert_eq!(second.json("tap get bottom").await["enabled"], false);
    assert_eq!(second.json("table get bottom").await["row_count"], "4", "an overwrite leaves the rows");
}
