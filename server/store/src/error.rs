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
    #[error("the database failed: {0}")]
    Query(#[from] diesel::result::Error),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("a database call did not finish: {0}")]
    Interrupted(String),
}
