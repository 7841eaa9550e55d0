//! A pipeline's newest runs, whether its own or taps', and the rows that they rejected.

use std::collections::BTreeMap;

use prost::Message;
use prost_types::Timestamp;
use tarn_proto::{
    LastLanding, ListRejectedRowsRequest, ListRejectedRowsResponse, PipelineRun, Privilege, RejectedRow, Run,
    RunState, names::Collection, time,
};
use tarn_store::{Id, pipelines::LandingRow};

use super::{SavedPipeline, words};
use crate::{
    Caller, Core, Error, Result,
    access::{Rights, denied},
    db::Db,
    paging::{Cursor, Pager},
    record::Record,
    runs::{Lease, state_word},
};

/// For each pipeline, besides those that have not ended.
const KEPT_LANDINGS: usize = 20;

#[derive(Clone, PartialEq, Message)]
struct Entry {
    #[prost(message, optional, tag = "1")]
    time: Option<Timestamp>,
    /// The tap's owner, or whoever loaded the file. 0 for the administrator.
    #[prost(int64, tag = "2")]
    supplier_id: Id,
    #[prost(message, optional, tag = "3")]
    result: Option<PipelineRun>,
    #[prost(bool, tag = "4")]
    has_landed: bool,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Sample {
    #[prost(message, repeated, tag = "1")]
    pub rows: Vec<RejectedRow>,
    #[prost(btree_map = "string, uint64", tag = "2")]
    pub reason_counts: BTreeMap<String, u64>,
}

impl Db<'_> {
    fn is_run_active(&mut self, run_id: Id) -> Result<bool> {
        Ok(self.run(run_id)?.is_some_and(|row| row.active_item_id.is_some()))
    }

    pub(super) fn note_landing_begun(
        &mut self,
        lease: Lease,
        pipeline_id: Id,
        supplier_id: Id,
    ) -> Result<()> {
        self.put_landing_row(&LandingRow {
            run_id: lease.run_id,
            pipeline_id,
            metalake_id: lease.metalake_id,
            body: Entry { time: Some(time::now()), supplier_id, ..Entry::default() }.encode_to_vec(),
            rejects: Vec::new(),
        })?;
        for (run_id, _) in self.landing_bodies(pipeline_id, i64::MAX)?.into_iter().skip(KEPT_LANDINGS) {
            if !self.is_run_active(run_id)? {
                self.delete_landing_row(run_id)?;
            }
        }
        Ok(())
    }

    pub(super) fn note_landing_ended(
        &mut self,
        run_id: Id,
        result: PipelineRun,
        has_landed: bool,
        sample: &Sample,
    ) -> Result<()> {
        let Some(row) = self.landing_row(run_id)? else { return Ok(()) };
        let entry = Entry { result: Some(result), has_landed, ..Entry::decode(row.body.as_slice())? };
        Ok(self.put_landing_row(&LandingRow {
            body: entry.encode_to_vec(),
            rejects: sample.encode_to_vec(),
            ..row
        })?)
    }

    /// The counts of a run, also of one that failed.
    pub(super) fn landing_result(&mut self, run_id: Id) -> Result<PipelineRun> {
        let entry = self.landing_row(run_id)?.map(|row| Entry::decode(row.body.as_slice())).transpose()?;
        Ok(entry.and_then(|entry| entry.result).unwrap_or_default())
    }

    /// As far as the runs that are kept tell.
    pub(super) fn has_pipeline_landed(&mut self, pipeline_id: Id) -> Result<bool> {
        for (_, body) in self.landing_bodies(pipeline_id, i64::MAX)? {
            if Entry::decode(body.as_slice())?.has_landed {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It names no run, since that may be a hidden tap's.
    pub(super) fn check_pipeline_idle(&mut self, record: &Record<SavedPipeline>) -> Result<()> {
        let mut is_busy = self.active_run_of(record.id)?.is_some();
        for (run_id, _) in self.landing_bodies(record.id, i64::MAX)? {
            is_busy |= self.is_run_active(run_id)?;
        }
        if is_busy {
            let message = format!(
                "{} is in a run; wait for it, or stop it with `tarn run cancel`",
                words(&record.name)
            );
            return Err(Error::refused("RUN_ACTIVE", message));
        }
        Ok(())
    }

    pub(super) fn last_landing(
        &mut self,
        rights: &Rights,
        metalake: &str,
        pipeline_id: Id,
    ) -> Result<Option<LastLanding>> {
        let Some((run_id, body)) = self.landing_bodies(pipeline_id, 1)?.pop() else { return Ok(None) };
        let Entry { time, result, has_landed, .. } = Entry::decode(body.as_slice())?;
        let mut last = LastLanding { time, result, ..LastLanding::default() };
        let mut state = if has_landed { RunState::Succeeded } else { RunState::Failed };
        if let Some(row) = self.run(run_id)? {
            let run = Run::decode(row.body.as_slice())?;
            state = run.state();
            if self.item(row.item_id)?.is_some_and(|item| rights.sees(&item.place)) {
                (last.run, last.message) =
                    (Collection::Runs.name(metalake, &run_id.to_string()), run.message);
            }
        }
        last.state = state_word(state);
        Ok(Some(last))
    }

    /// Nothing if the pipeline has had no such run, or no longer keeps it.
    fn landing_named(&mut self, metalake: &str, pipeline_id: Id, run: &str) -> Result<Option<LandingRow>> {
        let run_id = if run.is_empty() {
            self.landing_bodies(pipeline_id, 1)?.pop().map(|(run_id, _)| run_id)
        } else {
            let (above, number) = Collection::Runs.parse(run)?;
            number.parse::<Id>().ok().filter(|_| above == metalake)
        };
        let row = run_id.map(|id| self.landing_row(id)).transpose()?.flatten();
        Ok(row.filter(|row| row.pipeline_id == pipeline_id))
    }
}

impl Core {
    pub async fn list_rejected_rows(
        &self,
        caller: Caller,
        request: ListRejectedRowsRequest,
    ) -> Result<ListRejectedRowsResponse> {
        self.read(move |db| {
            let (metalake, record) =
                db.member::<SavedPipeline>(&caller, Collection::Pipelines, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let pager =
                Pager::new(("rejects", record.id, &request.run), request.page_size, &request.page_token)?;
            // Later pages stay with the run of the first.
            let run = if pager.after.text.is_empty() { &request.run } else { &pager.after.text };
            let row = db.landing_named(&metalake.name, record.id, run)?;
            let entry =
                row.as_ref().map(|row| Entry::decode(row.body.as_slice())).transpose()?.unwrap_or_default();

            let is_supplier = rights.principal_id == Some(entry.supplier_id)
                || rights.group_ids.contains(&entry.supplier_id);
            let place = record.place();
            if !(rights.owns(&place) || (is_supplier && rights.allows(Privilege::RunPipeline, &place))) {
                let (name, what) = (&rights.name, words(&record.name));
                return Err(denied(format!(
                    "{name} lacks ownership of {what}, and did not supply the rows of that run"
                )));
            }
            let Some(row) = row else {
                if run.is_empty() {
                    return Ok(ListRejectedRowsResponse::default());
                }
                let message =
                    format!("that run is not among the last {KEPT_LANDINGS} of {}", words(&record.name));
                return Err(Error::missing(message));
            };
            let Sample { rows, reason_counts } = Sample::decode(row.rejects.as_slice())?;
            let skipped = usize::try_from(pager.after.number).unwrap_or(usize::MAX);
            let mut rejected_rows: Vec<RejectedRow> =
                rows.into_iter().skip(skipped).take(pager.size + 1).collect();
            let next = Cursor {
                number: pager.after.number.saturating_add(pager.size as i64),
                ..Cursor::text(Collection::Runs.name(&metalake.name, &row.run_id.to_string()))
            };
            let next_page_token = pager.cut(&mut rejected_rows, |_| next);
            let total_rejected = entry.result.unwrap_or_default().rows_rejected;
            Ok(ListRejectedRowsResponse { rejected_rows, next_page_token, total_rejected, reason_counts })
        })
        .await
    }
}
