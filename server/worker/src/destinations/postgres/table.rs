//! A table's name and columns, and which of them takes each column of the rows.

use deltalake::arrow::datatypes::{DataType, Field};
use tarn_worker_api::PostgresTarget;

use super::session::Session;
use crate::{
    destinations::given,
    error::{Error, Result},
};

/// The server cuts a longer name short, and would then act on another object.
const LONGEST_NAME_BYTES: usize = 63;
const LONGEST_LOCK_WAIT: &str = "SET LOCAL lock_timeout = '60s'";

const KIND: &str = "SELECT c.relkind::text FROM pg_catalog.pg_namespace n \
                    LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = $2::text \
                    WHERE n.nspname = $1::text";
const COLUMNS: &str = "SELECT a.attname::text, pg_catalog.format_type(a.atttypid, a.atttypmod), \
                       pg_catalog.format_type(a.atttypid, -1), t.typcategory = 'A' \
                       FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid \
                       WHERE a.attrelid = $1::text::regclass AND a.attnum > 0 AND NOT a.attisdropped \
                       ORDER BY a.attnum";

fn quote(name: &str) -> Result<String> {
    if name.is_empty() || name.len() > LONGEST_NAME_BYTES || name.contains('\0') {
        return Err(Error::invalid(format!(
            "{name:?} cannot be a name in PostgreSQL, which allows 1 to {LONGEST_NAME_BYTES} bytes and no NUL"
        )));
    }
    Ok(format!("\"{}\"", name.replace('"', "\"\"")))
}

pub struct Table {
    schema: String,
    name: String,
    pub quoted_schema: String,
    /// With its schema.
    pub quoted: String,
}

/// What the database has of a table.
pub enum Found {
    NoSchema,
    NoTable,
    Table(Vec<Stored>),
}

pub struct Stored {
    name: String,
    data_type: String,
    /// Without a length, to which a cast would cut text.
    unlimited_type: String,
    is_array: bool,
}

impl Table {
    pub fn named(target: &PostgresTarget) -> Result<Self> {
        let schema = given(&target.schema).unwrap_or("public");
        let quoted_schema = quote(schema)?;
        let quoted = format!("{quoted_schema}.{}", quote(&target.table)?);
        Ok(Self { schema: schema.into(), name: target.table.clone(), quoted_schema, quoted })
    }

    /// Waits for Tarn's other writes to the table, which may be about to create it.
    pub async fn lock(&self, session: &Session) -> Result<()> {
        let turn = "SELECT pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtextextended($1, 0))";
        session.client.execute(turn, &[&self.quoted]).await?;
        // While a statement waits for a table's lock, the table's readers can wait behind it.
        session.run(LONGEST_LOCK_WAIT).await.map(drop)
    }

    pub async fn find(&self, session: &Session) -> Result<Found> {
        let Some(row) = session.client.query_opt(KIND, &[&self.schema, &self.name]).await? else {
            return Ok(Found::NoSchema);
        };
        match row.try_get::<_, Option<&str>>(0)? {
            None => return Ok(Found::NoTable),
            Some("r" | "p") => {}
            Some(_) => {
                return Err(Error::invalid(format!("{} is not a plain or partitioned table", self.quoted)));
            }
        }
        let mut columns = Vec::new();
        for row in session.client.query(COLUMNS, &[&self.quoted]).await? {
            columns.push(Stored {
                name: row.try_get(0)?,
                data_type: row.try_get(1)?,
                unlimited_type: row.try_get(2)?,
                is_array: row.try_get(3)?,
            });
        }
        Ok(Found::Table(columns))
    }
}

impl Found {
    fn column(&self, name: &str) -> Option<&Stored> {
        let Self::Table(columns) = self else { return None };
        let folded = name.to_lowercase();
        let exact = columns.iter().find(|column| column.name == name);
        exact.or_else(|| columns.iter().find(|column| column.name.to_lowercase() == folded))
    }
}

/// How a column of the rows gets from the staging table, called `given`, into the table.
pub struct Route {
    /// Quoted, and the same in both tables.
    pub name: String,
    pub staged_type: String,
    /// What is stored.
    pub value: String,
    /// The table's type, if a value may not survive the cast to it.
    pub risky_type: Option<String>,
    /// The table lacks the column.
    pub is_new: bool,
}

impl Route {
    pub fn new(field: &Field, found: &Found) -> Result<Self> {
        let stored = found.column(field.name());
        let name = quote(stored.map_or(field.name(), |stored| &stored.name))?;
        let (own_type, given) = (type_for(field.data_type()), format!("given.{name}"));
        let mut route = Self {
            name,
            staged_type: own_type,
            value: given.clone(),
            risky_type: None,
            is_new: stored.is_none(),
        };
        let Some(stored) = stored.filter(|stored| stored.data_type != route.staged_type) else {
            return Ok(route);
        };
        match field.data_type() {
            DataType::List(_) if stored.is_array => {
                let items = format!("ARRAY(SELECT pg_catalog.jsonb_array_elements_text({given}))");
                route.value =
                    format!("CASE WHEN {given} IS NOT NULL THEN {items}::{} END", stored.unlimited_type);
            }
            // The table's type reads the text itself, and refuses what it cannot hold.
            from if from.is_nested() || *from == DataType::Utf8 => {
                route.staged_type = stored.data_type.clone()
            }
            from => {
                // A float's own cast to numeric keeps only 15 digits.
                let by_text = from.is_floating() && stored.unlimited_type == "numeric";
                route.value = format!("{given}{}::{}", if by_text { "::text" } else { "" }, stored.data_type);
                route.risky_type = Some(stored.data_type.clone());
            }
        }
        Ok(route)
    }

    pub fn definition(&self) -> String {
        format!("{} {}", self.name, self.staged_type)
    }
}

/// As `format_type` spells it.
fn type_for(data_type: &DataType) -> String {
    match data_type {
        DataType::Boolean => "boolean",
        DataType::Int8 | DataType::Int16 => "smallint",
        DataType::Int32 => "integer",
        DataType::Int64 => "bigint",
        DataType::Float32 => "real",
        DataType::Float64 => "double precision",
        DataType::Decimal128(digits, scale) => return format!("numeric({digits},{scale})"),
        DataType::Binary => "bytea",
        DataType::Date32 => "date",
        DataType::Timestamp(_, None) => "timestamp without time zone",
        DataType::Timestamp(_, Some(_)) => "timestamp with time zone",
        nested if nested.is_nested() => "jsonb",
        _ => "text",
    }
    .into()
}
