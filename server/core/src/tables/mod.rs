//! The Delta tables of managed catalogs. A table's log is the truth, and the catalog follows it.

mod read;
mod settle;
mod state;
mod upload;
mod write;

pub(crate) use state::TableState;
pub(crate) use write::{Origin, StoredColumns, TableWrite};
