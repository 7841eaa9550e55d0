//! The bucket sources, and the ways to sign in, on fakes.

use aws_lc_rs::{
    encoding::{AsDer, Pkcs8V1Der},
    rsa::{KeyPair, KeySize},
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use tarn_connector::{Connector, ErrorKind, Guarded, PageRequest, Result};
use tarn_proto::{AssetKind, Bucket, Detail};
use tarn_test_support::*;

use super::{
    all_buckets, failure,
    fake::{DIALECTS, Dialect, Fake, TIME},
};

/// Connects with other credentials in place of the fake's own secret.
fn signed_in(fake: &Fake, credentials: &[(&str, &str)]) -> Result<Guarded> {
    let mut settings = fake.settings();
    settings.pop();
    settings.extend_from_slice(credentials);
    try_connect(fake.provider(), &settings)
}

#[tokio::test]
async fn buckets_are_named_as_feeds_edges_name_them() {
    for dialect in DIALECTS {
        let fake = Fake::start(dialect).await;
        fake.store
            .lock()
            .buckets
            .extend(["archive", "lake-2"].map(|name| (name.to_owned(), Default::default())));
        let source = connect(fake.provider(), &fake.settings());
        let buckets = all_buckets(&source).await;
        let names: Vec<String> = buckets.iter().map(|bucket| bucket.short_name.clone()).collect();
        assert_eq!(names, ["archive", "lake", "lake-2"].map(|name| fake.bucket_url(name)));

        let lake = source.get_root(&fake.bucket_url("lake")).await.unwrap();
        assert_eq!((&lake, lake.kind()), (&buckets[1], AssetKind::Bucket));
        assert_eq!(lake.create_time.or(lake.update_time).unwrap().seconds, TIME);
        let region = if dialect == Dialect::Azure { "" } else { "eu" };
        assert_eq!(lake.detail, Some(Detail::Bucket(Bucket { region: region.into() })));
        assert_eq!(lake.properties.contains_key("team"), dialect != Dialect::S3);
    }
}

#[tokio::test]
async fn a_bucket_is_gone_only_when_the_source_says_so() {
    for dialect in DIALECTS {
        let fake = Fake::start(dialect).await;
        let source = connect(fake.provider(), &fake.settings());
        assert_eq!(failure(source.get_root(&fake.bucket_url("lak")).await), ErrorKind::NotFound);

        fake.store.lock().forbidden = "lake".into();
        assert!(all_buckets(&source).await.is_empty());
        assert_eq!(failure(source.get_root(&fake.bucket_url("lake")).await), ErrorKind::Denied);
        let elsewhere = "abfss://lake@other.dfs.core.windows.net";
        assert_eq!(failure(source.get_root(elsewhere).await), ErrorKind::Invalid);
    }
}

#[tokio::test]
async fn a_proxys_answer_is_neither_an_empty_list_nor_a_missing_bucket() {
    for dialect in DIALECTS {
        let fake = Fake::start(dialect).await;
        let source = connect(fake.provider(), &fake.settings());
        for (status, body, kind) in [
            (200, "<html><body>Sign in</body></html>", ErrorKind::Source),
            (200, "{}", ErrorKind::Source),
            (404, "Not Found", ErrorKind::Source),
            (503, "", ErrorKind::Unavailable),
        ] {
            fake.store.lock().fault = Some((status, body));
            assert_eq!(failure(source.list_roots(&PageRequest::first(5)).await), kind, "{dialect:?} {body}");
            assert_eq!(failure(source.get_root(&fake.bucket_url("lake")).await), kind, "{dialect:?} {body}");
        }
    }
}

#[tokio::test]
async fn each_clouds_own_refusals_are_understood() {
    for (dialect, status, body, kind) in [
        (Dialect::S3, 503, "<Error><Code>SlowDown</Code></Error>", ErrorKind::Throttled),
        (Dialect::S3, 400, "<Error><Code>ExpiredToken</Code></Error>", ErrorKind::Unauthenticated),
        (Dialect::S3, 301, "<Error><Code>PermanentRedirect</Code></Error>", ErrorKind::Config),
        (Dialect::Azure, 503, "<Error><Code>ServerBusy</Code></Error>", ErrorKind::Throttled),
        (
            Dialect::Gcs,
            404,
            r#"{"error":{"message":"no project","errors":[{"reason":"notFound"}]}}"#,
            ErrorKind::Config,
        ),
    ] {
        let fake = Fake::start(dialect).await;
        fake.store.lock().fault = Some((status, body));
        assert_eq!(failure(connect(fake.provider(), &fake.settings()).test(None).await), kind, "{body}");
    }
}

#[tokio::test]
async fn missing_or_unusable_credentials_are_refused_before_any_request() {
    for dialect in DIALECTS {
        let error = signed_in(&Fake::start(dialect).await, &[]).err().unwrap();
        assert!(error.message.contains("ambient credentials"), "{error}");
    }
    let unusable: [(Dialect, &[(&str, &str)]); 5] = [
        (Dialect::S3, &[("s3-secret-access-key", "CANARY-7f3"), ("s3-session-token", "CANARY-7f3\nx")]),
        (Dialect::Gcs, &[("gcs-service-account-key", r#"{"disable_oauth": "CANARY-7f3"}"#)]),
        (Dialect::Gcs, &[("gcs-service-account-file", "/not-an-allowed-path/key.json")]),
        (Dialect::Azure, &[("azure-storage-account-key", "CANARY-7f3")]),
        (Dialect::Azure, &[("azure-storage-account-key", "a2V5"), ("azure-sas-token", "sig=CANARY-7f3")]),
    ];
    for (dialect, credentials) in unusable {
        let error = signed_in(&Fake::start(dialect).await, credentials).err().unwrap();
        assert_eq!(error.kind, ErrorKind::Config, "{error}");
        assert!(!error.message.contains("CANARY"), "{error}");
    }
}

#[tokio::test]
async fn azure_takes_a_key_a_signature_or_a_service_principal() {
    let fake = Fake::start(Dialect::Azure).await;
    let wrong_key = signed_in(&fake, &[("azure-storage-account-key", "d3Jvbmc=")]).unwrap();
    assert_eq!(failure(wrong_key.test(None).await), ErrorKind::Unauthenticated);

    signed_in(&fake, &[("azure-sas-token", "?sv=1&sig=a%2Bb%3D")]).unwrap().test(None).await.unwrap();
    let (authorization, query) = fake.store.lock().last_request.clone();
    assert!(authorization.is_empty() && query.ends_with("&sv=1&sig=a%2Bb%3D"), "{query}");

    let principal = [
        ("azure-authority-host", fake.url.as_str()),
        ("azure-tenant-id", "tenant"),
        ("azure-client-id", "client"),
        ("azure-client-secret", "principal-secret"),
    ];
    signed_in(&fake, &principal).unwrap().test(None).await.unwrap();
    assert_eq!(fake.store.lock().last_request.0, "Bearer granted");
}

#[tokio::test]
async fn a_gcs_service_account_signs_its_own_token() {
    let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let der: Pkcs8V1Der<'static> = pair.as_der().unwrap();
    let bytes: &[u8] = der.as_ref();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(bytes)
    );
    let key =
        json!({"client_email": "tarn@shop.test", "private_key_id": "1", "private_key": pem}).to_string();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), &key).unwrap();

    for credentials in [
        ("gcs-service-account-key", key.as_str()),
        ("gcs-service-account-file", file.path().to_str().unwrap()),
    ] {
        let fake = Fake::start(Dialect::Gcs).await;
        signed_in(&fake, &[credentials]).unwrap().test(None).await.unwrap();
        let (authorization, query) = fake.store.lock().last_request.clone();
        let claims = BASE64_URL_SAFE_NO_PAD.decode(authorization.split('.').nth(1).unwrap()).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&claims).unwrap()["iss"], "tarn@shop.test");
        assert!(query.starts_with("project=shop&"), "{query}");
    }
}
