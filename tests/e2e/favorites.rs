//! Favorites, and the overview that shows them.

use serde_json::{Value, json};
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

/// A server that has indexed `shop.sales.orders` and `shop.sales.returns`.
async fn shop() -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.table("shop.sales.orders", &[("id", "int")]);
    unity.table("shop.sales.returns", &[("id", "int")]);
    tarn.ingest(&format!("name: lake\nruns:\n- unitycatalog:\n    host: {}\n", unity.url()), 0).await;
    (tarn, unity)
}

fn names(favorites: &Value) -> Vec<&str> {
    favorites.as_array().unwrap().iter().map(|it| it["object"]["full_name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn any_asset_can_be_a_favorite_for_as_long_as_it_exists() {
    let (tarn, unity) = shop().await;
    unity.table("shop.sales.unindexed", &[("id", "int")]);
    std::fs::write(tarn.setup.files().join("daily.yaml"), "nodes:\n- {id: one, sql: SELECT 1 AS n}\n")
        .unwrap();
    tarn.run("flow register daily.yaml --name daily").await.exits(0);

    let first = tarn.json("favorite add shop.sales.orders").await;
    for name in ["shop.sales.unindexed", "flow:daily", "schema:shop.sales"] {
        tarn.run(&format!("favorite add {name}")).await.exits(0);
    }
    assert_eq!(tarn.json("favorite add shop.sales.orders").await, first);
    tarn.run("favorite add table:shop.sales.absent").await.exits(1);
    let ingestion = json!({"object": "metalakes/default/ingestions/lake"});
    let refusal = tarn.call("FavoriteService/AddFavorite", ingestion).await.unwrap_err();
    assert_eq!(refusal.status, "INVALID_ARGUMENT");

    tarn.run("flow rename daily nightly").await.exits(0);
    let all = ["shop.sales", "General.default.nightly", "shop.sales.unindexed", "shop.sales.orders"];
    assert_eq!(names(&tarn.json("favorite list").await), all);
    assert_eq!(names(&tarn.json("favorite list --kind flow").await), ["General.default.nightly"]);
    let page = async |token: &Value| {
        let request = json!({"parent": "metalakes/default", "page_size": 3, "page_token": token});
        tarn.call("FavoriteService/ListFavorites", request).await.unwrap()
    };
    let last = page(&page(&json!("")).await["next_page_token"]).await;
    assert_eq!(
        (names(&last["favorites"]), &last["next_page_token"]),
        (vec!["shop.sales.orders"], &json!(""))
    );

    tarn.run("favorite remove shop.sales.orders").await.exits(0);
    tarn.run("favorite remove shop.sales.orders").await.exits(1).saying("is not among your favorites");
    tarn.run("flow delete nightly").await.exits(0);
    assert_eq!(names(&tarn.json("favorite list").await), ["shop.sales", "shop.sales.unindexed"]);
    tarn.run("catalog delete shop --force").await.exits(0);
    assert_eq!(tarn.json("favorite list").await, json!([]));
}

#[tokio::test]
async fn favorites_and_the_overview_are_the_callers_own() {
    let (tarn, _unity) = shop().await;
    tarn.run("schedule set lake 1d").await.exits(0);
    tarn.run("favorite add shop.sales.returns").await.exits(0);
    let overview = tarn.json("overview").await;
    let counts = |overview: &Value| {
        ["run", "schedule", "favorite", "table"].map(|what| overview[format!("{what}_count")].clone())
    };
    assert_eq!(counts(&overview), ["1", "1", "1", "0"]);
    assert_eq!(overview["recent_runs"], tarn.json("run list").await);
    assert!(tarn.run("overview").await.exits(0).stdout.contains("shop.sales.returns"));

    let ann = tarn.user("ann").await;
    let hidden = ann.run("favorite add table:shop.sales.orders").await.exits(1).stderr;
    let missing = ann.run("favorite add table:shop.sales.absent").await.exits(1).stderr;
    assert_eq!(hidden.replace("orders", "absent"), missing);
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "catalog:shop").await;
    ann.run("favorite add shop.sales.orders").await.exits(0);
    let overview = ann.json("overview").await;
    assert_eq!(counts(&overview), ["0", "0", "1", "0"]);
    assert_eq!(overview["recent_runs"], json!([]));
    assert_eq!(names(&overview["favorites"]), ["shop.sales.orders"]);
    assert_eq!(names(&tarn.json("favorite list").await), ["shop.sales.returns"]);

    ann.revoke("SELECT_TABLE", "catalog:shop").await;
    assert_eq!(ann.json("favorite list").await, json!([]));
    assert_eq!(ann.json("overview").await["favorite_count"], "0");
    ann.grant("SELECT_TABLE", "catalog:shop").await;
    assert_eq!(names(&ann.json("favorite list").await), ["shop.sales.orders"]);

    for line in ["user delete ann", "user create ann", "role assign ann --user ann"] {
        tarn.run(line).await.exits(0);
    }
    let key = tarn.json("key create second --user ann").await;
    assert_eq!(tarn.with_token(key["token"].as_str().unwrap()).json("favorite list").await, json!([]));
}
