//! Storing what a node has published: first the files, and then all the versions in one transaction.

use prost::Message;
use tarn_proto::{
    ArtifactVersion, Asset, AssetKind, Privilege,
    names::{AssetName, SchemaName},
    time,
};
use tarn_store::{Id, artifacts::VersionRow};
use tarn_worker_api::{Location, Publication, StoreFile, Stored};

use super::{
    python::named,
    versions::{SavedVersion, Version, file_in, inside},
};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    index::Author,
    managed::{Found, Managed},
    namespaces::Registration,
    runs::Lease,
    storage::Purpose,
    worker::Job,
};

const ATTEMPTS: usize = 3;
const VERSIONS_AT_ONCE: i64 = 100;
const CHANGED: &str = "ARTIFACT_CHANGED";

#[derive(Clone)]
pub(super) struct Publisher {
    pub caller: Caller,
    pub home: SchemaName,
    pub lease: Lease,
    pub node: String,
}

/// A publication, with the place that its file goes to.
#[derive(Clone)]
struct Staged {
    publication: Publication,
    name: AssetName,
    held: Registration,
    artifact_folder: String,
    is_new: bool,
    folder_name: String,
    location: Location,
}

impl Staged {
    fn folder(&self) -> String {
        inside(&self.artifact_folder, &self.folder_name)
    }
}

impl Db<'_> {
    fn artifact_or_free(&mut self, caller: &Caller, name: &AssetName) -> Result<Found> {
        self.managed_or_free(caller, name, |rights, place, what| {
            rights.require(Privilege::PublishArtifact, place, what)
        })
    }

    fn stage_versions(
        &mut self,
        publisher: &Publisher,
        publications: Vec<Publication>,
    ) -> Result<Vec<Staged>> {
        self.check_lease(publisher.lease)?;
        let mut all: Vec<Staged> = Vec::new();
        for publication in publications {
            let name = named(&publication.name, &publisher.home)?;
            let (name, held, artifact_folder, is_new) =
                match self.artifact_or_free(&publisher.caller, &name)? {
                    Found::Existing(found) => (found.name, found.held, found.asset.storage_location, false),
                    Found::Free(slot) => {
                        let is_same = |other: &&Staged| {
                            other.name.schema == slot.name.schema
                                && other.name.name.to_lowercase() == slot.name.name.to_lowercase()
                        };
                        let folder = match all.iter().find(is_same) {
                            Some(earlier) => earlier.artifact_folder.clone(),
                            None => self.new_folder(&slot.held, &slot.name.name)?,
                        };
                        (slot.name, slot.held, folder, true)
                    }
                };
            // Not the version's number, which is not known until the end.
            let folder_name = self.new_ids(1)?.to_string();
            let file = file_in(&inside(&artifact_folder, &folder_name));
            let location = self.location(&held, &file, Purpose::Managed)?;
            all.push(Staged { publication, name, held, artifact_folder, is_new, folder_name, location });
        }
        Ok(all)
    }

    /// The artifact whose folder the file is in, which is made now if it is new.
    fn artifact_for(&mut self, author: &Author, staged: &Staged) -> Result<Managed> {
        match self.artifact_or_free(&author.caller, &staged.name)? {
            Found::Existing(found) if found.asset.storage_location == staged.artifact_folder => Ok(found),
            Found::Free(slot) if staged.is_new && slot.held.catalog.id == staged.held.catalog.id => {
                self.keep_folder(&staged.artifact_folder)?;
                let storage_location = staged.artifact_folder.clone();
                let asset = Asset { kind: AssetKind::Artifact.into(), storage_location, ..Asset::default() };
                self.create_managed(author, slot, asset, Vec::new())
            }
            _ => {
                let name = staged.name.full_name();
                let message =
                    format!("artifact {name} was made, renamed or deleted while it was being published");
                Err(Error::new(Code::Aborted, CHANGED, message))
            }
        }
    }

    /// The artifact, if this node of this run stored the same bytes in it before the run was resumed.
    fn published_before(
        &mut self,
        publisher: &Publisher,
        staged: &Staged,
        stored: &Stored,
    ) -> Result<Option<Id>> {
        let Found::Existing(artifact) = self.artifact_or_free(&publisher.caller, &staged.name)? else {
            return Ok(None);
        };
        let (Lease { run_id, item_id, .. }, mut before) = (publisher.lease, i64::MAX);
        loop {
            let rows = self.artifact_versions_before(artifact.object.id, before, VERSIONS_AT_ONCE)?;
            let Some(oldest) = rows.last() else { return Ok(None) };
            before = oldest.version;
            for row in rows.iter().filter(|row| row.flow_id == item_id) {
                let saved = Version::of(row)?.saved;
                // A flow has one run at a time.
                if saved.run_id != run_id {
                    return Ok(None);
                }
                if saved.node == publisher.node && saved.facts.sha256 == stored.sha256 {
                    return Ok(Some(artifact.object.id));
                }
            }
        }
    }

    fn add_versions(&mut self, publisher: &Publisher, files: Vec<(Stored, Staged)>) -> Result<Vec<Id>> {
        // All are looked for first, since a script may well publish the same bytes twice.
        let (mut ids, mut new) = (Vec::new(), Vec::new());
        for (stored, staged) in files {
            match self.published_before(publisher, &staged, &stored)? {
                Some(id) => {
                    self.discard_folder(&staged.held, &staged.folder())?;
                    ids.push(id);
                }
                None => new.push((stored, staged)),
            }
        }
        for (stored, staged) in new {
            ids.push(self.add_version(publisher, staged, stored)?);
        }
        Ok(ids)
    }

    fn add_version(&mut self, publisher: &Publisher, staged: Staged, stored: Stored) -> Result<Id> {
        let Lease { run_id, metalake_id, item_id, .. } = publisher.lease;
        let author = Author { metalake_id, caller: publisher.caller.clone(), run_id: Some(run_id) };
        let mut artifact = self.artifact_for(&author, &staged)?;
        let version = self.newest_version(&artifact)?.map_or(1, |newest| newest.number + 1);
        let facts = ArtifactVersion {
            sha256: stored.sha256,
            size_bytes: stored.size_bytes,
            format: staged.publication.format,
            metadata: staged.publication.metadata,
            creator: author.caller.name().into(),
            create_time: Some(time::now()),
            ..ArtifactVersion::default()
        };
        let saved =
            SavedVersion { facts, folder_name: staged.folder_name, run_id, node: publisher.node.clone() };
        let artifact_id = artifact.object.id;
        let row = VersionRow { artifact_id, version, flow_id: item_id, body: saved.encode_to_vec() };
        self.insert_artifact_version(&row)?;
        // So that the etag and the time of the last update move.
        artifact.state = version.encode_to_vec();
        self.save_managed(&author, &artifact)?;
        self.log_written(&author, &artifact)?;
        Ok(artifact_id)
    }
}

impl Core {
    /// Returns the artifacts' ids.
    pub(super) async fn publish_artifacts(
        &self,
        job: &mut Job,
        publisher: &Publisher,
        publications: &[Publication],
    ) -> Result<Vec<Id>> {
        let mut attempt = 1;
        loop {
            let (by, wanted) = (publisher.clone(), publications.to_vec());
            let staged = self.write(move |db| db.stage_versions(&by, wanted)).await?;
            match self.store_versions(job, publisher.clone(), staged.clone()).await {
                Ok(ids) => return Ok(ids),
                Err(error) => {
                    self.discard_staged(staged, &error).await;
                    if error.reason != CHANGED || attempt == ATTEMPTS {
                        return Err(error);
                    }
                }
            }
            attempt += 1;
        }
    }

    async fn store_versions(
        &self,
        job: &mut Job,
        publisher: Publisher,
        staged: Vec<Staged>,
    ) -> Result<Vec<Id>> {
        let mut stored = Vec::new();
        for one in staged {
            let command = StoreFile { file: one.publication.file, location: Some(one.location.clone()) };
            stored.push((job.call(command).await?, one));
        }
        self.write(move |db| {
            db.check_lease(publisher.lease)?;
            db.add_versions(&publisher, stored)
        })
        .await
    }

    /// A new artifact's folder goes by itself, since it was never kept.
    async fn discard_staged(&self, staged: Vec<Staged>, cause: &Error) {
        // If the store itself failed, the versions may have been committed after all.
        if cause.is_of_server() {
            return;
        }
        let discarded = self.write(move |db| {
            staged
                .iter()
                .filter(|one| !one.is_new)
                .try_for_each(|one| db.discard_folder(&one.held, &one.folder()))
        });
        if let Err(error) = discarded.await {
            tracing::warn!(%error, "cannot discard the files of versions that were not published");
        }
    }
}
