//! An operation's parameters, and those of its tap.

use std::collections::HashSet;

use serde_json::Value;
use tarn_proto::{DatasetParameter, OpenApiInput, OpenApiLocation};

use super::{
    document::{Document, invalid, items, spelled, text},
    shape::{Kind, Schema},
    words::{is_among, line, snake_case, unique},
};
use crate::Result;

/// As many as a tap may have.
const MOST_INPUTS: usize = 100;
const MOST_DECLARED: usize = 500;
const LONGEST_NAME: usize = 200;
const LONGEST_KEY: usize = 90;
const LONGEST_DEFAULT: usize = 1 << 10;
const LONGEST_DESCRIPTION: usize = 200;
const MOST_CHOICES_SHOWN: usize = 12;
/// The script sets these itself, or they would change how the reply is sent.
const RESERVED_HEADERS: &str = "accept acceptencoding contenttype contentlength host";

pub(super) struct Parameter<'a> {
    pub name: &'a str,
    pub location: OpenApiLocation,
    pub required: bool,
    pub kind: Kind,
    pub description: String,
    pub default: String,
    pub minimum: Option<u64>,
    pub maximum: Option<u64>,
    separator: Option<&'static str>,
}

pub(super) fn location_of(declared: &Value) -> Option<OpenApiLocation> {
    match text(&declared["in"]) {
        "query" => Some(OpenApiLocation::Query),
        "path" => Some(OpenApiLocation::Path),
        "header" => Some(OpenApiLocation::Header),
        "cookie" => Some(OpenApiLocation::Cookie),
        _ => None,
    }
}

pub(super) fn name_of(declared: &Value) -> Option<&str> {
    declared["name"].as_str().filter(|name| (1..=LONGEST_NAME).contains(&name.len()))
}

/// Empty if the name is repeated for each value.
fn separator_of(declared: &Value, location: OpenApiLocation) -> &'static str {
    let (style, is_swagger) = (text(&declared["style"]), declared.get("schema").is_none());
    let explodes = declared["explode"].as_bool().unwrap_or(!is_swagger && matches!(style, "" | "form"));
    let format = text(&declared["collectionFormat"]);
    match (format, style) {
        _ if location == OpenApiLocation::Query && (explodes || format == "multi") => "",
        ("ssv", _) | (_, "spaceDelimited") => " ",
        ("pipes", _) | (_, "pipeDelimited") => "|",
        ("tsv", _) => "\t",
        _ => ",",
    }
}

fn default_of(schema: &Schema<'_>) -> String {
    let default = match (schema.get("default"), items(schema.get("enum"))) {
        (Value::Null, [only]) => only,
        (Value::Null, _) => schema.get("const"),
        (default, _) => default,
    };
    let is_short = |it: &Value| text(it).len() <= LONGEST_DEFAULT && !it.is_array() && !it.is_object();
    let text = match default {
        Value::Array(values) if (1..=20).contains(&values.len()) && values.iter().all(is_short) => {
            Some(default.to_string())
        }
        _ if is_short(default) => spelled(default),
        _ => None,
    };
    text.filter(|it| it.len() <= LONGEST_DEFAULT && !it.contains(char::is_control)).unwrap_or_default()
}

fn description_of(declared: &Value, schema: &Schema<'_>) -> String {
    let said =
        line(text(declared.get("description").unwrap_or(schema.get("description"))), LONGEST_DESCRIPTION);
    let choices = items(schema.get("enum"));
    if !(2..=MOST_CHOICES_SHOWN).contains(&choices.len()) {
        return said;
    }
    let shown = |it: &Value| it.as_str().map(|word| line(word, 40)).or_else(|| spelled(it));
    let choices: Vec<String> = choices.iter().filter_map(shown).collect();
    format!("{said} One of: {}.", choices.join(", ")).trim_start().to_owned()
}

impl<'a> Parameter<'a> {
    fn read(document: &'a Document, declared: &'a Value) -> Option<Self> {
        let (name, location) = (name_of(declared)?, location_of(declared)?);
        // Swagger has the type in the parameter itself.
        let schema = Schema::new(document, declared.get("schema").unwrap_or(declared));
        let whole = |key: &str| schema.get(key).as_f64().filter(|it| *it >= 0.0).map(|it| it as u64);
        Some(Self {
            name,
            location,
            required: location == OpenApiLocation::Path || declared["required"] == true,
            kind: schema.outer_kind(),
            description: description_of(declared, &schema),
            default: default_of(&schema),
            minimum: whole("minimum"),
            maximum: whole("maximum"),
            separator: schema.is_array().then(|| separator_of(declared, location)),
        })
    }

    fn undeclared(name: &'a str) -> Self {
        Self {
            name,
            location: OpenApiLocation::Path,
            required: true,
            kind: Kind::Text,
            description: String::new(),
            default: String::new(),
            minimum: None,
            maximum: None,
            separator: None,
        }
    }

    fn key(&self) -> String {
        let is_plain = self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && self.name.len() <= LONGEST_KEY {
            return self.name.to_owned();
        }
        Some(snake_case(self.name, LONGEST_KEY))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| "parameter".into())
    }
}

/// Those of the path, in place of which the operation may have its own.
pub(super) fn parameters_of<'a>(
    document: &'a Document,
    path: &'a str,
    path_item: &'a Value,
    operation: &'a Value,
) -> Result<Vec<Parameter<'a>>> {
    let (shared, own) = (items(&path_item["parameters"]), items(&operation["parameters"]));
    if shared.len() + own.len() > MOST_DECLARED {
        return Err(invalid(format!("it has more than {MOST_DECLARED} parameters")));
    }
    let mut needs_body = document.resolve(&operation["requestBody"])["required"] == true;
    let mut parameters: Vec<Parameter<'a>> = Vec::new();
    for declared in shared.iter().chain(own).map(|it| document.resolve(it)) {
        document.spend(20);
        needs_body |= matches!(text(&declared["in"]), "body" | "formData") && declared["required"] == true;
        if let Some(new) = Parameter::read(document, declared) {
            parameters.retain(|old| (old.name, old.location) != (new.name, new.location));
            parameters.push(new);
        }
    }
    if needs_body {
        return Err(invalid("it needs a request body"));
    }
    let in_path: Vec<&str> =
        path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
    parameters.retain(|it| match it.location {
        OpenApiLocation::Path => in_path.contains(&it.name),
        OpenApiLocation::Header => !is_among(it.name, RESERVED_HEADERS),
        _ => it.required || it.kind != Kind::Object,
    });
    for name in in_path {
        if !parameters.iter().any(|it| it.location == OpenApiLocation::Path && it.name == name) {
            parameters.push(Parameter::undeclared(name));
        }
    }
    Ok(parameters)
}

/// Required ones first. `page_size` names one that is sent at its default even though it is optional.
pub(super) fn inputs_of(
    mut parameters: Vec<Parameter<'_>>,
    page_size: Option<&str>,
) -> Result<(Vec<OpenApiInput>, Vec<DatasetParameter>)> {
    let is_sent = |it: &Parameter<'_>| it.required || Some(it.name) == page_size;
    parameters.sort_by_key(|it| (!it.required, !is_sent(it)));
    if parameters.get(MOST_INPUTS).is_some_and(|it| it.required) {
        return Err(invalid(format!("it requires more than {MOST_INPUTS} parameters")));
    }
    let mut taken = HashSet::new();
    let pairs = parameters.into_iter().take(MOST_INPUTS).map(|parameter| {
        let key = unique(&parameter.key(), &mut taken);
        let input = OpenApiInput {
            key: key.clone(),
            name: parameter.name.to_owned(),
            location: parameter.location.into(),
            required: parameter.required,
            // The API applies the default of an optional one by itself.
            default_value: if is_sent(&parameter) { parameter.default.clone() } else { String::new() },
            separator: parameter.separator.map(str::to_owned),
        };
        let described = DatasetParameter {
            name: key,
            description: parameter.description,
            required: parameter.required,
            // The script asks once for each value, where the API takes only one.
            multi_valued: true,
            default_value: if parameter.required { parameter.default } else { String::new() },
        };
        (input, described)
    });
    Ok(pairs.unzip())
}
