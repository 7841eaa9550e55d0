//! The Rust SDK for Tarn: a [`Client`] with every gRPC service, and streams that hide paging.

mod archives;
mod artifacts;
mod audit;
mod client;
mod enabling;
mod error;
mod favorites;
mod flows;
mod history;
mod identity;
mod labels;
mod language_models;
mod lists;
pub mod local;
mod names;
mod onboarding;
mod overview;
mod pipelines;
mod policies;
mod roles;
mod schedules;
mod script_repository;
mod search;
mod secrets;
mod sql;
mod streams;
pub mod tables;
mod tags;
mod taps;
mod uploads;
mod webhooks;

pub use client::{Client, ClientOptions, Credentials, Transport};
pub use error::{Error, Result, Violation};
pub use tarn_proto as proto;
pub use tonic::{Code, Response, Status};

/// Items that arrive over time. Nothing is asked of the server until the stream is polled, and the
/// stream ends after its first error.
pub type Items<T> = futures::stream::BoxStream<'static, Result<T>>;
