//! The flags that define a new asset, and those that change one.

use std::path::PathBuf;

use clap::Args;
use tarn_proto::{
    Alteration, Asset, AssetChange, AssetKind, Column, ColumnRename, Detail, Fileset, PartitionField,
    Property, Table, Topic, ViewDefinition, names::AssetName,
};

use super::args::{Description, NOTHING_TO_CHANGE, PropertyEdits};
use crate::{Failure, config::read_message, failure::Result};

/// Properties by which Hive, Spark and Iceberg place a table's files.
const LOCATION_PROPERTIES: [&str; 7] = [
    "location",
    "path",
    "serde.parameter.path",
    "write.data.path",
    "write.folder-storage.path",
    "write.metadata.path",
    "write.object-storage.path",
];

#[derive(Args)]
pub struct Definition {
    /// The asset as JSON or YAML, in the shape of `tarn asset get -o yaml`. Other flags add to it. A
    /// copy of another asset takes its location only if that asset is external
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// A column, such as 'id bigint not null'. Repeatable
    #[arg(long, value_name = "NAME TYPE")]
    column: Vec<String>,
    /// The columns of the primary key
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    primary_key: Vec<String>,
    /// Columns, or transforms such as 'day(created)' or 'bucket[16](id)'
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    partition_by: Vec<String>,
    /// The format of a table's files, such as DELTA
    #[arg(long, value_name = "FORMAT")]
    data_format: Option<String>,
    /// The query of a view
    #[arg(long)]
    sql: Option<String>,
    /// Where the data is stored
    #[arg(long, value_name = "URL")]
    location: Option<String>,
    /// A fileset whose files outlive it
    #[arg(long)]
    external: bool,
    /// A topic's number of partitions
    #[arg(long, value_name = "N")]
    partition_count: Option<u32>,
    /// A topic's number of replicas
    #[arg(long, value_name = "N")]
    replication_factor: Option<u32>,
    #[command(flatten)]
    description: Description,
}

impl Definition {
    /// The asset without its name. Its kind stays unset if nothing implies one.
    pub fn into_asset(self, kind: Option<AssetKind>) -> Result<Asset> {
        let asset = self.read_file()?;
        self.add_flags(asset, kind)
    }

    /// The same for an asset that the source is to create. A copy that shared a managed asset's
    /// folder would delete the original's files when it is dropped.
    pub fn into_new_asset(self, kind: Option<AssetKind>, name: &AssetName) -> Result<Asset> {
        let mut asset = self.read_file()?;
        if describes_another(&asset, name) && !keeps_files_when_dropped(&asset) {
            asset.storage_location.clear();
            asset.properties.retain(|key, _| !LOCATION_PROPERTIES.contains(&key.as_str()));
        }
        self.add_flags(asset, kind)
    }

    fn read_file(&self) -> Result<Asset> {
        Ok(self.file.as_deref().map(read_message::<Asset>).transpose()?.unwrap_or_default())
    }

    fn add_flags(self, mut asset: Asset, kind: Option<AssetKind>) -> Result<Asset> {
        if let Some(kind) = kind.or_else(|| implied_kind(&asset)) {
            asset.set_kind(kind);
        }
        for text in &self.column {
            let column = parse_column(text)?;
            let nullable = column.nullable && !self.primary_key.contains(&column.name);
            asset.columns.push(Column { nullable, ..column });
        }
        self.add_table(&mut asset)?;
        self.add_topic(&mut asset)?;
        if self.external {
            set_detail(&mut asset, AssetKind::Fileset, Detail::Fileset(Fileset { external: true }))?;
        }
        let (comment, properties) = self.description.parse()?;
        if !comment.is_empty() {
            asset.comment = comment;
        }
        asset.properties.extend(properties);
        if let Some(location) = self.location {
            asset.storage_location = location;
        }
        Ok(asset)
    }

    fn add_table(&self, asset: &mut Asset) -> Result {
        let mut table = asset.table().cloned().unwrap_or_default();
        table.primary_key.extend_from_slice(&self.primary_key);
        table.partitioning.extend(self.partition_by.iter().map(|text| parse_partition_field(text)));
        if let Some(format) = &self.data_format {
            table.data_source_format.clone_from(format);
        }
        if let Some(sql) = &self.sql {
            table.view.get_or_insert_with(ViewDefinition::default).sql.clone_from(sql);
        }
        if table == Table::default() {
            return Ok(());
        }
        let kind = if table.view.is_some() { AssetKind::View } else { AssetKind::Table };
        set_detail(asset, kind, Detail::Table(table))
    }

    fn add_topic(&self, asset: &mut Asset) -> Result {
        if self.partition_count.is_none() && self.replication_factor.is_none() {
            return Ok(());
        }
        let mut topic = match &asset.detail {
            Some(Detail::Topic(topic)) => topic.clone(),
            _ => Topic::default(),
        };
        topic.partition_count = self.partition_count.unwrap_or(topic.partition_count);
        topic.replication_factor = self.replication_factor.unwrap_or(topic.replication_factor);
        set_detail(asset, AssetKind::Topic, Detail::Topic(topic))
    }
}

/// What the details say of an asset that has no kind. `add_table` tells a table from a view.
fn implied_kind(asset: &Asset) -> Option<AssetKind> {
    match &asset.detail {
        _ if asset.kind() != AssetKind::Unspecified => None,
        Some(Detail::Volume(_)) => Some(AssetKind::Volume),
        Some(Detail::Fileset(_)) => Some(AssetKind::Fileset),
        Some(Detail::Topic(_)) => Some(AssetKind::Topic),
        Some(Detail::Function(_)) => Some(AssetKind::Function),
        Some(Detail::Model(_)) => Some(AssetKind::Model),
        _ => None,
    }
}

fn describes_another(asset: &Asset, name: &AssetName) -> bool {
    let differs = |given: &str, own: &str| !given.is_empty() && given != own;
    AssetName::parse(&asset.name).is_ok_and(|given| given.schema != name.schema || given.name != name.name)
        || differs(&asset.full_name, &name.full_name())
        || differs(&asset.short_name, &name.name)
}

/// Only where the definition says so. Some Iceberg servers delete any table's files.
fn keeps_files_when_dropped(asset: &Asset) -> bool {
    let property = |key: &str| asset.properties.get(key).map_or("", String::as_str);
    let says_external = |word: &str| word.to_ascii_uppercase().starts_with("EXTERNAL");
    let is_external = match &asset.detail {
        Some(Detail::Fileset(fileset)) => fileset.external,
        Some(Detail::Volume(volume)) => says_external(&volume.volume_type),
        Some(Detail::Table(table)) if !table.table_type.is_empty() => says_external(&table.table_type),
        _ => says_external(property("table-type")),
    };
    // Hive 4 stores a managed table as an external one with this flag.
    is_external && !property("external.table.purge").eq_ignore_ascii_case("true")
}

fn set_detail(asset: &mut Asset, kind: AssetKind, detail: Detail) -> Result {
    if asset.kind() == AssetKind::Unspecified {
        asset.set_kind(kind);
    }
    if asset.kind() != kind {
        let (given, wanted) = (kind.word(), asset.kind().word());
        return Err(Failure::Usage(format!("some of these settings are for a {given}, not a {wanted}")));
    }
    asset.detail = Some(detail);
    Ok(())
}

#[derive(Args)]
pub struct Alterations {
    /// The new comment
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    properties: PropertyEdits,
    /// Drop a column
    #[arg(long, value_name = "NAME")]
    drop_column: Vec<String>,
    /// Rename a column. The flags below take the new name
    #[arg(long, value_name = "OLD NEW")]
    rename_column: Vec<String>,
    /// Add a column, such as 'note string'
    #[arg(long, value_name = "NAME TYPE")]
    add_column: Vec<String>,
    /// Change a column's type
    #[arg(long, value_name = "NAME TYPE")]
    column_type: Vec<String>,
    /// Change a column's comment
    #[arg(long, value_name = "NAME TEXT")]
    column_comment: Vec<String>,
    /// Let a column hold nulls
    #[arg(long, value_name = "NAME")]
    nullable: Vec<String>,
    /// Forbid nulls in a column
    #[arg(long, value_name = "NAME")]
    not_null: Vec<String>,
    /// Raise a topic's number of partitions
    #[arg(long, value_name = "N")]
    partition_count: Option<u32>,
    /// The asset's new name, in the same schema
    #[arg(long, value_name = "NAME")]
    rename: Option<String>,
}

impl Alterations {
    /// In the order that `--help` lists the flags.
    pub fn into_changes(self) -> Result<Vec<AssetChange>> {
        let mut changes: Vec<Alteration> = self.comment.into_iter().map(Alteration::SetComment).collect();
        for (key, value) in self.properties.set.parse()? {
            changes.push(Alteration::SetProperty(Property { key, value }));
        }
        changes.extend(self.properties.remove_property.into_iter().map(Alteration::RemoveProperty));
        changes.extend(self.drop_column.into_iter().map(Alteration::DropColumn));
        for text in &self.rename_column {
            let (name, rest) = split_name(text)?;
            let new_name = match split_name(rest) {
                Ok((new_name, "")) => new_name,
                _ => return Err(Failure::Usage(format!("{text:?} is not of the form 'OLD NEW'"))),
            };
            changes.push(Alteration::RenameColumn(ColumnRename { name, new_name }));
        }
        for text in &self.add_column {
            changes.push(Alteration::AddColumn(parse_column(text)?));
        }
        for text in &self.column_type {
            changes.push(Alteration::SetColumnType(parse_column(text)?));
        }
        for text in &self.column_comment {
            let (name, comment) = split_name(text)?;
            let column = Column { name, comment: comment.to_owned(), ..Column::default() };
            changes.push(Alteration::SetColumnComment(column));
        }
        for (names, nullable) in [(self.nullable, true), (self.not_null, false)] {
            let columns = names.into_iter().map(|name| Column { name, nullable, ..Column::default() });
            changes.extend(columns.map(Alteration::SetColumnNullable));
        }
        changes.extend(self.partition_count.map(Alteration::SetPartitionCount));
        changes.extend(self.rename.map(Alteration::Rename));
        if changes.is_empty() {
            return Err(Failure::usage(NOTHING_TO_CHANGE));
        }
        Ok(changes.into_iter().map(|change| AssetChange { change: Some(change) }).collect())
    }
}

/// A column's name, in backticks if it holds a space, and the text after it.
fn split_name(text: &str) -> Result<(String, &str)> {
    let text = text.trim();
    let parts = match text.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`'),
        None => text.split_once(char::is_whitespace).or(Some((text, ""))),
    };
    match parts {
        Some((name, rest)) if !name.is_empty() => Ok((name.to_owned(), rest.trim_start())),
        _ => Err(Failure::Usage(format!("{text:?} does not start with a column's name"))),
    }
}

/// Reads `NAME TYPE [not null]`.
fn parse_column(text: &str) -> Result<Column> {
    let (name, rest) = split_name(text)?;
    let required_type_length = rest.to_ascii_lowercase().strip_suffix("not null").map(str::len);
    let data_type = rest[..required_type_length.unwrap_or(rest.len())].trim_end().to_owned();
    if data_type.is_empty() {
        return Err(Failure::Usage(format!("{text:?} has no type: write a column as in 'id bigint'")));
    }
    Ok(Column { name, data_type, nullable: required_type_length.is_none(), ..Column::default() })
}

/// Reads `COLUMN` or `TRANSFORM(COLUMN)`.
fn parse_partition_field(text: &str) -> PartitionField {
    let text = text.trim();
    let (transform, column) =
        text.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or(("", text));
    PartitionField { column: column.to_owned(), transform: transform.to_owned(), name: String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn details_imply_a_kind_only_where_none_is_given() {
        let detail = Some(Detail::Function(tarn_proto::Function::default()));
        let mut asset = Asset { detail, ..Asset::default() };
        assert_eq!(implied_kind(&asset), Some(AssetKind::Function));
        asset.set_kind(AssetKind::Table);
        assert_eq!(implied_kind(&asset), None);
    }

    #[test]
    fn a_column_is_a_name_a_type_and_perhaps_not_null() {
        let column = parse_column("`unit price` decimal(10, 2) NOT NULL").unwrap();
        assert_eq!((column.name.as_str(), column.data_type.as_str()), ("unit price", "decimal(10, 2)"));
        assert!(!column.nullable);
        assert!(parse_column("id int").unwrap().nullable);
        for text in ["", "id", "id not null", "`id int"] {
            assert!(parse_column(text).is_err(), "{text}");
        }
    }
}
