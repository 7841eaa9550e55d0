//! Avro, JSON Schema and Protobuf: the columns fit in a message that protobuf readers accept.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

#[path = "../../../connectors/kafka/src/columns/mod.rs"]
mod columns;

use prost::Message;
use tarn_proto::{Asset, TopicSchema};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in ["AVRO", "JSON", "PROTOBUF"] {
        let schema = TopicSchema { format: format.into(), definition: text.into(), ..TopicSchema::default() };
        if let Ok(found) = columns::read(&schema, &[]) {
            let asset = Asset { columns: found.columns, ..Asset::default() };
            assert_eq!(Asset::decode(asset.encode_to_vec().as_slice()).unwrap(), asset);
        }
    }
});
