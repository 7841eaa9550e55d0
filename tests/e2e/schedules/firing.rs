//! Slots becoming runs, on one server.

use std::time::Duration;

use tarn_proto::{Run, RunState, time::now_millis};

use super::{
    assert_one_run_per_slot, final_runs, millis, runs, save, source, stall_a_run, wait_for_ended_runs,
};
use crate::{eventually, setup, start};

/// Returns the time afterwards.
async fn let_slots_pass() -> i64 {
    tokio::time::sleep(Duration::from_secs(3)).await;
    now_millis()
}

/// How many runs were queued after `time` for a slot before it.
fn catching_up(runs: &[Run], time: i64) -> usize {
    runs.iter().filter(|run| millis(run.slot_time) < time && millis(run.create_time) >= time).count()
}

#[tokio::test]
async fn a_schedule_starts_runs_until_it_is_paused() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "schedule: '* * * * * ?'").await.exits(0);
    wait_for_ended_runs(&tarn, 2).await;
    let before = final_runs(&tarn).await;
    assert_one_run_per_slot(&before);
    assert!(before.iter().all(|run| run.state() == RunState::Succeeded), "{before:#?}");
    assert!(tarn.export().await.has("shop.west.orders"));

    let resumed = let_slots_pass().await;
    assert_eq!(runs(&tarn).await, before);
    tarn.run("schedule resume lake").await.exits(0);
    wait_for_ended_runs(&tarn, before.len() + 1).await;
    assert_eq!(catching_up(&final_runs(&tarn).await, resumed), 0);
}

#[tokio::test]
async fn slots_missed_while_down_fire_once() {
    let (setup, unity) = (setup().await, source().await);
    let mut tarn = setup.start(&[]).await;
    save(&tarn, "create", &unity, "schedule: 1s").await.exits(0);
    tarn.stop().await;
    let restarted = let_slots_pass().await;

    let tarn = setup.start(&[]).await;
    let is_later = |run: &Run| millis(run.slot_time) > restarted;
    eventually("a later slot fires", async || runs(&tarn).await.iter().any(is_later)).await;
    let runs = final_runs(&tarn).await;
    assert_one_run_per_slot(&runs);
    assert_eq!(catching_up(&runs, restarted), 1);
}

#[tokio::test]
async fn slots_during_a_run_wait_and_fire_once_after_it() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "schedule: 1s").await.exits(0);
    let stalled = stall_a_run(&tarn, &unity).await;
    let cancelled = let_slots_pass().await;
    let waiting = runs(&tarn).await;
    assert_eq!(waiting.last().unwrap().name, stalled.name);

    tarn.run(&format!("run cancel {}", stalled.name)).await.exits(0);
    wait_for_ended_runs(&tarn, waiting.len() + 2).await;
    let runs = final_runs(&tarn).await;
    assert_one_run_per_slot(&runs);
    assert_eq!(catching_up(&runs, cancelled), 1);
}

#[tokio::test]
async fn a_disabled_metalake_fires_nothing_until_it_is_enabled() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "schedule: 1s").await.exits(0);
    tarn.run("metalake disable default").await.exits(0);
    let disabled = now_millis();
    let enabled = let_slots_pass().await;

    tarn.run("metalake enable default").await.exits(0);
    let is_later = |run: &Run| millis(run.slot_time) > enabled;
    eventually("a later slot fires", async || runs(&tarn).await.iter().any(is_later)).await;
    let runs = final_runs(&tarn).await;
    assert!(!runs.iter().any(|run| (disabled + 1..enabled).contains(&millis(run.create_time))), "{runs:#?}");
    assert_eq!(catching_up(&runs, enabled), 1);
}
