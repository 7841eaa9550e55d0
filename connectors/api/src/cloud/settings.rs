//! The settings of the three clouds.

use crate::{Error, Result, Setting, Settings};

pub const S3_ENDPOINT: Setting =
    Setting::url("s3-endpoint", "The S3 server's URL. Unset means Amazon's, in `s3-region`.").endpoint();
pub const S3_REGION: Setting =
    Setting::text("s3-region", "The region that requests are signed for.").default("us-east-1");
pub const S3_KEY_ID: Setting = Setting::text("s3-access-key-id", "An access key's id.");
pub const S3_SECRET_KEY: Setting = Setting::text("s3-secret-access-key", "That key's secret.").secret();
pub const S3_SESSION_TOKEN: Setting =
    Setting::text("s3-session-token", "The token that goes with a temporary key.").secret();
pub const S3_PATH_STYLE: Setting =
    Setting::boolean("s3-path-style-access", "Whether a bucket is named in the path, or else in the host.")
        .default("true");

pub const GCS_PROJECT: Setting =
    Setting::text("gcs-project-id", "The project that owns the buckets.").required();
pub const GCS_ENDPOINT: Setting =
    Setting::url("gcs-endpoint", "The server's URL, if it is not Google's usual one.").endpoint();
pub const GCS_KEY: Setting =
    Setting::text("gcs-service-account-key", "A service account's key, as JSON text.").secret();
pub const GCS_KEY_FILE: Setting =
    Setting::text("gcs-service-account-file", "A file on the server that holds such a key.");
pub const GCS_TOKEN: Setting =
    Setting::text("gcs-token", "An OAuth access token. It is not renewed.").secret();

pub const AZURE_ACCOUNT: Setting =
    Setting::text("azure-storage-account-name", "The storage account's name.").endpoint();
pub const AZURE_ENDPOINT: Setting =
    Setting::url("azure-endpoint", "The account's blob service, if it is not in the public cloud.")
        .endpoint();
pub const AZURE_KEY: Setting = Setting::text("azure-storage-account-key", "The account's key.").secret();
pub const AZURE_SAS: Setting = Setting::text("azure-sas-token", "A shared access signature.").secret();
pub const AZURE_TENANT: Setting = Setting::text("azure-tenant-id", "A service principal's tenant.");
pub const AZURE_CLIENT_ID: Setting = Setting::text("azure-client-id", "A service principal's id.");
pub const AZURE_CLIENT_SECRET: Setting =
    Setting::text("azure-client-secret", "A service principal's secret.").secret();
pub const AZURE_AUTHORITY: Setting =
    Setting::url("azure-authority-host", "Where a service principal signs in.")
        .default("https://login.microsoftonline.com")
        .endpoint();

/// A provider's own settings, and after them those with which its data is reached in any cloud.
#[macro_export]
macro_rules! with_cloud_settings {
    ($($own:expr),* $(,)?) => {
        &[
            $($own,)*
            $crate::cloud::S3_ENDPOINT,
            $crate::cloud::S3_REGION,
            $crate::cloud::S3_KEY_ID,
            $crate::cloud::S3_SECRET_KEY,
            $crate::cloud::S3_SESSION_TOKEN,
            $crate::cloud::S3_PATH_STYLE,
            $crate::cloud::GCS_ENDPOINT,
            $crate::cloud::GCS_KEY,
            $crate::cloud::GCS_KEY_FILE,
            $crate::cloud::GCS_TOKEN,
            $crate::cloud::AZURE_ACCOUNT,
            $crate::cloud::AZURE_ENDPOINT,
            $crate::cloud::AZURE_KEY,
            $crate::cloud::AZURE_SAS,
            $crate::cloud::AZURE_TENANT,
            $crate::cloud::AZURE_CLIENT_ID,
            $crate::cloud::AZURE_CLIENT_SECRET,
            $crate::cloud::AZURE_AUTHORITY,
        ]
    };
}

/// What any catalog takes whose data may be in a bucket.
pub const SETTINGS: &[Setting] = with_cloud_settings![];

/// A value that goes into a header.
pub fn header_value<'a>(settings: &'a Settings, setting: &Setting) -> Result<Option<&'a str>> {
    match settings.get(setting).map(str::trim) {
        Some(value) if !value.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::config(format!("`{}` must be ASCII text without spaces", setting.key)))
        }
        value => Ok(value),
    }
}

/// A value that goes into a host name, where any other character could choose another host.
pub fn host_label<'a>(settings: &'a Settings, setting: &Setting) -> Result<&'a str> {
    let value = settings.text(setting).trim();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if value.is_empty() || !value.bytes().all(is_plain) {
        return Err(Error::config(format!(
            "`{}` must be set to a name of letters, digits and dashes",
            setting.key
        )));
    }
    Ok(value)
}
