//! What every provider requires of a new asset, or of a change to one.

use std::collections::HashSet;

use tarn_connector::iceberg::Commit;
use tarn_proto::{Alteration, Asset, AssetChange, AssetKind, Column, Detail, MASK};

use crate::{Error, Result, record::check_name};

fn check_typed(field: &str, column: &Column) -> Result<()> {
    check_name(field, &column.name)?;
    if column.data_type.trim().is_empty() && column.r#type.is_none() {
        return Err(Error::invalid(field, format!("column {} needs a type", column.name)));
    }
    Ok(())
}

fn check_property(field: &str, key: &str, value: &str) -> Result<()> {
    if key.is_empty() {
        return Err(Error::invalid(field, "a property needs a key"));
    }
    if value.contains(MASK) {
        return Err(Error::invalid(field, format!("`{key}` holds the mask {MASK}; give the real value")));
    }
    Ok(())
}

pub(super) fn new_asset(asset: &Asset) -> Result<()> {
    check_definition(asset)?;
    if asset.kind() == AssetKind::Table && asset.columns.is_empty() {
        return Err(Error::invalid("asset.columns", "a table needs at least one column"));
    }
    Ok(())
}

pub(crate) fn check_definition(asset: &Asset) -> Result<()> {
    let kind = asset.kind();
    if !AssetKind::IN_SCHEMA.contains(&kind) {
        return Err(Error::invalid(
            "asset.kind",
            "the asset needs a kind that a schema can hold, such as a table",
        ));
    }
    check_name("asset.short_name", &asset.short_name)?;
    asset.properties.iter().try_for_each(|(key, value)| check_property("asset.properties", key, value))?;
    let detail_fits = matches!(
        (&asset.detail, kind.family()),
        (None, _)
            | (Some(Detail::Table(_)), AssetKind::Table)
            | (Some(Detail::Volume(_)), AssetKind::Volume)
            | (Some(Detail::Fileset(_)), AssetKind::Fileset)
            | (Some(Detail::Topic(_)), AssetKind::Topic)
            | (Some(Detail::Function(_)), AssetKind::Function)
            | (Some(Detail::Model(_)), AssetKind::Model)
    );
    if !detail_fits {
        return Err(Error::invalid(
            "asset.detail",
            format!("the details are not those of a {}", kind.word()),
        ));
    }
    let mut names = HashSet::new();
    for column in &asset.columns {
        check_typed("asset.columns", column)?;
        if !names.insert(column.name.as_str()) {
            return Err(Error::invalid("asset.columns", format!("column {} is given twice", column.name)));
        }
    }
    let Some(table) = asset.table() else { return Ok(()) };
    let keyed = table.primary_key.iter().chain(table.foreign_keys.iter().flat_map(|key| &key.columns));
    match keyed
        .chain(table.partitioning.iter().map(|field| &field.column))
        .find(|name| !names.contains(name.as_str()))
    {
        Some(name) => Err(Error::invalid(
            "asset.table",
            format!("a key or partition names column {name}, which the table does not have"),
        )),
        None => Ok(()),
    }
}

/// Creating takes another privilege than changing.
pub(super) fn commit_to_existing(commit: &Commit) -> Result<()> {
    if commit.creates() {
        return Err(Error::invalid("requirements", "assert-create is only for a commit to one new table"));
    }
    Ok(())
}

pub(crate) fn alterations(changes: Vec<AssetChange>) -> Result<Vec<Alteration>> {
    if changes.is_empty() {
        return Err(Error::invalid("changes", "give at least one change"));
    }
    let check = |(index, change): (usize, AssetChange)| {
        let field = format!("changes[{index}]");
        let change = change.change.ok_or_else(|| Error::invalid(&field, "a change is empty"))?;
        match &change {
            Alteration::Rename(name) => check_name(&field, name)?,
            Alteration::RenameColumn(rename) => check_name(&field, &rename.new_name)?,
            Alteration::AddColumn(column) | Alteration::SetColumnType(column) => check_typed(&field, column)?,
            Alteration::SetProperty(property) => check_property(&field, &property.key, &property.value)?,
            _ => {}
        }
        Ok(change)
    };
    changes.into_iter().enumerate().map(check).collect()
}
