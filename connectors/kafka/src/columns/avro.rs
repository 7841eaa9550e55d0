//! Avro schemas. Types are spelled as in Avro's IDL, such as `array<long>`.

use std::collections::HashMap;

use serde_json::Value;
use tarn_proto::{DataType, TypeKind};

use super::{Expansion, Import, Typed};

pub(super) fn read(definition: &str, imports: &[Import], expansion: &mut Expansion) -> Result<Typed, String> {
    let top: Value = serde_json::from_str(definition).map_err(|error| error.to_string())?;
    let imported: Vec<Value> =
        imports.iter().filter_map(|import| serde_json::from_str(&import.definition).ok()).collect();
    let mut reader = Reader { named: HashMap::new(), expansion };
    for schema in imported.iter().chain([&top]) {
        reader.index(schema, "");
    }
    if top["type"] == "record" && !top["fields"].is_array() {
        return Err("its record has no list of fields".into());
    }
    Ok(reader.typed(&top, ""))
}

struct Reader<'a> {
    /// Records, enums and fixed types by full name.
    named: HashMap<String, &'a Value>,
    expansion: &'a mut Expansion,
}

fn qualify(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}

/// The full name of the type that `schema` defines, if it is of a kind that has one.
fn defined_name(schema: &Value, enclosing: &str) -> Option<String> {
    let is_named = matches!(schema["type"].as_str()?, "record" | "error" | "enum" | "fixed");
    let name = schema["name"].as_str().filter(|_| is_named)?;
    let namespace = schema["namespace"].as_str().unwrap_or(enclosing);
    // Every type inside would repeat an absurdly long namespace.
    (name.len() + namespace.len() <= 1000).then(|| qualify(name, namespace))
}

fn number(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok()
}

impl<'a> Reader<'a> {
    fn index(&mut self, schema: &'a Value, namespace: &str) {
        if let Some(branches) = schema.as_array() {
            for branch in branches {
                self.index(branch, namespace);
            }
        } else if let Some(name) = defined_name(schema, namespace) {
            for field in schema["fields"].as_array().into_iter().flatten() {
                self.index(&field["type"], namespace_of(&name));
            }
            self.named.insert(name, schema);
        } else {
            for inner in ["type", "items", "values"].into_iter().filter_map(|key| schema.get(key)) {
                self.index(inner, namespace);
            }
        }
    }

    fn typed(&mut self, schema: &Value, namespace: &str) -> Typed {
        if let Some(name) = defined_name(schema, namespace) {
            return self.defined(&name, schema);
        }
        if let Some(name) = schema.as_str() {
            return self.by_name(name, namespace);
        }
        if let Some(logical) = logical(schema) {
            return logical;
        }
        if !schema.is_array() && schema.get("type").is_none() {
            return self.expansion.unknown(&schema.to_string());
        }
        let family = if schema.is_array() { "union" } else { schema["type"].as_str().unwrap_or("type") };
        if !self.expansion.enter("") {
            return Typed::external(family, family);
        }
        let typed = match (schema.as_array(), family) {
            (Some(branches), _) => {
                let branches = branches.iter().map(|branch| self.typed(branch, namespace)).collect();
                Typed::choice("union", branches, |names| format!("union{{{}}}", names.join(",")))
            }
            (None, "array") => {
                let element = self.typed(&schema["items"], namespace);
                Typed::list("array", format!("array<{}>", element.spelling), element)
            }
            (None, "map") => {
                let value = self.typed(&schema["values"], namespace);
                Typed::map("map", format!("map<{}>", value.spelling), DataType::of(TypeKind::String), value)
            }
            // The specification says to ignore a logical type that is unknown or wrong.
            (None, _) => self.typed(&schema["type"], namespace),
        };
        self.expansion.leave();
        typed
    }

    fn by_name(&mut self, name: &str, namespace: &str) -> Typed {
        self.expansion.spend(name);
        let kind = match name {
            "null" => return Typed::external(name, name).nullable_if(true),
            "boolean" => TypeKind::Boolean,
            "int" => TypeKind::Integer,
            "long" => TypeKind::Long,
            "float" => TypeKind::Float,
            "double" => TypeKind::Double,
            "bytes" => TypeKind::Binary,
            "string" => TypeKind::String,
            _ => {
                for full_name in [qualify(name, namespace), name.to_owned()] {
                    if let Some(schema) = self.named.get(&full_name).copied() {
                        return self.defined(&full_name, schema);
                    }
                }
                return self.expansion.unknown(name);
            }
        };
        Typed::simple(name, kind)
    }

    fn defined(&mut self, name: &str, schema: &Value) -> Typed {
        self.expansion.spend(name);
        match schema["type"].as_str() {
            Some("enum") => Typed::new("enum", name, DataType::of(TypeKind::String)),
            Some("fixed") => logical(schema).unwrap_or_else(|| {
                let length = number(&schema["size"]);
                Typed::new("fixed", name, DataType { length, ..DataType::of(TypeKind::Fixed) })
            }),
            _ => self.record(name, schema),
        }
    }

    fn record(&mut self, name: &str, schema: &Value) -> Typed {
        if !self.expansion.enter(name) {
            return Typed::external("record", name);
        }
        let mut fields = Vec::new();
        for field in schema["fields"].as_array().into_iter().flatten() {
            let typed = self.typed(&field["type"], namespace_of(name));
            let text = |key: &str| field[key].as_str().unwrap_or_default();
            fields.push(self.expansion.field(text("name"), typed, text("doc")));
        }
        self.expansion.leave();
        Typed::record("record", name, fields)
    }
}

fn logical(schema: &Value) -> Option<Typed> {
    let name = schema["logicalType"].as_str()?;
    let timed = |kind: TypeKind, digits: u32| DataType { precision: Some(digits), ..DataType::of(kind) };
    let data_type = match (name, schema["type"].as_str()?) {
        ("decimal", "bytes" | "fixed") => {
            let (precision, scale) = (number(&schema["precision"])?, number(&schema["scale"]).unwrap_or(0));
            let data_type = DataType::decimal(precision, i32::try_from(scale).ok()?);
            return Some(Typed::new(name, format!("decimal({precision},{scale})"), data_type));
        }
        ("uuid", "string" | "fixed") => DataType::of(TypeKind::Uuid),
        ("date", "int") => DataType::of(TypeKind::Date),
        ("time-millis", "int") => timed(TypeKind::Time, 3),
        ("time-micros", "long") => timed(TypeKind::Time, 6),
        ("timestamp-millis", "long") => timed(TypeKind::TimestampTz, 3),
        ("timestamp-micros", "long") => timed(TypeKind::TimestampTz, 6),
        ("timestamp-nanos", "long") => timed(TypeKind::TimestampTz, 9),
        ("local-timestamp-millis", "long") => timed(TypeKind::Timestamp, 3),
        ("local-timestamp-micros", "long") => timed(TypeKind::Timestamp, 6),
        ("local-timestamp-nanos", "long") => timed(TypeKind::Timestamp, 9),
        ("duration", "fixed") | ("big-decimal", "bytes") => DataType::external(name),
        _ => return None,
    };
    Some(Typed::new(name, name, data_type))
}
