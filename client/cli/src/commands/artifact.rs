//! `tarn artifact`.

use std::path::PathBuf;

use clap::Subcommand;
use futures::TryStreamExt;
use indicatif::HumanBytes;
use tarn_client::Client;
use tarn_proto::{
    Artifact, ArtifactVersion, AssetKind, DeleteArtifactRequest, DeleteArtifactVersionRequest,
    GetArtifactRequest, GetArtifactVersionRequest,
    names::{AssetName, last_part},
};

use super::args::{Etag, managed_name, managed_schema};
use crate::{
    Failure, Format,
    failure::Result,
    output::{
        Facts, Show,
        destination::Destination,
        text::{fact, time},
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// List artifacts
    List {
        /// Only those of this schema
        schema: Option<String>,
    },
    /// Show an artifact and its newest version
    Get {
        name: String,
        /// Show this version alone
        #[arg(long, value_name = "N")]
        version: Option<i64>,
    },
    /// List an artifact's versions, newest first
    Versions { name: String },
    /// Write a version's bytes to a file, or to standard output
    Download {
        name: String,
        /// The version [default: the newest]
        #[arg(long, value_name = "N")]
        version: Option<i64>,
        /// The file to write. It is replaced only once the download is whole
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Delete an artifact with all its versions
    Delete {
        name: String,
        /// Delete only this version, which cannot be the newest
        #[arg(long, value_name = "N", conflicts_with = "etag")]
        version: Option<i64>,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.artifacts();
    let named = |text: &str| managed_name(client, text, AssetKind::Artifact).map(|name| name.to_string());
    match verb {
        Verb::List { schema: None } => format.list(client.list_artifacts(&client.metalake_name())).await,
        Verb::List { schema } => {
            let parent = managed_schema(client, schema.as_deref())?.to_string();
            format.list(client.list_artifacts(&parent)).await
        }
        Verb::Get { name, version: None } => {
            format.one(service.get_artifact(GetArtifactRequest { name: named(&name)? }).await?.get_ref())
        }
        Verb::Get { name, version: Some(number) } => {
            let request = GetArtifactVersionRequest { name: format!("{}/versions/{number}", named(&name)?) };
            format.one(service.get_artifact_version(request).await?.get_ref())
        }
        Verb::Versions { name } => format.list(client.list_artifact_versions(&named(&name)?)).await,
        Verb::Download { name, version, out } => {
            let mut destination = Destination::open(out.as_deref())?;
            if destination.is_terminal() {
                return Err(Failure::usage(
                    "an artifact is not for a terminal: pass --out FILE, or redirect",
                ));
            }
            let (version, mut bytes) = client.download_artifact(&named(&name)?, version).await?;
            while let Some(part) = bytes.try_next().await? {
                destination.write(&part)?;
            }
            destination.finish()?;
            if out.is_some() { format.one(&version) } else { Ok(()) }
        }
        Verb::Delete { name, version: None, etag } => {
            service.delete_artifact(DeleteArtifactRequest { name: named(&name)?, etag: etag.text() }).await?;
            format.deleted("artifact", &name)
        }
        Verb::Delete { name, version: Some(number), .. } => {
            let request =
                DeleteArtifactVersionRequest { name: format!("{}/versions/{number}", named(&name)?) };
            service.delete_artifact_version(request).await?;
            format.deleted(&format!("version {number} of artifact"), &name)
        }
    }
}

fn dotted(resource_name: &str) -> String {
    AssetName::parse(resource_name).map(|name| name.full_name()).unwrap_or_default()
}

impl Show for ArtifactVersion {
    const HEADER: &'static [&'static str] = &["VERSION", "FORMAT", "SIZE", "PUBLISHED", "FLOW"];

    fn row(&self) -> Vec<String> {
        let size = HumanBytes(self.size_bytes).to_string();
        vec![
            self.version.to_string(),
            self.format.clone(),
            size,
            time(self.create_time),
            dotted(&self.source_flow),
        ]
    }

    fn more_facts(&self) -> Facts {
        let mut facts = vec![
            fact("run", last_part(&self.source_run)),
            fact("node", self.source_node.as_str()),
            fact("creator", self.creator.as_str()),
            fact("sha256", self.sha256.as_str()),
        ];
        facts.extend(self.metadata.iter().map(|(key, value)| (format!("metadata.{key}"), value.clone())));
        facts
    }
}

impl Show for Artifact {
    const HEADER: &'static [&'static str] = &["NAME", "VERSION", "FORMAT", "SIZE", "PUBLISHED", "FLOW"];

    fn row(&self) -> Vec<String> {
        [vec![dotted(&self.name)], self.latest_version.clone().unwrap_or_default().row()].concat()
    }

    fn more_facts(&self) -> Facts {
        let mut facts = self.latest_version.as_ref().map(Show::more_facts).unwrap_or_default();
        facts.extend([
            fact("versions", self.version_count.to_string()),
            fact("comment", self.asset.as_ref().map(|asset| asset.comment.as_str()).unwrap_or_default()),
            fact("etag", self.etag.as_str()),
        ]);
        facts
    }
}
