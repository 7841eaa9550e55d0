//! From the metastore's objects to Tarn's model.

mod iceberg;
mod spark;
mod tables;
mod trino;

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use tarn_proto::{Asset, AssetKind, Detail, Function, Partition, Properties, Schema, time};

pub use tables::{COMMENT, LAST_DDL_TIME, Origin, VIEW_TYPES, is_view, table};

use crate::{
    idl::{self, resource, storage},
    thrift::Struct,
};

fn millis(seconds: i64) -> i64 {
    seconds.saturating_mul(1000)
}

/// The values of `PREFIX0`, `PREFIX1` and so on, up to the first that is missing.
fn numbered<'a>(properties: &'a Properties, prefix: &str) -> Vec<&'a str> {
    (0..properties.len())
        .map_while(|index| properties.get(&format!("{prefix}{index}")))
        .map(String::as_str)
        .collect()
}

pub fn schema(sent: &Struct) -> Schema {
    Schema {
        path: vec![sent.text(idl::database::NAME).to_owned()],
        comment: sent.text(idl::database::DESCRIPTION).to_owned(),
        owner: sent.text(idl::database::OWNER).to_owned(),
        properties: sent.properties(idl::database::PARAMETERS),
        storage_location: sent.text(idl::database::LOCATION).to_owned(),
        create_time: time::reported(millis(sent.number(idl::database::CREATE_TIME))),
        ..Schema::default()
    }
}

pub fn function(sent: &Struct) -> Asset {
    let class = sent.text(idl::function::CLASS);
    let resources: Vec<&str> =
        sent.children(idl::function::RESOURCES).map(|it| it.text(resource::URI)).collect();
    let mut properties = Properties::new();
    let function = if class == spark::SQL_FUNCTION {
        spark::sql_function(resources)
    } else {
        if !resources.is_empty() {
            properties.insert("resources".into(), resources.join(","));
        }
        Function {
            routine_body: "EXTERNAL".into(),
            language: "JAVA".into(),
            definition: class.to_owned(),
            ..Function::default()
        }
    };
    Asset {
        owner: sent.text(idl::function::OWNER).to_owned(),
        properties,
        create_time: time::reported(millis(sent.number(idl::function::CREATE_TIME))),
        detail: Some(Detail::Function(function)),
        ..Asset::new(AssetKind::Function, sent.text(idl::function::NAME))
    }
}

/// Partitions arrive in any order and without their names, so they are matched by their values.
pub fn partitions(names: Vec<String>, sent: &[Struct]) -> Vec<Partition> {
    let by_values: HashMap<Vec<String>, &Struct> =
        sent.iter().map(|it| (it.texts(idl::partition::VALUES), it)).collect();
    let partitions = names.into_iter().map(|name| {
        let mut partition = Partition { values: values_in(&name), name, ..Partition::default() };
        if let Some(found) = by_values.get(&partition.values) {
            partition.storage_location = found.child(idl::partition::STORAGE).text(storage::LOCATION).into();
            partition.properties = found.properties(idl::partition::PARAMETERS);
        }
        partition
    });
    partitions.collect()
}

fn values_in(partition_name: &str) -> Vec<String> {
    let escaped = partition_name.split('/').map(|level| level.split_once('=').map_or(level, |it| it.1));
    escaped.map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned()).collect()
}
