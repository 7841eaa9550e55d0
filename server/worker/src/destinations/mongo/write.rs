//! A write from its first row to its commit. A standalone server has no transactions, and the others
//! limit their size, so the rows are staged and then moved by one command that can be taken back.

use std::convert::Infallible;

use deltalake::datafusion::prelude::DataFrame;
use futures::TryStreamExt;
use mongodb::{
    IndexModel,
    bson::{Bson, Document, doc, oid::ObjectId},
};
use tarn_worker_api::Landed;
use tokio::time::sleep;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{
    connect::{DUPLICATE_KEY, refusal},
    documents::documents,
    exists,
    journal::{Entry, PAUSE},
    stages::{self, ID},
};
use crate::{
    delta::repeated_key,
    destinations::rows::{Mode, Rows, Shape},
    error::{Error, Result},
};

pub struct Write {
    pub entry: Entry,
    pub shape: Shape,
    pub cancel: CancellationToken,
}

fn cancelled() -> Error {
    Error::internal("the write was cancelled")
}

impl Write {
    /// Must run to its end, also after a cancel, since it has to clean up.
    pub async fn run(self, frame: DataFrame) -> Result<Landed> {
        let _heartbeat = AbortOnDropHandle::new(tokio::spawn(self.entry.clone().keep_alive()));
        let outcome = tokio::select! {
            outcome = self.land(frame) => outcome,
            never = self.interrupt_on_cancel() => match never {},
        };
        match outcome {
            Ok(landed) => {
                if let Err(error) = self.entry.close().await {
                    tracing::warn!(%error, "cannot clean up after a write to MongoDB; the next one will");
                }
                Ok(landed)
            }
            Err(error) => match self.entry.take_back().await {
                Ok(()) => Err(error),
                Err(second) => Err(Error::new(
                    error.kind,
                    format!(
                        "{error}; the next run takes back what was written, since this one cannot: {second}"
                    ),
                )),
            },
        }
    }

    async fn interrupt_on_cancel(&self) -> Infallible {
        self.cancel.cancelled().await;
        loop {
            // A command that cannot be stopped is taken back when it has ended.
            _ = self.entry.interrupt().await;
            sleep(PAUSE).await;
        }
    }

    fn go_on(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }

    fn keys(&self) -> Vec<String> {
        self.shape.keys.iter().map(|key| self.shape.fields[*key].name().clone()).collect()
    }

    async fn land(&self, frame: DataFrame) -> Result<Landed> {
        let Entry { database, collection, .. } = &self.entry;
        let row_count = self.stage(frame).await?;
        while !self.entry.take_turn().await? {
            self.go_on()?;
            sleep(PAUSE).await;
        }
        let created = !exists(database, collection).await?;
        self.go_on()?;
        if created || self.shape.mode == Mode::Replace {
            self.entry.aggregate(&self.entry.staging(), stages::replace(collection)).await?;
            return Ok(Landed { rows_added: row_count, rows_updated: 0, created });
        }

        let (plan, rows_added) = match self.shape.mode {
            Mode::Upsert => (self.entry.matches(), self.pair().await?),
            _ => (self.entry.staging(), row_count),
        };
        if self.shape.fields.find(ID).is_some()
            && let Some(row) = self.entry.aggregate(&plan, stages::taken_id(collection)).await?
        {
            return Err(Error::invalid(format!(
                "duplicate key: the collection has a document with {row} already"
            )));
        }
        self.go_on()?;
        self.entry.begin_changes(&plan).await?;
        self.entry.aggregate(&plan, stages::apply(collection)).await?;
        self.go_on()?;
        self.entry.commit().await?;
        Ok(Landed { rows_added, rows_updated: row_count.saturating_sub(rows_added), created })
    }

    /// Returns how many rows there are.
    async fn stage(&self, frame: DataFrame) -> Result<u64> {
        let name = self.entry.staging();
        self.entry.database.run_command(doc! {"create": name.as_str()}).await?;
        let keys = self.keys();
        // `_id` is unique in any case.
        if !keys.is_empty() && !keys.iter().any(|key| key == ID) {
            let key: Document = keys.iter().map(|key| (stages::path_of(key), Bson::Int32(1))).collect();
            let index = doc! {"name": "key", "key": key, "unique": true};
            self.entry
                .database
                .run_command(doc! {"createIndexes": name.as_str(), "indexes": [index]})
                .await?;
        }
        let (staging, mut row_count) = (self.entry.named(&name), 0);
        let mut rows = Rows::read(frame, &self.shape).await?;
        while let Some(batch) =
            self.cancel.run_until_cancelled(rows.next_batch()).await.ok_or_else(cancelled)??
        {
            let staged: Vec<Document> = documents(&batch)?.into_iter().map(as_staged).collect();
            if !staged.is_empty() {
                row_count += staged.len() as u64;
                let inserting = staging.insert_many(staged);
                inserting.await.map_err(staging_error)?;
            }
        }
        Ok(row_count)
    }

    /// Returns how many rows match no document.
    async fn pair(&self) -> Result<u64> {
        let (entry, keys) = (&self.entry, self.keys());
        let destination = entry.named(&entry.collection);
        let indexes: Vec<IndexModel> = destination.list_indexes().await?.try_collect().await?;
        // Without one, each row would read the whole collection.
        if !indexes.iter().any(|index| serves(index, &keys)) {
            let key: Document = keys.iter().map(|key| (key.clone(), Bson::Int32(1))).collect();
            entry.add_index(key).await?;
        }
        self.go_on()?;
        entry.aggregate(&entry.staging(), stages::pair(&entry.collection, &keys, &entry.matches())).await?;
        Ok(entry.named(&entry.matches()).count_documents(doc! {"before": {"$exists": false}}).await?)
    }
}

/// Whether the index finds the documents with a key, without passing many others.
fn serves(index: &IndexModel, keys: &[String]) -> bool {
    let leading: Vec<&String> = index.keys.keys().take(keys.len()).collect();
    keys.iter().any(|key| key == ID) || keys.iter().all(|key| leading.contains(&key))
}

fn as_staged(mut row: Document) -> Document {
    let id = row.remove(ID).filter(|id| *id != Bson::Null).unwrap_or_else(|| ObjectId::new().into());
    doc! {"_id": id, "row": row}
}

fn staging_error(error: mongodb::error::Error) -> Error {
    match refusal(&error) {
        (DUPLICATE_KEY, message) => {
            let key = message.split_once("dup key: ").map_or("the same key", |(_, key)| key);
            repeated_key(&key.replace(" row.", " "))
        }
        _ => error.into(),
    }
}
