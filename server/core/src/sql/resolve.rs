//! From a name in a query to a table that the caller may read. It needs no worker.

use tarn_proto::{
    AssetKind, Catalog, Privilege,
    names::{AssetName, GENERAL},
};
use tarn_worker_api::{Location, OpenParquet};

use super::Trail;
use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights},
    db::Db,
    managed::Managed,
    namespaces::Registration,
    storage::Purpose,
};

pub(super) struct Readable {
    /// As its catalog spells it.
    pub name: AssetName,
    pub version: Option<i64>,
    pub rows: Rows,
}

pub(super) enum Rows {
    Delta(Location),
    Parquet(Box<OpenParquet>),
    Virtual(Box<Managed>),
}

enum Whereabouts {
    Managed(Box<Readable>),
    Federated(Box<Registration>, AssetName),
}

/// Sight comes first, since the words of its denial do not depend on the kind.
pub(crate) fn may_select(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require_sight(place, what)?;
    let is_view = matches!(place, Place::Asset { kind: AssetKind::View, .. });
    rights.require(if is_view { Privilege::SelectView } else { Privilege::SelectTable }, place, what)
}

pub(super) fn no_versions(name: &AssetName, why: &str) -> Error {
    Error::refused("NO_HISTORY", format!("{} is {why}, so it has no versions", name.full_name()))
}

impl Db<'_> {
    /// Spells the catalog as the only one of the caller's that differs in case alone, unless one is spelled so.
    pub(super) fn table_meant(&mut self, caller: &Caller, name: &AssetName) -> Result<AssetName> {
        let metalake = self.metalake(caller, &name.schema.catalog.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let (typed, mut meant) = (&name.schema.catalog.catalog, name.clone());
        if self.find::<Catalog>(metalake.id, typed)?.is_some_and(|it| rights.sees(&Place::Catalog(it.id))) {
            return Ok(meant);
        }
        let (folded, mut alike) = (typed.to_lowercase(), self.all::<Catalog>(metalake.id)?);
        alike.retain(|it| it.name.to_lowercase() == folded && rights.sees(&Place::Catalog(it.id)));
        match alike.as_slice() {
            [only] => meant.schema.catalog.catalog.clone_from(&only.name),
            // It may have yet to be made.
            [] if typed.eq_ignore_ascii_case(GENERAL) => meant.schema.catalog.catalog = GENERAL.into(),
            _ => {}
        }
        Ok(meant)
    }

    fn whereabouts(
        &mut self,
        caller: &Caller,
        name: &AssetName,
        version: Option<i64>,
        trail: &Trail,
    ) -> Result<Whereabouts> {
        let name = self.table_meant(caller, name)?;
        trail.check_outside(&name)?;
        let metalake = self.metalake(caller, &name.schema.catalog.metalake)?;
        let found = self.catalog_unchecked(metalake.id, &name.schema.catalog.catalog)?;
        if found.is_some_and(|held| !held.is_managed()) {
            let (held, _) = self.catalog_in_use(caller, &name.schema.catalog)?;
            return Ok(Whereabouts::Federated(Box::new(held), name));
        }
        let table = self.managed(caller, &name, may_select)?;
        let name = table.name.clone();
        let rows = match (name.kind, version) {
            (AssetKind::View, Some(_)) => return Err(no_versions(&name, "a virtual table")),
            (AssetKind::View, None) => Rows::Virtual(Box::new(table)),
            _ => Rows::Delta(self.location(&table.held, &table.asset.storage_location, Purpose::Managed)?),
        };
        Ok(Whereabouts::Managed(Box::new(Readable { name, version, rows })))
    }
}

impl Core {
    pub(super) async fn readable(
        &self,
        caller: &Caller,
        name: &AssetName,
        version: Option<i64>,
        trail: &Trail,
    ) -> Result<Readable> {
        let (asking, name, trail) = (caller.clone(), name.clone(), trail.clone());
        let table = match self.read(move |db| db.whereabouts(&asking, &name, version, &trail)).await? {
            Whereabouts::Managed(table) => *table,
            Whereabouts::Federated(held, name) => self.federated(caller, *held, name, version).await?,
        };
        if version.is_some_and(i64::is_negative) {
            return Err(Error::invalid("version", "versions count from 0"));
        }
        Ok(table)
    }
}
