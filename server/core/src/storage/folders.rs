//! Naming the folders of tables and artifacts, and marking those that are to be deleted.

use prost::Message;
use tarn_connector::cloud::location::Location as Place;
use tarn_proto::{Catalog, time};
use tarn_store::{Resource, storage::DiscardedFolder};
use tarn_worker_api::Location;
use uuid::{Uuid, fmt::Simple};

use super::{LOCAL, Purpose, file_url, misconfigured, own_folder};
use crate::{Code, Error, Result, db::Db, namespaces::Registration};

/// The kind of resource that keeps a discarded folder's credentials, for when its catalog is gone.
const CREDENTIALS: &str = "discarded folder";
const DRAFT_MILLIS: i64 = 24 * 3600 * 1000;
/// In bytes. With its id, a folder's name stays well within what file systems take.
const LONGEST_STEM: usize = 100;

/// Only what no engine or shell takes for anything but a name.
fn folder_name(name: &str) -> String {
    let plain = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
    format!("{}_{}", &plain[..plain.floor_char_boundary(LONGEST_STEM)], Uuid::new_v4().simple())
}

/// Whether it is, or is inside, a folder that [`folder_name`] has named.
fn is_tarns(url: &str) -> bool {
    let is_id = |text: &str| text.len() == Simple::LENGTH && Uuid::try_parse(text).is_ok();
    url.split('/').any(|part| part.rsplit_once('_').is_some_and(|(_, id)| is_id(id)))
}

impl Db<'_> {
    /// Returns the URL of a folder that nothing else has. Unless [`Self::keep_folder`] follows, it is
    /// deleted after a day.
    pub fn new_folder(&mut self, held: &Registration, name: &str) -> Result<String> {
        let mut root = held.reference().location;
        if root.is_empty() {
            let own = own_folder(&self.core.options.host, held).ok_or_else(|| {
                misconfigured(format!(
                    "this server has no data directory, so catalog {0} needs a location; set one with \
                     `tarn catalog update {0} -p location=URL`",
                    held.catalog.name
                ))
            })?;
            root = file_url(&own)?;
        }
        let folder = Place::parse(&root)?.child(&folder_name(name))?;
        let location = self.location(held, &folder.to_string(), Purpose::Managed)?;
        let row = self.add_discarded_folder(held, &location.url, true)?;
        self.save_credentials(&row, &location)?;
        Ok(location.url)
    }

    /// Goes in the transaction that gives the folder to a table or an artifact.
    pub fn keep_folder(&mut self, url: &str) -> Result<()> {
        let draft = self.draft_folder(url)?.ok_or_else(|| {
            Error::new(
                Code::Aborted,
                "WRITE_ABANDONED",
                "the write was taken to have died, and is undone; try again",
            )
        })?;
        Ok(self.delete_discarded_folder(draft.id)?)
    }

    /// Has a new folder deleted from `due_time` on, unless it has been kept.
    pub fn abandon_folder(&mut self, url: &str, due_time: i64) -> Result<()> {
        let Some(draft) = self.draft_folder(url)? else { return Ok(()) };
        Ok(self.update_discarded_folder(&DiscardedFolder { is_draft: false, due_time, ..draft })?)
    }

    /// Its files are deleted soon after the commit.
    pub fn discard_folder(&mut self, held: &Registration, url: &str) -> Result<()> {
        if !is_tarns(url) {
            return Err(Error::internal(format!("{url} is no folder of Tarn's, so it is not deleted")));
        }
        let row = self.add_discarded_folder(held, url, false)?;
        self.renew_credentials(&row, held)
    }

    fn add_discarded_folder(
        &mut self,
        held: &Registration,
        url: &str,
        is_draft: bool,
    ) -> Result<DiscardedFolder> {
        let row = DiscardedFolder {
            id: self.new_ids(1)?,
            catalog_id: held.catalog.id,
            url: url.into(),
            is_local: url.starts_with(LOCAL),
            is_draft,
            due_time: time::now_millis() + if is_draft { DRAFT_MILLIS } else { 0 },
            attempt_count: 0,
        };
        self.insert_discarded_folder(&row)?;
        Ok(row)
    }

    /// Settings that no longer work must not keep a table from being dropped.
    fn renew_credentials(&mut self, row: &DiscardedFolder, held: &Registration) -> Result<()> {
        if row.is_local {
            return Ok(());
        }
        match self.location(held, &row.url, Purpose::Managed) {
            Ok(location) => self.save_credentials(row, &location),
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => Err(error),
            Err(error) => {
                tracing::warn!(%error, folder = row.url.as_str(), "cannot reach a folder to delete it");
                Ok(())
            }
        }
    }

    /// As a resource of no metalake, so that it is sealed again when the master key changes.
    fn save_credentials(&mut self, row: &DiscardedFolder, location: &Location) -> Result<()> {
        if row.is_local {
            return Ok(());
        }
        let body = self.core.options.master_key.seal(row.id, location.encode_to_vec())?;
        let (id, name, kind) = (row.id, row.id.to_string(), CREDENTIALS.into());
        self.delete_resource(id)?;
        Ok(self.insert_resource(&Resource {
            id,
            metalake_id: 0,
            kind,
            name,
            version: 1,
            body,
            status: None,
        })?)
    }

    /// How a folder in a bucket was reached when it was discarded. If that has failed, how its
    /// catalog reaches it now.
    pub(super) fn discarded_location(&mut self, row: &DiscardedFolder) -> Result<Option<Location>> {
        if row.attempt_count > 0
            && let Some(catalog) = self.record::<Catalog>(row.catalog_id)?
        {
            let held = self.registration(catalog)?;
            self.renew_credentials(row, &held)?;
        }
        let Some(mut saved) = self.resource(row.id)? else { return Ok(None) };
        Ok(Some(Location::decode(self.core.options.master_key.open(row.id, &mut saved.body)?)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_makes_one_plain_folder_that_is_known_again() {
        for (name, stem) in [("Orders", "Orders_"), ("../a b%", "___a_b__"), ("größe", "größe_")] {
            let folder = folder_name(name);
            assert_eq!(&folder[..folder.len() - Simple::LENGTH], stem);
            assert!(is_tarns(&format!("s3://lake/{folder}")) && is_tarns(&format!("file:///a/{folder}/7")));
        }
        assert!(folder_name(&"é".repeat(200)).len() < 255);
        assert!(!is_tarns("s3://lake") && !is_tarns("file:///srv/my_tables"));
    }
}
