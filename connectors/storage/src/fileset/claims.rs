//! Which folders filesets use, so that dropping one never takes another's folder along. Each catalog
//! keeps its own claims, and heeds those of all.

use std::sync::Arc;

use tarn_connector::{Error, Result, Shelf, ShelfTx, async_trait};
use tarn_held::Held;
use tarn_proto::{Asset, Detail};

use crate::location::Location;

/// Each entry is named by a location's key, and counts the filesets that are there.
const MANAGED: &str = "locations/managed";
const EXTERNAL: &str = "locations/external";

/// One fileset's use of a folder.
#[derive(Clone)]
pub struct Claim {
    pub location: Location,
    pub is_external: bool,
}

pub fn is_external(fileset: &Asset) -> bool {
    matches!(&fileset.detail, Some(Detail::Fileset(fileset)) if fileset.external)
}

impl Claim {
    pub fn of(fileset: &Asset) -> Result<Self> {
        Ok(Self { location: Location::parse(&fileset.storage_location)?, is_external: is_external(fileset) })
    }

    pub fn check(&self, tx: &mut dyn ShelfTx) -> Result<()> {
        let key = self.location.key();
        let refuse = |problem: &str| Err(Error::invalid(format!("{} {problem}", self.location)));
        for (slash, _) in key.match_indices('/') {
            let above = &key[..=slash];
            if tx.first_in_any_catalog(MANAGED, above)?.as_deref() == Some(above) {
                return refuse("belongs to a managed fileset, and would be deleted with it");
            }
        }
        if !self.is_external && holds_a_fileset(tx, &self.location)? {
            return refuse("holds another fileset, which dropping this one would delete");
        }
        Ok(())
    }

    /// A store whose next write also records this claim.
    pub fn taking(self, shelf: &Arc<dyn Shelf>) -> Held {
        writing_too(shelf, move |tx| self.check(tx).and_then(|()| self.count(tx, 1)))
    }

    /// A store whose next write also gives this claim up.
    pub fn releasing(self, shelf: &Arc<dyn Shelf>) -> Held {
        writing_too(shelf, move |tx| self.count(tx, -1))
    }

    fn count(&self, tx: &mut dyn ShelfTx, change: i64) -> Result<()> {
        let (folder, key) = (if self.is_external { EXTERNAL } else { MANAGED }, self.location.key());
        let stored = tx.get(folder, &key)?.and_then(|bytes| <[u8; 8]>::try_from(bytes).ok());
        let count = stored.map_or(0, i64::from_be_bytes) + change;
        if count > 0 { tx.put(folder, &key, &count.to_be_bytes()) } else { tx.delete(folder, &key) }
    }
}

/// Whether a fileset is at `location`, or anywhere inside it.
pub fn holds_a_fileset(tx: &mut dyn ShelfTx, location: &Location) -> Result<bool> {
    let key = location.key();
    for folder in [MANAGED, EXTERNAL] {
        if tx.first_in_any_catalog(folder, &key)?.is_some_and(|first| first.starts_with(&key)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The keys of some managed locations, in order.
pub fn managed_after(tx: &mut dyn ShelfTx, after: &str) -> Result<Vec<String>> {
    Ok(tx.list(MANAGED, after, 100)?.into_iter().map(|(key, _)| key).collect())
}

type Step = dyn Fn(&mut dyn ShelfTx) -> Result<()> + Send + Sync;

/// Adds a step to each transaction, so that a fileset and its claim come and go as one, on any replica.
struct WithStep {
    shelf: Arc<dyn Shelf>,
    step: Arc<Step>,
}

fn writing_too(
    shelf: &Arc<dyn Shelf>,
    step: impl Fn(&mut dyn ShelfTx) -> Result<()> + Send + Sync + 'static,
) -> Held {
    Held::new(Arc::new(WithStep { shelf: shelf.clone(), step: Arc::new(step) }))
}

type Work = Box<dyn for<'a> FnOnce(&'a mut dyn ShelfTx) -> Result<()> + Send>;

fn followed_by(work: Work, step: Arc<Step>) -> Work {
    Box::new(move |tx| {
        work(&mut *tx)?;
        step(tx)
    })
}

#[async_trait]
impl Shelf for WithStep {
    async fn transact(&self, catalog_id: i64, writes: bool, work: Work) -> Result<()> {
        self.shelf.transact(catalog_id, writes, followed_by(work, self.step.clone())).await
    }
}
