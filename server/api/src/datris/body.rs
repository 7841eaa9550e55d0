//! Reading a JSON body. A setting that Tarn would not follow is refused, never dropped.

use axum::extract::Request;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tarn_core::{Code, Error, Result};

use super::face::invalid;
use crate::face::whole_body;

pub type Object = Map<String, Value>;

/// Keys of replies, Datris's or Tarn's, that come back when a client saves what it has read.
const OUTPUT_ONLY: [&str; 7] =
    ["createdAt", "updatedAt", "createdByKeyLabel", "version", "warnings", "inferredDependsOn", "retryCount"];

pub async fn object(request: Request) -> Result<Object> {
    let (head, body) = request.into_parts();
    let bytes = whole_body(&head.headers, body).await?;
    serde_json::from_slice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes[..])).map_err(|error| {
        Error::new(Code::InvalidArgument, "INVALID_JSON", format!("the body is not a JSON object: {error}"))
    })
}

pub fn required_text(body: &Object, key: &str) -> Result<String> {
    let text = body.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    text.map(str::to_owned).ok_or_else(|| invalid(format!("the body needs `{key}`, as text")))
}

/// Datris has null where Tarn has an empty text.
pub fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(object) => {
            object.retain(|_, value| !value.is_null());
            object.values_mut().for_each(drop_nulls);
        }
        Value::Array(values) => values.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The path of the first setting in `given` that `understood` has no key for.
fn unsupported(given: &Value, understood: &Value, ignored: &[&str]) -> Option<String> {
    let is_off = |value: &Value| [json!(false), json!(""), json!([])].contains(value);
    match given {
        Value::Object(object) => object.iter().find_map(|(key, value)| match understood.get(key) {
            Some(inner) => unsupported(value, inner, ignored).map(|path| format!("{key}.{path}")),
            None => (!is_off(value) && !ignored.contains(&key.as_str())).then(|| key.clone()),
        }),
        Value::Array(values) => values
            .iter()
            .zip(understood.as_array()?)
            .find_map(|(value, inner)| unsupported(value, inner, ignored)),
        _ => None,
    }
}

/// `before` with the body's top-level fields in place of its own, where null clears one. Every field of `T`
/// has a default and is always written. `ignored` are keys, at any depth, that change nothing in Tarn.
pub fn laid_over<T: Serialize + DeserializeOwned>(before: &T, body: Object, ignored: &[&str]) -> Result<T> {
    let mut merged = json!(before);
    for (key, value) in body {
        if !key.starts_with("last") && !OUTPUT_ONLY.contains(&key.as_str()) {
            merged[key] = value;
        }
    }
    drop_nulls(&mut merged);
    let after = T::deserialize(&merged).map_err(|error| {
        // The error does not say where it is.
        let mut fields = merged.as_object().into_iter().flatten();
        let faulty = fields.find(|&(key, value)| T::deserialize(&json!({key: value})).is_err());
        invalid(format!("`{}` cannot be read: {error}", faulty.map_or("the body", |(key, _)| key.as_str())))
    })?;
    match unsupported(&merged, &json!(after), ignored) {
        Some(path) => Err(invalid(format!("Tarn has no setting `{path}`"))),
        None => Ok(after),
    }
}

/// The names of the fields in which two messages differ, for an update's mask.
macro_rules! differing {
    ($left:expr, $right:expr, $($field:ident),+) => {
        [$((stringify!($field), $left.$field != $right.$field)),+]
            .into_iter()
            .filter(|(_, differs)| *differs)
            .map(|(field, _)| field.to_owned())
            .collect::<Vec<String>>()
    };
}
pub(super) use differing;
