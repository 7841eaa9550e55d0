//! Builds the store of one bucket, with exactly the credentials that the server gave.

use std::{sync::Arc, time::Duration};

use object_store::{
    ObjectStore, RetryConfig, StaticCredentialProvider,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    azure::{AzureConfigKey, MicrosoftAzure, MicrosoftAzureBuilder},
    gcp::{GcpCredential, GoogleCloudStorage, GoogleCloudStorageBuilder, GoogleConfigKey},
};
use tarn_connector::cloud::{
    Cloud,
    location::BucketName,
    options::{AMBIENT, BEARER_TOKEN, OWN_PREFIX, have_credentials},
};
use tarn_proto::Properties;

use super::{http::CheckedClient, misconfigured};
use crate::error::Result;

/// Contacts nothing.
pub fn connect(bucket: &BucketName, options: &Properties) -> Result<Arc<dyn ObjectStore>> {
    let is_ambient = !have_credentials(bucket.cloud, options);
    if is_ambient && !options.contains_key(AMBIENT) {
        return Err(misconfigured(format!("there are no credentials for {}", bucket.url())));
    }
    let plan = Plan { bucket, options, is_ambient, client: CheckedClient::new(options)? };
    let store: Arc<dyn ObjectStore> = match bucket.cloud {
        Cloud::S3 => Arc::new(plan.s3()?),
        Cloud::Gcs => Arc::new(plan.gcs()?),
        Cloud::Azure => Arc::new(plan.azure()?),
    };
    Ok(store)
}

/// Someone is waiting, so storage that is down is reported soon.
fn retries() -> RetryConfig {
    RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() }
}

/// Ambient credentials come from a second store, which alone reads the environment and may ask a
/// metadata service.
struct Plan<'a> {
    bucket: &'a BucketName,
    options: &'a Properties,
    is_ambient: bool,
    client: CheckedClient,
}

impl Plan<'_> {
    fn library_options(&self) -> impl Iterator<Item = (&String, &String)> {
        self.options.iter().filter(|(key, _)| !key.starts_with(OWN_PREFIX))
    }

    fn s3(self) -> Result<AmazonS3> {
        let name = &self.bucket.name;
        let mut builder = AmazonS3Builder::new().with_bucket_name(name);
        for (key, value) in self.library_options() {
            builder = builder.with_config(key.parse::<AmazonS3ConfigKey>()?, value);
        }
        if self.is_ambient {
            let ambient = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retries()).build()?;
            builder = builder.with_credentials(ambient.credentials().clone());
        }
        Ok(builder.with_retry(retries()).with_http_connector(self.client).build()?)
    }

    fn gcs(self) -> Result<GoogleCloudStorage> {
        let name = &self.bucket.name;
        let mut builder = GoogleCloudStorageBuilder::new().with_bucket_name(name);
        for (key, value) in self.library_options() {
            builder = builder.with_config(key.parse::<GoogleConfigKey>()?, value);
        }
        if let Some(token) = self.options.get(BEARER_TOKEN) {
            let token = StaticCredentialProvider::new(GcpCredential { bearer: token.clone() });
            builder = builder.with_credentials(Arc::new(token));
        } else if self.is_ambient {
            let ambient =
                GoogleCloudStorageBuilder::from_env().with_bucket_name(name).with_retry(retries()).build()?;
            builder = builder.with_credentials(ambient.credentials().clone());
        }
        // The parser's own message could quote the key.
        builder.with_retry(retries()).with_http_connector(self.client).build().map_err(|_| {
            misconfigured(
                "a service account's key must be JSON with client_email, private_key_id and an RSA private_key",
            )
        })
    }

    fn azure(self) -> Result<MicrosoftAzure> {
        let BucketName { account, name, .. } = self.bucket;
        let mut builder = MicrosoftAzureBuilder::new().with_account(account).with_container_name(name);
        for (key, value) in self.library_options() {
            builder = builder.with_config(key.parse::<AzureConfigKey>()?, value);
        }
        if self.is_ambient {
            let ambient = MicrosoftAzureBuilder::from_env().with_account(account).with_container_name(name);
            builder = builder.with_credentials(ambient.with_retry(retries()).build()?.credentials().clone());
        }
        Ok(builder.with_retry(retries()).with_http_connector(self.client).build()?)
    }
}
