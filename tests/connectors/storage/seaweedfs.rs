//! A real S3 server, with boto3 as the other client.

use tarn_connector::{Connector, ErrorKind};
use tarn_storage::S3;
use tarn_test_support::*;

use super::{Catalog, all_buckets, failure};

struct Server {
    endpoint: String,
    key_id: String,
    secret: String,
}

impl Server {
    fn shared() -> Self {
        let server = RealServer::shared("seaweedfs");
        Self {
            endpoint: server.get("s3_endpoint"),
            key_id: server.get("access_key"),
            secret: server.get("secret_key"),
        }
    }

    fn settings(&self) -> [(&str, &str); 3] {
        [
            ("s3-endpoint", self.endpoint.as_str()),
            ("s3-access-key-id", self.key_id.as_str()),
            ("s3-secret-access-key", self.secret.as_str()),
        ]
    }

    /// Makes the bucket if need be, writes the keys, and returns all that it then holds.
    fn put(&self, bucket: &str, keys: &[&str]) -> Vec<String> {
        let mut arguments = vec![self.endpoint.as_str(), self.key_id.as_str(), self.secret.as_str(), bucket];
        arguments.extend_from_slice(keys);
        serde_json::from_str(&python("storage_s3.py", &arguments)).unwrap()
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tarn_lists_and_deletes_what_boto3_wrote() {
    let server = Server::shared();
    server.put("storage-files", &["raw/logs2/keep", "theirs/keep"]);
    let catalog = Catalog::new("s3a://storage-files", &server.settings()).await;
    catalog.source.test(Some(&catalog.schema.catalog)).await.unwrap();
    assert_eq!(catalog.managed("logs").await, "s3a://storage-files/raw/logs");
    catalog.create("theirs", "s3://storage-files/theirs/", true).await.unwrap();

    server.put("storage-files", &["raw/logs/a b+%41&é", "raw/logs/day 1/x", "raw/logs/empty/", "raw/logs/z"]);
    assert_eq!(catalog.files("logs", "").await.unwrap(), ["a b+%41&é:3", "day 1/", "empty/", "z:3"]);
    assert_eq!(catalog.files("logs", "day 1").await.unwrap(), ["day 1/x:3"]);
    assert_eq!(catalog.files("theirs", "").await.unwrap(), ["keep:3"]);

    catalog.source.drop_schema(&catalog.schema, true).await.unwrap();
    assert_eq!(server.put("storage-files", &[]), ["raw/logs2/keep", "theirs/keep"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn buckets_are_paged_although_the_server_sends_them_all() {
    let server = Server::shared();
    let names = ["storage-listed-a", "storage-listed-b", "storage-listed-c"];
    for name in names {
        server.put(name, &[]);
    }
    let source = connect(&S3, &server.settings());
    let mut buckets = all_buckets(&source).await;
    buckets.retain(|bucket| bucket.short_name.starts_with("s3://storage-listed-"));
    let urls: Vec<String> = buckets.iter().map(|bucket| bucket.short_name.clone()).collect();
    assert_eq!(urls, names.map(|name| format!("s3://{name}")));
    assert!(source.get_root(&urls[2]).await.unwrap().create_time.is_some());
    assert_eq!(failure(source.get_root("s3://storage-listed").await), ErrorKind::NotFound);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_wrong_secret_is_unauthenticated() {
    let server = Server { secret: "not-the-secret".into(), ..Server::shared() };
    assert_eq!(failure(connect(&S3, &server.settings()).test(None).await), ErrorKind::Unauthenticated);
}
