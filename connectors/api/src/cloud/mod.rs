//! S3, GCS and Azure: their settings, their locations, and whose credentials may be used.

pub mod location;
pub mod options;
pub mod settings;

use std::{fs, path::Path};

pub use self::settings::*;
use crate::{Error, HostPolicy, Result, Setting, Settings};

const LARGEST_KEY_FILE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    S3,
    Gcs,
    Azure,
}

impl Cloud {
    pub const ALL: [Self; 3] = [Self::S3, Self::Gcs, Self::Azure];

    /// There must be one way to sign in: the settings' own, or else the server's.
    pub fn check_credentials(self, settings: &Settings, host: &HostPolicy) -> Result<()> {
        let ways = self.credential_settings();
        match ways.iter().filter(|way| settings.get(way).is_some()).count() {
            0 => self.check_ambient(settings, host),
            1 => Ok(()),
            _ => Err(Error::config(format!("set only one of {}", keys_of(ways)))),
        }
    }

    pub fn has_credentials(self, settings: &Settings) -> bool {
        self.credential_settings().iter().any(|way| settings.get(way).is_some())
    }

    /// One setting for each way to sign in.
    fn credential_settings(self) -> &'static [Setting] {
        match self {
            Self::S3 => &[S3_SECRET_KEY],
            Self::Gcs => &[GCS_KEY, GCS_KEY_FILE, GCS_TOKEN],
            Self::Azure => &[AZURE_KEY, AZURE_SAS, AZURE_CLIENT_SECRET],
        }
    }

    pub fn endpoint_setting(self) -> Setting {
        match self {
            Self::S3 => S3_ENDPOINT,
            Self::Gcs => GCS_ENDPOINT,
            Self::Azure => AZURE_ENDPOINT,
        }
    }

    pub fn endpoint(self, settings: &Settings) -> String {
        match (settings.get(&self.endpoint_setting()), self) {
            (Some(url), _) => url.into(),
            (None, Self::S3) => {
                let region = settings.text(&S3_REGION).trim();
                let china = if region.starts_with("cn-") { ".cn" } else { "" };
                format!("https://s3.{region}.amazonaws.com{china}")
            }
            (None, Self::Gcs) => "https://storage.googleapis.com".into(),
            (None, Self::Azure) => {
                format!("https://{}.blob.core.windows.net", settings.text(&AZURE_ACCOUNT).trim())
            }
        }
    }

    pub fn checked_endpoint(self, settings: &Settings) -> Result<String> {
        match self {
            Self::S3 => _ = host_label(settings, &S3_REGION)?,
            Self::Azure => _ = host_label(settings, &AZURE_ACCOUNT)?,
            Self::Gcs => {}
        }
        Ok(self.endpoint(settings))
    }

    /// Whether the server's own identity may stand in for missing credentials.
    pub fn check_ambient(self, settings: &Settings, host: &HostPolicy) -> Result<()> {
        let ways = keys_of(self.credential_settings());
        let endpoint = self.endpoint_setting();
        if !host.ambient_credentials {
            Err(Error::config(format!(
                "no credentials: set {ways}. The server's operator has not turned on ambient credentials"
            )))
        } else if self != Self::S3 && settings.get(&endpoint).is_some() {
            // S3 gets a signature for one request to one host. The others get a token that works anywhere.
            Err(Error::config(format!(
                "ambient credentials are never sent to `{}`; set {ways}",
                endpoint.key
            )))
        } else {
            Ok(())
        }
    }
}

fn keys_of(settings: &[Setting]) -> String {
    settings.iter().map(|setting| format!("`{}`", setting.key)).collect::<Vec<_>>().join(" or ")
}

/// Reads a service account's key from a file that the server may use.
pub fn read_key_file(host: &HostPolicy, path: &Path) -> Result<String> {
    let real = host.check_path(path)?;
    let unreadable =
        |error: std::io::Error| Error::config(format!("cannot read {}: {error}", path.display()));
    let metadata = fs::metadata(&real).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > LARGEST_KEY_FILE {
        return Err(Error::config(format!("{} is not a key file", path.display())));
    }
    fs::read_to_string(real).map_err(unreadable)
}
