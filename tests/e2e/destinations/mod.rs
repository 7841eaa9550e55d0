//! Pipelines that land in real PostgreSQL and MongoDB servers.

mod mongo;
mod postgres;

use serde_json::{Value, json};
use tarn_test_support::{Output, Tarn};

/// Quotes, escapes and operators, which must all stay text.
const AWKWARD: &str = "tab\t \"quote\" 'single' back\\slash \\N\r\n\\.\n$where ü";

fn resource(pipeline: &str) -> String {
    format!("metalakes/default/pipelines/{pipeline}")
}

/// `mode` is `APPEND`, `UPSERT`, which is by `id`, or `TRUNCATE`. `pipeline` has the other settings.
async fn create(tarn: &Tarn, name: &str, mode: &str, destination: &Value, mut pipeline: Value) {
    pipeline["mode"] = json!(format!("LANDING_MODE_{mode}"));
    pipeline["destination"] = destination.clone();
    if mode == "UPSERT" {
        pipeline["key_columns"] = json!(["id"]);
    }
    let request = json!({"parent": "metalakes/default", "pipeline_id": name, "pipeline": pipeline});
    tarn.call("PipelineService/CreatePipeline", request).await.unwrap();
}

fn fields(types: &[(&str, &str)]) -> Value {
    types.iter().map(|(name, data_type)| json!({"name": name, "type": data_type})).collect()
}

async fn load(tarn: &Tarn, pipeline: &str, rows: Value) -> Output {
    let lines: Vec<String> = rows.as_array().unwrap().iter().map(Value::to_string).collect();
    std::fs::write(tarn.setup.files().join("rows.jsonl"), lines.join("\n")).unwrap();
    tarn.cli(&["pipeline", "load", "rows.jsonl", "--name", pipeline]).await
}

async fn refuse(tarn: &Tarn, pipeline: &str, rows: Value, cause: &str) {
    let output = load(tarn, pipeline, rows).await.saying(cause);
    assert_ne!(output.status, 0, "{output:#?}");
}

/// Loads the rows, and cancels the run once it has got as far as `is_midway` wants.
async fn cancel_midway(tarn: &Tarn, pipeline: &str, rows: Value, is_midway: impl AsyncFnMut() -> bool) {
    let cancel = async {
        crate::eventually("the write is under way", is_midway).await;
        let runs = tarn.json(&format!("run list pipeline:{pipeline}")).await;
        tarn.call("RunService/CancelRun", json!({"name": runs[0]["name"]})).await.unwrap();
    };
    let (output, ()) = tokio::join!(load(tarn, pipeline, rows), cancel);
    assert_ne!(output.status, 0, "{output:#?}");
}

/// `what` is `DATA_ONLY` or `CONFIG_AND_DATA`.
async fn delete(tarn: &Tarn, pipeline: &str, what: &str) {
    let request = json!({"name": resource(pipeline), "what": format!("PIPELINE_DELETION_{what}")});
    tarn.call("PipelineService/DeletePipeline", request).await.unwrap();
}

/// More than one batch, of which the last row has no `id`.
fn many_rows_ending_badly() -> Value {
    (100..9000).map(|id| json!({"id": id})).chain([json!({"id": null})]).collect()
}
