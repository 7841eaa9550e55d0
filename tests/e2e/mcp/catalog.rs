//! Reading the catalog.

use serde_json::json;

use super::{Agent, SHOP, alter_database, discover_shop, each};
use crate::start;

#[tokio::test]
async fn an_agent_finds_and_describes_what_is_indexed() {
    let tarn = start().await;
    discover_shop(&tarn, SHOP).await;
    tarn.json("tag create pii").await;
    let column =
        json!({"object": "metalakes/default/catalogs/shop/schemas/main/tables/buyers", "column": "email"});
    let attachment = json!({"parent": "metalakes/default", "tags": ["pii"], "targets": [column]});
    tarn.call("TagService/AttachTags", attachment).await.unwrap();
    let agent = Agent::on(&tarn);

    let found = agent.call("search", json!({"query": "email", "facets": true})).await;
    let buyers = json!({
        "name": "shop.main.buyers", "kind": "table", "match": "columns", "provider": "sqlite", "tags": ["pii"],
        "matched_columns": ["email"],
    });
    assert_eq!(found["results"], json!([buyers]));
    assert_eq!((&found["total"], &found["facets"]["kind"]), (&json!(1), &json!({"table": 1})));
    let pages = agent.pages("search", json!({"query": "kind:view", "limit": 1}), "results").await;
    let mut views = each(&pages, "name");
    views.sort_unstable();
    assert!(pages.len() > 1 && views == ["shop.main.big", "shop.main.report"], "{pages:?}");

    let buyers = agent.call("describe", json!({"name": "shop.main.buyers"})).await;
    let email = &buyers["columns"][1];
    assert_eq!(
        (&email["name"], &email["nullable"], &email["tags"]),
        (&json!("email"), &json!(true), &json!(["pii"]))
    );
    assert!(
        buyers["index"]["observe_time"].is_string() && !buyers.to_string().contains("metalakes/"),
        "{buyers}"
    );
    let orders = agent.call("describe", json!({"name": "shop.main.orders", "limit": 3})).await;
    assert_eq!(orders["table"]["foreign_keys"][0]["columns"], json!(["buyer"]));
    assert_eq!((&orders["column_count"], &orders["columns"][2]["nullable"]), (&json!(4), &json!(false)));
    let pages = agent.pages("describe", json!({"name": "shop.main.orders", "limit": 3}), "columns").await;
    assert_eq!((pages.len(), each(&pages, "name")), (2, vec!["id", "buyer", "total", "note"]));
    let view = agent.call("describe", json!({"name": "shop.main.report"})).await;
    assert!(view["table"]["view"]["sql"].as_str().unwrap().contains("total * 2"), "{view}");
    for (name, kind) in [("shop", "catalog"), ("shop.main", "schema")] {
        let described = agent.call("describe", json!({"name": name})).await;
        assert_eq!([&described["name"], &described["kind"]], [name, kind]);
    }
    agent.refused("describe", json!({"name": "shop.main.missing"}), "NOT_FOUND").await;
}

#[tokio::test]
async fn the_source_answers_when_it_is_asked_for_or_the_index_cannot() {
    let tarn = start().await;
    discover_shop(&tarn, SHOP).await;
    let path = alter_database(&tarn, "shop.db", "ALTER TABLE buyers ADD COLUMN phone text");
    tarn.cli(&["catalog", "create", "unread", "--provider", "sqlite", "-p", &format!("path={path}")])
        .await
        .exits(0);
    let agent = Agent::on(&tarn);

    for (name, live, count) in
        [("shop.main.buyers", false, 2), ("shop.main.buyers", true, 3), ("unread.main.buyers", false, 3)]
    {
        assert_eq!(
            agent.call("describe", json!({"name": name, "live": live})).await["column_count"],
            count,
            "{name}"
        );
    }
    assert_eq!(
        each(&agent.pages("browse", json!({"limit": 1}), "catalogs").await, "name"),
        ["shop", "unread"]
    );
    for (catalog, live) in [("shop", false), ("unread", true)] {
        let schema = format!("{catalog}.main");
        let schemas = agent.call("browse", json!({"parent": catalog})).await;
        assert_eq!(schemas, json!({"live": live, "schemas": [{"name": schema, "kind": "schema"}]}));
        let pages = agent.pages("browse", json!({"parent": schema, "limit": 3}), "assets").await;
        let mut names = each(&pages, "name");
        names.sort_unstable();
        assert_eq!(names, ["big", "buyers", "orders", "report"].map(|name| format!("{schema}.{name}")));
        assert!(pages.len() > 1, "{pages:?}");
    }
    agent
        .refused("lineage", json!({"name": "unread.main.buyers"}), "Find the exact name with `search`")
        .await;
}

#[tokio::test]
async fn an_agent_follows_lineage_impact_and_history() {
    let tarn = start().await;
    discover_shop(&tarn, SHOP).await;
    let agent = Agent::on(&tarn);

    let upstream = json!({"name": "shop.main.report", "direction": "upstream", "limit": 1});
    assert_eq!(
        each(&agent.pages("lineage", upstream, "edges").await, "from"),
        ["shop.main.big", "shop.main.orders"]
    );
    let near =
        agent.call("lineage", json!({"name": "shop.main.orders", "column": "total", "depth": 1})).await;
    let edge = json!({
        "type": "view_of", "from": "shop.main.orders", "to": "shop.main.big", "evidence": "parsed",
        "columns": [{"from": "total", "to": "total"}],
    });
    assert_eq!(near["edges"], json!([edge]));
    assert_eq!(
        near["assets"][1],
        json!({"name": "shop.main.big", "kind": "view", "downstream_depth": 1, "columns": ["total"]})
    );

    let pages = agent.pages("impact", json!({"name": "shop.main.buyers", "limit": 1}), "assets").await;
    assert_eq!([&pages[0][0]["name"], &pages[0][0]["edge_type"]], ["shop.main.orders", "foreign_key"]);
    let pages = agent
        .pages("impact", json!({"name": "shop.main.orders", "column": "total", "limit": 1}), "assets")
        .await;
    assert_eq!((pages.len(), each(&pages, "name")), (2, vec!["shop.main.big", "shop.main.report"]));
    let unused = agent.call("impact", json!({"name": "shop.main.orders", "column": "note"})).await;
    assert_eq!(unused, json!({"total": 0, "assets": []}));

    discover_shop(&tarn, "ALTER TABLE orders DROP COLUMN note; DROP VIEW report").await;
    let pages = agent.pages("history", json!({"name": "shop.main.orders", "limit": 1}), "changes").await;
    assert_eq!(each(&pages, "type"), ["altered", "added"]);
    let dropped = &pages[0][0]["differences"][0];
    assert_eq!((&dropped["type"], &dropped["column_path"]), (&json!("column_dropped"), &json!(["note"])));
    let run = agent.call("get_run", json!({"name": pages[0][0]["run"]})).await;
    assert_eq!((&run["state"], &run["counts"]["removed"]), (&json!("succeeded"), &json!(1)));
    assert_eq!(agent.call("describe", json!({"name": "shop.main.report"})).await["state"], "removed");
}
