//! `tarn table`.

mod show;
mod upload;

use std::path::PathBuf;

use clap::Subcommand;
use futures::StreamExt;
use tarn_client::Client;
use tarn_proto::{
    AlterAssetRequest, Alteration, AssetChange, AssetKind, CreateVirtualTableRequest, DeleteAssetRequest,
    GetTableRequest, ManagedTable, PreviewTableRequest, UpdateVirtualTableRequest, WriteMode,
    WriteTableRequest,
};

use self::upload::Mode;
pub use self::upload::{FileFlags, name_from, with_progress};
use super::{
    args::{Etag, Limit, managed_name, managed_schema},
    masks::{mask_of, paths_of},
};
use crate::{
    Format,
    failure::Result,
    output::{note, rows, text::printable},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Make a table of a CSV, JSON Lines or Parquet file. It fails if the table exists
    Register {
        file: PathBuf,
        /// NAME, SCHEMA.NAME or CATALOG.SCHEMA.NAME [default: the file's name, in General.default]
        name: Option<String>,
        /// What the table holds
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
        #[command(flatten)]
        flags: FileFlags,
    },
    /// Write a file's rows to a table, as one new version
    Write {
        name: String,
        file: PathBuf,
        /// What happens to the rows that the table has
        #[arg(long, value_enum)]
        mode: Mode,
        /// A column that tells rows apart, for upsert and delete. Repeatable
        #[arg(long = "key", value_name = "COLUMN")]
        keys: Vec<String>,
        /// What the table holds [default: as it was]
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
        #[command(flatten)]
        flags: FileFlags,
    },
    /// Save a query as a virtual table
    Create {
        name: String,
        /// The query, in which short names are in the table's own schema
        #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
        sql: String,
        /// What the table holds
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Change a virtual table's query or comment
    Update {
        name: String,
        /// The new query
        #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
        sql: Option<String>,
        /// The new comment
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
        #[command(flatten)]
        etag: Etag,
    },
    /// List physical and virtual tables
    List {
        /// SCHEMA or CATALOG.SCHEMA [default: those of every managed catalog]
        schema: Option<String>,
    },
    /// Show a table, its columns, and the flows that write and read it
    Get { name: String },
    /// Show a table's first rows
    Preview {
        name: String,
        /// As it was in this version [default: the newest]
        #[arg(long, value_name = "N")]
        version: Option<i64>,
        /// How many rows [default: 100]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: Option<u32>,
    },
    /// List a table's versions, newest first
    History {
        name: String,
        #[command(flatten)]
        limit: Limit,
    },
    /// Give a table another name in its schema. Its files stay where they are
    Rename { name: String, new_name: String },
    /// Delete a table with its files. If flows or virtual tables read it, they are named and nothing is deleted
    Delete {
        name: String,
        /// Delete it even so
        #[arg(long)]
        force: bool,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let named = |text: &str| managed_name(client, text, AssetKind::Table);
    match verb {
        Verb::Register { file, name, comment, flags } => {
            let name = match name {
                Some(name) => named(&name)?,
                None => managed_schema(client, None)?.asset(AssetKind::Table, upload::name_from(&file)?),
            };
            let request = WriteTableRequest {
                name: name.to_string(),
                mode: WriteMode::ErrorIfExists.into(),
                comment: comment.unwrap_or_default(),
                ..WriteTableRequest::default()
            };
            upload::run(client, request, &file, &flags, format).await
        }
        Verb::Write { name, file, mode, keys, comment, flags } => {
            let request = WriteTableRequest {
                name: named(&name)?.to_string(),
                mode: WriteMode::from(mode).into(),
                key_columns: keys,
                comment: comment.unwrap_or_default(),
                ..WriteTableRequest::default()
            };
            upload::run(client, request, &file, &flags, format).await
        }
        Verb::Create { name, sql, comment } => {
            let name = named(&name)?;
            let table =
                Some(ManagedTable { sql, comment: comment.unwrap_or_default(), ..ManagedTable::default() });
            let request =
                CreateVirtualTableRequest { parent: name.schema.to_string(), table_id: name.name, table };
            format.one(client.tables().create_virtual_table(request).await?.get_ref())
        }
        Verb::Update { name, sql, comment, etag } => {
            let given = [("sql", sql.is_some()), ("comment", comment.is_some())];
            let update_mask = Some(mask_of(paths_of(&given))?);
            let table = Some(ManagedTable {
                name: named(&name)?.to_string(),
                sql: sql.unwrap_or_default(),
                comment: comment.unwrap_or_default(),
                etag: etag.text(),
                ..ManagedTable::default()
            });
            let request = UpdateVirtualTableRequest { table, update_mask };
            format.one(client.tables().update_virtual_table(request).await?.get_ref())
        }
        Verb::List { schema } => {
            let parent = match schema.as_deref() {
                None => client.metalake_name(),
                schema => managed_schema(client, schema)?.to_string(),
            };
            format.list(client.list_tables(&parent)).await
        }
        Verb::Get { name } => format.one(&get(client, named(&name)?.to_string()).await?),
        Verb::Preview { name, version, limit } => {
            let request = PreviewTableRequest {
                name: named(&name)?.to_string(),
                version,
                max_rows: limit.unwrap_or(0),
            };
            let preview = client.tables().preview_table(request).await?.into_inner();
            rows::print(&preview.columns, &preview.rows, format)?;
            if preview.truncated {
                note(format!("These are the first {} rows. `tarn sql` reads the rest.", preview.rows.len()));
            }
            Ok(())
        }
        Verb::History { name, limit } => {
            format.list(client.list_table_versions(&named(&name)?.to_string()).take(limit.count())).await
        }
        Verb::Rename { name, new_name } => {
            let table = get(client, named(&name)?.to_string()).await?;
            let changes = vec![AssetChange { change: Some(Alteration::Rename(new_name)) }];
            let renamed =
                client.assets().alter_asset(AlterAssetRequest { name: table.name, changes }).await?;
            format.one(&get(client, renamed.into_inner().name).await?)
        }
        Verb::Delete { name, force } => {
            // AssetService would also drop a table in an outside source, which GetTable refuses to find.
            let table = get(client, named(&name)?.to_string()).await?;
            if force && !table.consumer_flows.is_empty() {
                note(format!(
                    "warning: flows read this table: {}",
                    printable(&show::full_names(&table.consumer_flows))
                ));
            }
            client.assets().delete_asset(DeleteAssetRequest { name: table.name.clone(), force }).await?;
            format.deleted("table", &show::full_name(&table.name))
        }
    }
}

async fn get(client: &Client, name: String) -> Result<ManagedTable> {
    Ok(client.tables().get_table(GetTableRequest { name }).await?.into_inner())
}
