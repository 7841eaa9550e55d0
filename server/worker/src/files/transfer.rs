//! Moving whole files between a job's folder and storage or the server.

use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use object_store::{GetResultPayload, ObjectStoreExt, WriteMultipart};
use tarn_worker_api::{FailureKind, File, LoadFile, Location, Output, SendFile, StoreFile, Stored};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio_util::io::ReaderStream;

use crate::{
    error::{Error, Result},
    job::Job,
    storage,
};

const CHUNK_BYTES: usize = 1 << 20;
/// A file up to this size is stored with one request.
const PART_BYTES: usize = 16 << 20;
const PARTS_AT_ONCE: usize = 4;

type Chunks = BoxStream<'static, Result<Bytes>>;

fn chunks(file: tokio::fs::File, size: u64) -> Chunks {
    ReaderStream::with_capacity(file.take(size), CHUNK_BYTES).map_err(Error::from).boxed()
}

async fn open(path: &Path) -> Result<(Chunks, u64)> {
    let file = tokio::fs::File::open(path).await?;
    let size = file.metadata().await?.len();
    Ok((chunks(file, size), size))
}

fn hexadecimal(checksum: Context) -> String {
    checksum.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Copies a file into the job's folder. Unless `sha256` is empty, the file must have that checksum.
pub async fn load(job: &mut Job, location: &Location, sha256: &str) -> Result<PathBuf> {
    let (store, key) = storage::open(location)?;
    let found = store.get(&key).await?;
    let mut chunks = match found.payload {
        // The store's own stream reads 8 KiB at a time.
        GetResultPayload::File(file, _) => chunks(tokio::fs::File::from_std(file), found.meta.size),
        GetResultPayload::Stream(stream) => stream.map_err(Error::from).boxed(),
    };
    let path = job.new_path("bin");
    let mut copy = BufWriter::with_capacity(CHUNK_BYTES, tokio::fs::File::create(&path).await?);
    let mut checksum = (!sha256.is_empty()).then(|| Context::new(&SHA256));
    while let Some(chunk) = chunks.try_next().await? {
        if let Some(checksum) = &mut checksum {
            checksum.update(&chunk);
        }
        copy.write_all(&chunk).await?;
    }
    copy.flush().await?;
    if checksum.is_some_and(|checksum| !hexadecimal(checksum).eq_ignore_ascii_case(sha256)) {
        let message = "the stored file does not match its checksum: it has been changed or damaged";
        return Err(Error::new(FailureKind::Storage, message));
    }
    Ok(path)
}

pub async fn load_file(job: &mut Job, command: LoadFile) -> Result<File> {
    let location = command.location.unwrap_or_default();
    let path = load(job, &location, &command.sha256).await?;
    job.add_file(path)
}

pub async fn store_file(job: &mut Job, command: StoreFile) -> Result<Stored> {
    let (store, key) = storage::open(&command.location.unwrap_or_default())?;
    let path = job.file(command.file)?;
    let (chunks, size_bytes) = open(&path).await?;
    let mut checksum = Context::new(&SHA256);
    if size_bytes <= PART_BYTES as u64 {
        let parts: Vec<Bytes> = chunks.try_collect().await?;
        parts.iter().for_each(|part| checksum.update(part));
        store.put(&key, parts.into_iter().collect()).await?;
    } else {
        let mut upload = WriteMultipart::new_with_chunk_size(store.put_multipart(&key).await?, PART_BYTES);
        if let Err(error) = send_parts(chunks, &mut upload, &mut checksum).await {
            // The first failure is the one that tells the cause.
            _ = upload.abort().await;
            return Err(error);
        }
        upload.finish().await?;
    }
    Ok(Stored { sha256: hexadecimal(checksum), size_bytes })
}

async fn send_parts(mut chunks: Chunks, upload: &mut WriteMultipart, checksum: &mut Context) -> Result<()> {
    while let Some(chunk) = chunks.try_next().await? {
        checksum.update(&chunk);
        upload.wait_for_capacity(PARTS_AT_ONCE).await?;
        upload.put(chunk);
    }
    Ok(())
}

pub async fn send_file(job: &mut Job, command: SendFile) -> Result<()> {
    let path = job.file(command.file)?;
    let (mut chunks, _) = open(&path).await?;
    while let Some(chunk) = chunks.try_next().await? {
        job.send(Output { data: chunk.into(), ..Output::default() }).await?;
    }
    Ok(())
}
