//! Webhooks. Addresses that are refused, and the lengths of waits, are tested beside the code.

mod delivery;
mod editing;
mod owners;
mod receiver;
mod recovery;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use tarn_test_support::Tarn;

use crate::eventually;

const KEY: &str = "a-dummy-key-that-signs-webhooks";

fn secret_of(key: &str) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(key))
}

/// `more` is further flags, each after a space.
async fn create(tarn: &Tarn, name: &str, url: &str, more: &str) -> Value {
    tarn.json(&format!("webhook create {name} --endpoint {url} --secret {}{more}", secret_of(KEY))).await
}

/// One change each.
async fn add_catalogs(tarn: &Tarn, names: &[&str]) {
    for name in names {
        tarn.run(&format!("catalog create {name} --type model")).await.exits(0);
    }
}

async fn status(tarn: &Tarn, name: &str) -> Value {
    tarn.json(&format!("webhook get {name}")).await["status"].clone()
}

async fn caught_up(tarn: &Tarn, name: &str) -> Value {
    eventually("the webhook has caught up", async || status(tarn, name).await["behind"] == false).await;
    status(tarn, name).await
}

async fn failed(tarn: &Tarn, name: &str, times: u64) -> Value {
    let has_failed = async || status(tarn, name).await["failure_count"].as_u64().unwrap() >= times;
    eventually("the webhook has failed", has_failed).await;
    status(tarn, name).await
}
