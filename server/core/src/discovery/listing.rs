//! Following a source's pages to the end, however oddly it pages.

use std::collections::HashSet;

use tarn_connector::{Error, Page, PageRequest, Result, Settings, common};
use tarn_proto::{Asset, Schema};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

const MOST_IDLE_PAGES: usize = 1000;
const LONGEST_NAME: usize = 1024;

/// Something that a listing holds.
pub(super) trait Listed {
    fn name_parts(&self) -> &[String];

    /// Things of different families may share a name.
    fn family(&self) -> u64 {
        0
    }
}

impl Listed for Asset {
    fn name_parts(&self) -> &[String] {
        std::slice::from_ref(&self.short_name)
    }

    fn family(&self) -> u64 {
        self.kind().family() as u64
    }
}

impl Listed for Schema {
    fn name_parts(&self) -> &[String] {
        &self.path
    }
}

/// Why a name cannot be indexed, if it cannot.
pub(super) fn unusable_name(item: &impl Listed) -> Option<String> {
    let parts = item.name_parts();
    let is_usable = !parts.is_empty()
        && parts.iter().all(|part| !part.is_empty() && !part.contains('\0'))
        && parts.iter().map(String::len).sum::<usize>() <= LONGEST_NAME;
    let start = || parts.join(".").chars().take(80).collect::<String>();
    (!is_usable).then(|| {
        format!("the name {:?} is empty, holds a NUL or is longer than {LONGEST_NAME} bytes", start())
    })
}

pub(super) struct Pages {
    next: Option<Result<PageRequest>>,
    tokens: HashSet<u128>,
    seen: HashSet<u128>,
    idle_pages: usize,
    most_entries: usize,
}

impl Pages {
    pub fn new(settings: &Settings) -> Self {
        Self {
            next: Some(Ok(PageRequest::first(settings.number(&common::PAGE_SIZE)))),
            tokens: HashSet::new(),
            seen: HashSet::new(),
            idle_pages: 0,
            most_entries: settings.number(&common::MAX_LISTING_SIZE),
        }
    }

    /// What the next page holds that no earlier one did. Gives nothing once the listing is complete.
    pub async fn next<T: Listed, F: Future<Output = Result<Page<T>>>>(
        &mut self,
        fetch: impl FnOnce(PageRequest) -> F,
    ) -> Result<Option<Vec<T>>> {
        self.next_by(fetch, |item| xxh3_128_with_seed(item.name_parts().join("\0").as_bytes(), item.family()))
            .await
    }

    pub async fn next_by<T, F: Future<Output = Result<Page<T>>>>(
        &mut self,
        fetch: impl FnOnce(PageRequest) -> F,
        identity: impl Fn(&T) -> u128,
    ) -> Result<Option<Vec<T>>> {
        let Some(request) = self.next.take().transpose()? else { return Ok(None) };
        let size = request.size;
        let Page { mut items, next } = fetch(request).await?;
        items.retain(|item| self.seen.insert(identity(item)));
        self.idle_pages = if items.is_empty() { self.idle_pages + 1 } else { 0 };
        self.next = next.map(|token| {
            let problem = if !self.tokens.insert(xxh3_128(token.as_bytes())) {
                "the source sent a page token that it had sent before".into()
            } else if self.idle_pages >= MOST_IDLE_PAGES {
                format!("{MOST_IDLE_PAGES} pages in a row held nothing new")
            } else if self.seen.len() > self.most_entries {
                format!("it has more than {} entries (max_listing_size)", self.most_entries)
            } else {
                return Ok(PageRequest { token: Some(token), size });
            };
            Err(Error::from_source(format!("the listing does not end: {problem}")))
        });
        Ok(Some(items))
    }

    pub async fn all<T: Listed, F: Future<Output = Result<Page<T>>>>(
        mut self,
        fetch: impl Fn(PageRequest) -> F,
    ) -> (Vec<T>, Result<()>) {
        let mut all = Vec::new();
        loop {
            match self.next(&fetch).await {
                Ok(Some(items)) => all.extend(items),
                ended => return (all, ended.map(drop)),
            }
        }
    }
}
