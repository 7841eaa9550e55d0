//! What the catalog keeps of a table, and bringing that in step with the table's log.

use prost::Message;
use tarn_proto::{Asset, AssetKind, Detail, Table};
use tarn_store::Id;
use tarn_worker_api::DeltaState;

use crate::{
    Result,
    db::Db,
    index::Author,
    managed::{Managed, Slot},
};

/// The keys of what Tarn adds to each of its commits.
pub(super) mod commit {
    pub const USER: &str = "userName";
    pub const WRITE_ID: &str = "tarnWriteId";
    pub const ITEM_ID: &str = "tarnItemId";
    pub const PIPELINE_ID: &str = "tarnPipelineId";
    pub const RUN_ID: &str = "tarnRunId";
}

/// The `state` of physical and virtual tables. An id of 0 is none.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct TableState {
    #[prost(int64, tag = "1")]
    pub version: i64,
    #[prost(uint64, tag = "2")]
    pub row_count: u64,
    #[prost(uint64, tag = "3")]
    pub size_bytes: u64,
    /// What wrote the newest version, with its run.
    #[prost(int64, tag = "4")]
    pub source_item_id: Id,
    #[prost(int64, tag = "5")]
    pub source_run_id: Id,
    /// What a virtual table is computed by, with its node.
    #[prost(int64, tag = "6")]
    pub producer_flow_id: Id,
    #[prost(string, tag = "7")]
    pub producer_node: String,
    /// The pipeline that wrote all the rows that it has.
    #[prost(int64, tag = "8")]
    pub pipeline_id: Id,
    /// That pipeline made it, and nothing else has ever written it.
    #[prost(bool, tag = "9")]
    pub is_made_by_pipeline: bool,
    /// The pipeline that made it, whatever has written it since.
    #[prost(int64, tag = "10")]
    pub maker_pipeline_id: Id,
}

/// What a write means for whose rows a table has.
#[derive(Clone, Copy, Default)]
pub(super) struct Writer {
    /// 0 if it is no pipeline's.
    pub pipeline_id: Id,
    pub replaces_rows: bool,
}

impl TableState {
    pub fn of(table: &Managed) -> Result<Self> {
        Ok(Self::decode(table.state.as_slice())?)
    }

    fn from_log(log: &DeltaState) -> Self {
        let id = |key: &str| log.metadata.get(key).and_then(|id| id.parse::<Id>().ok()).unwrap_or_default();
        Self {
            version: log.version,
            row_count: log.row_count,
            size_bytes: log.size_bytes,
            source_item_id: id(commit::ITEM_ID),
            source_run_id: id(commit::RUN_ID),
            ..Self::default()
        }
    }
}

impl Db<'_> {
    /// The table that has this folder. One that is made after a drop may have the same id.
    pub(super) fn table_in_folder(&mut self, id: Id, url: &str) -> Result<Option<Managed>> {
        Ok(self.managed_by_id(id)?.filter(|table| table.asset.storage_location == url))
    }

    pub(super) fn create_physical_table(
        &mut self,
        author: &Author,
        slot: Slot,
        url: &str,
        comment: &str,
        log: &DeltaState,
        pipeline_id: Id,
    ) -> Result<Managed> {
        self.keep_folder(url)?;
        let details =
            Table { table_type: "MANAGED".into(), data_source_format: "DELTA".into(), ..Table::default() };
        let asset = Asset {
            comment: comment.into(),
            storage_location: url.into(),
            columns: log.columns.clone(),
            detail: Some(Detail::Table(details)),
            ..Asset::new(AssetKind::Table, &slot.name.name)
        };
        let state = TableState {
            pipeline_id,
            is_made_by_pipeline: pipeline_id != 0,
            maker_pipeline_id: pipeline_id,
            ..TableState::from_log(log)
        };
        self.create_managed(author, slot, asset, state.encode_to_vec())
    }

    /// Saves the table with what the log says, unless a later version has been saved already.
    pub(super) fn follow_log(
        &mut self,
        author: &Author,
        mut table: Managed,
        log: &DeltaState,
        writer: Writer,
    ) -> Result<Managed> {
        let mut state = TableState::of(&table)?;
        let is_newer = log.version > state.version;
        let (pipeline_id, is_made_by_pipeline) = if writer.pipeline_id == state.pipeline_id {
            (state.pipeline_id, state.is_made_by_pipeline)
        } else {
            (if is_newer && writer.replaces_rows { writer.pipeline_id } else { 0 }, false)
        };
        if is_newer {
            table.asset.columns.clone_from(&log.columns);
            state = TableState { maker_pipeline_id: state.maker_pipeline_id, ..TableState::from_log(log) };
        }
        table.state = TableState { pipeline_id, is_made_by_pipeline, ..state }.encode_to_vec();
        self.save_managed(author, &table)?;
        Ok(self.managed_by_id(table.object.id)?.unwrap_or(table))
    }

    /// Tells the change log and the table's triggers of a write.
    pub(super) fn announce_write(&mut self, author: &Author, table: &Managed) -> Result<()> {
        self.log_written(author, table)?;
        self.note_table_updated(table.object.id, author.run_id)
    }
}
