//! An update's mask, from the flags that were given.

use prost_types::FieldMask;

use crate::{Failure, failure::Result};

pub const NOTHING_TO_CHANGE: &str = "nothing to change: --help lists what can be";

/// The paths whose condition holds.
pub fn paths_of(fields: &[(&str, bool)]) -> Vec<String> {
    fields.iter().filter(|(_, holds)| *holds).map(|(path, _)| (*path).to_owned()).collect()
}

/// An update that changes nothing is a mistake.
pub fn mask_of(paths: Vec<String>) -> Result<FieldMask> {
    if paths.is_empty() { Err(Failure::usage(NOTHING_TO_CHANGE)) } else { Ok(FieldMask { paths }) }
}
