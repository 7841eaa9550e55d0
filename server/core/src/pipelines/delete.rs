//! Deleting a pipeline, and the data that is its own.

use tarn_proto::{
    AssetKind, DeletePipelineRequest, DeletePipelineResponse, Metalake, PipelineDeletion, WriteMode,
    names::AssetName,
};
use tarn_store::{Id, pipelines::Holding};
use tarn_worker_api::NoRows;

use super::{
    Aim, SavedPipeline,
    database::{Outside, may_modify},
    words,
};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    index::Author,
    managed::Managed,
    namespaces::is_owner,
    record::Record,
    tables::{TableState, TableWrite},
};

const NOT_ITS_OWN: &str = "DATA_NOT_ITS_OWN";

fn not_its_own(aim: &Aim) -> Error {
    let message =
        format!("{} was there before the pipeline, or holds rows that something else wrote", aim.words());
    Error::refused(NOT_ITS_OWN, message)
}

/// Turns a reason to leave the data where it is into a warning. A failure, such as an outage, stays one.
fn why_kept(aim: &Aim, deleted: Result<()>) -> Result<Option<String>> {
    const REASONS: [&str; 7] = [
        NOT_ITS_OWN,
        "PERMISSION_DENIED",
        "TABLE_IN_USE",
        "CATALOG_READ_ONLY",
        "CATALOG_DISABLED",
        "NOT_MANAGED",
        "SECRET_MISSING",
    ];
    match deleted {
        Err(error) if REASONS.contains(&error.reason) => {
            Ok(Some(format!("the data in {} stays: {error}", aim.words())))
        }
        Err(error) if error.code == Code::NotFound => Ok(None),
        other => other.map(|()| None),
    }
}

impl Db<'_> {
    /// Its data stays.
    pub fn remove_pipeline(&mut self, caller: &Caller, record: &Record<SavedPipeline>) -> Result<()> {
        self.rights(caller, record.metalake_id)?.require_owner(&record.place(), &words(&record.name))?;
        self.check_pipeline_idle(record)?;
        self.forget_pipeline_lineage(caller, record.metalake_id, &record.name)?;
        self.forget_item(record.id)?;
        self.purge_landings(record.id)?;
        self.disown(&[record.id])?;
        self.remove(caller, record)
    }

    fn pipeline_to_delete(
        &mut self,
        caller: &Caller,
        request: &DeletePipelineRequest,
    ) -> Result<(Record<Metalake>, Record<SavedPipeline>)> {
        let (metalake, record) = self.owned_pipeline(caller, &request.name)?;
        record.check_etag(&request.etag)?;
        self.check_pipeline_idle(&record)?;
        Ok((metalake, record))
    }

    /// The table, and whether the pipeline made it, if all its rows are the pipeline's and the caller may modify it.
    fn table_filled_by(
        &mut self,
        caller: &Caller,
        pipeline_id: Id,
        aim: &Aim,
        name: &AssetName,
    ) -> Result<(Managed, bool)> {
        let table = self.managed(caller, name, may_modify)?;
        let state = TableState::of(&table)?;
        if table.name.kind != AssetKind::Table || state.pipeline_id != pipeline_id {
            return Err(not_its_own(aim));
        }
        Ok((table, state.is_made_by_pipeline))
    }

    fn drop_table_of(&mut self, caller: &Caller, pipeline_id: Id, aim: &Aim, name: &AssetName) -> Result<()> {
        match self.table_filled_by(caller, pipeline_id, aim, name)? {
            (_, true) => self.delete_managed_asset(caller, name, false),
            (_, false) => Err(not_its_own(aim)),
        }
    }

    fn outside_filled_by(
        &mut self,
        caller: &Caller,
        record: &Record<SavedPipeline>,
        aim: &Aim,
    ) -> Result<(Outside, Holding)> {
        let outside = self.outside_of(caller, record.metalake_id, aim)?;
        let held =
            self.holding(record.metalake_id, outside.key())?.filter(|held| held.pipeline_id == record.id);
        Ok((outside, held.ok_or_else(|| not_its_own(aim))?))
    }
}

impl Core {
    async fn empty_table_of(
        &self,
        caller: &Caller,
        pipeline_id: Id,
        aim: &Aim,
        name: &AssetName,
    ) -> Result<()> {
        let (deleter, aim, wanted) = (caller.clone(), aim.clone(), name.clone());
        let (table, _) =
            self.read(move |db| db.table_filled_by(&deleter, pipeline_id, &aim, &wanted)).await?;
        let write = TableWrite {
            name: table.name,
            mode: WriteMode::Overwrite,
            key_columns: Vec::new(),
            comment: String::new(),
            origin: None,
        };
        let mut job = self.job().await?;
        let nothing = job.call(NoRows { columns: table.asset.columns }).await?;
        self.write_for_pipeline(&mut job, caller, write, nothing.id, pipeline_id).await.map(drop)
    }

    /// Drops or empties a table or collection in another database.
    async fn clear_outside(
        &self,
        caller: &Caller,
        record: &Record<SavedPipeline>,
        aim: &Aim,
        drops: bool,
    ) -> Result<()> {
        let (deleter, pipeline, wanted) = (caller.clone(), record.clone(), aim.clone());
        let (outside, held) = self.read(move |db| db.outside_filled_by(&deleter, &pipeline, &wanted)).await?;
        if drops && !held.is_made {
            return Err(not_its_own(aim));
        }
        if let Aim::Registered(table) = aim {
            let name = table.to_string();
            self.settled_securable(caller, &name, may_modify).await?;
            if drops {
                self.settled_securable(caller, &name, is_owner).await?;
            }
        }
        let mut job = self.job().await?;
        if !drops {
            return outside.delete_rows(&mut job).await;
        }
        outside.drop_table(&mut job).await?;
        let (caller, aim) = (caller.clone(), aim.clone());
        self.write_batch(move |db| {
            db.delete_holding(held.metalake_id, held.target_key)?;
            let Aim::Registered(table) = aim else { return Ok(()) };
            let catalog = db.catalog(&caller, &table.schema.catalog)?;
            db.note_dropped_asset(&Author::person(&caller, held.metalake_id), &catalog, &table)
        })
        .await
    }

    pub async fn delete_pipeline(
        &self,
        caller: Caller,
        request: DeletePipelineRequest,
    ) -> Result<DeletePipelineResponse> {
        let (deleter, asked) = (caller.clone(), request.clone());
        let found = self.read(move |db| {
            let (metalake, record) = db.pipeline_to_delete(&deleter, &asked)?;
            Ok((db.has_pipeline_landed(record.id)?, metalake, record))
        });
        let (has_landed, metalake, record) = found.await?;
        let what = PipelineDeletion::try_from(request.what)
            .map_err(|_| Error::invalid("what", "`what` is not one that this server knows"))?;
        let (aim, mut warnings) =
            (Aim::of(&metalake.name, &record.name, &record.body.pipeline)?, Vec::<String>::new());

        if what == PipelineDeletion::DataOnly {
            let emptied = match &aim {
                Aim::Delta { table, .. } => self.empty_table_of(&caller, record.id, &aim, table).await,
                _ => self.clear_outside(&caller, &record, &aim, false).await,
            };
            match emptied {
                Err(error)
                    if error.code == Code::NotFound || (error.reason == NOT_ITS_OWN && !has_landed) =>
                {
                    warnings
                        .push(format!("nothing was deleted: the pipeline has no rows in {}", aim.words()));
                }
                Err(error) => return Err(error),
                Ok(()) => {
                    let noted = self.write(move |db| db.note_rows_erased(&caller, metalake.id, &record.name));
                    warnings.extend(noted.await?);
                }
            }
            return Ok(DeletePipelineResponse { warnings });
        }
        let deletes_data = what != PipelineDeletion::ConfigOnly;
        let mut is_erased = false;
        // First, so that after an outage the pipeline is still there to try again.
        if deletes_data && !matches!(aim, Aim::Delta { .. }) {
            let dropped = self.clear_outside(&caller, &record, &aim, true).await;
            is_erased = dropped.is_ok();
            let kept = why_kept(&aim, dropped).map_err(|error| Error {
                message: format!("{error}; the pipeline stays, and `--keep-data` deletes it alone"),
                ..error
            });
            warnings.extend(kept?.filter(|_| has_landed));
        }
        self.write(move |db| {
            let (_, current) = db.pipeline_to_delete(&caller, &request)?;
            current.check_etag(&record.etag())?;
            if let (Aim::Delta { table, unity }, true) = (&aim, deletes_data) {
                let dropped = db.drop_table_of(&caller, record.id, &aim, table);
                is_erased = dropped.is_ok();
                if let (Some(unity), Ok(())) = (unity, &dropped) {
                    let name = unity.full_name();
                    warnings.push(format!(
                        "table {name} is left in Unity without its data, for an administrator to drop"
                    ));
                }
                warnings.extend(why_kept(&aim, dropped)?.filter(|_| has_landed));
            }
            db.remove_pipeline(&caller, &current)?;
            warnings.extend(db.stranded_taps(&caller, metalake.id, &record.name)?);
            if is_erased {
                warnings.extend(db.note_rows_erased(&caller, metalake.id, &record.name)?);
            }
            Ok(DeletePipelineResponse { warnings })
        })
        .await
    }
}
