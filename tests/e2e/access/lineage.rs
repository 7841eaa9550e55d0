//! Lineage stops at what is hidden, and adding to it takes privileges.

use serde_json::{Value, json};
use tarn_test_support::{
    Person, TOKEN, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const OPEN: &str = "metalakes/default/catalogs/c/schemas/open";

/// `ann` sees the schema `c.open`. All that is hidden from her has `secret` in its name.
async fn estate() -> (Tarn, Person) {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::Databricks).await);
    for table in ["c.open.a", "c.open.b", "c.secret.t"] {
        unity.table(table, &[("id", "int"), ("amount", "int")]);
    }
    for (view, sql) in [
        ("c.open.near", "SELECT id FROM c.open.a"),
        ("c.secret.middle", "SELECT id FROM c.open.a"),
        ("c.open.far", "SELECT id FROM c.secret.middle"),
        ("c.open.broken", "SELECT id FROM c.open.gone UNION SELECT id FROM c.secret.gone"),
    ] {
        unity.view(view, sql);
        unity.table(view, &[("id", "int")]);
    }
    tarn.ingest(&json!({"name": "lake", "runs": [{"unitycatalog": {"host": unity.url()}}]}).to_string(), 0)
        .await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG", "c").await;
    ann.grant("USE_SCHEMA,SELECT_TABLE,SELECT_VIEW", "c.open").await;
    (tarn, ann)
}

fn texts(items: &Value, pointer: &str) -> Vec<String> {
    let text = |item: &Value| item.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    items.as_array().unwrap().iter().map(text).collect()
}

async fn shown(person: &Person, line: &str) -> Value {
    let reply = person.json(line).await;
    assert!(!reply.to_string().contains("secret"), "{line}: {reply}");
    reply
}

async fn post(tarn: &Tarn, token: &str, event: &Value) -> u16 {
    let request = tarn.http.post(format!("{}/api/v1/lineage", tarn.url)).bearer_auth(token);
    request.body(event.to_string()).send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_walk_stops_at_what_is_hidden() {
    let (tarn, ann) = estate().await;
    assert_eq!(texts(&tarn.json("lineage c.open.a").await["nodes"], "/asset/full_name").len(), 4);
    for flags in ["", " --column id", " --limit 1"] {
        let lineage = shown(&ann, &format!("lineage c.open.a{flags}")).await;
        assert_eq!(texts(&lineage["nodes"], "/asset/full_name"), ["c.open.a", "c.open.near"]);
        assert_eq!(texts(&lineage["edges"], "/to/full_name"), ["c.open.near"]);
    }
    assert_eq!(texts(&shown(&ann, "lineage c.open.far").await["nodes"], "/asset/full_name"), ["c.open.far"]);
    let broken = shown(&ann, "lineage c.open.broken").await;
    assert_eq!(texts(&broken["unresolved_edges"], "/reference"), ["c.open.gone"]);

    let impact = shown(&ann, "impact c.open.a").await;
    assert_eq!(texts(&impact["assets"], "/asset/full_name"), ["c.open.near"]);
    assert_eq!(impact["has_hidden"], true);
    assert_eq!(ann.json("impact c.open.b").await["has_hidden"], false);
    assert_eq!(tarn.json("impact c.open.a").await["has_hidden"], false);

    for method in ["LineageService/GetLineage", "LineageService/GetImpact"] {
        let mut words = Vec::new();
        for table in ["t", "absent"] {
            let name = format!("metalakes/default/catalogs/c/schemas/secret/tables/{table}");
            let refusal = ann.call(method, json!({"name": name})).await.unwrap_err();
            assert_eq!(refusal.status, "PERMISSION_DENIED");
            words.push(refusal.message.replace("secret.absent", "secret.t"));
        }
        assert_eq!(words[0], words[1]);
    }
}

#[tokio::test]
async fn a_manual_edge_takes_annotate_downstream_and_sight_of_both_ends() {
    let (_tarn, ann) = estate().await;
    let (a, b) = (format!("{OPEN}/tables/a"), format!("{OPEN}/tables/b"));
    let hidden = "metalakes/default/catalogs/c/schemas/secret/tables/t";
    ann.grant("ANNOTATE", "c.open.b").await;
    ann.grant("ANNOTATE", "c.secret").await;
    for method in ["LineageService/CreateEdge", "LineageService/DeleteEdge"] {
        for (from, to) in [(b.as_str(), a.as_str()), (hidden, b.as_str()), (b.as_str(), hidden)] {
            let refusal = ann.call(method, json!({"from": from, "to": to})).await.unwrap_err();
            assert_eq!(refusal.status, "PERMISSION_DENIED", "{method} {from} {to}");
        }
        ann.call(method, json!({"from": a, "to": b})).await.unwrap();
    }
}

#[tokio::test]
async fn reporting_takes_a_privilege_and_a_job_names_no_hidden_dataset() {
    let (tarn, ann) = estate().await;
    let output = |name: &str, field: &str| {
        let input = json!({"namespace": "unity-catalog", "name": "c.open.a", "field": field});
        let facets = json!({"columnLineage": {"fields": {"id": {"inputFields": [input]}}}});
        json!({"namespace": "unity-catalog", "name": name, "facets": facets})
    };
    let outputs = [output("c.open.b", "id"), output("c.secret.t", "amount"), output("c.secret.new", "id")];
    let event = json!({"job": {"namespace": "etl", "name": "load"}, "outputs": outputs});
    assert_eq!(
        [post(&tarn, &ann.token, &event).await, post(&tarn, &ann.token, &json!({})).await],
        [403, 403]
    );
    ann.grant("REPORT_LINEAGE", "metalake").await;
    assert_eq!(post(&tarn, &ann.token, &event).await, 201);
    assert!(tarn.json("lineage etl/load").await.to_string().contains("c.secret.t.id"));

    let lineage = shown(&ann, "lineage etl/load").await;
    assert_eq!(texts(&lineage["nodes"], "/asset/full_name"), ["etl/load", "c.open.a", "c.open.b"]);
    assert_eq!(lineage["edges"][0]["columns"], json!([{"from": "id", "to": "c.open.b.id"}]));
    shown(&ann, "lineage c.open.a --column amount").await;
    let impact = shown(&ann, "impact c.open.a --column amount").await;
    assert_eq!(impact["assets"][0]["asset"]["full_name"], "etl/load");
    assert_eq!(impact["assets"][0]["uncertain"], true);

    let other = json!({"job": {"namespace": "etl", "name": "secret"}, "outputs": [output("c.open.b", "id")]});
    assert_eq!(post(&tarn, TOKEN, &other).await, 201);
    shown(&ann, "lineage c.open.b").await;
    ann.revoke("REPORT_LINEAGE", "metalake").await;
    assert_eq!(post(&tarn, &ann.token, &event).await, 403);
}
