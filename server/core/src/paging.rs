//! Page sizes, and tokens that are good only for the query that gave them.

use std::fmt::Debug;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;
use tarn_connector::{Page, PageRequest, common};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result, namespaces::Source};

const DEFAULT_SIZE: usize = 100;
const LARGEST_SIZE: usize = 1000;
const TOKEN_VERSION: u32 = 1;
const MOST_EMPTY_PAGES: u64 = 1000;

/// Where the next page starts. Each list uses the fields that it needs.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Cursor {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(string, tag = "2")]
    pub tiebreak: String,
    #[prost(int64, tag = "3")]
    pub number: i64,
}

impl Cursor {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }
}

/// How a source's listing has gone so far. It travels in the token, since the server keeps nothing between calls.
#[derive(Clone, Copy, PartialEq, Message)]
struct Trail {
    #[prost(uint64, tag = "1")]
    pages: u64,
    #[prost(uint64, tag = "2")]
    empty_pages: u64,
    #[prost(uint64, tag = "3")]
    entries: u64,
    /// The hash of the source's token at page 1, 2, 4, 8 and so on. Any cycle comes back to one of them.
    #[prost(fixed64, tag = "4")]
    landmark: u64,
}

#[derive(Clone, PartialEq, Message)]
struct Token {
    #[prost(uint32, tag = "1")]
    version: u32,
    #[prost(fixed64, tag = "2")]
    query: u64,
    #[prost(message, required, tag = "3")]
    cursor: Cursor,
    #[prost(message, optional, tag = "4")]
    trail: Option<Trail>,
}

pub(crate) struct Pager {
    pub size: usize,
    pub after: Cursor,
    query: u64,
    trail: Option<Trail>,
}

impl Pager {
    /// `query` is all that decides which rows are listed.
    pub fn new(query: impl Debug, page_size: i32, page_token: &str) -> Result<Self> {
        let size = match usize::try_from(page_size) {
            Ok(0) => DEFAULT_SIZE,
            Ok(size) => size.min(LARGEST_SIZE),
            Err(_) => return Err(Error::invalid("page_size", "page_size cannot be negative")),
        };
        let query = xxh3_64(format!("{query:?}").as_bytes());
        if page_token.is_empty() {
            return Ok(Self { size, after: Cursor::default(), query, trail: None });
        }
        let token = BASE64_URL_SAFE_NO_PAD
            .decode(page_token)
            .ok()
            .and_then(|bytes| Token::decode(bytes.as_slice()).ok());
        match token {
            Some(token)
                if (token.version, token.query) == (TOKEN_VERSION, query)
                    && !token.cursor.text.contains('\0')
                    && !token.cursor.tiebreak.contains('\0') =>
            {
                Ok(Self { size, after: token.cursor, query, trail: token.trail })
            }
            _ => Err(Error::invalid(
                "page_token",
                "page_token is not one that this list gave; start again without it",
            )),
        }
    }

    /// How many rows to read: one more than fits shows that there is a next page.
    pub fn limit(&self) -> i64 {
        self.size as i64 + 1
    }

    pub fn token(&self, next: Option<Cursor>) -> String {
        let Self { query, trail, .. } = *self;
        let encode = |cursor| Token { version: TOKEN_VERSION, query, cursor, trail }.encode_to_vec();
        next.map(|cursor| BASE64_URL_SAFE_NO_PAD.encode(encode(cursor))).unwrap_or_default()
    }

    /// Cuts up to [`Self::limit`] rows to a page, and returns the next page's token.
    pub fn cut<T>(&self, rows: &mut Vec<T>, cursor: impl FnOnce(&T) -> Cursor) -> String {
        let has_more = rows.len() > self.size;
        rows.truncate(self.size);
        self.token(rows.last().filter(|_| has_more).map(cursor))
    }

    /// The same page, of a source's own listing.
    pub fn of_source(&self) -> PageRequest {
        PageRequest {
            token: Some(self.after.text.clone()).filter(|token| !token.is_empty()),
            size: self.size,
        }
    }

    /// Takes note of each page that a source gives, and fails once its listing shows that it will not end.
    pub fn follow<T>(&mut self, source: &Source, page: &Page<T>) -> Result<()> {
        let before = self.trail.take().unwrap_or_default();
        let Some(token) = page.next.as_ref().map(|token| xxh3_64(token.as_bytes())) else { return Ok(()) };
        let pages = before.pages.saturating_add(1);
        let trail = Trail {
            pages,
            empty_pages: if page.items.is_empty() { before.empty_pages.saturating_add(1) } else { 0 },
            entries: before.entries.saturating_add(page.items.len() as u64),
            landmark: if pages.is_power_of_two() { token } else { before.landmark },
        };
        let most_entries: u64 = source.connector.settings().number(&common::MAX_LISTING_SIZE);
        let problem = if token == before.landmark {
            "the source sent a page token that it had sent before".into()
        } else if trail.empty_pages >= MOST_EMPTY_PAGES {
            format!("the source sent {MOST_EMPTY_PAGES} empty pages in a row")
        } else if trail.entries > most_entries {
            format!("the source sent more than {most_entries} entries (max_listing_size)")
        } else {
            self.trail = Some(trail);
            return Ok(());
        };
        let message = format!("catalog {}: the listing does not end: {problem}", source.held.catalog.name);
        Err(tarn_connector::Error::from_source(message).into())
    }

    pub fn token_of_source(&self, next: Option<String>) -> String {
        self.token(next.map(Cursor::text))
    }
}

#[cfg(test)]
mod properties;
