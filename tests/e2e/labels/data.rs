//! The tables that a label's items have produced.

use serde_json::json;

use super::{flow_file, found, keys::key_for, run_all, text, write};
use crate::start_with_worker;

#[tokio::test]
#[ignore = "needs the worker"]
async fn search_keys_and_a_cascade_go_by_what_the_items_have_written() {
    let tarn = start_with_worker().await;
    write(&tarn, "rows.csv", "n\n5\n");
    write(&tarn, "feed.py", "def fetch():\n    return [{'n': 7}]\n");
    run_all(&tarn, &["table register rows.csv older", "table register rows.csv apart"]).await;
    for (flow, table) in
        [("own", "made"), ("adds", "older"), ("first", "shared"), ("second", "shared"), ("idle", "apart")]
    {
        flow_file(&tarn, flow, table);
        let label = if flow == "second" { "Other" } else { "Sales" };
        tarn.run(&format!("flow register {flow}.yaml --label {label}")).await.exits(0);
        if flow != "idle" {
            tarn.run(&format!("flow run {flow}")).await.exits(0);
        }
    }
    let feeding = ["pipeline create fed --label Sales", "tap create feed --script feed.py --pipeline fed"];
    run_all(&tarn, &feeding).await;
    let key = key_for(&tarn, "Sales").await;
    assert_eq!(found(&key.json("search kind:table").await).len(), 3);
    run_all(&tarn, &["tap test feed", "tap run feed", "pipeline load rows.csv --name loaded --label Sales"])
        .await;

    let produced =
        ["fed", "loaded", "made", "older", "shared"].map(|table| format!("General.default.{table}"));
    assert_eq!(found(&tarn.json("search label:Sales kind:table").await), produced);
    assert_eq!(found(&key.json("search kind:table").await), produced);
    assert_eq!(key.cli(&["sql", "SELECT n FROM fed", "-o", "json"]).await.exits(0).json(), json!([{"n": 7}]));
    key.cli(&["sql", "SELECT n FROM apart"]).await.exits(1).saying("narrowed to label Sales");
    key.run("table register rows.csv mine").await.exits(1).saying("narrowed to label Sales");

    let reply = key.json("label delete Sales --cascade --confirm Sales").await;
    let warnings: Vec<&str> = reply["warnings"].as_array().unwrap().iter().map(text).collect();
    for kept in ["General.default.older is kept", "General.default.shared is kept"] {
        assert!(warnings.iter().any(|warning| warning.contains(kept)), "{warnings:?}");
    }
    let left = ["apart", "older", "shared"].map(|table| format!("General.default.{table}"));
    assert_eq!(found(&tarn.json("search kind:table").await), left);

    // A new table under a dropped one's name is nobody's product.
    run_all(&tarn, &["table delete shared --force", "table register rows.csv shared"]).await;
    assert!(found(&tarn.json("search label:Other kind:table").await).is_empty());
}
