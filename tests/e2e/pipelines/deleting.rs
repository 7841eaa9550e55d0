//! What goes with a pipeline, and what never does.

use serde_json::json;

use super::{load, rows, save};
use crate::start_with_worker;

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_pipeline_takes_its_own_data_with_it() {
    let tarn = start_with_worker().await;
    load(&tarn, "own", "n\n1\n").await.exits(0);
    tarn.run("pipeline delete own --data-only").await.exits(0);
    assert_eq!(tarn.json("table get own").await["row_count"], "0");
    load(&tarn, "own", "n\n2\n").await.exits(0);
    assert_eq!(rows(&tarn, "own").await, "n\n2\n");
    assert_eq!(tarn.json("pipeline delete own").await["warnings"], json!([]));
    tarn.run("table get own").await.exits(1).saying("does not exist");
    assert_eq!(tarn.json("run list").await, json!([]));

    load(&tarn, "kept", "n\n3\n").await.exits(0);
    tarn.run("pipeline delete kept --keep-data").await.exits(0);
    assert_eq!(rows(&tarn, "kept").await, "n\n3\n");

    load(&tarn, "wanted", "n\n4\n").await.exits(0);
    save(&tarn, "reader.yaml", "name: reader\nnodes:\n  - {id: a, read: wanted}\n");
    tarn.run("flow register reader.yaml").await.exits(0);
    tarn.run("pipeline delete wanted").await.exits(0).saying("is read by flow");
    assert_eq!(rows(&tarn, "wanted").await, "n\n4\n");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_that_something_else_wrote_stay() {
    let tarn = start_with_worker().await;
    load(&tarn, "shared", "n\n1\n").await.exits(0);
    tarn.run("table write shared rows.csv --mode append").await.exits(0);
    load(&tarn, "shared", "n\n2\n").await.exits(0);
    tarn.run("pipeline delete shared --data-only").await.exits(1).saying("something else wrote");
    tarn.run("pipeline delete shared").await.exits(0).saying("stays");

    tarn.run("pipeline create late --table shared --mode truncate").await.exits(0);
    tarn.run("pipeline delete late --data-only").await.exits(0).saying("nothing was deleted");
    assert_eq!(rows(&tarn, "shared").await, "n\n1\n1\n2\n");

    // Once it has replaced them all, the rows are its own, though the table is not.
    load(&tarn, "late", "n\n3\n").await.exits(0);
    tarn.run("pipeline delete late --data-only").await.exits(0);
    tarn.run("pipeline delete late").await.exits(0).saying("stays");
    assert_eq!(tarn.json("table get shared").await["row_count"], "0");
}
