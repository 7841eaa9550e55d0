//! Registering a pipeline's Delta table in a Unity catalog, as an external table.

use tarn_proto::{
    Asset, AssetKind, Column, CreateAssetRequest, Detail, Privilege, Properties, Table, names::AssetName,
};

use super::database::check_provider;
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    managed::Managed,
    namespaces::{Registration, asset_words, schema_words},
};

pub(super) const UNITY_PROVIDER: &str = "unitycatalog";
const LABEL_PROPERTY: &str = "tarn.label";
const PIPELINE_PROPERTY: &str = "tarn.pipeline";

fn external_table(name: &AssetName, table: &Managed, pipeline: &str, label: &str) -> Asset {
    let mut properties = Properties::from([(PIPELINE_PROPERTY.to_owned(), pipeline.to_owned())]);
    if !label.is_empty() {
        properties.insert(LABEL_PROPERTY.into(), label.into());
    }
    let column = |column: &Column| Column {
        name: column.name.clone(),
        data_type: column.data_type.clone(),
        nullable: column.nullable,
        ..Column::default()
    };
    let details =
        Table { table_type: "EXTERNAL".into(), data_source_format: "DELTA".into(), ..Table::default() };
    Asset {
        storage_location: table.asset.storage_location.clone(),
        columns: table.asset.columns.iter().map(column).collect(),
        detail: Some(Detail::Table(details)),
        properties,
        ..Asset::new(AssetKind::Table, &name.name)
    }
}

/// Unity's API cannot alter a table, and dropping one would lose the grants on it.
fn check_same(registered: &Asset, wanted: &Asset) -> Result<()> {
    let folder = |asset: &Asset| asset.storage_location.trim_end_matches('/').replace("file:///", "file:/");
    let names = |asset: &Asset| asset.columns.iter().map(|it| it.name.to_lowercase()).collect::<Vec<_>>();
    let other = if folder(registered) != folder(wanted) {
        "another location"
    } else if registered.properties.get(LABEL_PROPERTY) != wanted.properties.get(LABEL_PROPERTY) {
        "another label"
    } else if names(registered) != names(wanted) {
        "other columns"
    } else {
        return Ok(());
    };
    let message =
        format!("it is there with {other}; once it is dropped in Unity, the next run registers it anew");
    Err(Error::refused("REGISTRATION_DIFFERS", message))
}

impl Db<'_> {
    pub(super) fn authorize_unity(&mut self, caller: &Caller, name: &AssetName) -> Result<Registration> {
        let (held, rights) = self.catalog_in_use(caller, &name.schema.catalog)?;
        rights.require(
            Privilege::CreateTable,
            &held.schema_place(&name.schema.path),
            &schema_words(&name.schema),
        )?;
        check_provider(&held, UNITY_PROVIDER).map(|()| held)
    }
}

impl Core {
    /// It shows the rows to Unity's users, so the owner must be able to read them.
    pub(super) async fn register_in_unity(
        &self,
        owner: &Caller,
        name: &AssetName,
        table: &Managed,
        (pipeline, label): (&str, &str),
    ) -> Result<()> {
        let (caller, target, source) = (owner.clone(), name.clone(), table.clone());
        self.read(move |db| {
            let held = db.authorize_unity(&caller, &target)?;
            let rights = db.rights(&caller, held.catalog.metalake_id)?;
            rights.require(Privilege::SelectTable, &source.place, &asset_words(&source.name))
        })
        .await?;
        let wanted = external_table(name, table, pipeline, label);
        if let Some(registered) = self.live_table(owner, name).await? {
            return check_same(&registered, &wanted);
        }
        let request = CreateAssetRequest { parent: name.schema.to_string(), asset: Some(wanted) };
        self.create_asset(owner.clone(), request).await.map(drop)
    }
}
