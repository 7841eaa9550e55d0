//! Anything that can run. Runs and schedules know it only as an [`Item`].

mod find;
mod flow;
mod kind;
mod owner;

use std::collections::{HashMap, hash_map::Entry};

pub(crate) use kind::{ItemKind, may_run};
use tarn_proto::{Catalog, Metalake};
use tarn_store::Id;

use crate::{
    Error, Result,
    access::{Place, Rights},
    db::Db,
};

#[derive(Clone)]
pub(crate) struct Item {
    /// That of its resource or its object, which never share one.
    pub id: Id,
    pub metalake_id: Id,
    pub kind: ItemKind,
    pub place: Place,
    /// The metalake's name.
    pub metalake: String,
    /// Its resource name.
    pub name: String,
    /// As people type it.
    pub full_name: String,
}

impl Item {
    /// For messages, such as `ingestion lake`.
    pub fn words(&self) -> String {
        format!("{} {}", self.kind.word(), self.full_name)
    }
}

/// The items that one reader may see, each read once. It lasts for one transaction.
pub(crate) struct SeenItems<'a> {
    rights: &'a Rights,
    known: HashMap<Id, Option<Item>>,
}

impl<'a> SeenItems<'a> {
    pub fn new(rights: &'a Rights) -> Self {
        Self { rights, known: HashMap::new() }
    }

    pub fn get(&mut self, db: &mut Db<'_>, id: Id) -> Result<Option<&Item>> {
        let rights = self.rights;
        let item: &Option<Item> = match self.known.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(db.item(id)?.filter(|item| rights.sees(&item.place))),
        };
        Ok(item.as_ref())
    }
}

impl Db<'_> {
    /// Whether its metalake is in use, and its catalog if it is in one.
    pub fn is_item_in_use(&mut self, item: &Item) -> Result<bool> {
        if let Place::Asset { catalog_id, .. } = item.place
            && !self.record::<Catalog>(catalog_id)?.is_some_and(|catalog| catalog.body.in_use)
        {
            return Ok(false);
        }
        Ok(self.record::<Metalake>(item.metalake_id)?.is_some_and(|metalake| metalake.body.in_use))
    }

    /// Fails while the item is in a run.
    pub fn require_idle(&mut self, item_id: Id, words: &str) -> Result<()> {
        let Some(run) = self.active_run_of(item_id)? else { return Ok(()) };
        let message =
            format!("{words} is in run {0}; wait for it, or stop it with `tarn run cancel {0}`", run.id);
        Err(Error::refused("RUN_ACTIVE", message))
    }

    /// Deletes an item's runs, schedule, triggers and place in a label. A run that is going finds its lease lost.
    pub fn forget_item(&mut self, id: Id) -> Result<()> {
        self.forget_label_of(id)?;
        Ok(self.purge_runs_and_schedules(&[id])?)
    }
}
