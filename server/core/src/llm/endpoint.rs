//! One chat completion, as OpenAI's API spells it.

use std::time::Duration;

use reqwest::{Response, StatusCode, header};
use serde_json::{Value, json};
use tarn_connector::{describe_causes, tls};
use tarn_proto::LanguageModel;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::{Role, reply::unusable};
use crate::{
    Code, Error, Result,
    secrets::service::{checked_url, tls_config},
};

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);
const LARGEST_REPLY: usize = 4 << 20;
const MOST_RETRIES: u32 = 3;

pub(super) fn completions_url(base: &str) -> Result<Url> {
    let mut url = checked_url(base, &["http", "https"], "api_key")?;
    // People paste the whole address as often as its start.
    let start = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    let path = format!("{start}/chat/completions");
    url.set_path(&path);
    Ok(url)
}

pub(super) fn timeout_of(setting: &LanguageModel) -> Result<Duration> {
    let Some(given) = setting.timeout else { return Ok(USUAL_TIMEOUT) };
    let timeout = Duration::try_from(given).ok();
    let timeout = timeout.filter(|it| (Duration::from_secs(1)..=LONGEST_TIMEOUT).contains(it));
    timeout.ok_or_else(|| Error::invalid("timeout", "`timeout` must be from 1 second to 1 hour"))
}

/// A wait that a busy endpoint has asked for.
fn asked_wait(response: &Response) -> Option<Duration> {
    let is_busy = matches!(response.status().as_u16(), 429 | 503);
    let asked = response.headers().get(header::RETRY_AFTER).filter(|_| is_busy)?;
    tarn_http::parse_retry_after(asked.to_str().ok()?)
}

/// Its errors may echo the key, and have any length.
pub(super) struct Endpoint {
    http: reqwest::Client,
    url: Url,
    role: Role,
    api_key: String,
    timeout: Duration,
    max_tokens: u32,
    pub model: String,
}

impl Endpoint {
    pub fn new(role: Role, setting: LanguageModel, api_key: String) -> Result<Self> {
        let http = tarn_http::checked_client(tls_config(&setting.ca_cert)?).build();
        Ok(Self {
            http: http.map_err(|error| Error::internal(describe_causes(&error)))?,
            url: completions_url(&setting.url)?,
            role,
            api_key,
            timeout: timeout_of(&setting)?,
            max_tokens: setting.max_tokens,
            model: setting.model,
        })
    }

    pub async fn complete(&self, messages: Vec<Value>) -> Result<String> {
        let mut body = json!({"model": self.model, "messages": messages, "stream": false});
        if self.max_tokens != 0 {
            body["max_tokens"] = self.max_tokens.into();
        }
        let deadline = Instant::now() + self.timeout;
        let (status, reply) =
            timeout_at(deadline, self.exchange(&body, deadline)).await.map_err(|_| {
                let problem =
                    format!("did not answer within {:?}; its `timeout` can be raised", self.timeout);
                self.error(Code::DeadlineExceeded, "MODEL_TIMED_OUT", &problem)
            })??;
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        if status.is_success() { self.content_of(&reply) } else { Err(self.refusal(status, &reply)) }
    }

    async fn exchange(&self, body: &Value, deadline: Instant) -> Result<(StatusCode, Vec<u8>)> {
        let mut retries = 0;
        let mut response = loop {
            let mut request = self.http.post(self.url.clone()).json(body);
            if !self.api_key.is_empty() {
                request = request.bearer_auth(&self.api_key);
            }
            let response = request.send().await.map_err(|error| self.out_of_reach(error))?;
            let left = deadline.saturating_duration_since(Instant::now());
            match asked_wait(&response).filter(|wait| retries < MOST_RETRIES && *wait < left) {
                Some(wait) => sleep(wait).await,
                None => break response,
            }
            retries += 1;
        };
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.out_of_reach(error))? {
            if reply.len() + chunk.len() > LARGEST_REPLY {
                let problem = format!("sent more than {} MiB", LARGEST_REPLY >> 20);
                return Err(self.error(Code::Unavailable, "MODEL_FAILED", &problem));
            }
            reply.extend_from_slice(&chunk);
        }
        Ok((response.status(), reply))
    }

    fn content_of(&self, reply: &Value) -> Result<String> {
        let choice = &reply["choices"][0];
        let message = &choice["message"];
        if !message.is_object() {
            let problem = "sent no chat completion; check that its URL is an OpenAI-compatible API's";
            return Err(self.error(Code::Unavailable, "MODEL_FAILED", problem));
        }
        // The first half of a rule or a script can be valid, and wrong.
        if choice["finish_reason"] == "length" {
            return Err(unusable("was cut off at the limit on its length; raise `max_tokens`"));
        }
        match (&message["content"], message["refusal"].as_str()) {
            (Value::String(text), _) if !text.is_empty() => Ok(text.clone()),
            (Value::Array(parts), _) => Ok(parts.iter().filter_map(|part| part["text"].as_str()).collect()),
            (_, Some(refusal)) => Err(unusable(&format!("is a refusal: {refusal}"))),
            _ => Err(unusable("is empty")),
        }
    }

    /// Quotes only an API's own error, since any other body may be a page that the caller is not to read.
    fn refusal(&self, status: StatusCode, reply: &Value) -> Error {
        let (code, reason, advice) = match status.as_u16() {
            300..=399 => (Code::FailedPrecondition, "MODEL_REFUSED", ", a redirect, which is not followed"),
            401 | 403 => (Code::FailedPrecondition, "MODEL_REFUSED", " (check its API key)"),
            404 => (Code::FailedPrecondition, "MODEL_REFUSED", " (check its name, and for /v1 in its URL)"),
            429 => (Code::ResourceExhausted, "MODEL_THROTTLED", ""),
            408 | 500.. => (Code::Unavailable, "MODEL_FAILED", ""),
            _ => (Code::FailedPrecondition, "MODEL_REFUSED", ""),
        };
        let places = ["/error/message", "/error", "/message", "/detail"];
        let detail = places.into_iter().find_map(|place| reply.pointer(place)?.as_str());
        let detail = detail.map(|detail| format!(": {detail}")).unwrap_or_default();
        self.error(code, reason, &format!("answered HTTP {}{advice}{detail}", status.as_u16()))
    }

    fn out_of_reach(&self, error: reqwest::Error) -> Error {
        let cause = describe_causes(&error.without_url());
        let mut problem =
            format!("cannot be reached at {}: {cause}", self.url.origin().ascii_serialization());
        if cause.contains("invalid peer certificate") {
            problem = format!("{problem}. {}", tls::remedy(&cause));
        }
        self.error(Code::Unavailable, "MODEL_UNAVAILABLE", &problem)
    }

    fn error(&self, code: Code, reason: &'static str, problem: &str) -> Error {
        Error::new(code, reason, format!("the {} model {problem}", self.role.word()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_added_once_and_the_query_stays() {
        for base in ["/v1", "/v1/", "/v1/chat/completions"] {
            let url = completions_url(&format!("http://127.0.0.1{base}?api-version=2")).unwrap();
            assert_eq!(url.as_str(), "http://127.0.0.1/v1/chat/completions?api-version=2");
        }
    }
}
