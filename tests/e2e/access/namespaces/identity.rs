//! Grants stay with their tables when the source changes and no run has noticed.

use super::{DENIED, INGEST, LIVE, add, assets, estate, get};

#[tokio::test]
async fn a_grant_follows_a_rename_and_the_table_that_takes_the_name_inherits_nothing() {
    for is_indexed in [false, true] {
        let (tarn, unity, ann) = estate(&["people"]).await;
        if is_indexed {
            tarn.ingest(INGEST, 0).await;
        }
        ann.grant("SELECT_TABLE", "c.s.people").await;

        unity.rename_table("c.s.people", "c.s.staff");
        add(&unity, "c.s.people");
        assert_eq!([get(&ann, "people", LIVE).await, get(&ann, "staff", LIVE).await], [DENIED, "OK"]);

        unity.rename_table("c.s.staff", "c.s.team");
        add(&unity, "c.s.staff");
        assert_eq!(assets(&ann, LIVE, 10).await, ["team"]);
        tarn.ingest(INGEST, 0).await;
        assert_eq!(assets(&ann, "VIEW_INDEXED", 10).await, ["team"]);
    }
}

#[tokio::test]
async fn a_denial_holds_through_a_rename_a_swap_and_a_rebuild() {
    let (_tarn, unity, ann) = estate(&["open", "salaries"]).await;
    ann.grant("SELECT_TABLE", "c.s").await;
    ann.deny("SELECT_TABLE", "c.s.salaries").await;

    unity.rename_table("c.s.salaries", "c.s.pay");
    assert_eq!(get(&ann, "pay", LIVE).await, DENIED);

    for (old, new) in [("c.s.pay", "c.s.aside"), ("c.s.open", "c.s.pay"), ("c.s.aside", "c.s.open")] {
        unity.rename_table(old, new);
    }
    assert_eq!(assets(&ann, LIVE, 10).await, ["pay"]);

    unity.remove("table", "c.s.open");
    add(&unity, "c.s.open");
    assert_eq!(get(&ann, "open", LIVE).await, DENIED);
    unity.rename_table("c.s.open", "c.s.rebuilt");
    assert_eq!([get(&ann, "rebuilt", LIVE).await, get(&ann, "pay", LIVE).await], [DENIED, "OK"]);
}

#[tokio::test]
async fn the_first_run_adopts_a_granted_table_under_the_name_that_it_has_by_then() {
    let (tarn, unity, ann) = estate(&["people"]).await;
    ann.grant("SELECT_TABLE", "c.s.people").await;
    unity.rename_table("c.s.people", "c.s.staff");
    add(&unity, "c.s.people");

    tarn.ingest(INGEST, 0).await;
    assert_eq!(assets(&ann, "VIEW_INDEXED", 10).await, ["staff"]);
    let all = tarn.json("asset list c.s --indexed").await;
    assert_eq!(all.as_array().unwrap().len(), 2, "{all}");
}

#[tokio::test]
async fn a_rename_onto_a_dropped_name_takes_over_its_denials_and_not_its_grants() {
    let (tarn, unity, ann) = estate(&["pay", "stage", "a", "b"]).await;
    let bob = tarn.user("bob").await;
    tarn.ingest(INGEST, 0).await;
    ann.grant("SELECT_TABLE", "c.s").await;
    ann.deny("SELECT_TABLE", "c.s.pay").await;
    bob.grant("USE_CATALOG,USE_SCHEMA", "c").await;
    bob.grant("SELECT_TABLE", "c.s.pay").await;
    assert_eq!([get(&ann, "stage", LIVE).await, get(&bob, "pay", LIVE).await], ["OK", "OK"]);

    unity.remove("table", "c.s.pay");
    tarn.ingest(INGEST, 0).await;
    unity.rename_table("c.s.stage", "c.s.pay");
    tarn.ingest(INGEST, 0).await;
    for view in [LIVE, "VIEW_INDEXED"] {
        assert_eq!([get(&ann, "pay", view).await, get(&bob, "pay", view).await], [DENIED, DENIED], "{view}");
    }

    ann.revoke("SELECT_TABLE", "c.s.pay").await;
    assert_eq!(get(&ann, "pay", LIVE).await, "OK");
}
