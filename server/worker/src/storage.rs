//! Reaches the folders that a server has given to a job, and nothing around them.

mod cloud;
mod disk;
mod folder;
pub(crate) mod http;

use std::{io, sync::Arc};

use deltalake::datafusion::prelude::SessionContext;
use futures::{StreamExt, TryStreamExt};
use object_store::{ObjectStore, local::LocalFileSystem, path::Path};
use tarn_connector::cloud::location::Location as Place;
use tarn_worker_api::{FailureKind, Location};
use url::Url;
use uuid::Uuid;

use self::folder::Folder;
use crate::error::{Error, Result};

fn misconfigured(error: impl ToString) -> Error {
    Error::new(FailureKind::Storage, error.to_string())
}

fn place_of(location: &Location) -> Result<(Place, Path)> {
    let place = Place::parse(&location.url).map_err(|error| Error::invalid(error.message))?;
    let path = Path::parse(place.prefix()).map_err(|error| Error::invalid(error.to_string()))?;
    Ok((place, path))
}

fn folder_at(location: &Location) -> Result<(Folder, Path)> {
    let (place, path) = place_of(location)?;
    let folder = match &place.bucket {
        Some(bucket) => Folder::new(cloud::connect(bucket, &location.options)?, path.clone(), false),
        None => Folder::new(Arc::new(LocalFileSystem::new()), path.clone(), true),
    };
    Ok((folder, path))
}

/// A store that holds only the location's file or folder, and the path of that. Contacts nothing.
pub fn open(location: &Location) -> Result<(Arc<dyn ObjectStore>, Path)> {
    let (folder, path) = folder_at(location)?;
    Ok((Arc::new(folder), path))
}

/// Gives the folder a URL of its own, so that it shares credentials with no other in its bucket.
pub fn mount(location: &Location) -> Result<(Arc<dyn ObjectStore>, Url)> {
    // The path is unique too, since DataFusion caches a file's footer by its path alone.
    let id = Uuid::new_v4().simple().to_string();
    let url =
        Url::parse(&format!("tarn://{id}/{id}/")).map_err(|error| Error::internal(error.to_string()))?;
    Ok((Arc::new(folder_at(location)?.0.shown_as(Path::from(id))), url))
}

/// Returns the URL under which the session can list and read the folder.
pub fn register(context: &SessionContext, location: &Location) -> Result<Url> {
    let (store, url) = mount(location)?;
    context.register_object_store(&url, store);
    Ok(url)
}

/// A folder that is not there is no error.
pub async fn delete(location: &Location) -> Result<()> {
    let (place, _) = place_of(location)?;
    if place.is_top() {
        return Err(Error::invalid("a whole bucket or disk is never deleted"));
    }
    if place.bucket.is_none() {
        return match tokio::fs::remove_dir_all(place.path()).await {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        };
    }
    let (store, path) = open(location)?;
    let mut deleted = store.delete_stream(store.list(Some(&path)).map_ok(|file| file.location).boxed());
    while let Some(outcome) = deleted.next().await {
        match outcome {
            Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use object_store::{ObjectStoreExt, PutMode};

    use super::*;

    fn at(url: String) -> Location {
        Location { url, ..Location::default() }
    }

    #[test]
    fn a_bucket_without_credentials_is_refused_before_any_request() {
        for url in ["s3://lake/a", "gs://lake/a", "abfss://box@acme.dfs.core.windows.net/a"] {
            assert!(open(&at(url.into())).unwrap_err().message.contains("no credentials"), "{url}");
        }
    }

    #[tokio::test]
    async fn a_folder_lists_in_order_and_shows_nothing_around_it() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        fs::write(top.join("outside"), "not the table's").unwrap();
        let (store, url) = mount(&at(format!("file://{}/a b%41", top.display()))).unwrap();
        let path = |name: &str| Path::from(url.path()).join(name);
        for name in ["2", "3", "1"] {
            store.put_opts(&path(name), "rows".into(), PutMode::Create.into()).await.unwrap();
        }
        let again = store.put_opts(&path("1"), "other".into(), PutMode::Create.into()).await;
        assert!(matches!(again, Err(object_store::Error::AlreadyExists { .. })));
        let listed: Vec<Path> = store.list(None).map_ok(|file| file.location).try_collect().await.unwrap();
        assert_eq!(listed, ["1", "2", "3"].map(path));
        assert_eq!(fs::read_to_string(top.join("a b%41/1")).unwrap(), "rows");

        symlink(top.join("outside"), top.join("a b%41/link")).unwrap();
        for way_out in [path("link"), Path::from("outside")] {
            assert!(store.get(&way_out).await.unwrap_err().to_string().contains("outside the folder"));
        }
    }
}
