//! Writes to MongoDB, also to a standalone server.

mod connect;
mod documents;
mod journal;
mod stages;
mod write;

use mongodb::{
    Database,
    bson::{Document, doc},
};
use tarn_worker_api::{Landed, MongoTarget, WriteMongo};
use tokio_util::sync::CancellationToken;

use self::{
    connect::connect,
    journal::{Entry, PREFIX},
    write::Write,
};
use super::{Clearing, login, required, rows::Shape};
use crate::{
    error::{Error, Result},
    job::Job,
};

pub async fn write_mongo(job: &mut Job, command: WriteMongo) -> Result<Landed> {
    let frame = job.relation(command.relation)?;
    let shape = Shape::new(&frame, command.mode(), &command.key_columns)?;
    check_columns(&shape)?;
    let (database, collection) = open(job, required(command.target)?).await?;
    let cancel = CancellationToken::new();
    let _cancel_if_dropped = cancel.clone().drop_guard();
    // A task of its own outlives a job that is cancelled.
    let writing = tokio::spawn(async move {
        let entry = Entry::open(database, collection).await?;
        Write { entry, shape, cancel }.run(frame).await
    });
    writing.await?
}

pub(super) async fn clear(job: &mut Job, target: MongoTarget, clearing: Clearing) -> Result<()> {
    let (database, name) = open(job, target).await?;
    if exists(&database, &name).await? {
        let collection = database.collection::<Document>(&name);
        match clearing {
            Clearing::Empty => collection.delete_many(doc! {}).await.map(drop)?,
            Clearing::Drop => collection.drop().await?,
        }
    }
    Ok(())
}

async fn open(job: &mut Job, target: MongoTarget) -> Result<(Database, String)> {
    let name = target.collection;
    if name.is_empty()
        || name.contains(['$', '\0'])
        || name.starts_with("system.")
        || name.starts_with(PREFIX)
    {
        return Err(Error::invalid(format!(
            "{name:?} cannot name a collection, which takes no $ or NUL, and starts with neither system. nor {PREFIX}"
        )));
    }
    let settings = login(job, target.database)?;
    Ok((connect(job, &settings).await?, name))
}

/// MongoDB would read such names as operators and paths.
fn check_columns(shape: &Shape) -> Result<()> {
    for (index, field) in shape.fields.iter().enumerate() {
        let name = field.name();
        if name.starts_with('$') || name.contains('\0') || (name.contains('.') && shape.keys.contains(&index))
        {
            return Err(Error::invalid(format!(
                "column {name:?} needs another name: in MongoDB none starts with $, and a key has no dot"
            )));
        }
    }
    Ok(())
}

async fn exists(database: &Database, name: &str) -> Result<bool> {
    let is_special = doc! {"name": name, "type": {"$ne": "collection"}};
    if !database.list_collection_names().filter(is_special).await?.is_empty() {
        return Err(Error::invalid(format!("{name} is a view or a time series, and not a plain collection")));
    }
    Ok(!database.list_collection_names().filter(doc! {"name": name}).await?.is_empty())
}
