//! What every drawing says of a node or an edge. Nothing here is escaped yet.

use tarn_proto::{Edge, EdgeType, IndexState, LineageNode};

use crate::output::text::word;

pub const UNRESOLVED: &str = "not in the index";

/// Such as `VIEW_OF`.
pub fn edge_type(edge_type: EdgeType) -> &'static str {
    edge_type.as_str_name().trim_start_matches("EDGE_TYPE_")
}

/// The ids at an edge's `from` and `to` ends.
pub fn ends(edge: &Edge) -> Option<(&str, &str)> {
    Some((edge.from.as_ref()?.id.as_str(), edge.to.as_ref()?.id.as_str()))
}

pub fn id(node: &LineageNode) -> &str {
    node.asset.as_ref().map_or("", |asset| asset.id.as_str())
}

pub fn name(node: &LineageNode) -> &str {
    node.asset.as_ref().map_or("", |asset| asset.full_name.as_str())
}

/// Such as `view`, `table, removed` or `view: id, total`.
pub fn nature(node: &LineageNode) -> String {
    let Some(asset) = &node.asset else { return String::new() };
    let mut text = asset.kind().word().to_owned();
    if matches!(asset.state(), IndexState::Removed | IndexState::OutOfScope) {
        text = format!("{text}, {}", word(asset.state()));
    }
    if node.columns.is_empty() { text } else { format!("{text}: {}", node.columns.join(", ")) }
}

/// Such as `VIEW_OF, parsed`.
pub fn grounds(edge: &Edge) -> String {
    format!("{}, {}", edge_type(edge.r#type()), word(edge.evidence()))
}

/// A line for each pair of columns, and one for those that only decide which rows arrive.
pub fn columns(edge: &Edge) -> Vec<String> {
    let mut lines: Vec<String> =
        edge.columns.iter().map(|pair| format!("{} → {}", pair.from, pair.to)).collect();
    if !edge.indirect_columns.is_empty() {
        lines.push(format!("rows by {}", edge.indirect_columns.join(", ")));
    }
    lines
}
