//! Column lineage from the SQL of views.

use serde_json::json;

use super::{Lake, NOTHING, SHOP, Sqlite, pairs, reached, unresolved};

/// A view's name, its query, and the pairs of columns that it gives.
const VIEWS: [(&str, &str, &[&str]); 9] = [
    ("alias", "SELECT t.x AS y FROM a t", &["a.x -> alias.y"]),
    ("sums", "SELECT id + abs(x) AS y, 1 AS one FROM a", &["a.id -> sums.y", "a.x -> sums.y"]),
    ("joined", "SELECT x, z FROM a JOIN b ON a.id = b.id", &["a.x -> joined.x", "b.z -> joined.z"]),
    ("cte", "WITH b AS (SELECT x AS z FROM a) SELECT z FROM b", &["a.x -> cte.z"]),
    ("derived", "SELECT y FROM (SELECT id, x AS y FROM a) s", &["a.x -> derived.y"]),
    ("scalar", "SELECT x, (SELECT max(z) FROM b) AS top FROM a", &["a.x -> scalar.x", "b.z -> scalar.top"]),
    ("united", "SELECT x FROM a UNION ALL SELECT z FROM b", &["a.x -> united.x", "b.z -> united.x"]),
    ("star", "SELECT * FROM a", &["a.id -> star.id", "a.x -> star.x"]),
    ("shouted", "SELECT X AS y FROM A", &["a.x -> shouted.y"]),
];

#[tokio::test]
async fn columns_are_traced_through_each_construct() {
    let views = VIEWS.map(|(view, sql, _)| format!("CREATE VIEW {view} AS {sql}")).join("; ");
    let db =
        Sqlite::with(&format!("CREATE TABLE a (id int, x int); CREATE TABLE b (id int, z int); {views}"))
            .await;
    for (view, sql, expected) in VIEWS {
        assert_eq!(pairs(&db.json(&format!("lineage db.main.{view}")).await), expected, "{sql}");
    }
}

#[tokio::test]
async fn a_views_own_column_list_names_its_columns() {
    let db =
        Sqlite::with("CREATE TABLE a (id int, x int); CREATE VIEW v (p, q) AS SELECT x, id FROM a").await;
    assert_eq!(pairs(&db.json("lineage db.main.v").await), ["a.id -> v.q", "a.x -> v.p"]);
}

#[tokio::test]
async fn a_column_is_followed_both_ways_and_leaves_the_others_out() {
    let db = Sqlite::with(SHOP).await;
    let expected = ["big.total -> report.doubled", "orders.total -> big.total"];
    for start in ["orders --column total", "big --column total", "report --column doubled"] {
        assert_eq!(pairs(&db.json(&format!("lineage db.main.{start}")).await), expected, "{start}");
    }
    assert_eq!(reached(&db.json("lineage db.main.report --column email").await), ["buyers", "mails"]);
    assert_eq!(reached(&db.json("lineage db.main.report --column email --depth 1").await), ["mails"]);
    assert_eq!(reached(&db.json("lineage db.main.orders --column note").await), NOTHING);
}

#[tokio::test]
async fn a_lateral_view_leads_to_the_column_that_it_explodes() {
    let lake = Lake::new().await;
    lake.table("c.shop.carts", &["id", "skus"]);
    let sql = "SELECT c.id, x.sku FROM shop.carts c LATERAL VIEW OUTER explode(c.skus) x AS sku";
    lake.view("c.shop.v", &["id", "sku"], sql);
    lake.discover(&["c"]).await;
    let lineage = lake.tarn.json("lineage c.shop.v").await;
    assert_eq!(pairs(&lineage), ["c.shop.carts.id -> c.shop.v.id", "c.shop.carts.skus -> c.shop.v.sku"]);
    assert_eq!(unresolved(&lineage), NOTHING);
}

#[tokio::test]
async fn a_star_follows_its_base_when_that_gains_a_column() {
    let db = Sqlite::with("CREATE TABLE a (id int); CREATE VIEW v AS SELECT * FROM a").await;
    assert_eq!(pairs(&db.json("lineage db.main.v").await), ["a.id -> v.id"]);
    db.change("ALTER TABLE a ADD COLUMN x int").await;
    assert_eq!(pairs(&db.json("lineage db.main.v").await), ["a.id -> v.id", "a.x -> v.x"]);
}

#[tokio::test]
async fn the_export_has_a_views_columns() {
    let export = Sqlite::with(SHOP).await.tarn.export().await;
    let edge = export.edges.iter().find(|it| it["type"] == "VIEW_OF" && it["to"] == "db.main.big").unwrap();
    assert_eq!(edge["columns"], json!([{"from": "id", "to": "order_id"}, {"from": "total", "to": "total"}]));
    assert_eq!(edge["indirect_columns"], json!(["buyer"]));
    assert_eq!(edge["evidence"], "parsed");
}

#[tokio::test]
async fn the_export_keeps_peoples_descriptions_apart_from_the_sources() {
    let lake = Lake::new().await;
    let fields = json!({"comment": "v1", "columns": [{"name": "id", "comment": "The key"}]});
    lake.unity.put("table", "c.s.t", fields);
    lake.discover(&["c"]).await;
    let annotations = json!({
        "name": "metalakes/default/catalogs/c/schemas/s/tables/t/annotations",
        "description": "curated",
        "column_descriptions": {"id": "Never reused"},
    });
    lake.tarn.call("AnnotationService/UpdateAnnotations", json!({"annotations": annotations})).await.unwrap();
    let export = lake.tarn.export().await;
    let table = export.asset("c.s.t");
    assert_eq!(table["description"], "curated");
    assert_eq!(table["metadata"]["comment"], "v1");
    assert_eq!(table["column_descriptions"], json!({"id": "Never reused"}));
    assert_eq!(table["columns"][0]["description"], "The key");
}
