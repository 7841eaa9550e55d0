use tarn_connector::{
    secrets,
    spark_types::{self, Flavor},
};
use tarn_proto::{
    Asset, AssetKind, Column, Detail, HiveTable, PartitionField, Properties, Table, ViewDefinition, time,
};

use super::{iceberg, millis, numbered, spark, trino};
use crate::{
    formats,
    idl::{self, field, serde_info, storage},
    thrift::Struct,
};

pub const VIEW_TYPES: [&str; 2] = ["VIRTUAL_VIEW", "MATERIALIZED_VIEW"];
/// The parameter that holds a table's comment.
pub const COMMENT: &str = "comment";
pub const LAST_DDL_TIME: &str = "transient_lastDdlTime";

/// Whose conventions a table or view follows. All but Hive keep the truth outside its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Hive,
    Spark,
    Trino,
    Iceberg,
    Delta,
}

impl Origin {
    pub fn of(sent: &Struct, parameters: &Properties) -> Self {
        let says =
            |key: &str, word: &str| parameters.get(key).is_some_and(|it| it.eq_ignore_ascii_case(word));
        if says("table_type", "iceberg") || says("table_type", "iceberg-view") {
            Self::Iceberg
        } else if says("table_type", "delta") || says(spark::PROVIDER, "delta") {
            Self::Delta
        } else if is_view(sent) && trino::is_encoded(sent.text(idl::table::ORIGINAL_TEXT)) {
            Self::Trino
        } else if spark::wrote(parameters) {
            Self::Spark
        } else {
            Self::Hive
        }
    }
}

pub fn is_view(sent: &Struct) -> bool {
    VIEW_TYPES.contains(&sent.text(idl::table::TYPE))
}

/// A table or view, without its keys.
pub fn table(sent: &Struct) -> Asset {
    let stored = sent.child(idl::table::STORAGE);
    let mut properties = sent.properties(idl::table::PARAMETERS);
    let origin = Origin::of(sent, &properties);
    let kind = if is_view(sent) { AssetKind::View } else { AssetKind::Table };
    let id = sent.number(idl::table::ID);
    let changed = properties.get(LAST_DDL_TIME).and_then(|seconds| seconds.parse::<i64>().ok());
    let comment = properties.remove(COMMENT).unwrap_or_default();
    let mut asset = Asset {
        native_id: if id > 0 { id.to_string() } else { String::new() },
        comment,
        owner: sent.text(idl::table::OWNER).to_owned(),
        properties,
        storage_location: stored.text(storage::LOCATION).to_owned(),
        create_time: time::reported(millis(sent.number(idl::table::CREATE_TIME))),
        update_time: changed.map(millis).and_then(time::reported),
        ..Asset::new(kind, sent.text(idl::table::NAME))
    };

    let mut table = Table {
        table_type: sent.text(idl::table::TYPE).to_owned(),
        partitioning: by_columns(sent.children(idl::table::PARTITION_KEYS).map(|key| key.text(field::NAME))),
        ..Table::default()
    };
    if origin == Origin::Trino {
        table.view = Some(trino::view(sent.text(idl::table::ORIGINAL_TEXT), &mut asset));
    } else {
        read_columns(sent, origin, &mut asset);
        if kind == AssetKind::View {
            table.view = Some(view(sent, origin, &asset.properties));
        } else {
            read_storage(stored, origin, &mut asset, &mut table);
        }
    }
    for column in &mut asset.columns {
        let family = column.data_type.split(['(', '<']).next().unwrap_or_default();
        column.type_name = family.trim().to_uppercase();
    }
    asset.detail = Some(Detail::Table(table));
    asset
}

fn by_columns<'a>(columns: impl IntoIterator<Item = &'a str>) -> Vec<PartitionField> {
    columns.into_iter().map(|column| PartitionField { column: column.into(), ..Default::default() }).collect()
}

fn view(sent: &Struct, origin: Origin, properties: &Properties) -> ViewDefinition {
    // Hive expands `*` and qualifies every name in the second text.
    let expanded = sent.text(idl::table::EXPANDED_TEXT);
    let sql = if expanded.is_empty() { sent.text(idl::table::ORIGINAL_TEXT) } else { expanded };
    let plain = ViewDefinition { sql: sql.to_owned(), dialect: "hive".into(), ..ViewDefinition::default() };
    if origin == Origin::Spark { spark::view(plain.sql, properties) } else { plain }
}

fn read_columns(sent: &Struct, origin: Origin, asset: &mut Asset) {
    let mut listed: Vec<&Struct> = sent.child(idl::table::STORAGE).children(storage::COLUMNS).collect();
    let is_placeholder = origin != Origin::Hive
        && matches!(listed.as_slice(), [only] if only.text(field::NAME) == "col" && only.text(field::TYPE) == "array<string>");
    let are_elsewhere = is_placeholder || listed.is_empty();
    listed.extend(sent.children(idl::table::PARTITION_KEYS));

    if matches!(origin, Origin::Spark | Origin::Delta) {
        let columns = spark::take_columns(&mut asset.properties, &mut asset.warnings);
        // Hive can change a table in one of its own formats, which leaves Spark's copy behind.
        let is_current = are_elsewhere
            || spark::provider(&asset.properties).is_some()
            || (columns.len() == listed.len()
                && columns
                    .iter()
                    .zip(&listed)
                    .all(|(it, sent)| it.name.eq_ignore_ascii_case(sent.text(field::NAME))));
        if is_current && !columns.is_empty() {
            asset.columns = columns;
            return;
        }
    }
    if are_elsewhere {
        let place = match origin {
            Origin::Delta => "it is in the Delta log, which Tarn does not read here",
            Origin::Iceberg => "it is in the Iceberg metadata file, which Tarn does not read here",
            _ => "the metastore does not hold the columns",
        };
        asset.columns_omitted = true;
        asset.warnings.push(format!("schema unavailable: {place}"));
        return;
    }
    let columns = listed.iter().map(|sent| {
        let (name, data_type) = (sent.text(field::NAME).to_owned(), sent.text(field::TYPE).to_owned());
        Column {
            comment: sent.text(field::COMMENT).to_owned(),
            ..spark_types::column(name, data_type, Flavor::Hive, &mut asset.warnings)
        }
    });
    asset.columns = columns.collect();
}

fn read_storage(stored: &Struct, origin: Origin, asset: &mut Asset, table: &mut Table) {
    let serde = stored.child(storage::SERDE);
    let mut hive = HiveTable {
        input_format: stored.text(storage::INPUT_FORMAT).to_owned(),
        output_format: stored.text(storage::OUTPUT_FORMAT).to_owned(),
        serde: serde.text(serde_info::LIBRARY).to_owned(),
        serde_properties: serde.properties(serde_info::PARAMETERS),
        bucket_columns: stored.texts(storage::BUCKET_COLUMNS),
        bucket_count: u32::try_from(stored.number(storage::BUCKET_COUNT)).unwrap_or_default(),
    };
    let provider = spark::provider(&asset.properties);
    table.data_source_format = match (origin, provider) {
        (Origin::Iceberg, _) => "ICEBERG".to_owned(),
        (Origin::Delta, _) => "DELTA".to_owned(),
        (_, Some(provider)) => provider.to_uppercase(),
        _ => formats::recognise(&hive.input_format, &hive.serde).to_owned(),
    };
    if origin == Origin::Iceberg {
        table.iceberg = Some(iceberg::state(&asset.properties));
        table.partitioning = iceberg::partitioning(&asset.properties).unwrap_or_default();
    } else if origin == Origin::Delta || provider.is_some() {
        // Where Hive could not read the table, its own location is a placeholder.
        if let Some(path) = hive.serde_properties.get("path") {
            asset.storage_location.clone_from(path);
        }
        let columns = numbered(&asset.properties, spark::PARTITION_COLUMN);
        if !columns.is_empty() {
            table.partitioning = by_columns(columns);
        }
    }
    // The metastore lower-cases partition keys, and Spark's schema does not.
    for level in &mut table.partitioning {
        if let Some(column) = asset.columns.iter().find(|it| it.name.eq_ignore_ascii_case(&level.column)) {
            level.column.clone_from(&column.name);
        }
    }
    // Spark keeps a data source's options here, a JDBC password among them.
    secrets::mask_properties(None, &mut hive.serde_properties);
    table.hive = Some(hive);
}
