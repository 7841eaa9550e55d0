//! Storage in Tarn's own database, for providers that have no outside system to keep metadata in.

use async_trait::async_trait;
use tokio::sync::oneshot;

use crate::{Error, Result};

/// One catalog's entries, inside a transaction. An entry is bytes under a folder and a name.
pub trait ShelfTx {
    fn get(&mut self, folder: &str, name: &str) -> Result<Option<Vec<u8>>>;
    /// Up to `limit` entries with names after `after`, in byte order.
    fn list(&mut self, folder: &str, after: &str, limit: usize) -> Result<Vec<(String, Vec<u8>)>>;
    /// The first name from `from` on that any catalog has in `folder`, for what catalogs compete over.
    fn first_in_any_catalog(&mut self, folder: &str, from: &str) -> Result<Option<String>>;
    fn put(&mut self, folder: &str, name: &str, value: &[u8]) -> Result<()>;
    fn delete(&mut self, folder: &str, name: &str) -> Result<()>;
    /// Deletes the entries of `folder`, and of every folder that starts with it and a slash.
    fn delete_tree(&mut self, folder: &str) -> Result<()>;
}

#[async_trait]
pub trait Shelf: Send + Sync {
    /// Runs `work` on a blocking thread. If `writes`, it is one transaction that an error undoes.
    async fn transact(
        &self,
        catalog_id: i64,
        writes: bool,
        work: Box<dyn for<'a> FnOnce(&'a mut dyn ShelfTx) -> Result<()> + Send>,
    ) -> Result<()>;
}

impl dyn Shelf {
    pub async fn read<T: Send + 'static>(
        &self,
        catalog_id: i64,
        work: impl FnOnce(&mut dyn ShelfTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.answer(catalog_id, false, work).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        catalog_id: i64,
        work: impl FnOnce(&mut dyn ShelfTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.answer(catalog_id, true, work).await
    }

    async fn answer<T: Send + 'static>(
        &self,
        catalog_id: i64,
        writes: bool,
        work: impl FnOnce(&mut dyn ShelfTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        self.transact(catalog_id, writes, Box::new(|tx| work(tx).map(|value| _ = sender.send(value))))
            .await?;
        answer.await.map_err(|_| Error::from_source("the store did not run the transaction"))
    }
}
