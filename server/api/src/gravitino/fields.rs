//! Reading a request's JSON. Null counts as missing, and a field that is not asked for is ignored.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tarn_core::{Error, Result};

use crate::face::invalid;

#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a Map<String, Value>);

fn missing(key: &str) -> Error {
    invalid(format!("`{key}` is required"))
}

impl<'a> Fields<'a> {
    /// `what` names the value in an error.
    pub fn of(what: &str, value: &'a Value) -> Result<Self> {
        value.as_object().map(Self).ok_or_else(|| invalid(format!("{what} must be a JSON object")))
    }

    pub fn value(self, key: &str) -> Option<&'a Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    pub fn required_value(self, key: &str) -> Result<&'a Value> {
        self.value(key).ok_or_else(|| missing(key))
    }

    pub fn given<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        let read = self.value(key).map(T::deserialize).transpose();
        read.map_err(|error| invalid(format!("`{key}` cannot be read: {error}")))
    }

    pub fn required<T: DeserializeOwned>(self, key: &str) -> Result<T> {
        self.given(key)?.ok_or_else(|| missing(key))
    }

    pub fn optional<T: DeserializeOwned + Default>(self, key: &str) -> Result<T> {
        self.given(key).map(Option::unwrap_or_default)
    }

    /// Required, and not empty.
    pub fn text(self, key: &str) -> Result<String> {
        self.given::<String>(key)?.filter(|text| !text.is_empty()).ok_or_else(|| missing(key))
    }

    /// A required value of one of Gravitino's enums, which are read in any case. In lower case.
    pub fn word(self, key: &str) -> Result<String> {
        self.text(key).map(|word| word.to_ascii_lowercase())
    }

    pub fn object(self, key: &str) -> Result<Option<Self>> {
        self.value(key).map(|value| Self::of(&format!("`{key}`"), value)).transpose()
    }

    /// A list of objects. Empty if it is missing.
    pub fn objects(self, key: &str) -> Result<Vec<Self>> {
        let Some(value) = self.value(key) else { return Ok(Vec::new()) };
        let list = value.as_array().ok_or_else(|| invalid(format!("`{key}` must be a list")))?;
        let what = format!("each of `{key}`");
        list.iter().map(|element| Self::of(&what, element)).collect()
    }

    /// The same, with at least one.
    pub fn some_objects(self, key: &str) -> Result<Vec<Self>> {
        let objects = self.objects(key)?;
        if objects.is_empty() { Err(invalid(format!("`{key}` must list at least one"))) } else { Ok(objects) }
    }
}
