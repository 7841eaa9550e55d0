//! Three replicas under mixed load, restarted one after another.

use std::{collections::VecDeque, sync::Arc};

use futures::TryStreamExt;
use tarn_proto::{Change, ChangeType, Run, RunState, names::last_part, time::to_millis};
use tarn_test_support::{RealServer, Setup, Tarn};

use super::{
    SHORT_LEASE, assert_same, dice,
    ledger::{FRESH_NAMES, Ledger},
    load::{Load, assert_cut_off},
    runs, setup_on, sized, sleep_up_to, soon,
    source::Source,
    summarize,
};
use crate::schedules::assert_one_run_per_slot;

/// The ingestion that every replica's clients keep starting.
const ASKED: &str = "asked";
/// The ingestion that has a slot every second.
const TIMED: &str = "timed";

struct Replica {
    tarn: Tarn,
    load: Load,
}

impl Replica {
    async fn start(setup: &Setup, ledger: &Arc<Ledger>) -> Self {
        let tarn = setup.start(&SHORT_LEASE).await;
        Self { load: Load::mixed(&tarn, ledger, ASKED), tarn }
    }

    /// Ends it under its load, and gives its log.
    async fn end(self, is_killed: bool) -> String {
        let Self { mut tarn, load } = self;
        let load = load.unbroken().await;
        if is_killed {
            tarn.signal("KILL");
        } else {
            assert_eq!(tarn.stop().await, Some(0));
        }
        load.stop().await.iter().for_each(assert_cut_off);
        tarn.log()
    }
}

fn runs_of(all: &[Run], ingestion: &str) -> Vec<Run> {
    all.iter().filter(|run| last_part(&run.item) == ingestion).cloned().collect()
}

fn assert_none_was_doubled(all: &[Run], logs: &str) {
    let ends: Vec<&str> = logs
        .lines()
        .filter(|line| line.contains("run ended") && line.contains("RUN_STATE_SUCCEEDED"))
        .collect();
    assert!(!ends.is_empty(), "the logs tell of no run");
    let mut matched = 0;
    for run in all {
        assert_eq!(run.state(), RunState::Succeeded, "{run:#?}");
        let span = format!("{{id={} ", last_part(&run.name));
        let count = ends.iter().filter(|line| line.contains(&span)).count();
        assert!(count <= 1, "it ended twice: {run:#?}");
        matched += count;
    }
    assert_eq!(matched, ends.len(), "some ends name no run: {ends:#?}");
    assert_one_run_per_slot(&runs_of(all, TIMED));
    let asked = runs_of(all, ASKED);
    for (earlier, later) in asked.iter().zip(&asked[1..]) {
        let (end, start) = (earlier.end_time.unwrap(), later.start_time.unwrap());
        assert!(to_millis(&end) <= to_millis(&start), "overlap: {earlier:#?} {later:#?}");
    }
}

/// The sources only grow, so the log must have one change for each table and view.
async fn assert_each_asset_was_added_once(tarn: &Tarn) {
    let changes: Vec<Change> = tarn.client().list_changes(0).try_collect().await.unwrap();
    let logged = changes.iter().filter(|change| matches!(change.kind.as_str(), "table" | "view"));
    let names = tarn.export().await.names();
    let discovered =
        names.iter().filter(|name| name.split_once('.').is_some_and(|(catalog, _)| catalog != "notes"));
    assert_same(
        "the change log",
        logged.map(|change| format!("{:?} {}", change.r#type(), change.full_name)).collect(),
        discovered.map(|name| format!("{:?} {name}", ChangeType::Added)).collect(),
    );
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn rolling_restarts_lose_no_write_and_double_no_run() {
    let setup = setup_on(RealServer::shared("postgres")).await;
    let first = setup.start(&SHORT_LEASE).await;
    let ledger = Ledger::open(&first, FRESH_NAMES).await;
    let mut sources = [Source::new(ASKED, 20).await, Source::new(TIMED, 20).await];
    for source in &sources {
        source.slow_down();
        source.save(&first).await;
    }
    first.cli(&["schedule", "set", TIMED, "* * * * * ?"]).await.exits(0);
    let mut replicas = VecDeque::from([Replica { load: Load::mixed(&first, &ledger, ASKED), tarn: first }]);
    while replicas.len() < 3 {
        replicas.push_back(Replica::start(&setup, &ledger).await);
    }

    let (mut dice, wanted) = (dice("the restarts"), sized(6, 60));
    let (mut restarts, mut has_handed_over, mut logs) = (0_usize, false, String::new());
    while restarts < wanted || !has_handed_over {
        assert!(restarts < wanted + 30, "no restart met a run");
        for source in &mut sources {
            source.grow();
        }
        let earlier = ledger.acknowledged();
        soon("writes are acknowledged", async || ledger.acknowledged() >= earlier + 10).await;
        sleep_up_to(500, &mut dice).await;
        restarts += 1;
        logs += &replicas.pop_front().unwrap().end(restarts.is_multiple_of(2)).await;
        replicas.push_back(Replica::start(&setup, &ledger).await);
        has_handed_over =
            has_handed_over || runs::all(&replicas[0].tarn).await.iter().any(|run| run.attempt > 1);
    }

    let mut survivors = Vec::new();
    for Replica { tarn, load } in replicas {
        load.finish().await;
        survivors.push(tarn);
    }
    survivors[0].cli(&["schedule", "pause", TIMED]).await.exits(0);
    let all = runs::all_ended(&survivors[0]).await;
    for tarn in &survivors {
        ledger.assert_kept(tarn).await;
        logs += &tarn.log();
    }
    assert_none_was_doubled(&all, &logs);
    for source in &sources {
        source.assert_discovered(&survivors[1]).await;
    }
    assert_each_asset_was_added_once(&survivors[2]).await;

    let (kept, handed_over) = (ledger.acknowledged(), all.iter().filter(|run| run.attempt > 1).count());
    let how_often = format!("{restarts}, every second one by kill -9");
    let result = format!("{kept} writes kept; {} runs, {handed_over} handed over, none doubled", all.len());
    summarize(&setup, "rolling restarts of three replicas", &how_often, &result);
}
