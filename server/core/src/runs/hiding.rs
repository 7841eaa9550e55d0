//! Taking the names that a reader may not see out of runs, scopes, sources and dry runs.

use tarn_proto::{
    AssetDiff, AssetKind, Connection, IngestionSource, PreviewIngestionResponse, Run, Scope, ScopeLevel,
    names,
};

use super::{present::HIDDEN, viewer::Viewer};
use crate::{
    Result,
    access::{NO_ROW, Place, Places},
    db::Db,
    discovery::NOT_THE_OWNERS,
    record::Body,
};

const WITHHELD: &str = "the cause is withheld, since it may name what you cannot see";

fn hide_unless(is_seen: bool, name: &mut String) {
    if !is_seen {
        *name = HIDDEN.into();
    }
}

impl Viewer<'_> {
    /// The owner gets back what they declared, but not the present name of a catalog that they lost sight of.
    pub fn hide_in_sources(self, db: &mut Db<'_>, sources: &mut [IngestionSource]) -> Result<()> {
        for source in sources {
            if !source.catalog.is_empty() && (!self.is_owner || source.provider.is_empty()) {
                hide_unless(self.sees_catalog(&source.catalog), &mut source.catalog);
            }
            if self.is_owner {
                continue;
            }
            let excluded = source.exclude_catalogs.iter_mut().flat_map(|list| &mut list.names);
            for name in source.catalogs.iter_mut().chain(excluded) {
                hide_unless(self.sees_catalog(&format!("{}{name}", source.catalog_prefix)), name);
            }
            if let Some(filter) = source.filter.as_mut().filter(|_| !self.sees_everything()) {
                filter.include.iter_mut().chain(&mut filter.exclude).for_each(|it| *it = HIDDEN.into());
            }
            if !source.connection.is_empty() {
                let name = names::last_part(&source.connection);
                let row = db.resource_named(self.rights().metalake_id, Connection::KIND, &name)?;
                let place = Place::Member(Connection::KIND, row.map_or(NO_ROW, |row| row.id));
                hide_unless(self.rights().sees(&place), &mut source.connection);
            }
        }
        Ok(())
    }

    pub fn hide_in_run(self, db: &mut Db<'_>, run: &mut Run) -> Result<()> {
        if self.rights().is_administrator {
            return Ok(());
        }
        if !run.message.is_empty() && !self.may_read(&run.message) {
            run.message = if !run.state().has_ended() {
                String::new()
            } else if run.message.contains(NOT_THE_OWNERS) {
                format!("a catalog was not read: {NOT_THE_OWNERS}")
            } else {
                WITHHELD.into()
            };
        }
        run.warnings.retain(|warning| self.may_read(warning));
        if !run.only.is_empty() {
            hide_unless(self.sees_name(db, &run.only)?, &mut run.only);
        }
        self.hide_in_sources(db, &mut run.sources)
    }

    /// Nothing if the reader may not see what the scope lists.
    pub fn shown_scope(self, mut scope: Scope) -> Option<Scope> {
        if self.rights().is_administrator {
            return Some(scope);
        }
        if scope.level() == ScopeLevel::Source {
            return self.may_read(&format!("{}: {}", scope.target, scope.reason)).then_some(scope);
        }
        let kinds: Vec<AssetKind> =
            if scope.kinds.is_empty() { AssetKind::IN_SOURCE.to_vec() } else { scope.kinds().collect() };
        let (is_seen, is_all_seen) = self.sees_container(&scope.target, &kinds);
        if scope.reason == NOT_THE_OWNERS {
            hide_unless(is_seen, &mut scope.target);
            return Some(scope);
        }
        if !is_all_seen && !scope.reason.is_empty() {
            scope.reason = WITHHELD.into();
        }
        is_seen.then_some(scope)
    }

    fn sees_planned(self, db: &mut Db<'_>, diff: &AssetDiff) -> Result<bool> {
        let Some(change) = &diff.change else { return Ok(false) };
        // By its row if it has one, since its denials follow it to a new name.
        if let Ok(id) = change.object_id.parse::<i64>()
            && let Some(object) = db.object(id)?
            && !self.rights().sees(&Places::default().of(db, &object)?)
        {
            return Ok(false);
        }
        match AssetKind::IN_SCHEMA
            .into_iter()
            .chain([AssetKind::Bucket])
            .find(|kind| kind.word() == change.kind)
        {
            Some(kind) => self.sees_asset(db, kind, &change.full_name),
            None => Ok(self.sees_container(&change.full_name, &[]).0),
        }
    }

    pub fn hide_in_preview(self, db: &mut Db<'_>, part: &mut PreviewIngestionResponse) -> Result<()> {
        if self.rights().is_administrator {
            return Ok(());
        }
        for decision in std::mem::take(&mut part.decisions) {
            if self.sees_asset(db, decision.kind(), &decision.full_name)? {
                part.decisions.push(decision);
            }
        }
        for diff in std::mem::take(&mut part.plan) {
            if self.sees_planned(db, &diff)? {
                part.plan.push(diff);
            }
        }
        part.scopes =
            std::mem::take(&mut part.scopes).into_iter().filter_map(|it| self.shown_scope(it)).collect();
        match &mut part.summary {
            Some(run) => self.hide_in_run(db, run),
            None => Ok(()),
        }
    }
}
