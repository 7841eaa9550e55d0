//! Gravitino's metadata objects: a type and a dotted name, for what has tags, policies, an owner or grants.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    AssetKind,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};

use super::{
    Refusal,
    at::{At, LEVEL_SEPARATOR},
    refusal::already_exists,
};
use crate::face::invalid;

/// The kinds of asset that Gravitino has.
pub const ASSET_KINDS: [AssetKind; 6] = [
    AssetKind::Table,
    AssetKind::View,
    AssetKind::Fileset,
    AssetKind::Topic,
    AssetKind::Function,
    AssetKind::Model,
];
const MEMBERS: [(&str, Collection); 4] = [
    ("catalog", Collection::Catalogs),
    ("role", Collection::Roles),
    ("tag", Collection::Tags),
    ("policy", Collection::Policies),
];

pub struct Object {
    /// Its resource name, or for a column that of its table.
    pub name: String,
    pub column: String,
}

fn illegal(problem: String) -> Refusal {
    Refusal::named("IllegalMetadataObjectException", invalid(problem))
}

impl Object {
    fn whole(name: String) -> Self {
        Self { name, column: String::new() }
    }

    pub async fn named(at: &At, kind: &str, full_name: &str) -> Result<Self, Refusal> {
        let kind = kind.to_ascii_lowercase();
        if kind == "metalake" {
            if full_name != at.metalake {
                return Err(illegal(format!("the only metalake here is {}", at.metalake)));
            }
            return Ok(Self::whole(at.parent()));
        }
        if let Some((_, collection)) = MEMBERS.into_iter().find(|(word, _)| *word == kind) {
            return Ok(Self::whole(collection.name(&at.metalake, full_name)));
        }
        let asset_kind = ASSET_KINDS.into_iter().find(|known| known.word() == kind);
        let misfit = || {
            illegal(format!("Tarn has no object of type `{kind:.100}` with a name like `{full_name:.300}`"))
        };
        let parts = names::parse_full_name(full_name).map_err(|error| illegal(error.to_string()))?;
        let [catalog, schema, rest @ ..] = parts.as_slice() else { return Err(misfit()) };
        let schema = at.schema_named(CatalogName::new(at.metalake.as_str(), catalog.as_str()), schema).await;
        match (kind.as_str(), asset_kind, rest) {
            ("schema", _, []) => Ok(Self::whole(schema.to_string())),
            ("column", _, [table, column]) => Ok(Self {
                name: schema.asset(AssetKind::Table, table.as_str()).to_string(),
                column: column.clone(),
            }),
            (_, Some(kind), [name]) => Ok(Self::whole(schema.asset(kind, name.as_str()).to_string())),
            _ => Err(misfit()),
        }
    }

    pub async fn in_path(at: &At) -> Result<Self, Refusal> {
        Self::named(at, at.part("type"), at.part("object")).await
    }

    /// The resource name, for what a column cannot have.
    pub fn unless_column(self) -> Result<String, Refusal> {
        if self.column.is_empty() { Ok(self.name) } else { Err(illegal("a column takes only tags".into())) }
    }
}

fn dotted(schema: &SchemaName, below: &[&str]) -> String {
    let own_name = schema.path.join(LEVEL_SEPARATOR);
    let parts = [schema.catalog.catalog.as_str(), own_name.as_str()].into_iter().chain(below.iter().copied());
    // Gravitino has no quoting, so only the parts that it could not spell get Tarn's.
    let quoted =
        parts.map(|part| if part.contains(['.', '`']) { names::full_name([part]) } else { part.to_owned() });
    quoted.collect::<Vec<String>>().join(".")
}

fn type_and_name(resource_name: &str, column: &str) -> Option<(&'static str, String)> {
    if let Ok(metalake) = names::parse_metalake(resource_name) {
        return Some(("metalake", metalake));
    }
    for (word, collection) in MEMBERS {
        if let Ok((_, member)) = collection.parse(resource_name) {
            return Some((word, member));
        }
    }
    if let Ok(schema) = SchemaName::parse(resource_name) {
        return Some(("schema", dotted(&schema, &[])));
    }
    let asset = AssetName::parse(resource_name).ok().filter(|asset| ASSET_KINDS.contains(&asset.kind))?;
    if column.is_empty() {
        return Some((asset.kind.word(), dotted(&asset.schema, &[asset.name.as_str()])));
    }
    (asset.kind.family() == AssetKind::Table)
        .then(|| ("column", dotted(&asset.schema, &[asset.name.as_str(), column])))
}

/// Nothing for a kind that Gravitino lacks, on which its clients would fail.
pub fn show(resource_name: &str, column: &str) -> Option<Value> {
    type_and_name(resource_name, column).map(|(kind, full_name)| json!({"type": kind, "fullName": full_name}))
}

/// What a request to associate tags or policies comes to.
pub struct Association {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Association {
    /// `keys` are the body's two lists, and `held` is what is directly on the object. As in Gravitino,
    /// a name in both lists is skipped, and so is the removal of what is not there.
    pub fn of(at: &At, keys: [&str; 2], held: &[String], noun: &str) -> Result<Self, Refusal> {
        let body = at.body()?;
        if keys.iter().all(|key| body.value(key).is_none()) {
            return Err(invalid(format!("the body needs `{}` or `{}`", keys[0], keys[1])).into());
        }
        let (added, removed): (BTreeSet<String>, BTreeSet<String>) =
            (body.optional(keys[0])?, body.optional(keys[1])?);
        if let Some(again) = added.difference(&removed).find(|name| held.contains(name)) {
            let error = already_exists(format!("{again} is already on {}", at.part("object")));
            return Err(Refusal::named(format!("{noun}AlreadyAssociatedException"), error));
        }
        Ok(Self {
            added: added.difference(&removed).cloned().collect(),
            removed: removed.difference(&added).filter(|name| held.contains(name)).cloned().collect(),
        })
    }
}
