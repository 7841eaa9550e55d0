//! The server as an operator sees it: starting, stopping, its faces, and what it keeps safe.

mod auth;
mod capacity;
mod command_line;
mod demo;
mod faces;
mod files;
mod grpc;
mod json;
mod lifecycle;
mod monitoring;
mod observing;
mod tls;
mod traces;

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tarn_test_support::{Output, TOKEN, Tarn};
use tokio::net::TcpSocket;

const LIST_METALAKES: &str = "MetalakeService/ListMetalakes";

/// Without a token or a body.
fn post(tarn: &Tarn, method: &str) -> RequestBuilder {
    tarn.http.post(format!("{}/tarn.v1.{method}", tarn.url))
}

/// Without a token.
fn get(tarn: &Tarn, path: &str) -> RequestBuilder {
    tarn.http.get(format!("{}{path}", tarn.url))
}

/// The HTTP status, and the reason if it is an error: `200` or `401 TOKEN_MISSING`.
async fn verdict(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let body: Value = response.json().await.unwrap_or_default();
    let reason = body["error"]["details"][0]["reason"].as_str().unwrap_or_default();
    format!("{status} {reason}").trim_end().to_owned()
}

async fn metrics(tarn: &Tarn) -> String {
    get(tarn, "/metrics").bearer_auth(TOKEN).send().await.unwrap().text().await.unwrap()
}

/// The value of a series, spelled as it is served. One that is not served yet is 0.
async fn metric(tarn: &Tarn, series: &str) -> f64 {
    let all = metrics(tarn).await;
    let value = all.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.map_or(0.0, |value| value.parse().unwrap())
}

#[track_caller]
fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers()[name].to_str().unwrap()
}

/// Runs a server that must refuse to start. One that starts fails the test instead of hanging it.
pub(crate) async fn failed_start(mut command: Command) -> Output {
    let run = move || {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut stdout = String::new();
        _ = BufReader::new(process.stdout.take().unwrap()).read_line(&mut stdout);
        if !stdout.is_empty() {
            _ = process.kill();
        }
        let ended = process.wait_with_output().unwrap();
        let stderr = String::from_utf8(ended.stderr).unwrap();
        Output { status: ended.status.code().unwrap_or(-1), stdout, stderr }
    };
    let output = tokio::task::spawn_blocking(run).await.unwrap();
    assert_eq!(output.stdout, "", "the server started");
    output
}

/// An address that refuses connections. Holding the socket keeps other tests' servers off it.
pub(crate) fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}
