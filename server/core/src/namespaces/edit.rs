//! Applying an update's field mask to a comment and properties.

use prost_types::FieldMask;
use tarn_connector::{Provider, secrets};
use tarn_proto::Properties;

use super::{carry_secrets, settings::proper_key};
use crate::{Error, Result};

/// The comment and properties that an update sent.
pub(crate) struct Edit {
    pub comment: String,
    pub properties: Properties,
    pub mask: Option<FieldMask>,
}

impl Edit {
    /// `proper_key` gives the one spelling of a key that has several.
    fn apply(
        self,
        comment: &mut String,
        properties: &mut Properties,
        proper_key: impl Fn(&str) -> &str,
    ) -> Result<()> {
        let Self { comment: new_comment, properties: given, mask } = self;
        let mut paths = mask.unwrap_or_default().paths;
        if paths.is_empty() {
            paths.extend(Some("comment".to_owned()).filter(|_| !new_comment.is_empty()));
            paths.extend(given.keys().map(|key| format!("properties.{key}")));
        }
        for path in &paths {
            match (path.as_str(), path.strip_prefix("properties.")) {
                ("comment", _) => comment.clone_from(&new_comment),
                ("properties", _) => properties.clone_from(&given),
                ("*", _) => (*comment, *properties) = (new_comment.clone(), given.clone()),
                (_, Some(key)) => {
                    let key = key.trim_matches('`');
                    properties.retain(|held, _| proper_key(held) != proper_key(key));
                    properties.extend(given.get(key).map(|value| (key.to_owned(), value.clone())));
                }
                _ => {
                    let problem =
                        format!("`{path:.100}` cannot be updated; use comment, properties or properties.KEY");
                    return Err(Error::invalid("update_mask", problem));
                }
            }
        }
        Ok(())
    }

    pub fn apply_settings(
        self,
        provider: &Provider,
        comment: &mut String,
        properties: &mut Properties,
    ) -> Result<()> {
        let (before, given) = (properties.clone(), self.properties.clone());
        self.apply(comment, properties, |key| proper_key(provider, key))?;
        let after = properties.clone();
        carry_secrets(provider, &before, properties, |key| given.get(key) == after.get(key))
    }

    /// For properties that no provider declares. One that is sent back masked keeps its value.
    pub fn apply_plain(self, comment: &mut String, properties: &mut Properties) -> Result<()> {
        let before = properties.clone();
        self.apply(comment, properties, |key| key)?;
        for (key, value) in properties {
            if let Some(old) = before.get(key).filter(|old| secrets::masked(None, key, old) == *value) {
                value.clone_from(old);
            }
        }
        Ok(())
    }
}
