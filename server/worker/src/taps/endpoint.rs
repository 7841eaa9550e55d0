//! Asking a tap's endpoint for its records.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use reqwest::{Client, Method, Response, StatusCode, header};
use serde_json::json;
use tarn_connector::describe_causes;
use tarn_proto::Properties;
use tarn_worker_api::{FailureKind, Fetcher};
use tokio::{sync::mpsc, task::spawn_blocking, time::timeout};
use url::Url;

use super::{fetch::Harvest, records::Records, reply};
use crate::{
    Error, Result,
    storage::http::{CheckedClient, check_host},
};

const TOKEN_KEY: &str = "endpoint_token";
const MOST_REDIRECTS: usize = 5;
const CHUNKS_AHEAD: usize = 16;
const LONGEST_QUOTE: usize = 500;

struct Asking {
    client: Client,
    endpoint: Url,
    token: Option<String>,
    /// The body of a POST.
    context: String,
}

fn failed(message: String) -> Error {
    Error::new(FailureKind::Endpoint, message)
}

fn broken(what: &str, error: reqwest::Error) -> Error {
    // The URL may be signed.
    failed(format!("{what}: {}", describe_causes(&error.without_url())))
}

/// No other key of the secret leaves the worker.
fn token_in(secrets: &BTreeMap<String, String>) -> Result<Option<String>> {
    match secrets.iter().find(|(key, value)| key.eq_ignore_ascii_case(TOKEN_KEY) && !value.trim().is_empty())
    {
        Some((_, token)) => Ok(Some(token.trim().to_owned())),
        None if secrets.is_empty() => Ok(None),
        None => {
            Err(Error::invalid(format!("the secret of a tap with an endpoint must have the key {TOKEN_KEY}")))
        }
    }
}

fn check_url(url: &Url) -> Result<()> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::invalid("an endpoint, and where it redirects to, must be an http or https URL"));
    }
    check_host(url).map_err(|error| Error::invalid(error.message))
}

pub async fn harvest(fetcher: Fetcher, limit: Option<u64>, records: Records) -> Result<Harvest> {
    let seconds = fetcher.script.as_ref().map_or(0, |script| script.timeout_seconds);
    let late =
        || Error::new(FailureKind::TimedOut, format!("the endpoint passed its time limit of {seconds} s"));
    let work = async move { read(ask(fetcher, limit).await?, records).await };
    timeout(Duration::from_secs(seconds.into()), work).await.map_err(|_| late())?
}

async fn ask(fetcher: Fetcher, limit: Option<u64>) -> Result<Response> {
    let Fetcher { script, endpoint, secrets, parameters, state, .. } = fetcher;
    let endpoint =
        Url::parse(&endpoint).map_err(|error| Error::invalid(format!("the endpoint is no URL: {error}")))?;
    // The state goes back as it came, with every digit.
    let context = format!(
        r#"{{"tap":{},"params":{},"state":{},"testLimit":{}}}"#,
        json!(script.unwrap_or_default().name),
        json!(parameters),
        state.as_deref().unwrap_or("null"),
        json!(limit)
    );
    let client = CheckedClient::builder(&Properties::new())?.build();
    let client = client.map_err(|error| Error::internal(describe_causes(&error)))?;
    let asking = Asking { client, endpoint, token: token_in(&secrets)?, context };

    let mut response = asking.follow(Method::POST, asking.endpoint.clone()).await?;
    // Such as a file, or an API that knows nothing of taps.
    if matches!(response.status().as_u16(), 404 | 405 | 501) {
        let mut url = asking.endpoint.clone();
        if !parameters.is_empty() {
            url.query_pairs_mut().extend_pairs(&parameters);
        }
        let second = asking.follow(Method::GET, url).await?;
        if !matches!(second.status().as_u16(), 405 | 501) {
            response = second;
        }
    }
    if response.status().is_success() { Ok(response) } else { Err(refusal(response).await) }
}

impl Asking {
    async fn follow(&self, mut method: Method, mut url: Url) -> Result<Response> {
        let mut token = self.token.as_deref();
        for _ in 0..=MOST_REDIRECTS {
            check_url(&url)?;
            // For good, so that another host cannot send it back to a path of its choosing.
            if url.origin() != self.endpoint.origin() {
                token = None;
            }
            let mut request = self.client.request(method.clone(), url.clone());
            request = request.header(header::ACCEPT, "application/json, application/x-ndjson, */*;q=0.1");
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            if method == Method::POST {
                request = request.header(header::CONTENT_TYPE, "application/json").body(self.context.clone());
            }
            let response =
                request.send().await.map_err(|error| broken("cannot reach the endpoint", error))?;
            let location =
                response.headers().get(header::LOCATION).and_then(|it| url.join(it.to_str().ok()?).ok());
            let Some(next) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            if response.status() == StatusCode::SEE_OTHER {
                method = Method::GET;
            }
            url = next;
        }
        Err(failed(format!("the endpoint redirects more than {MOST_REDIRECTS} times")))
    }
}

async fn refusal(mut response: Response) -> Error {
    let (status, mut said) = (response.status(), Vec::new());
    while said.len() < LONGEST_QUOTE {
        let Ok(Some(chunk)) = response.chunk().await else { break };
        said.extend_from_slice(&chunk);
    }
    said.truncate(LONGEST_QUOTE);
    let said = String::from_utf8_lossy(&said);
    let said = said.trim_end_matches(char::REPLACEMENT_CHARACTER).trim();
    failed(format!("the endpoint answered {status}{}{said}", if said.is_empty() { "" } else { ": " }))
}

async fn read(mut response: Response, records: Records) -> Result<Harvest> {
    let media_type =
        response.headers().get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_lines = ["ndjson", "jsonl", "json-lines"].into_iter().any(|word| media_type.contains(word));
    let (sender, mut chunks) = mpsc::channel::<Bytes>(CHUNKS_AHEAD);
    let reading = spawn_blocking(move || {
        reply::read(std::iter::from_fn(move || chunks.blocking_recv()), is_lines, records)
    });
    loop {
        let chunk = tokio::select! {
            chunk = response.chunk() => chunk.map_err(|error| broken("the endpoint's reply broke off", error))?,
            // A test has enough, or a record is refused.
            () = sender.closed() => None,
        };
        let Some(chunk) = chunk else { break };
        _ = sender.send(chunk).await;
    }
    drop(sender);
    reading.await?
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the check itself: nothing is sent.
    #[test]
    fn neither_a_link_local_address_nor_a_file_is_an_endpoint() {
        let is_allowed = |url: &str| check_url(&Url::parse(url).unwrap()).is_ok();
        assert!(!is_allowed("http://169.254.0.7/rows") && !is_allowed("https://[fe80::1]/"));
        assert!(!is_allowed("file:///rows.json") && is_allowed("http://127.0.0.1:9000/rows"));
    }
}
