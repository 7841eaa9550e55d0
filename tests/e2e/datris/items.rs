//! Taps and pipelines in Datris's shapes.

use serde_json::{Value, json};
use tarn_test_support::TOKEN;

use super::{answer, ask, request, says, send};
use crate::start;

#[tokio::test]
async fn a_tap_is_saved_field_by_field() {
    let tarn = start().await;
    let script = "def fetch():\n    return []\n";
    let given = json!({"name": "prices", "description": "Daily", "script": script, "packages": ["requests"],
        "targetPipeline": "prices", "catalog": "Market data", "dependsOn": [], "enabled": true, "tags": ["x"]});
    says(&send(&tarn, "PUT taps", given.clone(), 404).await, "does not exist");
    let created = send(&tarn, "POST taps", given, 200).await;
    assert_eq!((&created["catalog"], &created["enabled"]), (&json!("Market_data"), &json!(false)));
    assert!(created["warnings"][0].as_str().unwrap().contains("test"), "{created}");

    tarn.json("tap update prices --param since=2020").await;
    let saved = tarn.json("tap get prices").await;
    let mut listed = ask(&tarn, "GET taps", 200).await[0].clone();
    assert_eq!((&listed["script"], &listed["dependsOn"]), (&json!(script), &json!([])));
    send(&tarn, "PUT taps", listed.clone(), 200).await;
    assert_eq!(tarn.json("tap get prices").await, saved);

    listed["catalog"] = json!("other");
    send(&tarn, "POST taps", listed, 200).await;
    assert_eq!(tarn.json("tap get prices").await["label"], "other");
    let cleared =
        send(&tarn, "PUT taps", json!({"name": "prices", "catalog": null, "dependsOn": null}), 200).await;
    assert_eq!((&cleared["catalog"], &cleared["dependsOn"]), (&Value::Null, &Value::Null));
    let saved = tarn.json("tap get prices").await;
    assert_eq!(
        (&saved["parameters"]["since"]["text"], &saved["pipeline"]),
        (&json!("2020"), &json!("prices"))
    );

    for (body, status, cause) in [
        (json!({"name": "prices", "cronExpression": "0 0 0 * * ?"}), 409, "passed a test"),
        (json!({"name": "prices", "enabled": true}), 409, "passed a test"),
        (json!({"name": "prices", "packages": "requests"}), 400, "`packages`"),
        (json!({"name": "prices", "secretname": "typo"}), 400, "`secretname`"),
        (json!({"name": "prices", "tapType": "document"}), 400, "`tapType`"),
        (json!({"description": "no name"}), 400, "`name`"),
        (json!([]), 400, "not a JSON object"),
    ] {
        says(&send(&tarn, "POST taps", body, status).await, cause);
    }
    assert_eq!(tarn.json("tap get prices").await, saved);
    let with_bom = request(&tarn, "PUT taps").bearer_auth(TOKEN).body("\u{feff}{\"name\": \"prices\"}\r\n");
    assert_eq!(answer(with_bom, 200).await["description"], "Daily");
}

#[tokio::test]
async fn a_pipeline_has_datriss_shape_and_refuses_what_tarn_would_not_do() {
    let tarn = start().await;
    let given = json!({
        "name": "orders",
        "catalog": "sales",
        "source": {
            "schemaProperties": {"fields": [{"name": "id", "type": "int"}, {"name": "note", "type": "string"}]},
            "fileAttributes": {"csvAttributes": {"delimiter": ";", "header": true}},
        },
        "dataQuality": {"validateFileHeader": true, "rules": [{"sql": "id > 0"}], "maxRejectedRows": 5},
        "transformation": {"sql": "SELECT id FROM records"},
        "destination": {"database": {"schema": "shop", "table": "all orders", "keyFields": ["id"], "useSnowflake": false}},
    });
    send(&tarn, "POST pipelines", given, 200).await;
    let saved = tarn.json("pipeline get orders").await;
    assert_eq!(saved["destination"]["delta"]["table"], "shop.`all orders`");
    assert_eq!((&saved["mode"], &saved["key_columns"]), (&json!("LANDING_MODE_UPSERT"), &json!(["id"])));
    assert_eq!((&saved["rules"][0]["sql"], &saved["max_rejected_rows"]), (&json!("id > 0"), &json!("5")));
    assert_eq!((&saved["file_options"]["delimiter"], &saved["label"]), (&json!(";"), &json!("sales")));

    let listed = ask(&tarn, "GET pipelines", 200).await[0].clone();
    assert_eq!(listed["destination"]["database"]["table"], "all orders");
    send(&tarn, "PUT pipelines", listed, 200).await;
    for (field, value, cause) in [
        ("destination", json!({"kafka": {"topic": "orders"}}), "`destination.kafka`"),
        ("preprocessor", json!({"async": true}), "`preprocessor`"),
        ("destination", json!({"database": {"usePostgres": true, "useMongoDB": true}}), "is one of"),
        ("destination", json!({"database": {"keyFields": ["id"], "truncateBeforeWrite": true}}), "not both"),
    ] {
        says(&send(&tarn, "PUT pipelines", json!({"name": "orders", field: value}), 400).await, cause);
    }
    assert_eq!(tarn.json("pipeline get orders").await, saved);

    send(&tarn, "PUT pipelines", json!({"name": "orders", "catalog": ""}), 200).await;
    let moved = tarn.json("pipeline get orders").await;
    assert_eq!((&moved["label"], &moved["transform"]), (&json!(""), &saved["transform"]));
}
