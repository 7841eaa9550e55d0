//! Enabling a label's taps in order.

mod job;
mod order;
pub mod source;

use serde_json::Value;
use tarn_test_support::Tarn;

/// A tap in the label `market` that fetches from `url`, with a pipeline of the same name.
pub async fn add_tap(tarn: &Tarn, name: &str, url: &str, upstream: &[&str]) {
    tarn.json(&format!("pipeline create {name} --label market")).await;
    let declared: String = upstream.iter().map(|tap| format!(" --depends-on {tap}")).collect();
    tarn.json(&format!("tap create {name} --endpoint {url} --pipeline {name} --label market{declared}"))
        .await;
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}
