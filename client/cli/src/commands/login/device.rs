//! The OAuth device flow of RFC 8628.

use std::time::{Duration, Instant};

use reqwest::{RequestBuilder, redirect};
use serde_json::Value;
use url::{Host, Url};

use crate::{
    Failure,
    failure::Result,
    output::{
        note,
        text::{brief, printable},
    },
};

const GRANT_TYPE: &str = "urn:ietf:params:oauth:grant-type:device_code";
const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const LARGEST_REPLY: usize = 1 << 20;
/// The pause between polls unless the issuer names one, and what `slow_down` adds to it.
const PAUSE_SECONDS: u64 = 5;
const LONGEST_WAIT_SECONDS: u64 = 3600;

/// Tokens come back from it, so it must be https or on this machine.
fn safe_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    (url.scheme() == "https" || (url.scheme() == "http" && is_loopback)).then_some(url)
}

fn out_of_reach(error: reqwest::Error) -> Failure {
    Failure::Failed(format!("cannot reach the issuer: {}", tarn_tls::root_cause(&error)))
}

/// An OAuth error is a reply too, with an `error` field.
async fn reply_to(request: RequestBuilder) -> Result<Value> {
    let mut response = request.header("accept", "application/json").send().await.map_err(out_of_reach)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(out_of_reach)? {
        body.extend_from_slice(&chunk);
        if body.len() > LARGEST_REPLY {
            return Err(Failure::failed("the issuer's reply is larger than 1 MiB"));
        }
    }
    let (reply, status) = (serde_json::from_slice::<Value>(&body).ok(), response.status());
    let reply = reply.filter(|reply| status.is_success() || reply["error"].is_string());
    reply.ok_or_else(|| {
        Failure::Failed(format!("{} answered HTTP {status}, and not with OAuth's JSON", response.url()))
    })
}

fn accepted(reply: Value) -> Result<Value> {
    let Some(error) = reply["error"].as_str().map(brief) else { return Ok(reply) };
    let description = reply["error_description"].as_str().map(|text| format!(" ({text:.500})"));
    Err(Failure::Failed(format!(
        "the issuer refused the sign-in: {error}{}",
        description.unwrap_or_default()
    )))
}

fn field<'a>(reply: &'a Value, name: &str) -> Result<&'a str> {
    reply[name].as_str().ok_or_else(|| Failure::Failed(format!("the issuer gave no `{name}`")))
}

fn endpoint(discovery: &Value, name: &str) -> Result<Url> {
    safe_url(field(discovery, name)?)
        .ok_or_else(|| Failure::Failed(format!("the issuer's `{name}` is not https")))
}

fn http_client() -> Result<reqwest::Client> {
    let tls = tarn_tls::client_config(tarn_tls::Verify::Full, None).map_err(Failure::failed)?;
    let builder =
        reqwest::Client::builder().tls_backend_preconfigured(tls).redirect(redirect::Policy::none());
    builder.timeout(ANSWER_WITHIN).build().map_err(Failure::failed)
}

/// Returns the ID token and the access token, since issuers differ in which one names Tarn as its audience.
pub async fn sign_in(issuer: &str, client_id: &str, scope: &str) -> Result<Vec<String>> {
    let discovery = safe_url(&format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')))
        .ok_or_else(|| {
        Failure::usage("--oidc-issuer must be an https URL, or an http one on a loopback address")
    })?;
    let http = http_client()?;
    let discovery = accepted(reply_to(http.get(discovery)).await?)?;
    let token_url = endpoint(&discovery, "token_endpoint")?;
    let request = http
        .post(endpoint(&discovery, "device_authorization_endpoint")?)
        .form(&[("client_id", client_id), ("scope", scope)]);
    let offer = accepted(reply_to(request).await?)?;

    // Google spells the last in its own way.
    let page = field(&offer, "verification_uri_complete")
        .or_else(|_| field(&offer, "verification_uri"))
        .or_else(|missing| field(&offer, "verification_url").map_err(|_| missing))?;
    note(format!("Open {} and enter the code {}", printable(page), printable(field(&offer, "user_code")?)));

    let form = [
        ("grant_type", GRANT_TYPE),
        ("device_code", field(&offer, "device_code")?),
        ("client_id", client_id),
    ];
    let seconds = |name: &str| offer[name].as_u64().map(|seconds| seconds.clamp(1, LONGEST_WAIT_SECONDS));
    let deadline =
        Instant::now() + Duration::from_secs(seconds("expires_in").unwrap_or(LONGEST_WAIT_SECONDS));
    let mut pause = seconds("interval").unwrap_or(PAUSE_SECONDS);
    while Instant::now() < deadline {
        tokio::time::sleep(Duration::from_secs(pause)).await;
        let reply = reply_to(http.post(token_url.clone()).form(&form)).await?;
        match reply["error"].as_str() {
            Some("authorization_pending") => {}
            Some("slow_down") => pause += PAUSE_SECONDS,
            _ => return tokens_in(&accepted(reply)?),
        }
    }
    Err(Failure::failed("the code expired before anyone entered it"))
}

fn tokens_in(grant: &Value) -> Result<Vec<String>> {
    let tokens = [grant["id_token"].as_str(), Some(field(grant, "access_token")?)];
    Ok(tokens.into_iter().flatten().map(str::to_owned).collect())
}
