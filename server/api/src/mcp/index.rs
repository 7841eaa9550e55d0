//! Finding things in the index, and what happened to them.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    AssetKind, IndexState, ListAssetHistoryRequest, ObjectReference, ResolveNameRequest, SearchAssetsRequest,
};

use super::{
    compact::{compact, flattened, without},
    paging::{page, page_size},
    tool::{Effect, Outcome, Tool},
};
use crate::face::{Face, call, invalid};

/// An empty word is any kind.
pub fn kind_named(word: &str) -> Result<AssetKind> {
    let mut kinds = AssetKind::IN_SCHEMA.to_vec();
    kinds.extend([AssetKind::Catalog, AssetKind::Bucket, AssetKind::Job]);
    let found = kinds.iter().copied().find(|kind| kind.word().eq_ignore_ascii_case(word));
    found.or(word.is_empty().then_some(AssetKind::Unspecified)).ok_or_else(|| {
        let words: Vec<&str> = kinds.iter().map(|kind| kind.word()).collect();
        invalid(format!("`kind` is one of: {}", words.join(", ")))
    })
}

pub async fn resolve(face: &Face, name: &str, kind: &str) -> Result<ObjectReference> {
    let kind = kind_named(kind)?.into();
    call!(face.resolve_name(ResolveNameRequest { parent: face.parent(), full_name: name.to_owned(), kind }))
}

/// For a message with an `asset`, whose state is worth a word only if it has left the index.
pub fn about_asset(shown: Value, asset: Option<&ObjectReference>) -> Value {
    let is_active = asset.is_some_and(|asset| asset.state() == IndexState::Active);
    let shown = flattened(shown, "asset");
    if is_active { without(shown, &["state"]) } else { shown }
}

/// Searches the index for tables, views and other assets by their names, columns, comments and tags, best
/// match first. Start here when you do not know a name. It finds only what an ingestion has indexed; `browse`
/// also shows the rest.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Keywords, not a sentence: all must match, each as the start of a word. Filters are `kind:`,
    /// `provider:`, `catalog:`, `schema:`, `tag:`, `label:`, `name:` and `column:`, as in `orders kind:table
    /// column:email`. Empty matches everything.
    query: String,
    /// Also count the matches by kind, provider, catalog and tag.
    #[serde(default)]
    facets: bool,
    /// Results on a page: 20 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for Search {
    const NAME: &'static str = "search";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let is_first_page = self.page_token.is_empty();
        let found = call!(face.search_assets(SearchAssetsRequest {
            parent: face.parent(),
            query: self.query,
            name_regex: String::new(),
            include_facets: self.facets,
            page_size: page_size(self.limit, 20),
            page_token: self.page_token,
        }))?;
        let results = found.results.iter().map(|it| about_asset(compact(it), it.asset.as_ref()));
        let mut shown = page("results", results.collect(), &found.next_page_token);
        if is_first_page {
            shown[if found.counts_are_lower_bounds { "total_at_least" } else { "total" }] =
                json!(found.total_size);
        }
        for facet in &found.facets {
            let counts = facet.values.iter().map(|it| (it.value.clone(), json!(it.count)));
            shown["facets"][facet.field.as_str()] = Value::Object(counts.collect());
        }
        Ok(shown)
    }
}

/// Lists how an asset, schema or catalog has changed, newest first: when, by whom, the columns that were
/// added, dropped or retyped, and whether that can break a reader. It also works for what has been removed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Such as `shop.sales.orders`.
    name: String,
    /// Such as `table` or `function`. Needed only if assets of several kinds have the name.
    #[serde(default)]
    kind: String,
    /// Changes on a page: 10 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for History {
    const NAME: &'static str = "history";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let parent = resolve(&face, &self.name, &self.kind).await?.name;
        let (page_size, page_token) = (page_size(self.limit, 10), self.page_token);
        let found =
            call!(face.list_asset_history(ListAssetHistoryRequest { parent, page_size, page_token }))?;
        let changes = found.diffs.iter().map(|diff| flattened(compact(diff), "change"));
        Ok(page("changes", changes.collect(), &found.next_page_token))
    }
}
