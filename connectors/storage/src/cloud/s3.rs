//! Amazon S3, and servers that speak its API.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use md5::{Digest, Md5};
use object_store::{
    StaticCredentialProvider,
    aws::{AmazonS3Builder, AwsAuthorizer, AwsCredential, AwsCredentialProvider},
    client::HttpRequest,
};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result, Settings, async_trait};
use tarn_http::{Auth, HttpClient, Method, Reply};

use super::{ANY_BUCKET, Depth, ListedBucket, Object, Service, credential_error, no_retries, wire};
use crate::settings::*;

/// Starts the page tokens that Tarn makes for servers that send all their buckets at once.
const AFTER: &str = "tarn-after:";

pub struct S3 {
    client: HttpClient,
    endpoint: String,
    region: String,
    is_path_style: bool,
    credentials: AwsCredentialProvider,
}

impl S3 {
    pub fn new(settings: &Settings, endpoint: String) -> Result<Self> {
        Ok(Self {
            client: HttpClient::new(settings, Auth::None)?,
            endpoint,
            region: settings.text(&S3_REGION).trim().into(),
            is_path_style: settings.flag(&S3_PATH_STYLE),
            credentials: credentials(settings)?,
        })
    }

    fn bucket_url(&self, bucket: &str) -> String {
        if self.is_path_style {
            format!("{}/{bucket}", self.endpoint)
        } else {
            self.endpoint.replacen("://", &format!("://{bucket}."), 1) + "/"
        }
    }

    async fn send(&self, mut request: HttpRequest) -> Result<Reply> {
        let credential = self.credentials.get_credential().await.map_err(credential_error)?;
        AwsAuthorizer::new(&credential, "s3", &self.region)
            .try_authorize(&mut request, None)
            .map_err(credential_error)?;
        wire::send_xml(&self.client, request, kind_of).await
    }

    async fn get(&self, url: String) -> Result<Reply> {
        self.send(wire::request(Method::GET, &url, String::new())?).await
    }
}

fn credentials(settings: &Settings) -> Result<AwsCredentialProvider> {
    match (header_value(settings, &S3_KEY_ID)?, settings.get(&S3_SECRET_KEY)) {
        (Some(key_id), Some(secret)) => Ok(Arc::new(StaticCredentialProvider::new(AwsCredential {
            key_id: key_id.into(),
            secret_key: secret.trim().into(),
            token: header_value(settings, &S3_SESSION_TOKEN)?.map(String::from),
        }))),
        (None, None) => {
            let ambient = AmazonS3Builder::from_env().with_bucket_name(ANY_BUCKET).with_retry(no_retries());
            Ok(ambient.build().map_err(credential_error)?.credentials().clone())
        }
        _ => Err(Error::config(format!("`{}` and `{}` go together", S3_KEY_ID.key, S3_SECRET_KEY.key))),
    }
}

fn kind_of(code: &str) -> Option<ErrorKind> {
    match code {
        "NoSuchBucket" => Some(ErrorKind::NotFound),
        "InvalidAccessKeyId" | "SignatureDoesNotMatch" | "ExpiredToken" | "InvalidToken" => {
            Some(ErrorKind::Unauthenticated)
        }
        "AccessDenied" => Some(ErrorKind::Denied),
        "SlowDown" => Some(ErrorKind::Throttled),
        _ => None,
    }
}

#[async_trait]
impl Service for S3 {
    async fn list_buckets(&self, prefix: &str, page: &PageRequest) -> Result<Page<ListedBucket>> {
        let token = page.token.as_deref().unwrap_or_default();
        let after = token.strip_prefix(AFTER);
        let url = wire::with_query(
            &format!("{}/", self.endpoint),
            &[
                ("continuation-token", if after.is_some() { "" } else { token }),
                ("max-buckets", &page.size.to_string()),
                ("prefix", prefix),
            ],
        );
        let sent: BucketPage = wire::xml(&self.get(url).await?)?;
        let read = |bucket: SentBucket| ListedBucket {
            name: bucket.name,
            region: bucket.bucket_region,
            created_millis: wire::millis(&bucket.creation_date),
            ..ListedBucket::default()
        };
        let items: Vec<ListedBucket> = sent.buckets.bucket.into_iter().map(read).collect();
        let next = wire::next_token(sent.continuation_token);
        if next.is_some() || (after.is_none() && !token.is_empty()) {
            return Ok(Page { items, next });
        }
        let own = PageRequest { token: after.map(String::from), size: page.size };
        let Page { items, next } = Page::of_all(items, &own, |bucket| bucket.name.clone());
        Ok(Page { items, next: next.map(|name| format!("{AFTER}{name}")) })
    }

    async fn list_objects(
        &self,
        bucket: &str,
        prefix: &str,
        depth: Depth,
        page: &PageRequest,
    ) -> Result<Page<Object>> {
        let url = wire::with_query(
            &self.bucket_url(bucket),
            &[
                ("continuation-token", page.token.as_deref().unwrap_or_default()),
                ("delimiter", depth.delimiter()),
                // A key can hold characters that XML cannot.
                ("encoding-type", "url"),
                ("list-type", "2"),
                ("max-keys", &page.size.to_string()),
                ("prefix", prefix),
            ],
        );
        let sent: ObjectPage = wire::xml(&self.get(url).await?)?;
        if sent.is_truncated && sent.next_continuation_token.is_empty() {
            return Err(Error::from_source("the source cut a listing short, and gave no token for the rest"));
        }
        let is_encoded = sent.encoding_type == "url";
        let decode = |key: String| -> String {
            if is_encoded {
                percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned()
            } else {
                key
            }
        };
        let folders = sent.common_prefixes.into_iter().map(|it| Object::folder(decode(it.prefix)));
        let files = sent.contents.into_iter();
        let files = files.map(|it| Object::stored(decode(it.key), it.size, wire::millis(&it.last_modified)));
        let next = sent.is_truncated.then_some(sent.next_continuation_token);
        Ok(Page { items: folders.chain(files).collect(), next })
    }

    async fn read_object(&self, bucket: &str, key: &str) -> Result<Vec<u8>> {
        let url = format!("{}/{}", self.bucket_url(bucket).trim_end_matches('/'), wire::encode_key(key));
        Ok(self.get(url).await?.body)
    }

    async fn delete_objects(&self, bucket: &str, keys: &[String]) -> Result<()> {
        let body = delete_body(keys);
        let checksum = HeaderValue::try_from(BASE64_STANDARD.encode(Md5::digest(body.as_bytes())))
            .map_err(|error| Error::invalid(error.to_string()))?;
        let mut request = wire::request(Method::POST, &format!("{}?delete=", self.bucket_url(bucket)), body)?;
        request.headers_mut().insert("content-md5", checksum);
        request.headers_mut().insert("content-type", HeaderValue::from_static("application/xml"));
        // The status is 200 even if nothing could be deleted.
        let outcome: DeleteOutcome = wire::xml(&self.send(request).await?)?;
        let mut refusals = outcome.error;
        refusals.retain(|refusal| refusal.code != "NoSuchKey");
        refusals.extend(outcome.code.map(|code| wire::Refusal { code, message: outcome.message }));
        match refusals.first() {
            None => Ok(()),
            Some(wire::Refusal { code, message }) => Err(Error::new(
                kind_of(code).unwrap_or(ErrorKind::Source),
                format!("some files could not be deleted: {code}: {message}"),
            )),
        }
    }
}

fn delete_body(keys: &[String]) -> String {
    let mut body =
        String::from(r#"<Delete xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Quiet>true</Quiet>"#);
    for key in keys {
        body.push_str("<Object><Key>");
        for letter in key.chars() {
            // A parser would turn a bare carriage return into a line feed, and so name another key.
            if letter.is_ascii_control() || matches!(letter, '<' | '>' | '&') {
                body.push_str(&format!("&#{};", u32::from(letter)));
            } else {
                body.push(letter);
            }
        }
        body.push_str("</Key></Object>");
    }
    body + "</Delete>"
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BucketPage {
    buckets: SentBuckets,
    #[serde(default)]
    continuation_token: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SentBuckets {
    #[serde(default)]
    bucket: Vec<SentBucket>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SentBucket {
    name: String,
    #[serde(default)]
    creation_date: String,
    #[serde(default)]
    bucket_region: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ObjectPage {
    is_truncated: bool,
    #[serde(default)]
    next_continuation_token: String,
    #[serde(default)]
    encoding_type: String,
    #[serde(default)]
    contents: Vec<SentObject>,
    #[serde(default)]
    common_prefixes: Vec<SentPrefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SentObject {
    key: String,
    #[serde(default)]
    size: u64,
    #[serde(default)]
    last_modified: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SentPrefix {
    prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct DeleteOutcome {
    error: Vec<wire::Refusal>,
    /// Set if the whole reply is an error.
    code: Option<String>,
    message: String,
}
