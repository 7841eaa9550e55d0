//! `/api/v1/taps`.

use axum::extract::Request;
use http::StatusCode;
use prost_types::FieldMask;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    CreateTapRequest, GetTapRequest, ListTapsRequest, Run, RunState, Schedule, Tap, TapNames,
    UpdateTapRequest,
    names::{Collection, last_part},
    run::Detail,
    schedule::Cadence,
    time::rfc3339,
};

use super::{
    body::{self, Object, differing, laid_over, unless_empty},
    face::{Face, PAGE_SIZE, Reply, call, creates, every_page, invalid, reply},
};

/// Where Datris keeps a script, and how it ranks a tap in its search.
const IGNORED: [&str; 8] = [
    "scriptKind",
    "scriptPath",
    "scriptStorage",
    "scriptRepoPath",
    "scriptCommitSha",
    "tags",
    "source",
    "tapType",
];

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct TapJson {
    name: String,
    description: String,
    script: Option<String>,
    endpoint_url: Option<String>,
    packages: Vec<String>,
    secret_name: Option<String>,
    target_pipeline: Option<String>,
    cron_expression: Option<String>,
    enabled: bool,
    catalog: Option<String>,
    depends_on: Option<Vec<String>>,
}

impl TapJson {
    fn of(tap: &Tap) -> Self {
        Self {
            name: last_part(&tap.name),
            description: tap.description.clone(),
            script: unless_empty(&tap.script),
            endpoint_url: unless_empty(&tap.endpoint),
            packages: tap.packages.clone(),
            secret_name: unless_empty(&tap.secret),
            target_pipeline: unless_empty(&tap.pipeline),
            cron_expression: match tap.schedule.as_ref().and_then(|schedule| schedule.cadence.as_ref()) {
                Some(Cadence::Cron(cron)) => Some(cron.clone()),
                _ => None,
            },
            enabled: tap.enabled,
            catalog: unless_empty(&tap.label),
            depends_on: tap.depends_on.as_ref().map(|names| names.taps.clone()),
        }
    }

    /// A schedule keeps the time zone that it has in `saved`.
    fn into_tap(self, saved: &Tap) -> Tap {
        let schedule = self.cron_expression.filter(|cron| !cron.is_empty()).map(|cron| Schedule {
            cadence: Some(Cadence::Cron(cron)),
            time_zone: saved.schedule.as_ref().map(|it| it.time_zone.clone()).unwrap_or_default(),
            ..Schedule::default()
        });
        Tap {
            name: saved.name.clone(),
            description: self.description,
            script: self.script.unwrap_or_default(),
            endpoint: self.endpoint_url.unwrap_or_default(),
            packages: self.packages,
            secret: self.secret_name.unwrap_or_default(),
            pipeline: self.target_pipeline.unwrap_or_default(),
            schedule,
            enabled: self.enabled,
            depends_on: self.depends_on.map(|taps| TapNames { taps }),
            label: self.catalog.unwrap_or_default(),
            ..Tap::default()
        }
    }
}

fn record_count(run: &Run) -> u64 {
    if let Some(Detail::Tap(detail)) = &run.detail { detail.record_count } else { 0 }
}

fn run_status(run: &Run) -> &'static str {
    match run.state() {
        RunState::Failed | RunState::Cancelled => "failure",
        state if !state.has_ended() => "running",
        _ if record_count(run) == 0 => "no_records",
        _ => "success",
    }
}

fn present(tap: &Tap) -> Value {
    let mut shown = json!(TapJson::of(tap));
    shown["scriptKind"] = json!(if tap.endpoint.is_empty() { "python" } else { "http" });
    shown["tapType"] = json!("structured");
    shown["inferredDependsOn"] = json!(tap.inferred_depends_on);
    if let Some(run) = &tap.last_run {
        shown["lastRunStatus"] = json!(run_status(run));
        shown["lastRunTime"] = json!(run.create_time.as_ref().map(rfc3339));
        shown["lastRunRecordCount"] = json!(record_count(run));
        shown["lastRunError"] = json!((run.state() == RunState::Failed).then_some(&run.message));
    }
    if let Some(test) = &tap.last_test {
        shown["lastTestRunStatus"] = json!(if test.passed { "success" } else { "failure" });
        shown["lastTestRunTime"] = json!(test.time.as_ref().map(rfc3339));
        shown["lastTestRunRecordCount"] = json!(test.record_count);
        shown["lastTestRunError"] = json!(unless_empty(&test.message));
    }
    if let Some(audit) = &tap.audit {
        shown["createdAt"] = json!(audit.create_time.as_ref().map(rfc3339));
        shown["updatedAt"] = json!(audit.update_time.as_ref().map(rfc3339));
    }
    if !tap.warnings.is_empty() {
        shown["warnings"] = json!(tap.warnings);
    }
    shown
}

fn changed(saved: &Tap, body: Object) -> Result<Tap> {
    if body.get("tapType").and_then(Value::as_str).is_some_and(|kind| kind != "structured") {
        return Err(invalid("Tarn has only taps whose `tapType` is `structured`"));
    }
    Ok(laid_over(&TapJson::of(saved), body, &IGNORED)?.into_tap(saved))
}

async fn create(face: &Face, tap_id: String, body: Object) -> Result<Tap> {
    let mut tap = changed(&Tap::default(), body)?;
    // Datris enables a tap from the start, and asks for a test only of one with a schedule.
    let was_enabled = std::mem::take(&mut tap.enabled);
    let mut created =
        call!(face.create_tap(CreateTapRequest { parent: face.parent(), tap_id, tap: Some(tap) }))?;
    created.warnings.extend(was_enabled.then(|| "the tap is disabled: it must pass a test first".to_owned()));
    Ok(created)
}

/// Only what differs is sent, so that what Datris has no field for stays as it is.
async fn update(face: &Face, saved: Tap, body: Object) -> Result<Tap> {
    let (before, tap) = (TapJson::of(&saved).into_tap(&saved), changed(&saved, body)?);
    let paths = differing!(
        before,
        tap,
        description,
        script,
        endpoint,
        packages,
        secret,
        pipeline,
        schedule,
        enabled,
        depends_on,
        label
    );
    if paths.is_empty() {
        return Ok(saved);
    }
    let request =
        UpdateTapRequest { tap: Some(tap), update_mask: Some(FieldMask { paths }), allow_missing: false };
    call!(face.update_tap(request))
}

async fn listed(face: &Face, page_token: String) -> Result<(Vec<Value>, String)> {
    let request = ListTapsRequest { parent: face.parent(), page_size: PAGE_SIZE, page_token };
    let page = call!(face.list_taps(request))?;
    Ok((page.taps.iter().map(present).collect(), page.next_page_token))
}

pub async fn list(face: Face) -> Reply {
    every_page(|page_token| listed(&face, page_token)).await
}

/// POST creates or changes, and PUT only changes.
pub async fn save(face: Face, request: Request) -> Reply {
    let method = request.method().clone();
    let body = body::object(request).await?;
    let tap_id = body::required_text(&body, "name")?;
    let name = Collection::Taps.name(&face.metalake, &tap_id);
    let saved = face.core.get_tap(face.caller.clone(), GetTapRequest { name: name.clone() }).await;
    let tap = match saved {
        Ok(saved) => update(&face, saved, body).await?,
        Err(error) if creates(&method, &error) => create(&face, tap_id, body).await?,
        // Recorded as the update that it was meant to be.
        Err(error) => {
            let meant =
                UpdateTapRequest { tap: Some(Tap { name, ..Tap::default() }), ..UpdateTapRequest::default() };
            face.call(meant, |_, _, _| std::future::ready(Err::<Tap, _>(error))).await?
        }
    };
    reply(StatusCode::OK, present(&tap))
}
