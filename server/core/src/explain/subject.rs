//! What a name stands for, or would if it were in the index.

use tarn_connector::Case;
use tarn_proto::{
    AssetKind, Catalog, Finding, Metalake,
    names::{self, Collection},
    time,
};
use tarn_store::{Id, Object};

use crate::{Result, db::Db, index::SCHEMA, namespaces::Registration, record::Record};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Job,
    Bucket,
    Catalog,
    Schema,
    /// Something that a schema holds.
    Asset,
}

pub(super) struct Subject {
    pub metalake: String,
    pub metalake_id: Id,
    pub full_name: String,
    /// Empty for a bucket or a job.
    pub parts: Vec<String>,
    pub shape: Shape,
    /// Unspecified for a schema, and where neither a row nor the caller says.
    pub kind: AssetKind,
    pub object: Option<Object>,
    /// Its catalog, if that is registered.
    pub held: Option<Registration>,
    /// Whether a source's errors may be quoted. They can name anything in it.
    shows_reasons: bool,
}

pub(super) fn is_url(name: &str) -> bool {
    name.split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|letter| letter.is_ascii_alphanumeric()))
}

impl Subject {
    pub fn new(
        db: &mut Db<'_>,
        metalake: &Record<Metalake>,
        name: &str,
        kind: AssetKind,
        object: Option<Object>,
        shows_reasons: bool,
    ) -> Result<Self> {
        let kind = match &object {
            Some(row) => AssetKind::try_from(row.kind).unwrap_or_default(),
            None if kind == AssetKind::Unspecified && is_url(name) => AssetKind::Bucket,
            None => kind,
        };
        let is_dotted = !matches!(kind, AssetKind::Bucket | AssetKind::Job);
        let parts = if is_dotted { names::parse_full_name(name)? } else { Vec::new() };
        let shape = match parts.len() {
            0 if kind == AssetKind::Job => Shape::Job,
            0 => Shape::Bucket,
            1 => Shape::Catalog,
            2 => Shape::Schema,
            _ if object.as_ref().is_some_and(|row| row.kind == SCHEMA) => Shape::Schema,
            _ => Shape::Asset,
        };
        let catalog = match parts.first() {
            Some(catalog) => db.find::<Catalog>(metalake.id, catalog)?,
            None => None,
        };
        Ok(Self {
            metalake: metalake.name.clone(),
            metalake_id: metalake.id,
            full_name: if is_dotted { names::full_name(&parts) } else { name.to_owned() },
            held: catalog.map(|catalog| db.registration(catalog)).transpose()?,
            parts,
            shape,
            kind,
            object,
            shows_reasons,
        })
    }

    /// Its catalog's own name. Empty for a bucket or a job.
    pub fn catalog(&self) -> &str {
        self.parts.first().map_or("", String::as_str)
    }

    /// The levels of the schema that it is, or is in.
    pub fn schema_path(&self) -> &[String] {
        match (self.shape, self.parts.as_slice()) {
            (Shape::Asset, [_, path @ .., _]) | (Shape::Schema, [_, path @ ..]) => path,
            _ => &[],
        }
    }

    /// The full names of its catalog and its schema, as far as it has them. It may be one of them.
    pub fn holders(&self) -> (Option<String>, Option<String>) {
        let path = self.schema_path();
        (
            self.parts.first().map(|catalog| names::full_name([catalog])),
            (!path.is_empty()).then(|| names::full_name(self.parts.iter().take(1 + path.len()))),
        )
    }

    /// Whether its source takes two full names for the same.
    pub fn is_same(&self, left: &str, right: &str) -> bool {
        let ignores_case = self.held.as_ref().is_some_and(|held| held.provider.case != Case::Sensitive);
        left == right || (ignores_case && left.to_lowercase() == right.to_lowercase())
    }

    /// Whether it could be of one of these kinds.
    pub fn could_be(&self, kinds: &[AssetKind]) -> bool {
        self.shape != Shape::Asset
            || self.kind == AssetKind::Unspecified
            || kinds.iter().any(|kind| kind.family() == self.kind.family())
    }

    /// What a sentence calls it, such as `the table`.
    pub fn noun(&self) -> String {
        match self.shape {
            Shape::Catalog => "the catalog".into(),
            Shape::Schema => "the schema".into(),
            Shape::Job | Shape::Bucket | Shape::Asset => format!("the {}", self.kind.word()),
        }
    }

    /// The end of a sentence that quotes a run's error.
    pub fn because(&self, reason: &str) -> String {
        if self.shows_reasons { format!(": {reason}") } else { ".".into() }
    }

    pub fn why_uncovered(&self) -> String {
        let catalog = names::full_name([self.catalog()]);
        match (self.shape, &self.held) {
            (Shape::Job, _) => "No ingestion finds jobs. A job appears when it reports its lineage.".into(),
            (Shape::Bucket, _) => "No ingestion lists buckets.".into(),
            (_, Some(_)) => format!("No ingestion looks for {} in catalog {catalog}.", self.noun()),
            (_, None) => {
                format!("No catalog is registered as {catalog}, and no ingestion would register one.")
            }
        }
    }

    /// Says which run a finding comes from, and when.
    pub fn dated(&self, finding: Finding, run_id: Option<Id>, millis: Option<i64>) -> Finding {
        Finding {
            run: run_id.map(|id| Collection::Runs.name(&self.metalake, &id.to_string())).unwrap_or_default(),
            event_time: millis.map(time::from_millis),
            ..finding
        }
    }
}
