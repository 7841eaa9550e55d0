//! Onboarding from an OpenAPI document, with no model.

use std::{
    collections::HashMap,
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};
use serde_json::{Value, json};
use tarn_test_support::{
    Tarn, serve,
    unity::{FakeUnity, Flavor},
};

const API: &str = include_str!("openapi.yaml");
/// `dummy-user:dummy-password`, which is the OAuth client too.
const BASIC: &str = "Basic ZHVtbXktdXNlcjpkdW1teS1wYXNzd29yZA==";

#[derive(Clone)]
struct Api {
    /// Another origin, which must get no request.
    elsewhere: String,
    flaky_calls: Arc<AtomicUsize>,
}

/// Up to two of the records 1 to 5.
fn page(start: usize) -> Value {
    (start + 1..=5).take(2).map(|id| json!({"id": id})).collect()
}

async fn answer(
    State(api): State<Api>,
    Query(query): Query<HashMap<String, String>>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let text = |name: &str| query.get(name).map_or("", String::as_str);
    let number = |name: &str| text(name).parse::<usize>().unwrap_or(0);
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|it| it == value);
    let start = number("at");
    let next = (start < 4).then(|| format!("?at={}", start + 2));
    let body = match uri.path().trim_start_matches("/v1") {
        "/tokens" if has("authorization", "Bearer dummy-token") => match text("cursor") {
            "" => json!({"items": page(0), "next_cursor": "a+b"}),
            "a+b" => json!({"next_cursor": "c"}),
            "c" => json!({"items": page(2), "next_cursor": "d"}),
            _ => json!({"items": page(4), "next_cursor": "d"}),
        },
        "/urls" if text("key") == "dummy-key" => json!({"results": page(start), "next": next}),
        "/links" if has("x-api-key", "dummy-key") => {
            let link = next.map(|url| [("link", format!("<?at=0>; rel=\"first\", <{url}>; rel=\"next\""))]);
            return (link, Json(page(start))).into_response();
        }
        "/numbers" if has("authorization", BASIC) => page(2 * (number("page") - 1)),
        "/token" if has("authorization", BASIC) => json!({"access_token": "dummy-granted"}),
        "/offsets" if has("authorization", "Bearer dummy-granted") => page(number("offset")),
        "/flaky" => match api.flaky_calls.fetch_add(1, SeqCst) {
            0 => return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response(),
            1 => return StatusCode::BAD_GATEWAY.into_response(),
            _ => json!({"data": page(number("starting_after")), "has_more": number("starting_after") < 4}),
        },
        "/shops/a%2Fb/orders" => page(0),
        "/shops/c/orders" => page(4),
        "/moved" => return Redirect::temporary(&api.elsewhere).into_response(),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    Json(body).into_response()
}

/// What has become of each dataset of the one onboarding, by its id.
async fn taps(tarn: &Tarn) -> HashMap<String, Value> {
    let all =
        tarn.call("OnboardingService/ListOnboardings", json!({"parent": "metalakes/default"})).await.unwrap();
    let name = &all["onboardings"][0]["name"];
    let onboarding = tarn.call("OnboardingService/GetOnboarding", json!({"name": name})).await.unwrap();
    let taps = onboarding["taps"].as_array().unwrap();
    taps.iter().map(|tap| (tap["dataset"].as_str().unwrap().to_owned(), tap.clone())).collect()
}

/// The rows of the tap's table, in order, as one text each.
async fn landed(tarn: &Tarn, tap: &Value, text: &str) -> Vec<String> {
    let table = tap["table"].as_str().unwrap_or_else(|| panic!("{tap:#}"));
    let query = format!("SELECT CAST({text} AS VARCHAR) AS shown FROM {table} ORDER BY 1");
    let rows = tarn.cli(&["sql", &query, "-o", "json"]).await.exits(0).json();
    rows.as_array().unwrap().iter().map(|row| row["shown"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn every_kind_of_paging_and_auth_lands_each_record_once() {
    let strays = Arc::new(AtomicUsize::new(0));
    let counted = strays.clone();
    let elsewhere = serve(Router::new().fallback(move || {
        counted.fetch_add(1, SeqCst);
        async { "[]" }
    }))
    .await;
    let url =
        serve(Router::new().fallback(answer).with_state(Api { elsewhere, flaky_calls: Arc::default() }))
            .await;

    let tarn = crate::start_with_worker().await;
    fs::write(tarn.setup.files().join("api.yaml"), API).unwrap();
    fs::write(tarn.setup.files().join("shops.csv"), "shop\na/b\nclosed\nc\n").unwrap();
    tarn.json(
        "secret create api -p API_TOKEN=dummy-token -p API_KEY=dummy-key -p API_USERNAME=dummy-user \
         -p API_PASSWORD=dummy-password -p CLIENT_ID=dummy-user -p CLIENT_SECRET=dummy-password",
    )
    .await;
    let line = format!(
        "onboard --openapi api.yaml --base-url {url} --label mock --all --secret api \
         --param-from-csv shop=shops.csv:shop --run --yes"
    );
    tarn.run(&line).await.exits(3);

    let taps = taps(&tarn).await;
    for dataset in ["tokens", "urls", "links", "numbers", "offsets", "flaky"] {
        assert_eq!(landed(&tarn, &taps[dataset], "id").await, ["1", "2", "3", "4", "5"], "{dataset}");
    }
    let orders = landed(&tarn, &taps["orders"], "concat(param_shop, ' ', id)").await;
    assert_eq!(orders, ["a/b 1", "a/b 2", "c 5"]);
    assert!(
        taps["moved"]["build"].to_string().contains("redirects to another origin"),
        "{:#}",
        taps["moved"]
    );
    assert_eq!(strays.load(SeqCst), 0);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn unity_catalog_is_onboarded_from_its_own_document() {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    // More than two of the server's pages.
    let tables: Vec<String> = (0..230).map(|n| format!("t{n:03}")).collect();
    for table in &tables {
        unity.table(&format!("shop.sales.{table}"), &[("id", "bigint")]);
    }
    unity.table("archive.old.orders", &[("id", "bigint")]);

    let tarn = crate::start_with_worker().await;
    fs::copy(tarn_test_support::sample("specs/unity-catalog.yaml"), tarn.setup.files().join("unity.yaml"))
        .unwrap();
    let line = format!(
        "onboard --openapi unity.yaml --base-url {} --label unity --dataset list_catalogs --dataset list_tables \
         --param catalog_name=shop --param schema_name=sales --run --yes",
        unity.url()
    );
    tarn.run(&line).await.exits(0);

    let taps = taps(&tarn).await;
    assert_eq!(landed(&tarn, &taps["list_catalogs"], "name").await, ["archive", "shop"]);
    assert_eq!(landed(&tarn, &taps["list_tables"], "name").await, tables);
    assert!(
        unity.requests().iter().any(|seen| seen.path == "tables" && !seen.param("page_token").is_empty())
    );
}
