//! What a run says of itself, and for how long.

use futures::TryStreamExt;
use serde_json::json;
use tarn_proto::{Run, RunState, Trigger, time::to_millis};
use tarn_test_support::{Output, unity::Flavor};

use crate::{
    discovery::{Lake, PATIENT, assert_says, items, text},
    eventually, setup,
};

impl Lake {
    async fn listed_runs(&self) -> Vec<Run> {
        self.tarn.client().list_runs("metalakes/default").try_collect().await.unwrap()
    }
}

#[tokio::test]
async fn runs_are_listed_with_their_trigger_times_duration_counts_and_warnings() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    lake.ingest(&["filter: {exclude: [nothing]}"], 0).await;
    lake.ingest(&[], 0).await;

    let runs = lake.listed_runs().await;
    for run in &runs {
        assert_eq!((run.trigger(), run.attempt, run.creator.as_str()), (Trigger::Manual, 1, "admin"));
        let times = [run.create_time, run.start_time, run.end_time].map(|time| to_millis(&time.unwrap()));
        assert!(times.is_sorted(), "{run:#?}");
        let duration = run.duration.unwrap();
        assert_eq!(duration.seconds * 1000 + i64::from(duration.nanos) / 1_000_000, times[2] - times[1]);
    }
    let newest_first: Vec<_> =
        runs.iter().map(|run| (run.counts.unwrap().added, run.warnings.len())).collect();
    assert_eq!(newest_first, [(0, 0), (2, 1)]);
    assert_says(&lake.tarn.run("run list").await.exits(0).stdout, &["TRIGGER", "manual", "TOOK", "WARNINGS"]);
}

#[tokio::test]
async fn a_run_keeps_the_configuration_as_it_was_with_secrets_masked() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    let first = lake.ingest(&["token: CANARY-7f3", "page_size: 7", "filter: {include: [t]}"], 0).await;
    lake.ingest(&["token: CANARY-8a4", "page_size: 9"], 0).await;

    let first = lake.on_run("get", &first).await;
    let [source] = items(&first["sources"]) else { panic!("expected one source: {first:#}") };
    assert_eq!(source["provider"], "unitycatalog");
    assert_eq!(source["filter"]["include"], json!(["t"]));
    let properties = ["host", "token", "page_size"].map(|key| text(&source["properties"][key]));
    assert_eq!(properties, [lake.unity.url().as_str(), "******", "7"]);

    let runs = lake.tarn.json("run list").await;
    assert_eq!(runs[0]["sources"][0]["properties"]["page_size"], "9");
    assert!(!runs.to_string().contains("CANARY"), "{runs:#}");
}

#[tokio::test]
async fn following_a_run_streams_its_progress_and_then_its_end() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.quick.t", "c.slow.t"]).await;
    lake.save("lake", &[PATIENT]).await;
    let run = lake.hold("slow").await;
    let mut updates = lake.tarn.client().follow_run(text(&run["name"]));
    let half_way = loop {
        let update = updates.try_next().await.unwrap().unwrap();
        if update.counts.unwrap().stored == 2 {
            break update;
        }
    };
    assert_eq!((half_way.state(), half_way.end_time, half_way.duration), (RunState::Running, None, None));

    lake.unity.heal();
    let rest: Vec<Run> = updates.try_collect().await.unwrap();
    let last = rest.last().unwrap();
    assert_eq!((last.state(), last.counts.unwrap().stored), (RunState::Succeeded, 3));
}

#[tokio::test]
async fn old_runs_are_pruned_but_not_an_ingestions_last_nor_what_they_found() {
    let mut lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    let oldest = lake.ingest(&[], 0).await;
    let other = lake.ingest_as("other", &[], 0).await;
    lake.ingest(&[], 0).await;
    let last = lake.ingest(&[], 0).await;
    let (export, log) = (lake.tarn.export().await, lake.tarn.json("change list").await);
    assert_eq!(lake.listed_runs().await.len(), 4);

    lake.tarn.stop().await;
    let setup = lake.tarn.setup.clone();
    // Just under a second.
    lake.tarn = setup.start(&["--run-retention-days", "0.00001"]).await;
    eventually("two runs are pruned", async || lake.listed_runs().await.len() <= 2).await;
    let kept: Vec<String> = lake.listed_runs().await.into_iter().map(|run| run.name).collect();
    assert_eq!(kept, [text(&last["name"]), text(&other["name"])]);
    for verb in ["get", "scopes", "diff"] {
        lake.tarn.cli(&["run", verb, text(&oldest["name"])]).await.exits(1).saying("does not exist");
    }
    assert_eq!((lake.tarn.export().await, lake.tarn.json("change list").await), (export, log));

    // The server goes on pruning, and not only when it starts.
    lake.ingest(&[], 0).await;
    eventually("the run that was the last is pruned", async || lake.listed_runs().await.len() == 2).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_labels_runs_outlast_a_retention_of_under_an_hour() {
    let (setup, source) = (setup().await.with_worker(), crate::enabling::source::Source::start().await);
    let tarn = setup.start(&["--run-retention-days", "0.00001"]).await;
    crate::enabling::add_tap(&tarn, "a", &source.url("a"), &[]).await;
    for line in ["label enable market", "label enable market", "tap run a", "tap run a"] {
        tarn.json(line).await;
    }
    let count = async |line: &str| tarn.json(line).await.as_array().unwrap().len();
    // One of those that go ended after both of the label's.
    eventually("the tap keeps only its last run", async || count("run list tap:a").await == 1).await;
    assert_eq!(count("run list label:market").await, 2);
}

#[tokio::test]
async fn runs_within_the_retention_are_kept() {
    let mut lake = Lake::with_schemas(&[("c.s", 1)]).await;
    lake.rerun(0).await;
    lake.tarn.stop().await;
    let setup = lake.tarn.setup.clone();
    lake.tarn = setup.start(&["--run-retention-days", "0.5"]).await;
    lake.rerun(0).await;
    assert_eq!(lake.listed_runs().await.len(), 3);
}

#[tokio::test]
async fn a_retention_that_is_not_above_zero_is_refused() {
    let setup = setup().await;
    for days in ["0", "soon"] {
        let refused = Output::of(setup.serve(&["--run-retention-days", days])).await;
        refused.exits(2).saying("a number of days above 0");
    }
}
