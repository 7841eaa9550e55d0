//! Three runs over one source: the first, an unchanged one, and one after a drop. The catalog's
//! `page_size` is 2.

use serde_json::json;
use tarn_client::Code;
use tarn_proto::{Asset, AssetKind, Capability, Column, View, names::AssetName};
use tarn_test_support::Export;

use super::{
    bench::{Bench, fails, sorted},
    samples,
    servers::{ingestion, outcome},
    subject::Keys,
};

/// What the index should come to hold.
#[derive(Default)]
struct Estate {
    assets: Vec<AssetName>,
    view_of: Vec<String>,
    foreign_keys: Vec<String>,
}

impl Estate {
    async fn make(bench: &Bench) -> Self {
        let mut estate = Self::default();
        for kind in bench.kinds() {
            for word in ["a", "b", "c"] {
                estate.assets.push(bench.add_plain(kind, word).await);
            }
            bench.add_plain(kind, "skipped").await;
        }
        let edge = |from: &AssetName, to: &AssetName| format!("{} -> {}", from.full_name(), to.full_name());
        let [base, parent, child] =
            ["b", "parent", "child"].map(|it| bench.asset_named(AssetKind::Table, it));
        if bench.kinds().contains(&AssetKind::View) {
            let view = bench.asset_named(AssetKind::View, "reader");
            bench.add(samples::view(&view.name, &format!("SELECT id FROM {}", base.name))).await;
            estate.view_of.push(edge(&base, &view));
            estate.assets.push(view);
        }
        if bench.subject.keys != Keys::Neither {
            bench.add(samples::parent(&parent.name)).await;
            estate.assets.push(parent.clone());
        }
        if bench.subject.keys == Keys::Both {
            bench.add(samples::child(&child.name, &parent.name)).await;
            estate.foreign_keys.push(edge(&child, &parent));
            estate.assets.push(child);
        }
        estate
    }

    #[track_caller]
    fn is(&self, export: &Export) {
        let names = sorted(self.assets.iter().map(AssetName::full_name));
        let contained: Vec<String> = names.iter().map(|name| format!("lake -> {name}")).collect();
        assert_eq!(export.names(), [vec!["lake".to_owned()], names].concat());
        assert_eq!(export.edges_of("CONTAINS"), contained);
        assert_eq!(export.edges_of("VIEW_OF"), self.view_of);
        assert_eq!(export.edges_of("FOREIGN_KEY"), self.foreign_keys);
    }
}

/// Without the ids that only the index gives.
fn columns(asset: &Asset) -> Vec<Column> {
    asset.columns.iter().map(|column| Column { id: 0, ..column.clone() }).collect()
}

async fn check_indexed(bench: &Bench, name: &AssetName) {
    let (indexed, live) = (bench.get(name, View::Indexed).await.unwrap(), bench.live(name).await);
    assert_eq!(indexed.kind(), name.kind);
    assert_eq!(columns(&indexed), columns(&live), "{name}");
    let expected: &[&str] = match name.kind {
        AssetKind::Table => &["id", "n"],
        AssetKind::View => &["id"],
        _ => &[],
    };
    let names: Vec<&str> = indexed.columns.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, expected, "{name}");
    let keyed: Vec<&str> =
        indexed.columns.iter().filter(|it| it.primary_key).map(|it| it.name.as_str()).collect();
    assert_eq!(keyed.join(","), if name.name.ends_with("_parent") { "id" } else { "" }, "{name}");
}

/// Returns how many assets a run is left to remove.
async fn drop_in_source(bench: &Bench, name: &AssetName) -> usize {
    if bench.subject.is_held {
        bench.attempt(Capability::Drop, name).await.unwrap();
        return 0;
    }
    if bench.can(name.kind, Capability::Drop) {
        let twin = bench.register("twin").await.schema(name.schema.path.clone());
        bench.attempt(Capability::Drop, &twin.asset(name.kind, name.name.clone())).await.unwrap();
    } else {
        bench.subject.run_sql(&name.schema.path[0], &format!("DROP TABLE {}", name.name)).await;
    }
    bench.get(name, View::Indexed).await.expect("only a run can tell the index");
    1
}

pub async fn discovery_follows_the_source(bench: &Bench) {
    let (tarn, mut estate) = (&bench.tarn, Estate::make(bench).await);
    let own = format!(r"^lake\.{}\.{}", bench.schema.path[0], bench.prefix);
    let yaml = ingestion(&[
        json!({"catalog": {"name": "lake", "filter": {"include": [own], "exclude": ["_skipped$"]}}}),
    ]);
    // The catalog is an asset too.
    let count = estate.assets.len() + 1;

    assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [count, 0, 0, 0]);
    let first = tarn.export().await;
    estate.is(&first);
    for edge in first.edges.iter().filter(|edge| edge["type"] == "FOREIGN_KEY") {
        assert_eq!(edge["columns"], json!([{"from": "n", "to": "id"}]));
    }
    for name in &estate.assets {
        check_indexed(bench, name).await;
    }

    assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [0, 0, count, 0]);
    assert_eq!(tarn.export().await, first);

    let dropped = estate.assets.remove(0);
    let removed = drop_in_source(bench, &dropped).await;
    assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [0, 0, count - 1, removed]);
    estate.is(&tarn.export().await);
    fails(bench.get(&dropped, View::Indexed).await, Code::NotFound, &dropped);
}

#[tokio::test]
async fn the_last_asset_that_a_filter_keeps_is_removed_when_dropped() {
    let bench = Bench::start("sqlite", "sqlite").await;
    let name = bench.add_plain(AssetKind::Table, "only").await;
    let yaml = ingestion(&[json!({"catalog": {"name": "lake", "filter": {"include": ["_only$"]}}})]);
    assert_eq!(outcome(&bench.tarn.ingest(&yaml, 0).await), [2, 0, 0, 0]);

    // It is gone from the source, which is not the same as out of scope.
    drop_in_source(&bench, &name).await;
    assert_eq!(bench.tarn.ingest(&yaml, 0).await["counts"]["removed"], "1");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_view_over_a_partition_refers_only_to_its_root_table() {
    let bench = Bench::start("postgres", "jdbc-postgresql").await;
    let schema = &bench.schema.path[0];
    bench.subject.seed_partitions(schema).await;
    bench.subject.run_sql(schema, "CREATE VIEW early AS SELECT id FROM orders_1").await;
    bench.tarn.ingest(&ingestion(&[json!({"catalog": {"name": "lake"}})]), 0).await;

    let edge = format!("lake.{schema}.orders -> lake.{schema}.early");
    assert_eq!(bench.tarn.export().await.edges_of("VIEW_OF"), [edge]);
    let view = bench.get(&bench.schema.asset(AssetKind::View, "early"), View::Indexed).await.unwrap();
    assert_eq!(view.index.unwrap().unresolved_references, Vec::<String>::new());
}
