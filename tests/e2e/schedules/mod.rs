//! Schedules. Calendars and daylight saving are tested beside the code, on a made-up clock.

mod editing;
mod firing;
mod replicas;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use futures::TryStreamExt;
use tarn_proto::{Run, Trigger, time::to_millis};
use tarn_test_support::{
    Output, Tarn,
    unity::{FakeUnity, Fault, Flavor, Seen},
};

use crate::eventually;

async fn source() -> FakeUnity {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.table("shop.east.orders", &[("id", "int")]);
    unity.table("shop.west.orders", &[("id", "int")]);
    unity
}

/// Saves the ingestion `lake` with `create` or `update`. `more` starts on line 6 of its file.
async fn save(tarn: &Tarn, verb: &str, unity: &FakeUnity, more: &str) -> Output {
    let yaml = format!(
        "name: lake\nruns:\n- unitycatalog:\n    host: {}\n    timeout_seconds: 600\n{more}\n",
        unity.url()
    );
    std::fs::write(tarn.setup.files().join("lake.yaml"), yaml).unwrap();
    tarn.run(&format!("ingestion {verb} -c lake.yaml -o json")).await
}

fn lists_west(seen: &Seen) -> bool {
    seen.path == "tables" && seen.param("schema_name") == "west"
}

/// Returns a scheduled run that is stuck halfway for good. The source answers later runs.
async fn stall_a_run(tarn: &Tarn, unity: &FakeUnity) -> Run {
    let has_stalled = Arc::new(AtomicBool::new(false));
    let flag = has_stalled.clone();
    unity.intercept(move |seen| (lists_west(seen) && !flag.swap(true, SeqCst)).then_some(Fault::Stall));
    eventually("a run stalls", async || has_stalled.load(SeqCst)).await;
    runs(tarn).await.pop().unwrap()
}

/// Oldest first.
async fn runs(tarn: &Tarn) -> Vec<Run> {
    let mut runs: Vec<Run> = tarn.client().list_runs("metalakes/default").try_collect().await.unwrap();
    runs.reverse();
    runs
}

async fn wait_for_ended_runs(tarn: &Tarn, count: usize) {
    let has_enough = async || runs(tarn).await.iter().filter(|run| run.state().has_ended()).count() >= count;
    eventually("enough runs have ended", has_enough).await;
}

/// Pauses the schedule, and returns all runs once they have ended.
async fn final_runs(tarn: &Tarn) -> Vec<Run> {
    tarn.run("schedule pause lake").await.exits(0);
    eventually("all runs have ended", async || runs(tarn).await.iter().all(|run| run.state().has_ended()))
        .await;
    runs(tarn).await
}

fn millis(time: Option<prost_types::Timestamp>) -> i64 {
    to_millis(&time.unwrap())
}

/// For a slot every second. However slow the machine, each run is for the first slot after the run
/// before it was queued, and starts after that one has ended.
#[track_caller]
pub(crate) fn assert_one_run_per_slot(runs: &[Run]) {
    for run in runs {
        assert_eq!((run.trigger(), millis(run.slot_time) % 1000), (Trigger::Schedule, 0), "{run:#?}");
        assert!(millis(run.slot_time) <= millis(run.create_time), "fired early: {run:#?}");
    }
    for (earlier, later) in runs.iter().zip(&runs[1..]) {
        let slot = millis(later.slot_time);
        assert!(millis(earlier.slot_time) < slot, "a slot fired twice: {earlier:#?} {later:#?}");
        assert!(slot - 1000 <= millis(earlier.create_time), "a slot was lost: {earlier:#?} {later:#?}");
        assert!(millis(earlier.end_time) <= millis(later.create_time), "overlap: {earlier:#?} {later:#?}");
    }
}
