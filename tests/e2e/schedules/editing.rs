//! Setting, pausing and deleting schedules, none of which comes due.

use serde_json::{Value, json};

use super::{save, source};
use crate::start;

const NAME: &str = "metalakes/default/ingestions/lake/schedule";

#[tokio::test]
async fn a_schedule_shows_its_next_times_and_can_be_paused() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "").await.exits(0);
    tarn.run("schedule get lake").await.exits(1).saying("ingestion lake has no schedule");

    let set = ["schedule", "set", "lake", "0 30 2 1 1,7 ? 2999", "--time-zone", "Europe/Berlin"];
    let shown = tarn.cli(&set).await.exits(0).stdout;
    assert!(
        shown.contains("2999-01-01 02:30:00 CET") && shown.contains("2999-07-01 02:30:00 CEST"),
        "{shown}"
    );
    let schedule = tarn.json("schedule get lake").await;
    assert_eq!(schedule["name"], NAME);
    assert_eq!(schedule["next_times"], json!(["2999-01-01T01:30:00Z", "2999-07-01T00:30:00Z"]));
    assert_eq!(tarn.json("schedule list").await, json!([schedule]));

    let paused = tarn.json("schedule pause lake").await;
    assert_eq!((&paused["paused"], &paused["next_times"]), (&json!(true), &json!([])));
    let stale = format!("schedule resume lake --etag {}", schedule["etag"].as_str().unwrap());
    tarn.run(&stale).await.exits(1).saying("has changed since it was read");
    assert_eq!(tarn.json("schedule resume lake").await["next_times"], schedule["next_times"]);

    tarn.run("schedule delete lake").await.exits(0);
    assert_eq!(tarn.json("schedule list").await, json!([]));
}

#[tokio::test]
async fn applying_a_file_again_keeps_the_next_slot_and_a_pause() {
    let (tarn, unity) = (start().await, source().await);
    let first = save(&tarn, "create", &unity, "schedule: 1d").await.exits(0).json();
    assert_eq!(first["schedule"]["interval"], "86400s");
    assert_eq!(first["schedule"]["next_times"].as_array().unwrap().len(), 5);
    let second = save(&tarn, "update", &unity, "schedule: {interval: 24h}").await.exits(0).json();
    assert_eq!(second["schedule"], first["schedule"]);

    tarn.run("schedule pause lake").await.exits(0);
    assert_eq!(
        save(&tarn, "update", &unity, "schedule: 2d").await.exits(0).json()["schedule"]["paused"],
        true
    );
    save(&tarn, "update", &unity, "").await.exits(0);
    assert_eq!(tarn.json("schedule list").await, json!([]));
}

#[tokio::test]
async fn a_schedule_that_was_set_apart_outlives_the_file_but_not_the_ingestion() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "").await.exits(0);
    let schedule = tarn.json("schedule set lake 1d").await;
    assert_eq!(save(&tarn, "update", &unity, "").await.exits(0).json()["schedule"], Value::Null);
    assert_eq!(tarn.json("schedule get lake").await, schedule);

    tarn.run("ingestion delete lake").await.exits(0);
    save(&tarn, "create", &unity, "").await.exits(0);
    assert_eq!(tarn.json("schedule list").await, json!([]));
}

#[tokio::test]
async fn an_update_changes_only_what_its_mask_names() {
    let (tarn, unity) = (start().await, source().await);
    save(&tarn, "create", &unity, "schedule: {interval: 1d, time_zone: Asia/Tokyo}").await.exits(0);
    let update = async |mask: &str| {
        let request = json!({"schedule": {"name": NAME, "interval": "7200s"}, "update_mask": mask});
        tarn.call("ScheduleService/UpdateSchedule", request).await
    };
    let updated = update("interval").await.unwrap();
    assert_eq!((&updated["interval"], &updated["time_zone"]), (&json!("7200s"), &json!("Asia/Tokyo")));
    assert_eq!(update("timeZone").await.unwrap()["time_zone"], "");
    assert_eq!(update("etag").await.unwrap_err().status, "INVALID_ARGUMENT");
}

#[tokio::test]
async fn a_wrong_schedule_is_refused_at_its_line_and_saves_nothing() {
    let (tarn, unity) = (start().await, source().await);
    for (schedule, expected) in [
        ("schedule: 0 0 30 2 *", "lake.yaml:6: the cron expression matches no time to come"),
        ("schedule:\n  cron: 0 0 9 ? * 0", "Quartz weekdays are 1 (Sunday) to 7"),
        ("schedule:\n  interval: 500ms", "lake.yaml:7: an interval is whole seconds"),
        ("schedule:\n  preset: daily\n  time_zone: Berlin", "lake.yaml:8: the time zone is not known"),
        ("schedule:\n  paused: true", "lake.yaml:6: a schedule needs an interval, a cron or a preset"),
    ] {
        save(&tarn, "create", &unity, schedule).await.exits(2).saying(expected);
    }
    assert_eq!(tarn.json("ingestion list").await, json!([]));
}
