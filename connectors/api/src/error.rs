use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to a source failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The source itself said that the object does not exist. Discovery removes assets on this
    /// word, so a proxy's 404 or a missing method must never be reported as it.
    NotFound,
    AlreadyExists,
    NotEmpty,
    /// Someone else changed the object meanwhile.
    Conflict,
    /// The request is wrong, whatever state the source is in.
    Invalid,
    /// The connection's settings cannot work, or Tarn's own policy forbids them.
    Config,
    /// The source refused the credentials.
    Unauthenticated,
    /// The credentials may not do this.
    Denied,
    Unsupported,
    Throttled,
    /// The source could not be reached, or failed in a way that may pass.
    Unavailable,
    TimedOut,
    /// The source failed, or sent what could not be understood. Trying again will not help.
    Source,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// How long the source asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn from_source(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Source, message)
    }

    /// Whether the same call may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Throttled | ErrorKind::Unavailable | ErrorKind::TimedOut)
    }
}

/// An error and its causes on one line. Libraries often keep the useful part in the last cause.
pub fn describe_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text.extend([": ", &cause]);
        }
    }
    text
}
