//! Deleting all that the store holds about something.

use diesel::prelude::*;

use crate::{
    Id, MAX_KEYS, Result, Tx,
    prepared::Keyed,
    tables::{catalog_locks, changes, confirmations, objects, resources, run_scopes, runs, shelf},
};

impl Tx {
    /// Deletes objects and all beneath them. Edges that led to them become unresolved.
    pub fn purge_objects(&mut self, ids: &[Id]) -> Result<()> {
        for ids in ids.chunks(MAX_KEYS) {
            let children = objects::table.filter(objects::parent_id.among(ids)).select(objects::id);
            let children: Vec<Id> = on_db!(self, |c| children.load(c))?;
            self.purge_objects(&children)?;
            self.delete_definitions(ids)?;
            self.purge_managed_rows(ids)?;
            self.purge_artifact_versions(ids)?;
            self.purge_favorites(ids)?;
            self.purge_products(ids)?;
            self.purge_annotations(ids)?;
            self.purge_attachments(ids)?;
            self.purge_ownerships(ids)?;
            self.purge_lineage(ids)?;
            self.purge_search(ids)?;
            self.purge_native_keys(ids)?;
            self.delete_claims(ids, None)?;
            self.delete_edges_of(ids)?;
            self.unresolve_edges_to(ids)?;
            on_db!(self, |c| diesel::delete(
                confirmations::table.filter(confirmations::parent_id.among(ids))
            )
            .execute(c))?;
            on_db!(self, |c| diesel::delete(objects::table.filter(objects::id.among(ids))).execute(c))?;
        }
        Ok(())
    }

    /// The log keeps its entries about the catalog, but not the definitions in them.
    pub fn purge_catalog(&mut self, id: Id) -> Result<()> {
        let inside = objects::table.filter(objects::catalog_id.eq(id)).select(objects::id);
        let logged =
            changes::table.filter(changes::previous.is_not_null()).filter(changes::object_id.eq_any(inside));
        on_db!(self, |c| diesel::update(logged).set(changes::previous.eq(None::<Vec<u8>>)).execute(c))?;
        self.purge_objects(&[id])?;
        on_db!(self, |c| diesel::delete(shelf::table.filter(shelf::catalog_id.eq(id))).execute(c))?;
        self.delete_resource(id)
    }

    /// Deletes an item and its runs, none of which may be active.
    pub fn purge_item(&mut self, id: Id) -> Result<()> {
        self.purge_runs_and_schedules(&[id])?;
        on_db!(self, |c| diesel::delete(confirmations::table.filter(confirmations::ingestion_id.eq(id)))
            .execute(c))?;
        self.delete_resource(id)
    }

    pub fn purge_metalake(&mut self, id: Id) -> Result<()> {
        let own_resources = resources::table.filter(resources::metalake_id.eq(id));
        let own_runs = runs::table.filter(runs::metalake_id.eq(id));
        let scopes = run_scopes::table.filter(run_scopes::run_id.eq_any(own_runs.select(runs::id)));
        let shelves = shelf::table.filter(shelf::catalog_id.eq_any(own_resources.select(resources::id)));
        self.purge_objects(&[id])?;
        self.purge_ownerships_of_metalake(id)?;
        self.purge_schedules_of_metalake(id)?;
        self.purge_run_totals_of_metalake(id)?;
        self.purge_webhooks_of_metalake(id)?;
        self.purge_item_labels_of_metalake(id)?;
        self.purge_tap_states_of_metalake(id)?;
        self.purge_landings_of_metalake(id)?;
        on_db!(self, |c| diesel::delete(shelves).execute(c))?;
        on_db!(self, |c| diesel::delete(scopes).execute(c))?;
        on_db!(self, |c| diesel::delete(own_runs).execute(c))?;
        on_db!(self, |c| diesel::delete(own_resources).execute(c))?;
        on_db!(self, |c| diesel::delete(catalog_locks::table.filter(catalog_locks::metalake_id.eq(id)))
            .execute(c))?;
        self.purge_changes_of_metalake(id)?;
        self.delete_resource(id)
    }
}
