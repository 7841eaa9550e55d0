//! Where schemas and assets stand for a decision, and what each call on an asset takes.

use tarn_connector::Connector;
use tarn_proto::{
    Asset, AssetKind, Privilege,
    names::{self, AssetName, SchemaName},
};
use tarn_store::{Id, Object};

use super::{Registration, Source, settle::Concern, spelling::Purpose};
use crate::{
    Result,
    access::{NO_ROW, Place, Rights},
    index::name_key,
};

/// Decides a call at a place, which the text names.
pub(super) type Check = fn(&Rights, &Place, &str) -> Result<()>;

/// How a denial names it, here and below.
pub(crate) fn metalake_words(name: &str) -> String {
    format!("metalake {}", names::full_name([name]))
}

pub(super) fn connection_words(name: &str) -> String {
    format!("connection {}", names::full_name([name]))
}

pub(crate) fn catalog_words(name: &str) -> String {
    format!("catalog {}", names::full_name([name]))
}

pub(crate) fn schema_words(name: &SchemaName) -> String {
    format!("schema {}", name.full_name())
}

pub(crate) fn asset_words(name: &AssetName) -> String {
    format!("{} {}", name.kind.word(), name.full_name())
}

impl Registration {
    pub fn schema_place(&self, path: &[String]) -> Place {
        Place::schema(self.catalog.id, name_key(self.provider, &names::full_name(path)))
    }

    pub fn asset_place(&self, path: &[String], kind: AssetKind, id: Id) -> Place {
        Place::asset(self.catalog.id, name_key(self.provider, &names::full_name(path)), kind, id)
    }

    /// `row` is that of the name. Its kind counts, since a name under `tables` may be a view's.
    pub fn place_by_name(&self, name: &AssetName, row: Option<&Object>) -> Place {
        let kind = row.and_then(|row| AssetKind::try_from(row.kind).ok()).unwrap_or(name.kind);
        self.asset_place(&name.schema.path, kind, row.map_or(NO_ROW, |row| row.id))
    }
}

/// For what no source has been asked about. A name without a row could be a table's or a view's, so
/// whoever may see only one of the two is denied, as they would be if the other were there.
pub(crate) fn check_by_name(
    rights: &Rights,
    place: &Place,
    what: &str,
    check: impl Fn(&Rights, &Place, &str) -> Result<()>,
) -> Result<()> {
    if let Place::Asset { catalog_id, schema, kind, id } = place
        && (kind.family(), *id) == (AssetKind::Table, NO_ROW)
    {
        let kind = if *kind == AssetKind::View { AssetKind::Table } else { AssetKind::View };
        let other = Place::Asset { catalog_id: *catalog_id, schema: schema.clone(), kind, id: NO_ROW };
        if !rights.sees(&other) {
            check(rights, &other, what)?;
        }
    }
    check(rights, place, what)
}

pub(crate) fn privilege_to_create(kind: AssetKind) -> Option<Privilege> {
    match kind {
        AssetKind::Table => Some(Privilege::CreateTable),
        AssetKind::View => Some(Privilege::CreateView),
        AssetKind::Fileset | AssetKind::Volume => Some(Privilege::CreateFileset),
        AssetKind::Topic => Some(Privilege::CreateTopic),
        AssetKind::Function => Some(Privilege::RegisterFunction),
        AssetKind::Model => Some(Privilege::RegisterModel),
        AssetKind::Flow => Some(Privilege::CreateFlow),
        AssetKind::Artifact => Some(Privilege::PublishArtifact),
        AssetKind::Unspecified | AssetKind::Catalog | AssetKind::Bucket | AssetKind::Job => None,
    }
}

/// Sight comes first, here and below, since the words of its denial do not depend on the kind.
pub(crate) fn may_alter(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require_sight(place, what)?;
    let privilege = match place {
        Place::Asset { kind: AssetKind::Table, .. } => Privilege::ModifyTable,
        Place::Asset { kind: AssetKind::Fileset | AssetKind::Volume, .. } => Privilege::WriteFileset,
        Place::Asset { kind: AssetKind::Topic, .. } => Privilege::ProduceTopic,
        Place::Asset { kind: AssetKind::Function, .. } => Privilege::ModifyFunction,
        _ => return rights.require_owner(place, what),
    };
    rights.require(privilege, place, what)
}

pub(crate) fn is_owner(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require_sight(place, what)?;
    rights.require_owner(place, what)
}

pub(super) fn may_link_version(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require_sight(place, what)?;
    rights.require(Privilege::LinkModelVersion, place, what)
}

impl Source {
    pub(super) fn require_schema(&self, name: &SchemaName) -> Result<()> {
        self.rights.require_sight(&self.held.schema_place(&name.path), &schema_words(name))
    }

    pub(super) fn require_to_create(&self, schema: &SchemaName, kind: AssetKind) -> Result<()> {
        self.require_schema(schema)?;
        let Some(privilege) = privilege_to_create(kind) else { return Ok(()) };
        self.rights.require(privilege, &self.held.schema_place(&schema.path), &schema_words(schema))
    }

    /// Gets an asset, and decides on what the source says that it is.
    pub(super) async fn permitted_asset(&self, name: &AssetName, check: Check) -> Result<Asset> {
        let at = self.asset(name);
        if self.rights.is_administrator {
            self.check_spelling(name, Purpose::Use).await?;
            return self.ask(self.connector.get_asset(&at)).await;
        }
        let (path, what) = (&name.schema.path, asset_words(name));
        self.rights.require_sight(&self.held.schema_place(path), &what)?;
        let read = async {
            self.check_spelling(name, Purpose::Use).await?;
            let asset = self.ask(self.connector.get_asset(&at)).await?;
            let found = name.schema.asset(asset.kind(), &asset.short_name);
            self.settled_row(&found, &asset.native_id, Concern::Caller).await.map(|row| (asset, row))
        };
        match read.await {
            Ok((asset, row)) => {
                let place = self.held.asset_place(path, asset.kind(), row.map_or(NO_ROW, |row| row.id));
                check(&self.rights, &place, &what).map(|()| asset)
            }
            Err(error) => {
                let row = self.row_of(name).await?;
                let place = self.held.place_by_name(name, row.as_ref());
                check_by_name(&self.rights, &place, &what, check).and(Err(error))
            }
        }
    }

    /// The same for a call that has no use for the asset itself.
    pub(super) async fn permit(&self, name: &AssetName, check: Check) -> Result<()> {
        if self.rights.is_administrator {
            return self.check_spelling(name, Purpose::Use).await;
        }
        if self.held.is_managed() {
            let place = self.held.place_by_name(name, self.row_of(name).await?.as_ref());
            return check_by_name(&self.rights, &place, &asset_words(name), check);
        }
        self.permitted_asset(name, check).await.map(drop)
    }
}
