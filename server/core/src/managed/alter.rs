//! `AlterAsset` in a managed catalog.

use tarn_proto::{Alteration, Asset, AssetChange, names::AssetName};

use crate::{
    Caller, Result,
    db::Db,
    index::Author,
    namespaces::{alterations, may_alter},
};

impl Db<'_> {
    pub fn alter_managed_asset(
        &mut self,
        caller: &Caller,
        name: &AssetName,
        changes: Vec<AssetChange>,
    ) -> Result<Asset> {
        let mut managed = self.managed(caller, name, may_alter)?;
        managed.held.check_writable()?;
        let (asset, mut new_name) = (&mut managed.asset, None);
        for change in alterations(changes)? {
            match change {
                Alteration::Rename(name) => new_name = Some(name),
                Alteration::SetComment(comment) => asset.comment = comment,
                Alteration::SetProperty(property) => {
                    _ = asset.properties.insert(property.key, property.value)
                }
                Alteration::RemoveProperty(key) => _ = asset.properties.remove(&key),
                _ => {
                    let message = "only the name, comment and properties of a managed asset can be altered; a \
                                   table's columns change with `tarn table write`";
                    return Err(tarn_connector::Error::unsupported(message).into());
                }
            }
        }
        let author = Author::person(caller, managed.object.metalake_id);
        self.save_managed(&author, &managed)?;
        if let Some(new_name) = new_name {
            self.rename_managed(&author, &mut managed, &new_name)?;
        }
        self.indexed_asset(caller, &managed.name)
    }
}
