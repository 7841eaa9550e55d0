//! A run does only what its ingestion's owner may, and a dry run only what its caller may.

use tarn_connector::{ErrorKind, Reach};
use tarn_proto::{AssetKind, AuditOutcome, Privilege, ScopeLevel, ScopeOutcome, names};
use tarn_store::Id;

use super::{
    Crawl, Mode, Origin, Plan, Source,
    report::{ended_as, new_scope},
};
use crate::{
    Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
};

pub(crate) const NOT_THE_OWNERS: &str = "the registered catalog of this name does not belong to the \
    ingestion's owner; transfer it, or register the source under another name";
const MAY_NOT_REGISTER: &str = "the ingestion's owner lacks CREATE_CATALOG";

/// Why a catalog may not be indexed. It has no id if it would have to be registered.
fn refusal(rights: &Rights, catalog_id: Option<Id>) -> Option<&'static str> {
    match catalog_id {
        Some(id) => (!rights.owns(&Place::Catalog(id))).then_some(NOT_THE_OWNERS),
        None => (!rights.allows(Privilege::CreateCatalog, &Place::Metalake)).then_some(MAY_NOT_REGISTER),
    }
}

/// The privilege that a source with a connection takes, if it is lacking.
fn lacking(rights: &Rights, source: &Source) -> Option<&'static str> {
    if let Origin::Connection { connection, is_own: false } = &source.origin
        && !rights.allows(Privilege::UseConnection, &connection.place())
    {
        return Some("the ingestion's owner lacks USE_CONNECTION for the source's connection");
    }
    let sees_buckets = rights.sees(&Place::Root(AssetKind::Bucket, NO_ROW));
    (source.provider.reach == Reach::Buckets && !sees_buckets)
        .then_some("the ingestion's owner lacks VIEW_BUCKET on the metalake")
}

impl Db<'_> {
    /// Asked anew when a catalog is registered, or turns out to have been since the run started.
    pub(super) fn refusal_for_owner(
        &mut self,
        metalake_id: Id,
        item_id: Id,
        catalog_id: Option<Id>,
    ) -> Result<Option<&'static str>> {
        let item = self.record(item_id)?.ok_or_else(|| Error::not_found("ingestion", "of this run"))?;
        let owner = self.runner_of(&item)?;
        let rights = self.rights(&owner, metalake_id)?;
        Ok(refusal(&rights, catalog_id))
    }
}

impl Crawl {
    /// Takes out the sources that may not even be contacted.
    pub(super) async fn confine(&self, plan: &mut Plan) {
        for source in std::mem::take(&mut plan.sources) {
            if let Origin::Registered(held) = &source.origin
                && let Some(reason) = refusal(&self.rights, Some(held.catalog.id))
            {
                self.deny_catalog(&held.catalog.name, reason).await;
            } else if let Some(reason) = lacking(&self.rights, &source) {
                self.record_denial(reason.into()).await;
                let error = tarn_connector::Error::new(ErrorKind::Denied, reason);
                plan.unusable.push((source.endpoint.clone(), error));
            } else {
                plan.sources.push(source);
            }
        }
    }

    /// The registered catalogs that the run leaves as they are, even where it once covered them.
    pub(super) fn foreign_catalogs(&self, plan: &Plan) -> Vec<Id> {
        let ids = plan.registrations.iter().map(|held| held.catalog.id);
        ids.filter(|id| refusal(&self.rights, Some(*id)).is_some()).collect()
    }

    /// Whether a listed catalog may be indexed under `name`. If not, its scope has been ended.
    pub(super) async fn admits(&self, plan: &Plan, source: &Source, name: &str, remote_name: &str) -> bool {
        let holder = plan.registrations.iter().find(|held| held.catalog.name == name);
        let Some(reason) = refusal(&self.rights, holder.map(|held| held.catalog.id)) else { return true };
        let spellings: Vec<String> =
            [name, remote_name].iter().filter(|it| !it.is_empty()).map(|it| format!("{it}.")).collect();
        // What was not asked for is no problem.
        match source.filter.prunes(&spellings).map(|rule| rule.to_string()) {
            Some(rule) => {
                let scope = new_scope(ScopeLevel::Catalog, names::full_name([name]));
                self.report.count(|counts| counts.filtered += 1);
                self.report.end_scope(ended_as(scope, ScopeOutcome::Filtered, rule));
            }
            None => self.deny_catalog(name, reason).await,
        }
        false
    }

    async fn deny_catalog(&self, name: &str, reason: &str) {
        let full_name = names::full_name([name]);
        self.record_denial(format!("catalog {full_name}: {reason}")).await;
        self.report.count(|counts| counts.failed += 1);
        self.report.end_scope(ended_as(
            new_scope(ScopeLevel::Catalog, full_name),
            ScopeOutcome::Denied,
            reason,
        ));
    }

    async fn record_denial(&self, detail: String) {
        let Mode::Write(writer) = &self.indexer.mode else { return };
        let (lease, owner) = (writer.lease, self.rights.name.clone());
        let detail = format!("run {}: {detail}", lease.run_id);
        // If the writer fails, its error ends the run.
        _ = writer
            .write(1, move |db| {
                db.audit_item(lease.item_id, &owner, "EnterScope", AuditOutcome::Denied, detail)
            })
            .await;
    }
}
