//! The store, as the shelf of providers that keep their metadata in Tarn.

use tarn_connector::{Error, Result, Shelf, ShelfTx, async_trait};
use tarn_store::{Id, Store, Tx};

pub(crate) struct StoreShelf(pub Store);

struct OneCatalog<'a>(&'a mut Tx, Id);

fn failed(error: tarn_store::Error) -> Error {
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
        let run = move |tx: &mut Tx| {
            if writes && tx.resource(catalog_id)?.is_none() {
                return Err(Undo(Error::not_found("the catalog has been deleted")));
            }
            work(&mut OneCatalog(tx, catalog_id)).map_err(Undo)
        };
        if writes { self.0.write(run).await } else { self.0.read(run).await }.map_err(|undo| undo.0)
    }
}

impl ShelfTx for OneCatalog<'_> {
    fn get(&mut self, folder: &str, name: &str) -> Result<Option<Vec<u8>>> {
        self.0.shelf_get(self.1, folder, name).map_err(failed)
    }

    fn list(&mut self, folder: &str, after: &str, limit: usize) -> Result<Vec<(String, Vec<u8>)>> {
        self.0.shelf_list(self.1, folder, after, i64::try_from(limit).unwrap_or(i64::MAX)).map_err(failed)
    }

    fn put(&mut self, folder: &str, name: &str, value: &[u8]) -> Result<()> {
        self.0.shelf_put(self.1, folder, name, value).map_err(failed)
    }

    fn delete(&mut self, folder: &str, name: &str) -> Result<()> {
        self.0.shelf_delete(self.1, folder, name).map_err(failed)
    }

    fn delete_tree(&mut self, folder: &str) -> Result<()> {
        self.0.shelf_delete_tree(self.1, folder).map_err(failed)
    }
}
