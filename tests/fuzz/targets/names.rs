//! Dotted names, resource names and locations: what is read is written back as the same thing.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

#[path = "../../../connectors/api/src/error.rs"]
mod error;
#[path = "../../../connectors/api/src/cloud/location.rs"]
mod location;

use error::{Error, Result};
use location::Location;
use tarn_proto::names::{self, AssetName, SchemaName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    S3,
    Gcs,
    Azure,
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(parts) = names::parse_full_name(text) {
        assert_eq!(names::parse_full_name(&names::full_name(&parts)).unwrap(), parts);
    }
    if let Ok(name) = SchemaName::parse(text) {
        assert_eq!(SchemaName::parse(&name.to_string()).unwrap(), name);
    }
    if let Ok(name) = AssetName::parse(text) {
        assert_eq!(AssetName::parse(&name.to_string()).unwrap(), name);
        assert_eq!(names::last_part(text), name.name);
    }
    if let Ok((model, version)) = AssetName::parse_model_version(text) {
        let written = model.model_version(&version);
        assert_eq!(AssetName::parse_model_version(&written).unwrap(), (model, version));
    }
    // Written out in full, the longest locations pass the limit.
    if let Some(location) = Location::parse(text).ok().filter(|_| text.len() < 1000) {
        assert!(location.prefix().split(['/', '\\']).all(|folder| folder != ".."));
        assert_eq!(Location::parse(&location.to_string()).unwrap(), location);
    }
});
