//! Running taps and pipelines, and querying what they land.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Agent, each};
use crate::{enabling::source::Source, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_file_lands_and_is_queried_page_by_page() {
    let tarn = start_with_worker().await;
    let agent = Agent::on(&tarn);
    let fields = json!([{"name": "id", "type": "bigint"}, {"name": "amount", "type": "decimal(20,2)"}]);
    agent.call("create_pipeline", json!({"name": "sales", "fields": fields, "rules": ["id > 0"]})).await;
    let file = "id,amount\n1,123456789012345678.91\n-2,5\n3,\n";
    let loaded =
        agent.call("run_pipeline", json!({"name": "sales", "filename": "a.csv", "content": file})).await;
    assert_eq!([&loaded["rows_read"], &loaded["rows_rejected"], &loaded["rows_landed"]], [3, 1, 2]);
    let encoded = BASE64_STANDARD.encode("{\"id\": 4, \"amount\": 1}\n");
    agent
        .call(
            "run_pipeline",
            json!({"name": "sales", "filename": "b.jsonl", "content": encoded, "base64": true}),
        )
        .await;
    let rejected = agent.call("list_rejected_rows", json!({"name": "sales", "run": loaded["run"]})).await;
    assert_eq!((&rejected["total"], &rejected["rows"][0]["number"]), (&json!(1), &json!(2)));
    let all_bad = json!({"name": "sales", "filename": "c.csv", "content": "id,amount\n-1,1\n"});
    agent.refused("run_pipeline", all_bad, "`list_rejected_rows`").await;

    let query = json!({"sql": "SELECT id, amount FROM sales ORDER BY id", "limit": 2});
    let columns = agent.call("sql", query.clone()).await["columns"].take();
    assert_eq!((each([&columns], "name"), &columns[0]["type"]), (vec!["id", "amount"], &json!("bigint")));
    let expected = json!([[["1", "123456789012345678.91"], ["3", null]], [["4", "1.00"]]]);
    assert_eq!(Value::Array(agent.pages("sql", query, "rows").await), expected);
    assert!(agent.attempt("sql", json!({"sql": "DELETE FROM sales"})).await.is_err());
    assert_eq!(agent.call("sql", json!({"sql": "SELECT count(*) FROM sales"})).await["rows"], json!([["3"]]));

    let wide = json!({"sql": "SELECT value, repeat('x', 5000) FROM generate_series(1, 45) ORDER BY 1", "limit": 200});
    let pages = agent.pages("sql", wide, "rows").await;
    assert!(pages.iter().all(|page| page.to_string().len() < 45_000));
    let rows: Vec<&Value> = pages.iter().flat_map(|page| page.as_array().unwrap()).collect();
    assert_eq!((rows.len(), &rows[44][0]), (45, &json!("45")));
    assert!(rows[0][1].as_str().unwrap().ends_with("[3000 more bytes]"));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_tap_is_mended_run_waited_for_and_cancelled() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    let agent = Agent::on(&tarn);
    agent.call("create_pipeline", json!({"name": "ids"})).await;
    let tap = json!({"name": "ids"});
    agent
        .call(
            "create_tap",
            json!({"name": "ids", "endpoint_url": source.url("broken"), "target_pipeline": "ids"}),
        )
        .await;
    let failed = agent.call("test_tap", tap.clone()).await;
    assert!(failed["passed"] == false && failed["message"].as_str().unwrap().contains("410"), "{failed}");
    agent.refused("run_tap", tap.clone(), "TEST_REQUIRED").await;

    agent.call("update_tap", json!({"name": "ids", "endpoint_url": source.url("slow")})).await;
    let passed = agent.call("test_tap", tap.clone()).await;
    assert_eq!((&passed["passed"], &passed["records"]), (&json!(true), &json!([{"id": 1}, {"id": 2}])));
    let run = agent.call("run_tap", json!({"name": "ids", "wait_seconds": 50})).await;
    assert_eq!((&run["state"], &run["tap"]["landing"]["rows_landed"]), (&json!("succeeded"), &json!(2)));

    source.hold(true);
    let run = agent.call("run_tap", json!({"name": "ids", "wait_seconds": 0})).await;
    assert!(run["hint"].as_str().unwrap().contains("get_run"), "{run}");
    agent.call("cancel_run", json!({"name": run["name"]})).await;
    assert_eq!(
        agent.call("get_run", json!({"name": run["name"], "wait_seconds": 50})).await["state"],
        "cancelled"
    );

    let schedule =
        json!({"name": "ids", "cron_expression": "0 3 1 1 *", "time_zone": "Europe/Oslo", "enabled": true});
    let scheduled = agent.call("update_tap", schedule).await;
    assert_eq!(
        (&scheduled["enabled"], &scheduled["schedule"]["time_zone"]),
        (&json!(true), &json!("Europe/Oslo"))
    );
    let listed = agent.call("list_taps", json!({})).await["taps"][0].take();
    assert_eq!((&listed["test_passed"], &listed["last_run"]["name"]), (&json!(true), &run["name"]));
}
