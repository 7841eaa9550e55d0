//! What is particular to the Hive Metastore.

mod fake;
mod faults;
mod reading;
mod real;

use tarn_proto::{Asset, Table};

fn details(asset: &Asset) -> &Table {
    asset.table().unwrap()
}

/// Each column as `name type`.
fn columns_of(asset: &Asset) -> Vec<String> {
    asset.columns.iter().map(|column| format!("{} {}", column.name, column.data_type)).collect()
}

fn names_of(assets: &[Asset]) -> Vec<&str> {
    assets.iter().map(|asset| asset.short_name.as_str()).collect()
}
