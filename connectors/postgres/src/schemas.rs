//! Reads and drops schemas.

use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result};
use tarn_proto::Schema;

use crate::{
    pool::{Record, Transaction},
    quote,
    wanted::Wanted,
};

const SCHEMAS: &str = include_str!("queries/schemas.sql");
const OUTSIDE_DEPENDENTS: &str = include_str!("queries/outside_dependents.sql");

fn read(record: &Record) -> Result<Schema> {
    Ok(Schema {
        path: vec![record.text("name")?],
        native_id: record.text("id")?,
        owner: record.text("owner")?,
        comment: record.text("comment")?,
        ..Schema::default()
    })
}

pub async fn list(transaction: &Transaction, page: &PageRequest) -> Result<Page<Schema>> {
    let records = Wanted::page(page).fetch(transaction, SCHEMAS, "").await?;
    let schemas = records.iter().map(read).collect::<Result<Vec<_>>>()?;
    Ok(Page::of_sorted(schemas, page.size, |schema| schema.path.concat()))
}

pub async fn get(transaction: &Transaction, name: &str) -> Result<Schema> {
    let records = Wanted::Named(name).fetch(transaction, SCHEMAS, "").await?;
    read(records.first().ok_or_else(|| Error::not_found(format!("schema {name} does not exist")))?)
}

pub async fn remove(transaction: &Transaction, name: &str, cascade: bool) -> Result<()> {
    let schema = get(transaction, name).await?;
    if cascade {
        // CASCADE would also take views, keys and columns from schemas that the caller never named.
        let records = transaction.query(OUTSIDE_DEPENDENTS, &[schema.native_id.as_str()]).await?;
        let dependents =
            records.iter().map(|record| record.text("description")).collect::<Result<Vec<_>>>()?;
        if !dependents.is_empty() {
            let message = format!("objects outside schema {name} depend on it: {}", dependents.join("; "));
            return Err(Error::new(ErrorKind::NotEmpty, message));
        }
    }
    let statement =
        format!("DROP SCHEMA {} {}", quote::name(name)?, if cascade { "CASCADE" } else { "RESTRICT" });
    transaction.execute(&[statement]).await
}
