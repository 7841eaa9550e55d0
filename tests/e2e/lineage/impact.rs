//! What a change would break.

use serde_json::json;

use super::{Lake, NOTHING, SHOP, Sqlite, impacted};

#[tokio::test]
async fn impact_has_readers_and_foreign_key_children_but_no_parents() {
    let db = Sqlite::with(SHOP).await;
    let impact = db.json("impact db.main.buyers").await;
    assert_eq!(impacted(&impact)[..2], ["1 mails", "1 orders"]);
    assert!(impacted(&impact).contains(&"2 report".to_owned()), "{impact:#}");
    assert_eq!(impact["assets"][1]["edge_type"], "EDGE_TYPE_FOREIGN_KEY");
    assert_eq!(impact["assets"][1]["via"]["full_name"], "db.main.buyers");
    assert_eq!(impacted(&db.json("impact db.main.orders").await), ["1 big", "1 mails", "2 report"]);
}

#[tokio::test]
async fn a_columns_impact_is_what_selects_filters_joins_or_refers_to_it() {
    let db = Sqlite::with(SHOP).await;
    let selected = db.json("impact db.main.orders --column total").await;
    assert_eq!(impacted(&selected), ["1 big", "2 report"]);
    assert_eq!(selected["assets"][1]["columns"], json!(["doubled"]));
    assert_eq!(impacted(&db.json("impact db.main.buyers --column email").await), ["1 mails", "2 report"]);
    assert_eq!(impacted(&db.json("impact db.main.orders --column note").await), NOTHING);

    let compared = db.json("impact db.main.orders --column buyer").await;
    assert_eq!(impacted(&compared), ["1 big", "1 mails", "2 report"]);
    assert_eq!(compared["assets"][0]["columns"], json!([]));

    let key = db.json("impact db.main.buyers --column id").await;
    assert_eq!(impacted(&key)[..2], ["1 mails", "1 orders"]);
    assert_eq!(key["assets"][1]["columns"], json!(["buyer"]));
}

#[tokio::test]
async fn impact_is_a_table_for_people() {
    let db = Sqlite::with(SHOP).await;
    let lines = db.lines("impact db.main.orders --column total").await;
    let rows: Vec<String> =
        lines.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "NAME KIND DEPTH EDGE VIA COLUMNS",
        "db.main.big view 1 VIEW_OF db.main.orders total",
        "db.main.report view 2 VIEW_OF db.main.big doubled",
    ];
    assert_eq!(rows, expected);
    let none =
        db.tarn.run("impact db.main.report").await.exits(0).saying("Nothing in the index depends on it");
    assert_eq!(none.stdout, "");
}

#[tokio::test]
async fn a_reader_whose_columns_are_not_known_is_listed_as_uncertain() {
    let lake = Lake::new().await;
    lake.unity.seed_shop();
    lake.discover(&["shop", "analytics"]).await;
    // The source says what `refunds` reads, but gives no SQL.
    let line = "impact shop.sales.returns --column details";
    let impact = lake.tarn.json(line).await;
    assert_eq!(impacted(&impact), ["1 analytics.reports.refunds"]);
    assert_eq!(impact["assets"][0]["uncertain"], true);
    assert!(lake.tarn.run(line).await.exits(0).stdout.contains("(unknown)"));
}

#[tokio::test]
async fn a_dropped_table_still_shows_what_it_broke() {
    let lake = Lake::new().await;
    lake.table("c.s.t", &["id"]);
    lake.view("c.s.v", &["id"], "SELECT id FROM t");
    lake.discover(&["c"]).await;
    lake.unity.remove("table", "c.s.t");
    lake.discover(&["c"]).await;
    assert_eq!(impacted(&lake.tarn.json("impact c.s.t").await), ["1 c.s.v"]);
    let tree = lake.tarn.run("lineage c.s.t --downstream").await.exits(0).stdout;
    assert!(tree.starts_with("Downstream of c.s.t (table, removed)\n"), "{tree}");
}

#[tokio::test]
async fn a_view_that_is_stored_again_still_reads_a_dropped_table() {
    let views = "CREATE VIEW v AS SELECT x FROM b; CREATE VIEW v2 AS SELECT x FROM v";
    let db = Sqlite::with(&format!("CREATE TABLE b (x int); {views}")).await;
    db.change("DROP TABLE b").await;
    assert_eq!(impacted(&db.json("impact db.main.b").await), ["1 v", "2 v2"]);
    db.tarn.run("run start db --full").await.exits(0);
    assert_eq!(impacted(&db.json("impact db.main.b").await), ["1 v", "2 v2"]);

    let export = db.tarn.export().await;
    assert_eq!(export.edges_of("VIEW_OF"), ["db.main.v -> db.main.v2"]);
    assert_eq!(export.asset("db.main.v")["unresolved_references"].as_array().unwrap().len(), 1);
}
