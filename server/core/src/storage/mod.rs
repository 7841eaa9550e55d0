//! Where files may be, and the credentials with which a worker reaches them.

mod folders;
mod sweep;

use std::path::{Path, PathBuf};

pub(crate) use sweep::retry_time;
use tarn_connector::{
    HostPolicy, Settings,
    cloud::{location::Location as Place, options},
};
use tarn_proto::Properties;
use tarn_worker_api::Location;

use crate::{Error, Result, db::Db, namespaces::Registration};

const LOCAL: &str = "file://";

/// Who chose a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Tarn did, for a managed catalog's table or artifact.
    Managed,
    /// A person or a source did, so it must not lead to what Tarn keeps for others.
    Outside,
}

fn misconfigured(message: impl Into<String>) -> Error {
    tarn_connector::Error::config(message).into()
}

/// The catalog's part of the server's managed folder.
fn own_folder(host: &HostPolicy, held: &Registration) -> Option<PathBuf> {
    let part = if held.is_managed() { "catalogs" } else { "filesets" };
    host.managed_dir().map(|managed| managed.join(part).join(held.catalog.id.to_string()))
}

fn file_url(path: &Path) -> Result<String> {
    let text = path.to_str().ok_or_else(|| misconfigured(format!("{} is not UTF-8", path.display())))?;
    Ok(format!("{LOCAL}{text}"))
}

/// `own` is the only part of the managed folder that may be reached.
fn on_disk(host: &HostPolicy, path: &Path, own: Option<PathBuf>) -> Result<Location> {
    let real = host.check_path(path)?;
    let is_own = own.is_some_and(|own| real.starts_with(own));
    let overlaps = |managed: PathBuf| real.starts_with(&managed) || managed.starts_with(&real);
    if !is_own && host.managed_dir().is_some_and(overlaps) {
        return Err(misconfigured(format!(
            "{} is in the server's managed folder, or holds it; name a managed table instead of its files",
            path.display()
        )));
    }
    let mut options = Properties::new();
    options.extend((!is_own).then(foreign));
    Ok(Location { url: file_url(&real)?, options })
}

fn foreign() -> (String, String) {
    (options::FOREIGN.into(), "true".into())
}

impl Db<'_> {
    /// `url` is a folder or a file, and is literal: `%20` is three characters. Contacts nothing.
    pub fn location(&mut self, held: &Registration, url: &str, purpose: Purpose) -> Result<Location> {
        let core = self.core;
        let (host, place) = (&*core.options.host, Place::parse(url)?);
        let Some(bucket) = &place.bucket else {
            // A fileset catalog's own files are meant to be named by people.
            let may_be_own = purpose == Purpose::Managed || !held.is_managed();
            return on_disk(host, &place.path(), own_folder(host, held).filter(|_| may_be_own));
        };
        let in_catalog = |problem: String| misconfigured(format!("catalog {}: {problem}", held.catalog.name));
        let settings = Settings::resolve(held.provider, &self.resolved_settings(held)?)
            .map_err(|error| in_catalog(error.to_string()))?;
        let mut options =
            options::for_bucket(bucket, &settings, host).map_err(|error| in_catalog(error.message))?;
        options.extend([foreign()]);
        Ok(Location { url: place.key().trim_end_matches('/').into(), options })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_managed_folder_is_reached_only_by_the_catalog_that_has_a_part_of_it() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        std::fs::create_dir(top.join("data")).unwrap();
        let host = HostPolicy::new(Some(&top.join("data")), std::slice::from_ref(&top), false).unwrap();
        let own = top.join("data/managed/catalogs/7");

        assert!(on_disk(&host, &own.join("t"), Some(own.clone())).unwrap().options.is_empty());
        assert!(on_disk(&host, &top.join("theirs"), None).unwrap().options.contains_key(options::FOREIGN));
        assert!(on_disk(&host, &own.join("t"), None).is_err());
        for path in [top.join("data/managed/catalogs/70"), top.join("data/tarn.db"), top] {
            assert!(on_disk(&host, &path, Some(own.clone())).is_err(), "{}", path.display());
        }
    }
}
