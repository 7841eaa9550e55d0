//! Versioned files that scripts publish and load. The server never looks inside one.

mod download;
mod publish;
mod python;
mod versions;

use std::{collections::HashMap, sync::Arc};

use tarn_proto::{
    Artifact, ArtifactVersion, AssetKind, DeleteArtifactRequest, DeleteArtifactVersionRequest,
    GetArtifactRequest, GetArtifactVersionRequest, ListArtifactVersionsRequest, ListArtifactVersionsResponse,
    ListArtifactsRequest, ListArtifactsResponse,
    names::{AssetName, Collection},
};
use tarn_store::Id;
use versions::Version;

use crate::{
    Caller, Core, Error, Result,
    access::{Places, Rights},
    db::Db,
    index::Author,
    managed::Managed,
    paging::{Cursor, Pager},
};

fn artifact_name(field: &str, text: &str) -> Result<AssetName> {
    let name = AssetName::parse(text)?;
    if name.kind != AssetKind::Artifact {
        return Err(Error::invalid(field, format!("{field} must end in artifacts/ARTIFACT")));
    }
    Ok(name)
}

fn version_name(text: &str) -> Result<(AssetName, i64)> {
    let parts = text.rsplit_once("/versions/").and_then(|(name, number)| Some((name, number.parse().ok()?)));
    let (name, number) =
        parts.ok_or_else(|| Error::invalid("name", "name must end in artifacts/ARTIFACT/versions/NUMBER"))?;
    Ok((artifact_name("name", name)?, number))
}

/// Shows versions to one caller, and reads each of their flows once.
struct Viewer {
    rights: Arc<Rights>,
    /// Unset for one that is gone or hidden.
    flows: HashMap<Id, Option<AssetName>>,
}

impl Viewer {
    fn new(db: &mut Db<'_>, caller: &Caller, artifact: &Managed) -> Result<Self> {
        Ok(Self { rights: db.rights(caller, artifact.object.metalake_id)?, flows: HashMap::new() })
    }

    fn flow(&mut self, db: &mut Db<'_>, id: Id) -> Result<Option<AssetName>> {
        if let Some(known) = self.flows.get(&id) {
            return Ok(known.clone());
        }
        let seen = db.managed_by_id(id)?.filter(|flow| self.rights.sees(&flow.place)).map(|flow| flow.name);
        self.flows.insert(id, seen.clone());
        Ok(seen)
    }

    fn version(&mut self, db: &mut Db<'_>, artifact: &Managed, version: Version) -> Result<ArtifactVersion> {
        let Version { number, flow_id, saved } = version;
        let name = format!("{}/versions/{number}", artifact.name);
        let mut shown = ArtifactVersion { name, version: number, ..saved.facts };
        if let Some(flow) = self.flow(db, flow_id)? {
            shown.source_run =
                Collection::Runs.name(&flow.schema.catalog.metalake, &saved.run_id.to_string());
            (shown.source_flow, shown.source_node) = (flow.to_string(), saved.node);
        }
        Ok(shown)
    }

    fn artifact(&mut self, db: &mut Db<'_>, artifact: Managed) -> Result<Artifact> {
        let newest = db.newest_version(&artifact)?;
        Ok(Artifact {
            name: artifact.name.to_string(),
            latest_version: newest.map(|version| self.version(db, &artifact, version)).transpose()?,
            version_count: db.count_artifact_versions(artifact.object.id)?.unsigned_abs(),
            etag: artifact.etag(),
            asset: Some(artifact.asset),
        })
    }
}

impl Db<'_> {
    /// The artifacts that have a version from this flow, and that the rights show.
    pub fn count_artifacts_of(&mut self, rights: &Rights, flow_id: Id) -> Result<u64> {
        let (mut places, mut count) = (Places::default(), 0);
        for id in self.artifacts_published_by(flow_id)? {
            if let Some(object) = self.object(id)? {
                count += u64::from(rights.sees(&places.of(self, &object)?));
            }
        }
        Ok(count)
    }

    fn artifact_to_delete(&mut self, caller: &Caller, name: &AssetName) -> Result<Managed> {
        let artifact = self.managed(caller, name, Rights::require_owner)?;
        artifact.held.check_writable()?;
        Ok(artifact)
    }
}

impl Core {
    pub async fn list_artifacts(
        &self,
        caller: Caller,
        request: ListArtifactsRequest,
    ) -> Result<ListArtifactsResponse> {
        self.read(move |db| {
            let ListArtifactsRequest { parent, page_size, page_token } = request;
            let (page, next_page_token) =
                db.managed_page(&caller, &parent, &[AssetKind::Artifact], page_size, &page_token)?;
            let mut artifacts = Vec::new();
            if let Some(first) = page.first() {
                let mut viewer = Viewer::new(db, &caller, first)?;
                for artifact in page {
                    artifacts.push(viewer.artifact(db, artifact)?);
                }
            }
            Ok(ListArtifactsResponse { artifacts, next_page_token })
        })
        .await
    }

    pub async fn get_artifact(&self, caller: Caller, request: GetArtifactRequest) -> Result<Artifact> {
        let name = artifact_name("name", &request.name)?;
        self.read(move |db| {
            let artifact = db.managed(&caller, &name, Rights::require_sight)?;
            Viewer::new(db, &caller, &artifact)?.artifact(db, artifact)
        })
        .await
    }

    pub async fn delete_artifact(&self, caller: Caller, request: DeleteArtifactRequest) -> Result<()> {
        let name = artifact_name("name", &request.name)?;
        self.write(move |db| {
            let artifact = db.artifact_to_delete(&caller, &name)?;
            artifact.check_etag(&request.etag)?;
            db.drop_managed(&Author::person(&caller, artifact.object.metalake_id), &artifact)
        })
        .await
    }

    pub async fn list_artifact_versions(
        &self,
        caller: Caller,
        request: ListArtifactVersionsRequest,
    ) -> Result<ListArtifactVersionsResponse> {
        let name = artifact_name("parent", &request.parent)?;
        self.read(move |db| {
            let artifact = db.managed(&caller, &name, Rights::require_sight)?;
            let id = artifact.object.id;
            let pager = Pager::new(("artifact_versions", id), request.page_size, &request.page_token)?;
            let before = if pager.after.number == 0 { i64::MAX } else { pager.after.number };
            let mut rows = db.artifact_versions_before(id, before, pager.limit())?;
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.version));
            let (mut viewer, mut artifact_versions) = (Viewer::new(db, &caller, &artifact)?, Vec::new());
            for row in rows {
                artifact_versions.push(viewer.version(db, &artifact, Version::of(&row)?)?);
            }
            Ok(ListArtifactVersionsResponse { artifact_versions, next_page_token })
        })
        .await
    }

    pub async fn get_artifact_version(
        &self,
        caller: Caller,
        request: GetArtifactVersionRequest,
    ) -> Result<ArtifactVersion> {
        let (name, number) = version_name(&request.name)?;
        self.read(move |db| {
            let artifact = db.managed(&caller, &name, Rights::require_sight)?;
            let version = db.version_of_artifact(&artifact, Some(number))?;
            Viewer::new(db, &caller, &artifact)?.version(db, &artifact, version)
        })
        .await
    }

    pub async fn delete_artifact_version(
        &self,
        caller: Caller,
        request: DeleteArtifactVersionRequest,
    ) -> Result<()> {
        let (name, number) = version_name(&request.name)?;
        self.write(move |db| {
            let artifact = db.artifact_to_delete(&caller, &name)?;
            let version = db.version_of_artifact(&artifact, Some(number))?;
            if db.version_of_artifact(&artifact, None)?.number == number {
                let message = format!(
                    "version {number} is the newest of artifact {}; publish another, or delete the whole artifact",
                    artifact.name.full_name()
                );
                return Err(Error::refused("NEWEST_VERSION", message));
            }
            db.purge_artifact_version(artifact.object.id, number)?;
            db.discard_folder(&artifact.held, &version.folder(&artifact))
        })
        .await
    }
}
