//! What an endpoint is sent, and what happens when it does not accept it.

use std::collections::HashSet;

use serde_json::Value;
use tarn_proto::time;
use tarn_test_support::unity::{FakeUnity, Flavor};

use super::{
    KEY, add_catalogs, caught_up, create, failed,
    receiver::{ACCEPT, Answer, Receiver},
    secret_of, status,
};
use crate::start;

#[tokio::test]
async fn the_changes_after_its_creation_arrive_signed_and_as_the_log_has_them() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    // More than the server reads from the log at once.
    for number in 0..210 {
        unity.table(&format!("shop.sales.t{number}"), &[("id", "int")]);
    }
    add_catalogs(&tarn, &["earlier"]).await;
    let first_second = time::now().seconds;
    let webhook = create(&tarn, "all", &receiver.url, "").await;
    tarn.ingest(&format!("runs:\n- unitycatalog:\n    host: {}\n", unity.url()), 0).await;
    tarn.run("catalog rename earlier später").await.exits(0);
    let status = caught_up(&tarn, "all").await;

    let from = webhook["status"]["delivered_sequence"].as_str().unwrap();
    let (logged, deliveries) =
        (tarn.json(&format!("change list --after {from}")).await, receiver.deliveries());
    let sent: Vec<Value> = deliveries.iter().map(|it| it.json()["data"].clone()).collect();
    assert!(sent.len() > 210, "{}", sent.len());
    assert_eq!(&sent, logged.as_array().unwrap());
    assert_eq!(status["delivered_sequence"], sent.last().unwrap()["sequence"]);
    assert!(status["delivery_time"].is_string(), "{status}");

    let summaries = receiver.summaries();
    assert!(summaries.iter().any(|it| it.as_str() == "table.added shop.sales.t7"), "{summaries:?}");
    assert!(!summaries.iter().any(|it| it.ends_with("added earlier")), "{summaries:?}");
    let ids: HashSet<&str> = deliveries.iter().map(|it| it.header("webhook-id")).collect();
    assert_eq!(ids.len(), deliveries.len());
    for delivery in &deliveries {
        assert!(delivery.is_signed_with(KEY) && !delivery.is_signed_with("another key"), "{delivery:?}");
        assert_eq!(delivery.header("content-type"), "application/json");
        let signed_at: i64 = delivery.header("webhook-timestamp").parse().unwrap();
        assert!((first_second..=time::now().seconds).contains(&signed_at), "{delivery:?}");
    }
}

#[tokio::test]
async fn filters_choose_by_type_and_kind() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    create(&tarn, "some", &receiver.url, " --type added,renamed --kind catalog").await;
    add_catalogs(&tarn, &["a"]).await;
    tarn.run("catalog update a --comment Models").await.exits(0);
    tarn.run("catalog rename a b").await.exits(0);
    create(&tarn, "another-kind", &receiver.url, " --paused").await;
    caught_up(&tarn, "some").await;
    assert_eq!(receiver.summaries(), ["catalog.added a", "catalog.renamed b"]);
}

#[tokio::test]
async fn nothing_crosses_a_metalake() {
    let (tarn, ours, theirs) = (start().await, Receiver::start(ACCEPT), Receiver::start(ACCEPT));
    tarn.run("metalake create other").await.exits(0);
    create(&tarn, "hook", &ours.url, "").await;
    create(&tarn, "hook", &theirs.url, " --metalake other").await;
    add_catalogs(&tarn, &["b --metalake other", "a"]).await;
    caught_up(&tarn, "hook").await;
    caught_up(&tarn, "hook --metalake other").await;
    assert_eq!(ours.summaries(), ["catalog.added a"]);
    assert_eq!(theirs.summaries(), ["catalog.added b"]);
    assert_eq!(theirs.deliveries()[0].json()["metalake"], "other");

    tarn.run("metalake delete other --force").await.exits(0);
    tarn.run("metalake create other").await.exits(0);
    assert!(tarn.json("webhook list --metalake other").await.as_array().unwrap().is_empty());
}

#[tokio::test]
async fn a_refused_change_is_tried_again_and_holds_back_those_after_it() {
    let (tarn, receiver) = (start().await, Receiver::start(Answer::Status(500)));
    create(&tarn, "flaky", &receiver.url, "").await;
    add_catalogs(&tarn, &["a", "b"]).await;
    let failing = failed(&tarn, "flaky", 2).await;
    assert_eq!(failing["failure"], "the endpoint answered HTTP 500");
    assert!(failing["behind"] == true && failing["retry_time"].is_string(), "{failing}");
    assert!(tarn.run("webhook list").await.stdout.contains("failing: the endpoint answered HTTP 500"));

    receiver.answer(ACCEPT);
    let healed = caught_up(&tarn, "flaky").await;
    assert!(
        healed["failure_count"] == 0 && healed["failure"] == "" && healed["retry_time"].is_null(),
        "{healed}"
    );
    let mut attempts = receiver.deliveries();
    assert_eq!(attempts.pop().unwrap().summary(), "catalog.added b");
    assert!(attempts.len() >= 3, "{attempts:?}");
    for attempt in &attempts {
        assert_eq!(attempt.summary(), "catalog.added a");
        assert_eq!(attempt.header("webhook-id"), attempts[0].header("webhook-id"));
        assert!(attempt.is_signed_with(KEY));
    }
}

#[tokio::test]
async fn retry_after_is_honoured_until_someone_resumes_the_webhook() {
    let (tarn, receiver) =
        (start().await, Receiver::start(Answer::WithHeader(429, "retry-after", "600".into())));
    let before = time::now().seconds;
    create(&tarn, "busy", &receiver.url, "").await;
    add_catalogs(&tarn, &["a"]).await;
    let failing = failed(&tarn, "busy", 1).await;
    let retry_time: prost_types::Timestamp = failing["retry_time"].as_str().unwrap().parse().unwrap();
    assert!(retry_time.seconds >= before + 600, "{failing}");

    receiver.answer(ACCEPT);
    tarn.run("webhook resume busy").await.exits(0);
    caught_up(&tarn, "busy").await;
    assert_eq!(receiver.summaries(), ["catalog.added a", "catalog.added a"]);
}

#[tokio::test]
async fn a_silent_endpoint_delays_neither_another_nor_a_shutdown() {
    let (mut tarn, silent, alive) = (start().await, Receiver::start(Answer::Never), Receiver::start(ACCEPT));
    create(&tarn, "silent", &silent.url, " --kind catalog").await;
    create(&tarn, "alive", &alive.url, " --kind catalog --paused").await;
    add_catalogs(&tarn, &["a", "b"]).await;
    silent.wait_for(1).await;
    assert!(alive.deliveries().is_empty());

    tarn.run("webhook resume alive").await.exits(0);
    caught_up(&tarn, "alive").await;
    assert_eq!(alive.summaries(), ["catalog.added a", "catalog.added b"]);
    assert_eq!(status(&tarn, "silent").await["failure_count"], 0, "its first request is still open");
    assert_eq!(tarn.stop().await, Some(0));
    assert!(!tarn.log().contains("a delivery failed"));
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (tarn, elsewhere) = (start().await, Receiver::start(ACCEPT));
    for (name, location) in [("away", elsewhere.url.as_str()), ("nearby", "/moved")] {
        let receiver = Receiver::start(Answer::WithHeader(307, "location", location.into()));
        create(&tarn, name, &receiver.url, "").await;
        add_catalogs(&tarn, &[name]).await;
        let failure = failed(&tarn, name, 1).await["failure"].clone();
        assert_eq!(failure, "the endpoint answered HTTP 307, a redirect, which is not followed");
        assert!(receiver.deliveries().iter().all(|it| it.uri == "/hook"));
    }
    assert!(elsewhere.deliveries().is_empty());
}

#[tokio::test]
async fn an_https_endpoint_is_sent_nothing_until_its_issuer_is_trusted() {
    let tarn = start().await;
    let (receiver, ca_pem) = Receiver::start_with_tls().await;
    create(&tarn, "tls", &receiver.url, " --kind catalog").await;
    add_catalogs(&tarn, &["a"]).await;
    let failing = failed(&tarn, "tls", 1).await;
    assert!(failing["failure"].as_str().unwrap().contains("certificate"), "{failing}");
    assert!(receiver.deliveries().is_empty());

    std::fs::write(tarn.setup.files().join("ca.pem"), ca_pem).unwrap();
    tarn.run("webhook update tls --endpoint-ca ca.pem").await.exits(0);
    caught_up(&tarn, "tls").await;
    assert_eq!(receiver.summaries(), ["catalog.added a"]);
}

#[tokio::test]
async fn a_new_url_and_secret_get_the_changes_that_wait() {
    const NEW_KEY: &str = "another-dummy-key-for-webhooks";
    let (tarn, old, new) = (start().await, Receiver::start(Answer::Status(404)), Receiver::start(ACCEPT));
    create(&tarn, "moved", &old.url, "").await;
    add_catalogs(&tarn, &["a"]).await;
    failed(&tarn, "moved", 1).await;

    let update = format!("webhook update moved --endpoint {}", new.url);
    tarn.run(&update).await.exits(2).saying("the secret must be given again");
    tarn.run(&format!("{update} --secret {}", secret_of(NEW_KEY))).await.exits(0);
    caught_up(&tarn, "moved").await;
    assert_eq!(new.summaries(), ["catalog.added a", "webhook.altered moved"]);
    assert!(new.deliveries().iter().all(|it| it.is_signed_with(NEW_KEY)));
}

#[tokio::test]
async fn a_paused_or_deleted_webhook_is_sent_nothing() {
    let (tarn, receiver, witness) = (start().await, Receiver::start(ACCEPT), Receiver::start(ACCEPT));
    for (name, url) in [("paused", &receiver.url), ("deleted", &receiver.url), ("witness", &witness.url)] {
        create(&tarn, name, url, " --kind catalog").await;
    }
    tarn.run("webhook pause paused").await.exits(0);
    tarn.run("webhook delete deleted").await.exits(0);
    add_catalogs(&tarn, &["a"]).await;
    caught_up(&tarn, "witness").await;
    assert!(receiver.deliveries().is_empty());
    assert_eq!(status(&tarn, "paused").await["behind"], true);

    tarn.run("webhook resume paused").await.exits(0);
    caught_up(&tarn, "paused").await;
    assert_eq!(receiver.summaries(), ["catalog.added a"]);
}
