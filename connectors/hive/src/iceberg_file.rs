//! The metadata file of an Iceberg table or view, at which the metastore only points.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use tarn_connector::{
    AssetRef, Error, ErrorKind, MAX_REPLY_BYTES, Result,
    iceberg::{Metadata, Object},
};
use tarn_proto::AssetKind;
use tarn_storage::FileReader;

use crate::{
    idl,
    read::{self, Origin},
    thrift::Struct,
};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Where the current metadata of what the metastore sent is.
pub fn location(sent: &Struct, at: &AssetRef) -> Result<String> {
    let mut parameters = sent.properties(idl::table::PARAMETERS);
    let is_asked_kind = read::is_view(sent) == (at.kind == AssetKind::View);
    if Origin::of(sent, &parameters) != Origin::Iceberg || !is_asked_kind {
        return Err(Error::not_found(format!("{} is not an Iceberg {}", at.name, at.kind.word())));
    }
    parameters
        .remove("metadata_location")
        .ok_or_else(|| Error::from_source(format!("the metastore has no metadata_location for {}", at.name)))
}

pub async fn load(files: &FileReader, location: String, kind: AssetKind) -> Result<Metadata> {
    match files.read(&location).await.and_then(|bytes| parse(&bytes, kind)) {
        Ok(document) => Ok(Metadata { location: Some(location), document }),
        Err(error) => {
            // The table is there and the request is right, whatever is wrong with the file.
            let kind = match error.kind {
                ErrorKind::NotFound => ErrorKind::Source,
                ErrorKind::Invalid => ErrorKind::Config,
                same => same,
            };
            Err(Error {
                kind,
                message: format!("cannot read the metadata file {location}: {error}"),
                ..error
            })
        }
    }
}

fn unzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let size = MultiGzDecoder::new(bytes)
        .take(MAX_REPLY_BYTES as u64 + 1)
        .read_to_end(&mut text)
        .map_err(|error| Error::from_source(format!("it cannot be unzipped: {error}")))?;
    if size > MAX_REPLY_BYTES {
        return Err(Error::from_source(format!("unzipped, it is larger than {} MiB", MAX_REPLY_BYTES >> 20)));
    }
    Ok(text)
}

/// Whoever can create a table can point it at any file, so nothing of another kind is returned or quoted.
fn parse(bytes: &[u8], kind: AssetKind) -> Result<Object> {
    let unzipped = bytes.starts_with(&GZIP_MAGIC).then(|| unzip(bytes)).transpose()?;
    let own_key = if kind == AssetKind::View { "view-uuid" } else { "last-column-id" };
    let is_metadata = |document: &Object| {
        ["format-version", "location", own_key].iter().all(|key| document.contains_key(*key))
    };
    serde_json::from_slice::<Object>(unzipped.as_deref().unwrap_or(bytes))
        .ok()
        .filter(is_metadata)
        .ok_or_else(|| Error::from_source(format!("it is not the metadata of an Iceberg {}", kind.word())))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::{Compression, write::GzEncoder};

    use super::*;

    const TABLE: &[u8] = br#"{"format-version": 2, "location": "s3://lake/t", "last-column-id": 1}"#;

    #[test]
    fn a_file_is_read_plain_or_zipped() {
        let mut zipper = GzEncoder::new(Vec::new(), Compression::fast());
        zipper.write_all(TABLE).unwrap();
        let zipped = zipper.finish().unwrap();

        assert_eq!(parse(TABLE, AssetKind::Table).unwrap()["location"], "s3://lake/t");
        assert_eq!(parse(&zipped, AssetKind::Table).unwrap()["location"], "s3://lake/t");
        assert!(parse(&zipped[..zipped.len() / 2], AssetKind::Table).is_err());
    }

    #[test]
    fn any_other_file_is_refused_without_being_quoted() {
        for text in [r#"{"password": "canary"}"#, r#""canary""#, "canary", ""] {
            assert!(!parse(text.as_bytes(), AssetKind::Table).unwrap_err().message.contains("canary"));
        }
        assert!(parse(TABLE, AssetKind::View).is_err());
    }
}
