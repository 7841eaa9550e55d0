//! Directions, depths, cycles and bounds.

use serde_json::json;
use tarn_test_support::Output;

use super::{Lake, NOTHING, SHOP, Sqlite, edges, impacted, items, pairs, reached, unresolved};

#[tokio::test]
async fn a_walk_goes_the_way_and_the_depth_that_it_is_asked_to() {
    let db = Sqlite::with(SHOP).await;
    for (arguments, expected) in [
        ("report --upstream", &["big", "buyers", "mails", "orders"][..]),
        ("report --upstream --depth 1", &["big", "mails"]),
        ("report --downstream", &[]),
        ("orders --downstream", &["big", "mails", "report"]),
        ("orders --downstream --depth 1", &["big", "mails"]),
        // Neither a sibling nor a foreign key's parent is lineage.
        ("big", &["orders", "report"]),
        ("orders --upstream", &[]),
    ] {
        assert_eq!(reached(&db.json(&format!("lineage db.main.{arguments}")).await), expected, "{arguments}");
    }
    let lineage = db.json("lineage db.main.big").await;
    assert_eq!(edges(&lineage), ["big -> report VIEW_OF PARSED", "orders -> big VIEW_OF PARSED"]);
    assert_eq!(lineage["nodes"][1]["upstream_depth"], 1);
    assert_eq!(lineage["nodes"][2]["downstream_depth"], 1);
    assert_eq!(lineage["truncated"], false);
}

#[tokio::test]
async fn a_long_chain_is_followed_to_its_end() {
    let lake = Lake::new().await;
    lake.table("c.s.v000", &["id"]);
    for number in 1..=150 {
        lake.view(&format!("c.s.v{number:03}"), &["id"], &format!("SELECT id FROM v{:03}", number - 1));
    }
    lake.discover(&["c"]).await;
    for flags in ["--upstream", "--upstream --column id"] {
        let lineage = lake.tarn.json(&format!("lineage c.s.v150 {flags}")).await;
        assert_eq!(reached(&lineage).len(), 150);
        assert_eq!(lineage["nodes"][1]["upstream_depth"], 150);
    }
    let tree = lake.tarn.run("lineage c.s.v000 --downstream").await.exits(0).stdout;
    assert_eq!(tree.matches("[VIEW_OF, parsed]").count(), 150);
    assert!(tree.contains("c.s.v024 (view) [VIEW_OF, parsed] (continued below)\n\nDownstream of c.s.v024"));
    assert!(tree.lines().all(|line| line.chars().count() < 160), "{tree}");
}

#[tokio::test]
async fn a_cycle_ends_the_walk() {
    let lake = Lake::new().await;
    for (view, base) in [("a", "c"), ("b", "a"), ("c", "b")] {
        lake.view(&format!("c.s.{view}"), &["id"], &format!("SELECT id FROM {base}"));
    }
    lake.discover(&["c"]).await;
    for flags in ["", " --upstream", " --downstream", " --column id"] {
        let lineage = lake.tarn.json(&format!("lineage c.s.a{flags}")).await;
        assert_eq!(reached(&lineage), ["c.s.b", "c.s.c"], "{flags}");
        assert_eq!(edges(&lineage).len(), 3, "{flags}");
        assert_eq!(lineage["truncated"], false);
    }
    assert_eq!(impacted(&lake.tarn.json("impact c.s.a").await), ["1 c.s.b", "2 c.s.c"]);
}

#[tokio::test]
async fn a_walk_that_meets_its_limit_says_so() {
    let views: Vec<String> = (0..1010).map(|n| format!("CREATE VIEW v{n} AS SELECT id FROM hub")).collect();
    let db = Sqlite::with(&format!("CREATE TABLE hub (id int); {}", views.join("; "))).await;

    let request = json!({"name": "metalakes/default/catalogs/db/schemas/main/tables/hub"});
    let by_default = db.tarn.call("LineageService/GetLineage", request).await.unwrap();
    assert_eq!((reached(&by_default).len(), &by_default["truncated"]), (1000, &json!(true)));

    let cut =
        db.tarn.run("lineage db.main.hub --limit 5 -o json").await.exits(3).saying("may be more").json();
    assert_eq!((reached(&cut).len(), edges(&cut).len()), (5, 5));
    let cut = db.tarn.run("impact db.main.hub --limit 5 -o json").await.exits(3).json();
    assert_eq!(items(&cut["assets"]).len(), 5);
    for verb in ["lineage", "impact"] {
        // Nobody reads it, as after `| head`.
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = db.tarn.command(&[verb, "db.main.hub", "--limit", "5"]);
        command.stdout(closed);
        Output::of(command).await.exits(3);
    }

    assert_eq!(items(&db.json("impact db.main.hub").await["assets"]).len(), 1010);
    assert_eq!(db.lines("lineage db.main.hub --downstream").await.len(), 1011);
}

#[tokio::test]
async fn the_order_of_discovery_does_not_matter() {
    for order in [["raw", "mid", "top"], ["top", "mid", "raw"], ["mid", "raw", "top"]] {
        let lake = Lake::new().await;
        lake.table("raw.s.t", &["id", "amount"]);
        lake.view("mid.s.v", &["id", "amount"], "SELECT * FROM raw.s.t");
        lake.view("top.s.w", &["paid"], "SELECT amount AS paid FROM mid.s.v");
        lake.discover(&order).await;
        let lineage = lake.tarn.json("lineage top.s.w --column paid").await;
        let expected = ["mid.s.v.amount -> top.s.w.paid", "raw.s.t.amount -> mid.s.v.amount"];
        assert_eq!(pairs(&lineage), expected, "{order:?}");
        assert_eq!(reached(&lake.tarn.json("lineage raw.s.t").await), ["mid.s.v", "top.s.w"], "{order:?}");
    }
}

#[tokio::test]
async fn an_edge_waits_for_its_other_end_and_again_when_that_goes() {
    let lake = Lake::new().await;
    lake.table("raw.s.t", &["id"]);
    lake.view("top.s.v", &["id"], "SELECT id FROM raw.s.t");
    lake.discover(&["top"]).await;
    let waiting = lake.tarn.json("lineage top.s.v").await;
    assert_eq!(reached(&waiting), NOTHING);
    assert_eq!(unresolved(&waiting), ["raw.s.t"]);

    lake.discover(&["raw"]).await;
    let joined = lake.tarn.json("lineage top.s.v").await;
    assert_eq!(edges(&joined), ["raw.s.t -> top.s.v VIEW_OF PARSED"]);
    assert_eq!(unresolved(&joined), NOTHING);

    lake.unity.remove("table", "raw.s.t");
    lake.discover(&["raw"]).await;
    assert_eq!(lake.tarn.json("lineage top.s.v").await, waiting);
}

#[tokio::test]
async fn what_the_source_states_is_declared() {
    let lake = Lake::new().await;
    lake.unity.seed_shop();
    lake.discover(&["shop", "analytics"]).await;
    let expected = [
        "abfss://returns@shopstore.dfs.core.windows.net -> shop.sales.returns FEEDS DECLARED",
        "shop.sales.returns -> analytics.reports.refunds VIEW_OF DECLARED",
    ];
    assert_eq!(edges(&lake.tarn.json("lineage analytics.reports.refunds").await), expected);
    assert_eq!(reached(&lake.tarn.json("lineage s3://shop-lake --depth 1").await), ["shop.sales.orders"]);
}

#[tokio::test]
async fn mistakes_are_named() {
    let db = Sqlite::with(SHOP).await;
    db.tarn.run("lineage db.main.absent").await.exits(1).saying("db.main.absent is not in the index");
    db.tarn.run("lineage db.main.big --upstream --downstream").await.exits(2).saying("--downstream");
    db.tarn.run("lineage db.main").await.exits(2).saying("has no lineage");
    db.tarn.run("lineage db.main.big --depth=-1").await.exits(2).saying("--depth");
    db.tarn.run("lineage db.main.big --limit 10001").await.exits(2).saying("--limit");
    db.tarn.run("lineage db.main.big --graph png").await.exits(2).saying("mermaid, dot");
    for command in ["lineage", "impact"] {
        let line = format!("{command} db.main.big --column absent");
        db.tarn.run(&line).await.exits(2).saying("has no column \"absent\"");
    }
    let request = json!({"name": "metalakes/default/catalogs/db/schemas/main/views/big", "depth": -1});
    let refusal = db.tarn.call("LineageService/GetLineage", request).await.unwrap_err();
    assert_eq!(refusal.status, "INVALID_ARGUMENT");

    db.tarn.run("metalake create other").await.exits(0);
    db.tarn.run("lineage db.main.big --metalake other").await.exits(1).saying("not in the index");
}
