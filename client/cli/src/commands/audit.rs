//! `tarn audit`. Users' scripts depend on the exported fields: add to them, but never rename one.

use std::io::{self, BufWriter, Write};

use clap::{Args, Subcommand, ValueEnum};
use futures::{StreamExt, TryStreamExt};
use prost_types::Timestamp;
use serde_json::{Map, Value};
use tarn_client::{Client, Items};
use tarn_proto::{AuditEntry, AuditFilter, AuditOutcome};

use super::{args::Limit, history::parse_time, securable};
use crate::{
    Format,
    failure::Result,
    output::{
        Show,
        text::{self, printable, word},
    },
};

const COLUMNS: [&str; 9] =
    ["sequence", "time", "actor", "action", "object", "outcome", "reason", "detail", "metalake_id"];

/// With any of these first, a spreadsheet takes a cell for a formula.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Subcommand)]
pub enum Verb {
    /// List changes and denials, newest first
    List {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        limit: Limit,
    },
    /// Write entries as JSON Lines or CSV, oldest first
    Export {
        #[command(flatten)]
        selection: Selection,
        /// The form to write them in
        #[arg(long, value_enum, default_value = "jsonl")]
        format: FileFormat,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FileFormat {
    Jsonl,
    Csv,
}

#[derive(Clone, Copy, ValueEnum)]
enum Outcome {
    Succeeded,
    Denied,
    Failed,
    Unauthenticated,
}

#[derive(Args)]
pub struct Selection {
    /// Only what this user did or tried
    #[arg(long, value_name = "USER")]
    actor: Option<String>,
    /// Only this method, such as DeleteCatalog
    #[arg(long, value_name = "METHOD")]
    action: Option<String>,
    /// Only this object and what is beneath it: a dotted name, KIND:NAME or a resource name
    #[arg(long)]
    object: Option<String>,
    /// Only what ended this way. Failed authentications belong to no metalake, and need --all
    #[arg(long, value_enum)]
    outcome: Option<Outcome>,
    /// From this time: 2026-01-31T09:30:00Z, 2026-01-31 (UTC), or 2h for that long ago
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// For the administrator: every metalake, deleted ones too, and entries that belong to none
    #[arg(long)]
    all: bool,
}

impl Selection {
    async fn entries(self, client: &Client, from_start: bool) -> Result<Items<AuditEntry>> {
        let object = match &self.object {
            Some(text) => securable::resource_name(client, text).await?,
            None => String::new(),
        };
        let outcome = match self.outcome {
            None => AuditOutcome::Unspecified,
            Some(Outcome::Succeeded) => AuditOutcome::Succeeded,
            Some(Outcome::Denied) => AuditOutcome::Denied,
            Some(Outcome::Failed) => AuditOutcome::Failed,
            Some(Outcome::Unauthenticated) => AuditOutcome::Unauthenticated,
        };
        let filter = AuditFilter {
            actor: self.actor.unwrap_or_default(),
            action: self.action.unwrap_or_default(),
            object,
            outcome: outcome.into(),
            start_time: self.since,
            end_time: self.until,
        };
        let parent = if self.all { String::new() } else { client.metalake_name() };
        Ok(client.list_audit_entries(&parent, filter, from_start))
    }
}

impl Show for AuditEntry {
    const HEADER: &'static [&'static str] = &["TIME", "ACTOR", "ACTION", "OUTCOME", "OBJECT", "DETAIL"];

    fn row(&self) -> Vec<String> {
        vec![
            text::time(self.entry_time),
            self.actor.clone(),
            self.action.clone(),
            word(self.outcome()),
            self.object.clone(),
            if self.detail.is_empty() { self.reason.clone() } else { self.detail.clone() },
        ]
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List { selection, limit } => {
            let entries = selection.entries(client, false).await?;
            format.list(entries.take(limit.count()).boxed()).await
        }
        Verb::Export { selection, format } => export(selection.entries(client, true).await?, format).await,
    }
}

async fn export(mut entries: Items<AuditEntry>, format: FileFormat) -> Result {
    // Asked first, so that a refusal leaves no header that looks like an empty log.
    let mut next = entries.try_next().await?;
    let mut out = BufWriter::new(io::stdout());
    if format == FileFormat::Csv {
        write!(out, "{}\r\n", COLUMNS.join(","))?;
    }
    while let Some(entry) = next {
        match format {
            FileFormat::Jsonl => writeln!(out, "{}", json_record(entry))?,
            FileFormat::Csv => write!(out, "{}\r\n", cells(entry).map(|cell| csv_cell(&cell)).join(","))?,
        }
        next = entries.try_next().await?;
    }
    Ok(out.flush()?)
}

/// One for each of [`COLUMNS`].
fn cells(entry: AuditEntry) -> [String; 9] {
    let (time, outcome) = (text::exact_time(entry.entry_time), word(entry.outcome()));
    let AuditEntry { sequence, actor, action, object, reason, detail, metalake_id, .. } = entry;
    [sequence.to_string(), time, actor, action, object, outcome, reason, detail, metalake_id]
}

fn json_record(entry: AuditEntry) -> Value {
    let sequence = entry.sequence;
    let fields = COLUMNS.into_iter().map(String::from).zip(cells(entry).map(Value::String));
    let mut record: Map<String, Value> = fields.collect();
    record.insert("sequence".into(), sequence.into());
    Value::Object(record)
}

/// Some spreadsheets split at semicolons whatever the quotes say, so what follows one is guarded too.
fn csv_cell(text: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        if start.starts_with(FORMULA_STARTS) { format!("'{part}") } else { part.to_owned() }
    };
    let parts: Vec<String> = printable(text).split(';').map(guard).collect();
    format!("\"{}\"", parts.join(";").replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::csv_cell;

    #[test]
    fn no_cell_is_a_formula_or_breaks_its_row() {
        assert_eq!(csv_cell("=1+1"), r#""'=1+1""#);
        assert_eq!(csv_cell("\t@SUM(A1)"), r#""' @SUM(A1)""#);
        assert_eq!(csv_cell("a;-2; b"), r#""a;'-2; b""#);
        assert_eq!(csv_cell("say \"a,b\"\r\nx=1"), r#""say ""a,b""  x=1""#);
    }
}
