//! What one node does, and the rules for saying so.

use std::path::{Component, Path};

use tarn_connector::did_you_mean;
use tarn_proto::{FileFormat, FileOptions, FlowNodeKind, WriteMode, names};

use super::yaml::{Entry, FileEntry, PythonEntry, ReadEntry, WriteEntry, is_on, listed};
use crate::sql;

pub(super) const LONGEST_PATH: usize = 4096;
const LONGEST_NAME: usize = 1024;
const DEFAULT_SECONDS: u32 = 600;
const MOST_SECONDS: u32 = 24 * 3600;

const MODES: [(&str, WriteMode); 5] = [
    ("overwrite", WriteMode::Overwrite),
    ("append", WriteMode::Append),
    ("error", WriteMode::ErrorIfExists),
    ("upsert", WriteMode::Upsert),
    ("delete", WriteMode::Delete),
];

const FORMATS: [(&str, FileFormat); 3] =
    [("csv", FileFormat::Csv), ("jsonl", FileFormat::JsonLines), ("parquet", FileFormat::Parquet)];

/// A name as the YAML has it, which may leave out the flow's own catalog and schema.
pub(super) type Parts = Vec<String>;

pub(super) enum Action {
    Read {
        table: Parts,
        version: Option<i64>,
    },
    File(FileSource),
    Sql {
        text: String,
        /// The names in it that are not the node's inputs.
        tables: Vec<Parts>,
    },
    Python(Python),
    Write(Destination),
    Virtual {
        table: Parts,
        comment: String,
    },
}

pub(super) struct FileSource {
    pub fileset: Option<Parts>,
    pub path: String,
    pub options: FileOptions,
}

pub(super) struct Python {
    pub code: String,
    pub packages: Vec<String>,
    pub timeout_seconds: u32,
}

pub(super) struct Destination {
    pub table: Parts,
    pub mode: WriteMode,
    pub keys: Vec<String>,
    pub comment: String,
}

/// Ids match in any case, as the names in SQL do.
pub(super) fn is_same_id(left: &str, right: &str) -> bool {
    left.to_lowercase() == right.to_lowercase()
}

fn parts(text: &str) -> Result<Parts, String> {
    if text.len() > LONGEST_NAME || text.contains(char::is_control) {
        return Err(format!("a name has at most {LONGEST_NAME} bytes, and no control character"));
    }
    names::parse_full_name(text).map_err(|error| error.to_string())
}

fn choice<T: Copy>(key: &str, given: &str, known: &[(&str, T)]) -> Result<T, String> {
    let found = known.iter().find(|(word, _)| word.eq_ignore_ascii_case(given));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let hint = did_you_mean(given, known.iter().map(|(word, _)| *word));
        format!("there is no {key} `{given:.100}`. {hint}")
    })
}

fn read(entry: ReadEntry) -> Result<Action, String> {
    if entry.version.is_some_and(|version| version < 0) {
        return Err("`version` cannot be negative".into());
    }
    Ok(Action::Read { table: parts(&entry.table)?, version: entry.version })
}

fn file(entry: FileEntry) -> Result<Action, String> {
    let FileEntry { path, .. } = &entry;
    if path.is_empty() || path.len() > LONGEST_PATH || path.contains('\0') {
        return Err(format!("`path` must have from 1 to {LONGEST_PATH} bytes, and no NUL character"));
    }
    if path.contains("://") {
        return Err("`path` cannot be a URL; for a file in a bucket, name a `fileset` that holds it".into());
    }
    let stays_inside =
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if entry.fileset.is_some() && !stays_inside {
        return Err("a `path` in a fileset cannot start with `/` or hold `..`".into());
    }
    let format = entry.format.map(|word| choice("format", &word, &FORMATS)).transpose()?;
    let options = FileOptions {
        format: format.unwrap_or_default().into(),
        delimiter: entry.delimiter.unwrap_or_default(),
        skip_lines: entry.skip_lines,
        no_header: is_on(entry.no_header),
        encoding: entry.encoding.unwrap_or_default(),
        decimal_comma: is_on(entry.decimal_comma),
        column_types: entry.column_types.unwrap_or_default(),
        date_format: entry.date_format.unwrap_or_default(),
        pad_short_rows: is_on(entry.pad_short_rows),
        skip_last_rows: entry.skip_last_rows,
    };
    let fileset = entry.fileset.as_deref().map(parts).transpose()?;
    if fileset.as_ref().is_some_and(|parts| parts.len() < 3) {
        return Err("write `fileset` as CATALOG.SCHEMA.NAME".into());
    }
    Ok(Action::File(FileSource { fileset, path: entry.path, options }))
}

fn query(text: String, inputs: &[String]) -> Result<Action, String> {
    let mut tables = sql::tables_named(&text).map_err(|error| error.message)?;
    tables
        .retain(|parts| !matches!(parts.as_slice(), [name] if inputs.iter().any(|id| is_same_id(id, name))));
    Ok(Action::Sql { text, tables })
}

fn python(entry: PythonEntry) -> Result<Action, String> {
    let timeout_seconds = entry.timeout_seconds.unwrap_or(DEFAULT_SECONDS);
    if entry.code.trim().is_empty() {
        return Err("its `code` is empty".into());
    }
    if !(1..=MOST_SECONDS).contains(&timeout_seconds) {
        return Err(format!("`timeout_seconds` must be from 1 to {MOST_SECONDS}"));
    }
    Ok(Action::Python(Python { code: entry.code, packages: listed(entry.packages), timeout_seconds }))
}

fn write(entry: WriteEntry) -> Result<Action, String> {
    let (table, keys, comment) =
        (parts(&entry.table)?, listed(entry.keys), entry.comment.unwrap_or_default());
    let mode = choice("mode", entry.mode.as_deref().unwrap_or("overwrite"), &MODES)?;
    let is_virtual = is_on(entry.is_virtual);
    let problem = match (matches!(mode, WriteMode::Upsert | WriteMode::Delete), keys.is_empty()) {
        _ if is_virtual && mode != WriteMode::Overwrite => {
            "a virtual table stores no rows, so it has no `mode`"
        }
        (true, true) => "its mode needs `keys`: the columns that tell rows apart",
        (false, false) => "`keys` are only for the modes upsert and delete",
        _ if is_virtual => return Ok(Action::Virtual { table, comment }),
        _ => return Ok(Action::Write(Destination { table, mode, keys, comment })),
    };
    Err(problem.into())
}

impl Action {
    /// `inputs` are the entry's own. An error is what is wrong with the node.
    pub fn of(entry: Entry, inputs: &[String]) -> Result<Self, String> {
        let action = match (entry.read, entry.file, entry.sql, entry.python, entry.write) {
            (Some(given), None, None, None, None) => read(given.0),
            (None, Some(given), None, None, None) => file(given.0),
            (None, None, Some(given), None, None) => query(given, inputs),
            (None, None, None, Some(given), None) => python(given.0),
            (None, None, None, None, Some(given)) => write(given.0),
            _ => Err("give it exactly one of `read`, `file`, `sql`, `python` and `write`".into()),
        }?;
        match action {
            Self::Read { .. } | Self::File(_) if !inputs.is_empty() => Err("a reader has no `inputs`".into()),
            Self::Write(_) | Self::Virtual { .. } if inputs.len() != 1 => {
                Err("a writer has exactly one of `inputs`; combine several in a `sql` node".into())
            }
            _ => Ok(action),
        }
    }

    pub fn kind(&self) -> FlowNodeKind {
        match self {
            Self::Read { .. } => FlowNodeKind::Read,
            Self::File(_) => FlowNodeKind::File,
            Self::Sql { .. } => FlowNodeKind::Sql,
            Self::Python(_) => FlowNodeKind::Python,
            Self::Write(_) => FlowNodeKind::Write,
            Self::Virtual { .. } => FlowNodeKind::WriteVirtual,
        }
    }

    pub fn tables_read(&self) -> &[Parts] {
        match self {
            Self::Read { table, .. } => std::slice::from_ref(table),
            Self::Sql { tables, .. } => tables,
            _ => &[],
        }
    }

    pub fn table_written(&self) -> Option<&Parts> {
        match self {
            Self::Write(Destination { table, .. }) | Self::Virtual { table, .. } => Some(table),
            _ => None,
        }
    }
}
