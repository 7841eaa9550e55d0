//! `tarn export`. Users' scripts depend on these records: add fields, but never rename one.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;
use serde_json::{Map, Value};
use tarn_client::Client;
use tarn_proto::{Asset, Column, Edge, EdgeEnd, ExportIndexResponse, IndexEntry, metadata};

use super::lineage::edge_type;
use crate::{Failure, failure::Result, output::text::word};

/// Making JSON is the slow part, so a few batches are rendered at once. Their order is kept.
const BATCHES_AT_ONCE: usize = 4;

#[derive(Serialize)]
struct AssetRecord<'a> {
    record: &'static str,
    id: &'a str,
    kind: &'static str,
    full_name: &'a str,
    tags: &'a [String],
    external_links: Vec<Link<'a>>,
    metadata: Map<String, Value>,
    columns: Vec<Map<String, Value>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    columns_omitted: bool,
    unresolved_references: &'a [String],
    warnings: &'a [String],
    /// What people wrote. The source's words are `metadata.comment` and each column's `description`.
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    column_descriptions: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    declared: bool,
}

#[derive(Serialize)]
struct Link<'a> {
    name: &'a str,
    icon: &'a str,
    url: &'a str,
}

#[derive(Serialize)]
struct EdgeRecord<'a> {
    record: &'static str,
    #[serde(rename = "type")]
    edge_type: &'static str,
    from: &'a str,
    to: &'a str,
    from_id: &'a str,
    to_id: &'a str,
    evidence: String,
    columns: Vec<ColumnPair<'a>>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    indirect_columns: &'a [String],
}

#[derive(Serialize)]
struct ColumnPair<'a> {
    from: &'a str,
    to: &'a str,
}

pub async fn run(client: &Client) -> Result {
    let mut rendered = client.export().map(render_aside).buffered(BATCHES_AT_ONCE).boxed();
    while let Some(lines) = rendered.try_next().await? {
        io::stdout().write_all(&lines)?;
    }
    Ok(io::stdout().flush()?)
}

async fn render_aside(batch: tarn_client::Result<ExportIndexResponse>) -> Result<Vec<u8>> {
    let batch = batch?;
    let lines = tokio::task::spawn_blocking(move || render(&batch)).await.map_err(Failure::failed)?;
    lines.map_err(Failure::failed)
}

fn render(batch: &ExportIndexResponse) -> serde_json::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for asset in &batch.assets {
        write_asset(&mut lines, asset)?;
        lines.push(b'\n');
    }
    for edge in &batch.edges {
        write_edge(&mut lines, edge)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn column_record(column: &Column, index: &IndexEntry) -> Map<String, Value> {
    let mut record = metadata::of_column(column);
    if let Some(tags) = index.column_tags.get(&column.name) {
        record.insert("tags".into(), tags.names.clone().into());
    }
    record
}

fn write_asset(out: &mut Vec<u8>, asset: &Asset) -> serde_json::Result<()> {
    let absent = IndexEntry::default();
    let index = asset.index.as_ref().unwrap_or(&absent);
    let links =
        index.external_links.iter().map(|link| Link { name: &link.name, icon: &link.icon, url: &link.url });
    let record = AssetRecord {
        record: "asset",
        id: &index.id,
        kind: asset.kind().word(),
        full_name: &asset.full_name,
        tags: &index.tags,
        external_links: links.collect(),
        metadata: metadata::of_asset(asset),
        columns: asset.columns.iter().map(|column| column_record(column, index)).collect(),
        columns_omitted: asset.columns_omitted,
        unresolved_references: &index.unresolved_references,
        warnings: &asset.warnings,
        description: &index.description,
        column_descriptions: &index.column_descriptions,
        declared: index.declared,
    };
    serde_json::to_writer(out, &record)
}

fn write_edge(out: &mut Vec<u8>, edge: &Edge) -> serde_json::Result<()> {
    let absent = EdgeEnd::default();
    let (from, to) = (edge.from.as_ref().unwrap_or(&absent), edge.to.as_ref().unwrap_or(&absent));
    let record = EdgeRecord {
        record: "edge",
        edge_type: edge_type(edge.r#type()),
        from: &from.full_name,
        to: &to.full_name,
        from_id: &from.id,
        to_id: &to.id,
        evidence: word(edge.evidence()),
        columns: edge.columns.iter().map(|pair| ColumnPair { from: &pair.from, to: &pair.to }).collect(),
        indirect_columns: &edge.indirect_columns,
    };
    serde_json::to_writer(out, &record)
}
