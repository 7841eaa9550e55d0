//! The store, as the shelf of providers that keep their metadata in Tarn.

use std::sync::Arc;

use tarn_connector::{Error, Result, Shelf, ShelfTx, async_trait};
use tarn_store::{Id, Store, Tx};

use crate::{MasterKey, audit::Unrecorded};

/// Values are encrypted, since properties may hold secrets.
pub(crate) struct StoreShelf {
    pub store: Store,
    pub key: Arc<MasterKey>,
}

struct OneCatalog<'a> {
    tx: &'a mut Tx,
    id: Id,
    key: &'a MasterKey,
}

fn failed(error: impl ToString) -> Error {
    Error::unavailable(error.to_string())
}

/// Lets a connector's error undo a transaction.
struct Undo(Error);

impl From<tarn_store::Error> for Undo {
    fn from(error: tarn_store::Error) -> Self {
        Self(failed(error))
    }
}

#[async_trait]
impl Shelf for StoreShelf {
    async fn transact(
        &self,
        catalog_id: Id,
        writes: bool,
        work: Box<dyn for<'a> FnOnce(&'a mut dyn ShelfTx) -> Result<()> + Send>,
    ) -> Result<()> {
        let key = self.key.clone();
        let run = move |tx: &mut Tx| {
            if writes && tx.resource(catalog_id)?.is_none() {
                return Err(Undo(Error::not_found("the catalog has been deleted")));
            }
            work(&mut OneCatalog { tx, id: catalog_id, key: &key }).map_err(Undo)
        };
        if !writes {
            return self.store.read(run).await.map_err(|undo| undo.0);
        }
        let entry = Unrecorded::of_this_task();
        let owed = entry.clone();
        let written =
            self.store.write(move |tx| owed.append_after(tx, |tx| run(tx).map(|()| ((), Vec::new()))));
        written.await.map(|()| entry.note_commit()).map_err(|undo| undo.0)
    }
}

impl OneCatalog<'_> {
    fn open(&self, mut sealed: Vec<u8>) -> Result<Vec<u8>> {
        self.key.open(self.id, &mut sealed).map(<[u8]>::to_vec).map_err(failed)
    }
}

impl ShelfTx for OneCatalog<'_> {
    fn get(&mut self, folder: &str, name: &str) -> Result<Option<Vec<u8>>> {
        self.tx.shelf_get(self.id, folder, name).map_err(failed)?.map(|sealed| self.open(sealed)).transpose()
    }

    fn list(&mut self, folder: &str, after: &str, limit: usize) -> Result<Vec<(String, Vec<u8>)>> {
        let entries = self.tx.shelf_list(self.id, folder, after, i64::try_from(limit).unwrap_or(i64::MAX));
        entries.map_err(failed)?.into_iter().map(|(name, sealed)| Ok((name, self.open(sealed)?))).collect()
    }

    fn first_in_any_catalog(&mut self, folder: &str, from: &str) -> Result<Option<String>> {
        self.tx.shelf_first_in_any_catalog(folder, from).map_err(failed)
    }

    fn put(&mut self, folder: &str, name: &str, value: &[u8]) -> Result<()> {
        let sealed = self.key.seal(self.id, value.into()).map_err(failed)?;
        self.tx.shelf_put(self.id, folder, name, &sealed).map_err(failed)
    }

    fn delete(&mut self, folder: &str, name: &str) -> Result<()> {
        self.tx.shelf_delete(self.id, folder, name).map_err(failed)
    }

    fn delete_tree(&mut self, folder: &str) -> Result<()> {
        self.tx.shelf_delete_tree(self.id, folder).map_err(failed)
    }
}
