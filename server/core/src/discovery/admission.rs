//! Which catalogs take a run's writes, and registering those that it finds.

use std::collections::{HashMap, hash_map::Entry::Vacant};

use tarn_connector::common;
use tarn_proto::Catalog;
use tarn_store::{Id, MAX_KEYS};

use super::{indexer::Written, plan::Origin, roots::Target};
use crate::{Caller, Result, db::Db, namespaces::READ_ONLY, record::Record};

impl Db<'_> {
    /// Why a run may not write to a catalog, which people can change while it runs.
    pub(super) fn refusal_of(&mut self, catalog_id: Id) -> Result<Option<String>> {
        Ok(match self.record::<Catalog>(catalog_id)? {
            None => Some("the catalog was deleted during the run".into()),
            Some(catalog) if !catalog.body.in_use => Some("the catalog was disabled during the run".into()),
            Some(_) => None,
        })
    }

    /// Leaves out the objects of catalogs that take no writes.
    pub(super) fn in_catalogs_in_use(&mut self, ids: &[Id]) -> Result<Vec<Id>> {
        let (mut writable, mut is_in_use) = (Vec::new(), HashMap::from([(0, true)]));
        for ids in ids.chunks(MAX_KEYS) {
            for object in self.objects(ids)? {
                if let Vacant(unknown) = is_in_use.entry(object.catalog_id) {
                    unknown.insert(self.refusal_of(object.catalog_id)?.is_none());
                }
                writable.extend(is_in_use[&object.catalog_id].then_some(object.id));
            }
        }
        Ok(writable)
    }

    pub(super) fn register(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        item_id: Id,
        target: &Target,
    ) -> Written<Id> {
        let source = &target.source;
        let (0, Origin::Connection { connection, .. }) = (target.at.id, &source.origin) else {
            return Ok(Ok(target.at.id));
        };
        let taken = self.find::<Catalog>(metalake_id, &target.name)?;
        if let Some(refusal) = self.refusal_for_owner(metalake_id, item_id, taken.as_ref().map(|it| it.id))? {
            return Ok(Err(refusal.into()));
        }
        if let Some(taken) = taken {
            let held = self.registration(taken)?;
            let is_same = held.reference().remote_name == target.at.remote_name && source.reaches(&held);
            return Ok(if is_same {
                Ok(held.catalog.id)
            } else {
                Err("another catalog took the name during the run".into())
            });
        }
        if self.resource(connection.id)?.is_none() {
            return Ok(Err("its connection was deleted during the run".into()));
        }
        let mut properties = source.config.properties.clone();
        properties.insert(READ_ONLY.into(), "true".into());
        if source.provider.has_many_catalogs() {
            properties.insert(common::REMOTE_CATALOG.key.into(), target.at.remote_name.clone());
        }
        let body = Catalog {
            r#type: source.provider.catalog_type.into(),
            provider: source.provider.name.into(),
            comment: target.asset.comment.clone(),
            connection: connection.name.clone(),
            in_use: true,
            properties,
            ..Catalog::default()
        };
        let mut catalog = Record::new(metalake_id, &target.name, body);
        // The run logs it as added when it indexes it.
        self.insert_unlogged(caller, &mut catalog)?;
        self.own_like_item(item_id, catalog.id)?;
        self.add_catalog_object(&catalog).map(|()| Ok(catalog.id))
    }
}
