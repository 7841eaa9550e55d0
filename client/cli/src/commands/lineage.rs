//! `tarn lineage`.

mod graph;
mod labels;
mod tree;

use clap::{Args, ValueEnum, value_parser};
use tarn_client::Client;
use tarn_proto::{AssetKind, GetLineageRequest, LineageDirection, ObjectReference};

pub use self::labels::edge_type;
use self::tree::Side;
use super::args::asset_kind;
use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
    output::print,
};

/// The most that the server allows.
const MAX_ASSETS: i32 = 10_000;

// Where a walk starts, and how much it may reach.
#[derive(Args)]
pub struct Start {
    /// CATALOG.SCHEMA.NAME, a bucket such as s3://lake, or a job as NAMESPACE/NAME
    name: String,
    /// Which is meant, if assets of several kinds have the name
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
    /// Follow only this column
    #[arg(long, value_name = "C")]
    pub column: Option<String>,
    /// Stop after this many assets
    #[arg(long, value_name = "N", default_value_t = MAX_ASSETS)]
    #[arg(value_parser = value_parser!(i32).range(1..=i64::from(MAX_ASSETS)))]
    pub limit: i32,
}

impl Start {
    pub async fn resolve(&self, client: &Client) -> Result<ObjectReference> {
        Ok(client.resolve(&self.name, self.kind.unwrap_or_default()).await?)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Notation {
    Mermaid,
    Dot,
}

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    start: Start,
    /// Only what it is made from
    #[arg(long, conflicts_with = "downstream")]
    upstream: bool,
    /// Only what is made from it
    #[arg(long)]
    downstream: bool,
    /// Follow at most this many edges in a row. 0 means any number
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(i32).range(0..))]
    depth: i32,
    /// Show the columns that each edge joins. JSON and YAML always have them
    #[arg(long)]
    show_columns: bool,
    /// Write a diagram's source instead, whatever --output says
    #[arg(long, value_enum, value_name = "NOTATION")]
    graph: Option<Notation>,
}

pub async fn run(arguments: Arguments, client: &Client, format: Format) -> Result {
    let Arguments { start, upstream, downstream, depth, show_columns, graph } = arguments;
    let (direction, sides) = match (upstream, downstream) {
        (true, _) => (LineageDirection::Upstream, vec![Side::Upstream]),
        (_, true) => (LineageDirection::Downstream, vec![Side::Downstream]),
        _ => (LineageDirection::Unspecified, vec![Side::Upstream, Side::Downstream]),
    };
    let is_for_scripts = graph.is_none() && format != Format::Table;
    let name = start.resolve(client).await?.name;
    let request = GetLineageRequest {
        name,
        direction: direction.into(),
        depth,
        column: start.column.unwrap_or_default(),
        include_columns: show_columns || is_for_scripts,
        max_assets: start.limit,
    };
    let lineage = client.lineage().get_lineage(request).await?.into_inner();
    ignore_closed_output(match graph {
        Some(Notation::Mermaid) => print(graph::mermaid(&lineage, show_columns)),
        Some(Notation::Dot) => print(graph::dot(&lineage, show_columns)),
        None if is_for_scripts => format.message(&lineage),
        None => {
            let trees: Vec<String> =
                sides.into_iter().map(|side| tree::draw(&lineage, side, show_columns)).collect();
            print(trees.join("\n\n"))
        }
    })?;
    check_whole(lineage.truncated)
}

/// A script must not take a part of the graph for all of it.
pub fn check_whole(truncated: bool) -> Result {
    if truncated {
        return Err(Failure::Partial("a limit ended the walk, so there may be more".into()));
    }
    Ok(())
}
