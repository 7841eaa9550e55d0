//! Turning a query's replies into the bytes of the format that was asked for.

use clap::ValueEnum;
use serde_json::{Deserializer, Value};
use tarn_proto::{QueryResponse, ResultFormat};

use crate::{Failure, failure::Result, output::rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum RowFormat {
    Table,
    Csv,
    /// An array of objects
    Json,
    /// An object on each line
    #[value(alias = "ndjson")]
    Jsonl,
    #[value(alias = "yml")]
    Yaml,
    Parquet,
}

impl RowFormat {
    pub fn on_the_wire(self) -> ResultFormat {
        match self {
            Self::Table => ResultFormat::Rows,
            Self::Csv => ResultFormat::Csv,
            Self::Json | Self::Jsonl | Self::Yaml => ResultFormat::JsonLines,
            Self::Parquet => ResultFormat::Parquet,
        }
    }
}

pub struct Renderer {
    format: RowFormat,
    /// What has arrived, for the formats that need all of it.
    held: QueryResponse,
    is_array_open: bool,
}

impl Renderer {
    pub fn new(format: RowFormat) -> Self {
        Self { format, held: QueryResponse::default(), is_array_open: false }
    }

    /// Returns what can be written now.
    pub fn take(&mut self, reply: QueryResponse) -> Vec<u8> {
        match self.format {
            RowFormat::Csv | RowFormat::Jsonl | RowFormat::Parquet => reply.data,
            // The lines are not parsed, which would round long decimals.
            RowFormat::Json => {
                let mut bytes = Vec::new();
                for line in reply.data.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
                    bytes.extend_from_slice(if self.is_array_open { b",\n  " } else { b"[\n  " });
                    bytes.extend_from_slice(line);
                    self.is_array_open = true;
                }
                bytes
            }
            RowFormat::Table | RowFormat::Yaml => {
                self.held.columns.extend(reply.columns);
                self.held.rows.extend(reply.rows);
                self.held.data.extend(reply.data);
                Vec::new()
            }
        }
    }

    /// Returns the rest. Only a query that succeeds gets here, so a failed one's JSON does not parse.
    pub fn finish(self) -> Result<Vec<u8>> {
        let rest = match self.format {
            RowFormat::Csv | RowFormat::Jsonl | RowFormat::Parquet => String::new(),
            RowFormat::Json => String::from(if self.is_array_open { "\n]\n" } else { "[]\n" }),
            RowFormat::Table => rows::table(&self.held.columns, &self.held.rows) + "\n",
            RowFormat::Yaml => {
                let objects = Deserializer::from_slice(&self.held.data).into_iter::<Value>();
                let objects = objects.collect::<serde_json::Result<Vec<_>>>().map_err(Failure::failed)?;
                serde_saphyr::to_string(&objects).map_err(Failure::failed)?
            }
        };
        Ok(rest.into_bytes())
    }
}
