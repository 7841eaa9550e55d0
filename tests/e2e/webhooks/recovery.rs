//! Deliveries across restarts, replicas and the pruning of the log.

use std::time::Duration;

use tarn_test_support::{RealServer, Setup, Tarn, run_sql};

use super::{
    add_catalogs, caught_up, create,
    receiver::{ACCEPT, Answer, Receiver},
    status,
};
use crate::{eventually, setup};

const SHORT_LEASE: [&str; 2] = ["--lease-seconds", "2"];

async fn on_postgres() -> Setup {
    let mut setup = setup().await;
    setup.database_url = Some(RealServer::shared("postgres").new_database().await);
    setup
}

/// Leaves `a` delivered, `b` on its way for good, and `c` waiting. Later requests are accepted.
async fn stall_halfway(tarn: &Tarn) -> Receiver {
    let receiver = Receiver::start(ACCEPT);
    create(tarn, "hook", &receiver.url, "").await;
    add_catalogs(tarn, &["a"]).await;
    caught_up(tarn, "hook").await;
    receiver.answer(Answer::Never);
    add_catalogs(tarn, &["b", "c"]).await;
    receiver.wait_for(2).await;
    receiver.answer(ACCEPT);
    receiver
}

fn added(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| format!("catalog.added {name}")).collect()
}

#[tokio::test]
async fn after_a_kill_only_the_change_that_was_on_its_way_is_sent_again() {
    let setup = setup().await;
    let killed = setup.start(&SHORT_LEASE).await;
    let receiver = stall_halfway(&killed).await;
    drop(killed);

    caught_up(&setup.start(&SHORT_LEASE).await, "hook").await;
    assert_eq!(receiver.summaries(), added(&["a", "b", "b", "c"]));
    let deliveries = receiver.deliveries();
    assert_eq!(deliveries[1].header("webhook-id"), deliveries[2].header("webhook-id"));
}

#[tokio::test]
async fn a_server_that_shuts_down_lets_go_of_its_lease() {
    let setup = setup().await;
    let mut stopped = setup.start(&["--lease-seconds", "3600"]).await;
    let receiver = stall_halfway(&stopped).await;
    assert_eq!(stopped.stop().await, Some(0));

    caught_up(&setup.start(&[]).await, "hook").await;
    assert_eq!(receiver.summaries(), added(&["a", "b", "b", "c"]));
}

#[tokio::test]
async fn a_request_that_outlasts_the_lease_is_not_sent_twice() {
    let tarn = setup().await.start(&["--lease-seconds", "3"]).await;
    let receiver = stall_halfway(&tarn).await;
    tokio::time::sleep(Duration::from_secs(4)).await;
    assert_eq!(receiver.summaries(), added(&["a", "b"]));
}

#[tokio::test]
async fn changes_that_are_pruned_before_their_turn_are_reported_as_missed() {
    const AGE_THE_LOG: &str = "UPDATE changes SET change_time = 1";
    let (setup, receiver) = (setup().await, Receiver::start(ACCEPT));
    let mut tarn = setup.start(&[]).await;
    tarn.run("metalake create quiet").await.exits(0);
    create(&tarn, "idle", &receiver.url, " --metalake quiet").await;
    create(&tarn, "late", &receiver.url, " --kind catalog --paused").await;
    add_catalogs(&tarn, &["a"]).await;
    let last = tarn.json("change list").await.as_array().unwrap().last().unwrap()["sequence"].clone();
    assert_eq!(tarn.stop().await, Some(0));
    match &setup.database_url {
        Some(url) => run_sql(url, AGE_THE_LOG).await,
        None => {
            let store = rusqlite::Connection::open(setup.data_dir().join("tarn.db")).unwrap();
            store.execute_batch(AGE_THE_LOG).unwrap();
        }
    }

    let tarn = setup.start(&[]).await;
    eventually("the loss is shown", async || status(&tarn, "late").await["missed_sequence"] == last).await;
    assert_eq!(status(&tarn, "idle --metalake quiet").await["missed_sequence"], "0");
    tarn.run("webhook resume late").await.exits(0);
    add_catalogs(&tarn, &["b"]).await;
    assert_eq!(caught_up(&tarn, "late").await["missed_sequence"], last);
    assert_eq!(receiver.summaries(), added(&["b"]));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn three_replicas_send_each_change_once_and_in_order() {
    let (setup, receiver) = (on_postgres().await, Receiver::start(ACCEPT));
    let replicas = [setup.start(&[]).await, setup.start(&[]).await, setup.start(&[]).await];
    create(&replicas[0], "hook", &receiver.url, "").await;
    let names: Vec<String> = (0..30).map(|number| format!("c{number}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (some, tarn) in names.chunks(2).zip(replicas.iter().cycle()) {
        add_catalogs(tarn, some).await;
    }
    caught_up(&replicas[1], "hook").await;
    assert_eq!(receiver.summaries(), added(&names));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_frozen_holder_is_taken_over_and_sends_no_more_when_it_wakes() {
    let setup = on_postgres().await;
    let frozen = setup.start(&SHORT_LEASE).await;
    let receiver = stall_halfway(&frozen).await;
    frozen.signal("STOP");
    let other = setup.start(&SHORT_LEASE).await;
    let done = caught_up(&other, "hook").await;

    frozen.signal("CONT");
    eventually("the former holder gives up", async || frozen.log().contains("deliveries stopped")).await;
    assert_eq!(receiver.summaries(), added(&["a", "b", "b", "c"]));
    assert_eq!(status(&other, "hook").await, done);
}
