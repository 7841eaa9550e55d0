//! A crawl's way into the store. A dry run takes the same way, and only says what it would write.

use std::sync::Arc;

use parking_lot::Mutex;
use tarn_connector::{Provider, Reach};
use tarn_proto::{Asset, AssetKind};
use tarn_store::{Confirmation, EdgeRow, Id, Known, MAX_KEYS, NameKey, ObjectState};

use super::{
    Plan, Roots, Source,
    entries::Prints,
    plan::Origin,
    rehearsal::{Rehearsal, UNSAVED},
    roots::Target,
    writer::{ROWS_A_BATCH, Writer},
};
use crate::{
    Core, Result,
    index::{Author, Entry, Move, Outcome, Placement, Put, Retired, SCHEMA, kind_numbers},
};

/// The inner error says why a catalog took no write. The run goes on.
pub(super) type Written<T> = Result<Result<T, String>>;

pub(super) enum Mode {
    Write(Writer),
    Rehearse(Rehearsal),
}

pub(super) struct Indexer {
    pub core: Core,
    pub author: Author,
    pub ingestion_id: Id,
    /// Schemas and catalogs that the filter no longer keeps, each after what it holds.
    pub unkept: Mutex<Vec<Id>>,
    pub mode: Mode,
    confirmations: Mutex<Vec<Confirmation>>,
}

impl Indexer {
    pub fn new(core: Core, author: Author, ingestion_id: Id, mode: Mode) -> Self {
        Self { core, author, ingestion_id, mode, confirmations: Mutex::default(), unkept: Mutex::default() }
    }

    pub fn placement(&self, provider: &'static Provider, catalog_id: Id, parent_id: Id) -> Placement {
        Placement { provider, ingestion_id: self.ingestion_id, catalog_id, parent_id }
    }

    /// Returns a catalog that another run holds, and that run, if the locks cannot be had yet.
    pub async fn lock_catalogs(&self, names: Vec<String>) -> Result<Option<(String, Id)>> {
        let Mode::Write(writer) = &self.mode else { return Ok(None) };
        let lease = writer.lease;
        writer.write(1, move |db| Ok(db.lock_catalogs(lease.metalake_id, &names, lease.run_id)?)).await
    }

    pub async fn known(&self, parent_id: Id, kinds: Vec<i32>) -> Result<Vec<Known>> {
        let ingestion_id = self.ingestion_id;
        let mut known =
            self.core.read(move |db| Ok(db.known_children(parent_id, &kinds, ingestion_id)?)).await?;
        if let Mode::Rehearse(rehearsal) = &self.mode {
            known.retain(|known| !rehearsal.has_left(known.id));
        }
        Ok(known)
    }

    /// `parent` is the full name of the entries' schema or catalog.
    pub async fn put(&self, at: Placement, parent: &str, entries: Vec<Entry>) -> Written<Put> {
        let author = self.author.clone();
        match &self.mode {
            _ if entries.is_empty() => Ok(Ok(Put::default())),
            Mode::Rehearse(rehearsal) => rehearsal.put(self, at, format!("{parent}."), entries).await.map(Ok),
            Mode::Write(writer) => {
                let written = writer.write(entries.len(), move |db| match db.refusal_of(at.catalog_id)? {
                    Some(refusal) => Ok(Err(refusal)),
                    None => db.put_entries(&author, at, entries).map(Ok),
                });
                written.await
            }
        }
    }

    pub async fn put_catalog(&self, target: Arc<Target>) -> Written<(Id, Outcome)> {
        let entry = Prints::new(&target.source, &target.name).root_entry(target.asset.clone());
        let named = |name: String, entry| Entry { key: NameKey::new(&name, true), name, ..entry };
        let only = |put: Put| put.stored.first().copied().ok_or_else(String::new);
        let author = self.author.clone();
        let at = self.placement(target.source.provider, UNSAVED, author.metalake_id);
        let writer = match &self.mode {
            Mode::Write(writer) => writer,
            Mode::Rehearse(rehearsal) => {
                let entries = vec![named(target.name.clone(), entry)];
                return rehearsal.put(self, at, String::new(), entries).await.map(only);
            }
        };
        let written = writer.write(1, move |db| {
            let id = match db.register(&author.caller, author.metalake_id, at.ingestion_id, &target)? {
                Ok(id) => id,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let (None, Some(row)) = (db.refusal_of(id)?, db.object(id)?) else {
                return Ok(Err("the catalog was deleted or disabled during the run".into()));
            };
            db.put_entries(&author, Placement { catalog_id: id, ..at }, vec![named(row.name, entry)])
                .map(only)
        });
        written.await
    }

    pub async fn put_buckets(&self, source: &Source, buckets: Vec<Asset>) -> Result<Vec<Outcome>> {
        let mut prints = Prints::new(source, "");
        let entries: Vec<Entry> = buckets.into_iter().map(|bucket| prints.root_entry(bucket)).collect();
        let (author, at) = (self.author.clone(), self.placement(source.provider, 0, self.author.metalake_id));
        let put = match &self.mode {
            Mode::Rehearse(rehearsal) => rehearsal.put(self, at, String::new(), entries).await?,
            Mode::Write(writer) => {
                writer.write(entries.len(), move |db| db.put_entries(&author, at, entries)).await?
            }
        };
        Ok(put.stored.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// Renames rows of one catalog. Each move comes with the full name that it leads to.
    pub async fn move_rows(&self, catalog_id: Id, moves: Vec<(Move, String)>) -> Written<()> {
        let author = self.author.clone();
        match &self.mode {
            _ if moves.is_empty() => Ok(Ok(())),
            Mode::Rehearse(rehearsal) => {
                let named = moves.into_iter().map(|(to, full_name)| (to.id, full_name));
                rehearsal.move_rows(self, named.collect()).await.map(Ok)
            }
            Mode::Write(writer) => {
                let written = writer.write(ROWS_A_BATCH, move |db| match db.refusal_of(catalog_id)? {
                    Some(refusal) => Ok(Err(refusal)),
                    None => db.move_objects(&author, moves.into_iter().map(|(to, _)| to).collect()).map(Ok),
                });
                written.await
            }
        }
    }

    /// Notes objects that a complete listing lacked. What becomes of them is decided at the end.
    pub async fn mark_missed(&self, ids: Vec<Id>) -> Result<()> {
        let writer = match &self.mode {
            Mode::Write(writer) => writer,
            Mode::Rehearse(rehearsal) => {
                rehearsal.missed.lock().extend(ids);
                return Ok(());
            }
        };
        let lease = writer.lease;
        for ids in ids.chunks(MAX_KEYS).map(<[Id]>::to_vec) {
            writer.write(ids.len(), move |db| Ok(db.mark_missed(&ids, lease.item_id, lease.run_id)?)).await?;
        }
        Ok(())
    }

    /// All that the run has missed, in its earlier attempts too.
    pub async fn missed(&self) -> Result<Vec<Id>> {
        match &self.mode {
            Mode::Write(writer) => {
                let run_id = writer.lease.run_id;
                self.core.read(move |db| Ok(db.missed_by(run_id)?)).await
            }
            Mode::Rehearse(rehearsal) => Ok(rehearsal.take_missed()),
        }
    }

    pub async fn mark_held(&self, ids: &[Id]) -> Result<()> {
        let Mode::Write(writer) = &self.mode else { return Ok(()) };
        let lease = writer.lease;
        for ids in ids.chunks(MAX_KEYS).map(<[Id]>::to_vec) {
            writer.write(ids.len(), move |db| Ok(db.mark_held(&ids, lease.item_id, lease.run_id)?)).await?;
        }
        Ok(())
    }

    pub async fn release(&self, ids: Vec<Id>, state: ObjectState) -> Result<Retired> {
        let (author, ingestion_id) = (self.author.clone(), self.ingestion_id);
        match &self.mode {
            _ if ids.is_empty() => Ok(Retired::default()),
            Mode::Rehearse(rehearsal) => rehearsal.release(self, ids, state).await,
            Mode::Write(writer) => {
                let written = writer.write(ROWS_A_BATCH, move |db| {
                    let ids = db.in_catalogs_in_use(&ids)?;
                    db.release(&author, &ids, Some(ingestion_id), state)
                });
                written.await
            }
        }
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
    pub fn confirm(&self, parent_id: Option<Id>, kinds: &[i32], confirm_time: i64) {
        let Some((parent_id, run_id)) = parent_id.zip(self.author.run_id) else { return };
        let confirmation =
            |&kind| Confirmation { parent_id, ingestion_id: self.ingestion_id, kind, run_id, confirm_time };
        self.confirmations.lock().extend(kinds.iter().map(confirmation));
    }

    /// Saves the confirmations, and how the contact with each source went.
    pub async fn save_statuses(&self, plan: &Plan, roots: &Roots) -> Result<()> {
        let Mode::Write(writer) = &self.mode else { return Ok(()) };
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
        writer
            .write(ROWS_A_BATCH, move |db| {
                statuses
                    .iter()
                    .filter(|(_, status)| status.is_some())
                    .try_for_each(|(id, status)| db.save_status(*id, status.as_ref()))?;
                Ok(db.put_confirmations(&confirmations)?)
            })
            .await
    }

    pub async fn resolve_edges(&self) -> Result<()> {
        let Mode::Write(writer) = &self.mode else { return Ok(()) };
        let metalake_id = self.author.metalake_id;
        let read = |after| self.core.read(move |db| db.resolutions(metalake_id, after));
        let write = async |found: Vec<(EdgeRow, Id)>| {
            if found.is_empty() {
                return Ok(());
            }
            let written = writer.write(found.len(), move |db| {
                Ok(found.iter().try_for_each(|(edge, target)| db.resolve_edge(edge, *target))?)
            });
            written.await
        };
        let mut page = read((0, 0)).await?;
        while let Some(after) = page.next {
            (page, ()) = tokio::try_join!(read(after), write(page.found))?;
        }
        write(page.found).await?;
        writer.write(ROWS_A_BATCH, move |db| db.resolve_reported_edges(metalake_id)).await
    }
}
