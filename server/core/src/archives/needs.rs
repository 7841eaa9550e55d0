//! What an archive's items need, and it does not hold.

use std::collections::{BTreeMap, BTreeSet};

use tarn_proto::{RestoreLabelResponse, Secret, destination::Kind, names};

use super::entry::{Definition, Entry};
use crate::{
    Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    items::ItemKind,
    pipelines::SavedPipeline,
    record::Body,
    secrets::Reference,
};

/// Each secret's name, with the keys that are known to be needed.
pub(super) type Secrets = BTreeMap<String, BTreeSet<String>>;

fn settings_of(definition: &Definition) -> Vec<&String> {
    match definition {
        Definition::Pipeline(pipeline) => match pipeline.destination.as_ref().and_then(|it| it.kind.as_ref())
        {
            Some(Kind::Postgres(postgres)) => vec![&postgres.url, &postgres.password],
            Some(Kind::Mongo(mongo)) => vec![&mongo.url, &mongo.password],
            Some(Kind::Delta(_)) | None => Vec::new(),
        },
        Definition::Ingestion(ingestion) => {
            ingestion.sources.iter().flat_map(|it| it.properties.values()).collect()
        }
        Definition::Tap(_) | Definition::Flow(_) => Vec::new(),
    }
}

pub(super) fn secrets_of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Secrets {
    let mut secrets = Secrets::new();
    for entry in entries {
        if let Some(tap) = entry.tap().filter(|tap| !tap.secret.is_empty()) {
            secrets.entry(tap.secret.clone()).or_default();
        }
        let settings = settings_of(&entry.definition).into_iter();
        for Reference { name, key } in settings.filter_map(|value| Reference::parse(value)) {
            secrets.entry(name.into()).or_default().insert(key.into());
        }
    }
    secrets
}

/// A warning for each pipeline or declared upstream tap that a tap names, and the archive lacks.
pub(super) fn left_outside(entries: &[Entry]) -> Vec<String> {
    let has = |kind: ItemKind, name: &str| entries.iter().any(|it| it.kind() == kind && it.name == name);
    let mut warnings = Vec::new();
    for (entry, tap) in entries.iter().filter_map(|entry| Some((entry, entry.tap()?))) {
        let upstream = tap.depends_on.iter().flat_map(|it| &it.taps).map(|name| (ItemKind::Tap, name));
        for (kind, name) in [(ItemKind::Pipeline, &tap.pipeline)].into_iter().chain(upstream) {
            if !name.is_empty() && !has(kind, name) {
                let (needed, name) = (kind.word(), names::full_name([name]));
                warnings
                    .push(format!("{} needs {needed} {name}, which is not in the archive", entry.words()));
            }
        }
    }
    warnings
}

impl Db<'_> {
    /// What is hidden from the caller counts as it does in their lists: as not there.
    pub(super) fn check_needed_secrets(
        &mut self,
        rights: &Rights,
        needed: Secrets,
        reply: &mut RestoreLabelResponse,
    ) -> Result<()> {
        let may_list = rights.sees(&Place::Member(Secret::KIND, NO_ROW));
        for (name, keys) in needed {
            match self.find::<Secret>(rights.metalake_id, &name)?.filter(|it| rights.sees(&it.place())) {
                Some(secret) => {
                    let lacking = keys.iter().filter(|key| !secret.body.properties.contains_key(*key));
                    reply.warnings.extend(lacking.map(|key| format!("secret {name} lacks the key `{key}`")));
                }
                None if may_list => reply.missing_secrets.push(name),
                None => reply.unchecked_secrets.push(name),
            }
        }
        Ok(())
    }

    /// A warning, if a tap names a pipeline that the caller sees nothing of.
    pub(super) fn lacking_pipeline(&mut self, rights: &Rights, entry: &Entry) -> Result<Option<String>> {
        let Some(name) = entry.tap().map(|tap| &tap.pipeline).filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let found = self.find::<SavedPipeline>(rights.metalake_id, name)?;
        let is_there = found.is_some_and(|pipeline| rights.sees(&pipeline.place()));
        let name = names::full_name([name]);
        Ok((!is_there).then(|| format!("{} cannot run until it has its pipeline {name}", entry.words())))
    }
}
