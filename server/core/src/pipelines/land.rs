//! Taking one run's records through a pipeline to its destination.

use prost::Message;
use tarn_proto::{
    Column, LandingMode, Metalake, Pipeline, PipelineRun, Privilege, RejectedRow, Run, WriteMode,
    names::{self, AssetName},
};
use tarn_store::{Id, pipelines::Holding};
use tarn_worker_api::{ReadRejects, Refine, RejectedRecord, Rejects, Relation, Steps};

use super::{Aim, SavedPipeline, database::Outside, history::Sample, steps::steps_of, words};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    record::{Body, Record},
    runs::Lease,
    tables::{Origin, TableWrite},
    worker::Job,
};

/// A pipeline as it was when a run began, with a destination that its owner may write.
pub(crate) struct Landing {
    lease: Lease,
    record: Record<SavedPipeline>,
    label: String,
    owner: Caller,
    aim: Aim,
    steps: Steps,
    target: Target,
    /// Of a Delta table that the records must fit as they are.
    table_columns: Vec<Column>,
}

#[allow(clippy::large_enum_variant)]
enum Target {
    Delta { write: TableWrite, unity: Option<AssetName> },
    Outside { outside: Outside, must_exist: bool },
}

fn write_mode(pipeline: &Pipeline) -> WriteMode {
    match pipeline.mode() {
        LandingMode::Unspecified | LandingMode::Append => WriteMode::Append,
        LandingMode::Upsert => WriteMode::Upsert,
        LandingMode::Truncate => WriteMode::Overwrite,
    }
}

/// Of an error that comes after the rows have landed.
fn warning(what: &str, error: &Error) -> String {
    if error.code == Code::Internal {
        tracing::warn!(%error, "{what}");
        return format!("{what}; the server's log has the cause");
    }
    format!("{what}: {error}")
}

fn has_too_many_rejects(pipeline: &Pipeline, result: &PipelineRun) -> bool {
    let (read, rejected) = (result.rows_read, result.rows_rejected);
    (rejected > 0 && rejected == read)
        || pipeline.max_rejected_rows.is_some_and(|most| rejected > most)
        || pipeline.max_rejected_percent.is_some_and(|most| rejected as f64 * 100.0 > most * read as f64)
}

fn sample_of(rejects: Rejects) -> Sample {
    let row = |RejectedRecord { number, record, reasons }: RejectedRecord| RejectedRow {
        record,
        reason: reasons.join("; "),
        number,
    };
    Sample { rows: rejects.sample.into_iter().map(row).collect(), reason_counts: rejects.reason_counts }
}

impl Landing {
    /// Empty if the pipeline takes records as they come.
    pub fn fields(&self) -> &[Column] {
        &self.steps.fields
    }

    pub(super) fn pipeline(&self) -> &Pipeline {
        &self.record.body.pipeline
    }

    pub(super) fn table_columns(&self) -> &[Column] {
        &self.table_columns
    }

    /// A run that its rejects fail was no wrong request, and the rows tell why.
    fn explain(&self, error: Error, result: &PipelineRun) -> Error {
        if error.code != Code::InvalidArgument || !has_too_many_rejects(self.pipeline(), result) {
            return error;
        }
        let (name, run_id) = (names::full_name([&self.record.name]), self.lease.run_id);
        Error::refused("ROWS_REJECTED", format!("{error}; see `tarn pipeline rejects {name} --run {run_id}`"))
    }
}

impl Db<'_> {
    fn begin_landing(&mut self, lease: Lease, runner: &Caller, name: &str) -> Result<Record<SavedPipeline>> {
        self.check_lease(lease)?;
        let record =
            self.permitted::<SavedPipeline>(runner, lease.metalake_id, name, |rights, place, what| {
                rights.require(Privilege::RunPipeline, place, what)
            })?;
        let supplier_id = self.rights(runner, lease.metalake_id)?.principal_id.unwrap_or(0);
        self.note_landing_begun(lease, record.id, supplier_id).map(|()| record)
    }

    /// Without what only the destination can tell.
    fn draft_landing(&mut self, lease: Lease, record: Record<SavedPipeline>) -> Result<Landing> {
        let metalake = self.record::<Metalake>(lease.metalake_id)?.map(|it| it.name).unwrap_or_default();
        let owner = self.runner(record.id, record.body.saved_for, SavedPipeline::KIND)?;
        let pipeline = &record.body.pipeline;
        let aim = Aim::of(&metalake, &record.name, pipeline)?;
        let target = if let Aim::Delta { table, unity } = &aim {
            self.check_default_table(&owner, &metalake, &record)?;
            // A resumed run fetches anew. If its write were skipped, the cursor would pass what never landed.
            let run = self.run(lease.run_id)?.map(|row| Run::decode(row.body.as_slice())).transpose()?;
            let step = format!("pipeline-{}-{}", record.id, run.map_or(0, |run| run.attempt));
            let write = TableWrite {
                name: table.clone(),
                mode: write_mode(pipeline),
                key_columns: pipeline.key_columns.clone(),
                comment: String::new(),
                origin: Some(Origin { lease, step }),
            };
            Target::Delta { write, unity: unity.clone() }
        } else {
            let outside = self.outside_of(&owner, lease.metalake_id, &aim)?;
            Target::Outside { outside, must_exist: false }
        };
        Ok(Landing {
            lease,
            label: self.label_of(record.id)?,
            steps: steps_of(pipeline)?,
            table_columns: Vec::new(),
            record,
            owner,
            aim,
            target,
        })
    }

    /// Another pipeline's claim ends now, since this run may be stopped between its commit and its record.
    fn begin_outside_write(&mut self, lease: Lease, pipeline_id: Id, target_key: i64) -> Result<()> {
        self.check_lease(lease)?;
        if self.holding(lease.metalake_id, target_key)?.is_some_and(|held| held.pipeline_id != pipeline_id) {
            self.delete_holding(lease.metalake_id, target_key)?;
        }
        Ok(())
    }

    /// Keeps track of whether all the rows of a table in another database are one pipeline's.
    fn note_outside_write(&mut self, wanted: Holding, has_replaced_rows: bool) -> Result<()> {
        let held = self.holding(wanted.metalake_id, wanted.target_key)?;
        if !wanted.is_made && held.is_some_and(|held| held.pipeline_id == wanted.pipeline_id) {
            Ok(())
        } else if wanted.is_made || has_replaced_rows {
            Ok(self.put_holding(&wanted)?)
        } else {
            Ok(self.delete_holding(wanted.metalake_id, wanted.target_key)?)
        }
    }
}

impl Core {
    /// Refuses before any record is fetched what a landing would refuse. `runner` supplies the records,
    /// which takes RUN_PIPELINE. From here on, the run is the pipeline's last.
    pub(crate) async fn check_landing(
        &self,
        lease: Lease,
        runner: &Caller,
        pipeline: &str,
    ) -> Result<Landing> {
        let (supplier, name) = (runner.clone(), pipeline.to_owned());
        let record = self.write_batch(move |db| db.begin_landing(lease, &supplier, &name)).await?;
        let checked = async {
            let mut landing = self.read(move |db| db.draft_landing(lease, record)).await?;
            match (&mut landing.target, &landing.aim) {
                (Target::Delta { write, .. }, _) => {
                    let columns = self.check_table_write(&landing.owner, write).await?.expected;
                    if landing.steps.transform.is_empty() {
                        landing.table_columns = columns;
                    }
                }
                (Target::Outside { must_exist, .. }, Aim::Registered(table)) => {
                    *must_exist = self.authorize_registered(&landing.owner, table).await?;
                }
                (Target::Outside { .. }, _) => {}
            }
            Ok::<_, Error>(landing)
        };
        checked.await.map_err(|error| Error { message: format!("{}: {error}", words(pipeline)), ..error })
    }

    /// Lands all the records that pass, or none. Without any records, it writes nothing.
    pub(crate) async fn land(
        &self,
        job: &mut Job,
        landing: Landing,
        records: Option<Relation>,
    ) -> Result<PipelineRun> {
        let mut result = PipelineRun::default();
        let (mut landed, mut sample) = (Ok(()), Sample::default());
        if let Some(records) = records.filter(|records| records.row_count != Some(0)) {
            result.notes = records.notes;
            landed = self.refine_and_write(job, &landing, records.id, &mut result).await;
            match job.call(ReadRejects {}).await {
                Ok(rejects) => {
                    (result.rows_read, result.rows_rejected) = (rejects.read_count, rejects.rejected_count);
                    sample = sample_of(rejects);
                }
                Err(error) if landed.is_ok() => {
                    result.warnings.push(warning("the rows were not counted", &error))
                }
                Err(_) => {}
            }
        }
        let (run_id, kept, has_landed) = (landing.lease.run_id, result.clone(), landed.is_ok());
        // The rows are there in any case, so this must not keep a cursor from moving.
        if let Err(error) =
            self.write(move |db| db.note_landing_ended(run_id, kept, has_landed, &sample)).await
        {
            result.warnings.push(warning("the rejected rows were not kept", &error));
        }
        landed.map_err(|error| landing.explain(error, &result))?;
        Ok(result)
    }

    async fn refine_and_write(
        &self,
        job: &mut Job,
        landing: &Landing,
        records: u32,
        result: &mut PipelineRun,
    ) -> Result<()> {
        let (pipeline, lease) = (landing.pipeline(), landing.lease);
        let mode = write_mode(pipeline);
        let refine = Refine {
            relation: records,
            steps: Some(landing.steps.clone()),
            max_rejected_rows: pipeline.max_rejected_rows,
            max_rejected_percent: pipeline.max_rejected_percent,
            refuse_all_rejected: true,
        };
        let rows = job.call(refine).await?;
        result.notes.extend(rows.notes);
        result.notes.dedup();
        let pipeline_id = landing.record.id;
        match &landing.target {
            Target::Delta { write, unity } => {
                let (table, written) =
                    self.write_for_pipeline(job, &landing.owner, write.clone(), rows.id, pipeline_id).await?;
                result.rows_landed = written.rows_added + written.rows_updated;
                let names = (landing.record.name.as_str(), landing.label.as_str());
                if let Some(name) = unity
                    && let Err(error) = self.register_in_unity(&landing.owner, name, &table, names).await
                {
                    result
                        .warnings
                        .push(warning(&format!("{} was not registered in Unity", name.full_name()), &error));
                }
            }
            Target::Outside { outside, must_exist } => {
                let target_key = outside.key();
                self.write(move |db| db.begin_outside_write(lease, pipeline_id, target_key)).await?;
                let how = (mode, pipeline.key_columns.clone());
                let landed = outside.clone().write(job, rows.id, how, *must_exist).await?;
                result.rows_landed = landed.rows_added + landed.rows_updated;
                let holding = Holding {
                    metalake_id: lease.metalake_id,
                    target_key,
                    pipeline_id,
                    is_made: landed.created,
                };
                let mut noted =
                    self.write(move |db| db.note_outside_write(holding, mode == WriteMode::Overwrite)).await;
                if let (Aim::Registered(table), true) = (&landing.aim, landed.created) {
                    noted = noted.and(self.own_registered(&landing.owner, table).await);
                }
                if let Err(error) = noted {
                    result
                        .warnings
                        .push(warning("it was not recorded that the pipeline wrote the table", &error));
                }
            }
        }
        Ok(())
    }
}
