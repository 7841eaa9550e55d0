//! Runs what a server never runs itself: Delta reads and writes, SQL and scripts.

// The engine's futures nest deeply.
#![recursion_limit = "256"]

pub mod columns;
pub mod delta;
mod dispatch;
pub mod error;
pub mod files;
pub mod job;
pub mod query;
mod redact;
mod scratch;
pub mod script;
pub mod serve;
mod service;
pub mod settings;
pub mod storage;

pub use error::{Error, Result};
pub use job::Job;
pub use settings::Settings;
