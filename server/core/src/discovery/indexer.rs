//! A run's way into the store. Its tasks' writes are gathered into batches, each under its lease.

use std::{
    collections::{HashMap, hash_map::Entry::Vacant},
    sync::Arc,
};

use parking_lot::Mutex;
use tarn_connector::{Provider, Reach, common};
use tarn_proto::{Asset, AssetKind, Catalog};
use tarn_store::{Confirmation, Id, Known, MAX_KEYS, NameKey, ObjectState};
use tokio::sync::{mpsc, oneshot};

use super::{Plan, Roots, Source, entries::Prints, plan::Origin, roots::Target};
use crate::{
    Caller, Core, Error, Result,
    db::{Db, Work},
    index::{Author, Entry, Outcome, Placement, Retired, SCHEMA, kind_numbers},
    namespaces::READ_ONLY,
    record::Record,
    runs::Lease,
};

/// Small enough that an API call waiting behind a batch hardly notices.
const ROWS_A_BATCH: usize = 1000;

/// Hands a job's result over, once its batch is committed.
type Reply = Box<dyn FnOnce() + Send>;

struct Job {
    rows: usize,
    work: Box<dyn FnOnce(&mut Db<'_>) -> Result<Reply> + Send>,
}

/// The inner error says why a catalog took no write. The run goes on.
pub(super) type Written<T> = Result<Result<T, String>>;

#[derive(Clone)]
pub(super) struct Indexer {
    pub core: Core,
    pub lease: Lease,
    pub is_full: bool,
    /// Schemas and catalogs that the filter no longer keeps, each after what it holds.
    pub unkept: Arc<Mutex<Vec<Id>>>,
    author: Author,
    jobs: mpsc::UnboundedSender<Job>,
    confirmations: Arc<Mutex<Vec<Confirmation>>>,
}

/// Each task waits for its own job, which is what bounds the queue.
async fn write_batches(core: Core, lease: Lease, mut jobs: mpsc::UnboundedReceiver<Job>) -> Error {
    while let Some(first) = jobs.recv().await {
        let (mut rows, mut batch) = (first.rows, vec![first.work]);
        while rows < ROWS_A_BATCH
            && let Ok(job) = jobs.try_recv()
        {
            rows += job.rows;
            batch.push(job.work);
        }
        let written = core.write_batch(move |db| {
            db.check_lease(lease)?;
            batch.into_iter().map(|work| work(db)).collect::<Result<Vec<Reply>>>()
        });
        match written.await {
            Ok(replies) => replies.into_iter().for_each(|reply| reply()),
            Err(error) => return error,
        }
    }
    Error::internal("the run's writer outlived it")
}

impl Db<'_> {
    /// Why a run may not write to a catalog, which people can change while it runs.
    fn refusal_of(&mut self, catalog_id: Id) -> Result<Option<String>> {
        Ok(match self.record::<Catalog>(catalog_id)? {
            None => Some("the catalog was deleted during the run".into()),
            Some(catalog) if !catalog.body.in_use => Some("the catalog was disabled during the run".into()),
            Some(_) => None,
        })
    }

    /// Leaves out the objects of catalogs that take no writes.
    fn in_catalogs_in_use(&mut self, ids: &[Id]) -> Result<Vec<Id>> {
        let (mut writable, mut is_in_use) = (Vec::new(), HashMap::from([(0, true)]));
        for ids in ids.chunks(MAX_KEYS) {
            for object in self.objects(ids)? {
                if let Vacant(unknown) = is_in_use.entry(object.catalog_id) {
                    unknown.insert(self.refusal_of(object.catalog_id)?.is_none());
                }
                writable.extend(is_in_use[&object.catalog_id].then_some(object.id));
            }
        }
        Ok(writable)
    }

    fn register(&mut self, caller: &Caller, metalake_id: Id, target: &Target) -> Written<Id> {
        let source = &target.source;
        let (0, Origin::Connection { connection, .. }) = (target.at.id, &source.origin) else {
            return Ok(Ok(target.at.id));
        };
        if let Some(taken) = self.find::<Catalog>(metalake_id, &target.name)? {
            let held = self.registration(taken)?;
            let is_same = held.reference().remote_name == target.at.remote_name && source.reaches(&held);
            return Ok(if is_same {
                Ok(held.catalog.id)
            } else {
                Err("another catalog took the name during the run".into())
            });
        }
        if self.resource(connection.id)?.is_none() {
            return Ok(Err("its connection was deleted during the run".into()));
        }
        let mut properties = source.config.properties.clone();
        properties.insert(READ_ONLY.into(), "true".into());
        if source.provider.has_many_catalogs() {
            properties.insert(common::REMOTE_CATALOG.key.into(), target.at.remote_name.clone());
        }
        let body = Catalog {
            r#type: source.provider.catalog_type.into(),
            provider: source.provider.name.into(),
            comment: target.asset.comment.clone(),
            connection: connection.name.clone(),
            in_use: true,
            properties,
            ..Catalog::default()
        };
        let mut catalog = Record::new(metalake_id, &target.name, body);
        // The run logs it as added when it indexes it.
        self.insert_unlogged(caller, &mut catalog)?;
        self.add_catalog_object(&catalog).map(|()| Ok(catalog.id))
    }
}

impl Indexer {
    /// The future does the writing. It ends only with the error that stops the run.
    pub fn new(
        core: Core,
        lease: Lease,
        caller: Caller,
        is_full: bool,
    ) -> (Self, impl Future<Output = Error>) {
        let (jobs, queue) = mpsc::unbounded_channel();
        let author = Author { metalake_id: lease.metalake_id, caller, run_id: Some(lease.run_id) };
        (
            Self {
                core: core.clone(),
                lease,
                is_full,
                author,
                jobs,
                confirmations: Arc::default(),
                unkept: Arc::default(),
            },
            write_batches(core, lease, queue),
        )
    }

    async fn write<T: Send + 'static>(&self, rows: usize, work: impl Work<T>) -> Result<T> {
        let (sender, result) = oneshot::channel();
        let work =
            move |db: &mut Db<'_>| work(db).map(|value| Box::new(move || _ = sender.send(value)) as Reply);
        _ = self.jobs.send(Job { rows, work: Box::new(work) });
        match result.await {
            Ok(value) => Ok(value),
            // The writer has failed, and its error is the one that ends the run.
            Err(_) => std::future::pending().await,
        }
    }

    fn placement(&self, provider: &'static Provider, catalog_id: Id, parent_id: Id) -> Placement {
        Placement { provider, ingestion_id: self.lease.item_id, catalog_id, parent_id }
    }

    /// Returns a catalog that another run holds, and that run, if the locks cannot be had yet.
    pub async fn lock_catalogs(&self, names: Vec<String>) -> Result<Option<(String, Id)>> {
        let lease = self.lease;
        self.write(1, move |db| Ok(db.lock_catalogs(lease.metalake_id, &names, lease.run_id)?)).await
    }

    pub async fn known(&self, parent_id: Id, kinds: Vec<i32>) -> Result<Vec<Known>> {
        let ingestion_id = self.lease.item_id;
        self.core.read(move |db| Ok(db.known_children(parent_id, &kinds, ingestion_id)?)).await
    }

    pub async fn put(
        &self,
        provider: &'static Provider,
        catalog_id: Id,
        parent_id: Id,
        entries: Vec<Entry>,
    ) -> Written<Vec<(Id, Outcome)>> {
        if entries.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let (author, at) = (self.author.clone(), self.placement(provider, catalog_id, parent_id));
        self.write(entries.len(), move |db| match db.refusal_of(catalog_id)? {
            Some(refusal) => Ok(Err(refusal)),
            None => db.put_entries(&author, at, entries).map(Ok),
        })
        .await
    }

    pub async fn put_catalog(&self, target: Arc<Target>) -> Written<(Id, Outcome)> {
        let entry = Prints::new(&target.source, &target.name).root_entry(target.asset.clone());
        let (author, at) =
            (self.author.clone(), self.placement(target.source.provider, 0, self.lease.metalake_id));
        self.write(1, move |db| {
            let id = match db.register(&author.caller, author.metalake_id, &target)? {
                Ok(id) => id,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let (None, Some(row)) = (db.refusal_of(id)?, db.object(id)?) else {
                return Ok(Err("the catalog was deleted or disabled during the run".into()));
            };
            let entry = Entry { key: NameKey::new(&row.name, true), name: row.name, ..entry };
            let put = db.put_entries(&author, Placement { catalog_id: id, ..at }, vec![entry])?;
            Ok(put.first().copied().ok_or_else(String::new))
        })
        .await
    }

    pub async fn put_buckets(&self, source: &Source, buckets: Vec<Asset>) -> Result<Vec<Outcome>> {
        let mut prints = Prints::new(source, "");
        let entries: Vec<Entry> = buckets.into_iter().map(|bucket| prints.root_entry(bucket)).collect();
        let (author, at) = (self.author.clone(), self.placement(source.provider, 0, self.lease.metalake_id));
        let put = self.write(entries.len(), move |db| db.put_entries(&author, at, entries)).await?;
        Ok(put.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// Notes objects that a complete listing lacked. What becomes of them is decided at the end.
    pub async fn mark_missed(&self, ids: Vec<Id>) -> Result<()> {
        let lease = self.lease;
        for ids in ids.chunks(MAX_KEYS).map(<[Id]>::to_vec) {
            self.write(ids.len(), move |db| Ok(db.mark_missed(&ids, lease.item_id, lease.run_id)?)).await?;
        }
        Ok(())
    }

    pub async fn release(&self, ids: Vec<Id>, state: ObjectState) -> Result<Retired> {
        if ids.is_empty() {
            return Ok(Retired::default());
        }
        let (author, ingestion_id) = (self.author.clone(), self.lease.item_id);
        self.write(ROWS_A_BATCH, move |db| {
            let ids = db.in_catalogs_in_use(&ids)?;
            db.release(&author, &ids, Some(ingestion_id), state)
        })
        .await
    }

    /// Gives up the schemas and catalogs that were not kept, unless they still hold something.
    pub async fn release_unkept(&self) -> Result<Retired> {
        let mut retired = Retired::default();
        let kinds = [kind_numbers(&AssetKind::IN_SCHEMA), vec![SCHEMA]].concat();
        let unkept = std::mem::take(&mut *self.unkept.lock());
        for id in unkept {
            if self.known(id, kinds.clone()).await?.is_empty() {
                retired += self.release(vec![id], ObjectState::OutOfScope).await?;
            }
        }
        Ok(retired)
    }

    /// Notes that a parent's children were all as the index has them, at `time` or later.
    pub fn confirm(&self, parent_id: Option<Id>, kinds: &[i32], time: i64) {
        let Some(parent_id) = parent_id else { return };
        let Lease { item_id: ingestion_id, run_id, .. } = self.lease;
        self.confirmations.lock().extend(kinds.iter().map(|&kind| Confirmation {
            parent_id,
            ingestion_id,
            kind,
            run_id,
            confirm_time: time,
        }));
    }

    /// Saves the confirmations, and how the contact with each source went.
    pub async fn save_statuses(&self, plan: &Plan, roots: &Roots) -> Result<()> {
        let owner = |source: &Source| match &source.origin {
            Origin::Registered(held) => held.catalog.id,
            Origin::Connection { connection, .. } => connection.id,
        };
        let mut statuses: Vec<_> =
            plan.sources.iter().map(|source| (owner(source), source.status.get().cloned())).collect();
        for target in &roots.targets {
            statuses.push((
                target.kept.get().copied().flatten().unwrap_or(target.at.id),
                target.status.get().cloned(),
            ));
            if target.source.provider.reach == Reach::OneCatalog {
                statuses.push((owner(&target.source), target.status.get().cloned()));
            }
        }
        let confirmations = std::mem::take(&mut *self.confirmations.lock());
        self.write(ROWS_A_BATCH, move |db| {
            statuses
                .iter()
                .filter(|(_, status)| status.is_some())
                .try_for_each(|(id, status)| db.save_status(*id, status.as_ref()))?;
            Ok(db.put_confirmations(&confirmations)?)
        })
        .await
    }

    pub async fn resolve_edges(&self) -> Result<()> {
        let (metalake_id, mut position) = (self.lease.metalake_id, Some((0, 0)));
        while let Some(after) = position {
            let read = self.core.read(move |db| db.resolutions(metalake_id, after)).await?;
            position = read.next;
            if !read.found.is_empty() {
                self.write(read.found.len(), move |db| {
                    Ok(read.found.iter().try_for_each(|(edge, target)| db.resolve_edge(edge, *target))?)
                })
                .await?;
            }
        }
        Ok(())
    }
}
