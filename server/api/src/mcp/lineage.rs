//! Where data comes from, and what a change would break.

use std::collections::{HashMap, HashSet};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_proto::{Edge, GetImpactRequest, GetLineageRequest, LineageDirection};

use super::{
    compact::{compact, joined},
    index::{about_asset, resolve},
    paging::{Window, page},
    tool::{Effect, Outcome, Tool},
};
use crate::face::{Face, call};

const MOST_UNRESOLVED: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Upstream,
    Downstream,
    Both,
}

/// Shows what an asset or one of its columns is made from, and what is made from it. Data flows along each
/// edge from `from` to `to`, and the nearest edges come first. `truncated` means that the walk stopped at
/// 1,000 assets.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lineage {
    /// Such as `shop.sales.orders`, `s3://bucket`, `tap:NAME` or `pipeline:NAME`.
    name: String,
    /// Such as `table` or `function`. Needed only if assets of several kinds have the name.
    #[serde(default)]
    kind: String,
    /// `both` by default.
    direction: Option<Direction>,
    /// The most edges to follow in a row. Any number by default.
    #[serde(default)]
    depth: u16,
    /// Follow only this column.
    #[serde(default)]
    column: String,
    /// Edges on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

fn end_ids(edge: &Edge) -> [&str; 2] {
    [&edge.from, &edge.to].map(|end| end.as_ref().map_or("", |end| end.id.as_str()))
}

fn present(lineage: &tarn_proto::Lineage, window: Window) -> Value {
    let mut depths: HashMap<&str, i32> = HashMap::new();
    for node in &lineage.nodes {
        let depth = node.upstream_depth.into_iter().chain(node.downstream_depth).min().unwrap_or(0);
        depths.extend(node.asset.as_ref().map(|asset| (asset.id.as_str(), depth)));
    }
    let mut edges: Vec<&Edge> = lineage.edges.iter().collect();
    edges.sort_by_cached_key(|&edge| {
        let [from, to] = end_ids(edge);
        (depths.get(from).max(depths.get(to)).copied(), from, to, edge.r#type)
    });
    let (part, next_page_token) = window.of(&edges);

    let on_page: HashSet<&str> = part.iter().flat_map(|&edge| end_ids(edge)).collect();
    let nodes = lineage
        .nodes
        .iter()
        .filter(|node| node.asset.as_ref().is_some_and(|it| on_page.contains(it.id.as_str())));
    let assets: Value = nodes.map(|node| about_asset(compact(node), node.asset.as_ref())).collect();
    let mut shown = json!({"edge_count": edges.len(), "assets": assets});
    if lineage.truncated {
        shown["truncated"] = json!(true);
    }
    if window.start == 0 && !lineage.unresolved_edges.is_empty() {
        let first = lineage.unresolved_edges.iter().take(MOST_UNRESOLVED);
        shown["unresolved_references"] = first.map(|edge| edge.reference.as_str()).collect();
    }
    joined(shown, page("edges", part.iter().map(|&edge| compact(edge)).collect(), &next_page_token))
}

impl Tool for Lineage {
    const NAME: &'static str = "lineage";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let window = Window::new(&self.page_token, self.limit, 50)?;
        let direction = match self.direction {
            Some(Direction::Upstream) => LineageDirection::Upstream,
            Some(Direction::Downstream) => LineageDirection::Downstream,
            Some(Direction::Both) | None => LineageDirection::Unspecified,
        };
        let request = GetLineageRequest {
            name: resolve(&face, &self.name, &self.kind).await?.name,
            direction: direction.into(),
            depth: self.depth.into(),
            column: self.column,
            ..GetLineageRequest::default()
        };
        Ok(present(&call!(face.get_lineage(request))?, window))
    }
}

/// Lists what would break if an asset, or one of its columns, were changed or dropped: views, jobs and
/// foreign keys' children, nearest first. There may be more if the reply has `truncated`, or `has_hidden` for
/// what the user may not see.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impact {
    /// Such as `shop.sales.orders`.
    name: String,
    /// Such as `table` or `function`. Needed only if assets of several kinds have the name.
    #[serde(default)]
    kind: String,
    /// Only what depends on this column.
    #[serde(default)]
    column: String,
    /// Assets on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for Impact {
    const NAME: &'static str = "impact";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let window = Window::new(&self.page_token, self.limit, 50)?;
        let name = resolve(&face, &self.name, &self.kind).await?.name;
        let mut impact =
            call!(face.get_impact(GetImpactRequest { name, column: self.column, max_assets: 0 }))?;
        let all = std::mem::take(&mut impact.assets);
        let (part, next_page_token) = window.of(&all);
        let assets = part.iter().map(|it| about_asset(compact(it), it.asset.as_ref()));
        let head = joined(json!({"total": all.len()}), compact(&impact));
        Ok(joined(head, page("assets", assets.collect(), &next_page_token)))
    }
}
