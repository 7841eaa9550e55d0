//! The server's pages of names, and cutting them to the size that the caller asked for.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result};
use tarn_http::escape;
use tarn_proto::AssetKind;

use crate::{api::Api, wire};

/// Servers may page by offset, which skips or repeats names when others come and go. Names are cheap,
/// so Tarn asks for many and pages by name within them.
const SERVER_PAGE_SIZE: usize = 1000;

/// A place in a listing.
#[derive(Default, Deserialize, Serialize)]
pub struct Cursor<T> {
    /// The server's token for the page. Empty for the first.
    pub token: String,
    /// The last name of that page that has been handed out.
    after: Option<T>,
}

impl<T: Clone + Ord> Cursor<T> {
    /// Takes the next names out of the page that `token` fetched, and says where to go on.
    pub fn cut(self, page: Page<T>, size: usize) -> (Vec<T>, Option<Self>) {
        let mut names = page.items;
        names.retain(|name| Some(name) > self.after.as_ref());
        names.sort();
        names.dedup();
        let rest = if names.len() > size {
            names.truncate(size);
            Some(Self { token: self.token, after: names.last().cloned() })
        } else {
            page.next.map(|token| Self { token, after: None })
        };
        (names, rest)
    }
}

pub fn decode_token<T: DeserializeOwned + Default>(page: &PageRequest) -> Result<T> {
    let Some(token) = &page.token else { return Ok(T::default()) };
    serde_json::from_str(token).map_err(|_| Error::invalid("the page token is not one of this listing"))
}

pub fn encode_token<T: Serialize>(place: &T) -> Result<String> {
    serde_json::to_string(place)
        .map_err(|error| Error::from_source(format!("cannot make a page token: {error}")))
}

/// One of the server's pages of the namespaces under `parent`, or at the top if that is empty.
pub async fn namespaces(api: &Api, parent: &[String], token: &str) -> Result<Page<Vec<String>>> {
    let url = paged(&api.routes.namespaces(), token)?;
    if !parent.is_empty() {
        let url = format!("{url}&parent={}", api.routes.levels(parent)?);
        return page_of(api.get(&url).await?, token);
    }
    match api.get(&url).await {
        Ok(listed) => page_of(listed, token),
        // No object was asked for, so none can be missing.
        Err(error) if error.kind == ErrorKind::NotFound => Err(Error { kind: ErrorKind::Source, ..error }),
        Err(error) => Err(error),
    }
}

/// One of the server's pages of tables or views. A server without views has none to list.
pub async fn assets(api: &Api, kind: AssetKind, namespace: &[String], token: &str) -> Result<Page<String>> {
    if kind == AssetKind::View && !api.routes.has_views {
        return Ok(Page::last(Vec::new()));
    }
    let url = paged(&api.routes.assets(kind, namespace)?, token)?;
    let listed: wire::Listed<wire::Identifier> = api.get(&url).await?;
    Ok(page_of(listed, token)?.map(|identifier| identifier.name))
}

/// The first page is asked for with an empty token. Without one, the server sends everything.
fn paged(url: &str, token: &str) -> Result<String> {
    let token = if token.is_empty() { String::new() } else { escape(token)? };
    Ok(format!("{url}?pageToken={token}&pageSize={SERVER_PAGE_SIZE}"))
}

fn page_of<T>(listed: wire::Listed<T>, token: &str) -> Result<Page<T>> {
    if let Some(error) = listed.error {
        return Err(Error::from_source(format!("the source sent an error in place of a list: {error}")));
    }
    let next = listed.next_page_token.filter(|next| !next.is_empty());
    if next.as_deref() == Some(token) {
        return Err(Error::from_source("the source repeats its page token, so the listing would never end"));
    }
    Ok(Page { items: listed.items.unwrap_or_default(), next })
}
