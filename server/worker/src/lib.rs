//! Runs what a server never runs itself: Delta reads and writes, SQL, scripts, taps and pipelines.

// The engine's futures nest deeply.
#![recursion_limit = "256"]

mod batches;
pub mod columns;
pub mod delta;
mod destinations;
mod dispatch;
pub mod error;
pub mod files;
pub mod job;
mod pipelines;
pub mod query;
mod redact;
mod scratch;
pub mod script;
pub mod serve;
mod service;
pub mod settings;
pub mod storage;
mod taps;

pub use error::{Error, Result};
pub use job::Job;
pub use settings::Settings;
