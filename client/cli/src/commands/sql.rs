//! `tarn sql`.

mod render;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use futures::TryStreamExt;
use serde_json::json;
use tarn_client::Client;
use tarn_proto::{AssetKind, CreateVirtualTableRequest, ManagedTable, QueryRequest, QuerySummary};

use self::render::{Renderer, RowFormat};
use super::{
    args::{managed_name, managed_schema},
    flow::save_query,
};
use crate::{
    Failure, Format, config,
    failure::{Result, ignore_closed_output},
    output::{
        destination::Destination,
        note, print,
        text::{counted, printable},
    },
};

/// A table is laid out only when all of it has arrived, and nobody scrolls through more.
const ROWS_ON_A_TERMINAL: u64 = 1000;
const RUNNING: [&str; 5] = ["row_format", "out", "max_rows", "verbatim", "schema"];

#[derive(Args)]
pub struct Arguments {
    /// One SELECT, VALUES or EXPLAIN
    #[arg(required_unless_present = "file", conflicts_with = "file", allow_hyphen_values = true)]
    query: Option<String>,
    /// Read the query from a file
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Where short names are looked up [default: General.default]
    #[arg(long, value_name = "SCHEMA")]
    schema: Option<String>,
    /// How to write the rows [default: what the ending of --out says, or else --output]
    #[arg(long = "format", value_enum, value_name = "FORMAT")]
    row_format: Option<RowFormat>,
    /// Write the rows to a file, which is replaced only if the query succeeds
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Cut the result after this many rows [default: the server's limit, or 1000 for a table on a terminal]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_rows: Option<u64>,
    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    /// Save the query as a virtual table instead of running it
    #[arg(long, value_name = "NAME", conflicts_with_all = RUNNING, conflicts_with = "save_as_flow")]
    save_as_table: Option<String>,
    /// Save the query as a flow instead of running it
    #[arg(long, value_name = "NAME", conflicts_with_all = RUNNING)]
    save_as_flow: Option<String>,
}

pub async fn run(given: Arguments, client: &Client, format: Format) -> Result {
    let sql = match &given.file {
        Some(path) => config::read_text(path)?.trim_start_matches('\u{feff}').to_owned(),
        None => given.query.clone().unwrap_or_default(),
    };
    if let Some(name) = &given.save_as_table {
        return save_as_table(client, name, sql, format).await;
    }
    if let Some(name) = &given.save_as_flow {
        let flow = save_query(client, name, &sql).await?;
        return match format {
            Format::Table => {
                let name = printable(name);
                print(format!("Saved flow {name}."))?;
                note(format!(
                    "It stores no rows yet. Add a node such as {{id: out, inputs: [query], write: TABLE}} to \
                     `tarn flow get {name} --yaml`, and save that with `tarn flow update {name} FILE`."
                ));
                Ok(())
            }
            _ => format.message(&flow),
        };
    }
    // Dying of the signal would leave the unfinished file behind.
    tokio::select! {
        shown = show(&given, sql, client, format) => shown,
        Ok(()) = tokio::signal::ctrl_c(), if given.out.is_some() => Err(Failure::failed("the query was cancelled")),
    }
}

async fn save_as_table(client: &Client, name: &str, sql: String, format: Format) -> Result {
    let name = managed_name(client, name, AssetKind::View)?;
    let request = CreateVirtualTableRequest {
        parent: name.schema.to_string(),
        table_id: name.name.clone(),
        table: Some(ManagedTable { sql, ..ManagedTable::default() }),
    };
    let table = client.tables().create_virtual_table(request).await?.into_inner();
    match format {
        Format::Table => print(format!("Saved virtual table {}.", printable(&name.full_name()))),
        _ => format.message(&table),
    }
}

fn row_format(given: &Arguments, format: Format) -> Result<RowFormat> {
    let by_ending = |path: &Path| {
        let ending = path.extension().unwrap_or_default().to_string_lossy();
        RowFormat::from_str(&ending, true).map_err(|_| {
            Failure::usage("end --out in .csv, .json, .jsonl, .yaml or .parquet, or say which with --format")
        })
    };
    match (given.row_format, &given.out, format) {
        (Some(chosen), ..) => Ok(chosen),
        (None, Some(path), _) => by_ending(path),
        (None, None, Format::Table) => Ok(RowFormat::Table),
        (None, None, Format::Json) => Ok(RowFormat::Json),
        (None, None, Format::Yaml) => Ok(RowFormat::Yaml),
    }
}

async fn show(given: &Arguments, sql: String, client: &Client, format: Format) -> Result {
    let row_format = row_format(given, format)?;
    let mut out = Destination::open(given.out.as_deref())?;
    if out.is_terminal() && row_format == RowFormat::Parquet {
        return Err(Failure::usage("Parquet is not for a terminal; name a file with --out"));
    }
    let is_for_reading = out.is_terminal() && row_format == RowFormat::Table;
    let max_rows = given.max_rows.unwrap_or(if is_for_reading { ROWS_ON_A_TERMINAL } else { 0 });
    let mut replies = client.query(QueryRequest {
        parent: client.metalake_name(),
        sql,
        default_schema: managed_schema(client, given.schema.as_deref())?.to_string(),
        format: row_format.on_the_wire().into(),
        max_rows,
        verbatim: given.verbatim,
    });
    let (mut renderer, mut summary) = (Renderer::new(row_format), QuerySummary::default());
    while let Some(reply) = replies.try_next().await? {
        summary = reply.summary.unwrap_or(summary);
        out.write(&renderer.take(reply))?;
    }
    ignore_closed_output(out.write(&renderer.finish()?).and_then(|()| out.finish()))?;
    if let Some(path) = &given.out {
        ignore_closed_output(report_file(path, summary, format))?;
    }
    verdict(summary, max_rows)
}

fn report_file(path: &Path, summary: QuerySummary, format: Format) -> Result {
    let (file, QuerySummary { row_count, truncated, .. }) = (path.display().to_string(), summary);
    if format != Format::Table {
        return format.value(&json!({"file": file, "row_count": row_count, "truncated": truncated}));
    }
    note(format!("Wrote {} to {}.", counted(row_count, "row"), printable(&file)));
    Ok(())
}

fn verdict(summary: QuerySummary, max_rows: u64) -> Result {
    if summary.escaped_count > 0 {
        note(format!(
            "note: put an apostrophe before {} that a spreadsheet would run; --verbatim leaves it out",
            counted(summary.escaped_count, "cell")
        ));
    }
    if !summary.truncated {
        return Ok(());
    }
    let limit = if summary.row_count == max_rows { "--max-rows" } else { "the server's --sql-max-rows" };
    let rows = counted(summary.row_count, "row");
    Err(Failure::Partial(format!("the result was cut after {rows}; add a LIMIT, or raise {limit}")))
}
