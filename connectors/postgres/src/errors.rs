//! From the driver's errors to Tarn's.
//!
//! Nothing here gives `NotFound`. "Does not exist" can be about a type, a database or an object
//! dropped under a running query, so only an empty answer from the system catalogs counts as it.

use std::{error::Error as _, io};

use tarn_connector::{Error, ErrorKind, describe_causes};
use tokio_postgres::error::DbError;

/// For signing in and for Tarn's own queries.
pub fn of_query(error: tokio_postgres::Error) -> Error {
    match error.as_db_error() {
        Some(refusal) => Error::new(query_kind(refusal.code().code()), describe(refusal)),
        None => of_driver(&error),
    }
}

/// For statements that were made from a user's request.
pub fn of_change(error: tokio_postgres::Error) -> Error {
    let Some(refusal) = error.as_db_error() else { return of_driver(&error) };
    let mut message = describe(refusal);
    if refusal.code().code() == "42704" && message.starts_with("type ") {
        message.push_str("; a type that is not built in needs its schema, as in public.citext");
    }
    Error::new(change_kind(refusal.code().code()), message)
}

fn query_kind(state: &str) -> ErrorKind {
    match (state.get(..2).unwrap_or_default(), state) {
        ("28", _) => ErrorKind::Unauthenticated,
        (_, "42501" | "25006") => ErrorKind::Denied,
        (_, "3D000") => ErrorKind::Config,
        (_, "53300") => ErrorKind::Throttled,
        (_, "57014") => ErrorKind::TimedOut,
        // Text that the database's encoding cannot hold.
        (_, "22021" | "22P05") => ErrorKind::Invalid,
        // The last three come from describing an object that is being dropped.
        ("08" | "40" | "53" | "57", _) | (_, "55P03" | "XX000" | "42P01" | "3F000") => ErrorKind::Unavailable,
        _ => ErrorKind::Source,
    }
}

fn change_kind(state: &str) -> ErrorKind {
    match (state.get(..2).unwrap_or_default(), state) {
        // The loser of two creates at once is stopped by a system catalog's unique index.
        (_, "42P06" | "42P07" | "42701" | "42710" | "23505") => ErrorKind::AlreadyExists,
        (_, "2BP01") => ErrorKind::NotEmpty,
        (_, "42501") => ErrorKind::Denied,
        ("40", _) | (_, "55P03" | "55006") => ErrorKind::Conflict,
        ("0A" | "22" | "23" | "3F" | "42" | "54" | "55", _) => ErrorKind::Invalid,
        _ => query_kind(state),
    }
}

/// Leaves out the hint, which suggests SQL that cannot be sent through Tarn.
fn describe(refusal: &DbError) -> String {
    let detail =
        refusal.detail().map(|detail| format!(": {}", detail.replace('\n', "; "))).unwrap_or_default();
    format!("{}{detail} (SQLSTATE {})", refusal.message(), refusal.code().code())
}

/// The driver keeps its kinds of error private, so some are told by their words.
fn of_driver(error: &tokio_postgres::Error) -> Error {
    let message = describe_causes(error);
    let io_kind = error.source().and_then(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    let is_network =
        io_kind.is_some_and(|kind| !matches!(kind, io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput));
    let kind = if message.starts_with("authentication error") || message.ends_with("password missing") {
        ErrorKind::Unauthenticated
    } else if error.is_closed() || is_network {
        ErrorKind::Unavailable
    } else if message.contains("TLS handshake") {
        ErrorKind::Config
    } else {
        ErrorKind::Source
    };
    Error::new(kind, message)
}
