//! Where files are. Paths are literal, as in Hadoop: `%20` is three characters.

use std::{fmt, path::PathBuf};

use super::Cloud;
use crate::{Error, Result};

/// The longest key that the clouds take. A location is also a key in Tarn's store.
const LONGEST_LOCATION: usize = 1024;

/// A bucket, or an Azure container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BucketName {
    pub cloud: Cloud,
    /// Empty, except in Azure.
    pub account: String,
    pub name: String,
}

impl BucketName {
    fn parse(cloud: Cloud, authority: &str) -> Result<Self> {
        let (name, account) = match authority.split_once('@') {
            Some((name, host)) if cloud == Cloud::Azure => (name, host.split('.').next().unwrap_or_default()),
            _ => (authority, ""),
        };
        if cloud == Cloud::Azure && !is_name(account) {
            return Err(Error::invalid(
                "an Azure location starts abfss://CONTAINER@ACCOUNT.dfs.core.windows.net",
            ));
        }
        // `$web` and `$logs` are containers.
        if !is_name(name.strip_prefix('$').filter(|_| cloud == Cloud::Azure).unwrap_or(name)) {
            // Not quoted, since what is wrong with it may be a key and a secret.
            return Err(Error::invalid("a bucket's name has letters, digits, dots, dashes and underscores"));
        }
        Ok(Self { cloud, account: account.to_ascii_lowercase(), name: name.into() })
    }

    /// The one spelling that FEEDS edges use.
    pub fn url(&self) -> String {
        match self.cloud {
            Cloud::S3 => format!("s3://{}", self.name),
            Cloud::Gcs => format!("gs://{}", self.name),
            Cloud::Azure => format!("abfss://{}@{}.dfs.core.windows.net", self.name, self.account),
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

/// A folder, with no `..` in its path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Unset on the server's disk.
    pub bucket: Option<BucketName>,
    /// What comes before the path, as it was written: `s3a://lake`, `file://`, or nothing.
    start: String,
    folders: Vec<String>,
}

impl Location {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST_LOCATION {
            return Err(Error::invalid(format!("a location has at most {LONGEST_LOCATION} bytes")));
        }
        if text.starts_with('/') {
            return Ok(Self { bucket: None, start: String::new(), folders: split_path(text)? });
        }
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        let cloud = match scheme.to_ascii_lowercase().as_str() {
            "file" if rest.starts_with('/') && matches!(authority, "" | "localhost") => None,
            "s3" | "s3a" | "s3n" => Some(Cloud::S3),
            "gs" => Some(Cloud::Gcs),
            "abfs" | "abfss" | "wasb" | "wasbs" => Some(Cloud::Azure),
            other @ ("hdfs" | "oss" | "cosn" | "gvfs") => {
                return Err(Error::invalid(format!("Tarn cannot reach {other}:// locations")));
            }
            _ => {
                return Err(Error::invalid(
                    "a location is an absolute path, or starts with file:///, s3://, gs:// or abfss://",
                ));
            }
        };
        let bucket = cloud.map(|cloud| BucketName::parse(cloud, authority)).transpose()?;
        if bucket.is_some() && (path.starts_with('/') || path.contains("//")) {
            // In a bucket `a//b` is not `a/b`, so tidying it would name other files.
            return Err(Error::invalid("a location in a bucket cannot have two slashes in a row"));
        }
        Ok(Self { bucket, start: format!("{scheme}://{authority}"), folders: split_path(path)? })
    }

    pub fn is_top(&self) -> bool {
        self.folders.is_empty()
    }

    /// The folder for a schema or fileset of this name, which is one level down whatever the name holds.
    pub fn child(&self, name: &str) -> Result<Self> {
        let is_dots = matches!(name, "." | "..");
        let escape = |letter: char| {
            if is_dots || letter.is_ascii_control() || matches!(letter, '/' | '\\' | '%') {
                format!("%{:02X}", u32::from(letter))
            } else {
                letter.to_string()
            }
        };
        let mut child = self.clone();
        child.folders.push(name.chars().map(escape).collect());
        Self::parse(&child.to_string())
    }

    /// Another path on the disk, spelled as this one is.
    pub fn with_path(&self, path: PathBuf) -> Result<Self> {
        let text = path.to_str().ok_or_else(|| Error::invalid(format!("{} is not UTF-8", path.display())))?;
        Self::parse(&format!("{}{text}", self.start))
    }

    /// For a location on the disk.
    pub fn path(&self) -> PathBuf {
        format!("/{}", self.folders.join("/")).into()
    }

    /// What the keys of the files start with. It ends in a slash, or `a` would also take in `ab`.
    pub fn prefix(&self) -> String {
        prefix_of(&self.folders)
    }

    /// The same for every spelling, and the start of the key of every location inside this one.
    pub fn key(&self) -> String {
        format!("{}/{}", self.bucket.as_ref().map(BucketName::url).unwrap_or_default(), self.prefix())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.bucket.is_some() && self.is_top() { "" } else { "/" };
        write!(out, "{}{slash}{}", self.start, self.folders.join("/"))
    }
}

/// The folders along a path that only goes down.
pub fn split_path(path: &str) -> Result<Vec<String>> {
    if path.contains('\0') || path.split(['/', '\\']).any(|part| part == "..") {
        return Err(Error::invalid("a path cannot hold `..` or a NUL character"));
    }
    Ok(path.split('/').filter(|part| !matches!(*part, "" | ".")).map(String::from).collect())
}

pub fn prefix_of(folders: &[String]) -> String {
    folders.iter().flat_map(|folder| [folder.as_str(), "/"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_place_has_one_key() {
        for (text, key) in [
            ("/data/a", "/data/a/"),
            ("file:/data//a/", "/data/a/"),
            ("file:///data/./a", "/data/a/"),
            ("file://localhost/data/a", "/data/a/"),
            ("S3A://lake/a b/%41/", "s3://lake/a b/%41/"),
            ("gs://lake", "gs://lake/"),
            ("wasbs://box@Acme.blob.core.windows.net/a", "abfss://box@acme.dfs.core.windows.net/a/"),
        ] {
            let location = Location::parse(text).unwrap();
            assert_eq!(location.key(), key);
            assert_eq!(Location::parse(key).unwrap().key(), key);
            assert_eq!(Location::parse(&location.to_string()).unwrap(), location);
        }
    }

    #[test]
    fn unclear_locations_are_refused() {
        for text in [
            "",
            "data/a",
            "file:data",
            "file://elsewhere/a",
            "/data/../etc",
            "/data/a\0",
            "s3://",
            "s3:/lake",
            "s3://../a",
            "s3://lake//a",
            "s3://lake/a/../b",
            "s3://lake?acl",
            "s3://id:secret@lake/a",
            "abfss://box/a",
            "hdfs://node/a",
        ] {
            assert!(Location::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_name_is_always_one_folder() {
        let top = Location::parse("s3a://lake").unwrap();
        for (name, folder) in [("..", "%2E%2E"), ("../x", "..%2Fx"), ("..%2Fx", "..%252Fx"), ("é 1", "é 1")]
        {
            assert_eq!(top.child(name).unwrap().to_string(), format!("s3a://lake/{folder}"));
        }
    }
}
