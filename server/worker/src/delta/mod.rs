//! Reading and writing Delta tables.

mod commit;
mod data_files;
mod fit;
mod history;
mod keyed;
mod shape;
mod table;
mod write;

use tarn_worker_api::{DeleteFolder, DeltaState, InspectDelta, Location, OpenDelta, Relation};

use self::table::Table;
pub(crate) use self::{
    data_files::parquet_properties,
    fit::Fitter,
    keyed::{key_positions, refuse_null_keys, repeated_key},
    shape::{position, storable},
};
pub use self::{history::read_history, write::write_delta};
use crate::{
    error::{Error, Result},
    job::Job,
    storage,
};

fn required(location: Option<&Location>) -> Result<&Location> {
    location.ok_or_else(|| Error::internal("the command has no location"))
}

pub async fn open_delta(job: &mut Job, command: OpenDelta) -> Result<Relation> {
    let mut table = Table::mount(&job.context, required(command.location.as_ref())?)?;
    table.load(command.version).await?;
    let rows = table.rows().await?;
    job.add_relation(rows)
}

pub async fn inspect_delta(job: &mut Job, command: InspectDelta) -> Result<DeltaState> {
    let mut table = Table::mount(&job.context, required(command.location.as_ref())?)?;
    table.load(None).await?;
    table.describe().await
}

pub async fn delete_folder(_: &mut Job, command: DeleteFolder) -> Result<()> {
    storage::delete(required(command.location.as_ref())?).await
}
