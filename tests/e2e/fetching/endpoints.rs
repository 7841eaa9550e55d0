//! Taps that are HTTP endpoints.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::RawQuery,
    http::{HeaderMap, StatusCode, header},
    response::Redirect,
    routing::{any, get, post},
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tarn_test_support::Tarn;
use tokio::net::TcpListener;

use super::{cursor, enable, fails, rows, sample, test};
use crate::start_with_worker;

async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, router).await.unwrap() });
    url
}

async fn save(tarn: &Tarn, name: &str, url: &str, flags: &str) {
    tarn.run(format!("tap create {name} --endpoint {url}/{name} {flags}").trim_end()).await.exits(0);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn each_form_of_reply_is_read_and_a_broken_one_is_not() {
    let good = [
        ("array", "\u{feff}[{\"userId\": 1, \"v\": 0.5},\r\n {\"userId\": 2}]\r\n"),
        ("lines", "{\"userId\": 1, \"v\": 0.5}\r\n\r\n{\"userId\": 2}"),
        ("envelope", r#"{"logs": "x", "data": [{"userId": 1, "v": 0.5}, {"userId": 2}], "type": "json"}"#),
        ("rows", r#"{"type": "csv", "data": [["userId", "v"], [1, 0.5], [2, null]]}"#),
    ];
    let bad = [
        ("cut", r#"[{"a": 1}, {"a": 2}"#, "cut off"),
        ("page", "<html>", "neither JSON nor JSON Lines"),
        ("doubtful", "{\"data\": []}\n{\"data\": []}", "application/x-ndjson"),
        ("stateless", r#"{"data": [], "state": 7}"#, "must be a JSON object"),
    ];
    let endless = || async { Body::from_stream(stream::repeat("{\"a\": 1}\n").map(Ok::<_, Infallible>)) };
    let mut router = Router::new()
        .route("/endless", post(endless))
        .route("/down", post(|| async { (StatusCode::SERVICE_UNAVAILABLE, "back at noon") }))
        .route("/plain", get(|RawQuery(query): RawQuery| async move { Json(json!([{"query": query}])) }));
    for (name, body) in good.into_iter().chain(bad.map(|(name, body, _)| (name, body))) {
        router = router.route(&format!("/{name}"), post(move || async move { body }));
    }
    let (tarn, url) = (start_with_worker().await, serve(router).await);

    for (name, _) in good {
        save(&tarn, name, &url, "").await;
        assert_eq!(
            sample(&tarn, name).await,
            json!([{"user_id": 1, "v": 0.5}, {"user_id": 2, "v": null}]),
            "{name}"
        );
    }
    for (name, _, words) in bad.into_iter().chain([("down", "", "503 Service Unavailable: back at noon")]) {
        save(&tarn, name, &url, "").await;
        fails(&tarn, name, words).await;
    }
    save(&tarn, "endless", &url, "").await;
    assert_eq!(sample(&tarn, "endless").await.as_array().unwrap().len(), 20);
    save(&tarn, "plain", &url, "--param city=a&b").await;
    assert_eq!(sample(&tarn, "plain").await, json!([{"query": "city=a%26b"}]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn an_endpoint_is_told_its_state_and_its_token_stays_with_it() {
    let seen: Arc<Mutex<Vec<(bool, Value)>>> = Arc::default();
    let noted = seen.clone();
    let paging = post(move |headers: HeaderMap, Json(context): Json<Value>| async move {
        let has_token = headers.get(header::AUTHORIZATION).is_some_and(|it| it == "Bearer dummy-token");
        let page = context["state"]["page"].as_u64().unwrap_or(0) + 1;
        noted.lock().push((has_token, context));
        Json(json!({"data": [{"page": page}], "state": {"page": page}, "logs": "saw dummy-token"}))
    });
    let near =
        Router::new().route("/pages", paging).route("/near", any(|| async { Redirect::temporary("/pages") }));
    let elsewhere = format!("{}/near", serve(near.clone()).await);
    let url = serve(near.route("/far", any(move || async move { Redirect::temporary(&elsewhere) }))).await;

    let tarn = start_with_worker().await;
    tarn.run("secret create api -p endpoint_token=dummy-token").await.exits(0);
    tarn.run("pipeline create pages").await.exits(0);
    save(&tarn, "near", &url, "--secret api --pipeline pages --param size=9").await;
    enable(&tarn, "near").await;
    for _ in 0..2 {
        tarn.run("tap run near").await.exits(0);
    }
    assert_eq!(rows(&tarn, "SELECT page FROM pages ORDER BY page").await, json!([{"page": 1}, {"page": 2}]));
    assert_eq!(cursor(&tarn, "near").await, json!({"page": 2}));
    let told = |state: Value, limit: Value| {
        (true, json!({"tap": "near", "params": {"size": "9"}, "state": state, "testLimit": limit}))
    };
    let expected =
        [told(json!(null), json!(20)), told(json!(null), json!(null)), told(json!({"page": 1}), json!(null))];
    assert_eq!(*seen.lock(), expected);

    save(&tarn, "far", &url, "--secret api").await;
    assert_eq!(test(&tarn, "far").await["log"], "saw ******");
    assert!(!seen.lock()[3].0);
}
