//! Databases, which are Tarn's schemas.

use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result};
use tarn_proto::Schema;

use crate::{pool::Session, quote};

const SYSTEM: &[&str] = &["information_schema", "mysql", "performance_schema", "sys"];

/// Whether a database or table could have this name. The server takes others for a faulty statement.
pub fn is_possible_name(name: &str) -> bool {
    (1..=64).contains(&name.chars().count()) && !name.ends_with(' ') && quote::fits_dictionary(name)
}

/// One page of the values of `column`, in the order of their bytes, which keeps apart those that
/// differ only in case. `source` is a table and its WHERE clause.
pub async fn page_of_names(
    session: &mut Session<'_>,
    column: &str,
    source: &str,
    page: &PageRequest,
) -> Result<Page<String>> {
    let after = quote::literal(page.token.as_deref().unwrap_or_default());
    let key = format!("CAST({column} AS BINARY)");
    let sql =
        format!("SELECT {column} FROM {source} AND {key} > {after} ORDER BY {key} LIMIT {}", page.size + 1);
    let names: Vec<String> = session.rows(&sql).await?.iter().map(|row| row.text(0)).collect();
    Ok(Page::of_sorted(names, page.size, String::clone))
}

async fn select(session: &mut Session<'_>, condition: &str) -> Result<Vec<Schema>> {
    let comment = if session.server.is_mariadb { "SCHEMA_COMMENT" } else { "''" };
    let rows = session
        .rows(&format!("SELECT SCHEMA_NAME, {comment} FROM information_schema.SCHEMATA WHERE {condition}"))
        .await?;
    Ok(rows
        .iter()
        .map(|row| Schema { path: vec![row.text(0)], comment: row.text(1), ..Schema::default() })
        .collect())
}

pub async fn list(session: &mut Session<'_>, page: &PageRequest) -> Result<Page<Schema>> {
    let mut schemas = select(session, "TRUE").await?;
    schemas.retain(|schema| !SYSTEM.contains(&schema.path.concat().as_str()));
    Ok(Page::of_all(schemas, page, |schema| schema.path.concat()))
}

pub async fn get(session: &mut Session<'_>, name: &str) -> Result<Schema> {
    let what = format!("schema {name}");
    if !is_possible_name(name) {
        return Err(Error::not_found(format!("{what} does not exist")));
    }
    let found = select(session, &format!("SCHEMA_NAME = {}", quote::literal(name))).await?;
    let server = session.server;
    match found.into_iter().find(|schema| server.same_name(&schema.path.concat(), name)) {
        Some(schema) => Ok(schema),
        None => Err(session
            .explain_absence(&format!("SHOW CREATE DATABASE {}", quote::identifier(name)), &what)
            .await),
    }
}

/// The name as the server spells it.
pub async fn resolve(session: &mut Session<'_>, name: &str) -> Result<String> {
    Ok(get(session, name).await?.path.concat())
}

/// As [`resolve`], for a call that changes the schema or what it holds.
pub async fn resolve_for_change(session: &mut Session<'_>, name: &str) -> Result<String> {
    let name = resolve(session, name).await?;
    if SYSTEM.contains(&name.as_str()) {
        return Err(Error::invalid(format!(
            "schema {name} is the server's own, and Tarn does not change it"
        )));
    }
    Ok(name)
}

pub async fn create(session: &mut Session<'_>, name: &str, schema: &Schema) -> Result<Schema> {
    if !schema.properties.is_empty() || !schema.storage_location.is_empty() {
        return Err(Error::invalid("a MySQL database has no properties and no location"));
    }
    let mut sql = format!("CREATE DATABASE {}", quote::identifier(name));
    if !schema.comment.is_empty() {
        if !session.server.is_mariadb {
            return Err(Error::invalid("a MySQL database cannot have a comment"));
        }
        sql += &format!(" COMMENT {}", quote::comment(&schema.comment)?);
    }
    session.change(&sql).await?;
    get(session, name).await
}

pub async fn remove(session: &mut Session<'_>, name: &str, cascade: bool) -> Result<()> {
    let name = resolve_for_change(session, name).await?;
    // DROP DATABASE always cascades.
    if !cascade {
        for (what, table, column) in [
            ("tables or views", "TABLES", "TABLE_SCHEMA"),
            ("routines", "ROUTINES", "ROUTINE_SCHEMA"),
            ("events", "EVENTS", "EVENT_SCHEMA"),
        ] {
            let sql = format!(
                "SELECT 1 FROM information_schema.{table} WHERE {} LIMIT 1",
                quote::is_exactly(column, &name)
            );
            if !session.rows(&sql).await?.is_empty() {
                return Err(Error::new(ErrorKind::NotEmpty, format!("schema {name} holds {what}")));
            }
        }
    }
    session.change(&format!("DROP DATABASE {}", quote::identifier(&name))).await
}
