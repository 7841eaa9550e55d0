//! Several servers on one PostgreSQL database.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use serde_json::json;
use tarn_proto::{Run, RunState, names::last_part};
use tarn_test_support::{Output, RealServer, Setup, Tarn, unity::Fault};

use super::{
    assert_one_run_per_slot, final_runs, lists_west, runs, save, source, stall_a_run, wait_for_ended_runs,
};
use crate::{eventually, setup};

async fn on_postgres() -> Setup {
    let mut setup = setup().await;
    setup.database_url = Some(RealServer::shared("postgres").new_database().await);
    setup
}

async fn replica(setup: &Setup) -> Tarn {
    setup.start(&["--lease-seconds", "2"]).await
}

fn has_started(replica: &Tarn, run: &Run) -> bool {
    let span = format!("id={} ", last_part(&run.name));
    replica.log().lines().any(|line| line.contains(&span) && line.contains("run started"))
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn three_replicas_fire_each_slot_once_and_outlive_a_killed_holder() {
    let (setup, unity) = (on_postgres().await, source().await);
    let mut replicas = vec![replica(&setup).await, replica(&setup).await, replica(&setup).await];
    save(&replicas[0], "create", &unity, "schedule: '* * * * * ?'").await.exits(0);
    wait_for_ended_runs(&replicas[1], 5).await;

    let orphan = stall_a_run(&replicas[2], &unity).await;
    for tarn in &replicas {
        let refusal = tarn.call("RunService/StartRun", json!({"item": orphan.item})).await.unwrap_err();
        assert_eq!(refusal.reason, "RUN_ACTIVE");
    }
    unity.table("shop.west.returns", &[("id", "int")]);
    let count = runs(&replicas[0]).await.len();
    let holder = replicas.iter().position(|tarn| has_started(tarn, &orphan)).unwrap();
    replicas.remove(holder).signal("KILL");

    wait_for_ended_runs(&replicas[0], count + 3).await;
    let runs = final_runs(&replicas[1]).await;
    assert_one_run_per_slot(&runs);
    assert!(runs.iter().all(|run| run.state() == RunState::Succeeded), "{runs:#?}");
    let resumed = &runs[count - 1];
    assert_eq!((&resumed.name, resumed.slot_time, resumed.attempt), (&orphan.name, orphan.slot_time, 2));
    let counts = resumed.counts.unwrap();
    assert_eq!((counts.added, counts.removed), (1, 0));
    let export = replicas[0].export().await;
    for table in ["shop.east.orders", "shop.west.orders", "shop.west.returns"] {
        assert!(export.has(table), "{table}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_paused_former_holder_cannot_write() {
    let (setup, unity) = (on_postgres().await, source().await);
    let holder = Arc::new(replica(&setup).await);
    save(&holder, "create", &unity, "schedule: {interval: 1s, paused: true}").await.exits(0);

    // The holder freezes with a listing on its way that would add one table and remove another.
    let is_frozen = Arc::new(AtomicBool::new(false));
    let (flag, to_freeze) = (is_frozen.clone(), holder.clone());
    unity.intercept(move |seen| {
        (lists_west(seen) && !flag.swap(true, SeqCst)).then(|| {
            to_freeze.signal("STOP");
            let stale =
                json!({"name": "stale", "catalog_name": "shop", "schema_name": "west", "table_type": "MANAGED"});
            Fault::Json(json!({"tables": [stale]}))
        })
    });
    // Not awaited, since the holder may freeze before it has replied.
    tokio::spawn(Output::of(holder.command(&["schedule", "resume", "lake"])));
    eventually("the holder is frozen", async || is_frozen.load(SeqCst)).await;
    unity.heal();

    let others = [replica(&setup).await, replica(&setup).await];
    wait_for_ended_runs(&others[0], 1).await;
    let before = final_runs(&others[0]).await;
    assert_eq!((before[0].state(), before[0].attempt), (RunState::Succeeded, 2));
    let (export, changes) = (others[0].export().await, others[0].json("change list").await);
    assert!(export.has("shop.west.orders") && !export.has("shop.west.stale"));

    holder.signal("CONT");
    eventually("the former holder gives up", async || holder.log().contains("cannot record the run's end"))
        .await;
    assert_eq!(runs(&others[1]).await, before);
    assert_eq!(others[1].export().await, export);
    assert_eq!(others[1].json("change list").await, changes);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_replica_with_nothing_to_fire_takes_no_write_lock() {
    const WAITERS: &str = "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'advisory'";
    let (setup, unity) = (on_postgres().await, source().await);
    let tarn = replica(&setup).await;
    save(&tarn, "create", &unity, "schedule: 1d").await.exits(0);
    tarn.run("metalake disable default").await.exits(0);

    let url = setup.database_url.as_deref().unwrap();
    let (database, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    // While this holds the store's write lock, whoever asks for it is seen waiting.
    database
        .batch_execute("SELECT pg_advisory_lock(1952543342); UPDATE schedules SET due_time = 0")
        .await
        .unwrap();
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(database.query_one(WAITERS, &[]).await.unwrap().get::<_, i64>(0), 0);
}
