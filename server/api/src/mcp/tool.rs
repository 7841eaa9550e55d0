//! A tool is the struct of its arguments, and its comments are what an agent reads.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::BoxFuture;
use prost_types::FieldMask;
use rmcp::{
    model::{self, JsonObject, ToolAnnotations},
    schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tarn_core::Result;

use crate::{
    datris::Refusal,
    face::{Face, invalid},
};

pub type Outcome = Result<Value, Refusal>;

/// What a client is told, so that it knows when to ask its user first.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It takes nothing away.
    Adds,
    /// It can replace or remove what was there.
    Overwrites,
}

pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const EFFECT: Effect;
    /// Whether it can reach beyond Tarn and its catalogs: a tap's source, or a language model.
    const REACHES_OUT: bool = false;

    fn run(self, face: Face) -> impl Future<Output = Outcome> + Send;
}

pub struct Entry {
    pub name: &'static str,
    pub definition: model::Tool,
    pub run: fn(Face, JsonObject) -> BoxFuture<'static, Outcome>,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
        let mut schema = std::mem::take(generator.into_root_schema_for::<T>().ensure_object());
        let description = schema.remove("description").unwrap_or_default();
        let annotations = ToolAnnotations::new()
            .read_only(T::EFFECT == Effect::Reads)
            .destructive(T::EFFECT == Effect::Overwrites)
            .open_world(T::REACHES_OUT);
        let definition =
            model::Tool::new(T::NAME, description.as_str().unwrap_or_default().to_owned(), schema);
        Self { name: T::NAME, definition: definition.with_annotations(annotations), run: run::<T> }
    }
}

/// Keeps to the part of JSON Schema that every model's API takes, and to what is worth its tokens.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, _| !matches!(key.as_str(), "title" | "format" | "default"));
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    // An optional type is listed first, and then null.
    if let Some(own) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), own);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}

fn run<T: Tool>(face: Face, arguments: JsonObject) -> BoxFuture<'static, Outcome> {
    Box::pin(async move {
        let tool = read::<T>(arguments)?;
        tool.run(face).await
    })
}

fn read<T: Tool>(mut arguments: JsonObject) -> Result<T> {
    // Models send null for what they mean to leave out, and Datris's clients add a `reason` to any change.
    arguments.retain(|key, value| !value.is_null() && key != "reason");
    let arguments = Value::Object(arguments);
    T::deserialize(&arguments).map_err(|error| {
        let problem = error.to_string();
        // Only some errors say where they are.
        let is_faulty = |key: &str, value: &Value| {
            T::deserialize(&json!({key: value})).is_err_and(|alone| alone.to_string() == problem)
        };
        let mut given = arguments.as_object().into_iter().flatten();
        match given.find(|(key, value)| !problem.contains(" field `") && is_faulty(key, value)) {
            Some((key, _)) => invalid(format!("the argument `{key}` cannot be read: {problem}")),
            None => invalid(format!("the arguments cannot be read: {problem}")),
        }
    })
}

/// Line breaks in it do no harm.
pub fn from_base64(argument: &str, text: &str) -> Result<Vec<u8>> {
    let letters: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    BASE64_STANDARD.decode(letters).map_err(|error| invalid(format!("`{argument}` is not base64: {error}")))
}

/// An update's mask, from each path and whether its argument is given.
pub fn mask_of(fields: &[(&str, bool)]) -> Result<FieldMask> {
    let paths: Vec<String> = fields.iter().filter(|field| field.1).map(|field| field.0.to_owned()).collect();
    if paths.is_empty() {
        Err(invalid("give at least one setting to change"))
    } else {
        Ok(FieldMask { paths })
    }
}
