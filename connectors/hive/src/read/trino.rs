//! Trino's views, whose text in the metastore is a comment around JSON in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use tarn_connector::{
    MAX_NESTING,
    spark_types::{self, Flavor},
};
use tarn_proto::{Asset, Column, DataType, NestedField, TypeKind, ViewDefinition};

const OPENINGS: [&str; 2] = ["/* Presto View:", "/* Presto Materialized View:"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Encoded {
    original_sql: String,
    catalog: Option<String>,
    schema: Option<String>,
    comment: Option<String>,
    columns: Vec<EncodedColumn>,
}

#[derive(Deserialize)]
struct EncodedColumn {
    name: String,
    #[serde(rename = "type")]
    data_type: String,
    comment: Option<String>,
}

fn payload(text: &str) -> Option<&str> {
    let rest = OPENINGS.iter().find_map(|opening| text.trim().strip_prefix(*opening))?;
    Some(rest.trim_end_matches("*/").trim())
}

pub fn is_encoded(text: &str) -> bool {
    payload(text).is_some()
}

fn decode(text: &str) -> Result<Encoded, String> {
    let json =
        BASE64_STANDARD.decode(payload(text).unwrap_or_default()).map_err(|error| error.to_string())?;
    serde_json::from_slice(&json).map_err(|error| error.to_string())
}

/// Also sets the asset's columns and comment, since the metastore's are placeholders.
pub fn view(text: &str, asset: &mut Asset) -> ViewDefinition {
    let mut view = ViewDefinition { dialect: "trino".into(), ..ViewDefinition::default() };
    asset.comment.clear();
    match decode(text) {
        Ok(encoded) => {
            view.sql = encoded.original_sql;
            // Trino's name for this catalog, which the SQL may use.
            view.default_catalog = encoded.catalog.unwrap_or_default();
            view.default_schema_path.extend(encoded.schema);
            asset.comment = encoded.comment.unwrap_or_default();
            asset.columns = encoded.columns.into_iter().map(|it| column(it, &mut asset.warnings)).collect();
        }
        Err(problem) => {
            asset.columns_omitted = true;
            asset.warnings.push(format!("cannot decode the Trino view: {problem}"));
        }
    }
    view
}

fn column(encoded: EncodedColumn, warnings: &mut Vec<String>) -> Column {
    let parsed = data_type(&encoded.data_type, 0).unwrap_or_else(|| {
        warnings.push(format!("column {}: cannot parse its type", encoded.name));
        DataType::external(encoded.data_type.as_str())
    });
    Column {
        name: encoded.name,
        data_type: encoded.data_type,
        r#type: Some(parsed),
        nullable: true,
        comment: encoded.comment.unwrap_or_default(),
        ..Column::default()
    }
}

/// Parses types such as `map(varchar,row("a b" timestamp(3) with time zone))`.
fn data_type(text: &str, depth: usize) -> Option<DataType> {
    if depth >= MAX_NESTING {
        return None;
    }
    let text = text.trim();
    let (name, inside, suffix) = match text.split_once('(') {
        Some((name, rest)) => rest.rsplit_once(')').map(|(inside, suffix)| (name.trim(), inside, suffix))?,
        None => text.split_once(" with ").map_or((text, "", ""), |(name, suffix)| (name, "", suffix)),
    };
    let with_precision = |kind: TypeKind| DataType { precision: inside.parse().ok(), ..DataType::of(kind) };
    Some(match (name, arguments(inside).as_slice()) {
        ("array", [element]) => DataType::list(data_type(element, depth + 1)?, true),
        ("map", [key, value]) => {
            DataType::map(data_type(key, depth + 1)?, data_type(value, depth + 1)?, true)
        }
        ("row", fields) => {
            DataType::structure(fields.iter().map(|it| field(it, depth + 1)).collect::<Option<_>>()?)
        }
        ("varchar", [""]) => DataType::of(TypeKind::String),
        ("varbinary", _) => DataType::of(TypeKind::Binary),
        ("uuid", _) => DataType::of(TypeKind::Uuid),
        ("time", _) if suffix.is_empty() => with_precision(TypeKind::Time),
        ("timestamp", _) if suffix.is_empty() => with_precision(TypeKind::Timestamp),
        ("timestamp", _) => with_precision(TypeKind::TimestampTz),
        _ => spark_types::parse(text, Flavor::Hive).unwrap_or_else(|_| DataType::external(text)),
    })
}

/// Splits at the commas that are outside parentheses and quotes.
fn arguments(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0_i64, false);
    let is_separator = |letter: char| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    text.split(is_separator).map(str::trim).collect()
}

fn field(text: &str, depth: usize) -> Option<NestedField> {
    let (name, rest) = match text.strip_prefix('"') {
        Some(quoted) => {
            let mut is_quoted = true;
            let (name, rest) = quoted.split_once(|letter: char| {
                is_quoted ^= letter == '"';
                letter == ' ' && !is_quoted
            })?;
            (name.strip_suffix('"')?, rest)
        }
        // A row's fields need not have names.
        None => text.split_once(' ').filter(|(name, _)| !name.contains('(')).unwrap_or(("", text)),
    };
    Some(NestedField::new(name.replace("\"\"", "\""), data_type(rest, depth)?, true))
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_types_are_parsed() {
        let instant = DataType { precision: Some(3), ..DataType::of(TypeKind::TimestampTz) };
        let row = DataType::structure(vec![
            NestedField::new("a, b", instant, true),
            NestedField::new("c", DataType::list(DataType::decimal(9, 3), true), true),
            NestedField::new("", DataType::external("json"), true),
        ]);
        assert_eq!(
            data_type(
                r#"map(varchar,row("a, b" timestamp(3) with time zone, c array(decimal(9,3)),json))"#,
                0
            ),
            Some(DataType::map(DataType::of(TypeKind::String), row, true))
        );
    }

    #[test]
    fn broken_types_are_not() {
        assert_eq!(data_type("array(", 0), None);
        assert_eq!(data_type(&format!("{}integer{}", "array(".repeat(500), ")".repeat(500)), 0), None);
    }
}
