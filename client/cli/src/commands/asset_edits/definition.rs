//! The flags that define a new asset.

use std::path::PathBuf;

use clap::Args;
use tarn_proto::{
    Asset, AssetKind, Column, Detail, Fileset, PartitionField, Table, Topic, ViewDefinition, names::AssetName,
};

use super::parse_column;
use crate::{Failure, commands::args::Description, config::read_message, failure::Result};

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
}
