//! Calls that change labels at the same time, on two replicas where the store allows that.

use futures::future::join_all;
use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{LABELS, counts, label_names, names};
use crate::setup;

const NAMES: [&str; 4] = ["a", "b", "c", "B"];
const PIPELINES: usize = 12;

async fn replicas() -> Vec<Tarn> {
    let setup = setup().await;
    let mut servers = vec![setup.start(&[]).await];
    if setup.database_url.is_some() {
        servers.push(setup.start(&[]).await);
    }
    for number in 0..PIPELINES {
        servers[0].run(&format!("pipeline create p{number:02} --label {}", NAMES[number % 3])).await.exits(0);
    }
    servers
}

/// The reply of each call that was not refused for losing its race.
async fn all_at_once(servers: &[Tarn], calls: Vec<(&str, Value)>) -> Vec<Value> {
    let sent = calls.into_iter().zip(servers.iter().cycle()).map(|((method, request), tarn)| async move {
        tarn.call(&format!("LabelService/{method}"), request).await
    });
    let mut replies = Vec::new();
    for outcome in join_all(sent).await {
        match outcome {
            Ok(reply) => replies.push(reply),
            Err(refusal) => {
                assert!(["NOT_FOUND", "ALREADY_EXISTS"].contains(&refusal.status.as_str()), "{refusal:?}")
            }
        }
    }
    replies
}

#[tokio::test]
async fn racing_renames_moves_and_deletes_lose_no_item() {
    let servers = replicas().await;
    let (tarn, everyone) =
        (&servers[0], (0..PIPELINES).map(|number| format!("p{number:02}")).collect::<Vec<_>>());
    for round in 0..6 {
        let call = |number: usize| {
            let (from, to) = (NAMES[(number + round) % 4], NAMES[(number + round + 1 + number % 3) % 4]);
            let (name, item) = (
                format!("{LABELS}/{from}"),
                format!("metalakes/default/pipelines/p{:02}", number % PIPELINES),
            );
            match number % 5 {
                0 => ("RenameLabel", json!({"name": name, "new_label_id": to})),
                1 => ("MoveLabelItems", json!({"name": name, "target": to})),
                2 => ("DeleteLabel", json!({"name": name})),
                _ => ("SetItemLabel", json!({"item": item, "label": to})),
            }
        };
        assert!(!all_at_once(&servers, (0..40).map(call).collect()).await.is_empty());

        let labels = label_names(tarn).await;
        assert!(labels.iter().filter(|name| name.eq_ignore_ascii_case("b")).count() <= 1, "{labels:?}");
        let mut listed = names(&tarn.json("label items Uncataloged").await);
        for label in &labels {
            let items = names(&tarn.json(&format!("label items {label}")).await);
            assert!(!items.is_empty(), "{label} has outlived its last item");
            listed.extend(items);
        }
        listed.sort();
        assert_eq!(listed, everyone);
    }
}

#[tokio::test]
async fn of_two_renames_of_one_label_or_to_one_name_only_one_is_made() {
    let servers = replicas().await;
    let rename = |from: &str, to: &str| {
        ("RenameLabel", json!({"name": format!("{LABELS}/{from}"), "new_label_id": to}))
    };
    assert_eq!(all_at_once(&servers, vec![rename("a", "x"), rename("a", "y")]).await.len(), 1);
    assert_eq!(all_at_once(&servers, vec![rename("b", "z"), rename("c", "Z")]).await.len(), 1);
    let list = servers[0].json("label list").await;
    let sizes: Vec<u64> =
        list["labels"].as_array().unwrap().iter().map(|it| counts(&it["counts"])[1]).collect();
    assert_eq!(sizes, [4; 3]);
}

#[tokio::test]
async fn a_cascade_deletes_no_item_that_was_moved_out_of_its_way() {
    let servers = replicas().await;
    let cascade = json!({"name": format!("{LABELS}/a"), "mode": "LABEL_DELETE_MODE_CASCADE", "confirm": "a"});
    let calls = vec![
        ("DeleteLabel", cascade),
        ("MoveLabelItems", json!({"name": format!("{LABELS}/a"), "target": "b"})),
    ];
    let replies = all_at_once(&servers, calls).await;
    let listed = |field: &str| replies.iter().flat_map(|reply| names(&reply[field])).collect::<Vec<_>>();
    let (deleted, moved) = (listed("deleted"), listed("moved"));
    assert_eq!(deleted.len() + moved.len(), 4, "{replies:?}");
    let kept = names(&servers[0].json("pipeline list").await);
    assert_eq!(kept.len(), PIPELINES - deleted.len());
    assert!(moved.iter().all(|name| kept.contains(name)), "{replies:?}");
}
