//! Serving with `--tls-cert` and `--tls-key`.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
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
