//! Tarn's own database. One set of queries serves SQLite and PostgreSQL.
//!
//! Writes are serialised on both, so a transaction never races another, and the change log's
//! sequence is the order of commits.

/// Expands one diesel expression for each database.
macro_rules! on_db {
    ($tx:expr, |$connection:ident| $query:expr) => {
        match &mut $tx.db {
            $crate::db::Db::Sqlite($connection) => $query,
            $crate::db::Db::Postgres { connection: $connection, .. } => $query,
        }
        .map_err($crate::Error::from)
    };
}

/// Inserts rows of a type that binds every column: `treat_none_as_default_value = false`.
///
/// PostgreSQL takes many in a statement, to save round trips. SQLite takes one at a time, since a
/// statement that writes several keeps a journal of its own, and makes FTS5 flush a segment.
macro_rules! insert_rows {
    ($tx:expr, $table:expr, $rows:expr) => {
        match &mut $tx.db {
            $crate::db::Db::Sqlite(c) => $rows.iter().try_for_each(|row| {
                struct ThisInsert;
                let insert = diesel::insert_into($table).values(row);
                let insert = $crate::prepared::Fixed::<ThisInsert, _>::new(insert);
                diesel::Connection::execute_returning_count(c, &insert).map(drop)
            }),
            $crate::db::Db::Postgres { connection, .. } => $rows
                .chunks($crate::ROWS_PER_INSERT)
                .try_for_each(|rows| diesel::insert_into($table).values(rows).execute(connection).map(drop)),
        }
        .map_err($crate::Error::from)
    };
}

pub mod annotations;
pub mod artifacts;
pub mod attachments;
pub mod audit;
pub mod backup;
mod changes;
mod checkpoint;
mod claims;
mod db;
mod edges;
mod error;
mod explain;
pub mod favorites;
mod health;
pub mod history;
pub mod labels;
pub mod lineage;
pub mod managed;
mod meta;
mod migrate;
mod native_keys;
mod objects;
pub mod owners;
pub mod pipelines;
mod pool;
mod prepared;
mod purge;
mod resources;
pub mod run_totals;
mod runs;
pub mod schedules;
mod sealed;
pub mod search;
mod shelf;
pub mod storage;
mod tables;
pub mod taps;
pub mod triggers;
mod watchdog;
pub mod webhooks;

pub use changes::ChangeRow;
pub use claims::{Claim, Confirmation, Known};
pub use db::{Location, Tx};
pub use edges::{EdgeRow, UNRESOLVED};
pub use error::{Error, Fault, Result};
pub use health::Backlog;
pub use migrate::FORMAT;
pub use objects::{Definition, NameKey, Object, ObjectState, Position};
pub use pool::Store;
pub use resources::Resource;
pub use runs::{RunRow, ScopeRow};

/// Identifies a resource, an object or a run. Never reused.
pub type Id = i64;

/// The most ids or names that one query may be given.
pub const MAX_KEYS: usize = 1000;

/// Keeps a statement under both databases' limits on parameters.
const ROWS_PER_INSERT: usize = 500;
