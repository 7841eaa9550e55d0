//! A note of each write in progress, in the destination's own database. It keeps Tarn's writes to a
//! collection in turn, and lets the next one take back what a worker that died has left.

use std::time::Duration;

use futures::TryStreamExt;
use mongodb::{
    Collection, Database,
    bson::{Bson, Document, doc},
};
use tarn_worker_api::FailureKind;
use tokio::time::sleep;
use uuid::Uuid;

use super::{
    connect::{DUPLICATE_KEY, refusal},
    stages,
};
use crate::error::{Error, Result};

/// Starts the names of Tarn's own collections.
pub const PREFIX: &str = "_tarn_";
const JOURNAL: &str = "_tarn_writes";
const HEARTBEAT: Duration = Duration::from_secs(10);
/// A write that has not been heard of for this long has died.
const LEASE_MILLISECONDS: i64 = 60_000;
pub const PAUSE: Duration = Duration::from_millis(200);
const DELETED_AT_ONCE: usize = 1000;
const NO_NAMESPACE: i32 = 26;
const NO_INDEX: i32 = 27;

#[derive(Clone)]
pub struct Entry {
    pub database: Database,
    /// The destination.
    pub collection: String,
    /// Also the comment of the write's commands, by which they are found and stopped.
    pub id: String,
}

impl Entry {
    pub async fn open(database: Database, collection: String) -> Result<Self> {
        let entry = Self { database, collection, id: Uuid::new_v4().simple().to_string() };
        let turns = doc! {"name": "turn", "key": {"turn": 1}, "unique": true, "sparse": true};
        entry.database.run_command(doc! {"createIndexes": JOURNAL, "indexes": [turns]}).await?;
        let note = doc! {"$set": {"collection": entry.collection.as_str()}, "$currentDate": {"seen": true}};
        entry.named(JOURNAL).update_one(doc! {"_id": entry.id.as_str()}, note).upsert(true).await?;
        Ok(entry)
    }

    pub fn named(&self, collection: &str) -> Collection<Document> {
        self.database.collection(collection)
    }

    /// Holds the rows as `{_id, row}`.
    pub fn staging(&self) -> String {
        format!("{PREFIX}rows_{}", self.id)
    }

    /// Holds the same, and under `before` the document that a row will change.
    pub fn matches(&self) -> String {
        format!("{PREFIX}matches_{}", self.id)
    }

    /// Of the index that the write may add to the destination.
    fn index_name(&self) -> String {
        format!("tarn_{}", self.id)
    }

    /// Runs an aggregation that writes, or gives its first result.
    pub async fn aggregate(&self, source: &str, pipeline: Vec<Document>) -> Result<Option<Document>> {
        let (source, comment) = (self.named(source), Bson::String(self.id.clone()));
        let mut results = source.aggregate(pipeline).comment(comment).allow_disk_use(true).await?;
        Ok(results.try_next().await?)
    }

    /// Returns false if another write has taken this one for dead.
    async fn note(&self, change: Document) -> mongodb::error::Result<bool> {
        let own = doc! {"_id": self.id.as_str(), "abandoned": {"$exists": false}};
        Ok(self.named(JOURNAL).update_one(own, change).await?.matched_count > 0)
    }

    pub async fn keep_alive(self) {
        loop {
            sleep(HEARTBEAT).await;
            // The write's own commands tell of an outage.
            _ = self.note(doc! {"$currentDate": {"seen": true}}).await;
        }
    }

    /// Returns false while another write has its turn.
    pub async fn take_turn(&self) -> Result<bool> {
        self.take_back_dead_writes().await?;
        match self.note(doc! {"$set": {"turn": self.collection.as_str()}}).await {
            Ok(is_alive) => alive(is_alive).map(|()| true),
            Err(error) if refusal(&error).0 == DUPLICATE_KEY => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// From now on the destination may have some of the changes that `plan` holds.
    pub async fn begin_changes(&self, plan: &str) -> Result<()> {
        alive(self.note(doc! {"$set": {"plan": plan}}).await?)
    }

    pub async fn commit(&self) -> Result<()> {
        alive(self.note(doc! {"$set": {"committed": true}}).await?)
    }

    async fn take_back_dead_writes(&self) -> Result<()> {
        let journal = self.named(JOURNAL);
        loop {
            let dead = doc! {
                "_id": {"$ne": self.id.as_str()},
                "collection": self.collection.as_str(),
                "$expr": {"$lt": ["$seen", {"$subtract": ["$$NOW", LEASE_MILLISECONDS]}]},
            };
            let claim = doc! {"$set": {"abandoned": true}, "$currentDate": {"seen": true}};
            let Some(note) = journal.find_one_and_update(dead, claim).await? else { return Ok(()) };
            let entry = Self { id: note.get_str("_id").unwrap_or_default().to_owned(), ..self.clone() };
            entry.take_back().await.map_err(|error| {
                let (id, kind) = (&entry.id, error.kind);
                Error::new(kind, format!("cannot take back the earlier write {id} in {JOURNAL}: {error}"))
            })?;
        }
    }

    /// Stops the write's commands on the server. Returns whether there were any.
    pub async fn interrupt(&self) -> Result<bool> {
        let admin = self.database.client().database("admin");
        let own = [doc! {"$currentOp": {}}, doc! {"$match": {"command.comment": self.id.as_str()}}];
        let running: Vec<Document> = admin.aggregate(own).await?.try_collect().await?;
        for operation in &running {
            let id = operation.get("opid").cloned().unwrap_or(Bson::Null);
            admin.run_command(doc! {"killOp": 1, "op": id}).await?;
        }
        Ok(!running.is_empty())
    }

    /// Undoes the write, unless it was committed, and closes the entry. It can be repeated.
    pub async fn take_back(&self) -> Result<()> {
        // Some hosted servers allow no look at their commands.
        while self.interrupt().await.unwrap_or(false) {
            sleep(PAUSE).await;
        }
        let journal = self.named(JOURNAL);
        let note = journal.find_one(doc! {"_id": self.id.as_str()}).await?.unwrap_or_default();
        if !note.contains_key("committed") {
            if let Ok(plan) = note.get_str("plan") {
                self.delete_added(plan).await?;
                self.restore_changed(plan).await?;
            }
            if note.contains_key("indexed") {
                self.drop_index().await?;
            }
        }
        self.close().await
    }

    pub async fn add_index(&self, key: Document) -> Result<()> {
        alive(self.note(doc! {"$set": {"indexed": true}}).await?)?;
        let index = doc! {"name": self.index_name(), "key": key};
        let create =
            doc! {"createIndexes": self.collection.as_str(), "indexes": [index], "comment": self.id.as_str()};
        self.database.run_command(create).await?;
        Ok(())
    }

    async fn drop_index(&self) -> Result<()> {
        let command = doc! {"dropIndexes": self.collection.as_str(), "index": self.index_name()};
        match self.database.run_command(command).await {
            Err(error) if !matches!(refusal(&error).0, NO_NAMESPACE | NO_INDEX) => Err(error.into()),
            _ => Ok(()),
        }
    }

    async fn delete_added(&self, plan: &str) -> Result<()> {
        let (plan, destination) = (self.named(plan), self.named(&self.collection));
        let added = plan.aggregate(stages::added()).await?;
        let mut groups = added.try_chunks(DELETED_AT_ONCE);
        while let Some(group) = groups.try_next().await.map_err(|error| error.1)? {
            let ids: Vec<Bson> = group.into_iter().filter_map(|mut added| added.remove("_id")).collect();
            destination.delete_many(doc! {"_id": {"$in": ids}}).await?;
        }
        Ok(())
    }

    async fn restore_changed(&self, plan: &str) -> Result<()> {
        let (plan, pipeline) = (self.named(plan), stages::restore(&self.collection));
        if let Err(error) = plan.aggregate(pipeline.clone()).await.map(drop) {
            // A document can be older than the collection's validator. Passing that by takes a privilege.
            plan.aggregate(pipeline).bypass_document_validation(true).await.map_err(|_| error)?;
        }
        Ok(())
    }

    pub async fn close(&self) -> Result<()> {
        self.named(&self.matches()).drop().await?;
        self.named(&self.staging()).drop().await?;
        self.named(JOURNAL).delete_one(doc! {"_id": self.id.as_str()}).await?;
        Ok(())
    }
}

fn alive(is_alive: bool) -> Result<()> {
    let message =
        "the write was out of touch with MongoDB for too long, and another has taken it back; try again";
    if is_alive { Ok(()) } else { Err(Error::new(FailureKind::Conflict, message)) }
}
