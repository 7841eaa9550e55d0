//! From Tarn's model to the objects that the metastore creates.

use tarn_connector::{
    Error, Result,
    spark_types::{self, Flavor},
};
use tarn_proto::{Asset, Column, Detail, Properties, Schema, Table};

use crate::{
    formats,
    idl::{self, field, serde_info, storage},
    read::{COMMENT, LAST_DDL_TIME},
    thrift::{Struct, Value},
};

/// Gravitino's properties that say how a table is stored. They are not kept as parameters.
const STORAGE_PROPERTIES: [&str; 7] =
    ["location", "table-type", "format", "input-format", "output-format", "serde-lib", "serde-name"];
const SERDE_PARAMETER: &str = "serde.parameter.";
const NOT_BUCKETED: i32 = -1;
/// Starts of the parameters that describe an existing table's data and history, not a new one's.
const SERVER_KEPT: [&str; 9] = [
    "COLUMN_STATS_ACCURATE",
    "last_modified_",
    "numFiles",
    "numPartitions",
    "numRows",
    "rawDataSize",
    "spark.sql.statistics.",
    "totalSize",
    LAST_DDL_TIME,
];
/// Marks a managed table that Hive 4 stored as an external one, whose files a drop deletes.
pub const TRANSLATED: &str = "TRANSLATED_TO_EXTERNAL";
const SET_BY_TRANSLATION: [&str; 3] = [TRANSLATED, "EXTERNAL", "external.table.purge"];

pub fn is_storage_property(key: &str) -> bool {
    STORAGE_PROPERTIES.contains(&key) || key.starts_with(SERDE_PARAMETER)
}

fn first_given<'a>(first: &'a str, second: &'a str) -> &'a str {
    if first.is_empty() { second } else { first }
}

fn property<'a>(asset: &'a Asset, key: &str) -> &'a str {
    asset.properties.get(key).map_or("", String::as_str)
}

pub fn database(name: &str, schema: &Schema, user: &str) -> Struct {
    let mut parameters = schema.properties.clone();
    let location = parameters.remove("location").unwrap_or_default();
    Struct::default()
        .with(idl::database::NAME, name)
        .with_given(idl::database::DESCRIPTION, &schema.comment)
        .with_given(idl::database::LOCATION, first_given(&schema.storage_location, &location))
        .with(idl::database::PARAMETERS, parameters)
        .with_given(idl::database::OWNER, user)
        .with(idl::database::OWNER_TYPE, idl::USER_PRINCIPAL)
}

/// The metastore takes only its own spelling of each type: `int`, but not `INT` or `integer`.
pub fn spelled_type(column: &Column) -> Result<String> {
    let (_, parsed) = spark_types::spell(column, Flavor::Hive)?;
    spark_types::render(&parsed, Flavor::Hive)
}

pub fn column(column: &Column, primary_key: &[String]) -> Result<Struct> {
    let refuse = |problem: &str| Error::invalid(format!("column {}: {problem}", column.name));
    if column.auto_increment {
        return Err(refuse("Hive has no auto-increment"));
    }
    if !column.nullable && !primary_key.iter().any(|name| name.eq_ignore_ascii_case(&column.name)) {
        return Err(refuse("in a Hive table, only the columns of the primary key can be NOT NULL"));
    }
    Ok(Struct::default()
        .with(field::NAME, column.name.to_lowercase().as_str())
        .with(field::TYPE, spelled_type(column)?.as_str())
        .with_given(field::COMMENT, &column.comment))
}

fn columns<'a>(columns: impl IntoIterator<Item = &'a Column>, table: &Table) -> Result<Vec<Struct>> {
    columns.into_iter().map(|it| column(it, &table.primary_key)).collect()
}

/// Hive's readers expect each collection to be set, even if it is empty.
fn storage_of(columns: Vec<Struct>) -> Struct {
    Struct::default()
        .with(storage::COLUMNS, columns)
        .with(storage::BUCKET_COUNT, NOT_BUCKETED)
        .with(storage::SERDE, Struct::default().with(serde_info::PARAMETERS, Properties::new()))
        .with(storage::BUCKET_COLUMNS, Value::texts(Vec::<String>::new()))
        .with(storage::SORT_COLUMNS, Vec::<Struct>::new())
        .with(storage::PARAMETERS, Properties::new())
}

fn parameters(asset: &Asset) -> Properties {
    let mut parameters = asset.properties.clone();
    parameters.retain(|key, _| !is_storage_property(key));
    parameters.retain(|key, _| !SERVER_KEPT.iter().any(|start| key.starts_with(*start)));
    if parameters.contains_key(TRANSLATED) {
        parameters.retain(|key, _| !SET_BY_TRANSLATION.contains(&key.as_str()));
    }
    if !asset.comment.is_empty() {
        parameters.insert(COMMENT.into(), asset.comment.clone());
    }
    parameters
}

/// Where a table, view or function is to be created, and who owns it unless it names an owner.
pub struct Target<'a> {
    pub database: &'a str,
    pub name: &'a str,
    pub user: &'a str,
}

impl Target<'_> {
    fn named(&self, asset: &Asset, table_type: &str) -> Struct {
        Struct::default()
            .with(idl::table::NAME, self.name)
            .with(idl::table::DATABASE, self.database)
            .with_given(idl::table::OWNER, first_given(&asset.owner, self.user))
            .with(idl::table::TYPE, table_type)
    }

    pub fn table(&self, asset: &Asset, table: &Table) -> Result<Struct> {
        let partition_keys = partition_columns(asset, table)?;
        let data_columns = columns(
            asset.columns.iter().filter(|it| !partition_keys.iter().any(|key| key.name == it.name)),
            table,
        )?;
        if data_columns.is_empty() {
            return Err(Error::invalid("a Hive table needs a column that it is not partitioned by"));
        }
        let location = first_given(&asset.storage_location, property(asset, "location"));
        let asked = first_given(&table.table_type, property(asset, "table-type")).to_uppercase();
        let is_external = match asked.trim_end_matches("_TABLE") {
            "" => !location.is_empty(),
            // The type is the metastore's word, and not what was asked for at first.
            "EXTERNAL" if asset.properties.contains_key(TRANSLATED) => !location.is_empty(),
            "MANAGED" => false,
            "EXTERNAL" => true,
            _ => return Err(Error::invalid(format!("a Hive table is MANAGED or EXTERNAL, not {asked}"))),
        };
        let mut parameters = parameters(asset);
        if is_external {
            // Without this the metastore makes the table managed, whatever its type says.
            parameters.insert("EXTERNAL".into(), "TRUE".into());
        }
        let stored = self.with_format(storage_of(data_columns), asset, table)?;
        Ok(self
            .named(asset, if is_external { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" })
            .with(idl::table::STORAGE, stored.with_given(storage::LOCATION, location))
            .with(idl::table::PARTITION_KEYS, columns(partition_keys, table)?)
            .with(idl::table::PARAMETERS, parameters))
    }

    fn with_format(&self, stored: Struct, asset: &Asset, table: &Table) -> Result<Struct> {
        let format = formats::named(first_given(&table.data_source_format, property(asset, "format")))?;
        let serde_parameters: Properties = asset
            .properties
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix(SERDE_PARAMETER)?.to_owned(), value.clone())))
            .collect();
        let serde = Struct::default()
            .with(serde_info::NAME, first_given(property(asset, "serde-name"), self.name))
            .with(serde_info::LIBRARY, first_given(property(asset, "serde-lib"), format.serde))
            .with(serde_info::PARAMETERS, serde_parameters);
        Ok(stored
            .with(storage::INPUT_FORMAT, first_given(property(asset, "input-format"), format.input))
            .with(storage::OUTPUT_FORMAT, first_given(property(asset, "output-format"), format.output))
            .with(storage::SERDE, serde))
    }

    pub fn view(&self, asset: &Asset, table: &Table) -> Result<Struct> {
        let Some(view) = table.view.as_ref().filter(|view| !view.sql.trim().is_empty()) else {
            return Err(Error::invalid("a view needs its SQL"));
        };
        if asset.columns.is_empty() {
            return Err(Error::invalid("a Hive view needs its columns: the metastore does not read the SQL"));
        }
        let has_own_namespace = view.default_catalog.is_empty()
            && view.default_schema_path.iter().all(|level| level.eq_ignore_ascii_case(self.database));
        if !matches!(view.dialect.as_str(), "" | "hive") || !has_own_namespace {
            return Err(Error::invalid(
                "a Hive view is in the `hive` dialect, and has no default catalog or schema",
            ));
        }
        let is_stored = !asset.storage_location.is_empty()
            || !table.partitioning.is_empty()
            || !table.primary_key.is_empty()
            || !table.foreign_keys.is_empty()
            || asset.properties.keys().any(|key| is_storage_property(key));
        if is_stored || !matches!(table.table_type.to_uppercase().as_str(), "" | "VIEW" | "VIRTUAL_VIEW") {
            return Err(Error::invalid(
                "Tarn creates only plain Hive views, without storage, partitions or keys",
            ));
        }
        Ok(self
            .named(asset, "VIRTUAL_VIEW")
            .with(idl::table::STORAGE, storage_of(columns(&asset.columns, table)?))
            .with(idl::table::PARTITION_KEYS, Vec::<Struct>::new())
            .with(idl::table::PARAMETERS, parameters(asset))
            .with(idl::table::ORIGINAL_TEXT, view.sql.as_str())
            .with(idl::table::EXPANDED_TEXT, view.sql.as_str()))
    }

    pub fn function(&self, asset: &Asset) -> Result<Struct> {
        let class = match &asset.detail {
            Some(Detail::Function(function))
                if !function.definition.is_empty()
                    && matches!(function.language.to_uppercase().as_str(), "" | "JAVA")
                    && function.parameters.is_empty()
                    && function.return_type.is_empty() =>
            {
                function.definition.as_str()
            }
            _ => {
                return Err(Error::invalid(
                    "a Hive function's definition is the name of a Java class, and it declares no types",
                ));
            }
        };
        if !asset.comment.is_empty() || !asset.properties.is_empty() {
            return Err(Error::invalid("a Hive function has no comment or properties"));
        }
        // Hive 2 and 3 store the name as it is given, and then look only for its lower case.
        Ok(Struct::default()
            .with(idl::function::NAME, self.name.to_lowercase().as_str())
            .with(idl::function::DATABASE, self.database)
            .with(idl::function::CLASS, class)
            .with_given(idl::function::OWNER, first_given(&asset.owner, self.user))
            .with(idl::function::OWNER_TYPE, idl::USER_PRINCIPAL)
            .with(idl::function::TYPE, idl::JAVA_FUNCTION)
            .with(idl::function::RESOURCES, Vec::<Struct>::new()))
    }
}

fn partition_columns<'a>(asset: &'a Asset, table: &Table) -> Result<Vec<&'a Column>> {
    let columns = table.partitioning.iter().map(|level| {
        if !matches!(level.transform.as_str(), "" | "identity") {
            return Err(Error::invalid("Hive partitions by columns only, without a transform"));
        }
        let column = asset.columns.iter().find(|column| column.name.eq_ignore_ascii_case(&level.column));
        column.ok_or_else(|| Error::invalid(format!("there is no column {} to partition by", level.column)))
    });
    columns.collect()
}
