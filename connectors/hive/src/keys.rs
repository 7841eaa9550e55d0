//! Primary and foreign keys, which the metastore keeps apart from tables, one row for each column.

use std::collections::BTreeMap;

use tarn_connector::{Error, Result};
use tarn_proto::{Asset, AssetKind, Detail, ForeignKey, Table, TableReference};

use crate::{
    Metastore,
    idl::{self, foreign_key, primary_key},
    thrift::Struct,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    All,
    Foreign,
    None,
}

impl Keys {
    pub fn named(setting: &str) -> Self {
        match setting {
            "foreign" => Self::Foreign,
            "none" => Self::None,
            _ => Self::All,
        }
    }

    /// Adds their keys to tables of one database.
    pub async fn read(self, metastore: &Metastore, database: &str, assets: &mut [Asset]) -> Result<()> {
        if self == Self::None || !assets.iter().any(is_table) {
            return Ok(());
        }
        // Unlike its other methods, Hive 2's two for keys find nothing under another spelling.
        let database = &database.to_lowercase();
        let only_table = if let [only] = &*assets { Some(only.short_name.as_str()) } else { None };
        let rows = metastore.foreign_keys(database, only_table).await.map_err(with_way_out)?;
        let mut foreign_keys = foreign_keys_by_table(rows);
        for asset in assets {
            let mut primary_key: Vec<String> = Vec::new();
            if self == Self::All && is_table(asset) {
                let rows = metastore.primary_key(database, &asset.short_name).await.map_err(with_way_out)?;
                primary_key = primary_key_columns(rows);
                if primary_key.iter().any(String::is_empty) {
                    asset.warnings.push("the metastore has lost the columns of the primary key".into());
                    primary_key.clear();
                }
            }
            for column in &mut asset.columns {
                column.nullable &= !primary_key.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
            }
            if let Some(Detail::Table(table)) = &mut asset.detail {
                table.primary_key = primary_key;
                table.foreign_keys = foreign_keys.remove(&asset.short_name).unwrap_or_default();
            }
        }
        Ok(())
    }
}

/// Before Hive 4, any change to a table's columns loses its keys, or points them at other columns.
pub async fn check_columns_can_change(metastore: &Metastore, table: &Struct) -> Result<()> {
    // Hive 4 is also the first to send a table's id.
    if table.number(idl::table::ID) > 0 {
        return Ok(());
    }
    let (database, name) = (table.text(idl::table::DATABASE), table.text(idl::table::NAME));
    let primary = metastore.primary_key(database, name).await?;
    let foreign = metastore.foreign_keys(database, Some(name)).await?;
    if primary.is_empty() && foreign.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "cannot change the columns of {name}: it has keys, which a metastore older than Hive 4 would lose"
    )))
}

fn is_table(asset: &Asset) -> bool {
    asset.kind() == AssetKind::Table
}

fn with_way_out(mut error: Error) -> Error {
    if !error.is_transient() {
        error.message.push_str("; set `keys` to `none` to do without keys");
    }
    error
}

fn primary_key_columns(mut rows: Vec<Struct>) -> Vec<String> {
    rows.sort_by_key(|row| row.number(primary_key::POSITION));
    rows.iter().map(|row| row.text(primary_key::COLUMN).to_owned()).collect()
}

fn foreign_keys_by_table(mut rows: Vec<Struct>) -> BTreeMap<String, Vec<ForeignKey>> {
    rows.sort_by_key(|row| row.number(foreign_key::POSITION));
    let mut keys: BTreeMap<(&str, &str), ForeignKey> = BTreeMap::new();
    for row in &rows {
        let name = row.text(foreign_key::NAME);
        let key = keys.entry((row.text(foreign_key::TABLE), name)).or_insert_with(|| ForeignKey {
            name: name.to_owned(),
            parent_table: Some(TableReference {
                catalog: String::new(),
                schema_path: vec![row.text(foreign_key::PARENT_DATABASE).to_owned()],
                table: row.text(foreign_key::PARENT_TABLE).to_owned(),
            }),
            ..ForeignKey::default()
        });
        key.columns.push(row.text(foreign_key::COLUMN).to_owned());
        key.parent_columns.push(row.text(foreign_key::PARENT_COLUMN).to_owned());
    }
    let mut by_table: BTreeMap<String, Vec<ForeignKey>> = BTreeMap::new();
    for ((table, _), key) in keys {
        by_table.entry(table.to_owned()).or_default().push(key);
    }
    by_table
}

pub fn primary_key_rows(database: &str, name: &str, table: &Table) -> Vec<Struct> {
    let rows = table.primary_key.iter().zip(1_i32..).map(|(column, position)| {
        Struct::default()
            .with(primary_key::DATABASE, database)
            .with(primary_key::TABLE, name)
            .with(primary_key::COLUMN, column.to_lowercase().as_str())
            .with(primary_key::POSITION, position)
    });
    rows.collect()
}

pub fn foreign_key_rows(database: &str, name: &str, table: &Table) -> Result<Vec<Struct>> {
    let mut rows = Vec::new();
    for key in &table.foreign_keys {
        let parent = key
            .parent_table
            .as_ref()
            .filter(|parent| parent.catalog.is_empty() && parent.schema_path.len() <= 1)
            .ok_or_else(|| Error::invalid("a foreign key needs a parent table in the same catalog"))?;
        if key.columns.is_empty() || key.columns.len() != key.parent_columns.len() {
            return Err(Error::invalid("a foreign key needs a parent column for each of its columns"));
        }
        let parent_database = parent.schema_path.first().map_or(database, String::as_str);
        for ((column, parent_column), position) in key.columns.iter().zip(&key.parent_columns).zip(1_i32..) {
            let row = Struct::default()
                .with(foreign_key::PARENT_DATABASE, parent_database)
                .with(foreign_key::PARENT_TABLE, parent.table.as_str())
                .with(foreign_key::PARENT_COLUMN, parent_column.to_lowercase().as_str())
                .with(foreign_key::DATABASE, database)
                .with(foreign_key::TABLE, name)
                .with(foreign_key::COLUMN, column.to_lowercase().as_str())
                .with(foreign_key::POSITION, position)
                .with_given(foreign_key::NAME, &key.name);
            rows.push(row);
        }
    }
    Ok(rows)
}
