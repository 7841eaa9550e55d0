//! Changing the master key.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{referring_to, unity_wanting};
use crate::{server::failed_start, setup};

/// More than are resealed at once.
const MANY: usize = 120;

fn key(byte: u8) -> String {
    BASE64_STANDARD.encode([byte; 32])
}

/// Reads something of each kind that is encrypted. The source answers only to the right token.
async fn contents(tarn: &Tarn) -> Vec<Value> {
    let mut contents = Vec::new();
    for line in [
        "metalake list",
        "secret list",
        "schema list shop",
        "schema list ml",
        "schema list more",
        "model-version list ml.prod.churn",
    ] {
        contents.push(tarn.json(line).await);
    }
    contents.push(tarn.json("webhook get hook").await["etag"].clone());
    contents
}

#[tokio::test]
async fn a_new_key_takes_over_all_that_is_encrypted_and_shuts_out_the_old_one() {
    let (setup, unity) = (setup().await, unity_wanting("dummy").await);
    let (old, new, stranger) = (key(1), key(2), key(3));
    let mut first = setup.start(&["--master-key", &old]).await;
    for line in [
        "secret create uc -p token=dummy".to_owned(),
        format!("catalog create shop {}", referring_to(&unity)),
        format!("webhook create hook --paused --endpoint {} --secret whsec_{stranger}", unity.url()),
        "catalog create ml --type model".to_owned(),
        "schema create ml.prod".to_owned(),
        "asset create ml.prod.churn --kind model".to_owned(),
        "model-version create ml.prod.churn --uri s3://models/1".to_owned(),
        "catalog create more --type model".to_owned(),
    ] {
        first.json(&line).await;
    }
    for number in 0..MANY {
        let name = format!("n{number}");
        let secret =
            json!({"parent": "metalakes/default", "secret_id": name, "secret": {"properties": {"k": "v"}}});
        first.call("SecretService/CreateSecret", secret).await.unwrap();
        let schema = json!({"parent": "metalakes/default/catalogs/more", "schema": {"path": [name]}});
        first.call("SchemaService/CreateSchema", schema).await.unwrap();
    }
    let (ann, before) = (first.user("ann").await, contents(&first).await);

    for (previous, complaint) in
        [(stranger.as_str(), "another master key"), ("short", "--previous-master-key")]
    {
        let refused =
            failed_start(setup.serve(&["--master-key", &new, "--previous-master-key", previous])).await;
        refused.exits(2).saying(complaint);
    }
    assert_eq!(contents(&first).await, before);

    let both = ["--master-key", &new, "--previous-master-key", &old];
    let second = setup.start(&both).await;
    assert_eq!(contents(&second).await, before);
    ann.on(&second).json("catalog list").await;

    for line in ["secret list", "secret create late -p k=dummy", "metalake create late"] {
        first.run(line).await.exits(1).saying("master key has been changed");
    }
    assert_eq!(first.http.get(format!("{}/readyz", first.url)).send().await.unwrap().status(), 503);
    first.stop().await;
    failed_start(setup.serve(&["--master-key", &old])).await.exits(2).saying("another master key");

    for flags in [&both[..], &both[..2]] {
        assert_eq!(contents(&setup.start(flags).await).await, before);
    }
    assert!(!second.log().contains(&old) && !second.log().contains(&new), "the log holds a key");
}
