//! The few calls that Tarn makes to each cloud.
//!
//! `object_store` finds credentials and signs, but `tarn_http` sends. That keeps Tarn's rules on
//! addresses, redirects and TLS, and reaches keys that an `object_store` path cannot spell.

mod azure;
mod gcs;
mod s3;
mod wire;

use std::sync::Arc;

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use object_store::RetryConfig;
use tarn_connector::{
    Error, ErrorKind, HostPolicy, Page, PageRequest, Result, Setting, Settings, async_trait,
};
use tarn_proto::Properties;

use crate::settings::*;

/// The most that every cloud lists, and that S3 deletes, in one request.
pub const LARGEST_PAGE: usize = 1000;
const DELETES_AT_ONCE: usize = 16;
/// A store is built only for its credentials, but insists on a bucket.
const ANY_BUCKET: &str = "unused";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    S3,
    Gcs,
    Azure,
}

impl Cloud {
    pub const ALL: [Self; 3] = [Self::S3, Self::Gcs, Self::Azure];

    /// Contacts nothing.
    pub fn connect(self, settings: &Settings, host: &HostPolicy) -> Result<Arc<dyn Service>> {
        if self.has_credentials(settings) {
            let ways = self.credential_settings();
            if ways.iter().filter(|way| settings.get(way).is_some()).count() > 1 {
                return Err(Error::config(format!("set only one of {}", keys_of(ways))));
            }
        } else {
            self.check_ambient(settings, host)?;
        }
        let endpoint = tarn_http::endpoint_of(&tarn_http::base_url(&self.checked_endpoint(settings)?)?);
        let service: Arc<dyn Service> = match self {
            Self::S3 => Arc::new(s3::S3::new(settings, endpoint)?),
            Self::Gcs => Arc::new(gcs::Gcs::new(settings, host, endpoint)?),
            Self::Azure => Arc::new(azure::Azure::new(settings, endpoint)?),
        };
        Ok(service)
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

    fn endpoint_setting(self) -> Setting {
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

    fn checked_endpoint(self, settings: &Settings) -> Result<String> {
        match self {
            Self::S3 => _ = host_label(settings, &S3_REGION)?,
            Self::Azure => _ = host_label(settings, &AZURE_ACCOUNT)?,
            Self::Gcs => {}
        }
        Ok(self.endpoint(settings))
    }

    /// Whether the server's own identity may stand in for missing credentials.
    fn check_ambient(self, settings: &Settings, host: &HostPolicy) -> Result<()> {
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

/// `Guarded` does the retrying.
fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

fn credential_error(error: object_store::Error) -> Error {
    Error::new(ErrorKind::Unauthenticated, format!("cannot get credentials: {error}"))
}

#[derive(Debug, Default)]
pub struct ListedBucket {
    pub name: String,
    pub region: String,
    pub properties: Properties,
    /// 0 if unknown, here and in [`Object`].
    pub created_millis: i64,
    pub updated_millis: i64,
}

#[derive(Debug, Default)]
pub struct Object {
    /// From the top of the bucket.
    pub key: String,
    /// A common prefix, a marker whose key ends in a slash, or a real folder in Azure.
    pub is_folder: bool,
    pub size: u64,
    pub updated_millis: i64,
}

impl Object {
    fn folder(key: String) -> Self {
        Self { key, is_folder: true, ..Self::default() }
    }

    fn stored(key: String, size: u64, updated_millis: i64) -> Self {
        Self { is_folder: key.ends_with('/'), key, size, updated_millis }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    OneLevel,
    All,
}

impl Depth {
    fn delimiter(self) -> &'static str {
        if self == Self::OneLevel { "/" } else { "" }
    }
}

#[async_trait]
pub trait Service: Send + Sync {
    /// Empty, except in Azure.
    fn account(&self) -> &str {
        ""
    }

    /// A server may ignore `prefix`.
    async fn list_buckets(&self, prefix: &str, page: &PageRequest) -> Result<Page<ListedBucket>>;

    async fn list_objects(
        &self,
        bucket: &str,
        prefix: &str,
        depth: Depth,
        page: &PageRequest,
    ) -> Result<Page<Object>>;

    /// Takes 1 to [`LARGEST_PAGE`] keys. One that is already gone is no error.
    async fn delete_objects(&self, bucket: &str, keys: &[String]) -> Result<()>;
}

/// For the clouds that take one request for each object.
async fn finish_deletes(deletes: Vec<BoxFuture<'_, Result<()>>>) -> Result<()> {
    let mut waiting = deletes.into_iter();
    let mut running: FuturesUnordered<_> = waiting.by_ref().take(DELETES_AT_ONCE).collect();
    while let Some(result) = running.next().await {
        ignore_missing(result)?;
        running.extend(waiting.next());
    }
    Ok(())
}

pub fn ignore_missing(result: Result<()>) -> Result<()> {
    result.or_else(|error| if error.kind == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use tarn_connector::Provider;

    use super::*;

    fn settings(provider: &Provider, pairs: &[(&str, &str)]) -> Settings {
        let properties = pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Settings::resolve(provider, &properties).unwrap()
    }

    #[test]
    fn ambient_credentials_need_the_operators_word() {
        let (off, on) = (HostPolicy::default(), HostPolicy::new(None, &[], true).unwrap());
        let settings = settings(&crate::FILESET, &[]);
        for cloud in Cloud::ALL {
            assert_eq!(cloud.check_ambient(&settings, &off).unwrap_err().kind, ErrorKind::Config);
            assert!(cloud.check_ambient(&settings, &on).is_ok());
        }
    }

    #[test]
    fn an_ambient_token_never_goes_to_an_endpoint_of_the_users_choice() {
        let on = HostPolicy::new(None, &[], true).unwrap();
        for cloud in [Cloud::Gcs, Cloud::Azure] {
            let settings = settings(&crate::FILESET, &[(cloud.endpoint_setting().key, "http://127.0.0.1:1")]);
            assert!(cloud.check_ambient(&settings, &on).unwrap_err().message.contains("never sent"));
        }
    }

    #[test]
    fn a_region_or_account_cannot_choose_the_host() {
        for (cloud, key) in [(Cloud::S3, S3_REGION.key), (Cloud::Azure, AZURE_ACCOUNT.key)] {
            let settings = settings(&crate::FILESET, &[(key, "localhost/")]);
            assert!(cloud.checked_endpoint(&settings).unwrap_err().message.contains(key));
        }
    }
}
