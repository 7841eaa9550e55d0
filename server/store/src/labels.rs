//! Which label each item has, and what its runs have written.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed, tables::resources};

diesel::table! {
    item_labels (item_id) {
        item_id -> BigInt,
        metalake_id -> BigInt,
        label_id -> BigInt,
        kind -> Text,
    }
}

diesel::table! {
    item_products (item_id, object_id) {
        item_id -> BigInt,
        object_id -> BigInt,
        metalake_id -> BigInt,
        is_creator -> Bool,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = item_labels, treat_none_as_default_value = false)]
pub struct ItemLabel {
    pub item_id: Id,
    pub metalake_id: Id,
    pub label_id: Id,
    /// The item's, such as `tap`.
    pub kind: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = item_products, treat_none_as_default_value = false)]
pub struct Product {
    pub item_id: Id,
    pub object_id: Id,
    pub metalake_id: Id,
    /// Whether the item made it, and did not only write to it.
    pub is_creator: bool,
}

impl Tx {
    pub fn item_label(&mut self, item_id: Id) -> Result<Option<ItemLabel>> {
        on_db!(self, |c| item_labels::table.find(item_id).first(c).optional())
    }

    /// In order of item.
    pub fn item_labels_under(&mut self, label_id: Id, limit: i64) -> Result<Vec<ItemLabel>> {
        on_db!(self, |c| item_labels::table
            .filter(item_labels::label_id.eq(label_id))
            .order(item_labels::item_id)
            .limit(limit)
            .load(c))
    }

    pub fn item_labels_in(&mut self, metalake_id: Id) -> Result<Vec<ItemLabel>> {
        on_db!(self, |c| item_labels::table.filter(item_labels::metalake_id.eq(metalake_id)).load(c))
    }

    pub fn insert_item_label(&mut self, row: &ItemLabel) -> Result<()> {
        insert_rows!(self, item_labels::table, std::slice::from_ref(row))
    }

    pub fn delete_item_label(&mut self, item_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(item_labels::table.find(item_id)).execute(c)).map(drop)
    }

    /// Changes a resource's etag, for a change to what is kept beside it.
    pub fn touch_resource(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::update(resources::table.find(id))
            .set(resources::version.eq(resources::version + 1))
            .execute(c))
        .map(drop)
    }

    pub fn products_of(&mut self, item_ids: &[Id]) -> Result<Vec<Product>> {
        on_db!(self, |c| item_products::table.filter(item_products::item_id.among(item_ids)).load(c))
    }

    pub fn producers_of(&mut self, object_id: Id) -> Result<Vec<Product>> {
        on_db!(self, |c| item_products::table.filter(item_products::object_id.eq(object_id)).load(c))
    }

    pub fn insert_product(&mut self, row: &Product) -> Result<()> {
        insert_rows!(self, item_products::table, std::slice::from_ref(row))
    }

    /// The ids are of items or of what they produced.
    pub fn purge_products(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(item_products::table.filter(item_products::item_id.among(ids)))
            .execute(c))?;
        on_db!(self, |c| diesel::delete(item_products::table.filter(item_products::object_id.among(ids)))
            .execute(c))
        .map(drop)
    }

    /// Products go with their objects.
    pub(crate) fn purge_item_labels_of_metalake(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(item_labels::table.filter(item_labels::metalake_id.eq(id)))
            .execute(c))
        .map(drop)
    }
}
