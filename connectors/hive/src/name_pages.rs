//! Pages of names, from a metastore that can only list them all.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tarn_connector::{Page, PageRequest, Result};

const KEPT_FOR: Duration = Duration::from_secs(60);
const MOST_KEPT: usize = 64;
/// Hive's own clients ask for no more objects than this in one call.
const LARGEST_PAGE: usize = 300;

/// A database, and the table if the names are those of its partitions.
pub type Parent = (String, Option<String>);

struct Listed {
    at: Instant,
    sorted: Arc<Vec<String>>,
}

/// Keeps the names while their pages are read, or a listing would cost the square of its length.
/// A first page always asks the metastore.
#[derive(Default)]
pub struct NamePages {
    unfinished: Mutex<HashMap<Parent, Listed>>,
}

impl NamePages {
    pub async fn page(
        &self,
        parent: Parent,
        request: &PageRequest,
        list_all: impl Future<Output = Result<Vec<String>>>,
    ) -> Result<Page<String>> {
        let kept = request.token.as_ref().and_then(|_| self.recall(&parent));
        let listed = match kept {
            Some(listed) => listed,
            None => {
                let mut names = list_all.await?;
                names.sort_unstable();
                Listed { at: Instant::now(), sorted: Arc::new(names) }
            }
        };
        let start =
            request.token.as_ref().map_or(0, |after| listed.sorted.partition_point(|name| name <= after));
        let size = request.size.min(LARGEST_PAGE);
        let names: Vec<String> = listed.sorted[start..].iter().take(size + 1).cloned().collect();
        let page = Page::of_sorted(names, size, String::clone);
        self.keep(parent, page.next.is_some().then_some(listed));
        Ok(page)
    }

    fn recall(&self, parent: &Parent) -> Option<Listed> {
        let unfinished = self.unfinished.lock();
        let listed = unfinished.get(parent).filter(|listed| listed.at.elapsed() < KEPT_FOR)?;
        Some(Listed { at: listed.at, sorted: listed.sorted.clone() })
    }

    fn keep(&self, parent: Parent, listed: Option<Listed>) {
        let mut unfinished = self.unfinished.lock();
        unfinished.retain(|other, listed| *other != parent && listed.at.elapsed() < KEPT_FOR);
        if unfinished.len() < MOST_KEPT {
            unfinished.extend(listed.map(|listed| (parent, listed)));
        }
    }
}
