//! Renaming, moving and deleting.

use serde_json::json;

use super::{LABELS, counts, label_names, labels_of, names, one_of_each, run_all, text};
use crate::start;

#[tokio::test]
async fn a_rename_takes_every_item_and_leaves_keys_on_the_old_name() {
    let tarn = start().await;
    one_of_each(&tarn, "shop", "Sales").await;
    tarn.user("ann").await;
    let keys = ["key create live --user ann --label Sales", "key create gone --user ann --label Sales"];
    run_all(&tarn, &keys).await;
    run_all(&tarn, &["key revoke gone --user ann", "label create Taken"]).await;
    let (label, flow) = (tarn.json("label get Sales").await, tarn.json("flow get shop").await);
    let ingestion = tarn.json("ingestion get shop").await;

    tarn.run("label rename Sales Taken").await.exits(1).saying("already exists");
    tarn.run("label rename Sales taken").await.exits(1).saying("differs only by case");
    tarn.run("label rename Sales Trade --etag stale").await.exits(1).saying("has changed");
    let renamed = tarn.json("label rename Sales Trade").await;
    assert_eq!(names(&renamed["renamed"]), ["shop"; 4]);
    assert!(names(&renamed["failed"]).is_empty());
    assert_eq!(renamed["affected_keys"], json!(["metalakes/default/users/ann/apiKeys/live"]));
    assert_eq!(renamed["label"]["id"], label["id"]);
    assert_eq!(tarn.json("key get live --user ann").await["label"], "Sales");

    // An update from an earlier read must not bring the old name back.
    let stale = tarn.call("IngestionService/UpdateIngestion", json!({"ingestion": ingestion})).await;
    assert_eq!(stale.unwrap_err().reason, "ETAG_MISMATCH");
    tarn.run(&format!("flow update shop --label Sales --etag {}", text(&flow["etag"]))).await.exits(1);
    tarn.run("label rename Sales Again").await.exits(1).saying("does not exist");
    assert_eq!(labels_of(&tarn, "shop").await, ["Trade"; 4]);
    assert_eq!(label_names(&tarn).await, ["Taken", "Trade"]);
}

#[tokio::test]
async fn a_move_combines_two_labels_and_a_detach_keeps_the_items() {
    let tarn = start().await;
    one_of_each(&tarn, "east", "East").await;
    one_of_each(&tarn, "west", "West").await;
    tarn.run("label move East East").await.exits(2).saying("already");
    tarn.run("label move East WEST").await.exits(1).saying("differs only by case");
    assert_eq!(names(&tarn.json("label move East West").await["moved"]), ["east"; 4]);
    assert_eq!(label_names(&tarn).await, ["West"]);
    assert_eq!(counts(&tarn.json("label get West").await["counts"]), [2; 4]);

    assert_eq!(names(&tarn.json("label delete West").await["detached"]).len(), 8);
    assert_eq!(labels_of(&tarn, "west").await, [""; 4]);
    assert!(label_names(&tarn).await.is_empty());

    run_all(&tarn, &["label create All", "label move Uncataloged All"]).await;
    assert_eq!(labels_of(&tarn, "east").await, ["All"; 4]);
    tarn.run("label delete All").await.exits(0);
    assert!(label_names(&tarn).await.is_empty());
}

#[tokio::test]
async fn a_cascade_needs_the_exact_name_and_spares_what_an_ingestion_read() {
    let tarn = start().await;
    one_of_each(&tarn, "shop", "Sales").await;
    one_of_each(&tarn, "other", "Other").await;
    tarn.run("run start shop").await.exits(0);
    tarn.run("label delete Sales --cascade").await.exits(2);
    for confirm in ["", "sales", "Sales "] {
        let request = json!({"name": format!("{LABELS}/Sales"), "mode": "LABEL_DELETE_MODE_CASCADE", "confirm": confirm});
        let refusal = tarn.call("LabelService/DeleteLabel", request).await.unwrap_err();
        assert!(refusal.message.contains("must be exactly Sales"), "{refusal:?}");
    }
    assert_eq!(labels_of(&tarn, "shop").await, ["Sales"; 4]);

    let reply = tarn.json("label delete Sales --cascade --confirm Sales").await;
    assert_eq!(names(&reply["deleted"]), ["shop"; 4]);
    for kind in ["tap", "pipeline", "ingestion", "flow"] {
        assert_eq!(names(&tarn.json(&format!("{kind} list")).await), ["other"]);
    }
    assert_eq!(label_names(&tarn).await, ["Other"]);
    assert_eq!(names(&tarn.json("asset list shop.main").await), ["orders", "refunds"]);
}

#[tokio::test]
async fn a_cascade_lists_what_it_could_not_delete_and_keeps_the_label_for_it() {
    let tarn = start().await;
    one_of_each(&tarn, "shop", "Sales").await;
    tarn.run("catalog disable General").await.exits(0);
    let output =
        tarn.run("label delete Sales --cascade --confirm Sales -o json").await.exits(3).saying("disabled");
    let failed = output.json()["failed"].clone();
    assert_eq!(failed[0]["item"]["full_name"], "General.default.shop");
    let [taps, _, ingestions, flows] = counts(&tarn.json("label get Sales").await["counts"]);
    assert_eq!((taps, ingestions, flows), (0, 0, 1));

    run_all(&tarn, &["catalog enable General", "label delete Sales --cascade --confirm Sales"]).await;
    assert!(label_names(&tarn).await.is_empty());
}
