//! One signed POST to a webhook's URL.

use std::time::Duration;

use reqwest::{Response, header};
use serde_json::json;
use tarn_connector::{describe_causes, tls};
use tarn_proto::{Change, MASK, Webhook, time};
use url::Url;

use super::signature::Signer;
use crate::{Error, Result, record::Record, secrets::service};

const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const LONGEST_URL: usize = 4096;
const LONGEST_FAILURE: usize = 500;

/// A reply's body is read only so that its connection can be used again, which is worth this much.
const DRAIN_BYTES: u64 = 16 << 10;
const DRAIN_WITHIN: Duration = Duration::from_millis(200);

/// Why a change was not accepted. It quotes neither the URL nor the reply's body.
#[derive(Clone)]
pub(super) struct Failure {
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(message: &str) -> Self {
        let message = message.chars().filter(|letter| !letter.is_control()).take(LONGEST_FAILURE).collect();
        Self { message, retry_after: None }
    }

    fn of_transport(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::new(&format!("the endpoint did not answer within {ANSWER_WITHIN:?}"));
        }
        Self::new(&format!("cannot reach the endpoint: {}", describe_causes(&error.without_url())))
    }

    fn of_reply(response: &Response) -> Self {
        let status = response.status();
        let remark = if status.is_redirection() { ", a redirect, which is not followed" } else { "" };
        let seconds =
            response.headers().get(header::RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
        Self {
            message: format!("the endpoint answered HTTP {}{remark}", status.as_u16()),
            retry_after: seconds.map(Duration::from_secs),
        }
    }
}

/// Checks an address as a source's is checked. A host name is checked each time that it is looked up.
pub(super) fn checked_url(text: &str) -> Result<Url> {
    let wrong = |problem: String| Error::invalid("webhook.url", problem);
    if text.len() > LONGEST_URL {
        return Err(wrong(format!("the URL may be at most {LONGEST_URL} bytes long")));
    }
    if text.contains(MASK) {
        return Err(wrong(format!("the URL holds the mask {MASK}; give the real value")));
    }
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| wrong("the URL must be a valid one that starts with http:// or https://".into()))?;
    tarn_http::base_url(url.as_str()).map_err(|error| wrong(error.message))?;
    Ok(url)
}

pub(super) fn tls_config(ca_cert: &str) -> Result<tls::ClientConfig> {
    service::tls_config(ca_cert).map_err(|error| error.within("webhook"))
}

pub(super) struct Endpoint {
    http: reqwest::Client,
    url: Url,
    signer: Signer,
}

impl Endpoint {
    pub fn of(webhook: &Record<Webhook>) -> Result<Self> {
        let http = tarn_http::checked_client(tls_config(&webhook.body.ca_cert)?)
            .timeout(ANSWER_WITHIN)
            .build()
            .map_err(|error| Error::internal(describe_causes(&error)))?;
        Ok(Self { http, url: checked_url(&webhook.body.url)?, signer: Signer::new(&webhook.body.secret)? })
    }

    /// `id` is the same in every attempt, and the time that is signed is this attempt's.
    pub async fn post(&self, id: &str, body: String) -> Result<(), Failure> {
        let seconds = time::now().seconds;
        let request = self
            .http
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds.to_string())
            .header("webhook-signature", self.signer.sign(id, seconds, &body));
        let response = request.body(body).send().await.map_err(Failure::of_transport)?;
        if !response.status().is_success() {
            return Err(Failure::of_reply(&response));
        }
        if response.content_length().is_some_and(|length| length <= DRAIN_BYTES) {
            _ = tokio::time::timeout(DRAIN_WITHIN, response.bytes()).await;
        }
        Ok(())
    }
}

/// `data` is the change as the JSON API shows it.
pub(super) fn payload(metalake: &str, change: &Change) -> String {
    let change_type = change.r#type().as_str_name();
    let verb = change_type.trim_start_matches("CHANGE_TYPE_").to_lowercase();
    let change_time = change.change_time.unwrap_or_default().to_string();
    let payload = json!({
        "type": format!("{}.{verb}", change.kind),
        "timestamp": change_time,
        "metalake": metalake,
        "data": {
            "sequence": change.sequence.to_string(),
            "change_time": change_time,
            "type": change_type,
            "kind": change.kind,
            "object_id": change.object_id,
            "full_name": change.full_name,
            "actor": change.actor,
            "run": change.run,
            "previous_full_name": change.previous_full_name
        }
    });
    payload.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the check alone, which parses text and opens no socket.
    #[test]
    fn a_link_local_address_is_refused_in_every_spelling() {
        for host in ["169.254.0.7", "0xa9fe0007", "user:pass@169.254.7", "[::ffff:169.254.0.7]", "[fe80::1]"]
        {
            let error = checked_url(&format!("http://{host}/hook")).unwrap_err();
            assert!(error.message.contains("link-local"), "{host}: {error}");
        }
    }

    #[test]
    fn a_url_keeps_its_query_and_its_last_slash() {
        let url = "https://127.0.0.1:8443/hook/?team=data";
        assert_eq!(checked_url(url).unwrap().as_str(), url);
    }
}
