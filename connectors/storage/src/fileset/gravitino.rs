//! Gravitino's forms of location that Tarn lacks. Ignoring one would put files in the wrong place.

use tarn_connector::{Error, Result};

use crate::location::Location;

pub fn refuse_named_location(key: &str) -> Result<()> {
    if key.starts_with("location-") {
        return Err(Error::invalid(format!(
            "`{key}` is a named location, which Tarn does not support; give the one location without a name"
        )));
    }
    Ok(())
}

/// For a location that someone gave. One made from a fileset's name may hold any braces.
pub fn parse_given(text: &str) -> Result<Location> {
    let placeholder = text.split_once("{{").and_then(|(_, rest)| rest.split_once("}}"));
    match placeholder {
        Some((name, _)) => Err(Error::invalid(format!(
            "a location cannot hold a placeholder such as {}; Tarn itself adds folders for the schema \
             and the fileset",
            ["{{", name, "}}"].concat()
        ))),
        None => Location::parse(text),
    }
}
