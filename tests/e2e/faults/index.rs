//! What the index holds, and whether search agrees with it.

use std::collections::BTreeMap;

use fastrand::Rng;
use futures::TryStreamExt;
use tarn_client::Client;
use tarn_proto::{ExportIndexResponse, SearchResult};
use tarn_test_support::Tarn;

use super::{assert_same, soon};

/// Every comment and description in this suite has one of these, and no name has any.
const WORDS: [&str; 6] = ["amber", "birch", "cedar", "fjord", "grove", "heath"];

/// Its number tells it from the writer's other texts, and its word makes it searchable.
pub fn new_text(dice: &mut Rng, number: usize) -> String {
    format!("{} {number}", WORDS[dice.usize(..WORDS.len())])
}

#[derive(PartialEq)]
pub struct Indexed {
    pub comment: String,
    pub description: String,
}

/// By full name.
pub async fn indexed(client: &Client) -> BTreeMap<String, Indexed> {
    let parts: Vec<ExportIndexResponse> = client.export().try_collect().await.unwrap();
    let mut assets = BTreeMap::new();
    for asset in parts.into_iter().flat_map(|part| part.assets) {
        assert!(!assets.contains_key(&asset.full_name), "{} is in the index twice", asset.full_name);
        let description = asset.index.unwrap().description;
        assets.insert(asset.full_name, Indexed { comment: asset.comment, description });
    }
    assets
}

async fn search(client: &Client, query: &str) -> Vec<String> {
    let results: Vec<SearchResult> = client.search_assets(query, "").try_collect().await.unwrap();
    results.into_iter().map(|result| result.asset.unwrap().full_name).collect()
}

/// Search finds every asset, and each word finds exactly those that have it now.
pub async fn assert_search_agrees(tarn: &Tarn) {
    let client = tarn.client();
    soon("no run changes the index during the searches", async || {
        let assets = indexed(&client).await;
        let mut searches = Vec::new();
        for word in WORDS.into_iter().chain([""]) {
            searches.push((word, search(&client, word).await));
        }
        if indexed(&client).await != assets {
            return false;
        }
        for (word, found) in searches {
            let having =
                assets.iter().filter(|(_, it)| it.comment.contains(word) || it.description.contains(word));
            assert_same(
                &format!("the search for {word:?}"),
                found,
                having.map(|(name, _)| name.clone()).collect(),
            );
        }
        true
    })
    .await;
}
