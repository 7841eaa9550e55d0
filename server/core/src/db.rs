//! A transaction, with the means to read what is encrypted in it.

use std::ops::{Deref, DerefMut};

use tarn_store::Tx;

use crate::{Core, Result, access::Moment, audit::Unrecorded};

pub(crate) struct Db<'a> {
    tx: &'a mut Tx,
    pub core: &'a Core,
    /// Unset in a write.
    pub read_at: Option<Moment>,
    audit_details: Vec<String>,
}

impl Db<'_> {
    /// Adds to the audit entry of the call that this write serves. Never give it a secret.
    pub fn audit_detail(&mut self, text: impl Into<String>) {
        self.audit_details.push(text.into());
    }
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
    fn with_db<T, W: Work<T>>(
        &self,
        read_at: Option<Moment>,
        work: W,
    ) -> impl FnOnce(&mut Tx) -> Result<T> + Send + use<T, W> {
        let core = self.clone();
        move |tx| work(&mut Db { tx, core: &core, read_at, audit_details: Vec::new() })
    }

    pub(crate) async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.store.read(self.with_db(Some(self.rights.now()), work)).await
    }

    /// Within a call that is not a read, the transaction also appends the call's audit entry.
    pub(crate) async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let (core, entry) = (self.clone(), Unrecorded::of_this_task());
        let owed = entry.clone();
        let written = self.store.write(move |tx| {
            owed.append_after(tx, |tx| {
                let mut db = Db { tx, core: &core, read_at: None, audit_details: Vec::new() };
                work(&mut db).map(|value| (value, db.audit_details))
            })
        });
        let written = written.await;
        self.rights.note_write();
        written.inspect(|_| entry.note_commit())
    }

    /// For bookkeeping, and what can be redone. It appends no audit entry.
    pub(crate) async fn write_batch<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.store.write_batch(self.with_db(None, work)).await
    }
}
