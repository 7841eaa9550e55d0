//! Finding items by id, by name and by kind.

use tarn_proto::{
    AssetKind,
    names::{self, AssetName},
};
use tarn_store::{Id, ObjectState, Position};

use super::{Item, ItemKind};
use crate::{
    Caller, Code, Error, Result,
    access::{NO_ROW, Place, Places, Rights},
    db::Db,
    index::SCHEMA,
};

impl Db<'_> {
    fn metalake_of_item(&mut self, metalake_id: Id) -> Result<String> {
        Ok(self.resource(metalake_id)?.map(|row| row.name).unwrap_or_default())
    }

    /// Checks nothing.
    pub fn item(&mut self, id: Id) -> Result<Option<Item>> {
        if let Some(row) = self.resource(id)?
            && let Some(kind) = ItemKind::ALL.into_iter().find(|kind| kind.word() == row.kind)
        {
            let metalake = self.metalake_of_item(row.metalake_id)?;
            return Ok(Some(Item::of_resource(kind, &metalake, row.metalake_id, id, &row.name)));
        }
        let object = self.object(id)?.filter(|row| row.state == ObjectState::Active);
        let Some(object) = object.filter(|row| row.kind == i32::from(AssetKind::Flow)) else {
            return Ok(None);
        };
        let metalake = self.metalake_of_item(object.metalake_id)?;
        let reference = self.references(&metalake, std::slice::from_ref(&object))?.pop().unwrap_or_default();
        Ok(Some(Item {
            id,
            metalake_id: object.metalake_id,
            kind: ItemKind::Flow,
            place: Places::default().of(self, &object)?,
            metalake,
            name: reference.name,
            full_name: reference.full_name,
        }))
    }

    /// In order of name. Checks nothing.
    pub fn items_of_kind(&mut self, metalake_id: Id, kind: ItemKind) -> Result<Vec<Item>> {
        if kind != ItemKind::Flow {
            let metalake = self.metalake_of_item(metalake_id)?;
            let rows = self.resources(metalake_id, kind.word(), "", i64::MAX)?.into_iter();
            return Ok(rows
                .map(|row| Item::of_resource(kind, &metalake, metalake_id, row.id, &row.name))
                .collect());
        }
        let (mut flows, start) = (Vec::new(), Position::default());
        for held in self.registrations(metalake_id)?.into_iter().filter(|held| held.is_managed()) {
            for schema in self.active_children(held.catalog.id, &[SCHEMA], &start, i64::MAX)? {
                for flow in
                    self.active_children(schema.id, &[i32::from(AssetKind::Flow)], &start, i64::MAX)?
                {
                    flows.extend(self.item(flow.id)?);
                }
            }
        }
        Ok(flows)
    }

    /// An ingestion, flow, tap or pipeline. `check` comes before it says whether the item exists.
    pub fn checked_item(
        &mut self,
        caller: &Caller,
        resource_name: &str,
        check: impl Fn(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<Item> {
        for kind in [ItemKind::Ingestion, ItemKind::Tap, ItemKind::Pipeline] {
            let Some(Ok((metalake, name))) = kind.collection().map(|it| it.parse(resource_name)) else {
                continue;
            };
            let metalake = self.metalake(caller, &metalake)?;
            let id = self.resource_named(metalake.id, kind.word(), &name)?.map_or(NO_ROW, |row| row.id);
            let item = Item::of_resource(kind, &metalake.name, metalake.id, id, &name);
            let rights = self.rights(caller, metalake.id)?;
            check(&rights, &item.place, &item.words())?;
            if id == NO_ROW {
                return Err(Error::not_found(kind.word(), &names::full_name([&name])));
            }
            return Ok(item);
        }
        let Some(name) = AssetName::parse(resource_name).ok().filter(|it| it.kind == AssetKind::Flow) else {
            let message = "an item's name is metalakes/METALAKE/ingestions/INGESTION, the like for a tap or a \
                           pipeline, or metalakes/METALAKE/catalogs/CATALOG/schemas/SCHEMA/flows/FLOW";
            return Err(Error::new(Code::InvalidArgument, "INVALID_NAME", message));
        };
        let id = self.managed(caller, &name, check)?.object.id;
        self.item(id)?.ok_or_else(|| Error::not_found("flow", &name.full_name()))
    }
}
