//! Stands in for core's error, so that the files of its parsers compile without the rest of it.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl Error {
    pub fn invalid(_field: &str, description: impl Into<String>) -> Self {
        Self(description.into())
    }

    pub fn from_source(message: String) -> Self {
        Self(message)
    }

    pub fn internal(message: String) -> Self {
        panic!("input caused an internal error: {message}")
    }
}
