//! Page sizes, and tokens that are good only for the query that gave them.

use std::fmt::Debug;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;
use tarn_connector::PageRequest;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

const DEFAULT_SIZE: usize = 100;
const LARGEST_SIZE: usize = 1000;
const TOKEN_VERSION: u32 = 1;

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

#[derive(Clone, PartialEq, Message)]
struct Token {
    #[prost(uint32, tag = "1")]
    version: u32,
    #[prost(fixed64, tag = "2")]
    query: u64,
    #[prost(message, required, tag = "3")]
    cursor: Cursor,
}

pub(crate) struct Pager {
    pub size: usize,
    pub after: Cursor,
    query: u64,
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
            return Ok(Self { size, after: Cursor::default(), query });
        }
        let token = BASE64_URL_SAFE_NO_PAD
            .decode(page_token)
            .ok()
            .and_then(|bytes| Token::decode(bytes.as_slice()).ok());
        match token {
            Some(token)
                if (token.version, token.query) == (TOKEN_VERSION, query)
                    && !token.cursor.text.contains('\0') =>
            {
                Ok(Self { size, after: token.cursor, query })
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
        let encode = |cursor| Token { version: TOKEN_VERSION, query: self.query, cursor }.encode_to_vec();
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

    pub fn token_of_source(&self, next: Option<String>) -> String {
        self.token(next.map(Cursor::text))
    }
}
