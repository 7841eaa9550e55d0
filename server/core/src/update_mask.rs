//! Which fields an update sets.

use tarn_connector::did_you_mean;

use crate::{Error, Result};

/// Each field that can be updated, and whether the request sets it.
type Fields = [(&'static str, bool)];

pub(crate) fn not_updatable(path: &str, fields: &Fields) -> Error {
    let hint = did_you_mean(path, fields.iter().map(|(field, _)| *field));
    Error::invalid("update_mask", format!("`{path:.100}` cannot be updated. {hint}"))
}

/// The fields that an update replaces: those that its mask names or, without a mask, those that are set.
pub(crate) struct Replaced(Vec<&'static str>);

impl Replaced {
    pub fn of(paths: &[String], fields: &Fields) -> Result<Self> {
        let is_known = |path: &str| path == "*" || fields.iter().any(|(field, _)| *field == path);
        if let Some(path) = paths.iter().find(|path| !is_known(path)) {
            return Err(not_updatable(path, fields));
        }
        let is_named = |field: &str| paths.iter().any(|path| path == "*" || path == field);
        let replaced =
            fields.iter().filter(|(field, is_set)| if paths.is_empty() { *is_set } else { is_named(field) });
        Ok(Self(replaced.map(|(field, _)| *field).collect()))
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.contains(&field)
    }

    pub fn pick<T: Clone>(&self, field: &str, given: T, old: &T) -> T {
        if self.has(field) { given } else { old.clone() }
    }
}
