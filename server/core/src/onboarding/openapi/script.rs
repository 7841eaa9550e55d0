//! Writes a tap's script: the template with an operation's settings, less the functions that it does not use.

use serde_json::{Map, Value, json};
use tarn_proto::{
    Dataset, OpenApiAuthorization, OpenApiInput, OpenApiKey, OpenApiLocation, OpenApiOperation,
    OpenApiPaging, open_api_authorization::Scheme, open_api_paging::Style,
};

use super::servers::checked_url;
use crate::{Error, Result};

/// In it, `def name__variant` takes the place of `def name` when that variant is chosen.
const TEMPLATE: &str = include_str!("template.py");
const SETTINGS_START: &str = "# <settings>\n";
const SETTINGS_END: &str = "# </settings>\n";
const BETWEEN_BLOCKS: &str = "\n\n\n";

fn invalid(problem: &str) -> Error {
    Error::invalid("operation", problem)
}

/// Printable ASCII alone, so that no text can end its string or hide from a reader.
fn python_text(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// An entry that is null is left out.
fn python_entries(entries: &Map<String, Value>) -> String {
    let present = entries.iter().filter(|(_, value)| !value.is_null());
    present
        .map(|(key, value)| format!("{}: {}", python_text(key), python(value)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn python(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => python_text(text),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let lines: Vec<String> = items.iter().map(|item| format!("    {},\n", python(item))).collect();
            format!("[\n{}]", lines.concat())
        }
        Value::Array(items) => format!("[{}]", items.iter().map(python).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => format!("{{{}}}", python_entries(entries)),
    }
}

fn unless_empty<T>(items: &[T]) -> Option<&[T]> {
    (!items.is_empty()).then_some(items)
}

fn unless_blank(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn place(location: OpenApiLocation) -> &'static str {
    match location {
        OpenApiLocation::Unspecified | OpenApiLocation::Query => "query",
        OpenApiLocation::Path => "path",
        OpenApiLocation::Header => "header",
        OpenApiLocation::Cookie => "cookie",
    }
}

fn input_setting(input: &OpenApiInput) -> Value {
    json!({
        "key": input.key,
        "name": input.name,
        "in": place(input.location()),
        "required": input.required,
        "default": unless_blank(&input.default_value),
        "separator": input.separator,
    })
}

fn key_setting(key: &OpenApiKey) -> Value {
    json!({"secret": key.secret_key, "name": key.name, "in": place(key.location()), "required": key.required})
}

/// With the variant of the template that reads it.
fn paging_setting(paging: &OpenApiPaging) -> (Value, Option<&'static str>) {
    let (style, variant) = match paging.style() {
        Style::Unspecified | Style::LinkHeader => ("link header", None),
        Style::Token => ("token", Some("next_url__by_token")),
        Style::NextUrl => ("next url", Some("next_url__in_reply")),
        Style::LastRecord => ("last record", Some("next_url__by_last_record")),
        Style::PageNumber => ("page number", Some("records__counted")),
        Style::Offset => ("offset", Some("records__counted")),
    };
    let setting = json!({
        "style": style,
        "parameter": unless_blank(&paging.parameter),
        "next": unless_empty(&paging.next_path),
        "header": unless_blank(&paging.next_header),
        "more": unless_empty(&paging.more_path),
        "first": matches!(paging.style(), Style::PageNumber | Style::Offset).then_some(paging.first),
    });
    (setting, variant)
}

fn authorization_setting(authorization: &OpenApiAuthorization) -> Result<(Value, Option<&'static str>)> {
    let required = authorization.required;
    Ok(match authorization.scheme() {
        Scheme::Unspecified | Scheme::Bearer => (json!({"required": required}), None),
        Scheme::Basic => (json!({"required": required}), Some("authorization__basic")),
        Scheme::ClientCredentials => {
            let url = checked_url(&authorization.token_url, "the token URL")?;
            let setting =
                json!({"required": required, "token_url": url.as_str(), "scopes": authorization.scopes});
            (setting, Some("authorization__oauth"))
        }
    })
}

fn url_of(operation: &OpenApiOperation) -> Result<String> {
    // Anything else would run on into the name of the host.
    if !operation.path.starts_with('/') {
        return Err(invalid("an operation's path must start with `/`"));
    }
    let base = checked_url(&operation.base_url, "the base URL")?;
    Ok(format!("{}{}", base.as_str().trim_end_matches('/'), operation.path))
}

fn general_name(variant: &str) -> &str {
    variant.split_once("__").map_or(variant, |(name, _)| name)
}

/// One top-level block of the template as the script has it, if it does.
fn chosen(block: &str, variants: &[&str]) -> Option<String> {
    let name = block.strip_prefix("def ").and_then(|rest| rest.split_once('(')).map_or("", |(name, _)| name);
    if variants.contains(&name) {
        return Some(block.replacen(name, general_name(name), 1));
    }
    let is_replaced = variants.iter().any(|variant| general_name(variant) == name);
    (!is_replaced && !name.contains("__")).then(|| block.to_owned())
}

/// Leaves out the imports and helpers that only other variants use.
fn pruned(mut blocks: Vec<String>) -> String {
    if blocks.iter().filter(|block| block.contains("on_own_host(")).count() == 1 {
        blocks.retain(|block| !block.starts_with("def on_own_host("));
    }
    let mut code = blocks.join(BETWEEN_BLOCKS);
    if !code.contains("urljoin(") {
        code = code.replacen(" urljoin,", "", 1);
    }
    let is_unused = |line: &str| match line {
        "import base64\n" => !code.contains("base64.b64encode("),
        "import re\n" => !code.contains(" re."),
        _ => false,
    };
    code.split_inclusive('\n').filter(|line| !is_unused(line)).collect()
}

/// The script of a dataset that has an operation. The document's words are only ever string literals in it.
pub(crate) fn script(dataset: &Dataset) -> Result<String> {
    let operation =
        dataset.operation.as_ref().ok_or_else(|| invalid("the dataset has no OpenAPI operation"))?;
    let (paging, paging_variant) = paging_setting(&operation.paging.clone().unwrap_or_default());
    let (auth, auth_variant) = authorization_setting(&operation.authorization.clone().unwrap_or_default())?;
    let settings: [(&str, Value); 7] = [
        ("URL", url_of(operation)?.into()),
        ("ACCEPT", unless_blank(&operation.media_type).unwrap_or("application/json").into()),
        ("PARAMETERS: list[dict[str, Any]]", operation.inputs.iter().map(input_setting).collect()),
        ("RECORDS: list[str]", operation.records_path.clone().into()),
        ("PAGING: dict[str, Any]", paging),
        ("KEYS: list[dict[str, Any]]", operation.keys.iter().map(key_setting).collect()),
        ("AUTH: dict[str, Any]", auth),
    ];
    let settings = settings.map(|(name, value)| format!("{name} = {}\n", python(&value))).concat();

    let variants: Vec<&str> = paging_variant.into_iter().chain(auth_variant).collect();
    let code = pruned(TEMPLATE.split(BETWEEN_BLOCKS).filter_map(|block| chosen(block, &variants)).collect());
    let parts = code.split_once(SETTINGS_START).zip(code.split_once(SETTINGS_END));
    let ((before, _), (_, after)) = parts.ok_or_else(|| Error::internal("the template has no settings"))?;
    Ok([before, settings.as_str(), after].concat())
}
