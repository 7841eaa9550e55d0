//! What passes between an engine and the source, and what does not. Every reply is checked for secrets.

use serde_json::{Value, json};

use super::{CANARY, ORDERS, ask, changes, commit, lake, rename, send, send_as};

#[tokio::test]
async fn metadata_passes_whole_but_for_the_sources_secrets() {
    let (tarn, source) = lake().await;
    let config = ask(&tarn, "GET config?warehouse=lake", 200).await;
    assert_eq!(json!([config["defaults"], config["overrides"]]), json!([{}, {"prefix": "lake"}]));

    let expected = json!({
        "metadata-location": "s3://lake/1.metadata.json",
        "metadata": {
            "format-version": 2,
            "table-uuid": "id-of-orders",
            "current-snapshot-id": 9_007_199_254_740_993_i64,
            "properties": {"tier": "gold"},
            "not-yet-invented": [1],
        },
    });
    assert_eq!(ask(&tarn, &format!("GET {ORDERS}"), 200).await, expected);
    assert_eq!(send(&tarn, &format!("POST {ORDERS}"), commit(), 200).await, expected);
    assert!(source.asked().iter().all(|asked| asked.authorization == format!("Bearer {CANARY}")));
}

#[tokio::test]
async fn a_body_cannot_name_another_table_than_the_path_does() {
    let (tarn, source) = lake().await;
    let mut aimed = commit();
    aimed["identifier"] = json!({"namespace": ["other"], "name": "ledger"});
    send(&tarn, &format!("POST {ORDERS}"), aimed, 200).await;
    let creation = json!({"name": "new", "Name": "ledger", "namespace": ["other"], "properties": {"a": "b"}});
    send(&tarn, "POST lake/namespaces/sales/tables", creation, 200).await;

    let sent: Vec<Value> =
        changes(&source).iter().map(|it| serde_json::from_str(&it.body).unwrap()).collect();
    assert_eq!(sent[0]["identifier"], json!({"namespace": ["sales"], "name": "orders"}));
    assert_eq!(sent[0]["updates"], commit()["updates"]);
    assert_eq!(sent[1], json!({"name": "new", "stage-create": false, "properties": {"a": "b"}}));
}

#[tokio::test]
async fn a_commit_is_sent_once_and_one_in_doubt_is_not_called_refused() {
    let (tarn, source) = lake().await;
    for (sent, (answer, expected)) in [(409, 409), (400, 400), (500, 502), (503, 502)].into_iter().enumerate()
    {
        let body = json!({"requirements": [{"answer_with": answer}], "updates": []});
        send(&tarn, &format!("POST {ORDERS}"), body, expected).await;
        assert_eq!(changes(&source).len(), sent + 1);
    }
}

#[tokio::test]
async fn bad_requests_are_refused_in_icebergs_shape() {
    let (tarn, source) = lake().await;
    tarn.json("catalog create ml --type model").await;
    let both = json!({"updates": {"a": "b"}, "removals": ["a"]});
    for (line, body, status, exception) in [
        ("GET config", Value::Null, 400, "BadRequest"),
        ("GET config?warehouse=missing", Value::Null, 404, "NoSuchWarehouse"),
        ("GET config?warehouse=ml", Value::Null, 406, "UnsupportedOperation"),
        ("DELETE ml/namespaces/prod", Value::Null, 406, "UnsupportedOperation"),
        ("GET lake/namespaces?parent=missing", Value::Null, 404, "NoSuchNamespace"),
        ("GET lake/namespaces/missing/tables", Value::Null, 404, "NoSuchNamespace"),
        ("GET lake/namespaces/sales/tables/recent", Value::Null, 404, "NoSuchTable"),
        ("GET lake/namespaces/sales/views/orders", Value::Null, 404, "NoSuchView"),
        ("GET lake/namespaces/sales%1F/tables", Value::Null, 400, "BadRequest"),
        ("GET lake/namespaces/sales/tables/%00", Value::Null, 400, "BadRequest"),
        ("GET lake/namespaces/sales/tables?pageToken=x", Value::Null, 400, "BadRequest"),
        ("POST lake/namespaces/sales/tables/orders", json!([]), 400, "BadRequest"),
        ("POST lake/namespaces/sales/tables", json!({"name": "orders"}), 409, "AlreadyExists"),
        ("POST lake/namespaces/sales/properties", both, 422, "UnprocessableEntity"),
        ("POST lake/transactions/commit", json!({"table-changes": [commit()]}), 400, "BadRequest"),
        ("DELETE lake/namespaces/sales", Value::Null, 409, "NamespaceNotEmpty"),
        (
            "DELETE lake/namespaces/sales/tables/orders?purgeRequested=True",
            Value::Null,
            406,
            "UnsupportedOperation",
        ),
        ("GET lake/namespaces/sales/tables/orders/credentials", Value::Null, 404, "NotFound"),
        ("PUT lake/namespaces", Value::Null, 405, "UnsupportedOperation"),
    ] {
        let refusal = send(&tarn, line, body, status).await;
        assert_eq!(refusal["error"]["type"], format!("{exception}Exception"), "{line}: {refusal}");
    }
    assert!(changes(&source).is_empty());
}

#[tokio::test]
async fn changes_and_denials_are_audited_as_their_rpcs() {
    let (tarn, _source) = lake().await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG", "lake").await;
    send(&tarn, &format!("POST {ORDERS}"), commit(), 200).await;
    send_as(&tarn, Some(&ann.token), &format!("POST {ORDERS}"), &commit()).await;
    send(&tarn, "POST lake/namespaces/sales/tables", json!({"name": "new", "stage-create": true}), 200).await;
    send(&tarn, "POST lake/views/rename", rename("recent", "other", "latest"), 204).await;

    let log = tarn.json("audit list").await;
    let mut entries: Vec<String> = Vec::new();
    for entry in log.as_array().unwrap() {
        let [actor, action, object, outcome] =
            ["actor", "action", "object", "outcome"].map(|key| entry[key].as_str().unwrap());
        if let Some(name) = object.strip_prefix("metalakes/default/catalogs/lake/schemas/sales/") {
            entries.insert(
                0,
                format!("{actor} {action} {name} {}", outcome.trim_start_matches("AUDIT_OUTCOME_")),
            );
        }
    }
    assert_eq!(
        entries,
        [
            "admin AlterAsset tables/orders SUCCEEDED",
            "ann AlterAsset tables/orders DENIED",
            "admin CreateAsset tables/new SUCCEEDED",
            "admin AlterAsset views/recent SUCCEEDED",
        ]
    );
    assert_eq!(json!([log[0]["detail"], log[1]["detail"]]), json!(["to lake.other.latest", "staged"]));
}
