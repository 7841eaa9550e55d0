//! Serving the web console, whether or not this build has one. Its screens are tested in a browser.

mod pages;
mod sign_in;

use reqwest::Response;
use tarn_test_support::Tarn;

/// Without a token.
async fn get(tarn: &Tarn, path: &str) -> Response {
    tarn.http.get(format!("{}{path}", tarn.url)).send().await.unwrap()
}

#[track_caller]
fn header(response: &Response, name: &str) -> String {
    response.headers()[name].to_str().unwrap().to_owned()
}
