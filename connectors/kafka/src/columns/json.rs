//! JSON Schema. Only the keywords that say what shape a value has are read.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use tarn_proto::{DataType, TypeKind};

use super::{Expansion, Field, Import, Shape, Typed};

pub(super) fn read(definition: &str, imports: &[Import], expansion: &mut Expansion) -> Result<Typed, String> {
    let mut documents = HashMap::new();
    for import in imports {
        if let Ok(document) = serde_json::from_str::<Value>(&import.definition) {
            documents.insert(import.name.as_str(), document);
        }
    }
    documents.insert("", serde_json::from_str(definition).map_err(|error| error.to_string())?);
    Ok(Reader { documents: &documents, expansion }.follow("#", ""))
}

struct Reader<'a> {
    /// By the name that a `$ref` uses. The schema itself has the empty name.
    documents: &'a HashMap<&'a str, Value>,
    expansion: &'a mut Expansion,
}

fn entries(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn any() -> Typed {
    Typed::external("any", "any").nullable_if(true)
}

fn either(branches: Vec<Typed>) -> Typed {
    Typed::choice("anyOf", branches, |names| names.join("|"))
}

/// The type of a schema that does not state one.
fn implied_type(schema: &Value) -> &'static str {
    let symbols = entries(&schema["enum"]);
    if schema.get("properties").is_some() || schema.get("allOf").is_some() {
        "object"
    } else if schema.get("items").is_some() {
        "array"
    } else if schema["const"].is_string() || (!symbols.is_empty() && symbols.iter().all(Value::is_string)) {
        "string"
    } else {
        "any"
    }
}

impl Reader<'_> {
    /// `document` names the one that holds the reference, here and below.
    fn follow(&mut self, reference: &str, document: &str) -> Typed {
        let (target, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let target = if target.is_empty() { document } else { target };
        let documents = self.documents;
        let Some(schema) = documents.get(target).and_then(|root| root.pointer(pointer)) else {
            return self.expansion.unknown(reference);
        };
        if !self.expansion.enter(&format!("{target}#{pointer}")) {
            return Typed::external("$ref", reference);
        }
        let typed = self.entered(schema, target);
        self.expansion.leave();
        typed
    }

    fn typed(&mut self, schema: &Value, document: &str) -> Typed {
        if let Some(reference) = schema["$ref"].as_str().filter(|_| schema.get("properties").is_none()) {
            return self.follow(reference, document);
        }
        if !self.expansion.enter("") {
            let name = schema["type"].as_str().unwrap_or("any");
            return Typed::external(name, name);
        }
        let typed = self.entered(schema, document);
        self.expansion.leave();
        typed
    }

    fn entered(&mut self, schema: &Value, document: &str) -> Typed {
        if schema.get("properties").is_none() {
            if let Some(reference) = schema["$ref"].as_str() {
                return self.follow(reference, document);
            }
            if let [only] = entries(&schema["allOf"]) {
                return self.typed(only, document);
            }
            // Beside a plain type, such as `string`, the branches only narrow its values.
            let is_open = schema["type"].as_str().is_none_or(|name| name == "object");
            if let Some(branches) = schema.get("oneOf").or_else(|| schema.get("anyOf")).filter(|_| is_open) {
                return either(entries(branches).iter().map(|branch| self.typed(branch, document)).collect());
            }
        }
        match &schema["type"] {
            Value::String(name) => self.of_type(name, schema, document),
            Value::Array(names) => {
                // There are seven types, so any more are repeats.
                let names = names.iter().filter_map(Value::as_str).take(7);
                either(names.map(|name| self.of_type(name, schema, document)).collect())
            }
            _ => self.of_type(implied_type(schema), schema, document),
        }
    }

    fn of_type(&mut self, name: &str, schema: &Value, document: &str) -> Typed {
        match name {
            "any" => any(),
            "null" => Typed::external(name, name).nullable_if(true),
            "boolean" => Typed::simple(name, TypeKind::Boolean),
            "integer" => Typed::simple(name, TypeKind::Long),
            "number" => Typed::simple(name, TypeKind::Double),
            "string" => {
                let format = schema["format"].as_str().unwrap_or_default();
                let kind = match format {
                    "date-time" => TypeKind::TimestampTz,
                    "date" => TypeKind::Date,
                    "time" => TypeKind::Time,
                    "uuid" => TypeKind::Uuid,
                    _ => return Typed::simple(name, TypeKind::String),
                };
                Typed::new(name, format!("string({format})"), DataType::of(kind))
            }
            "array" => {
                let element = self.typed(&schema["items"], document);
                Typed::list(name, format!("array<{}>", element.spelling), element)
            }
            "object" => self.object(schema, document),
            _ => self.expansion.unknown(name),
        }
    }

    fn object(&mut self, schema: &Value, document: &str) -> Typed {
        let mut parts: Vec<Typed> = Vec::new();
        if let Some(reference) = schema["$ref"].as_str() {
            parts.push(self.follow(reference, document));
        }
        for part in entries(&schema["allOf"]) {
            parts.push(self.typed(part, document));
        }
        let mut fields: Vec<Field> = Vec::new();
        for part in parts {
            if let Shape::Record(inherited) = part.shape {
                fields.extend(inherited);
            }
        }

        let required: HashSet<&str> = entries(&schema["required"]).iter().filter_map(Value::as_str).collect();
        for name in &required {
            self.expansion.spend(name);
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let typed = self.typed(property, document).nullable_if(!required.contains(name.as_str()));
            fields.push(self.expansion.field(
                name,
                typed,
                property["description"].as_str().unwrap_or_default(),
            ));
        }
        let mut seen = HashSet::new();
        fields.retain(|field| seen.insert(field.name.clone()));

        if fields.is_empty() && schema.get("properties").is_none() {
            let value = self.typed(&schema["additionalProperties"], document);
            return Typed::map("object", "object".into(), DataType::of(TypeKind::String), value);
        }
        Typed::record("object", "object", fields)
    }
}
