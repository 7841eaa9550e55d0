use tarn_connector::ErrorKind;
use tarn_proto::names::NameError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The gRPC codes that Tarn answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument,
    NotFound,
    AlreadyExists,
    FailedPrecondition,
    Aborted,
    Unauthenticated,
    PermissionDenied,
    ResourceExhausted,
    Unimplemented,
    Unavailable,
    DeadlineExceeded,
    /// The message is for the log, not for the caller.
    Internal,
}

/// What is wrong with one field of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub field: String,
    pub description: String,
}

impl Violation {
    pub fn new(field: impl Into<String>, description: impl Into<String>) -> Self {
        Self { field: field.into(), description: description.into() }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// A stable word for programs to match on.
    pub reason: &'static str,
    pub message: String,
    pub violations: Vec<Violation>,
}

impl Error {
    pub fn new(code: Code, reason: &'static str, message: impl Into<String>) -> Self {
        Self { code, reason, message: message.into(), violations: Vec::new() }
    }

    pub(crate) fn invalid(field: impl Into<String>, description: impl Into<String>) -> Self {
        Self::violating(vec![Violation::new(field, description)])
    }

    pub(crate) fn violating(violations: Vec<Violation>) -> Self {
        let descriptions: Vec<&str> = violations.iter().take(10).map(|it| it.description.as_str()).collect();
        let message = descriptions.join("; ");
        Self { code: Code::InvalidArgument, reason: "INVALID_ARGUMENT", message, violations }
    }

    /// Fails if there are any.
    pub(crate) fn check(violations: Vec<Violation>) -> Result<()> {
        if violations.is_empty() { Ok(()) } else { Err(Self::violating(violations)) }
    }

    /// Puts the fields that were named under `parent`.
    pub(crate) fn within(mut self, parent: &str) -> Self {
        self.violations.iter_mut().for_each(|it| it.field = format!("{parent}.{}", it.field));
        self
    }

    pub(crate) fn not_found(kind: &str, name: &str) -> Self {
        Self::absent(&format!("{kind} {name}"))
    }

    /// `what` is such as `table shop.sales.orders`, here and in [`Self::stale`].
    pub(crate) fn absent(what: &str) -> Self {
        Self::missing(format!("{what} does not exist"))
    }

    pub(crate) fn missing(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, "NOT_FOUND", message)
    }

    pub(crate) fn taken(message: impl Into<String>) -> Self {
        Self::new(Code::AlreadyExists, "ALREADY_EXISTS", message)
    }

    /// For an etag that does not match.
    pub(crate) fn stale(what: &str) -> Self {
        Self::new(
            Code::Aborted,
            "ETAG_MISMATCH",
            format!("{what} has changed since it was read; read it again"),
        )
    }

    pub(crate) fn refused(reason: &'static str, message: impl Into<String>) -> Self {
        Self::new(Code::FailedPrecondition, reason, message)
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::Internal, "INTERNAL", message)
    }

    /// Whether the store's server or disk failed, which says nothing of what was asked.
    pub fn is_of_store(&self) -> bool {
        matches!(self.reason, "STORE_UNAVAILABLE" | "STORE_FULL")
    }

    /// Whether the server or its store failed, so that trying the next item or blaming this one is of no use.
    pub(crate) fn is_of_server(&self) -> bool {
        self.code == Code::Internal || self.is_of_store()
    }

    pub(crate) fn stopping() -> Self {
        Self::new(Code::Unavailable, "SERVER_STOPPING", "the server is shutting down; try again")
    }
}

impl From<NameError> for Error {
    fn from(error: NameError) -> Self {
        Self::new(Code::InvalidArgument, "INVALID_NAME", error.to_string())
    }
}

impl From<tarn_store::Error> for Error {
    fn from(error: tarn_store::Error) -> Self {
        match error {
            tarn_store::Error::Fault(tarn_store::Fault::Full(_)) => {
                Self::new(Code::ResourceExhausted, "STORE_FULL", error.to_string())
            }
            tarn_store::Error::Connect(_) | tarn_store::Error::Fault(_) => {
                Self::new(Code::Unavailable, "STORE_UNAVAILABLE", error.to_string())
            }
            tarn_store::Error::KeyChanged => {
                Self::new(Code::Unavailable, "WRONG_MASTER_KEY", error.to_string())
            }
            _ => Self::internal(error.to_string()),
        }
    }
}

impl From<prost::DecodeError> for Error {
    fn from(error: prost::DecodeError) -> Self {
        Self::internal(format!("the store is damaged: {error}"))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error.to_string())
    }
}

impl From<tarn_connector::Error> for Error {
    fn from(error: tarn_connector::Error) -> Self {
        let (code, reason) = match error.kind {
            ErrorKind::NotFound => (Code::NotFound, "NOT_FOUND"),
            ErrorKind::AlreadyExists => (Code::AlreadyExists, "ALREADY_EXISTS"),
            ErrorKind::NotEmpty => (Code::FailedPrecondition, "NOT_EMPTY"),
            ErrorKind::Conflict => (Code::Aborted, "SOURCE_CONFLICT"),
            ErrorKind::Invalid => (Code::InvalidArgument, "INVALID_ARGUMENT"),
            ErrorKind::Config => (Code::FailedPrecondition, "SOURCE_MISCONFIGURED"),
            // Not UNAUTHENTICATED, which would blame the caller's own token.
            ErrorKind::Unauthenticated => (Code::FailedPrecondition, "SOURCE_UNAUTHENTICATED"),
            ErrorKind::Denied => (Code::PermissionDenied, "SOURCE_DENIED"),
            ErrorKind::Unsupported => (Code::Unimplemented, "UNSUPPORTED"),
            ErrorKind::Throttled => (Code::ResourceExhausted, "SOURCE_THROTTLED"),
            ErrorKind::Unavailable => (Code::Unavailable, "SOURCE_UNAVAILABLE"),
            ErrorKind::TimedOut => (Code::DeadlineExceeded, "SOURCE_TIMED_OUT"),
            ErrorKind::Source => (Code::Unavailable, "SOURCE_FAILED"),
        };
        Self::new(code, reason, error.message)
    }
}
