//! Test servers, fakes and helpers that several test binaries share.

#![allow(clippy::unwrap_used)]

mod connect;
mod export;
mod git;
mod model;
mod person;
mod reach;
mod real;
mod relay;
mod samples;
mod shelf;
mod tarn;
pub mod unity;
mod worker;

pub use connect::{all_assets, all_schemas, column, connect, schema_ref, serve, try_connect};
pub use export::Export;
pub use git::GitServer;
pub use model::ScriptedModel;
pub use person::Person;
pub use real::{RealServer, python, run_sql, tool};
pub use relay::{Harm, Moment, Relay};
pub use samples::sample;
pub use tarn::{Output, Refusal, Setup, TOKEN, Tarn};
pub use worker::{PoolWorker, WORKER_TOKEN, is_running, signal};
