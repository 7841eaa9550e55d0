//! Landing in PostgreSQL through a registered catalog, whose grants decide.

use serde_json::json;
use tarn_test_support::{RealServer, run_sql};

use super::load;
use crate::start_with_worker;

#[tokio::test]
#[ignore = "needs the worker"]
async fn the_owner_writes_and_drops_only_what_the_catalog_allows() {
    let (tarn, url) = (start_with_worker().await, RealServer::shared("postgres").new_database().await);
    run_sql(&url, "CREATE TABLE pay (n bigint); INSERT INTO pay VALUES (1)").await;
    tarn.run(&format!("catalog create shop --provider postgres -p url={url}")).await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("CREATE_PIPELINE", "metalake").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_TABLE", "shop").await;

    ann.run("pipeline create p --postgres-table shop.public.pay").await.exits(0);
    load(&tarn, "p", "n\n2\n").await.exits(1).saying("ann lacks MODIFY_TABLE");
    ann.run("pipeline update p --postgres-table shop.fresh.own").await.exits(0);
    load(&tarn, "p", "n\n2\n").await.exits(1).saying("ann lacks CREATE_SCHEMA");

    // She owns the table that the first run makes, so the second may write it.
    ann.run("pipeline update p --postgres-table shop.public.own").await.exits(0);
    load(&tarn, "p", "n\n2\n").await.exits(0);
    load(&tarn, "p", "n\n3\n").await.exits(0);
    assert_eq!(RealServer::query(&url, "SELECT n FROM own ORDER BY n").await, json!([{"n": 2}, {"n": 3}]));
    assert_eq!(ann.json("pipeline delete p").await["warnings"], json!([]));
    assert_eq!(RealServer::query(&url, "SELECT to_regclass('own') AS own").await, json!([{"own": null}]));

    tarn.run("pipeline create q --postgres-table shop.public.pay").await.exits(0);
    load(&tarn, "q", "n\n4\n").await.exits(0);
    tarn.run("catalog update shop -p read-only=true").await.exits(0);
    load(&tarn, "q", "n\n5\n").await.exits(1).saying("read-only");
    tarn.run("catalog update shop -p read-only=false").await.exits(0);
    tarn.run("pipeline delete q").await.exits(0).saying("was there before the pipeline");
    assert_eq!(RealServer::query(&url, "SELECT n FROM pay ORDER BY n").await, json!([{"n": 1}, {"n": 4}]));
}
