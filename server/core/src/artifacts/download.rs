//! Sending a version's bytes, which a worker fetches and checks.

use async_stream::try_stream;
use futures::StreamExt;
use tarn_proto::{DownloadArtifactRequest, DownloadArtifactResponse};
use tarn_worker_api::{LoadFile, SendFile};

use super::{Viewer, artifact_name};
use crate::{Caller, Core, Replies, Result, worker::Step};

impl Core {
    pub async fn download_artifact(
        &self,
        caller: Caller,
        request: DownloadArtifactRequest,
    ) -> Result<Replies<DownloadArtifactResponse>> {
        let name = artifact_name("name", &request.name)?;
        let found = self.read(move |db| {
            let (artifact, version, location) = db.readable_version(&caller, &name, request.version)?;
            Ok((Viewer::new(db, &caller, &artifact)?.version(db, &artifact, version)?, location))
        });
        let (version, location) = found.await?;
        let mut job = self.job().await?;
        let file = job.call(LoadFile { location: Some(location), sha256: version.sha256.clone() }).await?;
        job.start(SendFile { file: file.id }).await?;
        let replies = try_stream! {
            yield DownloadArtifactResponse { artifact_version: Some(version), data: Vec::new() };
            loop {
                let step = job.next::<()>().await?;
                let Step::Output(output) = step else { break };
                yield DownloadArtifactResponse { artifact_version: None, data: output.data };
            }
        };
        Ok(replies.boxed())
    }
}
