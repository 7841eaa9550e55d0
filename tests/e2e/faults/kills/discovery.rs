//! Kills during runs, beside a twin server that is never killed.

use std::{collections::BTreeMap, mem};

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::Change;
use tarn_test_support::{Export, Tarn};

use super::Kills;
use crate::{
    discovery::text,
    faults::{SHORT_LEASE, assert_same, index::assert_search_agrees, runs, sized, soon, source::Source},
    setup, start,
};

/// Follows one server from run to run.
#[derive(Default)]
struct Witness {
    last_sequence: i64,
    names_by_id: BTreeMap<String, String>,
}

impl Witness {
    /// The export, and the changes since the last account. Two servers give different ids, so an asset
    /// has the name that its id had last time in place of one.
    async fn account(&mut self, tarn: &Tarn) -> Vec<String> {
        let Export { assets, edges } = tarn.export().await;
        let (former_names, mut lines) = (mem::take(&mut self.names_by_id), Vec::new());
        for mut asset in assets {
            let id = text(&asset["id"]).to_owned();
            asset["id"] = json!(former_names.get(&id));
            self.names_by_id.insert(id, text(&asset["full_name"]).to_owned());
            lines.push(asset.to_string());
        }
        for mut edge in edges {
            edge["from_id"] = Value::Null;
            edge["to_id"] = Value::Null;
            lines.push(edge.to_string());
        }
        let changes: Vec<Change> =
            tarn.client().list_changes(self.last_sequence).try_collect().await.unwrap();
        for change in changes {
            self.last_sequence = change.sequence;
            if matches!(change.kind.as_str(), "table" | "view") {
                lines.push(format!("{:?} {}", change.r#type(), change.full_name));
            }
        }
        lines
    }
}

#[tokio::test]
async fn a_killed_run_converges_on_what_a_clean_one_gives() {
    let (setup, twin, mut source) = (setup().await, start().await, Source::new("shop", 120).await);
    let mut tarn = setup.start(&SHORT_LEASE).await;
    source.save(&tarn).await;
    source.save(&twin).await;
    let (mut witness, mut twins_witness) = (Witness::default(), Witness::default());
    let mut kills = Kills::new("discovery", sized(2, 50), 300);
    while !kills.are_enough() {
        source.unity.clear_requests();
        let run = runs::begin(&tarn, source.name).await;
        soon("the run asks its source", async || !source.unity.requests().is_empty()).await;
        kills.wait().await;
        drop(tarn);

        tarn = setup.start(&SHORT_LEASE).await;
        // The run is still half done, until the dead server's lease runs out.
        assert_search_agrees(&tarn).await;
        runs::discover(&twin, source.name).await;

        kills.count(runs::succeeded(&tarn, &run).await.attempt > 1);
        source.assert_indexed(&tarn).await;
        assert_same("beside the twin", witness.account(&tarn).await, twins_witness.account(&twin).await);
        let next = runs::discover(&tarn, source.name).await.counts.unwrap();
        assert_eq!([next.added, next.updated, next.removed], [0; 3], "{next:?}");
        source.change();
    }
    kills.summarize(&setup, "each run resumed, with the export and the changes of a clean run");
}
