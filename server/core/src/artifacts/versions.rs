//! A version as it is stored. Each has a folder inside its artifact's, with one file.

use prost::Message;
use tarn_proto::{ArtifactVersion, Privilege, names::AssetName};
use tarn_store::{Id, artifacts::VersionRow};
use tarn_worker_api::Location;

use crate::{Caller, Error, Result, db::Db, managed::Managed, storage::Purpose};

#[derive(Clone, PartialEq, Message)]
pub(super) struct SavedVersion {
    /// Without its name, number and source.
    #[prost(message, required, tag = "1")]
    pub facts: ArtifactVersion,
    #[prost(string, tag = "2")]
    pub folder_name: String,
    #[prost(int64, tag = "3")]
    pub run_id: Id,
    #[prost(string, tag = "4")]
    pub node: String,
}

pub(super) struct Version {
    pub number: i64,
    pub flow_id: Id,
    pub saved: SavedVersion,
}

pub(super) fn inside(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

pub(super) fn file_in(version_folder: &str) -> String {
    inside(version_folder, "data")
}

impl Version {
    pub fn of(row: &VersionRow) -> Result<Self> {
        Ok(Self {
            number: row.version,
            flow_id: row.flow_id,
            saved: SavedVersion::decode(row.body.as_slice())?,
        })
    }

    pub fn folder(&self, artifact: &Managed) -> String {
        inside(&artifact.asset.storage_location, &self.saved.folder_name)
    }
}

impl Db<'_> {
    pub(super) fn newest_version(&mut self, artifact: &Managed) -> Result<Option<Version>> {
        self.artifact_versions_before(artifact.object.id, i64::MAX, 1)?.first().map(Version::of).transpose()
    }

    /// The newest, if no number is given.
    pub(super) fn version_of_artifact(&mut self, artifact: &Managed, number: Option<i64>) -> Result<Version> {
        let name = artifact.name.full_name();
        let Some(number) = number else {
            return self.newest_version(artifact)?.ok_or_else(|| Error::not_found("artifact", &name));
        };
        let row = self.artifact_version(artifact.object.id, number)?;
        Version::of(&row.ok_or_else(|| Error::not_found(&format!("version {number} of artifact"), &name))?)
    }

    /// Takes READ_ARTIFACT.
    pub(super) fn readable_version(
        &mut self,
        caller: &Caller,
        name: &AssetName,
        number: Option<i64>,
    ) -> Result<(Managed, Version, Location)> {
        let artifact = self.managed(caller, name, |rights, place, what| {
            rights.require(Privilege::ReadArtifact, place, what)
        })?;
        let version = self.version_of_artifact(&artifact, number)?;
        let location =
            self.location(&artifact.held, &file_in(&version.folder(&artifact)), Purpose::Managed)?;
        Ok((artifact, version, location))
    }
}
