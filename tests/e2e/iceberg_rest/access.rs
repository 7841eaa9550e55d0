//! Every route, called by those who may not, and what each change takes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ORDERS, ask, changes, commit, first_commit, lake, rename, send, send_as, transaction};
use crate::unity_rest::routes_in;

/// A method and a route under `/iceberg/v1/`, a body, and what the administrator gets.
type Case = (&'static str, Value, u16);

/// Those that change something come last.
fn cases() -> Vec<Case> {
    vec![
        ("GET config", Value::Null, 200),
        ("GET {prefix}/namespaces", Value::Null, 200),
        ("GET {prefix}/namespaces/{namespace}", Value::Null, 200),
        ("HEAD {prefix}/namespaces/{namespace}", Value::Null, 204),
        ("GET {prefix}/namespaces/{namespace}/tables", Value::Null, 200),
        ("GET {prefix}/namespaces/{namespace}/tables/{table}", Value::Null, 200),
        ("HEAD {prefix}/namespaces/{namespace}/tables/{table}", Value::Null, 204),
        ("GET {prefix}/namespaces/{namespace}/views", Value::Null, 200),
        ("GET {prefix}/namespaces/{namespace}/views/{view}", Value::Null, 200),
        ("HEAD {prefix}/namespaces/{namespace}/views/{view}", Value::Null, 204),
        ("POST {prefix}/namespaces", json!({"namespace": ["new"]}), 200),
        ("POST {prefix}/namespaces/{namespace}/properties", json!({"updates": {"a": "b"}}), 200),
        ("DELETE {prefix}/namespaces/{namespace}", Value::Null, 409),
        ("POST {prefix}/namespaces/{namespace}/tables", json!({"name": "new"}), 200),
        ("POST {prefix}/namespaces/{namespace}/views", json!({"name": "new_view"}), 200),
        ("POST {prefix}/namespaces/{namespace}/tables/{table}", commit(), 200),
        ("POST {prefix}/namespaces/{namespace}/views/{view}", commit(), 200),
        ("POST {prefix}/transactions/commit", transaction("sales", "orders"), 204),
        ("POST {prefix}/tables/rename", rename("orders", "sales", "sold"), 204),
        ("POST {prefix}/views/rename", rename("recent", "sales", "latest"), 204),
        ("DELETE {prefix}/namespaces/{namespace}/tables/{table}", Value::Null, 204),
        ("DELETE {prefix}/namespaces/{namespace}/views/{view}", Value::Null, 204),
    ]
}

fn line_of(route: &str) -> String {
    let values = [
        ("config", "config?warehouse=lake"),
        ("{prefix}", "lake"),
        ("{namespace}", "sales"),
        ("{table}", "orders"),
        ("{view}", "recent"),
    ];
    values.into_iter().fold(route.to_owned(), |line, (name, value)| line.replace(name, value))
}

fn is_change(route: &str) -> bool {
    route.starts_with("POST") || route.starts_with("DELETE")
}

#[tokio::test]
async fn every_route_has_a_case_and_is_announced() {
    let served = routes_in(include_str!("../../../server/api/src/iceberg/mod.rs"));
    let served: BTreeSet<&str> = served.into_iter().map(|it| it.trim_start_matches("/iceberg/v1/")).collect();
    let covered: BTreeSet<&str> = cases().into_iter().map(|case| case.0).collect();
    assert_eq!(served, covered.iter().map(|case| case.split_once(' ').unwrap().1).collect::<BTreeSet<_>>());

    let (tarn, _source) = lake().await;
    let config = ask(&tarn, "GET config?warehouse=lake", 200).await;
    let announced = config["endpoints"].as_array().unwrap().iter();
    let mut announced: BTreeSet<String> =
        announced.map(|it| it.as_str().unwrap().replace("/v1/", "")).collect();
    announced.insert("GET config".into());
    assert_eq!(announced, covered.into_iter().map(String::from).collect::<BTreeSet<_>>());
}

#[tokio::test]
async fn nobody_without_a_privilege_loads_or_changes_anything() {
    let (tarn, source) = lake().await;
    let (member, visitor, reader) = (tarn.user("ann").await, tarn.user("bob").await, tarn.user("cy").await);
    visitor.grant("USE_CATALOG", "lake").await;
    reader.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE,SELECT_VIEW", "lake").await;

    for (route, body, allowed) in cases() {
        let line = line_of(route);
        let is_for_visitors = matches!(route, "GET config" | "GET {prefix}/namespaces");
        for (token, expected) in [
            (None, 401),
            (Some(member.token.as_str()), 403),
            (Some(visitor.token.as_str()), if is_for_visitors { allowed } else { 403 }),
            (Some(reader.token.as_str()), if is_change(route) { 403 } else { allowed }),
        ] {
            let (status, reply) = send_as(&tarn, token, &line, &body).await;
            assert_eq!(status, expected, "{line} with {token:?}: {reply}");
            if status >= 400 && !route.starts_with("HEAD") {
                assert_eq!(reply["error"]["code"], status, "{line}");
            }
        }
    }
    let (_, listed) = send_as(&tarn, Some(&visitor.token), "GET lake/namespaces", &Value::Null).await;
    assert_eq!(listed["namespaces"], json!([]));
    assert!(changes(&source).is_empty());

    // The requests are valid, and their objects exist.
    for (route, body, status) in cases() {
        send(&tarn, &line_of(route), body, status).await;
    }
}

#[tokio::test]
async fn a_read_only_catalog_takes_no_change() {
    let (tarn, source) = lake().await;
    tarn.json("catalog update lake -p read-only=true").await;
    let mut requests: Vec<Case> = cases().into_iter().filter(|case| is_change(case.0)).collect();
    requests.push(("POST lake/namespaces/sales/tables/new", first_commit(), 200));
    for (route, body, _) in requests {
        let refusal = send(&tarn, &line_of(route), body, 403).await;
        assert!(refusal["error"]["message"].as_str().unwrap().contains("read-only"), "{route}: {refusal}");
    }
    assert!(changes(&source).is_empty());
    ask(&tarn, &format!("GET {ORDERS}"), 200).await;
}

#[tokio::test]
async fn each_change_takes_what_its_rpc_takes() {
    let (tarn, _source) = lake().await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "lake").await;
    let token = Some(ann.token.as_str());
    let status = async |line: &str, body: Value| send_as(&tarn, token, line, &body).await.0;

    ann.grant("MODIFY_TABLE", "lake.sales.orders").await;
    assert_eq!(status("GET lake/namespaces/sales/views/orders", Value::Null).await, 404);
    assert_eq!(status(&format!("POST {ORDERS}"), commit()).await, 200);
    assert_eq!(status("POST lake/transactions/commit", transaction("sales", "orders")).await, 204);
    assert_eq!(status("POST lake/transactions/commit", transaction("other", "orders")).await, 403);
    assert_eq!(status(&format!("DELETE {ORDERS}"), Value::Null).await, 403);
    assert_eq!(status("POST lake/namespaces/sales/tables/new", first_commit()).await, 403);

    ann.grant("CREATE_TABLE", "lake.sales").await;
    // The source would accept it, and she would then own the table.
    assert_eq!(status(&format!("POST {ORDERS}"), first_commit()).await, 409);
    assert_eq!(status("POST lake/namespaces/sales/tables/new", first_commit()).await, 200);
    assert_eq!(status("POST lake/namespaces/sales/views", json!({"name": "new_view"})).await, 403);

    let moving = || rename("orders", "other", "orders");
    tarn.json("owner set lake.sales.orders --user ann").await;
    assert_eq!(status("POST lake/tables/rename", moving()).await, 403);
    ann.grant("CREATE_TABLE", "lake.other").await;
    tarn.json("user create bob").await;
    tarn.json("owner set lake.sales.orders --user bob").await;
    assert_eq!(status("POST lake/tables/rename", moving()).await, 403);
    tarn.json("owner set lake.sales.orders --user ann").await;
    assert_eq!(status("POST lake/tables/rename", moving()).await, 204);
    for table in ["lake.sales.new", "lake.other.orders"] {
        let owner = tarn.json(&format!("owner get table:{table}")).await;
        assert!(owner.to_string().contains("users/ann"), "{table}: {owner}");
    }
}
