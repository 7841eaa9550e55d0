//! What people define: metalakes, connections, catalogs and ingestions.

use diesel::prelude::*;

use crate::{Id, Result, Tx, tables::resources};

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = resources, treat_none_as_default_value = false)]
pub struct Resource {
    pub id: Id,
    /// 0 for a metalake.
    pub metalake_id: Id,
    pub kind: String,
    pub name: String,
    pub version: i64,
    pub body: Vec<u8>,
    /// The last contact with its source. Changing it is no change to the resource.
    pub status: Option<Vec<u8>>,
}

impl Tx {
    pub fn resource(&mut self, id: Id) -> Result<Option<Resource>> {
        on_db!(self, |c| resources::table.find(id).first(c).optional())
    }

    pub fn resource_named(&mut self, metalake_id: Id, kind: &str, name: &str) -> Result<Option<Resource>> {
        let siblings =
            resources::table.filter(resources::metalake_id.eq(metalake_id)).filter(resources::kind.eq(kind));
        on_db!(self, |c| siblings.filter(resources::name.eq(name)).first(c).optional())
    }

    /// With their ids, in order of name.
    pub fn resource_names(&mut self, metalake_id: Id, kind: &str) -> Result<Vec<(Id, String)>> {
        let siblings =
            resources::table.filter(resources::metalake_id.eq(metalake_id)).filter(resources::kind.eq(kind));
        on_db!(self, |c| siblings.order(resources::name).select((resources::id, resources::name)).load(c))
    }

    /// In order of name.
    pub fn resources(
        &mut self,
        metalake_id: Id,
        kind: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<Resource>> {
        let siblings =
            resources::table.filter(resources::metalake_id.eq(metalake_id)).filter(resources::kind.eq(kind));
        on_db!(self, |c| siblings
            .filter(resources::name.gt(after))
            .order(resources::name)
            .limit(limit)
            .load(c))
    }

    pub fn insert_resource(&mut self, resource: &Resource) -> Result<()> {
        insert_rows!(self, resources::table, std::slice::from_ref(resource))
    }

    /// Saves a new name and body as the next version.
    pub fn update_resource(&mut self, id: Id, name: &str, body: &[u8]) -> Result<()> {
        let values = (
            resources::name.eq(name),
            resources::body.eq(body),
            resources::version.eq(resources::version + 1),
        );
        on_db!(self, |c| diesel::update(resources::table.find(id)).set(values).execute(c)).map(drop)
    }

    pub fn set_resource_status(&mut self, id: Id, status: Option<&[u8]>) -> Result<()> {
        on_db!(self, |c| diesel::update(resources::table.find(id))
            .set(resources::status.eq(status))
            .execute(c))
        .map(drop)
    }

    pub fn delete_resource(&mut self, id: Id) -> Result<()> {
        self.purge_ownerships(&[id])?;
        on_db!(self, |c| diesel::delete(resources::table.find(id)).execute(c)).map(drop)
    }
}
