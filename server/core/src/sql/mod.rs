//! SQL. The server decides what each name in a query means and who may read it. The worker is handed
//! those tables and can read no other.

mod beneath;
mod federated;
mod open;
mod query;
mod resolve;
mod trail;
mod virtual_tables;

pub(crate) use resolve::may_select;
use tarn_sql::{Dialect, MAX_SQL_BYTES, Runnable};
pub(crate) use trail::Trail;

use crate::{Code, Error, Result};

pub(crate) const DIALECT: Dialect = Dialect::DataFusion;
/// As a view's definition names it.
const DIALECT_NAME: &str = "datafusion";
const MAX_TABLES: usize = 256;

/// The parts of each name that a query reads, once. It must be a query that can be saved.
pub(crate) fn tables_named(text: &str) -> Result<Vec<Vec<String>>> {
    let mut names = Vec::new();
    for table in savable(text)?.tables {
        if !names.contains(&table.parts) {
            names.push(table.parts);
        }
    }
    Ok(names)
}

fn runnable(text: &str) -> Result<Runnable> {
    let problem = match tarn_sql::runnable(text) {
        Ok(query) if query.tables.len() <= MAX_TABLES => return Ok(query),
        Ok(_) => format!("a query may name at most {MAX_TABLES} tables"),
        Err(tarn_sql::Error::NotAQuery) if text.trim().is_empty() => "a query is required".to_owned(),
        Err(tarn_sql::Error::NotAQuery) => why_no_query(text).to_owned(),
        Err(tarn_sql::Error::TooLong) => format!("a query may be at most {} MiB long", MAX_SQL_BYTES >> 20),
        Err(error) => format!("the query cannot be read: {error}"),
    };
    Err(Error::invalid("sql", problem))
}

fn why_no_query(text: &str) -> &'static str {
    let verb = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    let has_more =
        text.trim_end_matches(|letter: char| letter == ';' || letter.is_whitespace()).contains(';');
    match verb.as_str() {
        "show" | "describe" | "desc" => {
            "there is no SHOW or DESCRIBE; `tarn table list` lists tables, and `tarn table get` shows one's columns"
        }
        "select" | "with" | "values" if has_more => "give one query at a time",
        _ => "SQL is read-only: give one SELECT or VALUES, or a plain EXPLAIN of one",
    }
}

fn savable(text: &str) -> Result<Runnable> {
    let query = runnable(text)?;
    if query.is_explain {
        return Err(Error::invalid("sql", "EXPLAIN can be run, but not saved"));
    }
    Ok(query)
}

fn timed_out(limit: std::time::Duration) -> Error {
    let message = format!(
        "the query took longer than {} seconds, which is the server's --sql-timeout-seconds",
        limit.as_secs()
    );
    Error::new(Code::DeadlineExceeded, "TIMED_OUT", message)
}
