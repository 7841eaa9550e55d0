//! What Tarn adds to, and hides from, what a connector says. Live answers and the index share it.

use tarn_connector::secrets;
use tarn_proto::{
    Asset, DataType, Detail, Schema,
    names::{CatalogName, SchemaName},
};

/// Protobuf readers refuse messages that nest 100 deep, and each level of a type takes two.
const DEEPEST_TYPE: usize = 32;

pub(crate) fn clean_asset(asset: &mut Asset) {
    secrets::mask_properties(None, &mut asset.properties);
    secrets::mask_in_place(&mut asset.storage_location);
    if let Some(Detail::Table(table)) = &mut asset.detail {
        table.hive.iter_mut().for_each(|hive| secrets::mask_properties(None, &mut hive.serde_properties));
        table.iceberg.iter_mut().for_each(|iceberg| secrets::mask_in_place(&mut iceberg.metadata_location));
        for column in &mut asset.columns {
            column.primary_key = table.primary_key.contains(&column.name);
            let place = table.partitioning.iter().position(|field| field.column == column.name);
            column.partition_index = place.map(|place| place as u32);
        }
    }
    for column in &mut asset.columns {
        if column.r#type.as_ref().is_some_and(|tree| is_deeper_than(tree, DEEPEST_TYPE)) {
            column.r#type = Some(DataType::external(&column.data_type));
            asset.warnings.push(format!(
                "the type of column {} nests deeper than {DEEPEST_TYPE}, so only its text is kept",
                column.name
            ));
        }
    }
}

fn is_deeper_than(tree: &DataType, levels: usize) -> bool {
    tree.fields
        .iter()
        .flat_map(|field| &field.r#type)
        .any(|inner| levels == 0 || is_deeper_than(inner, levels - 1))
}

pub(crate) fn clean_schema(schema: &mut Schema) {
    secrets::mask_properties(None, &mut schema.properties);
    secrets::mask_in_place(&mut schema.storage_location);
}

pub(crate) fn named_asset(asset: Asset, schema: &SchemaName) -> Asset {
    let name = schema.asset(asset.kind(), &asset.short_name);
    Asset {
        name: name.to_string(),
        full_name: name.full_name(),
        catalog: name.schema.catalog.catalog,
        schema_path: name.schema.path,
        ..asset
    }
}

pub(crate) fn named_schema(schema: Schema, catalog: &CatalogName) -> Schema {
    let name = catalog.schema(schema.path.clone());
    Schema { name: name.to_string(), full_name: name.full_name(), ..schema }
}
