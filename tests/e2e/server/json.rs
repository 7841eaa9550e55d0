//! `POST /tarn.v1.Service/Method` with JSON.

use serde_json::{Value, json};
use tarn_test_support::{
    TOKEN,
    unity::{FakeUnity, Flavor},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{LIST_METALAKES, get, header, post, verdict};
use crate::start;

const LARGEST_REQUEST: usize = 16 << 20;

#[tokio::test]
async fn requests_take_both_spellings_and_replies_use_the_protos_own() {
    let tarn = start().await;
    for (field, name) in [("metalake_id", "a"), ("metalakeId", "b")] {
        let created = tarn.call("MetalakeService/CreateMetalake", json!({field: name})).await.unwrap();
        assert_eq!(created["name"], format!("metalakes/{name}"));
        assert_eq!(created["in_use"], true);
        assert_eq!(created["comment"], "", "defaults are written out");
    }
}

#[tokio::test]
async fn an_error_has_a_status_a_reason_and_the_fields_at_fault() {
    let tarn = start().await;
    let response = post(&tarn, "MetalakeService/CreateMetalake").bearer_auth(TOKEN).send().await.unwrap();
    assert_eq!(response.status().as_u16(), 400);
    assert_eq!(
        response.json::<Value>().await.unwrap(),
        json!({"error": {
            "code": 400,
            "status": "INVALID_ARGUMENT",
            "message": "a name is required",
            "details": [
                {
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": "INVALID_ARGUMENT",
                    "domain": "tarn",
                },
                {
                    "@type": "type.googleapis.com/google.rpc.BadRequest",
                    "field_violations": [{"field": "metalake_id", "description": "a name is required"}],
                },
            ],
        }})
    );
}

#[tokio::test]
async fn each_kind_of_mistake_has_its_http_status() {
    let tarn = start().await;
    for (method, body, expected) in [
        ("GetMetalake", r#"{"name": "metalakes/none"}"#, "404 NOT_FOUND"),
        ("GetMetalake", r#"{"name": "default"}"#, "400 INVALID_NAME"),
        ("CreateMetalake", r#"{"metalake_id": "default"}"#, "409 ALREADY_EXISTS"),
        ("DeleteMetalake", r#"{"name": "metalakes/default"}"#, "400 METALAKE_IN_USE"),
        ("DeleteMetalake", r#"{"name": "metalakes/default", "etag": "old"}"#, "409 ETAG_MISMATCH"),
        ("ListMetalakes", "{", "400 INVALID_JSON"),
        ("ListMetalakes", "[]", "400 INVALID_JSON"),
        ("ListMetalakes", "{} {}", "400 INVALID_JSON"),
        ("ListMetalakes", r#"{"page_sise": 1}"#, "400 INVALID_JSON"),
        ("ListMetalakes", r#"{"page_size": "many"}"#, "400 INVALID_JSON"),
    ] {
        let request = post(&tarn, &format!("MetalakeService/{method}")).bearer_auth(TOKEN).body(body);
        assert_eq!(verdict(request).await, expected, "{method} {body}");
    }
}

#[tokio::test]
async fn an_unknown_route_is_named_as_such_but_only_to_a_caller_with_a_token() {
    let tarn = start().await;
    for method in ["MetalakeService/Nothing", "NoService/ListMetalakes", "MetalakeService/ListMetalakes/x"] {
        assert_eq!(verdict(post(&tarn, method).bearer_auth(TOKEN)).await, "404 NO_SUCH_ROUTE", "{method}");
        assert_eq!(verdict(post(&tarn, method)).await, "401 TOKEN_MISSING", "{method}");
    }
    for path in ["/nothing", "/no/thing", &format!("/tarn.v1.{LIST_METALAKES}")] {
        assert_eq!(verdict(get(&tarn, path).bearer_auth(TOKEN)).await, "404 NO_SUCH_ROUTE", "{path}");
    }
}

#[tokio::test]
async fn a_stream_is_one_message_a_line_and_an_early_error_is_a_status() {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    tarn.ingest(&format!("runs: [{{unitycatalog: {{host: '{}'}}}}]", unity.url()), 0).await;
    let export = |parent: &str| {
        post(&tarn, "IndexService/ExportIndex").bearer_auth(TOKEN).json(&json!({"parent": parent}))
    };

    let response = export("metalakes/default").send().await.unwrap();
    assert_eq!(header(&response, "content-type"), "application/x-ndjson");
    let mut names = Vec::new();
    for line in response.text().await.unwrap().lines() {
        let part: Value = serde_json::from_str(line).unwrap();
        for asset in part["assets"].as_array().unwrap() {
            names.push(asset["full_name"].as_str().unwrap().to_owned());
        }
    }
    names.sort();
    assert!(names.iter().any(|name| name == "shop.sales.orders"), "{names:?}");
    assert_eq!(names, tarn.export().await.names());

    assert_eq!(verdict(export("metalakes/none")).await, "404 NOT_FOUND");
}

#[tokio::test]
async fn a_request_of_16_mib_is_read_and_a_larger_one_is_refused_before_it_is_sent() {
    let tarn = start().await;
    let largest = format!("{{{}}}", " ".repeat(LARGEST_REQUEST - 2));
    assert_eq!(verdict(post(&tarn, LIST_METALAKES).bearer_auth(TOKEN).body(largest)).await, "200");

    let rpc = format!("/tarn.v1.{LIST_METALAKES}");
    for (path, words) in [
        (rpc.as_str(), "REQUEST_TOO_LARGE"),
        ("/api/v1/lineage", "REQUEST_TOO_LARGE"),
        ("/api/v1/query/sql", "REQUEST_TOO_LARGE"),
        ("/api/metalakes", "is larger than"),
    ] {
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\
             authorization: Bearer {TOKEN}\r\ncontent-length: {}\r\n\r\n",
            LARGEST_REQUEST + 1
        );
        let mut stream = TcpStream::connect(tarn.url.trim_start_matches("http://")).await.unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 400") && reply.contains(words), "{path}: {reply}");
    }
}
