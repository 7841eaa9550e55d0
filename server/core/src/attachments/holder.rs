//! The object whose tags or policies are asked for or changed.

use std::collections::HashMap;

use tarn_proto::{GetAssetRequest, Metalake};
use tarn_store::Id;

use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Place, Rights, Securable},
    db::Db,
    index::SCHEMA,
    record::Record,
};

/// The id of a column that only its source knows. Nothing is attached to it.
const UNNUMBERED: i64 = -1;

pub(crate) struct Holder {
    pub metalake: Record<Metalake>,
    /// [`NO_ROW`] if only its source knows it.
    pub id: Id,
    pub kind: i32,
    /// What it inherits from, the nearest first.
    pub above: Vec<Id>,
    /// The id of each column.
    pub columns: HashMap<String, i64>,
    /// Such as `table shop.sales.orders`.
    pub what: String,
}

pub(super) fn no_column(what: &str, column: &str) -> Error {
    let message =
        format!("{what} has no column `{column:.255}` that Tarn has seen; if it is new, run an ingestion");
    Error::missing(message)
}

impl Holder {
    pub fn column_id(&self, column: &str) -> Result<i64> {
        self.columns.get(column).copied().ok_or_else(|| no_column(&self.what, column))
    }
}

pub(super) fn check_markable(field: &str, found: &Securable) -> Result<()> {
    if matches!(found.place, Place::Metalake | Place::Member(..)) {
        let problem = format!("{} takes no tags or policies; catalogs, schemas and assets do", found.what);
        return Err(Error::invalid(field, problem));
    }
    Ok(())
}

impl Db<'_> {
    fn holder(&mut self, found: Securable) -> Result<Holder> {
        let Securable { metalake, id, place, what, object, .. } = found;
        let (kind, above, columns) = match (object, place) {
            (Some(object), _) => {
                let above = self.above_each(std::slice::from_ref(&object))?.concat();
                (object.kind, above, self.column_ids(&object)?)
            }
            (None, Place::Schema { catalog_id, name }) => {
                (SCHEMA, self.above_schema(catalog_id, &name)?, HashMap::new())
            }
            (None, Place::Asset { catalog_id, schema, kind, .. }) => {
                (i32::from(kind), self.above_asset(catalog_id, &schema)?, HashMap::new())
            }
            (None, _) => return Err(Error::absent(&what)),
        };
        Ok(Holder { metalake, id, kind, above, columns, what })
    }
}

impl Core {
    /// What has no row is looked up in its source, and is not given one. Its columns are read only if asked for.
    pub(crate) async fn holder(&self, caller: &Caller, name: &str, needs_columns: bool) -> Result<Holder> {
        let found = self.settled_securable(caller, name, Rights::require_sight).await?;
        check_markable("name", &found)?;
        let mut holder = self.read(move |db| db.holder(found)).await?;
        if needs_columns && holder.id == NO_ROW && holder.kind != SCHEMA {
            let request = GetAssetRequest { name: name.into(), ..GetAssetRequest::default() };
            let columns = self.get_asset(caller.clone(), request).await?.columns;
            holder.columns = columns.into_iter().map(|column| (column.name, UNNUMBERED)).collect();
        }
        Ok(holder)
    }
}
