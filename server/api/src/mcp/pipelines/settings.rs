//! The arguments that creating and changing a pipeline share.

use prost_types::FieldMask;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use tarn_core::Result;
use tarn_proto::{
    DeltaDestination, LandingMode, MongoDestination, Pipeline, PipelineField, PostgresDestination, SqlStep,
    destination::Kind, names::Collection,
};

use crate::{face::invalid, mcp::tool::mask_of};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub name: String,
    description: Option<String>,
    /// The records' schema. A row that does not fit is rejected. By default, records are taken as they come.
    fields: Option<Vec<Field>>,
    /// SQL conditions on a row, such as `amount >= 0`. A row that fails one is rejected.
    rules: Option<Vec<String>>,
    /// A SELECT from `records`, the rows that passed.
    transform: Option<String>,
    /// By default, the Delta table `General.default.<name>`, which the `sql` tool can read.
    destination: Option<Destination>,
    /// `append` by default. `upsert` needs `key_columns`, and `truncate` replaces all rows at each run.
    mode: Option<Mode>,
    key_columns: Option<Vec<String>>,
    /// A run that rejects more rows fails, and lands nothing.
    max_rejected_rows: Option<u64>,
    /// Its label. Set one only if the user asks for it.
    catalog: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Field {
    name: String,
    /// Such as `string`, `bigint`, `double`, `boolean`, `date`, `timestamp` or `decimal(10,2)`.
    #[serde(rename = "type")]
    data_type: String,
    #[serde(default)]
    required: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Append,
    Upsert,
    Truncate,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum System {
    Delta,
    Postgres,
    Mongo,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Destination {
    kind: System,
    /// `catalog.schema.table`. With `url`, it is `schema.table` for PostgreSQL, or MongoDB's collection.
    #[serde(default)]
    table: String,
    /// With the database and without a password. MongoDB needs it, and so does a PostgreSQL that is no
    /// catalog.
    #[serde(default)]
    url: String,
    /// A reference to a saved secret: `${secret:NAME.KEY}`.
    #[serde(default)]
    password: String,
}

impl Destination {
    fn into_message(self) -> Result<tarn_proto::Destination> {
        let Self { kind, table, url, password } = self;
        let kind = match kind {
            System::Delta if url.is_empty() && password.is_empty() => {
                Kind::Delta(DeltaDestination { table, ..DeltaDestination::default() })
            }
            System::Delta => return Err(invalid("a `delta` destination has no `url` or `password`")),
            System::Postgres => {
                Kind::Postgres(PostgresDestination { table, url, password, ..PostgresDestination::default() })
            }
            System::Mongo => Kind::Mongo(MongoDestination {
                collection: table,
                url,
                password,
                ..MongoDestination::default()
            }),
        };
        Ok(tarn_proto::Destination { kind: Some(kind) })
    }
}

fn step(sql: String) -> SqlStep {
    SqlStep { sql, ..SqlStep::default() }
}

impl Settings {
    /// The paths of what is given.
    pub fn mask(&self) -> Result<FieldMask> {
        mask_of(&[
            ("description", self.description.is_some()),
            ("fields", self.fields.is_some()),
            ("rules", self.rules.is_some()),
            ("transform", self.transform.is_some()),
            ("destination", self.destination.is_some()),
            ("mode", self.mode.is_some()),
            ("key_columns", self.key_columns.is_some()),
            ("max_rejected_rows", self.max_rejected_rows.is_some()),
            ("label", self.catalog.is_some()),
        ])
    }

    pub fn into_pipeline(self, metalake: &str) -> Result<Pipeline> {
        let field = |it: Field| PipelineField { name: it.name, r#type: it.data_type, required: it.required };
        let mode = match self.mode {
            None => LandingMode::Unspecified,
            Some(Mode::Append) => LandingMode::Append,
            Some(Mode::Upsert) => LandingMode::Upsert,
            Some(Mode::Truncate) => LandingMode::Truncate,
        };
        Ok(Pipeline {
            name: Collection::Pipelines.name(metalake, &self.name),
            description: self.description.unwrap_or_default(),
            fields: self.fields.unwrap_or_default().into_iter().map(field).collect(),
            rules: self.rules.unwrap_or_default().into_iter().map(step).collect(),
            transform: self.transform.filter(|sql| !sql.is_empty()).map(step),
            destination: self.destination.map(Destination::into_message).transpose()?,
            mode: mode.into(),
            key_columns: self.key_columns.unwrap_or_default(),
            max_rejected_rows: self.max_rejected_rows,
            label: self.catalog.unwrap_or_default(),
            ..Pipeline::default()
        })
    }
}
