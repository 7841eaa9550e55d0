//! A file as the messages of an upload.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    thread,
};

use async_stream::stream;
use futures::{
    SinkExt, Stream, StreamExt, TryStreamExt,
    channel::{mpsc, oneshot},
    executor::block_on,
};
use tonic::{Response, Status};

use crate::{Error, Items, Result};

const CHUNK_BYTES: usize = 1 << 20;

/// A part of a file.
pub struct Chunk {
    pub data: Vec<u8>,
    /// The file ends here. An upload without such a chunk has been cut off.
    pub last: bool,
}

fn read_chunk(file: &mut File) -> io::Result<Chunk> {
    let mut data = Vec::with_capacity(CHUNK_BYTES);
    file.take(CHUNK_BYTES as u64).read_to_end(&mut data)?;
    Ok(Chunk { last: data.len() < CHUNK_BYTES, data })
}

/// A file or a pipe, as chunks up to the last. A thread reads a little ahead, until the stream is dropped.
pub fn chunks_of(path: impl AsRef<Path>) -> Items<Chunk> {
    let (path, (mut sender, chunks)) = (path.as_ref().to_owned(), mpsc::channel::<Result<Chunk>>(2));
    thread::spawn(move || {
        let sent = File::open(&path).and_then(|mut file| {
            loop {
                let chunk = read_chunk(&mut file)?;
                let is_last = chunk.last;
                if block_on(sender.send(Ok(chunk))).is_err() || is_last {
                    return Ok(());
                }
            }
        });
        if let Err(error) = sent {
            _ = block_on(
                sender.send(Err(Error::invalid(format!("cannot read {}: {error}", path.display())))),
            );
        }
    });
    chunks.boxed()
}

pub async fn first_chunk(chunks: &mut Items<Chunk>) -> Result<Chunk> {
    chunks.try_next().await?.ok_or_else(|| Error::invalid("an upload needs at least one chunk"))
}

/// The messages of an upload. If `chunks` fails they end early, and the receiver has the cause.
pub fn parts_of<P: Send + 'static>(
    first: P,
    mut chunks: Items<Chunk>,
    part: fn(Chunk) -> P,
) -> (impl Stream<Item = P> + Send + 'static, oneshot::Receiver<Error>) {
    let (report, failure) = oneshot::channel::<Error>();
    let parts = stream! {
        yield first;
        while let Some(chunk) = chunks.next().await {
            match chunk {
                Ok(chunk) => {
                    yield part(chunk);
                }
                Err(error) => {
                    _ = report.send(error);
                    break;
                }
            }
        }
    };
    (parts, failure)
}

pub fn reply_to_upload<T>(
    reply: Result<Response<T>, Status>,
    mut failure: oneshot::Receiver<Error>,
) -> Result<T> {
    reply
        .map(Response::into_inner)
        .map_err(|status| failure.try_recv().ok().flatten().unwrap_or_else(|| status.into()))
}
