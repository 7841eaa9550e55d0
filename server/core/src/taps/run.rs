//! A tap's run: its records stream into its pipeline through one job, and then its cursor moves.

use std::{sync::Arc, time::Duration};

use tarn_connector::secrets::Redactor;
use tarn_proto::{Privilege, Properties, Run, TapRun, Trigger, run::Detail};
use tarn_store::{Id, RunRow};
use tarn_worker_api::TapFinished;

use super::{
    SavedTap,
    source::{Snapshot, redactor_of},
    state::TapState,
};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    pipelines::Landing,
    record::Record,
    runs::{Lease, Report},
    worker::{Job, TapSource},
};

/// How long a failed run waits for its script's log. The script may still be going.
const LOG_WAIT: Duration = Duration::from_secs(2);

enum Start {
    Fetch(Box<Snapshot>),
    /// An earlier attempt did all but end the run.
    Landed(Box<TapRun>),
}

impl Db<'_> {
    fn check_tap_can_run(&mut self, record: &Record<SavedTap>) -> Result<()> {
        if !record.body.tap.enabled {
            self.require_tap_test(record.id, "run")?;
        }
        if record.body.tap.pipeline.is_empty() {
            let message = format!(
                "tap {0} has no pipeline to land its records; give it one with `tarn tap update {0} --pipeline NAME`",
                record.name
            );
            return Err(Error::refused("NO_PIPELINE", message));
        }
        Ok(())
    }

    /// For a run that the caller asks for, and has RUN_TAP for.
    pub fn tap_run_at_start(&mut self, caller: &Caller, id: Id, overrides: &Properties) -> Result<TapRun> {
        let record = self.tap_by_id(id)?;
        self.permit_overrides(caller, &record, overrides)?;
        self.core.require_worker()?;
        self.check_tap_can_run(&record)?;
        Ok(TapRun { parameters: overrides.clone(), pipeline: record.body.tap.pipeline, ..TapRun::default() })
    }

    /// With every check of `StartRun`.
    pub fn queue_tap(&mut self, caller: &Caller, record: &Record<SavedTap>) -> Result<RunRow> {
        let item = self.item_of_tap(record)?;
        self.rights(caller, item.metalake_id)?.require(Privilege::RunTap, &item.place, &item.words())?;
        let detail = Some(Detail::Tap(self.tap_run_at_start(caller, record.id, &Properties::new())?));
        self.queue_item(caller, &item, Run { trigger: Trigger::Manual.into(), detail, ..Run::default() })
    }

    /// Checks all again, since the tap may have changed while its run waited.
    fn start_of_tap_run(&mut self, lease: Lease) -> Result<Start> {
        let state = self.tap_state(lease.item_id)?;
        if state.landed_run_id == lease.run_id {
            return Ok(Start::Landed(Box::new(state.landed.unwrap_or_default())));
        }
        let record = self.tap_by_id(lease.item_id)?;
        self.check_tap_can_run(&record)?;
        Ok(Start::Fetch(Box::new(self.tap_snapshot(record)?)))
    }

    /// The records have landed, so a cancel no longer matters. Only a cursor that moved meanwhile does.
    fn note_tap_landed(
        &mut self,
        lease: Lease,
        from: Option<String>,
        to: Option<String>,
        mut detail: TapRun,
    ) -> Result<TapRun> {
        let mut cursor = self.tap_cursor(lease.item_id)?;
        detail.cursor_moved = cursor == from && to.is_some() && to != from;
        if detail.cursor_moved {
            cursor = to;
        }
        let landed = Some(TapRun { parameters: Properties::new(), ..detail.clone() });
        let state =
            TapState { cursor, landed_run_id: lease.run_id, landed, ..self.tap_state(lease.item_id)? };
        self.save_tap_state(lease.item_id, &state).map(|()| detail)
    }
}

impl Core {
    /// Fills `detail` in as far as it gets, and gives the cursor that the tap left.
    async fn fetch_and_land(
        &self,
        job: &mut Job,
        source: TapSource,
        landing: Landing,
        detail: &mut TapRun,
    ) -> Result<Option<String>> {
        let records = self.open_tap(job, source, landing.fields()).await?;
        let landed = self.land(job, landing, records).await?;
        (detail.record_count, detail.landing) = (landed.rows_read, Some(landed));
        let finished = self.finish_tap(job).await.map_err(|error| Error {
            message: format!("the records have landed, but the cursor has not moved: {error}"),
            ..error
        });
        let TapFinished { record_count, state, log } = finished?;
        (detail.record_count, detail.log) = (record_count, log);
        Ok(state)
    }

    /// It comes with the failure, unless something other than the fetch failed first.
    async fn log_of_failed(&self, job: &mut Job) -> String {
        let log = job.take_log();
        if !log.is_empty() {
            return log;
        }
        let finished = tokio::time::timeout(LOG_WAIT, self.finish_tap(job)).await;
        match finished {
            Ok(Ok(finished)) => finished.log,
            _ => job.take_log(),
        }
    }
}

/// The worker masks what the script says, but a destination can quote a record too.
fn mask(detail: &mut TapRun, redactor: &Redactor) {
    let remarks = detail.landing.iter_mut().flat_map(|it| it.notes.iter_mut().chain(&mut it.warnings));
    remarks.for_each(|text| *text = redactor.mask_known(text));
}

fn publish(report: &Report, detail: TapRun) {
    report.update(|run| {
        run.warnings = detail.landing.as_ref().map(|landing| landing.warnings.clone()).unwrap_or_default();
        run.warning_count = run.warnings.len() as u64;
        run.detail = Some(Detail::Tap(detail));
    });
}

pub(crate) async fn execute(core: Core, lease: Lease, run: Run, report: Arc<Report>) -> Result<()> {
    let parameters = match run.detail {
        Some(Detail::Tap(asked)) => asked.parameters,
        _ => Properties::new(),
    };
    let snapshot = match core.read(move |db| db.start_of_tap_run(lease)).await? {
        Start::Fetch(snapshot) => snapshot,
        Start::Landed(landed) => {
            publish(&report, TapRun { parameters, ..*landed });
            return Ok(());
        }
    };
    let mut detail =
        TapRun { parameters, pipeline: snapshot.record.body.tap.pipeline.clone(), ..TapRun::default() };
    publish(&report, detail.clone());

    let landing = core.check_landing(lease, &snapshot.runner, &detail.pipeline).await?;
    let source = core.tap_source(&snapshot, detail.parameters.clone(), Some(lease.run_id)).await?;
    let (redactor, mut job) = (redactor_of(&source), core.job().await?);
    let outcome = core.fetch_and_land(&mut job, source, landing, &mut detail).await;
    if outcome.is_err() {
        detail.log = core.log_of_failed(&mut job).await;
    }
    drop(job);
    mask(&mut detail, &redactor);
    publish(&report, detail.clone());
    let cursor = outcome.map_err(|error| Error { message: redactor.redact(&error.message), ..error })?;

    let Snapshot { cursor: from, runner, .. } = *snapshot;
    publish(&report, core.write(move |db| db.note_tap_landed(lease, from, cursor, detail)).await?);
    // What it reads may not have existed when it was saved. The run stands either way.
    let renewed = core.write_batch(move |db| {
        let record = db.tap_by_id(lease.item_id)?;
        db.record_tap_lineage(&runner, &record)
    });
    if let Err(error) = renewed.await {
        tracing::warn!(%error, "cannot renew the tap's lineage");
    }
    Ok(())
}
