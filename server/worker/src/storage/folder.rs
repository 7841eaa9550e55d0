//! One folder of a store, as a store.

use std::{fmt, ops::Range, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMode, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, path::Path,
};

use super::disk;

const PART_BYTES: u64 = 16 << 20;

type Listing = BoxStream<'static, Result<ObjectMeta>>;

#[derive(Clone)]
pub struct Folder {
    store: Arc<dyn ObjectStore>,
    real: Path,
    /// What callers' paths start with.
    shown: Path,
    is_on_disk: bool,
}

pub fn leads_outside() -> Error {
    Error::Generic { store: "storage", source: "a path or link leads outside the folder".into() }
}

fn moved(path: &Path, from: &Path, to: &Path) -> Result<Path> {
    let rest = path.prefix_match(from).ok_or_else(leads_outside)?;
    Ok(to.parts().chain(rest).collect())
}

impl Folder {
    pub fn new(store: Arc<dyn ObjectStore>, path: Path, is_on_disk: bool) -> Self {
        Self { store, real: path.clone(), shown: path, is_on_disk }
    }

    pub fn shown_as(self, shown: Path) -> Self {
        Self { shown, ..self }
    }

    fn inward(&self, path: &Path) -> Result<Path> {
        moved(path, &self.shown, &self.real)
    }

    fn outward(&self, path: &Path) -> Result<Path> {
        moved(path, &self.real, &self.shown)
    }

    fn show(&self, file: ObjectMeta) -> Result<ObjectMeta> {
        Ok(ObjectMeta { location: self.outward(&file.location)?, ..file })
    }

    async fn readable(&self, path: &Path) -> Result<Path> {
        let real = self.inward(path)?;
        if self.is_on_disk {
            disk::check_readable(&self.real, &real).await?;
        }
        Ok(real)
    }

    /// A cloud's reply is held in memory, so a file of any size is asked for a part at a time.
    async fn get_in_parts(&self, real: Path, options: GetOptions) -> Result<GetResult> {
        let head = self.store.get_opts(&real, GetOptions { head: true, ..options }).await?;
        let (store, size, e_tag) = (self.store.clone(), head.meta.size, head.meta.e_tag.clone());
        let parts = stream::iter((0..size).step_by(PART_BYTES as usize)).then(move |start| {
            let (store, real) = (store.clone(), real.clone());
            let range = Some((start..size.min(start + PART_BYTES)).into());
            let options = GetOptions { range, if_match: e_tag.clone(), ..GetOptions::default() };
            async move { store.get_opts(&real, options).await?.bytes().await }
        });
        Ok(GetResult { payload: GetResultPayload::Stream(parts.boxed()), range: 0..size, ..head })
    }

    fn listing(&self, prefix: Option<&Path>, offset: Option<&Path>) -> Result<Listing> {
        let prefix = self.inward(prefix.unwrap_or(&self.shown))?;
        let files = match offset {
            Some(offset) => self.store.list_with_offset(Some(&prefix), &self.inward(offset)?),
            None => self.store.list(Some(&prefix)),
        };
        let folder = self.clone();
        let files: Listing = files.map(move |file| folder.show(file?)).boxed();
        // Delta counts on the order of any listing whose URL does not start with `file`.
        Ok(if self.is_on_disk { stream::once(sorted(files)).try_flatten().boxed() } else { files })
    }
}

async fn sorted(files: Listing) -> Result<Listing> {
    let mut files: Vec<ObjectMeta> = files.try_collect().await?;
    files.sort_unstable_by(|left, right| left.location.cmp(&right.location));
    Ok(stream::iter(files).map(Ok).boxed())
}

fn failed(error: Error) -> Listing {
    stream::iter([Err(error)]).boxed()
}

impl fmt::Display for Folder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Folder({})", self.shown)
    }
}

/// Leaves out the store, which holds credentials.
impl fmt::Debug for Folder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[async_trait]
impl ObjectStore for Folder {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        let real = self.inward(path)?;
        if self.is_on_disk && !matches!(options.mode, PutMode::Update(_)) {
            return disk::put(&real, payload, options.mode == PutMode::Overwrite).await;
        }
        self.store.put_opts(&real, payload, options).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let real = self.inward(path)?;
        if self.is_on_disk {
            return disk::upload(self.store.as_ref(), &real, options).await;
        }
        self.store.put_multipart_opts(&real, options).await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let real = self.readable(path).await?;
        // Of a mounted table only the small files of its log are read whole.
        let may_be_large = self.shown == self.real && options.range.is_none() && !options.head;
        let mut got = if may_be_large && !self.is_on_disk {
            self.get_in_parts(real, options).await?
        } else {
            self.store.get_opts(&real, options).await?
        };
        got.meta.location = path.clone();
        Ok(got)
    }

    async fn get_ranges(&self, path: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let real = self.readable(path).await?;
        self.store.get_ranges(&real, ranges).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let (going, coming) = (self.clone(), self.clone());
        let deleted = self.store.delete_stream(paths.map(move |path| going.inward(&path?)).boxed());
        deleted.map(move |path| coming.outward(&path?)).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> Listing {
        self.listing(prefix, None).unwrap_or_else(failed)
    }

    fn list_with_offset(&self, prefix: Option<&Path>, offset: &Path) -> Listing {
        self.listing(prefix, Some(offset)).unwrap_or_else(failed)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let real = self.inward(prefix.unwrap_or(&self.shown))?;
        let listed = self.store.list_with_delimiter(Some(&real)).await?;
        Ok(ListResult {
            common_prefixes: listed
                .common_prefixes
                .iter()
                .map(|it| self.outward(it))
                .collect::<Result<_>>()?,
            objects: listed.objects.into_iter().map(|it| self.show(it)).collect::<Result<_>>()?,
        })
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        let from = self.readable(from).await?;
        let to = self.inward(to)?;
        self.store.copy_opts(&from, &to, options).await
    }
}
