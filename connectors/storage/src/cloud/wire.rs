//! Requests in the form that the signers take, and what the clouds' replies have in common.

use std::time::UNIX_EPOCH;

use http::{HeaderValue, header::ACCEPT};
use object_store::client::{HttpRequest, HttpRequestBody};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, de::DeserializeOwned};
use tarn_connector::{Error, ErrorKind, Result};
use tarn_http::{HttpClient, Method, Reply};
use url::Url;

/// Signatures need a space to be `%20`, so queries are not written as forms.
pub fn encode(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// A key as it stands in a path, where its slashes are real ones.
pub fn encode_key(key: &str) -> String {
    key.split('/').map(encode).collect::<Vec<_>>().join("/")
}

/// Leaves out parameters that are empty.
pub fn with_query(url: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let query: Vec<String> = given.map(|(name, value)| format!("{name}={}", encode(value))).collect();
    format!("{url}?{}", query.join("&"))
}

pub fn request(method: Method, url: &str, body: String) -> Result<HttpRequest> {
    let unusable = |cause: String| Error::invalid(format!("cannot make a URL for this request: {cause}"));
    // The signers panic on what `Url` cannot parse.
    let url = Url::parse(url).map_err(|error| unusable(error.to_string()))?;
    let request = http::Request::builder().method(method).uri(url.as_str()).body(HttpRequestBody::from(body));
    request.map_err(|error| unusable(error.to_string()))
}

/// Sends a signed request to S3 or Azure. `kind_of` knows the codes in that cloud's errors.
pub async fn send_xml(
    client: &HttpClient,
    request: HttpRequest,
    kind_of: fn(&str) -> Option<ErrorKind>,
) -> Result<Reply> {
    let (mut parts, body) = request.into_parts();
    parts.headers.insert(ACCEPT, HeaderValue::from_static("application/xml"));
    let mut request = client.request(parts.method, &parts.uri.to_string()).headers(parts.headers);
    if let Some(bytes) = body.as_bytes().filter(|bytes| !bytes.is_empty()) {
        request = request.body(bytes.clone());
    }
    let reply = client.send(request).await?;
    if reply.is_success() {
        return Ok(reply);
    }
    let Ok(refusal) = xml::<Refusal>(&reply) else { return Err(reply.error(None)) };
    let mut error = reply.error(Some(format!("{}: {}", refusal.code, refusal.message)));
    error.kind = kind_of(&refusal.code).unwrap_or(error.kind);
    if matches!(refusal.code.as_str(), "PermanentRedirect" | "AuthorizationHeaderMalformed") {
        error = Error::config(format!("{error}. Set `s3-region` and `s3-endpoint` to the bucket's own"));
    }
    Err(error)
}

/// The rest of an error is left out: it can echo the request's signature and token.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Refusal {
    pub code: String,
    #[serde(default)]
    pub message: String,
}

/// Give `T` a required field, or a proxy's page would read as an empty listing.
pub fn xml<T: DeserializeOwned>(reply: &Reply) -> Result<T> {
    let unreadable =
        |cause: String| Error::from_source(format!("the source's reply is not the expected XML: {cause}"));
    let text = str::from_utf8(&reply.body).map_err(|error| unreadable(error.to_string()))?;
    quick_xml::de::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| unreadable(error.to_string()))
}

pub fn next_token(token: String) -> Option<String> {
    (!token.is_empty()).then_some(token)
}

/// Reads RFC 3339, or the HTTP dates of Azure. Anything else gives 0, which is "unknown".
pub fn millis(text: &str) -> i64 {
    if let Ok(time) = text.parse::<jiff::Timestamp>() {
        return time.as_millisecond();
    }
    let elapsed = httpdate::parse_http_date(text).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    elapsed.and_then(|elapsed| i64::try_from(elapsed.as_millis()).ok()).unwrap_or_default()
}
