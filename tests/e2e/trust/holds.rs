//! Which removals wait for approval.

use serde_json::json;
use tarn_test_support::unity::Fault;

use super::{NOTHING, counts};
use crate::discovery::{Lake, assert_says, file, text};

/// Each case is a catalog of one schema: its size, how many tables it loses, and whether they are held.
async fn assert_thresholds(settings: &[&str], cases: &[(usize, usize, bool)]) {
    let schemas: Vec<String> = (0..cases.len()).map(|number| format!("c{number}.s")).collect();
    let sizes: Vec<(&str, usize)> =
        schemas.iter().zip(cases).map(|(schema, case)| (schema.as_str(), case.0)).collect();
    let lake = Lake::with_schemas(&sizes).await;
    for (schema, &(_, lost, _)) in schemas.iter().zip(cases) {
        lake.drop_numbered(schema, 0..lost);
    }
    let total = |held: bool| cases.iter().filter(|case| case.2 == held).map(|case| case.1).sum::<usize>();
    let run = lake.ingest(settings, if total(true) > 0 { 3 } else { 0 }).await;
    for (schema, &(size, lost, is_held)) in schemas.iter().zip(cases) {
        let expected = if is_held { size } else { size - lost };
        assert_eq!(lake.size_of(schema).await, expected, "{lost} of {size} with {settings:?}");
    }
    assert_eq!(counts(&run, ["held", "removed"]), [total(true), total(false)]);
}

#[tokio::test]
async fn more_than_half_of_at_least_five_is_held() {
    let cases = [(10, 5, false), (10, 6, true), (5, 2, false), (5, 3, true), (5, 5, true), (4, 4, false)];
    assert_thresholds(&[], &cases).await;
}

#[tokio::test]
async fn the_share_is_a_setting() {
    assert_thresholds(&["hold_removals_above: 0.25"], &[(8, 2, false), (8, 3, true), (4, 4, false)]).await;
    assert_thresholds(&["hold_removals_above: 0"], &[(8, 0, false), (8, 1, true)]).await;
    assert_thresholds(&["hold_removals_above: 1"], &[(8, 8, false)]).await;
}

#[tokio::test]
async fn the_least_size_is_a_setting() {
    assert_thresholds(&["hold_removals_min_assets: 2"], &[(1, 1, false), (2, 1, false), (2, 2, true)]).await;
    assert_thresholds(&["hold_removals_min_assets: 10"], &[(9, 9, false), (10, 6, true)]).await;
}

#[tokio::test]
async fn a_share_that_is_not_from_0_to_1_is_refused() {
    let lake = Lake::with_schemas(&[]).await;
    for share in ["50", "-0.1", "half"] {
        let setting = format!("hold_removals_above: {share}");
        let refused = lake.tarn.ingest_with(&file("lake", &lake.unity, &[setting.as_str()]), &[]).await;
        refused.exits(2).saying("ingest.yaml:5: ").saying("a share from 0 to 1");
    }
}

#[tokio::test]
async fn a_held_schema_says_how_to_approve_it_and_delays_no_other_change() {
    let lake = Lake::with_schemas(&[("c.big", 20), ("c.small", 5)]).await;
    lake.drop_numbered("c.big", 0..1);
    lake.drop_numbered("c.small", 0..3);
    // New tables do not make the loss look smaller.
    lake.add_numbered("c.small", 5..7);

    let run = lake.rerun(3).await;
    assert_eq!(run["state"], "RUN_STATE_PARTIAL");
    assert_eq!(lake.holds_of(&run).await, ["SCHEMA c.small"]);
    let expected = ["ADDED table c.small.t5", "ADDED table c.small.t6", "REMOVED table c.big.t0"];
    assert_eq!(lake.changes_of(&run).await, expected);
    let number = text(&run["name"]).rsplit('/').next().unwrap();
    let output = lake.tarn.cli(&["run", "follow", number]).await.exits(3).saying("removals are held");
    let shown = format!("{}{}", output.stdout, output.stderr);
    assert_eq!(shown.matches("no longer listed").count(), 1, "{shown}");
    assert_says(&shown, &["3 held", "3 of its 5", format!("tarn run approve {number}").as_str()]);
}

#[tokio::test]
async fn small_schemas_add_up_to_a_held_catalog() {
    let schemas = ["half.a", "half.b", "half.c", "most.a", "most.b", "most.c"];
    let lake = Lake::with_schemas(&schemas.map(|schema| (schema, 2))).await;
    for schema in schemas {
        lake.drop_numbered(schema, 0..1);
    }
    lake.drop_numbered("most.a", 1..2);

    let run = lake.rerun(3).await;
    assert_eq!(lake.holds_of(&run).await, ["CATALOG most"]);
    assert_eq!([lake.size_of("half").await, lake.size_of("most").await], [3, 6]);
    lake.approve(&run, 0).await;
    assert_eq!(lake.size_of("most").await, 2);
}

#[tokio::test]
async fn a_schema_or_catalog_that_vanishes_is_held_until_it_is_approved() {
    for (kind, name, hold, removed) in [("schema", "c.s", "SCHEMA c.s", 5), ("catalog", "c", "CATALOG c", 6)]
    {
        let lake = Lake::with_schemas(&[("c.s", 5)]).await;
        lake.unity.remove(kind, name);
        let run = lake.rerun(3).await;
        assert_eq!(lake.holds_of(&run).await, [hold]);
        assert_eq!(counts(&run, ["held", "removed"]), [5, 0]);
        assert_eq!(lake.changes_of(&run).await, NOTHING);

        assert_eq!(counts(&lake.approve(&run, 0).await, ["held", "removed"]), [0, removed]);
        assert_eq!(lake.size_of("c").await, 0);
    }
}

#[tokio::test]
async fn an_empty_list_after_a_lost_grant_is_held_until_the_grant_is_back() {
    for path in ["tables", "schemas"] {
        let lake = Lake::with_schemas(&[("c.s", 5)]).await;
        let before = lake.tarn.export().await;
        // What the caller may not see does not exist, to a get as to a listing.
        lake.unity.intercept(move |seen| {
            let code = if path == "tables" { "TABLE_DOES_NOT_EXIST" } else { "SCHEMA_DOES_NOT_EXIST" };
            match seen.path.strip_prefix(path)? {
                "" => Some(Fault::Json(json!({}))),
                _ => Some(Fault::Error { status: 404, code, message: "It does not exist.".into() }),
            }
        });
        assert_eq!(counts(&lake.rerun(3).await, ["held", "removed"]), [5, 0]);
        assert_eq!(lake.tarn.export().await, before);

        lake.unity.heal();
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, NOTHING);
        // Nothing is left of the hold.
        lake.drop_numbered("c.s", 0..1);
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["REMOVED table c.s.t0"]);
    }
}

#[tokio::test]
async fn what_is_held_stays_held_although_the_schema_grows() {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    lake.drop_numbered("c.s", 0..3);
    lake.rerun(3).await;
    lake.add_numbered("c.s", 5..25);
    for _ in 0..2 {
        assert_eq!(counts(&lake.rerun(3).await, ["held", "removed"]), [3, 0]);
    }
    assert_eq!(lake.size_of("c.s").await, 25);
    assert_eq!(counts(&lake.ingest(&["hold_removals_above: 1"], 0).await, ["held", "removed"]), [0, 3]);
}

#[tokio::test]
async fn renames_rebuilds_and_a_narrower_filter_are_never_held() {
    let lake =
        Lake::with_schemas(&[("c.renamed", 5), ("c.moved", 5), ("c.rebuilt", 5), ("c.excluded", 5)]).await;
    for number in 0..5 {
        lake.unity.rename_table(&format!("c.renamed.t{number}"), &format!("c.renamed.u{number}"));
        lake.unity.rename_table(&format!("c.moved.t{number}"), &format!("c.elsewhere.t{number}"));
        lake.rebuild(&format!("c.rebuilt.t{number}"));
    }
    lake.unity.remove("schema", "c.moved");
    let run = lake.ingest(&["filter: {exclude: [excluded]}"], 0).await;
    assert_eq!(counts(&run, ["renamed", "replaced", "out_of_scope", "held", "removed"]), [10, 5, 5, 0, 0]);
}
