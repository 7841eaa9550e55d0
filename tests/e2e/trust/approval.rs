//! `tarn run approve`.

use serde_json::{Value, json};
use tarn_test_support::unity::Fault;

use super::{NOTHING, counts, label};
use crate::discovery::{Lake, items, text};

/// `t0` to `t2` of five are gone, and the run holds them.
async fn holding() -> (Lake, Value) {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    lake.drop_numbered("c.s", 0..3);
    let run = lake.rerun(3).await;
    (lake, run)
}

#[tokio::test]
async fn an_approval_is_a_run_that_leaves_tombstones() {
    let (lake, held) = holding().await;
    label(&lake.tarn, "c.s.t0").await;
    let approval = lake.approve(&held, 0).await;
    assert_eq!(approval["trigger"], "TRIGGER_APPROVAL");
    assert_eq!(approval["approved_run"], held["name"]);
    assert_eq!(
        lake.changes_of(&approval).await,
        [0, 1, 2].map(|number| format!("REMOVED table c.s.t{number}"))
    );
    assert_eq!(lake.names().await, ["c", "c.s.t3", "c.s.t4"]);

    lake.add("c.s.t0");
    assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["ADDED table c.s.t0"]);
    assert_eq!(lake.label_of("c.s.t0").await, "c.s.t0");
}

#[tokio::test]
async fn any_run_that_held_the_removals_can_be_approved() {
    for is_first in [true, false] {
        let (lake, first) = holding().await;
        let second = lake.rerun(3).await;
        let approval = lake.approve(if is_first { &first } else { &second }, 0).await;
        assert_eq!(counts(&approval, ["held", "removed"]), [0, 3]);
    }
}

#[tokio::test]
async fn what_came_back_is_not_removed() {
    let (lake, held) = holding().await;
    lake.add("c.s.t1");
    assert_eq!(counts(&lake.approve(&held, 0).await, ["held", "removed"]), [0, 2]);
    assert_eq!(lake.names().await, ["c", "c.s.t1", "c.s.t3", "c.s.t4"]);
}

#[tokio::test]
async fn an_approval_removes_only_what_a_get_says_is_gone() {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    lake.spoil_tables_of("s", Fault::Json(json!({})));
    let held = lake.rerun(3).await;
    assert_eq!(lake.holds_of(&held).await, ["SCHEMA c.s"]);
    assert_eq!(lake.approve(&held, 0).await["warning_count"], "5");
    assert_eq!(lake.size_of("c.s").await, 5);

    lake.unity.intercept(|seen| match seen.path.strip_prefix("tables")? {
        "" => Some(Fault::Json(json!({}))),
        _ => Some(Fault::denied("No grant")),
    });
    lake.approve(&held, 3).await;
    assert_eq!(lake.size_of("c.s").await, 5);
}

#[tokio::test]
async fn an_approval_during_an_outage_removes_nothing_and_can_be_repeated() {
    let (lake, held) = holding().await;
    for (path, status) in [("catalogs", 1), ("tables", 3)] {
        lake.spoil_path(path, Fault::unavailable());
        assert_eq!(lake.changes_of(&lake.approve(&held, status).await).await, NOTHING);
    }
    lake.unity.heal();
    assert_eq!(counts(&lake.rerun(3).await, ["held", "removed"]), [3, 0]);
    assert_eq!(counts(&lake.approve(&held, 0).await, ["held", "removed"]), [0, 3]);
}

#[tokio::test]
async fn an_approval_does_not_cover_what_other_schemas_lost_later() {
    let lake = Lake::with_schemas(&[("c.first", 5), ("c.second", 5), ("c.third", 5)]).await;
    lake.drop_numbered("c.first", 0..5);
    let first = lake.rerun(3).await;
    lake.drop_numbered("c.second", 0..5);
    lake.rerun(3).await;
    lake.drop_numbered("c.third", 0..5);

    let approval = lake.approve(&first, 3).await;
    assert_eq!(lake.holds_of(&approval).await, ["SCHEMA c.second", "SCHEMA c.third"]);
    assert_eq!([lake.size_of("c.first").await, lake.size_of("c").await], [0, 10]);
}

#[tokio::test]
async fn an_approval_does_not_cover_the_later_loss_of_all_that_was_left() {
    let lake = Lake::with_schemas(&[("c.s", 12)]).await;
    lake.drop_numbered("c.s", 0..7);
    let held = lake.rerun(3).await;
    lake.drop_numbered("c.s", 7..12);
    assert_eq!(counts(&lake.approve(&held, 3).await, ["held", "removed"]), [5, 7]);
}

#[tokio::test]
async fn an_approval_is_used_up_once_the_tables_have_returned() {
    let (lake, held) = holding().await;
    lake.approve(&held, 0).await;
    lake.add_numbered("c.s", 0..3);
    lake.rerun(0).await;
    lake.drop_numbered("c.s", 0..3);
    assert_eq!(counts(&lake.approve(&held, 3).await, ["held", "removed"]), [3, 0]);
}

#[tokio::test]
async fn only_a_run_that_held_removals_can_be_approved() {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    let runs = lake.tarn.json("run list").await;
    lake.tarn.cli(&["run", "approve", text(&runs[0]["name"])]).await.exits(1).saying("holds no removals");
    lake.tarn.run("run approve 999999").await.exits(1).saying("does not exist");
    assert_eq!(items(&lake.tarn.json("run list").await).len(), 1);
}
