//! What each person may see and change.

mod denials;
mod history;
mod lineage;
mod namespaces;
mod roles;
mod runs;
mod search;
