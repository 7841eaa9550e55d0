//! Columns from a fake schema registry, which imitates Confluent's API.

use std::time::Duration;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
};
use serde_json::{Value, json};
use tarn_connector::{Connector, ErrorKind, Guarded, Listing, PageRequest};
use tarn_proto::{Asset, AssetKind, TypeKind};
use tarn_test_support::*;

use super::{at, dead_server, detail, fake_broker::FakeBroker, kafka, list};

const TOPICS: &[&str] = &["broken", "clicks", "counter", "orders", "pay", "payroll"];
const LOGIN: &str = "reader:hunter22";
const LOGIN_HEADER: &str = "Basic cmVhZGVyOmh1bnRlcjIy";

fn registered(path: &str) -> Option<Value> {
    let payroll = json!({"type": "record", "name": "Slip", "fields": [
        {"name": "person", "type": "string"},
        {"name": "net", "type": "common.Money"},
    ]});
    let money =
        json!({"type": "record", "name": "common.Money", "fields": [{"name": "cents", "type": "long"}]});
    let clicks = json!({"type": "object", "properties": {"page": {"type": "string"}}});
    let orders = "syntax = \"proto3\"; message Order { int64 id = 1; }";
    Some(match path {
        "/subjects" => json!(["payroll-value"]),
        "/subjects/payroll-key/versions/latest" => json!({"version": 1, "schema": "\"string\""}),
        "/subjects/payroll-value/versions/latest" => json!({
            "version": 7,
            "schema": payroll.to_string(),
            "references": [{"name": "common.Money", "subject": "common/money", "version": 2}],
        }),
        // It refers to itself, which must not be followed for ever.
        "/subjects/common%2Fmoney/versions/2" => json!({
            "version": 2,
            "schema": money.to_string(),
            "references": [{"name": "common.Money", "subject": "common/money", "version": 2}],
        }),
        "/subjects/counter-value/versions/latest" => json!({"version": 1, "schema": "\"long\""}),
        "/subjects/broken-value/versions/latest" => json!({"version": 1, "schema": "{"}),
        "/subjects/clicks-value/versions/latest" => {
            json!({"version": 1, "schemaType": "JSON", "schema": clicks.to_string()})
        }
        "/subjects/orders-value/versions/latest" => {
            json!({"version": 1, "schemaType": "PROTOBUF", "schema": orders})
        }
        _ => return None,
    })
}

async fn answer(uri: Uri, headers: HeaderMap) -> (StatusCode, Json<Value>) {
    let given = headers.get("authorization").and_then(|value| value.to_str().ok());
    if given != Some(LOGIN_HEADER) {
        let body = json!({"error_code": 401, "message": format!("{given:?} is not allowed")});
        return (StatusCode::UNAUTHORIZED, Json(body));
    }
    match registered(uri.path()) {
        Some(body) => (StatusCode::OK, Json(body)),
        None => (StatusCode::NOT_FOUND, Json(json!({"error_code": 40401, "message": "No such subject."}))),
    }
}

async fn working_registry() -> String {
    serve(Router::new().fallback(answer)).await
}

async fn fixed_reply(status: StatusCode, body: &'static str) -> String {
    serve(Router::new().fallback(move || async move { (status, body) })).await
}

async fn source_with(registry: &str, login: &str) -> Guarded {
    let broker = FakeBroker::start(TOPICS).await;
    let settings =
        [("schema.registry.url", registry), ("basic.auth.user.info", login), ("timeout_seconds", "6")];
    kafka(&broker.address, &settings)
}

async fn listed_topic(name: &str) -> Asset {
    let source = source_with(&working_registry().await, LOGIN).await;
    source.test(None).await.unwrap();
    let topics = all_assets(&source, &schema_ref(&["default"])).await;
    assert_eq!(topics.len(), TOPICS.len());
    let listed = topics.into_iter().find(|topic| topic.short_name == name).unwrap();
    assert_eq!(source.get_asset(&at(name)).await.unwrap(), listed);
    listed
}

fn columns(topic: &Asset) -> Vec<(&str, &str)> {
    topic.columns.iter().map(|it| (it.name.as_str(), it.data_type.as_str())).collect()
}

#[tokio::test]
async fn pay_does_not_get_the_schema_of_payroll() {
    let pay = listed_topic("pay").await;
    assert!(pay.columns.is_empty() && !pay.columns_omitted && pay.warnings.is_empty());
    assert!(detail(&pay).key_schema.is_none() && detail(&pay).value_schema.is_none());
}

#[tokio::test]
async fn avro_columns_follow_references() {
    let payroll = listed_topic("payroll").await;
    assert_eq!(columns(&payroll), [("person", "string"), ("net", "common.Money")]);
    assert_eq!(payroll.columns[1].r#type.as_ref().unwrap().kind(), TypeKind::Struct);
    let value = detail(&payroll).value_schema.as_ref().unwrap();
    assert_eq!((value.subject.as_str(), value.version, value.format.as_str()), ("payroll-value", 7, "AVRO"));
    assert_eq!(detail(&payroll).key_schema.as_ref().unwrap().definition, "\"string\"");
}

#[tokio::test]
async fn avro_without_a_record_at_the_top_is_one_column() {
    assert_eq!(columns(&listed_topic("counter").await), [("value", "long")]);
}

#[tokio::test]
async fn json_and_protobuf_schemas_give_columns() {
    assert_eq!(columns(&listed_topic("clicks").await), [("page", "string")]);
    assert_eq!(columns(&listed_topic("orders").await), [("id", "int64")]);
}

#[tokio::test]
async fn an_unreadable_schema_costs_a_warning_and_not_the_topic() {
    let broken = listed_topic("broken").await;
    assert!(broken.columns_omitted && broken.warnings[0].contains("broken-value"));
    assert_eq!(detail(&broken).value_schema.as_ref().unwrap().definition, "{");
}

#[tokio::test]
async fn a_registry_that_is_down_never_means_no_columns() {
    let hanging = Router::new().fallback(|| async { tokio::time::sleep(Duration::from_secs(60)).await });
    let failing = r#"{"error_code": 50001, "message": "The store failed."}"#;
    let wrong_path = r#"{"error_code": 404, "message": "No such page."}"#;
    for (registry, kind) in [
        (format!("http://{}", dead_server().await), ErrorKind::Unavailable),
        (fixed_reply(StatusCode::INTERNAL_SERVER_ERROR, failing).await, ErrorKind::Unavailable),
        (fixed_reply(StatusCode::NOT_FOUND, "<h1>A proxy's page</h1>").await, ErrorKind::Source),
        (fixed_reply(StatusCode::NOT_FOUND, wrong_path).await, ErrorKind::Source),
        (fixed_reply(StatusCode::OK, "{}").await, ErrorKind::Source),
        (serve(hanging).await, ErrorKind::TimedOut),
    ] {
        let source = source_with(&registry, LOGIN).await;
        let (page, payroll) = (PageRequest::first(100), at("payroll"));
        let (listed, got, tested) =
            tokio::join!(list(&source, &page), source.get_asset(&payroll), source.test(None));
        let topics = listed.unwrap().items;
        assert_eq!(topics.len(), TOPICS.len());
        for topic in &topics {
            assert!(topic.columns_omitted && topic.partial, "{topic:?}");
            assert!(topic.warnings[0].contains("schema registry"), "{topic:?}");
        }
        assert_eq!(got.unwrap_err().kind, kind);
        assert_eq!(tested.unwrap_err().kind, kind);
    }
}

#[tokio::test]
async fn refused_credentials_are_not_echoed() {
    let source = source_with(&working_registry().await, "reader:wrong").await;
    assert_eq!(source.get_asset(&at("pay")).await.unwrap_err().kind, ErrorKind::Unauthenticated);
    let topics = list(&source, &PageRequest::first(1)).await.unwrap().items;
    assert!(topics[0].columns_omitted && !topics[0].warnings[0].contains("Basic"));
}

#[tokio::test]
async fn a_topic_that_was_created_is_reported_though_the_registry_is_down() {
    let source = source_with(&fixed_reply(StatusCode::BAD_GATEWAY, "").await, LOGIN).await;
    let created = source.create_asset(&at("new"), &Asset::new(AssetKind::Topic, "new")).await.unwrap();
    assert!(created.columns_omitted);
}

#[tokio::test]
async fn a_listing_without_columns_leaves_the_registry_alone() {
    let source = source_with(&fixed_reply(StatusCode::BAD_GATEWAY, "").await, LOGIN).await;
    let listing = Listing { kinds: &[AssetKind::Topic], with_columns: false };
    let page = source.list_assets(&schema_ref(&["default"]), listing, &PageRequest::first(1)).await.unwrap();
    assert!(page.items[0].columns_omitted && page.items[0].warnings.is_empty());
}
