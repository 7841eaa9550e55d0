//! Lets one query serve both a get and a page of a listing, so that the two always agree.

use tarn_connector::{PageRequest, Result};

use crate::pool::{Record, Transaction};

/// Which rows a query gives.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Named(&'a str),
    /// One more than `size`, to learn whether others follow.
    After {
        name: &'a str,
        size: usize,
    },
}

impl<'a> Wanted<'a> {
    pub fn page(request: &'a PageRequest) -> Self {
        Self::After { name: request.token.as_deref().unwrap_or_default(), size: request.size }
    }

    /// Runs a query that picks names with `{compare} $1` and ends them with `LIMIT $2`. `$3` is `parent`.
    pub async fn fetch(self, transaction: &Transaction, sql: &str, parent: &str) -> Result<Vec<Record>> {
        let (compare, name, limit) = match self {
            Self::Named(name) => ("=", name, 1),
            Self::After { name, size } => (">", name, size.saturating_add(1)),
        };
        let (sql, limit) = (sql.replace("{compare}", compare), limit.to_string());
        transaction.query(&sql, &[name, limit.as_str(), parent]).await
    }
}
