//! Between the fields of an Iceberg schema and Tarn's columns.

use serde_json::{Value, json, value::to_raw_value};
use tarn_connector::{Error, Result};
use tarn_proto::{Column, DataType, NestedField, TypeKind};

use crate::{spelling, wire};

pub fn columns(schema: &wire::Schema, warnings: &mut Vec<String>) -> Vec<Column> {
    schema.fields.iter().map(|field| column(field, warnings)).collect()
}

/// A type that cannot be read is kept as written, with a warning.
pub fn column(field: &wire::Field, warnings: &mut Vec<String>) -> Column {
    let text = field.field_type.get();
    let sent: Option<Value> = serde_json::from_str(text).ok();
    let mut is_understood = sent.is_some();
    let parsed = match &sent {
        Some(sent) => read_type(sent, &mut is_understood),
        None => DataType::external(text),
    };
    if !is_understood {
        warnings.push(format!("column {}: its type is not fully understood", field.name));
    }
    let data_type = match sent {
        Some(Value::String(name)) => name,
        _ => spelling::render(&parsed),
    };
    Column {
        name: field.name.clone(),
        type_name: data_type.split(['(', '[', '<', '{']).next().unwrap_or_default().to_uppercase(),
        data_type,
        r#type: Some(parsed),
        nullable: !field.required,
        comment: field.doc.clone().unwrap_or_default(),
        default_value: field.write_default.as_ref().map(|value| value.get().to_owned()).unwrap_or_default(),
        native_id: field.id.to_string(),
        ..Column::default()
    }
}

/// The JSON parser has already limited the depth.
fn read_type(sent: &Value, is_understood: &mut bool) -> DataType {
    let known = match sent.as_str() {
        Some(name) => spelling::primitive(name),
        None => read_nested(sent, is_understood),
    };
    known.unwrap_or_else(|| {
        *is_understood = false;
        DataType::external(sent.as_str().map_or_else(|| sent.to_string(), String::from))
    })
}

fn read_nested(sent: &Value, is_understood: &mut bool) -> Option<DataType> {
    let (kind, fields) = match sent["type"].as_str()? {
        "list" => (TypeKind::List, vec![read_part(sent, "element", is_understood)?]),
        "map" => {
            let key = NestedField { nullable: false, ..read_part(sent, "key", is_understood)? };
            (TypeKind::Map, vec![key, read_part(sent, "value", is_understood)?])
        }
        "struct" => {
            let members = sent["fields"].as_array()?.iter().map(|member| read_member(member, is_understood));
            (TypeKind::Struct, members.collect::<Option<Vec<_>>>()?)
        }
        _ => return None,
    };
    Some(DataType { fields, ..DataType::of(kind) })
}

/// A list's element, or a map's key or value.
fn read_part(sent: &Value, name: &str, is_understood: &mut bool) -> Option<NestedField> {
    let is_required = sent[format!("{name}-required")].as_bool().unwrap_or_default();
    Some(NestedField {
        native_id: sent[format!("{name}-id")].as_i64()?.to_string(),
        ..NestedField::new(name, read_type(sent.get(name)?, is_understood), !is_required)
    })
}

fn read_member(sent: &Value, is_understood: &mut bool) -> Option<NestedField> {
    let is_required = sent["required"].as_bool().unwrap_or_default();
    Some(NestedField {
        native_id: sent["id"].as_i64()?.to_string(),
        comment: sent["doc"].as_str().unwrap_or_default().to_owned(),
        ..NestedField::new(sent["name"].as_str()?, read_type(sent.get("type")?, is_understood), !is_required)
    })
}

/// Every column and struct member by its id and dotted name, which is how keys and partitions name them.
pub struct FieldNames(Vec<(i64, String)>);

impl FieldNames {
    pub fn of(columns: &[Column]) -> Self {
        let mut names = Self(Vec::new());
        for column in columns {
            names.add(&column.native_id, column.name.clone(), column.r#type.as_ref());
        }
        names
    }

    fn add(&mut self, id: &str, name: String, data_type: Option<&DataType>) {
        if let Some(parent) = data_type.filter(|parent| parent.kind() == TypeKind::Struct) {
            for member in &parent.fields {
                self.add(&member.native_id, format!("{name}.{}", member.name), member.r#type.as_ref());
            }
        }
        if let Ok(id) = id.parse() {
            self.0.push((id, name));
        }
    }

    pub fn name(&self, id: i64) -> Option<&str> {
        self.0.iter().find(|entry| entry.0 == id).map(|entry| entry.1.as_str())
    }

    pub fn id(&self, name: &str) -> Result<i64> {
        let found = self.0.iter().find(|entry| entry.1 == name);
        found.map(|entry| entry.0).ok_or_else(|| Error::invalid(format!("there is no column {name}")))
    }
}

/// The type that a new or changed column asks for.
pub fn requested(column: &Column) -> Result<DataType> {
    match &column.r#type {
        Some(data_type) if column.data_type.is_empty() => Ok(data_type.clone()),
        _ => spelling::parse(&column.data_type).map_err(|error| about(column, &error)),
    }
}

fn about(column: &Column, error: &Error) -> Error {
    Error::invalid(format!("column {}: {error}", column.name))
}

/// Writes new fields. Each, at any depth, gets an id that the table has never used.
pub struct FieldWriter {
    pub last_id: i64,
    pub format_version: u32,
}

impl FieldWriter {
    pub fn field(&mut self, column: &Column) -> Result<wire::Field> {
        if column.auto_increment {
            return Err(Error::invalid(format!("column {}: Iceberg has no auto-increment", column.name)));
        }
        let id = self.next_id();
        let written = self.write_type(&requested(column)?).map_err(|error| about(column, &error))?;
        Ok(wire::Field {
            id,
            name: column.name.clone(),
            required: !column.nullable,
            field_type: to_raw_value(&written).map_err(unwritable)?,
            doc: Some(column.comment.clone()).filter(|comment| !comment.is_empty()),
            initial_default: None,
            write_default: None,
        })
    }

    fn next_id(&mut self) -> i64 {
        self.last_id = self.last_id.saturating_add(1);
        self.last_id
    }

    fn write_part(&mut self, field: &NestedField) -> Result<(i64, Value)> {
        let data_type = field
            .r#type
            .as_ref()
            .ok_or_else(|| Error::invalid(format!("field {} has no type", field.name)))?;
        Ok((self.next_id(), self.write_type(data_type)?))
    }

    fn write_type(&mut self, data_type: &DataType) -> Result<Value> {
        match (data_type.kind(), data_type.fields.as_slice()) {
            (TypeKind::List, [element]) => {
                let (id, written) = self.write_part(element)?;
                let is_required = !element.nullable;
                Ok(
                    json!({"type": "list", "element-id": id, "element": written, "element-required": is_required}),
                )
            }
            (TypeKind::Map, [key, value]) => {
                let is_required = !value.nullable;
                let (key_id, key) = self.write_part(key)?;
                let (value_id, value) = self.write_part(value)?;
                Ok(json!({
                    "type": "map",
                    "key-id": key_id,
                    "key": key,
                    "value-id": value_id,
                    "value": value,
                    "value-required": is_required,
                }))
            }
            (TypeKind::Struct, members) => {
                let fields =
                    members.iter().map(|member| self.write_member(member)).collect::<Result<Vec<_>>>()?;
                Ok(json!({"type": "struct", "fields": fields}))
            }
            _ => self.write_primitive(data_type).map(Value::String),
        }
    }

    fn write_member(&mut self, member: &NestedField) -> Result<Value> {
        let (id, written) = self.write_part(member)?;
        let is_required = !member.nullable;
        let mut field = json!({"id": id, "name": member.name, "type": written, "required": is_required});
        if !member.comment.is_empty() {
            field["doc"] = json!(member.comment);
        }
        Ok(field)
    }

    /// Servers answer a type that they lack with status 500, which would read as an outage.
    fn write_primitive(&self, data_type: &DataType) -> Result<String> {
        let known = spelling::primitive_name(data_type).and_then(|name| spelling::primitive(&name));
        let Some((name, known)) = known.as_ref().and_then(spelling::primitive_name).zip(known.as_ref())
        else {
            return Err(Error::invalid(format!(
                "Iceberg has no such {} type. It has no small or unsigned integers, no strings of limited \
                 length, and decimals of 1 to 38 digits",
                spelling::kind_word(data_type.kind())
            )));
        };
        if self.format_version < 3 && (known.kind() == TypeKind::External || name.ends_with("_ns")) {
            return Err(Error::invalid(format!("type {name} needs a table of format-version 3")));
        }
        Ok(name)
    }
}

pub fn schema_json(schema: &wire::Schema) -> Result<Value> {
    let mut written = serde_json::to_value(schema).map_err(unwritable)?;
    written["type"] = json!("struct");
    Ok(written)
}

fn unwritable(error: serde_json::Error) -> Error {
    Error::invalid(format!("cannot write the schema: {error}"))
}
