//! Reading one file that another source points at, with that source's cloud settings.

use std::{fs, io, path::Path, sync::Arc};

use tarn_connector::{Context, Error, HostPolicy, MAX_REPLY_BYTES, Result, Settings};

use crate::{cloud::Services, location::Location, settings::SETTINGS};

pub struct FileReader {
    host: Arc<HostPolicy>,
    services: Services,
}

impl FileReader {
    /// Contacts nothing. The source's TLS settings are meant for its own server, and do not apply.
    pub fn new(context: &Context<'_>) -> Result<Self> {
        let given = SETTINGS
            .iter()
            .filter_map(|setting| Some((setting.key.to_owned(), context.settings.get(setting)?.to_owned())));
        let settings = Settings::resolve(&crate::FILESET, &given.collect())
            .map_err(|error| Error::config(error.to_string()))?;
        Ok(Self { host: context.host.clone(), services: Services::new(settings, context.host.clone()) })
    }

    /// The file may be as large as a source's reply.
    pub async fn read(&self, url: &str) -> Result<Vec<u8>> {
        let location = Location::parse(url)?;
        let Some(bucket) = &location.bucket else {
            let (host, path) = (self.host.clone(), location.path());
            let done = tokio::task::spawn_blocking(move || read_from_disk(&host, &path)).await;
            return done.map_err(|error| {
                Error::from_source(format!("a call to the disk did not finish: {error}"))
            })?;
        };
        let (service, prefix) = (self.services.of_bucket(bucket)?, location.prefix());
        match prefix.strip_suffix('/') {
            Some(key) => service.read_object(&bucket.name, key).await,
            None => Err(Error::invalid("it is a bucket, not a file")),
        }
    }
}

fn read_from_disk(host: &HostPolicy, path: &Path) -> Result<Vec<u8>> {
    let real = host.check_path(path)?;
    if host.managed_dir().is_some_and(|managed| real.starts_with(managed)) {
        return Err(Error::config("it is in the server's managed folder, which holds other catalogs' files"));
    }
    let unreadable = |error: io::Error| Error::from_source(error.to_string());
    let facts = fs::metadata(&real).map_err(unreadable)?;
    if !facts.is_file() || facts.len() > MAX_REPLY_BYTES as u64 {
        return Err(Error::from_source(format!("it is not a file of at most {} MiB", MAX_REPLY_BYTES >> 20)));
    }
    fs::read(real).map_err(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_under_an_allowed_root_are_read() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        for folder in ["allowed", "other", "data", "data/managed"] {
            fs::create_dir(top.join(folder)).unwrap();
            fs::write(top.join(folder).join("file"), "text").unwrap();
        }
        let host = HostPolicy::new(Some(&top.join("data")), &[top.join("allowed")], false).unwrap();

        assert_eq!(read_from_disk(&host, &top.join("allowed/file")).unwrap(), b"text");
        for path in ["other/file", "data/file", "data/managed/file", "allowed", "allowed/missing"] {
            assert!(read_from_disk(&host, &top.join(path)).is_err(), "{path}");
        }
    }
}
