//! A fileset's files in a bucket.

use std::sync::Arc;

use tarn_connector::{Error, Page, PageRequest, Result};
use tarn_proto::{FileEntry, time};

use crate::{
    cloud::{Depth, LARGEST_PAGE, Object, Service},
    location::prefix_of,
};

pub struct Objects {
    pub service: Arc<dyn Service>,
    pub bucket: String,
    /// Ends in a slash, unless it is empty.
    pub prefix: String,
}

impl Objects {
    async fn page(&self, prefix: &str, depth: Depth, page: &PageRequest) -> Result<Page<Object>> {
        let found = self.service.list_objects(&self.bucket, prefix, depth, page).await?;
        // What is listed may be deleted next, so the server is not taken at its word.
        if found.items.iter().any(|object| !object.key.starts_with(prefix)) {
            return Err(Error::from_source(format!(
                "asked for keys under {prefix:?}, the source listed others"
            )));
        }
        if found.next.is_some() && found.next == page.token {
            return Err(Error::from_source("the source's listing does not advance"));
        }
        Ok(found)
    }

    pub async fn probe(&self) -> Result<()> {
        self.page(&self.prefix, Depth::OneLevel, &PageRequest::first(1)).await.map(drop)
    }

    pub async fn is_empty(&self) -> Result<bool> {
        let mut page = PageRequest::first(100);
        loop {
            let Page { items, next } = self.page(&self.prefix, Depth::All, &page).await?;
            let has_files = items.iter().any(|object| !object.is_folder || object.size > 0);
            if has_files || next.is_none() {
                return Ok(!has_files);
            }
            page.token = next;
        }
    }

    pub async fn list(&self, folders: &[String], page: &PageRequest) -> Result<Page<FileEntry>> {
        let prefix = format!("{}{}", self.prefix, prefix_of(folders));
        let mut found = self.page(&prefix, Depth::OneLevel, page).await?;
        // A bucket has no empty folders, but a fileset can be empty.
        if found.items.is_empty() && found.next.is_none() && page.token.is_none() && !folders.is_empty() {
            return Err(Error::not_found(format!("the fileset has no folder {}", folders.join("/"))));
        }
        found.items.retain(|object| object.key != prefix);
        found.items.sort_by(|left, right| left.key.cmp(&right.key));
        Ok(found.map(|object| {
            let path = &object.key[self.prefix.len()..];
            FileEntry {
                path: path.strip_suffix('/').unwrap_or(path).into(),
                folder: object.is_folder,
                size_bytes: object.size,
                update_time: time::reported(object.updated_millis),
            }
        }))
    }

    pub async fn delete(&self) -> Result<()> {
        let mut page = PageRequest::first(LARGEST_PAGE);
        let mut folders = Vec::new();
        loop {
            let Page { items, next } = self.page(&self.prefix, Depth::All, &page).await?;
            let mut files = Vec::new();
            for object in items {
                if object.is_folder { folders.push(object.key) } else { files.push(object.key) }
            }
            self.delete_keys(&files).await?;
            if next.is_none() {
                break;
            }
            page.token = next;
        }
        // A real folder, as in Azure, must be empty first. So the deepest go first, a level at a time.
        folders.sort_by_key(|key| std::cmp::Reverse(depth_of(key)));
        let levels: Vec<&[String]> =
            folders.chunk_by(|left, right| depth_of(left) == depth_of(right)).collect();
        for level in levels {
            self.delete_keys(level).await?;
        }
        Ok(())
    }

    async fn delete_keys(&self, keys: &[String]) -> Result<()> {
        for batch in keys.chunks(LARGEST_PAGE) {
            self.service.delete_objects(&self.bucket, batch).await?;
        }
        Ok(())
    }
}

fn depth_of(key: &str) -> usize {
    key.matches('/').count()
}
