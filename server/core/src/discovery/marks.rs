//! The tags and links that an ingestion gives its assets.

use std::sync::LazyLock;

use prost::Message;
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use tarn_proto::{Asset, IndexEntry, IngestionSource, metadata};

use crate::{Violation, record::check_name};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]*)\}").expect("the pattern is valid"));

pub(crate) struct Marks {
    templates: IndexEntry,
    encoded: Vec<u8>,
    has_placeholders: bool,
}

impl Marks {
    pub fn new(source: &IngestionSource) -> Result<Self, Vec<Violation>> {
        let mut violations = Vec::new();
        for (index, tag) in source.tags.iter().enumerate() {
            let field = format!("tags[{index}]");
            if tag.trim().is_empty() {
                violations.push(Violation::new(field, "a tag cannot be empty"));
            } else if let Err(error) = check_name(&field, tag) {
                violations.extend(error.violations);
            }
        }
        for (index, link) in source.external_links.iter().enumerate() {
            if link.name.trim().is_empty() {
                violations
                    .push(Violation::new(format!("external_links[{index}].name"), "a link needs a `name`"));
            }
            if !["http://", "https://"].iter().any(|scheme| link.url.to_ascii_lowercase().starts_with(scheme))
            {
                violations.push(Violation::new(
                    format!("external_links[{index}].url"),
                    "a link's `url` must start with http:// or https://",
                ));
            }
        }
        if !violations.is_empty() {
            return Err(violations);
        }
        let templates = IndexEntry {
            tags: source.tags.clone(),
            external_links: source.external_links.clone(),
            ..IndexEntry::default()
        };
        Ok(Self {
            encoded: templates.encode_to_vec(),
            has_placeholders: source.tags.iter().any(|tag| PLACEHOLDER.is_match(tag)),
            templates,
        })
    }

    /// The marks before any placeholder is filled.
    pub fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// The asset must have its names. A tag with a key that the asset lacks is left out.
    pub fn of(&self, asset: &Asset) -> Vec<u8> {
        if !self.has_placeholders {
            return self.encoded.clone();
        }
        let facts = metadata::of_asset(asset);
        let tags = self.templates.tags.iter().filter_map(|tag| fill(tag, &facts)).collect();
        IndexEntry { tags, ..self.templates.clone() }.encode_to_vec()
    }
}

fn fill(template: &str, facts: &Map<String, Value>) -> Option<String> {
    let mut is_whole = true;
    let filled = PLACEHOLDER.replace_all(template, |found: &Captures<'_>| {
        let nested = || found[1].split_once('.').and_then(|(map, key)| facts.get(map)?.get(key));
        match facts.get(&found[1]).or_else(nested) {
            Some(Value::String(text)) => text.clone(),
            Some(value @ (Value::Bool(_) | Value::Number(_))) => value.to_string(),
            _ => {
                is_whole = false;
                String::new()
            }
        }
    });
    is_whole.then(|| filled.into_owned())
}
