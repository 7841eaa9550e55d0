//! The few calls that Tarn makes to each cloud.
//!
//! `object_store` finds credentials and signs, but `tarn_http` sends. That keeps Tarn's rules on
//! addresses, redirects and TLS, and reaches keys that an `object_store` path cannot spell.

mod azure;
mod gcs;
mod s3;
mod services;
mod wire;

use std::sync::Arc;

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use object_store::RetryConfig;
pub use services::Services;
pub use tarn_connector::cloud::Cloud;
use tarn_connector::{Error, ErrorKind, HostPolicy, Page, PageRequest, Result, Settings, async_trait};
use tarn_proto::Properties;

/// The most that every cloud lists, and that S3 deletes, in one request.
pub const LARGEST_PAGE: usize = 1000;
const DELETES_AT_ONCE: usize = 16;
/// A store is built only for its credentials, but insists on a bucket.
const ANY_BUCKET: &str = "unused";

/// Contacts nothing.
pub fn connect(cloud: Cloud, settings: &Settings, host: &HostPolicy) -> Result<Arc<dyn Service>> {
    cloud.check_credentials(settings, host)?;
    let endpoint = tarn_http::endpoint_of(&tarn_http::base_url(&cloud.checked_endpoint(settings)?)?);
    let service: Arc<dyn Service> = match cloud {
        Cloud::S3 => Arc::new(s3::S3::new(settings, endpoint)?),
        Cloud::Gcs => Arc::new(gcs::Gcs::new(settings, host, endpoint)?),
        Cloud::Azure => Arc::new(azure::Azure::new(settings, endpoint)?),
    };
    Ok(service)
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

    /// No part of the key is `.` or `..`.
    async fn read_object(&self, bucket: &str, key: &str) -> Result<Vec<u8>>;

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
    use crate::settings::{AZURE_ACCOUNT, S3_REGION};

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
