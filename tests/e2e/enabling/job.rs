//! The job, on real runs.

use serde_json::{Value, json};
use tarn_proto::names::last_part;
use tarn_test_support::Tarn;

use super::{add_tap, source::Source, texts};
use crate::{eventually, setup, start_with_worker};

/// Such as `a landed`.
fn phases(run: &Value) -> Vec<String> {
    let steps = &run["enabling"]["steps"];
    let word = |phase: &str| phase.trim_start_matches("ENABLING_PHASE_").to_lowercase();
    let pairs = texts(steps, "tap").into_iter().zip(texts(steps, "phase"));
    pairs.map(|(tap, phase)| format!("{tap} {}", word(phase))).collect()
}

async fn run_count(tarn: &Tarn, tap: &str) -> usize {
    tarn.json(&format!("run list tap:{tap}")).await.as_array().unwrap().len()
}

/// Starts the job of `first`, `slow` and `last`, and gives its id once `slow` is held in its run.
async fn held_job(tarn: &Tarn, source: &Source) -> String {
    add_tap(tarn, "first", &source.url("first"), &[]).await;
    add_tap(tarn, "slow", &source.url("slow"), &["first"]).await;
    add_tap(tarn, "last", &source.url("last"), &["slow"]).await;
    tarn.json("tap test slow").await;
    source.hold(true);
    let job = tarn.json("label enable market --detach").await;
    let is_held = async || source.requests().iter().filter(|path| *path == "slow").count() == 2;
    eventually("the slow tap runs", is_held).await;
    last_part(job["name"].as_str().unwrap())
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_diamond_lands_in_order_and_is_not_run_twice() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    add_tap(&tarn, "a", &source.url("a"), &["b", "c"]).await;
    add_tap(&tarn, "b", &source.url("b"), &["d"]).await;
    add_tap(&tarn, "c", &source.url("c"), &["d"]).await;
    add_tap(&tarn, "d", &source.url("d"), &[]).await;
    tarn.json("tap test c").await;

    let run = tarn.json("label enable market").await;
    assert_eq!(phases(&run), ["d landed", "b landed", "c landed", "a landed"]);
    assert_eq!(source.requests(), ["c", "d", "d", "b", "b", "c", "a", "a"]);
    let tap = tarn.json("tap get a").await;
    assert_eq!(
        (&tap["enabled"], &tap["last_run"]["name"]),
        (&json!(true), &run["enabling"]["steps"][3]["run"])
    );
    let last = tarn.json("label order market").await["levels"][2]["taps"][0].clone();
    assert_eq!((&last["landing"], &last["waits_for"]), (&json!("LANDING_STATE_LANDED"), &json!([])));
    assert!(tarn.json("audit list").await.to_string().contains("EnableTap"));

    assert!(tarn.run("label enable market").await.exits(0).stdout.contains("did not run again"));
    assert_eq!(run_count(&tarn, "a").await, 1);
    tarn.json("label enable market --rerun").await;
    assert_eq!(run_count(&tarn, "a").await, 2);

    // A tap whose rows are gone runs again, also if others have taken their place.
    tarn.json("pipeline delete d --data-only").await;
    std::fs::write(tarn.setup.files().join("d.csv"), "id\n9\n").unwrap();
    tarn.json("pipeline load d.csv").await;
    tarn.run("table delete b --force").await.exits(0);
    let levels = tarn.json("label order market").await["levels"].clone();
    assert_eq!(levels[0]["taps"][0]["landing"], "LANDING_STATE_EMPTY");
    assert_eq!(levels[2]["taps"][0]["waits_for"], json!(["b"]));
    tarn.json("label enable market").await;
    for (tap, runs) in [("d", 3), ("b", 3), ("c", 2)] {
        assert_eq!(run_count(&tarn, tap).await, runs, "{tap}");
    }

    tarn.json("pipeline update a --rule id<0").await;
    let run = tarn.run("label enable market --rerun -o json").await.exits(3).json();
    assert_eq!(phases(&run)[3], "a failed");
    assert!(texts(&run["enabling"]["steps"], "message")[3].contains("2 of 2 rows were rejected"), "{run}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn readers_of_a_failed_or_empty_tap_are_skipped_with_the_reason() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    let taps: [(&str, &[&str]); 7] = [
        ("broken", &[]),
        ("empty_alone", &[]),
        ("empty_read", &[]),
        ("outside", &["absent"]),
        ("reads_broken", &["broken"]),
        ("reads_empty", &["empty_read"]),
        ("third", &["reads_broken"]),
    ];
    for (name, upstream) in taps {
        add_tap(&tarn, name, &source.url(name), upstream).await;
    }

    let run = tarn.run("label enable market -o json").await.exits(3).saying("1 of 7 taps landed").json();
    let expected = [
        ("broken failed", "its test failed"),
        ("empty_alone landed", "fetched no records"),
        ("empty_read failed", "another tap reads from it"),
        ("outside skipped", "absent, which is not in this job"),
        ("reads_broken skipped", "broken, which failed"),
        ("reads_empty skipped", "empty_read, which failed and has no data"),
        ("third skipped", "reads_broken, which was skipped"),
    ];
    assert_eq!(phases(&run), expected.map(|(phase, _)| phase));
    for (message, (_, reason)) in texts(&run["enabling"]["steps"], "message").into_iter().zip(expected) {
        assert!(message.contains(reason), "{message}");
    }
    for (tap, enabled) in [("broken", false), ("empty_alone", true), ("reads_empty", false)] {
        assert_eq!(tarn.json(&format!("tap get {tap}")).await["enabled"], enabled, "{tap}");
    }

    let ann = tarn.user("ann").await;
    ann.grant("VIEW_RUNS", "tap:third").await;
    let seen = ann.json(&format!("run get {}", run["name"].as_str().unwrap())).await;
    assert_eq!(phases(&seen), ["third skipped"]);
    assert!(!seen.to_string().contains("broken") && seen["message"] == "", "{seen}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_job_locks_its_label_and_a_cancel_lets_the_current_tap_finish() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    let job = held_job(&tarn, &source).await;
    tarn.run("label rename market other").await.exits(1).saying("is being enabled");
    tarn.run("label delete market").await.exits(1).saying("is being enabled");
    tarn.run("label enable market").await.exits(1).saying("is already in run");
    let ann = tarn.user("ann").await;
    ann.grant("RUN_TAP", "tap:slow").await;
    ann.run(&format!("run cancel {job}")).await.exits(1).saying("ownership");

    tarn.json(&format!("run cancel {job}")).await;
    let get = format!("run get {job}");
    eventually("the cancel shows", async || tarn.json(&get).await["enabling"]["cancel_requested"] == true)
        .await;
    assert_eq!(tarn.json(&get).await["state"], "RUN_STATE_RUNNING");
    source.hold(false);
    let run = tarn.run(&format!("run follow {job} -o json")).await.exits(1).saying("cancelled").json();
    assert_eq!(phases(&run), ["first landed", "slow landed", "last cancelled"]);
    assert_eq!(tarn.json("tap get last").await["enabled"], false);
    tarn.json("label rename market other").await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_job_survives_a_restart_and_runs_no_tap_twice() {
    let (setup, source) = (setup().await.with_worker(), Source::start().await);
    let mut tarn = setup.start(&[]).await;
    let job = held_job(&tarn, &source).await;
    tarn.stop().await;
    source.hold(false);

    let tarn = setup.start(&[]).await;
    let run = tarn.json(&format!("run follow {job}")).await;
    assert_eq!(phases(&run), ["first landed", "slow landed", "last landed"]);
    assert_eq!(run["attempt"], 2);
    for tap in ["first", "slow", "last"] {
        assert_eq!(run_count(&tarn, tap).await, 1, "{tap}");
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_tap_that_outlasts_the_wait_fails_and_its_run_goes_on() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    add_tap(&tarn, "slow", &source.url("slow"), &[]).await;
    add_tap(&tarn, "last", &source.url("last"), &["slow"]).await;
    tarn.json("tap test slow").await;
    source.hold(true);

    let run = tarn.run("label enable market --wait 1s -o json").await.exits(1).json();
    assert_eq!(phases(&run), ["slow failed", "last skipped"]);
    let step = &run["enabling"]["steps"][0];
    assert!(step["message"].as_str().unwrap().contains("had not landed after 1 s"), "{step}");
    source.hold(false);
    tarn.json(&format!("run follow {}", step["run"].as_str().unwrap())).await;
    assert_eq!(phases(&tarn.json("label enable market").await), ["slow landed", "last landed"]);
    assert_eq!(run_count(&tarn, "slow").await, 1);
}
