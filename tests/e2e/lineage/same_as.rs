//! One table that two catalogs show.

use serde_json::json;

use super::{Lake, NOTHING, edges, impacted, pairs, reached};

/// `east.s.t` and `west.s.u` are the same files, and each has a view.
async fn twins(order: [&str; 2]) -> Lake {
    let lake = Lake::new().await;
    lake.stored("east.s.t", &["id", "total"], "s3://lake/orders");
    lake.stored("west.s.u", &["id", "total"], "s3a://lake/orders/");
    lake.stored("west.s.longer", &["id"], "s3://lake/orders_old");
    lake.view("east.s.ids", &["id"], "SELECT id FROM t");
    lake.view("west.s.sums", &["paid"], "SELECT sum(total) AS paid FROM u");
    lake.discover(&order).await;
    lake
}

#[tokio::test]
async fn one_location_links_two_catalogs_whichever_is_discovered_first() {
    for order in [["east", "west"], ["west", "east"]] {
        let lake = twins(order).await;
        let expected = [
            "east.s.t -> east.s.ids VIEW_OF PARSED",
            "east.s.t -> west.s.u SAME_AS DECLARED",
            "west.s.u -> west.s.sums VIEW_OF PARSED",
        ];
        // The link costs no depth.
        for table in ["east.s.t", "west.s.u"] {
            assert_eq!(
                edges(&lake.tarn.json(&format!("lineage {table} --downstream --depth 1")).await),
                expected
            );
        }
        assert_eq!(lake.tarn.export().await.edges_of("SAME_AS"), ["east.s.t -> west.s.u"]);
    }
}

#[tokio::test]
async fn columns_and_impact_cross_the_link() {
    let lake = twins(["east", "west"]).await;
    let lineage = lake.tarn.json("lineage west.s.sums --upstream --column paid").await;
    assert_eq!(reached(&lineage), ["east.s.t", "west.s.u"]);
    assert_eq!(lineage["nodes"][1]["columns"], json!(["total"]));
    assert!(pairs(&lineage).contains(&"west.s.u.total -> west.s.sums.paid".to_owned()), "{lineage:#}");
    let impact = lake.tarn.json("impact east.s.t --column total").await;
    assert_eq!(impacted(&impact), ["0 west.s.u", "1 west.s.sums"]);
}

#[tokio::test]
async fn the_link_is_drawn_once_and_is_no_cycle() {
    let lake = twins(["east", "west"]).await;
    let tree = lake.tarn.run("lineage west.s.u --downstream").await.exits(0).stdout;
    let expected = [
        "Downstream of west.s.u (table)",
        "├── east.s.t (table) [SAME_AS, declared]",
        "│   └── east.s.ids (view) [VIEW_OF, parsed]",
        "└── west.s.sums (view) [VIEW_OF, parsed]",
    ];
    assert_eq!(tree.lines().collect::<Vec<_>>(), expected);
    for (notation, both_ways) in [("mermaid", "<-->"), ("dot", "dir=both")] {
        let graph = lake.tarn.run(&format!("lineage west.s.u --graph {notation}")).await.exits(0).stdout;
        assert_eq!(graph.matches(both_ways).count(), 1, "{graph}");
    }
}

#[tokio::test]
async fn one_uuid_links_two_catalogs() {
    let lake = Lake::new().await;
    for table in ["east.s.t", "west.s.u"] {
        lake.unity.put("table", table, json!({"table_id": "7b0c1a52-9d3e-4f60-8a11-5c2e9f4d6b70"}));
    }
    lake.table("west.s.t", &["id"]);
    lake.discover(&["east", "west"]).await;
    assert_eq!(edges(&lake.tarn.json("lineage east.s.t").await), ["east.s.t -> west.s.u SAME_AS DECLARED"]);
}

#[tokio::test]
async fn the_link_goes_when_a_table_moves_or_is_dropped() {
    let lake = twins(["east", "west"]).await;
    for (location, links) in [("s3://lake/elsewhere", 0), ("s3://lake/orders", 1)] {
        lake.stored("west.s.u", &["id", "total"], location);
        lake.discover(&["west"]).await;
        assert_eq!(lake.tarn.export().await.edges_of("SAME_AS").len(), links, "{location}");
    }
    lake.unity.remove("table", "west.s.u");
    lake.discover(&["west"]).await;
    assert_eq!(lake.tarn.export().await.edges_of("SAME_AS"), NOTHING);
    assert_eq!(reached(&lake.tarn.json("lineage east.s.t --downstream").await), ["east.s.ids"]);
}

#[tokio::test]
async fn nothing_is_linked_across_metalakes() {
    let lake = Lake::new().await;
    lake.stored("east.s.t", &["id"], "s3://lake/orders");
    lake.discover(&["east"]).await;
    lake.tarn.run("metalake create other").await.exits(0);
    lake.tarn.run("ingest -c ingest.yaml --metalake other").await.exits(0);
    assert_eq!(edges(&lake.tarn.json("lineage east.s.t --downstream").await), NOTHING);
}
