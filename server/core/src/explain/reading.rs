//! What a run made of the listings that would hold a name.

use prost::Message;
use tarn_proto::{AssetKind, IngestionSource, Run, RunState, Scope, ScopeLevel, ScopeOutcome, names, time};
use tarn_store::{Id, MAX_KEYS};

use super::subject::Subject;
use crate::{Result, db::Db};

const RUNS_READ: i64 = 200;
const SCOPE_PAGES_READ: usize = 500;

/// An ingestion's newest run that has ended, and that was meant to cover the name.
pub(super) struct LastRun {
    pub id: Id,
    pub run: Run,
    /// Those of its scopes that could concern the name.
    scopes: Vec<Scope>,
    has_unread_scopes: bool,
}

pub(super) enum Reading<'a> {
    /// The scope is the innermost that was entered. A refresh may have none.
    Complete(Option<&'a Scope>),
    Denied(&'a Scope),
    Failed(&'a Scope),
    EndedEarly,
    NotEntered,
}

/// The scopes of sources, and of the name's catalog and schema. Says too whether the run has more than were read.
pub(super) fn scopes_around(db: &mut Db<'_>, subject: &Subject, run_id: Id) -> Result<(Vec<Scope>, bool)> {
    let (catalog, schema) = subject.holders();
    let (mut scopes, mut after) = (Vec::new(), 0);
    for _ in 0..SCOPE_PAGES_READ {
        let rows = db.scopes(run_id, false, after, MAX_KEYS as i64)?;
        for row in &rows {
            let scope = Scope::decode(row.body.as_slice())?;
            let kinds: Vec<AssetKind> = scope.kinds().collect();
            let is_around = match scope.level() {
                ScopeLevel::Catalog => catalog.as_ref() == Some(&scope.target),
                ScopeLevel::Schema => {
                    schema.as_ref().is_some_and(|schema| subject.is_same(schema, &scope.target))
                        && (kinds.is_empty() || subject.could_be(&kinds))
                }
                ScopeLevel::Source | ScopeLevel::Unspecified => true,
            };
            scopes.extend(is_around.then_some(scope));
            after = row.ordinal;
        }
        if rows.len() < MAX_KEYS {
            return Ok((scopes, false));
        }
    }
    Ok((scopes, true))
}

fn was_meant_for(run: &Run, subject: &Subject) -> bool {
    if run.start_time.is_none() || !run.approved_run.is_empty() {
        return false;
    }
    if run.only.is_empty() {
        return true;
    }
    let only = names::full_name(names::parse_full_name(&run.only).unwrap_or_default());
    let (catalog, schema) = subject.holders();
    catalog.iter().chain(&schema).chain([&subject.full_name]).any(|name| subject.is_same(name, &only))
}

/// The settings that decide what a source keeps.
fn choices(source: &IngestionSource) -> IngestionSource {
    IngestionSource {
        provider: source.provider.clone(),
        catalog: source.catalog.clone(),
        catalogs: source.catalogs.clone(),
        exclude_catalogs: source.exclude_catalogs.clone(),
        catalog_prefix: source.catalog_prefix.clone(),
        include_volumes: source.include_volumes,
        include_functions: source.include_functions,
        include_models: source.include_models,
        filter: source.filter.clone(),
        ..IngestionSource::default()
    }
}

impl LastRun {
    pub fn of(db: &mut Db<'_>, subject: &Subject, ingestion_id: Id) -> Result<Option<Self>> {
        for row in db.runs(subject.metalake_id, Some(ingestion_id), Id::MAX, RUNS_READ)? {
            let run = Run::decode(row.body.as_slice())?;
            if run.state().has_ended() && was_meant_for(&run, subject) {
                let (scopes, has_unread_scopes) = scopes_around(db, subject, row.id)?;
                return Ok(Some(Self { id: row.id, run, scopes, has_unread_scopes }));
            }
        }
        Ok(None)
    }

    pub fn start_millis(&self) -> Option<i64> {
        self.run.start_time.as_ref().map(time::to_millis)
    }

    /// Whether it chose what to keep as this source does now.
    pub fn chose_like(&self, source: &IngestionSource) -> bool {
        let present = choices(source);
        self.run.sources.iter().any(|earlier| choices(earlier) == present)
    }

    /// The innermost listing decides: a schema can be read in full though its catalog's listing broke off.
    pub fn reading(&self, subject: &Subject, endpoint: &str) -> Reading<'_> {
        let is_own_source = |scope: &Scope| {
            [endpoint, subject.catalog(), subject.full_name.as_str()].contains(&scope.target.as_str())
        };
        let at = |level: ScopeLevel| -> Vec<&Scope> {
            let of_level = self.scopes.iter().filter(|scope| scope.level() == level);
            of_level.filter(|scope| level != ScopeLevel::Source || is_own_source(scope)).collect()
        };
        let levels = [ScopeLevel::Schema, ScopeLevel::Catalog, ScopeLevel::Source];
        let innermost = levels.into_iter().map(at).find(|scopes| !scopes.is_empty()).unwrap_or_default();
        let first = |is_such: fn(&Scope) -> bool| innermost.iter().copied().find(|scope| is_such(scope));

        if let Some(scope) = first(|scope| scope.outcome() == ScopeOutcome::Denied) {
            return Reading::Denied(scope);
        }
        if let Some(scope) = first(|scope| scope.outcome() == ScopeOutcome::Failed || scope.failed > 0) {
            return Reading::Failed(scope);
        }
        if !matches!(self.run.state(), RunState::Succeeded | RunState::Partial) {
            return Reading::EndedEarly;
        }
        match first(|scope| scope.outcome() != ScopeOutcome::Filtered) {
            _ if self.has_unread_scopes => Reading::NotEntered,
            Some(scope) => Reading::Complete(Some(scope)),
            None if innermost.is_empty() && !self.run.only.is_empty() => Reading::Complete(None),
            None => Reading::NotEntered,
        }
    }
}
