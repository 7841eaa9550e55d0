//! The web console's files. They hold no data, so they need no token.

#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::get,
};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Uri, header};
use tarn_core::{Code, Error, Result, generate_token};

use crate::{json::no_such_route, status};

const PAGE: &str = "index.html";
const NONCE_MARK: &str = "__CSP_NONCE__";
/// The names in it have a hash of their contents.
const HASHED_FOLDER: &str = "assets/";

pub struct ConsoleFile {
    /// What follows `/ui/`. `PATH.gz` is the file `PATH` in gzip.
    pub path: String,
    pub media_type: String,
    pub bytes: Cow<'static, [u8]>,
}

struct Console {
    page: String,
    /// Each one's media type and bytes, by path.
    files: HashMap<String, (String, Bytes)>,
}

pub fn serves(path: &str) -> bool {
    matches!(path, "/" | "/ui") || path.starts_with("/ui/")
}

/// Without files, every page says how to get them.
pub fn router(files: Vec<ConsoleFile>) -> Router {
    Router::new()
        .route("/", get(serve))
        .route("/ui", get(serve))
        .route("/ui/", get(serve))
        .route("/ui/{*path}", get(serve))
        .method_not_allowed_fallback(no_such_route)
        .with_state(Arc::new(Console::new(files)))
}

async fn serve(State(console): State<Arc<Console>>, uri: Uri, headers: HeaderMap) -> Response {
    let path = uri.path().strip_prefix("/ui/").unwrap_or_default();
    let found = match console.file(path, accepts_gzip(&headers)) {
        Some(file) => Ok(file),
        // A page in its place would be run as a script.
        None if path.starts_with(HASHED_FOLDER) => {
            Err(Error::new(Code::NotFound, "NOT_FOUND", "the console has no such file; reload the page"))
        }
        None => console.page(),
    };
    found.unwrap_or_else(status::json_error)
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let lines = headers.get_all(header::ACCEPT_ENCODING).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|entry| {
        let (coding, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.trim().strip_prefix("q=").and_then(|number| number.parse::<f32>().ok());
        coding.trim().eq_ignore_ascii_case("gzip") && weight.is_none_or(|weight| weight > 0.0)
    })
}

/// `styles` are the sources of styles besides the server's own files.
fn respond(media_type: &str, caching: &str, styles: &str, body: Bytes) -> Response {
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'{styles}; img-src 'self' data:; font-src 'self'; \
         connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    );
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, caching),
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // `no-referrer` can make a browser send `Origin: null`, which --no-auth refuses.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (headers, body).into_response()
}

impl Console {
    fn new(given: Vec<ConsoleFile>) -> Self {
        let mut files = HashMap::new();
        for ConsoleFile { path, media_type, bytes } in given {
            let bytes = match bytes {
                Cow::Borrowed(bytes) => Bytes::from_static(bytes),
                Cow::Owned(bytes) => Bytes::from(bytes),
            };
            files.insert(path, (media_type, bytes));
        }
        let page = match files.remove(PAGE) {
            Some((_, bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
            None => include_str!("absent.html").to_owned(),
        };
        Self { page, files }
    }

    fn page(&self) -> Result<Response> {
        let random = generate_token()?;
        let nonce = random.trim_start_matches("tarn_");
        let (styles, page) = (format!(" 'nonce-{nonce}'"), self.page.replace(NONCE_MARK, nonce));
        Ok(respond("text/html; charset=utf-8", "no-store", &styles, page.into()))
    }

    fn file(&self, path: &str, accepts_gzip: bool) -> Option<Response> {
        let (media_type, plain) = self.files.get(path)?;
        let packed = self.files.get(&format!("{path}.gz")).filter(|_| accepts_gzip).map(|(_, bytes)| bytes);
        let caching =
            if path.starts_with(HASHED_FOLDER) { "public, max-age=31536000, immutable" } else { "no-cache" };
        let mut response = respond(media_type, caching, "", packed.unwrap_or(plain).clone());
        response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        if packed.is_some() {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        Some(response)
    }
}
