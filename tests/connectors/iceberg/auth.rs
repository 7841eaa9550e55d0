//! Bearer tokens, and OAuth2 client credentials with renewal.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;
use tarn_connector::{Connector, ErrorKind};
use tarn_iceberg::PROVIDER;
use tarn_test_support::{connect, schema_ref};

use super::{
    TABLES, failure,
    fake::{Fake, error, identifiers},
    names,
};

const TOKENS: &str = "/v1/oauth/tokens";

/// Ten pages. A token expires after three of them, which stands in for the clock, and the first
/// renewal meets a 503.
async fn catalog_with_short_tokens(expired: u16) -> Fake {
    let (grants, pages_left) = (AtomicUsize::new(0), AtomicUsize::new(0));
    Fake::start(json!({}), move |asked| {
        if asked.path == TOKENS {
            let grant = grants.fetch_add(1, SeqCst) + 1;
            if grant == 2 {
                return error(503, "ServiceUnavailableException");
            }
            pages_left.store(3, SeqCst);
            return (200, json!({"access_token": format!("t{grant}"), "expires_in": 3600}));
        }
        if asked.authorization != format!("Bearer t{}", grants.load(SeqCst)) || pages_left.load(SeqCst) == 0 {
            return error(expired, "AuthenticationTimeoutException");
        }
        pages_left.fetch_sub(1, SeqCst);
        let page: usize = asked.parameter("pageToken").and_then(|token| token.parse().ok()).unwrap_or(0);
        identifiers(&[page.to_string().as_str()], (page < 9).then(|| (page + 1).to_string()))
    })
    .await
}

#[tokio::test]
async fn a_listing_outlives_its_tokens() {
    for expired in [401, 419] {
        let fake = catalog_with_short_tokens(expired).await;
        let source =
            connect(&PROVIDER, &[("uri", fake.uri.as_str()), ("credential", "id:hunter2")]).for_run();
        let listed = names(&source, &schema_ref(&["n"]), TABLES, 100).await.unwrap();
        assert_eq!((listed.concat().as_str(), fake.count(TOKENS)), ("0123456789", 5));
    }
}

#[tokio::test]
async fn a_wrong_secret_is_tried_once_and_never_shown() {
    let fake =
        Fake::start(json!({}), |asked| (401, json!({"error": "invalid_client", "form": asked.body}))).await;
    let source = connect(&PROVIDER, &[("uri", fake.uri.as_str()), ("credential", "id:hunter2")]).for_run();
    let refusal = names(&source, &schema_ref(&["n"]), TABLES, 100).await.unwrap_err();
    assert_eq!((refusal.kind, fake.asked().len()), (ErrorKind::Unauthenticated, 1));
    assert!(refusal.message.contains("invalid_client") && !refusal.message.contains("hunter2"), "{refusal}");
}

#[tokio::test]
async fn the_secret_goes_only_where_the_settings_say() {
    let issuer = Fake::start(json!({}), |_| (200, json!({"access_token": "granted", "expires_in": 0}))).await;
    let other = Fake::start(json!({}), |_| error(418, "Unexpected")).await;
    let config = json!({"overrides": {"oauth2-server-uri": other.uri, "uri": other.uri}});
    let catalog = Fake::start(config, |_| (200, json!({"namespaces": []}))).await;
    let token_url = format!("{}/token", issuer.uri);
    let settings = [
        ("uri", catalog.uri.as_str()),
        ("credential", "id:se:cret"),
        ("oauth2-server-uri", token_url.as_str()),
    ];
    connect(&PROVIDER, &settings).test(None).await.unwrap();

    let form = "grant_type=client_credentials&scope=catalog&client_id=id&client_secret=se%3Acret";
    let forms: Vec<String> = issuer.asked().into_iter().map(|asked| asked.body).collect();
    // A token with no time left is renewed before the next request.
    assert_eq!(forms, [form, form]);
    assert!(catalog.asked().iter().all(|asked| asked.authorization == "Bearer granted"));
    assert!(other.asked().is_empty());
}

#[tokio::test]
async fn testing_a_connection_proves_its_bearer_token() {
    let fake = Fake::start(json!({}), |asked| match asked.authorization.as_str() {
        "Bearer right" => (200, json!({"namespaces": []})),
        _ => error(401, "NotAuthorizedException"),
    })
    .await;
    for (token, expected) in [("right", None), ("wrong", Some(ErrorKind::Unauthenticated))] {
        let source = connect(&PROVIDER, &[("uri", fake.uri.as_str()), ("token", token)]);
        assert_eq!(failure(source.test(None).await), expected);
    }
}
