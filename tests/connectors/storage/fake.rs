//! One store of keys behind the listing and deleting calls of S3, GCS or Azure.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use aws_lc_rs::hmac;
use axum::{
    Router,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;
use tarn_connector::Provider;
use tarn_test_support::*;

/// `azure-key` in base64.
const AZURE_KEY: &str = "YXp1cmUta2V5";
const RFC_3339: &str = "2026-01-02T03:04:05.000Z";
const HTTP_DATE: &str = "Fri, 02 Jan 2026 03:04:05 GMT";
/// The time above, in seconds.
pub const TIME: i64 = 1_767_323_045;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    S3,
    Gcs,
    Azure,
}

pub const DIALECTS: [Dialect; 3] = [Dialect::S3, Dialect::Gcs, Dialect::Azure];

#[derive(Default)]
pub struct Store {
    /// Every object has three bytes.
    pub buckets: BTreeMap<String, BTreeSet<String>>,
    /// Keys that are real folders, as in an Azure account with a hierarchical namespace.
    pub directories: BTreeSet<String>,
    /// A bucket that is not listed and may not be read, or a key that may not be deleted.
    pub forbidden: String,
    pub ignores_prefix: bool,
    /// The answer to everything.
    pub fault: Option<(u16, &'static str)>,
    /// The authorization header and the query of the last request.
    pub last_request: (String, String),
}

type Shared = Arc<Mutex<Store>>;
type Parameters = BTreeMap<String, String>;
type Answer = (u16, String);

pub struct Fake {
    pub url: String,
    pub store: Shared,
    dialect: Dialect,
}

impl Fake {
    /// It has one empty bucket, `lake`.
    pub async fn start(dialect: Dialect) -> Self {
        let store = Shared::default();
        store.lock().buckets.insert("lake".into(), BTreeSet::new());
        let url = serve(Router::new().fallback(handle).with_state((dialect, store.clone()))).await;
        Self { url, store, dialect }
    }

    pub fn provider(&self) -> &'static Provider {
        match self.dialect {
            Dialect::S3 => &tarn_storage::S3,
            Dialect::Gcs => &tarn_storage::GCS,
            Dialect::Azure => &tarn_storage::AZURE_BLOB,
        }
    }

    /// The last one is the secret.
    pub fn settings(&self) -> Vec<(&str, &str)> {
        let url = self.url.as_str();
        let own = match self.dialect {
            Dialect::S3 => {
                [("s3-endpoint", url), ("s3-access-key-id", "id"), ("s3-secret-access-key", "s3-secret")]
            }
            Dialect::Gcs => [("gcs-endpoint", url), ("gcs-project-id", "shop"), ("gcs-token", "gcs-secret")],
            Dialect::Azure => [
                ("azure-endpoint", url),
                ("azure-storage-account-name", "acme"),
                ("azure-storage-account-key", AZURE_KEY),
            ],
        };
        [("max_retries", "0")].into_iter().chain(own).collect()
    }

    pub fn bucket_url(&self, name: &str) -> String {
        match self.dialect {
            Dialect::S3 => format!("s3://{name}"),
            Dialect::Gcs => format!("gs://{name}"),
            Dialect::Azure => format!("abfss://{name}@acme.dfs.core.windows.net"),
        }
    }

    pub fn put(&self, keys: &[&str]) {
        self.store.lock().buckets.get_mut("lake").unwrap().extend(keys.iter().map(ToString::to_string));
    }

    pub fn keys(&self) -> Vec<String> {
        self.store.lock().buckets["lake"].iter().cloned().collect()
    }
}

async fn handle(
    State((dialect, store)): State<(Dialect, Shared)>,
    Query(query): Query<Parameters>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, String) {
    let call = Call { dialect, query, method, uri, headers, body };
    let (status, body) = call.answer(&mut store.lock());
    (StatusCode::from_u16(status).unwrap(), body)
}

struct Call {
    dialect: Dialect,
    query: Parameters,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
}

impl Call {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    /// One of three words, by dialect.
    fn word(&self, words: [&'static str; 3]) -> &'static str {
        words[self.dialect as usize]
    }

    fn refuse(&self, status: u16, codes: [&'static str; 3]) -> Answer {
        let code = self.word(codes);
        match self.dialect {
            Dialect::Gcs => {
                (status, json!({"error": {"message": "no", "errors": [{"reason": code}]}}).to_string())
            }
            _ => (status, format!("<Error><Code>{code}</Code><Message>no</Message></Error>")),
        }
    }

    fn deny(&self) -> Answer {
        self.refuse(403, ["AccessDenied", "forbidden", "AuthorizationPermissionMismatch"])
    }

    fn shared_key_signature(&self) -> String {
        let (date, version) = (self.header("date"), self.header("x-ms-version"));
        let mut text = format!(
            "{}\n\n\n\n\n\n{date}\n\n\n\n\n\nx-ms-version:{version}\n/acme{}",
            self.method,
            self.uri.path()
        );
        for (name, value) in &self.query {
            text.push_str(&format!("\n{name}:{value}"));
        }
        BASE64_STANDARD.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"azure-key"), text.as_bytes()))
    }

    fn answer(&self, store: &mut Store) -> Answer {
        if self.uri.path() == "/tenant/oauth2/v2.0/token" && self.body.contains("storage.azure.com") {
            return (200, json!({"access_token": "granted", "expires_in": 3600}).to_string());
        }
        let authorization = self.header("authorization");
        store.last_request = (authorization.into(), self.uri.query().unwrap_or_default().into());
        if let Some((status, body)) = store.fault {
            return (status, body.into());
        }
        if authorization
            .strip_prefix("SharedKey acme:")
            .is_some_and(|sent| sent != self.shared_key_signature())
        {
            return self.refuse(403, ["AuthenticationFailed"; 3]);
        }
        let path = self.uri.path().trim_start_matches("/storage/v1/b").trim_start_matches('/');
        let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
        if bucket.is_empty() {
            return self.list_buckets(store);
        } else if bucket == store.forbidden {
            return self.deny();
        } else if !store.buckets.contains_key(bucket) {
            return self.refuse(404, ["NoSuchBucket", "notFound", "ContainerNotFound"]);
        }
        match self.method.as_str() {
            "GET" => self.list_objects(store, bucket),
            "POST" => self.delete_many(store, bucket),
            _ => {
                let key = key.strip_prefix(self.word(["", "o/", ""])).unwrap();
                self.delete(store, bucket, &percent_decode_str(key).decode_utf8().unwrap())
            }
        }
    }

    fn delete(&self, store: &mut Store, bucket: &str, key: &str) -> Answer {
        let keys = store.buckets.get_mut(bucket).unwrap();
        if key == store.forbidden {
            self.deny()
        } else if store.directories.contains(key) && keys.iter().any(|it| it.starts_with(&format!("{key}/")))
        {
            self.refuse(409, ["DirectoryIsNotEmpty"; 3])
        } else if keys.remove(key) {
            (202, String::new())
        } else {
            self.refuse(404, ["NoSuchKey", "notFound", "BlobNotFound"])
        }
    }

    fn delete_many(&self, store: &mut Store, bucket: &str) -> Answer {
        assert!(!self.header("content-md5").is_empty() && self.body.matches("<Key>").count() <= 1000);
        let mut errors = String::new();
        for rest in self.body.split("<Key>").skip(1) {
            let key = quick_xml::escape::unescape(rest.split_once("</Key>").unwrap().0).unwrap();
            errors.push_str(&self.delete(store, bucket, &key).1);
        }
        (200, format!("<DeleteResult>{errors}</DeleteResult>"))
    }

    /// Returns the page, and the token for the next.
    fn page(&self, names: BTreeSet<String>) -> (Vec<String>, String) {
        let after = self.parameter(self.word(["continuation-token", "pageToken", "marker"]));
        let after = String::from_utf8(BASE64_STANDARD.decode(after).unwrap()).unwrap();
        let size =
            ["max-keys", "max-buckets", "maxResults", "maxresults"].iter().find_map(|it| self.query.get(*it));
        let size: usize = size.unwrap().parse().unwrap();
        let mut names: Vec<String> = names.into_iter().filter(|name| *name > after).collect();
        let next = if names.len() > size { BASE64_STANDARD.encode(&names[size - 1]) } else { String::new() };
        names.truncate(size);
        (names, next)
    }

    fn list_buckets(&self, store: &Store) -> Answer {
        let is_listed =
            |name: &&String| name.starts_with(self.parameter("prefix")) && **name != store.forbidden;
        let (names, next) = self.page(store.buckets.keys().filter(is_listed).cloned().collect());
        let each = |start: &str, end: String| -> String {
            names.iter().flat_map(|name| [start, "<Name>", name.as_str(), "</Name>", end.as_str()]).collect()
        };
        let body = match self.dialect {
            Dialect::S3 => format!(
                "<ListAllMyBucketsResult><Buckets>{}</Buckets><ContinuationToken>{next}</ContinuationToken>\
                 </ListAllMyBucketsResult>",
                each(
                    "<Bucket>",
                    format!(
                        "<BucketRegion>eu</BucketRegion><CreationDate>{RFC_3339}</CreationDate></Bucket>"
                    )
                )
            ),
            Dialect::Gcs => {
                let item = |name: &String| json!({"name": name, "location": "EU", "timeCreated": RFC_3339, "labels": {"team": "data"}});
                let items: Vec<_> = names.iter().map(item).collect();
                json!({"kind": "storage#buckets", "items": items, "nextPageToken": next}).to_string()
            }
            Dialect::Azure => {
                let facts = format!("<Properties><Last-Modified>{HTTP_DATE}</Last-Modified></Properties>");
                let items = each("<Container>", facts + "<Metadata><team>data</team></Metadata></Container>");
                azure_page(&format!("<Containers>{items}</Containers>"), &next)
            }
        };
        (200, body)
    }

    fn list_objects(&self, store: &Store, bucket: &str) -> Answer {
        let prefix = if store.ignores_prefix { "" } else { self.parameter("prefix") };
        let is_one_level = self.parameter("delimiter") == "/";
        let shown = |key: &String| {
            let rest = key.strip_prefix(prefix)?;
            let end = rest.find('/').filter(|_| is_one_level).map_or(rest.len(), |slash| slash + 1);
            Some(format!("{prefix}{}", &rest[..end]))
        };
        let (names, next) = self.page(store.buckets[bucket].iter().filter_map(shown).collect());
        let is_prefix = |name: &str| is_one_level && name.ends_with('/') && name != prefix;
        if self.dialect == Dialect::Gcs {
            let (prefixes, keys): (Vec<String>, Vec<String>) =
                names.into_iter().partition(|name| is_prefix(name));
            let items: Vec<_> =
                keys.iter().map(|key| json!({"name": key, "size": "3", "updated": RFC_3339})).collect();
            let page = json!({"kind": "storage#objects", "items": items, "prefixes": prefixes, "nextPageToken": next});
            return (200, page.to_string());
        }
        let mut items = String::new();
        for name in &names {
            let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC).to_string();
            let blob_name = if name.contains('\r') {
                format!(r#"<Name Encoded="true">{encoded}</Name>"#)
            } else {
                format!("<Name>{}</Name>", quick_xml::escape::escape(name.as_str()))
            };
            let resource = if store.directories.contains(name) { "directory" } else { "file" };
            items.push_str(&match (self.dialect, is_prefix(name)) {
                (Dialect::S3, true) => format!("<CommonPrefixes><Prefix>{encoded}</Prefix></CommonPrefixes>"),
                (Dialect::S3, false) => {
                    format!("<Contents><Key>{}</Key><Size>3</Size></Contents>", encoded.replace("%20", "+"))
                }
                (_, true) => format!("<BlobPrefix>{blob_name}</BlobPrefix>"),
                (_, false) => format!(
                    "<Blob>{blob_name}<Properties><Content-Length>3</Content-Length>\
                     <ResourceType>{resource}</ResourceType></Properties></Blob>"
                ),
            });
        }
        if self.dialect == Dialect::Azure {
            return (200, azure_page(&format!("<Blobs>{items}</Blobs>"), &next));
        }
        let body = format!(
            "<ListBucketResult><IsTruncated>{}</IsTruncated><NextContinuationToken>{next}</NextContinuationToken>\
             {items}<EncodingType>url</EncodingType></ListBucketResult>",
            !next.is_empty()
        );
        (200, body)
    }
}

/// Azure starts its XML with a byte order mark.
fn azure_page(items: &str, next: &str) -> String {
    format!(
        "\u{feff}<?xml version=\"1.0\"?><EnumerationResults>{items}<NextMarker>{next}</NextMarker></EnumerationResults>"
    )
}
