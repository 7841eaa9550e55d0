//! Keys that are narrowed to a label.

use tarn_test_support::{Person, Tarn};

use super::{ENDPOINT, flow_file, found, ingestion_yaml, names, one_of_each, run_all, text};
use crate::start;

/// A key for the label, whose user owns the metalake.
pub(super) async fn key_for(tarn: &Tarn, label: &str) -> Person {
    run_all(tarn, &["user create ann", "owner set metalake --user ann"]).await;
    let key = tarn.json(&format!("key create narrow --user ann --label {label}")).await;
    tarn.with_token(text(&key["token"]))
}

#[tokio::test]
async fn a_key_reaches_its_labels_items_and_nothing_else() {
    let tarn = start().await;
    one_of_each(&tarn, "shop", "Sales").await;
    one_of_each(&tarn, "other", "Other").await;
    tarn.run("run start other").await.exits(0);
    let key = key_for(&tarn, "Sales").await;
    assert_eq!(key.json("whoami").await["label"], "Sales");

    for kind in ["tap", "pipeline", "ingestion", "flow"] {
        assert_eq!(names(&key.json(&format!("{kind} list")).await), ["shop"]);
        let hidden = key.run(&format!("{kind} get other")).await.exits(1).saying("narrowed to label Sales");
        let missing = key.run(&format!("{kind} get absent")).await.exits(1);
        assert_eq!(hidden.stderr.replace("other", "absent"), missing.stderr);
    }
    assert_eq!(names(&key.json("label list").await["labels"]), ["Sales"]);
    let run = key.json("run start shop").await;
    assert_eq!(names(&key.json("run list").await), [tarn_proto::names::last_part(text(&run["name"]))]);
    assert_eq!(found(&key.json("search shop").await), ["General.default.shop"]);
    for line in [
        "run start other",
        "asset list other.main",
        "asset list shop.main",
        "user create eve",
        "schema create General.more",
        "metalake disable default",
        "label set pipeline:other Sales",
        "label set pipeline:shop Other",
        "label set pipeline:shop Uncataloged",
        "label rename Sales Trade",
        "label delete Sales",
        "label create More",
        "key create wide",
        "key create beside --label Other",
    ] {
        key.run(line).await.exits(1).saying("narrowed");
    }
    key.run("key create alike --label Sales").await.exits(0);

    // The key follows the items at once, and stays with the name.
    tarn.run("label set pipeline:other Sales").await.exits(0);
    assert_eq!(names(&key.json("pipeline list").await), ["other", "shop"]);
    tarn.run("label rename Sales Trade").await.exits(0);
    assert!(names(&key.json("pipeline list").await).is_empty());
    tarn.run("label rename Other Sales").await.exits(0);
    assert_eq!(names(&key.json("tap list").await), ["other"]);
}

#[tokio::test]
async fn a_key_makes_items_in_its_label_alone_and_adds_nothing_to_its_user() {
    let tarn = start().await;
    let key = key_for(&tarn, "Sales").await;
    flow_file(&tarn, "daily", "ones");
    let tap = format!("tap create rows --endpoint {ENDPOINT}");
    for line in ["flow register daily.yaml", "pipeline create rows", tap.as_str()] {
        key.run(line).await.exits(1).saying("narrowed to label Sales");
        key.run(&format!("{line} --label Other")).await.exits(1).saying("narrowed to label Sales");
        key.run(&format!("{line} --label Sales")).await.exits(0);
    }
    key.ingest_with(&ingestion_yaml(&tarn, "shop", ""), &[]).await.exits(1).saying("narrowed to label Sales");
    key.ingest(&ingestion_yaml(&tarn, "shop", "label: Sales\n"), 0).await;
    assert_eq!(names(&tarn.json("label items Sales").await), ["rows", "rows", "shop", "daily"]);

    tarn.run("user create bob").await.exits(0);
    tarn.run("key create wide --user bob --label Uncataloged").await.exits(2);
    let bob = tarn.with_token(text(&tarn.json("key create narrow --user bob --label Sales").await["token"]));
    assert!(names(&bob.json("pipeline list").await).is_empty());
    bob.run("pipeline create more --label Sales").await.exits(1).saying("CREATE_PIPELINE");
}
