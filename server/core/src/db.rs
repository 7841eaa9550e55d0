//! A transaction, with the means to read what is encrypted in it.

use std::ops::{Deref, DerefMut};

use tarn_store::Tx;

use crate::{Core, Result, access::Moment};

pub(crate) struct Db<'a> {
    tx: &'a mut Tx,
    pub core: &'a Core,
    /// Unset in a write.
    pub read_at: Option<Moment>,
}

impl Deref for Db<'_> {
    type Target = Tx;

    fn deref(&self) -> &Tx {
        self.tx
    }
}

impl DerefMut for Db<'_> {
    fn deref_mut(&mut self) -> &mut Tx {
        self.tx
    }
}

/// Runs on a blocking thread, inside a transaction.
pub(crate) trait Work<T>: FnOnce(&mut Db<'_>) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&mut Db<'_>) -> Result<T> + Send + 'static> Work<T> for F {}

impl Core {
    fn with_db<T, W: Work<T>>(&self, read_at: Option<Moment>, work: W) -> impl FnOnce(&mut Tx) -> Result<T> + Send + use<T, W> {
        let core = self.clone();
        move |tx| work(&mut Db { tx, core: &core, read_at })
    }

    pub(crate) async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.store.read(self.with_db(Some(self.rights.now()), work)).await
    }

    pub(crate) async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let written = self.store.write(self.with_db(None, work)).await;
        self.rights.note_write();
        written
    }

    pub(crate) async fn write_batch<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.store.write_batch(self.with_db(None, work)).await
    }
}
