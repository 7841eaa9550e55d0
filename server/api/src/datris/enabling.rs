//! `/api/v1/catalog/{name}/enable-order` and `…/enable-ordered`.

use std::{collections::BTreeMap, time::Duration};

use http::{StatusCode, Uri};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::{Code, Error, Result};
use tarn_proto::{
    CancelRunRequest, EnableLabelRequest, EnableOrder, EnablingPhase, EnablingStep, GetEnableOrderRequest,
    ListRunsRequest, Run, TapReadiness, names::last_part, run::Detail, schedule::Cadence, time::to_millis,
};

use super::{
    body::unless_empty,
    face::{Catalog, Face, Refusal, Reply, call, invalid, query, reply},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    wait_ms: Option<u64>,
    rerun: bool,
}

fn readiness(tap: &TapReadiness) -> Value {
    let cron = match tap.schedule.as_ref().and_then(|schedule| schedule.cadence.as_ref()) {
        Some(Cadence::Cron(cron)) => Some(cron),
        _ => None,
    };
    let mut shown = json!({
        "name": tap.tap,
        "enabled": tap.enabled,
        "cronExpression": cron,
        "explicit": tap.upstream_declared,
        "hasPassingTest": tap.test_passed(),
        "lastRealRunLanded": tap.has_data,
        "blockedBy": tap.waits_for,
        "ready": tap.test_passed() && tap.waits_for.is_empty(),
    });
    shown[if tap.upstream_declared { "dependsOn" } else { "inferredDependsOn" }] = json!(tap.upstream);
    shown
}

fn cycles(order: &EnableOrder) -> Value {
    order.cycles.iter().map(|cycle| json!(cycle.taps)).collect()
}

fn plan(label: &str, order: &EnableOrder) -> Value {
    let all = |taps: &[TapReadiness]| taps.iter().map(readiness).collect::<Value>();
    let numbered = order.levels.iter().zip(1_u32..);
    let levels: Value =
        numbered.map(|(level, number)| json!({"level": number, "taps": all(&level.taps)})).collect();
    json!({
        "catalog": label,
        "levels": levels,
        "cycles": cycles(order),
        "unordered": all(&order.unordered),
        "warnings": [],
    })
}

fn phase_word(phase: EnablingPhase) -> String {
    phase.as_str_name().trim_start_matches("ENABLING_PHASE_").to_ascii_lowercase()
}

fn step(step: &EnablingStep) -> Value {
    json!({
        "name": step.tap,
        "level": step.level,
        "phase": phase_word(step.phase()),
        "reason": unless_empty(&step.message),
        "recordCount": step.record_count,
        "runId": unless_empty(&last_part(&step.run)),
        "updatedAt": step.update_time.as_ref().map(to_millis),
    })
}

fn job(label: &str, run: &Run) -> Value {
    let mut shown = json!({
        "active": !run.state().has_ended(),
        "jobId": last_part(&run.name),
        "catalog": label,
        "startedBy": run.creator,
        "startedAt": run.create_time.as_ref().map(to_millis),
    });
    if let Some(end_time) = &run.end_time {
        shown["finishedAt"] = json!(to_millis(end_time));
    }
    if let Some(Detail::Enabling(detail)) = &run.detail {
        let mut summary = BTreeMap::<String, usize>::new();
        for step in &detail.steps {
            *summary.entry(phase_word(step.phase())).or_default() += 1;
        }
        shown["cancelRequested"] = json!(detail.cancel_requested);
        shown["taps"] = detail.steps.iter().map(step).collect();
        shown["summary"] = json!(summary);
    }
    shown
}

async fn newest_job(face: &Face, label_name: String) -> Result<Option<Run>> {
    match call!(face.list_runs(ListRunsRequest {
        parent: label_name,
        page_size: 1,
        page_token: String::new()
    })) {
        Ok(mut page) => Ok(page.runs.pop()),
        Err(error) if error.code == Code::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

pub async fn planned(Catalog { face, label, name }: &Catalog) -> Result<Value> {
    let order = call!(face.get_enable_order(GetEnableOrderRequest { name: name.clone() }))?;
    Ok(plan(label, &order))
}

pub async fn started(
    Catalog { face, label, name }: Catalog,
    landing_timeout: Option<prost_types::Duration>,
    rerun: bool,
) -> Result<Value, Refusal> {
    // Read before the job changes it. If it is refused, so is the start, and that is what gets recorded.
    let order =
        face.core.get_enable_order(face.caller.clone(), GetEnableOrderRequest { name: name.clone() }).await;
    let started = call!(face.enable_label(EnableLabelRequest { name, landing_timeout, rerun }));
    match (started, order.ok()) {
        (Ok(run), order) => {
            let plan = order.map(|order| plan(&label, &order));
            Ok(json!({"jobId": last_part(&run.name), "catalog": label, "plan": plan}))
        }
        (Err(error), Some(order)) if error.reason == "DEPENDENCY_CYCLE" => {
            Err(Refusal::from(error).with("cycles", cycles(&order)))
        }
        (Err(error), _) => Err(error.into()),
    }
}

pub async fn progress(Catalog { face, label, name }: Catalog) -> Result<Value> {
    let newest = newest_job(&face, name).await?;
    Ok(newest.map_or_else(|| json!({"active": false}), |run| job(&label, &run)))
}

pub async fn order(catalog: Catalog) -> Reply {
    reply(StatusCode::OK, planned(&catalog).await?)
}

pub async fn start(catalog: Catalog, uri: Uri) -> Reply {
    let Settings { wait_ms, rerun } = query(&uri)?;
    let landing_timeout =
        wait_ms.map(|millis| prost_types::Duration::try_from(Duration::from_millis(millis)));
    let landing_timeout = landing_timeout.transpose().map_err(|_| invalid("`waitMs` is too large"))?;
    reply(StatusCode::ACCEPTED, started(catalog, landing_timeout, rerun).await?)
}

pub async fn status(catalog: Catalog) -> Reply {
    reply(StatusCode::OK, progress(catalog).await?)
}

pub async fn cancel(Catalog { face, label, name }: Catalog) -> Reply {
    let none = || Error::new(Code::NotFound, "NO_ACTIVE_JOB", format!("label {label} is not being enabled"));
    let active = newest_job(&face, name).await?.filter(|run| !run.state().has_ended()).ok_or_else(none)?;
    match call!(face.cancel_run(CancelRunRequest { name: active.name })) {
        Ok(run) => reply(StatusCode::OK, json!({"cancelled": true, "jobId": last_part(&run.name)})),
        Err(error) if error.reason == "RUN_ENDED" => Err(none().into()),
        Err(error) => Err(error.into()),
    }
}
