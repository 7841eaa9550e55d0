//! Edges that people add.

use serde_json::json;

use super::{NOTHING, Sqlite, edges, impacted, pairs, reached};

const TABLES: &str =
    "CREATE TABLE a (id int, x int); CREATE TABLE b (id int, y int); CREATE TABLE m (id int, z int)";

#[tokio::test]
async fn a_redefined_view_loses_its_old_edge_and_keeps_the_manual_one() {
    let db = Sqlite::with(&format!("{TABLES}; CREATE VIEW v AS SELECT id FROM a")).await;
    db.json("edge add db.main.m db.main.v").await;
    db.change("DROP VIEW v; CREATE VIEW v AS SELECT id FROM b").await;
    assert_eq!(
        edges(&db.json("lineage db.main.v").await),
        ["b -> v VIEW_OF PARSED", "m -> v SOURCE_OF MANUAL"]
    );
    assert_eq!(reached(&db.json("lineage db.main.a").await), NOTHING);
    assert!(db.json("history db.main.v").await.to_string().contains("FROM a"));
}

#[tokio::test]
async fn an_edge_gathers_columns_is_exported_and_can_be_removed() {
    let db = Sqlite::with(TABLES).await;
    let shown = db.lines("edge add db.main.a db.main.b --column id=id").await.join("\n");
    assert!(["SOURCE_OF", "manual", "id=id"].iter().all(|part| shown.contains(*part)), "{shown}");
    db.json("edge add db.main.a db.main.b --column x=y --column id=id").await;
    assert_eq!(pairs(&db.json("lineage db.main.b").await), ["a.id -> b.id", "a.x -> b.y"]);
    assert_eq!(pairs(&db.json("lineage db.main.b --column y").await), ["a.x -> b.y"]);
    assert_eq!(impacted(&db.json("impact db.main.a --column x").await), ["1 b"]);

    let export = db.tarn.export().await;
    assert_eq!(export.edges_of("SOURCE_OF"), ["db.main.a -> db.main.b"]);
    let edge = export.edges.iter().find(|edge| edge["type"] == "SOURCE_OF").unwrap();
    assert_eq!(edge["evidence"], "manual");
    assert_eq!(edge["columns"], json!([{"from": "id", "to": "id"}, {"from": "x", "to": "y"}]));

    assert_eq!(db.lines("edge remove db.main.a db.main.b").await, ["Deleted edge db.main.a -> db.main.b."]);
    assert_eq!(edges(&db.json("lineage db.main.b").await), NOTHING);
    db.tarn.run("edge remove db.main.a db.main.b").await.exits(1);
}

#[tokio::test]
async fn an_edge_comes_back_with_an_end_that_was_dropped() {
    let db = Sqlite::with(TABLES).await;
    db.json("edge add db.main.a db.main.b --column x=y").await;
    for (table, columns, other) in [("a", "id int, x int", "b"), ("b", "id int, y int", "a")] {
        db.change(&format!("DROP TABLE {table}")).await;
        assert_eq!(reached(&db.json(&format!("lineage db.main.{other}")).await), NOTHING);
        assert_eq!(db.tarn.export().await.edges_of("SOURCE_OF"), NOTHING);
        db.change(&format!("CREATE TABLE {table} ({columns})")).await;
        assert_eq!(pairs(&db.json("lineage db.main.b").await), ["a.x -> b.y"]);
    }
}

#[tokio::test]
async fn an_edge_to_a_dropped_table_can_be_removed() {
    let db = Sqlite::with(TABLES).await;
    db.json("edge add db.main.a db.main.b").await;
    db.change("DROP TABLE a").await;
    db.json("edge remove db.main.a db.main.b").await;
    db.change("CREATE TABLE a (id int, x int)").await;
    assert_eq!(edges(&db.json("lineage db.main.b").await), NOTHING);
}

#[tokio::test]
async fn only_a_manual_edge_can_be_removed() {
    let db = Sqlite::with(&format!("{TABLES}; CREATE VIEW v AS SELECT id FROM a")).await;
    db.tarn.run("edge remove db.main.a db.main.v").await.exits(1);
    db.json("edge add db.main.a db.main.v").await;
    assert_eq!(
        edges(&db.json("lineage db.main.v").await),
        ["a -> v SOURCE_OF MANUAL", "a -> v VIEW_OF PARSED"]
    );
    db.json("edge remove db.main.a db.main.v").await;
    assert_eq!(edges(&db.json("lineage db.main.v").await), ["a -> v VIEW_OF PARSED"]);
}

#[tokio::test]
async fn a_mistaken_edge_is_refused_and_leaves_nothing() {
    let db = Sqlite::with(TABLES).await;
    db.tarn.run("edge add db.main.absent db.main.b").await.exits(1).saying("db.main.absent");
    db.tarn.run("edge add db.main.a db.main.b --column x").await.exits(2).saying("FROM_COLUMN=TO_COLUMN");
    db.tarn.run("edge add db.main.a db.main.b --column absent=y").await.exits(2).saying("absent");
    db.tarn.run("edge add db.main.a db.main.b --column x=absent").await.exits(2).saying("absent");
    db.tarn.run("edge add db.main.b db.main.b").await.exits(2);
    assert_eq!(edges(&db.json("lineage db.main.b").await), NOTHING);
}

#[tokio::test]
async fn an_edge_does_not_cross_metalakes() {
    let db = Sqlite::with(TABLES).await;
    db.tarn.run("metalake create other").await.exits(0);
    db.tarn.run("ingest -c ingest.yaml --metalake other").await.exits(0);
    let request = json!({
        "from": "metalakes/other/catalogs/db/schemas/main/tables/a",
        "to": "metalakes/default/catalogs/db/schemas/main/tables/b",
    });
    assert_eq!(
        db.tarn.call("LineageService/CreateEdge", request).await.unwrap_err().status,
        "INVALID_ARGUMENT"
    );
    db.json("edge add db.main.a db.main.b").await;
    assert_eq!(edges(&db.json("lineage db.main.b --metalake other").await), NOTHING);
}
