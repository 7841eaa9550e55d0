//! Pages that fit a model's context.

use serde_json::{Value, json};
use tarn_core::Result;

use crate::face::invalid;

const LARGEST_PAGE: u32 = 200;

/// A `limit` of 0 was not given.
pub fn page_size(limit: u32, usual: u32) -> i32 {
    let size = if limit == 0 { usual } else { limit };
    size.min(LARGEST_PAGE) as i32
}

pub fn page(key: &str, entries: Value, next_page_token: &str) -> Value {
    let mut page = json!({key: entries});
    if !next_page_token.is_empty() {
        page["next_page_token"] = json!(next_page_token);
    }
    page
}

/// A page of an answer that core gives whole. It is asked for anew each time, since nothing is kept.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: usize,
    pub size: usize,
}

impl Window {
    pub fn new(page_token: &str, limit: u32, usual: u32) -> Result<Self> {
        let start = if page_token.is_empty() { Ok(0) } else { page_token.parse::<u32>() };
        let start = start.map_err(|_| invalid("`page_token` is not a `next_page_token` of this tool"))?;
        Ok(Self { start: start as usize, size: page_size(limit, usual) as usize })
    }

    pub fn end(self) -> usize {
        self.start + self.size
    }

    /// Its part of them, and the next page's token.
    pub fn of<T>(self, all: &[T]) -> (&[T], String) {
        let next_page_token = if self.end() < all.len() { self.end().to_string() } else { String::new() };
        (&all[self.start.min(all.len())..self.end().min(all.len())], next_page_token)
    }
}
