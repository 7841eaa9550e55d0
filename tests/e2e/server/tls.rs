//! Serving with `--tls-cert` and `--tls-key`.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};
use tarn_test_support::{Setup, TOKEN};

use super::{LIST_METALAKES, failed_start, verdict};
use crate::setup;

const FLAGS: [&str; 4] = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];

/// Writes `ca.pem`, and a certificate from it for 127.0.0.1, where commands run.
async fn setup_with_certificate() -> Setup {
    let (ca_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let mut ca = CertificateParams::default();
    ca.distinguished_name.push(DnType::CommonName, "Test CA");
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let ca_pem = ca.self_signed(&ca_key).unwrap().pem();
    let leaf = CertificateParams::new(vec!["127.0.0.1".to_owned()]).unwrap();
    let leaf = leaf.signed_by(&key, &Issuer::new(ca, ca_key)).unwrap();

    let setup = setup().await;
    for (name, pem) in [("ca.pem", ca_pem), ("cert.pem", leaf.pem()), ("key.pem", key.serialize_pem())] {
        fs::write(setup.files().join(name), pem).unwrap();
    }
    setup
}

/// As `openssl req -x509` makes one: signed by itself, and marked as a CA's.
fn self_signed(host: &str, last_year: i32, key: &KeyPair) -> String {
    let mut params = CertificateParams::new(vec![host.to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.not_after = date_time_ymd(last_year, 1, 1);
    params.self_signed(key).unwrap().pem()
}

#[tokio::test]
async fn a_self_signed_certificate_is_trusted_as_itself_if_its_name_and_dates_are_right() {
    let plain = crate::start().await;
    for (host, last_year, is_given, complaint) in [
        ("127.0.0.1", 2999, true, None),
        ("127.0.0.1", 2999, false, Some("that very certificate")),
        ("other.example", 2999, true, Some("in the certificate's subjectAltName")),
        ("127.0.0.1", 2001, true, Some("correct the clock")),
    ] {
        let (setup, key) = (setup().await, KeyPair::generate().unwrap());
        let served = self_signed(host, last_year, &key);
        let other = self_signed(host, last_year, &KeyPair::generate().unwrap());
        let trusted = if is_given { &served } else { &other };
        for (name, pem) in [("cert.pem", &served), ("ca.pem", trusted), ("key.pem", &key.serialize_pem())] {
            fs::write(setup.files().join(name), pem).unwrap();
        }
        let tarn = setup.start(&FLAGS).await;
        let listed = tarn.run("metalake list --ca-cert ca.pem").await;
        match complaint {
            Some(complaint) => listed.exits(1).saying(complaint),
            None => listed.exits(0),
        };

        // To a connector, any answer shows that the handshake passed.
        let (url, ca_cert) = (format!("host={}", tarn.url), format!("ca_cert={trusted}"));
        let create = ["catalog", "create", "c", "--provider", "unitycatalog", "-p", &url, "-p", &ca_cert];
        plain.cli(&create).await.exits(0);
        plain.run("schema list c").await.exits(1).saying(complaint.unwrap_or("answered HTTP 401"));
        plain.run("catalog delete c --force").await.exits(0);
    }
}

#[tokio::test]
async fn grpc_and_json_share_the_tls_port() {
    let tarn = setup_with_certificate().await.start(&FLAGS).await;
    assert!(tarn.url.starts_with("https://127.0.0.1:"), "{}", tarn.url);
    assert_eq!(tarn.json("metalake get default --ca-cert ca.pem").await["name"], "metalakes/default");

    let ca = reqwest::Certificate::from_pem(&fs::read(tarn.setup.files().join("ca.pem")).unwrap()).unwrap();
    let https = reqwest::Client::builder().no_proxy().tls_certs_only([ca]).build().unwrap();
    let url = format!("{}/tarn.v1.{LIST_METALAKES}", tarn.url);
    assert_eq!(verdict(https.post(&url).bearer_auth(TOKEN)).await, "200");
    assert_eq!(verdict(https.post(&url)).await, "401 TOKEN_MISSING");
}

#[tokio::test]
async fn a_client_that_trusts_another_ca_or_speaks_plain_http_is_told_what_to_change() {
    let tarn = setup_with_certificate().await.start(&FLAGS).await;
    let other = setup_with_certificate().await;
    let other_ca = other.files().join("ca.pem");
    tarn.cli(&["metalake", "list", "--ca-cert", other_ca.to_str().unwrap()])
        .await
        .exits(1)
        .saying("--ca-cert");

    let plain = tarn.url.replace("https:", "http:");
    tarn.cli(&["metalake", "list", "--url", &plain]).await.exits(1).saying("http or https");
}

#[tokio::test]
async fn half_of_a_tls_setup_is_refused_and_never_served_in_the_clear() {
    let setup = setup_with_certificate().await;
    failed_start(setup.serve(&FLAGS[..2])).await.exits(2).saying("--tls-key");
    for (certificate, key) in [("ca.pem", "key.pem"), ("cert.pem", "missing.pem")] {
        let command = setup.serve(&["--tls-cert", certificate, "--tls-key", key]);
        failed_start(command).await.exits(2).saying("cannot use --tls-cert");
    }
}
