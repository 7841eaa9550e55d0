//! A table from its first version to its deletion.

use serde_json::{Value, json};

use super::{SCHEMA, content, register, resource, save};
use crate::{start, start_with_worker};

fn each(list: &Value, field: &str) -> Value {
    Value::Array(list.as_array().unwrap().iter().map(|item| item[field].clone()).collect())
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn each_write_is_a_version_that_can_be_previewed() {
    let tarn = start_with_worker().await;
    register(&tarn, "Stock (final).csv", "id,item\n1,nut\n2,bolt\n", &["--comment", "In store"])
        .await
        .exits(0);
    tarn.run("table rename stock_final stock").await.exits(0);
    let first = tarn.json("table get STOCK").await;
    assert_eq!(first["name"], resource("stock"));
    assert_eq!(
        json!([first["version"], first["row_count"], first["comment"]]),
        json!(["0", "2", "In store"])
    );
    assert!(first["asset"]["storage_location"].as_str().unwrap().contains("Stock_final_"), "{first}");
    assert!(first["asset"]["create_time"].is_string() && first["size_bytes"] != "0", "{first}");

    register(&tarn, "stock.csv", "id,item\n2,screw\n3,nail\n", &[]).await.exits(1).saying("exists");
    let upserted = tarn.json("table write stock stock.csv --mode upsert --key id").await;
    assert_eq!(json!([upserted["rows_added"], upserted["rows_updated"]]), json!(["1", "1"]));
    save(&tarn, "gone.csv", "id\n1\n");
    let deleted = tarn.json("table write stock gone.csv --mode delete --key id").await;
    assert_eq!(json!([deleted["rows_deleted"], deleted["table"]["version"]]), json!(["1", "2"]));
    assert_eq!(content(&tarn, "stock").await.rows, json!([["2", "screw"], ["3", "nail"]]));

    assert_eq!(each(&tarn.json("table history stock").await, "version"), json!(["2", "1", "0"]));
    let page = |token: &Value| json!({"parent": resource("stock"), "page_size": 2, "page_token": token});
    let newer = tarn.call("TableService/ListTableVersions", page(&json!(""))).await.unwrap();
    let older = tarn.call("TableService/ListTableVersions", page(&newer["next_page_token"])).await.unwrap();
    assert_eq!(each(&older["table_versions"], "version"), json!(["0"]));
    assert_eq!(older["next_page_token"], "");

    let original = tarn.run("table preview stock --version 0").await.exits(0).stdout;
    assert!(original.contains("bolt") && !original.contains("screw"), "{original}");
    assert_ne!(tarn.run("table preview stock --version 9").await.status, 0);

    let many: String = (0..101).map(|id| format!("{id}\n")).collect();
    register(&tarn, "many.csv", format!("id\n{many}"), &[]).await.exits(0);
    let preview = tarn.run("table preview many -o json").await.exits(0).saying("first 100 rows").json();
    assert_eq!(preview.as_array().unwrap().len(), 100);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_virtual_table_has_no_versions_and_a_table_names_its_readers() {
    let tarn = start_with_worker().await;
    register(&tarn, "numbers.csv", "n\n1\n2\n", &[]).await.exits(0);
    let sql = "SELECT n FROM numbers WHERE n > 1";
    tarn.cli(&["table", "create", "big", "--sql", sql]).await.exits(0);
    let big = tarn.json("table get big").await;
    assert_eq!(json!([big["sql"], big["optimized"], big["version"]]), json!([sql, true, null]));
    assert_eq!(content(&tarn, "big").await.rows, json!([["2"]]));
    tarn.run("table history big").await.exits(1).saying("no versions");
    tarn.run("table preview big --version 0").await.exits(1).saying("no versions");
    tarn.cli(&["table", "update", "big", "--sql", "SELECT n * 10 AS n FROM numbers"]).await.exits(0);
    assert_eq!(content(&tarn, "big").await.rows, json!([["10"], ["20"]]));
    let names = json!([format!("{SCHEMA}/views/big"), resource("numbers")]);
    assert_eq!(each(&tarn.json("table list default").await, "name"), names);
    save(&tarn, "above.yaml", "nodes: [{id: a, read: big}]");
    tarn.run("flow register above.yaml").await.exits(0);
    let readers = "read by flow General.default.above, virtual table General.default.big; use --force";
    tarn.run("table delete numbers").await.exits(1).saying(readers);
    tarn.run("table rename numbers away").await.exits(0);
    let blockers = json!(["table General.default.numbers does not exist, so it cannot be read"]);
    assert_eq!(tarn.json("table get big").await["blockers"], blockers);
    tarn.run("table rename away numbers").await.exits(0);
    tarn.run("flow delete above").await.exits(0);
    tarn.run("table delete big").await.exits(0);

    let flow =
        "name: copier\nnodes:\n  - {id: a, read: numbers}\n  - {id: b, inputs: [a], write: {table: copy}}\n";
    save(&tarn, "flow.yaml", flow);
    tarn.run("flow run flow.yaml").await.exits(0);
    let (copy, copier) = (tarn.json("table get copy").await, format!("{SCHEMA}/flows/copier"));
    assert_eq!(copy["source_flow"], copier);
    assert!(copy["source_run"].as_str().unwrap().starts_with("metalakes/default/runs/"), "{copy}");
    assert_eq!(tarn.json("table get numbers").await["consumer_flows"], json!([copier]));
    tarn.run("table delete numbers").await.exits(1).saying("General.default.copier");
    tarn.run("table delete numbers --force").await.exits(0).saying("General.default.copier");
    assert_eq!(each(&tarn.json("table list").await, "name"), json!([resource("copy")]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_write_tells_what_it_did_and_refuses_another_tables_rows() {
    let tarn = start_with_worker().await;
    let write = async |rows: &str, how: &str| {
        save(&tarn, "rows.csv", rows);
        tarn.run(&format!("table write t rows.csv --mode {how}")).await
    };
    write("id\n1\n2\n", "append").await.exits(0).saying("created table General.default.t");
    write("foo,bar\n1,2\n", "append").await.exits(2).saying("they have foo, bar, and it has id");
    write("foo\n1\n", "upsert --key id").await.exits(2).saying("no column of the rows");
    write("ID,city\n3,Oslo\n", "append").await.exits(0).saying("added columns to the table: city");
    let words = |line: &str| line.split_whitespace().map(String::from).collect::<Vec<_>>();
    let unmatched = write("id\n9\n", "delete --key id").await.exits(0).stdout;
    assert!(unmatched.lines().any(|line| words(line) == ["deleted", "0"]), "{unmatched}");

    let history = tarn.run("table history t").await.exits(0).stdout;
    assert!(history.contains("ADDED") && !history.contains("txnId"), "{history}");
    assert_eq!(each(&tarn.json("table history t").await, "version"), json!(["1", "0"]));
    assert!(!tarn.log().contains("No files in log segment"), "{}", tarn.log());
}

#[tokio::test]
async fn without_a_worker_a_file_is_refused_with_the_way_to_get_one() {
    let tarn = start().await;
    register(&tarn, "rows.csv", "n\n1\n", &[]).await.exits(1).saying("tarn-worker");
    assert_eq!(tarn.json("table list").await, json!([]));
    tarn.run("table get rows").await.exits(1).saying("does not exist");
    tarn.run("table register rows.csv --type n").await.exits(2).saying("COLUMN=TYPE");
}
