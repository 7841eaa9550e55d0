//! Running a flow's Python node, and answering for the artifacts that it loads and publishes.

use tarn_proto::{
    AssetKind,
    names::{self, AssetName, SchemaName},
};
use tarn_store::Id;
use tarn_worker_api::{ArtifactFound, ArtifactWanted, NodeRan, Relation, RunNode};

use super::publish::Publisher;
use crate::{
    Caller, Code, Core, Result,
    ids::distinct,
    managed::complete_name,
    runs::Lease,
    worker::{Job, Step},
};

pub(crate) struct PythonRan {
    /// Unset if the script gave no output.
    pub output: Option<Relation>,
    pub log: String,
    /// Artifacts, each once. So is `loaded`.
    pub published: Vec<Id>,
    pub loaded: Vec<Id>,
}

/// As a script wrote it.
pub(super) fn named(text: &str, home: &SchemaName) -> Result<AssetName> {
    complete_name(names::parse_full_name(text)?, AssetKind::Artifact, home)
}

impl Core {
    /// What the script publishes is stored if it succeeds, and only if there is a run to publish it.
    /// `on_log` gets the end of what it has printed, as that grows.
    pub(crate) async fn run_python(
        &self,
        job: &mut Job,
        caller: &Caller,
        home: &SchemaName,
        node: RunNode,
        publisher: Option<Lease>,
        on_log: &(dyn Fn(&str) + Sync),
    ) -> Result<PythonRan> {
        let node_name = node.script.as_ref().map(|script| script.name.clone()).unwrap_or_default();
        let mut loaded = Vec::new();
        job.start(node).await?;
        let NodeRan { output, publications, log } = loop {
            match job.next::<NodeRan>().await? {
                Step::Done(ran) => break ran,
                Step::Output(printed) => on_log(&String::from_utf8_lossy(&printed.data)),
                Step::ArtifactWanted(wanted) => {
                    let found = match self.find_for_script(caller, home, wanted).await {
                        Ok((id, found)) => {
                            loaded.push(id);
                            found
                        }
                        Err(error) if error.is_of_server() => {
                            return Err(error);
                        }
                        Err(error) => ArtifactFound {
                            missing: error.code == Code::NotFound,
                            error: error.message,
                            ..ArtifactFound::default()
                        },
                    };
                    job.answer(found).await?;
                }
            }
        };
        let mut published = Vec::new();
        if let Some(lease) = publisher.filter(|_| !publications.is_empty()) {
            let publisher = Publisher { caller: caller.clone(), home: home.clone(), lease, node: node_name };
            published = self.publish_artifacts(job, &publisher, &publications).await?;
        }
        Ok(PythonRan { output, log, published: distinct(published), loaded: distinct(loaded) })
    }

    async fn find_for_script(
        &self,
        caller: &Caller,
        home: &SchemaName,
        wanted: ArtifactWanted,
    ) -> Result<(Id, ArtifactFound)> {
        let (caller, name) = (caller.clone(), named(&wanted.name, home)?);
        self.read(move |db| {
            let (artifact, version, location) = db.readable_version(&caller, &name, wanted.version)?;
            let facts = version.saved.facts;
            let found = ArtifactFound {
                location: Some(location),
                sha256: facts.sha256,
                format: facts.format,
                ..ArtifactFound::default()
            };
            Ok((artifact.object.id, found))
        })
        .await
    }
}
