//! Listing and downloading artifacts. They are given as resource names.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt};
use tarn_proto::{
    Artifact, ArtifactVersion, DownloadArtifactRequest, ListArtifactVersionsRequest, ListArtifactsRequest,
};
use tonic::Code;

use crate::{Client, Error, Items, Result, lists::paged, streams::replies};

fn check_size(received: u64, expected: u64) -> Result<()> {
    if received == expected {
        return Ok(());
    }
    Err(Error::new(Code::DataLoss, format!("the server sent {received} of the artifact's {expected} bytes")))
}

impl Client {
    /// Those of a metalake or of a schema.
    pub fn list_artifacts(&self, parent: &str) -> Items<Artifact> {
        paged!(
            self.artifacts(),
            list_artifacts,
            artifacts,
            ListArtifactsRequest { parent: parent.to_owned() }
        )
    }

    /// Newest first.
    pub fn list_artifact_versions(&self, artifact: &str) -> Items<ArtifactVersion> {
        paged!(
            self.artifacts(),
            list_artifact_versions,
            artifact_versions,
            ListArtifactVersionsRequest { parent: artifact.to_owned() }
        )
    }

    /// A version, or the newest, and its bytes. Those end in an error unless all of them arrive.
    pub async fn download_artifact(
        &self,
        artifact: &str,
        version: Option<i64>,
    ) -> Result<(ArtifactVersion, Items<Vec<u8>>)> {
        let (mut service, request) =
            (self.artifacts(), DownloadArtifactRequest { name: artifact.to_owned(), version });
        let mut parts = replies(async move { service.download_artifact(request).await });
        let version = parts.try_next().await?.and_then(|first| first.artifact_version);
        let version = version.ok_or_else(|| Error::new(Code::Internal, "the server sent no version"))?;
        let expected = version.size_bytes;
        let bytes = try_stream! {
            let mut received = 0;
            loop {
                let part = parts.try_next().await?;
                let Some(part) = part else { break };
                received += part.data.len() as u64;
                yield part.data;
            }
            check_size(received, expected)?;
        };
        Ok((version, bytes.boxed()))
    }
}
