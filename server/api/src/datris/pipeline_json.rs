//! A pipeline in Datris's shape, to and from Tarn's.

use serde::{Deserialize, Serialize};
use tarn_core::Result;
use tarn_proto::{
    DeltaDestination, Destination, FileFormat, FileOptions, LandingMode, MongoDestination, Pipeline,
    PipelineField, PostgresDestination, SqlStep,
    destination::Kind,
    names::{self, DEFAULT_SCHEMA},
};

use super::{body::unless_empty, face::invalid};

/// What Tarn does in any case, and what only describes a pipeline.
pub const IGNORED: [&str; 7] = [
    "useTransaction",
    "validateFileHeader",
    "everyRowContainsObject",
    "schemaVersion",
    "dbName",
    "tags",
    "authoritative",
];

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PipelineJson {
    name: String,
    description: String,
    catalog: Option<String>,
    source: Source,
    data_quality: Quality,
    transformation: Transformation,
    destination: Destinations,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    schema_properties: Schema,
    file_attributes: Files,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Schema {
    fields: Vec<Field>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Field {
    name: String,
    r#type: String,
    required: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Files {
    csv_attributes: Option<Csv>,
    json_attributes: Option<JsonLines>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Csv {
    delimiter: Option<String>,
    header: Option<bool>,
    encoding: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct JsonLines {
    encoding: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Quality {
    /// The first rule, if it has an instruction.
    ai_rule: Option<AiRule>,
    rules: Vec<Step>,
    max_rejected_rows: Option<u64>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct AiRule {
    #[serde(flatten)]
    step: Step,
    on_failure_is_error: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Transformation {
    ai_transformation: Option<Step>,
    sql: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Step {
    instruction: Option<String>,
    sql: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Destinations {
    database: Database,
}

/// With neither `use…`, it is a managed Delta table.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Database {
    db_name: Option<String>,
    schema: Option<String>,
    table: Option<String>,
    key_fields: Vec<String>,
    truncate_before_write: bool,
    use_postgres: bool,
    #[serde(rename = "useMongoDB")]
    use_mongo: bool,
    url: Option<String>,
    password: Option<String>,
    ca_cert: Option<String>,
    unity_table: Option<String>,
}

impl Step {
    fn of(step: &SqlStep) -> Self {
        Self { instruction: unless_empty(&step.instruction), sql: unless_empty(&step.sql) }
    }

    /// What was generated for the same instruction is kept.
    fn into_step(self, saved: &[SqlStep]) -> SqlStep {
        match self.instruction.filter(|instruction| !instruction.is_empty()) {
            Some(instruction) => {
                let known = saved.iter().find(|step| step.instruction == instruction).cloned();
                known.unwrap_or(SqlStep { instruction, ..SqlStep::default() })
            }
            None => SqlStep { sql: self.sql.unwrap_or_default(), ..SqlStep::default() },
        }
    }
}

impl Files {
    fn of(options: &FileOptions) -> Self {
        let encoding = || unless_empty(&options.encoding);
        let has_csv_settings = !options.delimiter.is_empty() || options.no_header || encoding().is_some();
        let is_csv = options.format() == FileFormat::Csv
            || (options.format() == FileFormat::Unspecified && has_csv_settings);
        let (delimiter, header) = (unless_empty(&options.delimiter), Some(!options.no_header));
        Self {
            csv_attributes: is_csv.then(|| Csv { delimiter, header, encoding: encoding() }),
            json_attributes: (options.format() == FileFormat::JsonLines)
                .then(|| JsonLines { encoding: encoding() }),
        }
    }

    fn into_options(self, saved: Option<&FileOptions>) -> Result<Option<FileOptions>> {
        let (format, csv) = match (self.csv_attributes, self.json_attributes) {
            (None, None) => return Ok(None),
            (Some(csv), None) => (FileFormat::Csv, csv),
            (None, Some(JsonLines { encoding })) => {
                (FileFormat::JsonLines, Csv { encoding, ..Csv::default() })
            }
            (Some(_), Some(_)) => return Err(invalid("give `csvAttributes` or `jsonAttributes`, not both")),
        };
        Ok(Some(FileOptions {
            format: format.into(),
            delimiter: csv.delimiter.unwrap_or_default(),
            no_header: csv.header == Some(false),
            encoding: csv.encoding.unwrap_or_default(),
            ..saved.cloned().unwrap_or_default()
        }))
    }
}

impl Database {
    fn of_table(dotted: &str) -> Self {
        let mut parts = names::parse_full_name(dotted).unwrap_or_default();
        let (table, schema) = (parts.pop(), parts.pop());
        Self { db_name: parts.pop(), schema, table, ..Self::default() }
    }

    fn of(pipeline: &Pipeline) -> Self {
        let place = match pipeline.destination.as_ref().and_then(|destination| destination.kind.as_ref()) {
            None => Self::default(),
            Some(Kind::Delta(delta)) => {
                Self { unity_table: unless_empty(&delta.unity_table), ..Self::of_table(&delta.table) }
            }
            Some(Kind::Postgres(postgres)) => Self {
                use_postgres: true,
                url: unless_empty(&postgres.url),
                password: unless_empty(&postgres.password),
                ca_cert: unless_empty(&postgres.ca_cert),
                ..Self::of_table(&postgres.table)
            },
            Some(Kind::Mongo(mongo)) => Self {
                ca_cert: unless_empty(&mongo.ca_cert),
                use_mongo: true,
                url: unless_empty(&mongo.url),
                password: unless_empty(&mongo.password),
                db_name: unless_empty(&mongo.database),
                table: unless_empty(&mongo.collection),
                ..Self::default()
            },
        };
        let truncate_before_write = pipeline.mode() == LandingMode::Truncate;
        Self { key_fields: pipeline.key_columns.clone(), truncate_before_write, ..place }
    }

    fn mode(&self) -> Result<LandingMode> {
        match (self.truncate_before_write, self.key_fields.is_empty()) {
            (false, true) => Ok(LandingMode::Append),
            (false, false) => Ok(LandingMode::Upsert),
            (true, true) => Ok(LandingMode::Truncate),
            (true, false) => Err(invalid("give `keyFields` or `truncateBeforeWrite`, not both")),
        }
    }

    fn destination(&self) -> Result<Option<Destination>> {
        let text = |given: &Option<String>| given.clone().unwrap_or_default();
        let (database, schema, table) = (text(&self.db_name), text(&self.schema), text(&self.table));
        let (url, password, ca_cert) = (text(&self.url), text(&self.password), text(&self.ca_cert));
        let unity_table = text(&self.unity_table);
        if table.is_empty() && !(database.is_empty() && schema.is_empty()) {
            return Err(invalid("`destination.database` needs `table`"));
        }
        let dotted = |catalog: &str, usual_schema: &str| {
            let schema =
                if schema.is_empty() && !catalog.is_empty() { usual_schema } else { schema.as_str() };
            names::full_name([catalog, schema, table.as_str()].into_iter().filter(|part| !part.is_empty()))
        };
        let kind = match (self.use_postgres, self.use_mongo) {
            (false, false) if url.is_empty() && password.is_empty() && ca_cert.is_empty() => {
                Kind::Delta(DeltaDestination { table: dotted(&database, DEFAULT_SCHEMA), unity_table })
            }
            (true, false) if unity_table.is_empty() => {
                // A URL names its own database.
                let table = dotted(if url.is_empty() { database.as_str() } else { "" }, "public");
                Kind::Postgres(PostgresDestination { table, url, password, ca_cert })
            }
            (false, true) if unity_table.is_empty() => {
                Kind::Mongo(MongoDestination { url, password, database, collection: table, ca_cert })
            }
            _ => {
                return Err(invalid(
                    "`destination.database` is one of: `usePostgres` with any of `url`, `password` and `caCert`, \
                     `useMongoDB` with `url` and `password`, or neither, for a managed table with `unityTable`",
                ));
            }
        };
        Ok((kind != Kind::Delta(DeltaDestination::default())).then_some(Destination { kind: Some(kind) }))
    }
}

impl PipelineJson {
    pub fn of(pipeline: &Pipeline) -> Self {
        let field = |it: &PipelineField| Field {
            name: it.name.clone(),
            r#type: it.r#type.clone(),
            required: it.required,
        };
        let mut rules = pipeline.rules.iter().map(Step::of).peekable();
        let is_strict = pipeline.max_rejected_rows == Some(0);
        let ai_rule = rules.next_if(|rule| rule.instruction.is_some());
        let max_rejected_rows = pipeline.max_rejected_rows.filter(|_| !is_strict || ai_rule.is_none());
        Self {
            name: names::last_part(&pipeline.name),
            description: pipeline.description.clone(),
            catalog: unless_empty(&pipeline.label),
            source: Source {
                schema_properties: Schema { fields: pipeline.fields.iter().map(field).collect() },
                file_attributes: pipeline.file_options.as_ref().map(Files::of).unwrap_or_default(),
            },
            data_quality: Quality {
                ai_rule: ai_rule.map(|step| AiRule { step, on_failure_is_error: is_strict }),
                rules: rules.collect(),
                max_rejected_rows,
            },
            transformation: match pipeline.transform.as_ref().map(Step::of) {
                Some(Step { instruction: None, sql }) => Transformation { ai_transformation: None, sql },
                generated => Transformation { ai_transformation: generated, sql: None },
            },
            destination: Destinations { database: Database::of(pipeline) },
        }
    }

    /// It has the name and the etag of `saved`, which some of its parts come from.
    pub fn into_pipeline(self, saved: &Pipeline) -> Result<Pipeline> {
        let field = |it: Field| PipelineField { name: it.name, r#type: it.r#type, required: it.required };
        let Quality { ai_rule, rules, max_rejected_rows } = self.data_quality;
        let is_strict = ai_rule.as_ref().is_some_and(|rule| rule.on_failure_is_error);
        let rules = ai_rule.map(|rule| rule.step).into_iter().chain(rules);
        let transform = match (self.transformation.ai_transformation, self.transformation.sql) {
            (Some(_), Some(_)) => return Err(invalid("give `aiTransformation` or `sql`, not both")),
            (generated, None) => generated,
            (None, sql) => Some(Step { instruction: None, sql }),
        };
        let database = self.destination.database;
        Ok(Pipeline {
            name: saved.name.clone(),
            etag: saved.etag.clone(),
            description: self.description,
            fields: self.source.schema_properties.fields.into_iter().map(field).collect(),
            rules: rules.map(|rule| rule.into_step(&saved.rules)).collect(),
            transform: transform.map(|step| step.into_step(saved.transform.as_slice())),
            destination: database.destination()?,
            mode: database.mode()?.into(),
            key_columns: database.key_fields,
            max_rejected_rows: if is_strict { Some(0) } else { max_rejected_rows },
            file_options: self.source.file_attributes.into_options(saved.file_options.as_ref())?,
            label: self.catalog.unwrap_or_default(),
            ..Pipeline::default()
        })
    }
}
