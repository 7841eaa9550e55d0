//! What the catalog knows of a pipeline's managed table.

use tarn_proto::{Pipeline, destination::Kind};
use tarn_store::Id;

use super::{Aim, SavedPipeline, database::may_modify};
use crate::{Caller, Code, Error, Result, db::Db, record::Record, tables::TableState};

/// Whether it lands in the managed table of its own name only because it names no other.
pub(super) fn has_default_table(pipeline: &Pipeline) -> bool {
    match pipeline.destination.as_ref().and_then(|destination| destination.kind.as_ref()) {
        None => true,
        Some(Kind::Delta(delta)) => delta.table.is_empty(),
        Some(_) => false,
    }
}

impl Db<'_> {
    /// Nobody has asked for rows to go into a table that merely has the pipeline's name. One that the
    /// caller may not modify is passed over, since it may be hidden, and the write refuses it.
    pub(super) fn check_default_table(
        &mut self,
        caller: &Caller,
        metalake: &str,
        record: &Record<SavedPipeline>,
    ) -> Result<()> {
        let pipeline = &record.body.pipeline;
        let table = match Aim::of(metalake, &record.name, pipeline)? {
            Aim::Delta { table, .. } if has_default_table(pipeline) => table,
            _ => return Ok(()),
        };
        let table = match self.managed(caller, &table, may_modify) {
            Ok(table) => table,
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => return Err(error),
            Err(_) => return Ok(()),
        };
        let state = TableState::of(&table)?;
        if [state.maker_pipeline_id, state.pipeline_id].contains(&record.id) {
            return Ok(());
        }
        let message = format!(
            "table {0} already exists, and is not this pipeline's; choose another name, or to land there give \
             `--table {0}` to `tarn pipeline create` or `update`",
            table.name.full_name()
        );
        Err(Error::new(Code::AlreadyExists, "TABLE_TAKEN", message))
    }

    /// False if the pipeline is gone, or its managed table is gone or empty. Another database is not asked.
    pub fn may_pipeline_hold_rows(&mut self, metalake_id: Id, name: &str) -> Result<bool> {
        let Some(record) = self.find::<SavedPipeline>(metalake_id, name)? else { return Ok(false) };
        let aim = Aim::of("", name, &record.body.pipeline)?;
        let Aim::Delta { table, .. } = &aim else { return Ok(true) };
        let id = self.table_named_by_flow(metalake_id, &table.schema, &aim.parts())?;
        match id.map(|id| self.managed_by_id(id)).transpose()?.flatten() {
            Some(table) => Ok(TableState::of(&table)?.row_count > 0),
            None => Ok(false),
        }
    }
}
