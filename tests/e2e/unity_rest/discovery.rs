//! One Tarn discovers another, as a Unity Catalog server.

use serde_json::json;
use tarn_test_support::TOKEN;

use super::{estate, execute};
use crate::start;

#[tokio::test]
async fn one_tarn_discovers_another_and_follows_its_changes() {
    let (upstream, tarn) = (estate().await, start().await);
    let source = json!({"host": upstream.url, "token": TOKEN, "page_size": 2});
    let file = json!({"name": "upstream", "runs": [{"unitycatalog": source}]}).to_string();
    tarn.ingest(&file, 0).await;

    let export = tarn.export().await;
    assert_eq!(
        export.names(),
        [
            "files",
            "files.raw.logs",
            "ml",
            "ml.prod.churn",
            "store",
            "store.main.`v1%2E2`",
            "store.main.customers",
            "store.main.emails",
            "store.main.orders",
        ]
    );
    assert_eq!(export.asset("files.raw.logs")["kind"], "volume");
    assert_eq!(export.asset("store.main.orders")["columns"][1]["column_name"], "customer_id");
    assert_eq!(export.edges_of("VIEW_OF"), ["store.main.customers -> store.main.emails"]);
    assert_eq!(export.edges_of("FOREIGN_KEY"), ["store.main.orders -> store.main.customers"]);
    assert_eq!(tarn.json("model-version get ml.prod.churn champion").await["uri"], "s3://models/1");

    execute(&upstream, r#"DROP TABLE "v1.2""#);
    let counts = tarn.ingest(&file, 0).await["counts"].clone();
    assert_eq!(json!([counts["added"], counts["removed"]]), json!(["0", "1"]));
    assert!(!tarn.export().await.has("store.main.`v1%2E2`"));
}
