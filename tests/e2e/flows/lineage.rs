use serde_json::{Value, json};

use super::{SCHEMA, each, register_orders, run_flow, save, save_flow, text};
use crate::{start, start_with_worker};

/// Each pair as `FROM > TO`, sorted.
fn pairs(lineage: &Value) -> Vec<String> {
    let columns =
        lineage["edges"].as_array().unwrap().iter().flat_map(|edge| edge["columns"].as_array().unwrap());
    let mut pairs: Vec<String> =
        columns.map(|it| format!("{} > {}", text(&it["from"]), text(&it["to"]))).collect();
    pairs.sort();
    pairs
}

#[tokio::test]
async fn a_federated_table_gets_its_edge_when_it_is_discovered() {
    let tarn = start().await;
    save_flow(
        &tarn,
        "copier",
        &["{id: q, sql: SELECT total FROM db.main.sales}", "{id: w, inputs: q, write: copy}"],
    );
    tarn.run("flow register copier.yaml").await.exits(0);
    let waiting = tarn.json("lineage flow:copier").await;
    assert_eq!(each(&waiting["unresolved_edges"], "/reference"), ["db.main.sales", "copy"]);

    let path = tarn.setup.files().join("source.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE sales (total int)").unwrap();
    tarn.ingest(&json!({"name": "db", "runs": [{"sqlite": {"catalog": "db", "path": path}}]}).to_string(), 0)
        .await;
    let lineage = tarn.json("lineage db.main.sales").await;
    assert_eq!(each(&lineage["edges"], "/evidence"), ["EVIDENCE_DECLARED"]);
    assert_eq!(pairs(&lineage), ["total > copy.total"]);
    assert_eq!(tarn.export().await.edges_of("READS"), ["db.main.sales -> General.default.copier"]);

    // A new flow of that name has the old one's id, but not its edges.
    tarn.run("flow delete copier").await.exits(0);
    save_flow(&tarn, "copier", &["{id: q, sql: SELECT 1}"]);
    tarn.run("flow register copier.yaml").await.exits(0);
    assert_eq!(tarn.json("lineage db.main.sales").await["edges"], json!([]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn columns_pass_through_sql_and_edges_follow_names() {
    let tarn = start_with_worker().await;
    let nodes = [
        "{id: o, read: orders}",
        "{id: a, inputs: o, sql: 'SELECT * FROM o WHERE id > 0'}",
        "{id: b, inputs: a, sql: 'SELECT region, sum(amount) AS total FROM a GROUP BY 1'}",
        "{id: w, inputs: b, write: totals}",
    ];
    save_flow(&tarn, "sums", &nodes);
    tarn.run("flow register sums.yaml").await.exits(0);
    register_orders(&tarn).await;
    let readers = json!([format!("{SCHEMA}/flows/sums")]);
    assert_eq!(tarn.json("table get orders").await["consumer_flows"], readers);

    run_flow(&tarn, "sums", 0).await;
    let total = tarn.json("lineage General.default.totals --upstream --column total").await;
    assert_eq!(pairs(&total), ["amount > totals.total", "totals.total > total"]);
    let impact = tarn.json("impact General.default.orders --column id").await;
    assert_eq!(
        each(&impact["assets"], "/asset/full_name"),
        ["General.default.sums", "General.default.totals"]
    );

    save_flow(
        &tarn,
        "trains",
        &["{id: t, read: totals}", r#"{id: p, inputs: t, python: "flow.publish('model', 1)"}"#],
    );
    save_flow(&tarn, "scores", &[r#"{id: p, python: "flow.load('model')"}"#]);
    run_flow(&tarn, "trains", 0).await;
    run_flow(&tarn, "scores", 0).await;
    let export = tarn.export().await;
    let short = |kind: &str| export.edges_of(kind).join(", ").replace("General.default.", "");
    assert_eq!(short("READS"), "model -> scores, orders -> sums, totals -> trains");
    assert_eq!(short("WRITES"), "sums -> totals, trains -> model");
    let through_python = tarn.json("impact General.default.totals --column region").await;
    assert_eq!(through_python["assets"][0]["uncertain"], true);

    tarn.run("table rename orders old").await.exits(0);
    assert_eq!(tarn.json("table get old").await["consumer_flows"], json!([]));
    save(&tarn, "new.csv", "id\n1\n");
    tarn.run("table register new.csv new").await.exits(0);
    tarn.run("table rename new orders").await.exits(0);
    assert_eq!(tarn.json("table get orders").await["consumer_flows"], readers);

    // `*` over a table that a flow's owner cannot see does not spell out its columns.
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_FLOW", "General").await;
    ann.grant("SELECT_TABLE", "General.default.orders").await;
    save_flow(&tarn, "pries", &["{id: q, sql: SELECT * FROM old}", "{id: w, inputs: q, write: orders}"]);
    ann.run("flow register pries.yaml").await.exits(0);
    let seen = ann.json("lineage flow:pries").await;
    assert_eq!(each(&seen["edges"], "/type"), ["EDGE_TYPE_WRITES"]);
    assert!(pairs(&seen).is_empty(), "{seen}");
}
