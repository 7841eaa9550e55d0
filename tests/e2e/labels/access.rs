//! Who sees and changes labels.

use super::{ENDPOINT, counts, names, one_of_each, run_all};
use crate::start;

#[tokio::test]
async fn a_label_is_seen_through_its_items_and_changed_by_the_owner_of_all() {
    let tarn = start().await;
    one_of_each(&tarn, "hush", "Sales").await;
    run_all(&tarn, &["pipeline create shared --label Sales", "pipeline create hush2", "label create Empty"])
        .await;
    let ann = tarn.user("ann").await;
    let list = ann.json("label list").await;
    assert_eq!((names(&list["labels"]).len(), counts(&list["uncataloged"])), (0, [0; 4]));
    let (hidden, missing) =
        (ann.run("label get Sales").await.exits(1), ann.run("label get Wales").await.exits(1));
    assert_eq!(hidden.stderr.replace("Sales", "Wales"), missing.stderr);
    for verb in ["export Sales", "enable Sales", "rename Sales Mine", "delete Sales"] {
        ann.run(&format!("label {verb}")).await.exits(1).saying("ann lacks sight of any item of label Sales");
    }
    for refused in [tarn.run("label set shared Mine").await, ann.run("label set shared Mine").await] {
        refused.exits(1).saying("write tap:shared, pipeline:shared or flow:shared");
    }

    ann.grant("RUN_PIPELINE", "pipeline:shared").await;
    assert_eq!(counts(&ann.json("label get Sales").await["counts"]), [0, 1, 0, 0]);
    assert_eq!(names(&ann.json("label items Sales").await), ["shared"]);
    ann.run("label set pipeline:shared Mine").await.exits(1).saying("lacks ownership");

    tarn.run("owner set pipeline:shared --user ann").await.exits(0);
    ann.run("label create Mine").await.exits(1).saying("MANAGE_LABELS");
    ann.grant("MANAGE_LABELS", "metalake").await;
    for verb in
        ["rename Sales Mine", "move Sales Mine", "delete Sales", "delete Sales --cascade --confirm Sales"]
    {
        let refused = ann.run(&format!("label {verb}")).await.exits(1).saying("ownership of every item");
        assert!(refused.stderr.contains("label Sales holds items that ann cannot see"), "{refused:?}");
        assert!(!refused.stderr.contains("hush"), "{refused:?}");
    }
    ann.run("label rename Empty Void").await.exits(0);
    assert!(names(&ann.json("label move Uncataloged Mine").await["moved"]).is_empty());

    ann.revoke("MANAGE_LABELS", "metalake").await;
    ann.run("label delete Void").await.exits(1).saying("MANAGE_LABELS");
    ann.run("label set pipeline:shared Mine").await.exits(0);
    run_all(&tarn, &["user create bob", "key create hush --user bob --label Mine"]).await;
    let renamed = ann.run("label rename Mine Ours -o json").await.exits(0);
    assert!(!renamed.stdout.contains("hush") && !renamed.stderr.contains("hush"), "{renamed:?}");
    assert_eq!(names(&ann.json("label list").await["labels"]), ["Ours"]);
}

#[tokio::test]
async fn joining_a_label_that_has_items_takes_sight_of_it() {
    let tarn = start().await;
    run_all(&tarn, &["pipeline create hush --label Sales", "label create Empty"]).await;
    let bob = tarn.user("bob").await;
    bob.grant("CREATE_TAP", "metalake").await;
    bob.json(&format!("tap create own --endpoint {ENDPOINT} --label Bobs")).await;
    let create = format!("tap create more --endpoint {ENDPOINT} --label Sales");
    for line in
        ["label set tap:own Sales", "tap update own --label Sales", "label move Bobs Sales", create.as_str()]
    {
        bob.run(line).await.exits(1).saying("the name Sales is taken by a label that bob cannot see");
    }
    assert_eq!(names(&tarn.json("label items Sales").await), ["hush"]);
    assert_eq!(names(&tarn.json("tap list").await), ["own"]);

    bob.json("label set tap:own Empty").await;
    for (privilege, on) in [("MANAGE_LABELS", "metalake"), ("VIEW_RUNS", "pipeline:hush")] {
        bob.grant(privilege, on).await;
        assert_eq!(bob.json("label set tap:own Sales").await["label"], "Sales");
        bob.json("label set tap:own Bobs").await;
        bob.revoke(privilege, on).await;
    }
}
