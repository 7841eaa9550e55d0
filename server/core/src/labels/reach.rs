//! What labels add to a caller's rights: which of them are seen, and how far a narrowed key reaches.

use tarn_proto::{
    Catalog, Connection,
    names::{DEFAULT_SCHEMA, GENERAL, MANAGED_PROVIDER},
};
use tarn_store::{Id, MAX_KEYS};

use super::SavedLabel;
use crate::{
    Caller, Result,
    access::{Credential, LabelScope, NO_ROW, Place, Places, Rights, SavedKey},
    db::Db,
    ingestions::SavedIngestion,
    record::Body,
};

impl Db<'_> {
    /// The last step in gathering rights. All that it reads advances the access epoch when it changes.
    pub fn add_labels_to_rights(&mut self, caller: &Caller, rights: &mut Rights) -> Result<()> {
        if let Credential::Key(id) = &caller.credential
            && let Some(key) = self.record::<SavedKey>(*id)?.filter(|key| !key.body.label.is_empty())
        {
            let scope = self.label_scope(rights.metalake_id, key.body.label)?;
            // Lists and searches look for what differs from its siblings among the scopes of grants.
            for id in &scope.ids {
                rights.grants.entry(*id).or_default();
            }
            rights.label = Some(scope);
        }
        if !rights.sees(&Place::Member(SavedLabel::KIND, NO_ROW)) {
            let rows = self.item_labels_in(rights.metalake_id)?;
            rights.seen_labels =
                self.seen_item_labels(rights, rows)?.iter().map(|row| row.label_id).collect();
        }
        Ok(())
    }

    fn label_scope(&mut self, metalake_id: Id, name: String) -> Result<LabelScope> {
        let label = self.find::<SavedLabel>(metalake_id, &name)?;
        let mut scope = LabelScope { name, ..LabelScope::default() };
        // Where a new flow goes.
        let general =
            self.find::<Catalog>(metalake_id, GENERAL)?.filter(|it| it.body.provider == MANAGED_PROVIDER);
        scope.schemas.extend(general.map(|catalog| (catalog.id, DEFAULT_SCHEMA.to_owned())));
        let Some(label) = label else { return Ok(scope) };

        let rows = self.item_labels_under(label.id, i64::MAX)?;
        let mut ids: Vec<Id> = rows.iter().map(|row| row.item_id).collect();
        ids.extend(self.product_ids(&ids)?);
        let mut places = Places::default();
        for ids in ids.chunks(MAX_KEYS) {
            for object in self.objects(ids)? {
                if let Place::Asset { catalog_id, schema, .. } = places.of(self, &object)? {
                    scope.schemas.insert((catalog_id, schema));
                }
            }
        }
        for row in rows.iter().filter(|row| row.kind == SavedIngestion::KIND) {
            let ingestion = self.record::<SavedIngestion>(row.item_id)?;
            for name in ingestion.map(|it| it.body.own_connections).unwrap_or_default() {
                ids.extend(self.resource_named(metalake_id, Connection::KIND, &name)?.map(|it| it.id));
            }
        }
        scope.ids = ids.into_iter().chain([label.id]).collect();
        Ok(scope)
    }
}
