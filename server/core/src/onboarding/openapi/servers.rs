//! Where an API is.

use serde_json::Value;
use url::Url;

use super::document::{entries, items, spelled, text};
use crate::{Error, Result};

const LONGEST_URL: usize = 2 << 10;
const MOST_VARIABLES: usize = 20;
const MOST_USES: usize = 3;

fn invalid(problem: String) -> Error {
    Error::invalid("base_url", problem)
}

/// The URL is not quoted, since it may hold a password.
pub(super) fn checked_url(url: &str, what: &str) -> Result<Url> {
    if url.len() > LONGEST_URL {
        return Err(invalid(format!("{what} may be at most {} KiB long", LONGEST_URL >> 10)));
    }
    let problem = match Url::parse(url) {
        _ if url.contains(['{', '}']) => "has a variable without a value".to_owned(),
        Err(cause) => format!("is not a whole URL, such as https://api.example.com/v1: {cause}"),
        Ok(url) if !matches!(url.scheme(), "http" | "https") => {
            "must start with http:// or https://".to_owned()
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            "cannot hold credentials; they belong in a secret".to_owned()
        }
        Ok(url) => return Ok(url),
    };
    Err(invalid(format!("{what} {problem}")))
}

fn checked_base(url: &str, what: &str) -> Result<Url> {
    let url = checked_url(url, what)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err(invalid(format!("{what} cannot have a query or a fragment")));
    }
    Ok(url)
}

/// The first of the `servers` of a document, path or operation, with its variables at their defaults.
fn first_server(owner: &Value) -> Option<String> {
    let server = items(&owner["servers"]).first()?;
    let mut url: String = text(&server["url"]).trim().chars().take(LONGEST_URL + 1).collect();
    for (name, variable) in entries(&server["variables"]).take(MOST_VARIABLES) {
        let default = &variable["default"];
        if name.len().max(text(default).len()) <= LONGEST_URL
            && let Some(value) = spelled(default)
        {
            url = url.replacen(&format!("{{{name}}}"), &value, MOST_USES);
        }
    }
    Some(url)
}

fn swagger_server(root: &Value) -> String {
    let path = format!("/{}", text(&root["basePath"]).trim_start_matches('/'));
    let schemes = items(&root["schemes"]);
    let is_plain = schemes.iter().any(|it| it == "http") && !schemes.iter().any(|it| it == "https");
    match text(&root["host"]) {
        "" => path,
        host => format!("{}://{host}{path}", if is_plain { "http" } else { "https" }),
    }
}

/// Also of a URL that is relative, or whose host is a variable.
fn path_of(server: &str) -> &str {
    match server.split_once("//") {
        Some((_, rest)) => rest.find('/').map_or("", |start| &rest[start..]),
        None => server,
    }
}

pub(super) struct Servers {
    pub base: Url,
    /// The document's own server, if another was given in its place.
    replaced: Option<Url>,
    is_given: bool,
}

impl Servers {
    pub fn new(root: &Value, given: &str) -> Result<Self> {
        let declared = first_server(root).unwrap_or_else(|| swagger_server(root));
        let given = given.trim();
        if given.is_empty() {
            if !declared.contains("://") {
                return Err(invalid(
                    "the document does not say which host the API is on; give a base URL".into(),
                ));
            }
            let base = checked_base(&declared, "the document's server")
                .map_err(|error| invalid(format!("{error}; give a base URL")))?;
            return Ok(Self { base, replaced: None, is_given: false });
        }
        let mut base = checked_base(given, "the base URL")?;
        if path_of(given).is_empty() {
            let path = path_of(&declared);
            if path.contains('{') || path.len() > LONGEST_URL {
                return Err(invalid(
                    "the document does not give the API's path; add it to the base URL".into(),
                ));
            }
            base.set_path(path);
        }
        Ok(Self { base, replaced: Url::parse(&declared).ok(), is_given: true })
    }

    /// A base URL that was given stands for every server of the document.
    pub fn of_operation(&self, path_item: &Value, operation: &Value) -> Result<Url> {
        match first_server(operation).or_else(|| first_server(path_item)).filter(|_| !self.is_given) {
            None => Ok(self.base.clone()),
            Some(own) if own.contains("//") || own.contains('{') => checked_base(&own, "its server"),
            Some(path) => {
                let mut url = self.base.clone();
                url.set_path(&path);
                checked_base(url.as_str(), "its server")
            }
        }
    }

    /// One on the document's own server moves with it, so that a test system's client is not sent there.
    pub fn token_url(&self, declared: &str) -> Result<Url> {
        let mut base = self.base.clone();
        base.set_path(&format!("{}/", self.base.path().trim_end_matches('/')));
        let joined = (declared.len() <= LONGEST_URL).then(|| base.join(declared).ok()).flatten();
        let url = checked_url(joined.as_ref().map_or(declared, Url::as_str), "its token URL")?;
        if self.replaced.as_ref().is_none_or(|server| server.origin() != url.origin()) {
            return Ok(url);
        }
        base.set_path(url.path());
        base.set_query(url.query());
        Ok(base)
    }
}
