//! Listing namespaces at every depth, a page at a time, from a protocol that lists one level.

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use tarn_connector::{Error, ErrorKind, MAX_NESTING, Page, PageRequest, Result};

use crate::{
    api::{Api, FAN_OUT, if_found},
    listing::{self, Cursor},
};

/// Each namespace costs a request for its children, and the whole page has one deadline.
const MOST_NAMESPACES_PER_PAGE: usize = 100;
const MOST_LISTINGS_PER_PAGE: usize = 16;

/// What is left to list, which is the page token.
#[derive(Deserialize, Serialize)]
struct Walk {
    /// A stack. It holds only namespaces that are known to have children, which keeps it short.
    pending: Vec<Level>,
    /// The server ignores `parent` and lists every depth at the top, as SeaweedFS does.
    is_flat: bool,
}

#[derive(Default, Deserialize, Serialize)]
struct Level {
    parent: Vec<String>,
    cursor: Cursor<Vec<String>>,
}

impl Default for Walk {
    fn default() -> Self {
        Self { pending: vec![Level::default()], is_flat: false }
    }
}

enum Below {
    Nothing,
    Children,
    /// The server answered with namespaces from elsewhere.
    Everything,
}

pub async fn list(api: &Api, page: &PageRequest) -> Result<Page<Vec<String>>> {
    let mut walk: Walk = listing::decode_token(page)?;
    let size = page.size.min(MOST_NAMESPACES_PER_PAGE);
    let mut items = Vec::new();
    for _ in 0..MOST_LISTINGS_PER_PAGE {
        if items.len() >= size {
            break;
        }
        let Some(level) = walk.pending.pop() else { break };
        let paths = walk.advance(api, level, size - items.len()).await?;
        walk.queue_parents(api, &paths).await?;
        items.extend(paths);
    }
    let next = if walk.pending.is_empty() { None } else { Some(listing::encode_token(&walk)?) };
    Ok(Page { items, next })
}

pub fn is_below(path: &[String], ancestor: &[String]) -> bool {
    path.len() > ancestor.len() && path.starts_with(ancestor)
}

impl Walk {
    async fn advance(&mut self, api: &Api, level: Level, size: usize) -> Result<Vec<Vec<String>>> {
        let Level { parent, cursor } = level;
        if parent.len() >= MAX_NESTING {
            return Err(Error::from_source(format!("the source nests namespaces over {MAX_NESTING} deep")));
        }
        // The parent may have been dropped since it was listed.
        let Some(mut listed) = if_found(listing::namespaces(api, &parent, &cursor.token).await)? else {
            return Ok(Vec::new());
        };
        listed.items.retain(|path| is_below(path, &parent));
        if parent.is_empty() {
            self.is_flat |= listed.items.iter().any(|path| path.len() > 1);
        } else {
            // Deeper ones are reached through their own parents.
            listed.items.iter_mut().for_each(|path| path.truncate(parent.len() + 1));
        }
        let (paths, rest) = cursor.cut(listed, size);
        self.pending.extend(rest.map(|cursor| Level { parent, cursor }));
        Ok(paths)
    }

    async fn queue_parents(&mut self, api: &Api, paths: &[Vec<String>]) -> Result<()> {
        for batch in paths.chunks(FAN_OUT) {
            if self.is_flat {
                break;
            }
            let looks: Vec<_> = batch.iter().map(|path| look_below(api, path)).collect();
            let seen = try_join_all(looks).await?;
            for (path, below) in batch.iter().zip(seen) {
                match below {
                    Below::Nothing => {}
                    Below::Children => self.pending.push(Level { parent: path.clone(), ..Level::default() }),
                    Below::Everything => self.is_flat |= path.len() == 1,
                }
            }
        }
        Ok(())
    }
}

async fn look_below(api: &Api, parent: &[String]) -> Result<Below> {
    match listing::namespaces(api, parent, "").await {
        Ok(page) if page.items.iter().any(|path| !path.starts_with(parent)) => Ok(Below::Everything),
        Ok(page) if page.next.is_some() || page.items.iter().any(|path| is_below(path, parent)) => {
            Ok(Below::Children)
        }
        Ok(_) => Ok(Below::Nothing),
        // One closed or vanished namespace must not hide all the others.
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Denied) => Ok(Below::Nothing),
        Err(error) if refuses_nesting(&error) => Ok(Below::Nothing),
        Err(error) => Err(error),
    }
}

/// A catalog of one level may refuse `parent` altogether.
pub fn refuses_nesting(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Invalid | ErrorKind::Unsupported)
}
