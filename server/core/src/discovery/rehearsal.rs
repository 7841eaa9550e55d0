//! What a dry run does in place of each write: it sends the change to its caller as part of a plan.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use tarn_proto::{AssetDiff, ChangeType, PreviewIngestionResponse, names};
use tarn_store::{ChangeRow, Id, MAX_KEYS, Object, ObjectState};
use tokio::sync::mpsc;

use super::indexer::Indexer;
use crate::{
    Result,
    db::Db,
    history::{change_of, decode},
    index::{
        Author, BUCKET, CATALOG, Compared, Entry, FullNames, Placement, Put, Retired, SCHEMA, change_to,
    },
};

/// The id of an ingestion or a row that a real run would have to make first.
pub(super) const UNSAVED: Id = -1;

pub(super) struct Rehearsal {
    metalake: String,
    listener: mpsc::Sender<PreviewIngestionResponse>,
    pub missed: Mutex<Vec<Id>>,
    /// Rows that would no longer be where the store has them.
    pub left: Mutex<HashSet<Id>>,
    /// Rows that would have been written, though a listing of their old kind may lack them.
    rewritten: Mutex<HashSet<Id>>,
    /// The row that would have moved to each full name.
    arrived: Mutex<HashMap<String, Id>>,
}

impl Db<'_> {
    fn planned(
        &mut self,
        metalake: &str,
        author: &Author,
        change: ChangeRow,
        object: &Object,
        after: Option<&[u8]>,
    ) -> Result<AssetDiff> {
        let decode = |body: Option<&[u8]>| body.map(|body| decode(object, body)).transpose();
        let (before, after) = (decode(change.previous.as_deref())?, decode(after)?);
        let (mut change, saved) = (change_of(metalake, change), Some(object).filter(|object| object.id > 0));
        if saved.is_none() {
            change.object_id.clear();
        }
        let rights = self.rights(&author.caller, author.metalake_id)?;
        self.describe_change(metalake, &rights, change, saved, before.as_ref(), after.as_ref())
    }

    /// As [`Db::release`] would find them, each after what it holds.
    fn would_leave(&mut self, ids: &[Id], ingestion_id: Id, state: ObjectState) -> Result<Vec<Object>> {
        let mut leaving = Vec::new();
        for ids in ids.chunks(MAX_KEYS) {
            let objects = self.objects(ids)?;
            for parent in objects.iter().filter(|object| matches!(object.kind, CATALOG | SCHEMA)) {
                let children: Vec<Id> = self.children(parent.id)?.iter().map(|child| child.id).collect();
                leaving.extend(self.would_leave(&children, ingestion_id, state)?);
            }
            leaving.extend(self.left_without_claim(objects, Some(ingestion_id), state)?.0);
        }
        leaving.retain(|object| object.state == ObjectState::Active);
        Ok(leaving)
    }
}

impl Rehearsal {
    pub fn new(metalake: String, listener: mpsc::Sender<PreviewIngestionResponse>) -> Self {
        Self {
            metalake,
            listener,
            missed: Mutex::default(),
            left: Mutex::default(),
            rewritten: Mutex::default(),
            arrived: Mutex::default(),
        }
    }

    pub fn has_left(&self, id: Id) -> bool {
        self.left.lock().contains(&id)
    }

    pub fn take_missed(&self) -> Vec<Id> {
        let mut missed = std::mem::take(&mut *self.missed.lock());
        missed.retain(|id| !self.has_left(*id) && !self.rewritten.lock().contains(id));
        missed
    }

    pub async fn send(&self, part: PreviewIngestionResponse) {
        _ = self.listener.send(part).await;
    }

    async fn send_plan(&self, plan: Vec<AssetDiff>) {
        if !plan.is_empty() {
            self.send(PreviewIngestionResponse { plan, ..PreviewIngestionResponse::default() }).await;
        }
    }

    /// `prefix` comes before each entry's own name in its full name.
    pub async fn put(
        &self,
        indexer: &Indexer,
        at: Placement,
        prefix: String,
        entries: Vec<Entry>,
    ) -> Result<Put> {
        let full_name = move |kind, name: &str| match kind {
            SCHEMA | BUCKET => format!("{prefix}{name}"),
            _ => format!("{prefix}{}", names::full_name([name])),
        };
        let (mut entries, mut put) = (entries.into_iter().peekable(), Put::default());
        while entries.peek().is_some() {
            let chunk: Vec<Entry> = entries.by_ref().take(MAX_KEYS).collect();
            let pairs = self.pair(indexer, at, chunk, &full_name).await?;
            let (author, metalake, full_name) =
                (indexer.author.clone(), self.metalake.clone(), full_name.clone());
            let read = indexer.core.read(move |db| {
                let mut plan = Vec::new();
                for Compared { entry, object, previous, outcome } in
                    db.compare(&author, at, pairs, &mut put.doubts)?
                {
                    put.stored.push((if object.id == 0 { UNSAVED } else { object.id }, outcome));
                    let Some(change) = outcome.change() else { continue };
                    let change = author.change(change, &object, full_name(object.kind, &object.name));
                    plan.push(db.planned(
                        &metalake,
                        &author,
                        ChangeRow { previous, ..change },
                        &object,
                        Some(&entry.body),
                    )?);
                }
                Ok((put, plan))
            });
            let plan;
            (put, plan) = read.await?;
            self.send_plan(plan).await;
        }
        self.rewritten.lock().extend(put.stored.iter().map(|(id, _)| *id));
        Ok(put)
    }

    /// Each entry with the row that would have its name after the moves so far.
    async fn pair(
        &self,
        indexer: &Indexer,
        at: Placement,
        entries: Vec<Entry>,
        full_name: &impl Fn(i32, &str) -> String,
    ) -> Result<Vec<(Entry, Option<Object>)>> {
        let arrival = |entry: &Entry| self.arrived.lock().get(&full_name(entry.kind, &entry.name)).copied();
        let arrivals: Vec<Option<Id>> = entries.iter().map(arrival).collect();
        let read = indexer.core.read(move |db| {
            let arrived = arrivals.into_iter().map(|id| id.map_or(Ok(None), |id| db.object(id)));
            Ok((arrived.collect::<Result<Vec<_>, _>>()?, db.holders_of(at, &entries)?, entries))
        });
        let (arrived, holders, entries) = read.await?;
        let stays = |entry: &Entry, holder: &Object| !(entry.is_settled && self.has_left(holder.id));
        let rows = arrived.into_iter().zip(holders);
        let paired = entries.into_iter().zip(rows).map(|(entry, (arrived, holder))| {
            let row = arrived.or(holder.filter(|holder| stays(&entry, holder)));
            (entry, row)
        });
        Ok(paired.collect())
    }

    pub async fn move_rows(&self, indexer: &Indexer, moves: Vec<(Id, String)>) -> Result<()> {
        self.left.lock().extend(moves.iter().map(|(id, _)| *id));
        self.arrived.lock().extend(moves.iter().map(|(id, full_name)| (full_name.clone(), *id)));
        let rows = moves.into_iter().map(|(id, full_name)| (id, Some(full_name))).collect();
        self.announce(indexer, ChangeType::Renamed, rows).await
    }

    pub async fn release(&self, indexer: &Indexer, ids: Vec<Id>, state: ObjectState) -> Result<Retired> {
        let (ingestion_id, given) = (indexer.ingestion_id, ids.clone());
        let mut leaving = indexer.core.read(move |db| db.would_leave(&given, ingestion_id, state)).await?;
        leaving.retain(|object| self.left.lock().insert(object.id));
        self.left.lock().extend(ids);
        self.announce(indexer, change_to(state), leaving.iter().map(|row| (row.id, None)).collect()).await?;
        Ok(Retired(leaving.iter().filter(|object| object.kind != SCHEMA).count() as u64))
    }

    /// Plans a change that leaves the rows' definitions as they are. A rename gives the new full name.
    async fn announce(
        &self,
        indexer: &Indexer,
        change: ChangeType,
        rows: Vec<(Id, Option<String>)>,
    ) -> Result<()> {
        for rows in rows.chunks(MAX_KEYS).map(<[_]>::to_vec) {
            let (author, metalake) = (indexer.author.clone(), self.metalake.clone());
            let read = indexer.core.read(move |db| {
                let (mut names, mut plan) = (FullNames::default(), Vec::new());
                for (id, new_name) in rows {
                    let Some(object) = db.object(id)? else { continue };
                    let mut row = author.change(change, &object, names.of(db, &object)?);
                    if let Some(new_name) = new_name {
                        row.previous_full_name = std::mem::replace(&mut row.full_name, new_name);
                    }
                    plan.push(db.planned(&metalake, &author, row, &object, None)?);
                }
                Ok(plan)
            });
            self.send_plan(read.await?).await;
        }
        Ok(())
    }
}
