//! Every connector's types, and MySQL's column definitions.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

extern crate self as tarn_connector;

#[path = "../../../connectors/mysql/src/definition.rs"]
mod definition;
#[path = "../../../connectors/api/src/error.rs"]
mod error;
#[path = "../../../connectors/iceberg/src/spelling.rs"]
mod iceberg;
#[path = "../../../connectors/postgres/src/types.rs"]
mod postgres;
#[path = "../../../connectors/mysql/src/quote.rs"]
mod quote;
#[path = "../../../connectors/api/src/spark_types.rs"]
mod spark_types;
#[path = "../../../connectors/sqlite/src/types.rs"]
mod sqlite;
#[path = "../../../connectors/hive/src/read/trino.rs"]
mod trino;
/// MySQL's, under the name that its other files use.
#[path = "../../../connectors/mysql/src/types.rs"]
mod types;

use base64::{Engine, prelude::BASE64_STANDARD};
use error::{Error, Result};
use serde_json::json;
use spark_types::Flavor;
use tarn_proto::{Asset, Column, DataType, TypeKind};

const MAX_NESTING: usize = 128;

/// A type that the model lacks keeps whatever was typed, so only the others must come back.
fn is_known(tree: &DataType) -> bool {
    tree.kind() != TypeKind::External && tree.fields.iter().flat_map(|field| &field.r#type).all(is_known)
}

fn check_nested(text: &str) {
    for flavor in [Flavor::Hive, Flavor::Spark] {
        if let Some(tree) = spark_types::parse(text, flavor).ok().filter(is_known) {
            let written = spark_types::render(&tree, flavor).unwrap();
            let again = spark_types::parse(&written, flavor).unwrap();
            assert_eq!(spark_types::render(&again, flavor).unwrap(), written);
        }
    }
    // A decimal with more digits than Iceberg has is read, but has no spelling.
    if let Some(tree) = iceberg::parse(text).ok().filter(is_known)
        && let Ok(again) = iceberg::parse(&iceberg::render(&tree))
    {
        assert_eq!(again, tree);
    }
    let view = json!({"originalSql": "", "columns": [{"name": "c", "type": text}]});
    let mut asset = Asset::default();
    trino::view(&format!("/* Presto View: {} */", BASE64_STANDARD.encode(view.to_string())), &mut asset);
    assert_eq!(asset.columns[0].data_type, text);
}

/// What goes into a statement must stay one type.
fn check_statements(text: &str) {
    let column = Column { data_type: text.into(), ..Column::default() };
    if let Ok(spelled) = postgres::spell(&column) {
        let bare: String = spelled.split('"').step_by(2).collect();
        assert!(!bare.contains(['\'', ';', '$', '/']) && !bare.contains("--"));
    }
    if let Ok(spelling) = types::Spelling::of(&column) {
        assert_eq!(definition::split(format!("{},next", spelling.sql()).as_bytes(), b',').len(), 2);
    }
    let quoted = quote::literal(text);
    assert_eq!(quote::read_literal(quoted.as_bytes()), Some((text.as_bytes().to_vec(), &b""[..])));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (_, mut column) in definition::columns(bytes) {
        column.follow_renames(&[("a".to_owned(), "b".to_owned())]);
        column.sql();
    }
    if let Ok(text) = str::from_utf8(bytes) {
        check_nested(text);
        check_statements(text);
        _ = (postgres::parse(text), postgres::family(text), sqlite::parse(text), types::read(text));
    }
});
