//! Workers that the operator runs, named by `--worker-url`.

use std::fs;

use tarn_test_support::{WORKER_TOKEN, is_running, signal};
use tonic::transport::Endpoint;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{Upload, append, row_count};
use crate::{eventually, server::failed_start, setup};

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_worker_needs_a_token_and_with_tls_a_certificate_that_the_server_trusts() {
    let setup = setup().await.with_worker();
    let mut tokenless = setup.worker_command(&[]);
    tokenless.env_remove("TARN_WORKER_TOKEN");
    failed_start(tokenless).await.exits(2).saying("TARN_WORKER_TOKEN");
    let tls = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];
    failed_start(setup.worker_command(&tls)).await.exits(2).saying("cert.pem");

    let made = rcgen::generate_simple_self_signed(vec!["127.0.0.1".to_owned()]).unwrap();
    fs::write(setup.files().join("cert.pem"), made.cert.pem()).unwrap();
    fs::write(setup.files().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
    let worker = setup.start_worker(&tls).await;
    for (token, is_trusted, expected) in [
        (WORKER_TOKEN, false, Some("WORKER_UNAVAILABLE")),
        ("dummy-wrong-token", true, Some("WORKER_UNAUTHENTICATED")),
        (WORKER_TOKEN, true, None),
    ] {
        let mut flags = vec!["--worker-url", worker.url.as_str(), "--worker-token", token];
        if is_trusted {
            flags.extend(["--worker-ca-cert", "cert.pem"]);
        }
        let tarn = setup.start(&flags).await;
        let refusal = append(&tarn).await.err();
        assert_eq!(refusal.as_ref().map(|refusal| refusal.reason.as_str()), expected, "{refusal:?}");
        assert!(!tarn.log().contains(token));
        assert_eq!(tarn.worker_pid(), None);
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn jobs_go_to_a_worker_that_is_up_and_has_room_and_a_stopping_one_finishes_its_own() {
    let setup = setup().await.with_worker();
    let (one, other) =
        (setup.start_worker(&["--max-jobs", "1"]).await, setup.start_worker(&["--max-jobs", "1"]).await);
    let channel = Endpoint::from_shared(one.url.clone()).unwrap().connect().await.unwrap();
    let health = HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(health.into_inner().status(), ServingStatus::Serving);

    let urls = format!("{},{}", one.url, other.url);
    let tarn = setup.start(&["--worker-url", &urls, "--worker-token", WORKER_TOKEN]).await;
    let (first, second) = (Upload::begin(&tarn).await, Upload::begin(&tarn).await);
    signal(one.pid(), "TERM");
    first.finish().await.unwrap();
    second.finish().await.unwrap();
    eventually("the worker has drained", async || !is_running(one.pid())).await;
    assert_eq!(setup.scratch_folders().len(), 1);

    // Each job picks a worker at random.
    for _ in 0..4 {
        assert_eq!(row_count(&tarn).await, 4);
    }
}
