//! Flags that several commands share. A doc comment on one of these structs would become the help
//! text of each command that uses it.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    AssetKind, Properties, View,
    names::{self, AssetName, SchemaName},
};

use super::masks::mask_of;
use crate::{Failure, config::env, failure::Result};

#[derive(Args)]
pub struct NewProperties {
    /// Set a property. Write a secret as 'KEY=${env:NAME}'. Repeatable
    #[arg(short = 'p', long = "property", value_name = "KEY=VALUE")]
    property: Vec<String>,
}

impl NewProperties {
    /// Not left to clap, whose errors quote the value.
    pub fn parse(&self) -> Result<Properties> {
        let mut properties = Properties::new();
        for pair in &self.property {
            let Some((key, value)) = pair.split_once('=').filter(|(key, _)| !key.is_empty()) else {
                return Err(Failure::usage("write each --property as KEY=VALUE"));
            };
            properties.insert(key.to_owned(), env::expanded(value)?);
        }
        Ok(properties)
    }
}

#[derive(Args)]
pub struct Description {
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    properties: NewProperties,
}

impl Description {
    /// The comment and the properties.
    pub fn parse(self) -> Result<(String, Properties)> {
        Ok((self.comment.unwrap_or_default(), self.properties.parse()?))
    }
}

#[derive(Args)]
pub struct PropertyEdits {
    #[command(flatten)]
    pub set: NewProperties,
    /// Remove a property. Repeatable
    #[arg(long, value_name = "KEY")]
    pub remove_property: Vec<String>,
}

impl PropertyEdits {
    /// The properties to send, and a mask that names each touched key and the `other` field.
    pub fn parse(&self, other: Option<&str>) -> Result<(Properties, Option<FieldMask>)> {
        let properties = self.set.parse()?;
        if let Some(key) = self.remove_property.iter().find(|key| properties.contains_key(key.as_str())) {
            return Err(Failure::Usage(format!("the property {key} is both set and removed")));
        }
        let mut paths: Vec<String> =
            properties.keys().chain(&self.remove_property).map(|key| format!("properties.{key}")).collect();
        paths.extend(other.map(str::to_owned));
        Ok((properties, Some(mask_of(paths)?)))
    }
}

#[derive(Args)]
pub struct Etag {
    /// Refuse if it has changed since `get` showed this etag
    #[arg(long)]
    etag: Option<String>,
}

impl Etag {
    pub fn text(self) -> String {
        self.etag.unwrap_or_default()
    }
}

#[derive(Args)]
pub struct Edits {
    /// The new comment
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    properties: PropertyEdits,
    #[command(flatten)]
    etag: Etag,
}

/// What an Update call needs.
pub struct Update {
    pub comment: String,
    pub properties: Properties,
    pub etag: String,
    pub update_mask: Option<FieldMask>,
}

impl Edits {
    pub fn parse(self) -> Result<Update> {
        let (properties, update_mask) = self.properties.parse(self.comment.is_some().then_some("comment"))?;
        Ok(Update {
            comment: self.comment.unwrap_or_default(),
            properties,
            etag: self.etag.text(),
            update_mask,
        })
    }
}

#[derive(Args)]
pub struct Freshness {
    /// Answer from the index, without asking the source
    #[arg(long)]
    indexed: bool,
}

impl Freshness {
    pub fn view(&self) -> View {
        if self.indexed { View::Indexed } else { View::Live }
    }
}

#[derive(Args)]
pub struct Limit {
    /// Show at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Limit {
    pub fn count(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }
}

fn parts(dotted: &str) -> Result<Vec<String>> {
    names::parse_full_name(dotted).map_err(|error| Failure::usage(error.to_string()))
}

/// Reads `NAME`, `SCHEMA.NAME` or a full name, perhaps after `KIND:`, or else a resource name. The
/// missing parts are those of `General.default`.
pub fn managed_name(client: &Client, text: &str, kind: AssetKind) -> Result<AssetName> {
    let name = match AssetName::parse(text) {
        Ok(name) => name,
        Err(_) => {
            let (kind, dotted) = AssetKind::split_managed(text).unwrap_or((kind, text));
            let name = SchemaName::general(client.metalake()).complete(kind, &parts(dotted)?);
            name.ok_or_else(|| Failure::usage("a name is required"))?
        }
    };
    if kind != AssetKind::Unspecified && name.kind.family() != kind.family() {
        return Err(Failure::Usage(format!("{text} names no {}", kind.word())));
    }
    Ok(name)
}

/// Reads `SCHEMA` or `CATALOG.SCHEMA`. Nothing means `General.default`.
pub fn managed_schema(client: &Client, text: Option<&str>) -> Result<SchemaName> {
    let general = SchemaName::general(client.metalake());
    let Some(text) = text else { return Ok(general) };
    let path = parts(text)?;
    if path.len() == 1 { Ok(general.catalog.schema(path)) } else { Ok(client.schema_name(text)?) }
}

pub fn asset_kind() -> impl TypedValueParser<Value = AssetKind> {
    PossibleValuesParser::new(AssetKind::IN_SCHEMA.map(AssetKind::word)).map(|word: String| {
        AssetKind::IN_SCHEMA.into_iter().find(|kind| kind.word() == word).unwrap_or_default()
    })
}
