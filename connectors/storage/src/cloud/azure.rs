//! Azure's blob service, which also serves accounts with a hierarchical namespace (ADLS Gen2).

use std::sync::Arc;

use futures::FutureExt;
use http::HeaderValue;
use object_store::{
    StaticCredentialProvider,
    azure::{
        AzureAccessKey, AzureAuthorizer, AzureCredential, AzureCredentialProvider, MicrosoftAzureBuilder,
        split_sas,
    },
};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result, Settings, async_trait};
use tarn_http::{Auth, ClientCredentials, HttpClient, Method, Reply};
use tarn_proto::Properties;

use super::{
    ANY_BUCKET, Depth, ListedBucket, Object, Service, credential_error, finish_deletes, no_retries, wire,
};
use crate::settings::*;

/// The version that the signer asks for too.
const API_VERSION: &str = "2023-11-03";
const SCOPE: &str = "https://storage.azure.com/.default";

pub struct Azure {
    client: HttpClient,
    endpoint: String,
    account: String,
    /// Unset for a service principal, whose token the client adds.
    credentials: Option<AzureCredentialProvider>,
}

impl Azure {
    pub fn new(settings: &Settings, endpoint: String) -> Result<Self> {
        let account = settings.text(&AZURE_ACCOUNT).trim().to_ascii_lowercase();
        let (auth, credentials) = match settings.get(&AZURE_CLIENT_SECRET) {
            Some(secret) => (service_principal(settings, secret)?, None),
            None => (Auth::None, Some(credentials(settings, &account)?)),
        };
        Ok(Self { client: HttpClient::new(settings, auth)?, endpoint, account, credentials })
    }

    async fn send(&self, method: Method, url: String) -> Result<Reply> {
        let is_delete = method == Method::DELETE;
        let mut request = wire::request(method, &url, String::new())?;
        request.headers_mut().insert("x-ms-version", HeaderValue::from_static(API_VERSION));
        if let Some(credentials) = &self.credentials {
            let credential = credentials.get_credential().await.map_err(credential_error)?;
            AzureAuthorizer::new(&credential, &self.account)
                .try_authorize(&mut request)
                .map_err(credential_error)?;
        }
        wire::send_xml(&self.client, request, if is_delete { kind_of_delete } else { kind_of }).await
    }

    fn blob_url(&self, container: &str, key: &str) -> String {
        format!("{}/{container}/{}", self.endpoint, wire::encode_key(key))
    }

    async fn delete(&self, container: &str, key: &str) -> Result<()> {
        // A URL would resolve these, and so name a blob outside the fileset.
        if key.split(['/', '\\']).any(|part| matches!(part, "." | "..")) {
            return Err(Error::from_source(format!(
                "no URL can name the blob {key:?}, so it cannot be deleted"
            )));
        }
        self.send(Method::DELETE, self.blob_url(container, key)).await.map(drop)
    }
}

fn service_principal(settings: &Settings, secret: &str) -> Result<Auth> {
    let (Some(tenant), Some(client_id)) = (settings.get(&AZURE_TENANT), settings.get(&AZURE_CLIENT_ID))
    else {
        return Err(Error::config(format!(
            "`{}` needs `{}` and `{}`",
            AZURE_CLIENT_SECRET.key, AZURE_TENANT.key, AZURE_CLIENT_ID.key
        )));
    };
    let authority = tarn_http::base_url(settings.text(&AZURE_AUTHORITY))?;
    let token_url = format!("{authority}/{}/oauth2/v2.0/token", tarn_http::escape(tenant.trim())?);
    Ok(Auth::OAuth(ClientCredentials::new(token_url, client_id, secret, SCOPE)))
}

fn credentials(settings: &Settings, account: &str) -> Result<AzureCredentialProvider> {
    let credential = match (settings.get(&AZURE_KEY), settings.get(&AZURE_SAS)) {
        (Some(key), _) => AzureCredential::AccessKey(
            AzureAccessKey::try_new(key.trim())
                .map_err(|_| Error::config(format!("`{}` must be base64 text", AZURE_KEY.key)))?,
        ),
        (None, Some(signature)) => {
            AzureCredential::SASToken(split_sas(signature.trim()).map_err(|_| {
                Error::config(format!("`{}` must be the query of a signed URL", AZURE_SAS.key))
            })?)
        }
        (None, None) => {
            let ambient =
                MicrosoftAzureBuilder::from_env().with_account(account).with_container_name(ANY_BUCKET);
            return Ok(ambient
                .with_retry(no_retries())
                .build()
                .map_err(credential_error)?
                .credentials()
                .clone());
        }
    };
    Ok(Arc::new(StaticCredentialProvider::new(credential)))
}

fn kind_of(code: &str) -> Option<ErrorKind> {
    match code {
        "ContainerNotFound" => Some(ErrorKind::NotFound),
        "AuthenticationFailed" | "InvalidAuthenticationInfo" => Some(ErrorKind::Unauthenticated),
        "ServerBusy" => Some(ErrorKind::Throttled),
        _ => None,
    }
}

fn kind_of_delete(code: &str) -> Option<ErrorKind> {
    if code == "BlobNotFound" { Some(ErrorKind::NotFound) } else { kind_of(code) }
}

#[async_trait]
impl Service for Azure {
    fn account(&self) -> &str {
        &self.account
    }

    async fn list_buckets(&self, prefix: &str, page: &PageRequest) -> Result<Page<ListedBucket>> {
        let url = wire::with_query(
            &format!("{}/", self.endpoint),
            &[
                ("comp", "list"),
                ("include", "metadata"),
                ("prefix", prefix),
                ("maxresults", &page.size.to_string()),
                ("marker", page.token.as_deref().unwrap_or_default()),
            ],
        );
        let sent: ContainerPage = wire::xml(&self.send(Method::GET, url).await?)?;
        let page = Page { items: sent.containers.container, next: wire::next_token(sent.next_marker) };
        Ok(page.map(|container| ListedBucket {
            name: container.name,
            properties: container.metadata,
            updated_millis: wire::millis(&container.properties.last_modified),
            ..ListedBucket::default()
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
            &format!("{}/{bucket}", self.endpoint),
            &[
                ("restype", "container"),
                ("comp", "list"),
                ("prefix", prefix),
                ("delimiter", depth.delimiter()),
                ("maxresults", &page.size.to_string()),
                ("marker", page.token.as_deref().unwrap_or_default()),
            ],
        );
        let sent: BlobPage = wire::xml(&self.send(Method::GET, url).await?)?;
        let folders = sent.blobs.blob_prefix.into_iter().map(|it| Object::folder(it.name.decoded()));
        let files = sent.blobs.blob.into_iter().map(|Blob { name, properties }| {
            if properties.resource_type == "directory" {
                Object::folder(name.decoded())
            } else {
                Object::stored(name.decoded(), properties.size, wire::millis(&properties.last_modified))
            }
        });
        Ok(Page { items: folders.chain(files).collect(), next: wire::next_token(sent.next_marker) })
    }

    async fn read_object(&self, bucket: &str, key: &str) -> Result<Vec<u8>> {
        Ok(self.send(Method::GET, self.blob_url(bucket, key)).await?.body)
    }

    async fn delete_objects(&self, bucket: &str, keys: &[String]) -> Result<()> {
        let deletes: Vec<_> = keys.iter().map(|key| self.delete(bucket, key).boxed()).collect();
        finish_deletes(deletes).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ContainerPage {
    containers: Containers,
    #[serde(default)]
    next_marker: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Containers {
    #[serde(default)]
    container: Vec<Container>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Container {
    name: String,
    #[serde(default)]
    properties: Facts,
    #[serde(default)]
    metadata: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlobPage {
    blobs: Blobs,
    #[serde(default)]
    next_marker: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Blobs {
    blob: Vec<Blob>,
    blob_prefix: Vec<Blob>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blob {
    name: BlobName,
    #[serde(default)]
    properties: Facts,
}

#[derive(Deserialize)]
struct BlobName {
    /// Set for a name with characters that XML cannot hold.
    #[serde(default, rename = "@Encoded")]
    is_encoded: bool,
    #[serde(rename = "$text")]
    text: String,
}

impl BlobName {
    fn decoded(self) -> String {
        if self.is_encoded {
            percent_decode_str(&self.text).decode_utf8_lossy().into_owned()
        } else {
            self.text
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Facts {
    #[serde(rename = "Last-Modified")]
    last_modified: String,
    #[serde(rename = "Content-Length")]
    size: u64,
    #[serde(rename = "ResourceType")]
    resource_type: String,
}
