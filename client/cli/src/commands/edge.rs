//! `tarn edge`.

use clap::{Args, Subcommand};
use tarn_client::{Client, Code};
use tarn_proto::{AssetKind, ColumnEdge, CreateEdgeRequest, DeleteEdgeRequest, Edge, ObjectReference};

use super::{args::asset_kind, lineage::edge_type};
use crate::{
    Format,
    failure::Result,
    output::{Show, text},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Say that TO is made from FROM. No run changes the edge
    Add {
        #[command(flatten)]
        ends: Ends,
        /// Say that TO's column B is made from FROM's column A. Repeatable
        #[arg(long = "column", value_name = "A=B", value_parser = column_pair)]
        columns: Vec<ColumnEdge>,
    },
    /// Remove an edge that was added by hand, with all its columns
    Remove {
        #[command(flatten)]
        ends: Ends,
    },
}

#[derive(Args)]
pub struct Ends {
    /// The upstream asset, bucket or job
    from: String,
    /// The downstream asset or job
    to: String,
    /// Which is meant, if assets of several kinds have one of the names
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
}

impl Ends {
    async fn resolve(&self, client: &Client) -> Result<(ObjectReference, ObjectReference)> {
        Ok((self.resolve_one(client, &self.from).await?, self.resolve_one(client, &self.to).await?))
    }

    /// The kind may be meant for the other end only.
    async fn resolve_one(&self, client: &Client, name: &str) -> Result<ObjectReference> {
        match client.resolve(name, self.kind.unwrap_or_default()).await {
            Err(error) if error.code == Code::NotFound && self.kind.is_some() => {
                Ok(client.resolve(name, AssetKind::Unspecified).await?)
            }
            found => Ok(found?),
        }
    }
}

fn column_pair(pair: &str) -> Result<ColumnEdge, String> {
    match pair.split_once('=') {
        Some((from, to)) if !from.is_empty() && !to.is_empty() => {
            Ok(ColumnEdge { from: from.to_owned(), to: to.to_owned() })
        }
        _ => Err("write it as FROM_COLUMN=TO_COLUMN".to_owned()),
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::Add { ends, columns } => {
            let (from, to) = ends.resolve(client).await?;
            let request = CreateEdgeRequest { from: from.name, to: to.name, columns };
            let edge = client.lineage().create_edge(request).await?.into_inner();
            format.one(&edge)
        }
        Verb::Remove { ends } => {
            let (from, to) = ends.resolve(client).await?;
            client.lineage().delete_edge(DeleteEdgeRequest { from: from.name, to: to.name }).await?;
            format.deleted("edge", &format!("{} -> {}", from.full_name, to.full_name))
        }
    }
}

impl Show for Edge {
    const HEADER: &'static [&'static str] = &["FROM", "TO", "TYPE", "EVIDENCE", "COLUMNS"];

    fn row(&self) -> Vec<String> {
        let pairs: Vec<String> =
            self.columns.iter().map(|pair| format!("{}={}", pair.from, pair.to)).collect();
        vec![
            self.from.clone().unwrap_or_default().full_name,
            self.to.clone().unwrap_or_default().full_name,
            edge_type(self.r#type()).to_owned(),
            text::word(self.evidence()),
            pairs.join(", "),
        ]
    }
}
