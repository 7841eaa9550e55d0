//! Google Cloud Storage, through its JSON API.

use std::{path::Path, sync::Arc};

use futures::FutureExt;
use object_store::{
    StaticCredentialProvider,
    gcp::{GcpCredential, GcpCredentialProvider, GoogleCloudStorageBuilder},
};
use serde::Deserialize;
use tarn_connector::{
    Error, ErrorKind, HostPolicy, Page, PageRequest, Result, Settings, async_trait, cloud::read_key_file,
};
use tarn_http::{Auth, HttpClient, Method, Reply};
use tarn_proto::Properties;

use super::{
    ANY_BUCKET, Depth, ListedBucket, Object, Service, credential_error, finish_deletes, no_retries, wire,
};
use crate::settings::*;

pub struct Gcs {
    client: HttpClient,
    buckets_url: String,
    project: String,
    credentials: GcpCredentialProvider,
}

impl Gcs {
    pub fn new(settings: &Settings, host: &HostPolicy, endpoint: String) -> Result<Self> {
        Ok(Self {
            client: HttpClient::new(settings, Auth::None)?,
            buckets_url: format!("{}/storage/v1/b", endpoint.trim_end_matches("/storage/v1")),
            project: settings.text(&GCS_PROJECT).trim().into(),
            credentials: credentials(settings, host)?,
        })
    }

    async fn send(&self, method: Method, url: String) -> Result<Reply> {
        let credential = self.credentials.get_credential().await.map_err(credential_error)?;
        let reply =
            self.client.send(self.client.request(method, &url).bearer_auth(&credential.bearer)).await?;
        if reply.is_success() { Ok(reply) } else { Err(error_of(&reply)) }
    }

    async fn delete(&self, bucket: &str, key: &str) -> Result<()> {
        let url = format!("{}/{bucket}/o/{}", self.buckets_url, tarn_http::escape(key)?);
        self.send(Method::DELETE, url).await.map(drop)
    }
}

fn credentials(settings: &Settings, host: &HostPolicy) -> Result<GcpCredentialProvider> {
    if let Some(token) = header_value(settings, &GCS_TOKEN)? {
        return Ok(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer: token.into() })));
    }
    let key = match (settings.get(&GCS_KEY), settings.get(&GCS_KEY_FILE)) {
        (Some(key), _) => key.to_owned(),
        (None, Some(path)) => read_key_file(host, Path::new(path))?,
        (None, None) => {
            let ambient =
                GoogleCloudStorageBuilder::from_env().with_bucket_name(ANY_BUCKET).with_retry(no_retries());
            return Ok(ambient.build().map_err(credential_error)?.credentials().clone());
        }
    };
    // The key signs its own tokens, so no URL inside it is ever contacted.
    let store =
        GoogleCloudStorageBuilder::new().with_bucket_name(ANY_BUCKET).with_service_account_key(key).build();
    // The parser's own message could quote the key.
    let store = store.map_err(|_| {
        Error::config(
            "a service account's key must be JSON with client_email, private_key_id and an RSA private_key",
        )
    })?;
    Ok(store.credentials().clone())
}

fn error_of(reply: &Reply) -> Error {
    let Ok(Refusal { error: sent }) = reply.json::<Refusal>() else { return reply.error(None) };
    let mut error = reply.error(Some(sent.message));
    error.kind = match sent.errors.first().map(|cause| cause.reason.as_str()) {
        Some("notFound") => ErrorKind::NotFound,
        Some("rateLimitExceeded" | "userRateLimitExceeded") => ErrorKind::Throttled,
        _ => error.kind,
    };
    error
}

/// An empty listing has nothing but its `kind`.
fn listing<T: for<'a> Deserialize<'a>>(reply: &Reply) -> Result<SentPage<T>> {
    let page: SentPage<T> = reply.json()?;
    if page.kind.starts_with("storage#") {
        Ok(page)
    } else {
        Err(Error::from_source("the reply is not from GCS"))
    }
}

#[async_trait]
impl Service for Gcs {
    async fn list_buckets(&self, prefix: &str, page: &PageRequest) -> Result<Page<ListedBucket>> {
        let url = wire::with_query(
            &self.buckets_url,
            &[
                ("project", self.project.as_str()),
                ("prefix", prefix),
                ("maxResults", &page.size.to_string()),
                ("pageToken", page.token.as_deref().unwrap_or_default()),
            ],
        );
        let sent = listing::<SentBucket>(&self.send(Method::GET, url).await?)?;
        let page =
            Page { items: sent.items.unwrap_or_default(), next: wire::next_token(sent.next_page_token) };
        Ok(page.map(|bucket| ListedBucket {
            name: bucket.name,
            region: bucket.location.to_ascii_lowercase(),
            properties: bucket.labels,
            created_millis: wire::millis(&bucket.time_created),
            updated_millis: wire::millis(&bucket.updated),
        }))
    }

    async fn list_objects(
        &self,
        bucket: &str,
        prefix: &str,
        depth: Depth,
        page: &PageRequest,
    ) -> Result<Page<Object>> {
        let url = wire::with_query(
            &format!("{}/{bucket}/o", self.buckets_url),
            &[
                ("prefix", prefix),
                ("delimiter", depth.delimiter()),
                ("maxResults", &page.size.to_string()),
                ("pageToken", page.token.as_deref().unwrap_or_default()),
            ],
        );
        let sent = listing::<SentObject>(&self.send(Method::GET, url).await?)?;
        let files = sent.items.into_iter().flatten();
        let files =
            files.map(|it| Object::stored(it.name, it.size.parse().unwrap_or(0), wire::millis(&it.updated)));
        let items = sent.prefixes.into_iter().map(Object::folder).chain(files).collect();
        Ok(Page { items, next: wire::next_token(sent.next_page_token) })
    }

    async fn read_object(&self, bucket: &str, key: &str) -> Result<Vec<u8>> {
        let url = format!("{}/{bucket}/o/{}?alt=media", self.buckets_url, tarn_http::escape(key)?);
        Ok(self.send(Method::GET, url).await?.body)
    }

    async fn delete_objects(&self, bucket: &str, keys: &[String]) -> Result<()> {
        let deletes: Vec<_> = keys.iter().map(|key| self.delete(bucket, key).boxed()).collect();
        finish_deletes(deletes).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SentPage<T> {
    kind: String,
    items: Option<Vec<T>>,
    #[serde(default)]
    prefixes: Vec<String>,
    #[serde(default)]
    next_page_token: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SentBucket {
    name: String,
    #[serde(default)]
    location: String,
    #[serde(default)]
    labels: Properties,
    #[serde(default)]
    time_created: String,
    #[serde(default)]
    updated: String,
}

#[derive(Deserialize)]
struct SentObject {
    name: String,
    /// A number, sent as text.
    #[serde(default)]
    size: String,
    #[serde(default)]
    updated: String,
}

#[derive(Deserialize)]
struct Refusal {
    error: SentError,
}

#[derive(Deserialize)]
struct SentError {
    message: String,
    #[serde(default)]
    errors: Vec<Cause>,
}

#[derive(Deserialize)]
struct Cause {
    #[serde(default)]
    reason: String,
}
