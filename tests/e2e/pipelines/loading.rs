//! Landing files.

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tarn_client::tables::Chunk;
use tarn_proto::LoadPipelineRequest;

use super::{load, resource, rows, save};
use crate::start_with_worker;

fn counts(result: &Value) -> Value {
    json!([result["rows_read"], result["rows_rejected"], result["rows_landed"]])
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_are_validated_transformed_and_upserted() {
    let tarn = start_with_worker().await;
    let fields = ["--field", "id:bigint!", "--field", "zip:string", "--field", "amount:int"];
    let create =
        [&["pipeline", "create", "orders", "--mode", "upsert", "--key", "id"][..], &fields[..]].concat();
    tarn.cli(&[&create[..], &["--rule", "amuont > 0"][..]].concat()).await.exits(2).saying("amuont");
    let steps = ["--rule", "amount > 0", "--transform", "SELECT id, zip, amount * 2 AS twice FROM records"];
    tarn.cli(&[&create[..], &steps[..]].concat()).await.exits(0);

    let csv = "\u{feff}ID,zip,amount\r\n1,007,5\r\n2,010,many\r\n3,020,-1\r\n,030,4\r\n5,040,1\r\n";
    let first = load(&tarn, "orders", csv).await.exits(0).saying("3 of 5 rows were rejected").json();
    assert_eq!(counts(&first["result"]), json!(["5", "3", "2"]));
    assert_eq!(rows(&tarn, "orders").await, "id,zip,twice\n1,007,10\n5,040,2\n");
    let rejects = tarn.json("pipeline rejects orders").await;
    for (place, cause) in ["amount does not fit", "amount > 0", "id is required"].into_iter().enumerate() {
        assert!(rejects[place]["reason"].as_str().unwrap().contains(cause), "{rejects}");
    }
    assert!(rejects[0]["record"].as_str().unwrap().contains("many"));
    let request = |token: &Value| json!({"parent": resource("orders"), "page_size": 2, "page_token": token});
    let page = tarn.call("PipelineService/ListRejectedRows", request(&json!(""))).await.unwrap();

    load(&tarn, "orders", "id,zip,amount\n1,008,6\n6,050,3\n").await.exits(0);
    assert_eq!(rows(&tarn, "orders").await, "id,zip,twice\n1,008,12\n5,040,2\n6,050,6\n");
    assert_eq!(tarn.json("pipeline rejects orders").await, json!([]));
    let rest =
        tarn.call("PipelineService/ListRejectedRows", request(&page["next_page_token"])).await.unwrap();
    assert_eq!(json!([rest["rejected_rows"], rest["total_rejected"]]), json!([[rejects[2]], "3"]));
    assert_eq!(
        tarn.json(&format!("pipeline rejects orders --run {}", first["run"].as_str().unwrap())).await,
        rejects
    );
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_run_that_fails_or_has_no_records_leaves_the_table_as_it_was() {
    let tarn = start_with_worker().await;
    tarn.run("pipeline create p --field n:int --rule n>0 --mode truncate --max-rejected-rows 1")
        .await
        .exits(0);
    load(&tarn, "p", "n\n1\n2\n").await.exits(0);
    load(&tarn, "p", "n\n3\n").await.exits(0);

    assert_eq!(counts(&load(&tarn, "p", "n\n").await.exits(0).json()["result"]), json!(["0", "0", "0"]));
    load(&tarn, "p", "n\n-1\n").await.exits(1).saying("1 of 1 rows were rejected");
    load(&tarn, "p", "n\n-1\n-2\n4\n").await.exits(1).saying("the limit is 1").saying("pipeline rejects p");
    let last = tarn.json("pipeline get p").await["last_run"].clone();
    assert_eq!(json!([last["state"], last["result"]["rows_rejected"]]), json!(["failed", "2"]));
    assert_eq!(tarn.json("pipeline rejects p").await.as_array().unwrap().len(), 2);

    let request =
        LoadPipelineRequest { name: resource("p"), file_name: "p.csv".into(), ..Default::default() };
    let cut_off = stream::iter([Ok(Chunk { data: b"n\n9\n".to_vec(), last: false })]).boxed();
    assert_eq!(tarn.client().load_pipeline(request, cut_off).await.unwrap_err().reason, "UPLOAD_CUT_OFF");
    assert_eq!(tarn.json("run list pipeline:p").await[0]["state"], "RUN_STATE_FAILED");
    assert_eq!(rows(&tarn, "p").await, "n\n3\n");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_load_creates_a_pipeline_and_keeps_an_existing_ones_label_and_settings() {
    let tarn = start_with_worker().await;
    save(&tarn, "Sales 2024.csv", "n\n1\n");
    let load = ["pipeline", "load", "Sales 2024.csv", "-o", "json", "--label"];
    let first = tarn.cli(&[&load[..], &["shop"][..]].concat()).await.exits(0).json();
    assert_eq!(json!([first["created"], first["pipeline"]["label"]]), json!([true, "shop"]));

    tarn.run("pipeline update Sales_2024 --mode truncate").await.exits(0);
    let second =
        tarn.cli(&[&load[..], &["other"][..]].concat()).await.exits(0).saying("keeps its label").json();
    assert_eq!(json!([second["created"], second["pipeline"]["label"]]), json!([false, "shop"]));
    assert_eq!(second["pipeline"]["last_run"]["run"], second["run"]);
    assert_eq!(rows(&tarn, "Sales_2024").await, "n\n1\n");

    let third = super::load(&tarn, "SALES_2024", "n\n2\n").await.exits(0).json();
    assert_eq!(json!([third["created"], third["pipeline"]["name"]]), json!([false, resource("Sales_2024")]));
    assert_eq!(rows(&tarn, "Sales_2024").await, "n\n2\n");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_table_that_merely_has_the_pipelines_name_is_not_taken_over() {
    let tarn = start_with_worker().await;
    save(&tarn, "pay.csv", "n\n1\n");
    tarn.run("pipeline create Early --mode truncate").await.exits(0);
    for table in ["pay", "early"] {
        tarn.run(&format!("table register pay.csv {table}")).await.exits(0);
    }
    tarn.run("pipeline create Pay").await.exits(1).saying("--table General.default.pay");
    for name in ["Pay", "Early"] {
        load(&tarn, name, "n\n2\n").await.exits(1).saying("is not this pipeline's");
        assert_eq!(rows(&tarn, name).await, "n\n1\n");
    }
    tarn.run("pipeline create Pay --table pay").await.exits(0);
    load(&tarn, "Pay", "n\n2\n").await.exits(0);
    tarn.run("pipeline update Pay --clear destination").await.exits(1).saying("is not this pipeline's");
    load(&tarn, "Pay", "n\nx\n").await.exits(2).saying("give the pipeline fields");
    assert_eq!(rows(&tarn, "pay").await, "n\n1\n2\n");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn headers_match_fields_whatever_their_case_and_separators() {
    let tarn = start_with_worker().await;
    tarn.run("pipeline create p --field user_id:bigint --field app_version:varchar").await.exits(0);
    load(&tarn, "p", "User ID,appVersion\n1,1.10\n").await.exits(0);
    load(&tarn, "p", "userid,user_id,APP-VERSION\n9,2,2.0\n").await.exits(0).saying("fields: userid");
    assert_eq!(rows(&tarn, "p").await, "user_id,app_version\n1,1.10\n2,2.0\n");
    load(&tarn, "p", "a,b\n1,2\n").await.exits(2).saying("(user_id, app_version); their columns are a, b");
}
