//! Tokens, OAuth, TLS, and where credentials may go.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;
use tarn_test_support::unity::{FakeUnity, Fault, Flavor};

use super::{FLAVORS, Lake, SHOP, assert_says, text};
use crate::start;

const TOKEN: &str = "token: dummy-token";
const CLIENT_ID: &str = "client_id: dummy-client";
const CLIENT_SECRET: &str = "client_secret: dummy-secret";
const GRANT: &str = "oidc/v1/token";

async fn behind_oauth() -> Lake {
    let lake = Lake::shop(Flavor::Databricks).await;
    lake.unity.require_oauth("dummy-client", "dummy-secret");
    lake
}

#[tokio::test]
async fn a_token_is_sent_only_when_it_is_set() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        for unset in ["", "token:", "token: ''"] {
            lake.ingest(&[unset], 0).await;
        }
        assert_eq!(lake.asked(|seen| seen.authorization.is_some()), 0);

        lake.unity.clear_requests();
        lake.unity.require_token("dummy-token");
        lake.ingest(&[TOKEN], 0).await;
        assert_eq!(lake.asked(|seen| seen.authorization.as_deref() != Some("Bearer dummy-token")), 0);
    }
}

#[tokio::test]
async fn a_refused_token_fails_the_run_and_is_never_shown() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        let message = "dummy-token has expired".to_owned();
        lake.spoil_path("catalogs", Fault::Error { status: 401, code: "UNAUTHENTICATED", message });
        let run = lake.ingest(&[TOKEN], 1).await;
        assert_eq!(run["state"], "RUN_STATE_FAILED");
        let problem = lake.only_problem(&run).await;
        assert_says(&problem, &["DENIED", "401", "has expired"]);
        assert_eq!(lake.unity.requests().len(), 1);

        let saved = lake.tarn.json("ingestion get lake").await;
        for shown in [problem, run.to_string(), saved.to_string(), lake.tarn.log()] {
            assert!(!shown.contains("dummy-token"), "{shown}");
        }
    }
}

#[tokio::test]
async fn an_oauth_token_is_reused_until_it_expires_and_then_renewed_once() {
    let lake = behind_oauth().await;
    lake.ingest(&[CLIENT_ID, CLIENT_SECRET], 0).await;
    assert_eq!(lake.names().await, SHOP);
    assert_eq!(lake.asked(|seen| seen.path == GRANT), 1);

    lake.unity.expire_tokens();
    lake.tarn.run("run start lake").await.exits(0);
    assert_eq!(lake.asked(|seen| seen.path == GRANT), 2);
}

#[tokio::test]
async fn a_token_that_expires_between_pages_is_renewed_though_the_first_grant_fails() {
    for status in [401, 419] {
        let lake = behind_oauth().await;
        let has_failed = AtomicBool::new(false);
        lake.unity.intercept(move |seen| {
            if seen.path == GRANT {
                return (!has_failed.swap(true, SeqCst)).then(Fault::unavailable);
            }
            let is_first_token = seen.authorization.as_deref() == Some("Bearer dummy-access-1");
            let is_late = seen.path == "tables" && !seen.param("page_token").is_empty();
            (is_first_token && is_late).then(|| Fault::Raw { status, body: "expired".into() })
        });
        lake.ingest(&[CLIENT_ID, CLIENT_SECRET, "page_size: 2"], 0).await;
        assert_eq!(lake.names().await, SHOP);
        assert_eq!(lake.asked(|seen| seen.path == GRANT), 3);
    }
}

#[tokio::test]
async fn a_wrong_client_secret_fails_the_run_after_one_try() {
    let lake = behind_oauth().await;
    let run = lake.ingest(&[CLIENT_ID, "client_secret: dummy-wrong"], 1).await;
    assert_says(&lake.only_problem(&run).await, &["DENIED", "OAuth", "invalid_client"]);
    assert_eq!(lake.unity.requests().len(), 1);
}

#[tokio::test]
async fn an_echoed_authorization_header_is_masked() {
    for (path, shown) in [(GRANT, "got Basic ******"), ("catalogs", "got Bearer ******")] {
        let lake = behind_oauth().await;
        lake.unity.intercept(move |seen| {
            let body = format!("got {}", seen.authorization.as_deref()?);
            (seen.path == path).then_some(Fault::Raw { status: 403, body })
        });
        let run = lake.ingest(&[CLIENT_ID, CLIENT_SECRET], 1).await;
        assert_says(&lake.only_problem(&run).await, &[shown]);
        assert_says(text(&run["message"]), &[shown]);
    }
}

#[tokio::test]
async fn credentials_do_not_follow_a_redirect_to_another_server() {
    for flavor in FLAVORS {
        let (lake, other) = (Lake::shop(flavor).await, FakeUnity::start(flavor).await);
        let elsewhere = other.url();
        lake.unity.intercept(move |seen| Some(Fault::Redirect(format!("{elsewhere}/{}", seen.path))));
        for settings in [[TOKEN, ""], [CLIENT_ID, CLIENT_SECRET]] {
            let run = lake.ingest(&settings, 1).await;
            assert_says(text(&run["message"]), &["redirect", other.url().as_str()]);
        }
        assert_eq!(other.requests().len(), 0);
    }
}

#[tokio::test]
async fn a_certificate_must_be_trusted_unless_verify_ssl_is_off() {
    for flavor in FLAVORS {
        let lake = Lake { tarn: start().await, unity: FakeUnity::start_tls(flavor).await };
        lake.unity.table("c.s.t", &[("id", "int")]);
        let trusting = |unity: &FakeUnity| format!("ca_cert: {}", json!(unity.ca_pem()));
        let stranger = trusting(&FakeUnity::start_tls(flavor).await);
        for setting in ["", "verify_ssl: true", stranger.as_str()] {
            let run = lake.ingest(&[setting], 1).await;
            assert_says(text(&run["message"]), &["certificate", "ca_cert"]);
        }
        assert_eq!(lake.unity.requests().len(), 0);

        for setting in [trusting(&lake.unity).as_str(), "verify_ssl: false"] {
            let run = lake.ingest(&[setting], 0).await;
            assert_eq!(run["counts"]["stored"], "2");
        }
    }
}
