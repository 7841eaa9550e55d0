//! The change stream.

use futures::TryStreamExt;
use tarn_client::{Code, Items};
use tarn_proto::{Change, WatchChangesResponse};
use tarn_test_support::Tarn;

use super::{log, new_postgres_database};
use crate::{setup, start};

async fn add_catalog(tarn: &Tarn, name: &str) {
    tarn.run(&format!("catalog create {name} --type model")).await.exits(0);
}

async fn next(replies: &mut Items<WatchChangesResponse>) -> WatchChangesResponse {
    replies.try_next().await.unwrap().unwrap()
}

fn names(changes: &[Change]) -> Vec<&str> {
    changes.iter().map(|change| change.full_name.as_str()).collect()
}

#[tokio::test]
async fn a_stream_starts_now_and_sends_only_its_own_metalake() {
    let tarn = start().await;
    add_catalog(&tarn, "earlier").await;
    let mut replies = tarn.client().watch_changes(None);
    assert!(next(&mut replies).await.changes.is_empty());

    tarn.run("metalake create other").await.exits(0);
    add_catalog(&tarn, "elsewhere --metalake other").await;
    add_catalog(&tarn, "later").await;
    let reply = next(&mut replies).await;
    assert_eq!(names(&reply.changes), ["later"]);
    assert_eq!(reply.resume_sequence, reply.changes[0].sequence);
}

#[tokio::test]
async fn a_stream_ends_when_the_server_stops_and_resumes_without_a_gap() {
    let mut tarn = start().await;
    add_catalog(&tarn, "first").await;
    let mut replies = tarn.client().watch_changes(Some(0));
    let before = next(&mut replies).await;
    assert_eq!(tarn.stop().await, Some(0));
    assert_eq!(replies.try_next().await.unwrap_err().reason, "SERVER_STOPPING");

    let tarn = tarn.setup.start(&[]).await;
    add_catalog(&tarn, "second").await;
    let after = next(&mut tarn.client().watch_changes(Some(before.resume_sequence))).await;
    assert_eq!(names(&after.changes), ["second"]);
    assert_eq!([before.changes, after.changes].concat(), log(&tarn).await);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_stream_sends_what_other_replicas_write_in_commit_order() {
    let mut setup = setup().await;
    setup.database_url = Some(new_postgres_database().await);
    let (one, other) = (setup.start(&[]).await, setup.start(&[]).await);
    let mut replies = one.client().watch_changes(Some(0));
    let mut seen = next(&mut replies).await.changes;

    let write = async |tarn: &Tarn, prefix: &str| {
        for number in 0..10 {
            add_catalog(tarn, &format!("{prefix}{number}")).await;
        }
    };
    tokio::join!(write(&one, "a"), write(&other, "b"));
    let all = log(&other).await;
    while seen.last() != all.last() {
        seen.extend(next(&mut replies).await.changes);
    }
    assert_eq!((seen.len(), seen), (21, all));
}

#[tokio::test]
async fn a_sequence_that_was_never_given_is_refused() {
    let tarn = start().await;
    for after in [-1, 1000] {
        let refusal = tarn.client().watch_changes(Some(after)).try_next().await.unwrap_err();
        assert_eq!(refusal.code, Code::InvalidArgument, "{refusal:?}");
    }
}

#[tokio::test]
async fn the_command_prints_a_line_for_each_change() {
    let tarn = start().await;
    let (watched, ()) = tokio::join!(tarn.run("change watch --after 1 --limit 2 -o json"), async {
        for name in ["a", "b", "c"] {
            add_catalog(&tarn, name).await;
        }
    });
    let stdout = watched.exits(0).stdout;
    let lines = stdout.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_eq!(lines.map(|change| change["full_name"].clone()).collect::<Vec<_>>(), ["a", "b"]);

    let shown = tarn.run("change watch --after 0 --limit 1").await.exits(0).stdout;
    assert!(shown.starts_with("1  ") && shown.contains("  added  metalake  default"), "{shown}");
}
