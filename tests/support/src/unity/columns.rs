//! Works out the fields of a column or parameter that follow from its type and its place.

use serde_json::{Value, json};

/// A list of columns from names and types.
pub fn declare(columns: &[(&str, &str)]) -> Value {
    Value::Array(columns.iter().map(|(name, text)| json!({"name": name, "type_text": text})).collect())
}

/// Fills the gaps in a table's columns or a function's parameters. An explicit null is no gap.
pub fn complete(object: &mut Value) {
    for (pointer, is_column) in [("/columns", true), ("/input_params/parameters", false)] {
        let Some(Value::Array(list)) = object.pointer_mut(pointer) else { continue };
        for (position, column) in list.iter_mut().enumerate() {
            let text = column["type_text"].as_str().unwrap_or("string").to_owned();
            let nullable = column["nullable"].as_bool().unwrap_or(true);
            let type_json = field(column["name"].as_str().unwrap_or_default(), &text, nullable).to_string();
            let Some(fields) = column.as_object_mut() else { continue };
            fields.entry("type_text").or_insert(json!(text));
            fields.entry("type_name").or_insert(json!(type_name(&text)));
            fields.entry("type_json").or_insert(json!(type_json));
            fields.entry("position").or_insert(json!(position));
            if is_column {
                fields.entry("nullable").or_insert(json!(nullable));
            }
        }
    }
}

fn type_name(text: &str) -> String {
    let word = text.trim().split(['<', '(', ' ']).next().unwrap_or_default().to_uppercase();
    let name = match word.as_str() {
        "TINYINT" => "BYTE",
        "SMALLINT" => "SHORT",
        "INTEGER" => "INT",
        "BIGINT" => "LONG",
        "VARCHAR" => "STRING",
        "VOID" => "NULL",
        same => same,
    };
    name.to_owned()
}

fn field(name: &str, text: &str, nullable: bool) -> Value {
    json!({"name": name, "type": spark_type(text), "nullable": nullable, "metadata": {}})
}

fn spark_type(text: &str) -> Value {
    let name = type_name(text);
    let parts = type_arguments(text);
    match (name.as_str(), parts.as_slice()) {
        ("ARRAY", [element]) => {
            json!({"type": "array", "elementType": spark_type(element), "containsNull": true})
        }
        ("MAP", [key, value]) => json!({
            "type": "map",
            "keyType": spark_type(key),
            "valueType": spark_type(value),
            "valueContainsNull": true,
        }),
        ("STRUCT", members) => {
            let fields: Vec<Value> = members
                .iter()
                .filter_map(|member| member.split_once(':'))
                .map(|(name, text)| field(name.trim(), text, true))
                .collect();
            json!({"type": "struct", "fields": fields})
        }
        ("INT", _) => json!("integer"),
        ("BYTE" | "SHORT" | "LONG", _) => json!(name.to_lowercase()),
        _ => json!(text.trim().to_lowercase()),
    }
}

/// What is between the outer angle brackets, cut at the commas that no inner bracket holds.
fn type_arguments(text: &str) -> Vec<&str> {
    let inner = text.trim().strip_suffix('>').and_then(|open| open.split_once('<'));
    let Some((_, inner)) = inner else { return Vec::new() };
    let mut depth = 0;
    inner
        .split(|letter: char| {
            match letter {
                '<' | '(' => depth += 1,
                '>' | ')' => depth -= 1,
                _ => {}
            }
            letter == ',' && depth == 0
        })
        .collect()
}
