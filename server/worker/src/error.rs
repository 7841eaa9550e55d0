//! Why a command failed, found under the layers that libraries wrap around a cause.

use std::{error::Error as StdError, io, iter::successors, sync::Arc};

use deltalake::{
    DeltaTableError, arrow::error::ArrowError, datafusion::error::DataFusionError,
    kernel::transaction::TransactionError, parquet::errors::ParquetError,
};
pub use tarn_worker_api::FailureKind;
use tokio::task::JoinError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: FailureKind,
    pub message: String,
    /// The end of what a script printed.
    pub log: String,
}

impl Error {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), log: String::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Invalid, message)
    }

    /// The message is for the server's log, not for the caller.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Unspecified, message)
    }

    fn out_of_memory() -> Self {
        Self::new(
            FailureKind::Exhausted,
            "this needs more memory, or more disk to spill to, than one job may use; \
             work on fewer rows, or raise the server's --sql-memory-mib",
        )
    }

    fn conflict() -> Self {
        Self::new(FailureKind::Conflict, "another write to the table came first; try again")
    }
}

type Cause = dyn StdError + 'static;

/// As `source`, which passes over what these two hold.
fn beneath(error: &Cause) -> Option<&Cause> {
    if let Some(shared) = error.downcast_ref::<Arc<DataFusionError>>() {
        let inner: &DataFusionError = shared;
        return Some(inner);
    }
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

fn layers(error: &Cause) -> impl Iterator<Item = &Cause> {
    successors(Some(error), |&layer| beneath(layer))
}

/// What decides the matter however it is wrapped.
fn decisive(layer: &Cause) -> Option<Error> {
    if let Some(own) = layer.downcast_ref::<Error>() {
        return Some(own.clone());
    }
    let error = layer.downcast_ref::<io::Error>()?;
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
        .then(|| Error::new(FailureKind::Exhausted, format!("a disk of the worker's is full: {error}")))
}

fn of_datafusion(error: &DataFusionError) -> Option<Error> {
    Some(match error {
        DataFusionError::ResourcesExhausted(_) => Error::out_of_memory(),
        DataFusionError::Internal(message) => Error::internal(message),
        DataFusionError::Plan(message) | DataFusionError::Execution(message) => Error::invalid(message),
        DataFusionError::NotImplemented(message) => Error::invalid(format!("not supported: {message}")),
        _ => return None,
    })
}

fn of_delta(error: &DeltaTableError) -> Option<Error> {
    Some(match error {
        DeltaTableError::NotATable(_) | DeltaTableError::InvalidVersion(_) => {
            Error::new(FailureKind::NotFound, error.to_string())
        }
        DeltaTableError::VersionAlreadyExists(_)
        | DeltaTableError::Transaction {
            source: TransactionError::CommitConflict(_) | TransactionError::MaxCommitAttempts(_),
        } => Error::conflict(),
        DeltaTableError::Generic(text) => of_text(text),
        _ => return None,
    })
}

fn of_store(error: &object_store::Error) -> Error {
    let kind = match error {
        object_store::Error::NotFound { .. } => FailureKind::NotFound,
        object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. } => {
            FailureKind::Conflict
        }
        _ => FailureKind::Storage,
    };
    Error::new(kind, error.to_string())
}

fn of_io(error: &io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => FailureKind::Invalid,
        io::ErrorKind::NotFound => FailureKind::NotFound,
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => FailureKind::Storage,
        io::ErrorKind::OutOfMemory | io::ErrorKind::FileTooLarge => FailureKind::Exhausted,
        _ => FailureKind::Unspecified,
    };
    Error::new(kind, error.to_string())
}

/// Delta keeps only the text of most errors that pass through it.
fn of_text(mut text: &str) -> Error {
    const WRAPPERS: [&str; 4] =
        ["External error: ", "Execution error: ", "Arrow error: ", "Generic DeltaTable error: "];
    while let Some(rest) = WRAPPERS.iter().find_map(|wrapper| text.strip_prefix(*wrapper)) {
        text = rest;
    }
    if text.starts_with("Resources exhausted") {
        Error::out_of_memory()
    } else if text.starts_with("Error interacting with object store")
        || text.starts_with("Object Store error")
    {
        Error::new(FailureKind::Storage, text)
    } else {
        Error::invalid(text)
    }
}

/// Gives nothing for a layer that only wraps another.
fn telling(layer: &Cause) -> Option<Error> {
    if let Some(error) = layer.downcast_ref::<DataFusionError>() {
        of_datafusion(error)
    } else if let Some(error) = layer.downcast_ref::<DeltaTableError>() {
        of_delta(error)
    } else if let Some(error) = layer.downcast_ref::<object_store::Error>() {
        Some(of_store(error))
    } else if let Some(error) = layer.downcast_ref::<io::Error>() {
        let wraps_store = error.get_ref().is_some_and(|inner| inner.is::<object_store::Error>());
        (!wraps_store).then(|| of_io(error))
    } else if let Some(ArrowError::MemoryError(_)) = layer.downcast_ref::<ArrowError>() {
        Some(Error::out_of_memory())
    } else {
        layer.downcast_ref::<JoinError>().map(|error| Error::internal(error.to_string()))
    }
}

fn explain(error: &Cause) -> Error {
    let found = layers(error).find_map(decisive).or_else(|| layers(error).find_map(telling));
    found.unwrap_or_else(|| of_text(&layers(error).last().unwrap_or(error).to_string()))
}

macro_rules! explained {
    ($($library:ty),*) => {$(
        impl From<$library> for Error {
            fn from(error: $library) -> Self {
                explain(&error)
            }
        }
    )*};
}

explained!(
    DataFusionError,
    DeltaTableError,
    deltalake::kernel::Error,
    ArrowError,
    ParquetError,
    object_store::Error,
    io::Error,
    JoinError
);

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(error: impl Into<Error>) -> (FailureKind, String) {
        let error = error.into();
        (error.kind, error.message)
    }

    #[test]
    fn an_error_of_ours_comes_back_out_of_any_wrapping() {
        let own = || Error::new(FailureKind::TimedOut, "too slow");
        let expected = told(own());
        let shared = DataFusionError::Shared(Arc::new(own().into())).context("while joining");
        assert_eq!(told(shared), expected);
        assert_eq!(told(DeltaTableError::from(ArrowError::from(own()))), expected);
        assert_eq!(told(ParquetError::External(Box::new(io::Error::other(own())))), expected);
    }

    #[test]
    fn a_cause_keeps_its_meaning_when_delta_turns_it_into_text() {
        let through_delta = |error: DataFusionError| told(DeltaTableError::from(error));
        assert_eq!(through_delta(Error::invalid("id is null").into()), told(Error::invalid("id is null")));
        let exhausted = DataFusionError::ResourcesExhausted("HashJoinInput".into());
        assert_eq!(through_delta(exhausted), told(Error::out_of_memory()));
    }

    #[test]
    fn the_rows_the_storage_and_the_disk_are_told_apart() {
        let divided = told(DataFusionError::from(ArrowError::DivideByZero));
        assert_eq!(divided, (FailureKind::Invalid, "Divide by zero error".into()));
        let store = |kind: io::ErrorKind| {
            let source = Box::new(io::Error::from(kind));
            told(DataFusionError::from(object_store::Error::Generic { store: "S3", source })).0
        };
        assert_eq!(store(io::ErrorKind::ConnectionRefused), FailureKind::Storage);
        assert_eq!(store(io::ErrorKind::StorageFull), FailureKind::Exhausted);
    }
}
