//! An archive gives nobody more than they have.

use serde_json::json;

use super::{SCRIPT, Unpacked, add_tap, items_of, run_all};
use crate::start;

#[tokio::test]
async fn a_restore_takes_what_its_items_take_and_an_export_takes_ownership_of_all() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    run_all(&tarn, &["secret create shop -p API_KEY=dummy-key", "pipeline create orders --label sales"])
        .await;
    add_tap(&tarn, "orders", SCRIPT, "--pipeline orders --secret shop --label sales").await;
    Unpacked::export(&tarn, "sales").await.give_to(&tarn);
    let overwrite = "label restore a.zip --mode overwrite --confirm sales";

    ann.run("label restore a.zip").await.exits(1).saying("lacks CREATE_TAP");
    ann.grant("CREATE_TAP,CREATE_PIPELINE,VIEW_RUNS", "metalake").await;
    for line in ["label export sales", overwrite] {
        ann.run(line).await.exits(1).saying("ownership of every item");
    }

    tarn.run("label delete sales --cascade --confirm sales").await.exits(0);
    ann.run("label restore a.zip").await.exits(1).saying("WRITE_SCRIPT");
    assert_eq!(tarn.json("pipeline list").await, json!([]), "a denial undoes what came before it");

    ann.grant("WRITE_SCRIPT", "metalake").await;
    let restored = ann.json("label restore a.zip").await;
    assert_eq!(
        (&restored["missing_secrets"], &restored["unchecked_secrets"]),
        (&json!([]), &json!(["shop"]))
    );
    ann.json("label export sales").await;

    add_tap(&tarn, "hush", SCRIPT, "--label sales").await;
    ann.revoke("VIEW_RUNS", "metalake").await;
    for line in ["label export sales --out b.zip", overwrite] {
        let refused = ann.run(line).await.exits(1).saying("ownership of every item");
        assert!(refused.stderr.contains("label sales holds items that ann cannot see"), "{refused:?}");
        assert!(!refused.stderr.contains("hush"), "{refused:?}");
    }
    assert_eq!(items_of(&tarn, "sales").await, ["hush", "orders", "orders"]);
}
