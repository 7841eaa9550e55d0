//! The settings that a fileset catalog and a bucket source share.

pub use tarn_connector::cloud::settings::*;
use tarn_connector::{Error, Result, Settings};

/// Refuses Gravitino's settings that would be unsafe to ignore.
pub fn refuse_unsupported(settings: &Settings) -> Result<()> {
    for (key, value) in settings.iter() {
        if key == "disable-filesystem-ops" && value.trim().eq_ignore_ascii_case("true") {
            return Err(Error::config(format!(
                "`{key}` is not supported; use external filesets, whose files Tarn never changes"
            )));
        }
    }
    Ok(())
}
