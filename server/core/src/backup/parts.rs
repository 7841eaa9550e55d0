//! The zip file and its parts. A part is a stream of protobufs, each after its length in four bytes.

use std::{
    fmt::Display,
    fs::File,
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::Path,
};

use aws_lc_rs::digest::{Context, SHA256};
use prost::Message;
use zip::ZipArchive;

use super::{cannot_write, damaged};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 256 << 10;

fn in_hex(digest: Context) -> String {
    digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}

pub(super) struct PartWriter<W: Write> {
    out: BufWriter<W>,
    digest: Context,
}

impl<W: Write> PartWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out: BufWriter::with_capacity(BUFFER_BYTES, out), digest: Context::new(&SHA256) }
    }

    pub fn put(&mut self, record: &impl Message) -> Result<()> {
        let bytes = record.encode_to_vec();
        let length = u32::try_from(bytes.len()).map_err(cannot_write)?.to_be_bytes();
        for piece in [length.as_slice(), bytes.as_slice()] {
            self.digest.update(piece);
            self.out.write_all(piece).map_err(cannot_write)?;
        }
        Ok(())
    }

    /// Returns the part's SHA-256.
    pub fn finish(self) -> Result<String> {
        self.out.into_inner().map_err(|failure| cannot_write(failure.error()))?;
        Ok(in_hex(self.digest))
    }
}

/// The next record of a part, with its size.
pub(super) fn next_record<M: Message + Default>(part: &mut impl BufRead) -> Result<Option<(M, usize)>> {
    if part.fill_buf().map_err(damaged)?.is_empty() {
        return Ok(None);
    }
    let (mut length, mut bytes) = ([0; 4], Vec::new());
    part.read_exact(&mut length).map_err(damaged)?;
    let length = u64::from(u32::from_be_bytes(length));
    // Room is made for the bytes that come, not for those that are announced.
    if Read::take(part, length).read_to_end(&mut bytes).map_err(damaged)? as u64 != length {
        return Err(damaged("a record ends early"));
    }
    Ok(Some((M::decode(bytes.as_slice()).map_err(damaged)?, bytes.len())))
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::invalid("file", format!("cannot read {}: {cause}", path.display()))
}

pub(super) struct Archive(ZipArchive<BufReader<File>>);

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.metadata().map_err(|cause| unreadable(path, cause))?.is_file() {
            return Err(unreadable(path, "it is not a plain file"));
        }
        let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        // A backup that is cut short may end with a zip file that was in the managed folder.
        if zip.offset() != 0 {
            return Err(damaged("its end is missing"));
        }
        Ok(Self(zip))
    }

    pub fn part<'a>(&'a mut self, name: &str) -> Result<impl BufRead + use<'a>> {
        let part = self.0.by_name(name).map_err(|cause| damaged(format!("{name}: {cause}")))?;
        Ok(BufReader::with_capacity(BUFFER_BYTES, part))
    }

    pub fn verify(&mut self, name: &str, sha256: &str) -> Result<()> {
        let (mut part, mut digest) = (self.part(name)?, Context::new(&SHA256));
        loop {
            let bytes = part.fill_buf().map_err(|cause| damaged(format!("{name}: {cause}")))?;
            let count = bytes.len();
            if count == 0 {
                break;
            }
            digest.update(bytes);
            part.consume(count);
        }
        if in_hex(digest) == sha256 { Ok(()) } else { Err(damaged(format!("{name} has the wrong checksum"))) }
    }
}
