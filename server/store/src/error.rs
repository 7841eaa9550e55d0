use std::cell::RefCell;

use diesel::result::{DatabaseErrorKind, Error as QueryError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database URL is not usable: {0}")]
    Url(String),
    #[error("cannot open the database: {0}")]
    Connect(String),
    #[error(
        "the store needs a version of Tarn that knows format {needed}, and this one knows formats up to {known}. \
         Upgrade Tarn; the store was not changed"
    )]
    TooNew { needed: usize, known: usize },
    #[error("the store's master key has been changed; restart this server with the new one")]
    KeyChanged,
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("the database failed: {0}")]
    Query(QueryError),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("a database call did not finish: {0}")]
    Interrupted(String),
}

/// Trouble with the database's server or disk, which says nothing of the query that met it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the database's disk is full, so nothing can be changed until space is freed: {0}")]
    Full(String),
    #[error("the database cannot be written: {0}")]
    Unwritable(String),
}

thread_local! {
    /// The first fault of this thread's transaction. The work's own error may wrap or swallow it.
    static FIRST_FAULT: RefCell<Option<Fault>> = const { RefCell::new(None) };
}

pub(crate) fn count_error(kind: &'static str) {
    metrics::counter!("tarn_store_errors_total", "kind" => kind).increment(1);
}

impl Fault {
    fn of(error: &QueryError) -> Option<Self> {
        let QueryError::DatabaseError(kind, details) = error else { return None };
        let message = details.message().to_owned();
        if let Some(state) = details.sqlstate() {
            return match state.as_str() {
                "53100" => Some(Self::Full(message)),
                // A standby, as after a failover.
                "25006" => Some(Self::Unwritable(message)),
                // The session's idle timeout.
                "25P03" => Some(Self::Unavailable(message)),
                // The connection, resources, an operator's shutdown, and the server's own system.
                _ if matches!(state.class().as_str(), "08" | "53" | "57" | "58") => {
                    Some(Self::Unavailable(message))
                }
                _ => None,
            };
        }
        if *kind == DatabaseErrorKind::UnableToSendCommand {
            let is_lost = message == "connection closed" || message.ends_with("server");
            return (is_lost && !message.contains("encoding")).then_some(Self::Unavailable(message));
        }
        // Diesel does not pass on SQLite's codes, only their fixed texts.
        match message.as_str() {
            "database or disk is full" => Some(Self::Full(message)),
            // What a quota or a limit on file size gives, too.
            "disk I/O error" => Some(Self::Unwritable(format!("{message}; the disk may be full or failing"))),
            "attempt to write a readonly database" => Some(Self::Unwritable(message)),
            "database is locked" | "unable to open database file" => Some(Self::Unavailable(message)),
            _ => None,
        }
    }

    pub(crate) fn first() -> Option<Self> {
        FIRST_FAULT.with_borrow(Option::clone)
    }

    pub(crate) fn take_first() -> Option<Self> {
        FIRST_FAULT.take()
    }

    pub(crate) fn make_first(self) {
        FIRST_FAULT.set(Some(self));
    }

    pub(crate) fn count(&self) {
        count_error(if matches!(self, Self::Full(_)) { "full" } else { "unavailable" });
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        let Some(fault) = Fault::of(&error) else {
            count_error("other");
            return Self::Query(error);
        };
        if Fault::first().is_none() {
            fault.clone().make_first();
        }
        Self::Fault(fault)
    }
}
