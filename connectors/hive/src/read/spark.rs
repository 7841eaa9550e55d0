//! What Spark keeps in a table's parameters, because Hive's own fields cannot hold it.

use serde_json::Value;
use tarn_connector::spark_types::{self, Flavor};
use tarn_proto::{Column, DataType, Function, NestedField, Properties, ViewDefinition};

use super::numbered;

pub const PROVIDER: &str = "spark.sql.sources.provider";
pub const PARTITION_COLUMN: &str = "spark.sql.sources.schema.partCol.";
/// The class name of a function that is written in SQL.
pub const SQL_FUNCTION: &str = "sqlFunction.";
const SCHEMA: &str = "spark.sql.sources.schema";
const SCHEMA_PART: &str = "spark.sql.sources.schema.part.";
const SCHEMA_PART_COUNT: &str = "spark.sql.sources.schema.numParts";
const VIEW_NAMESPACE: &str = "view.catalogAndNamespace.part.";
/// What Spark calls the metastore.
const OWN_CATALOG: &str = "spark_catalog";

pub fn wrote(parameters: &Properties) -> bool {
    const SIGNS: [&str; 3] = ["spark.sql.sources.", "spark.sql.create.version", VIEW_NAMESPACE];
    parameters.keys().any(|key| SIGNS.iter().any(|sign| key.starts_with(sign)))
}

/// The data source that reads the table, unless that is Hive.
pub fn provider(parameters: &Properties) -> Option<&str> {
    parameters.get(PROVIDER).map(String::as_str).filter(|name| !name.eq_ignore_ascii_case("hive"))
}

/// Reads the schema, and takes its text out of the parameters. One that is broken stays there.
pub fn take_columns(parameters: &mut Properties, warnings: &mut Vec<String>) -> Vec<Column> {
    let text = parameters.get(SCHEMA).cloned().unwrap_or_else(|| numbered(parameters, SCHEMA_PART).concat());
    if text.is_empty() {
        return Vec::new();
    }
    let Some(fields) = serde_json::from_str::<Value>(&text).ok().as_ref().and_then(fields) else {
        warnings.push(format!("cannot read the schema in {SCHEMA}"));
        return Vec::new();
    };
    parameters.retain(|key, _| key != SCHEMA && key != SCHEMA_PART_COUNT && !key.starts_with(SCHEMA_PART));
    fields.into_iter().map(column).collect()
}

fn column(field: NestedField) -> Column {
    let spelled = field.r#type.as_ref().and_then(|it| spark_types::render(it, Flavor::Spark).ok());
    Column {
        name: field.name,
        data_type: spelled.unwrap_or_default(),
        r#type: field.r#type,
        nullable: field.nullable,
        comment: field.comment,
        ..Column::default()
    }
}

fn fields(structure: &Value) -> Option<Vec<NestedField>> {
    structure["fields"].as_array()?.iter().map(field).collect()
}

fn field(sent: &Value) -> Option<NestedField> {
    let metadata = &sent["metadata"];
    // Spark stores `varchar(10)` as a string, with the declared type beside it.
    let declared = metadata.get("__CHAR_VARCHAR_TYPE_STRING").unwrap_or(&sent["type"]);
    Some(NestedField {
        comment: metadata["comment"].as_str().unwrap_or_default().to_owned(),
        ..NestedField::new(sent["name"].as_str()?, data_type(declared), sent["nullable"] != false)
    })
}

/// The JSON parser has already bounded the depth.
fn data_type(sent: &Value) -> DataType {
    if let Some(text) = sent.as_str() {
        return spark_types::parse(text, Flavor::Spark).unwrap_or_else(|_| DataType::external(text));
    }
    let known = match sent["type"].as_str() {
        Some("struct") => fields(sent).map(DataType::structure),
        Some("array") => Some(DataType::list(data_type(&sent["elementType"]), sent["containsNull"] != false)),
        Some("map") => Some(DataType::map(
            data_type(&sent["keyType"]),
            data_type(&sent["valueType"]),
            sent["valueContainsNull"] != false,
        )),
        Some("udt") => sent.get("sqlType").map(data_type),
        _ => None,
    };
    known.unwrap_or_else(|| DataType::external(sent.to_string()))
}

/// Spark leaves names as they were typed, and records where short ones were looked up.
pub fn view(sql: String, parameters: &Properties) -> ViewDefinition {
    let mut namespace = numbered(parameters, VIEW_NAMESPACE).into_iter().map(str::to_owned);
    let default_catalog = namespace.next().filter(|catalog| catalog != OWN_CATALOG).unwrap_or_default();
    // Spark 2 recorded only the database.
    let default_schema_path = namespace.chain(parameters.get("view.default.database").cloned()).collect();
    ViewDefinition {
        sql,
        dialect: "spark".into(),
        default_catalog,
        default_schema_path,
        dependencies: Vec::new(),
    }
}

/// The definition is JSON, cut into resources that each start with their number in three digits.
pub fn sql_function(mut resources: Vec<&str>) -> Function {
    resources.sort_unstable();
    let text: String = resources.iter().filter_map(|part| part.get(3..)).collect();
    let parsed: Value = serde_json::from_str(&text).unwrap_or_default();
    let entry =
        |key: &str| parsed.get(format!("{SQL_FUNCTION}{key}")).and_then(Value::as_str).map(str::to_owned);
    Function {
        routine_body: "SQL".into(),
        language: "SQL".into(),
        return_type: entry("returnType").unwrap_or_default(),
        definition: entry("expression").or_else(|| entry("query")).unwrap_or(text),
        ..Function::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sql_function_is_joined_from_its_resources() {
        let function = sql_function(vec![r#"001pression":"x + 1"}"#, r#"000{"sqlFunction.ex"#]);
        assert_eq!((function.language.as_str(), function.definition.as_str()), ("SQL", "x + 1"));
    }
}
