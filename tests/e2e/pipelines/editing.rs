//! Saving pipelines, which needs no worker.

use serde_json::json;

use super::{load, resource, save};
use crate::start;

#[tokio::test]
async fn a_get_returns_what_was_declared_and_an_update_changes_only_what_it_names() {
    let tarn = start().await;
    let line = "pipeline create orders --field id:bigint! --field price:decimal(10,2) --rule price>0 --mode upsert \
                --key id --label shop";
    let created = tarn.json(line).await;
    assert_eq!(created["fields"][0], json!({"name": "id", "type": "bigint", "required": true}));
    assert!(created["destination"].is_null() && created["last_run"].is_null(), "{created}");
    assert_eq!(tarn.json("pipeline list").await, json!([created]));
    assert!(tarn.run("pipeline list").await.stdout.contains("General.default.orders"));
    tarn.run("pipeline create orders").await.exits(1).saying("already exists");
    tarn.run("pipeline create Orders").await.exits(1).saying("differs only by case from pipeline orders");
    save(&tarn, "feed.py", "def fetch():\n    return []\n");
    tarn.run("tap create feed --script feed.py").await.exits(0);
    tarn.run("tap create Feed --script feed.py").await.exits(1).saying("differs only by case from tap feed");

    // What a get prints can be edited and given back.
    save(&tarn, "orders.yaml", &tarn.run("pipeline get orders -o yaml").await.exits(0).stdout);
    assert_eq!(tarn.json("pipeline update orders -f orders.yaml").await, created);

    let updated = tarn.json("pipeline update orders --table sales.orders --mode append --clear rules").await;
    assert_eq!(json!([updated["rules"], updated["key_columns"], updated["label"]]), json!([[], [], "shop"]));
    assert_eq!(updated["fields"], created["fields"]);
    let stale = created["etag"].as_str().unwrap();
    tarn.run(&format!("pipeline update orders --description late --etag {stale}"))
        .await
        .exits(1)
        .saying("has changed");

    let unmasked = json!({"pipeline": {"name": resource("orders"), "description": "daily"}});
    let described = tarn.call("PipelineService/UpdatePipeline", unmasked).await.unwrap();
    assert_eq!(
        json!([described["description"], described["destination"]]),
        json!(["daily", updated["destination"]])
    );

    load(&tarn, "fresh", "id\n1\n").await.exits(1).saying("tarn-worker");
    tarn.run("pipeline get fresh").await.exits(1).saying("does not exist");
    assert_eq!(tarn.json("pipeline delete orders").await["warnings"], json!([]));
    assert_eq!(tarn.json("pipeline list").await, json!([]));
}

#[tokio::test]
async fn a_mistake_is_refused_with_its_cause() {
    let tarn = start().await;
    tarn.run("catalog create ml --type model").await.exits(0);
    let cases: [(&[&str], &str); 12] = [
        (&["--field", "id:bigginte"], "\"bigginte\", which is no type that Tarn knows"),
        (&["--field", "id:int", "--field", "ID:int"], "twice"),
        (&["--mode", "upsert"], "needs at least one key"),
        (&["--key", "id"], "only for the mode upsert"),
        (&["--field", "id:int", "--mode", "upsert", "--key", "code"], "use one of: id"),
        (&["--rule", "amount >"], "rule 1: it must be one SQL condition"),
        (&["--transform", "SELECT * FROM salaries"], "no other table"),
        (&["--max-rejected-percent", "101"], "from 0 to 100"),
        (&["--table", "ml.s.t"], "has provider model"),
        (&["--postgres-table", "orders"], "CATALOG.SCHEMA.TABLE"),
        (&["--postgres-url", "postgres://u:CANARY@db.invalid/shop"], "tarn secret create"),
        (&["--table", "t", "--mongo-url", "mongodb://db.invalid"], "one destination"),
    ];
    for (flags, cause) in cases {
        let refused = tarn.cli(&[&["pipeline", "create", "p"], flags].concat()).await.exits(2).saying(cause);
        assert!(!refused.stderr.contains("CANARY"));
    }
    tarn.run("pipeline create p --postgres-table shop.public.t")
        .await
        .exits(1)
        .saying("catalog shop does not exist");
    assert_eq!(tarn.json("pipeline list").await, json!([]));
}
