//! Unity Catalog's own Python client, which refuses any reply that its models cannot hold.

use serde_json::{Value, json};
use tarn_test_support::{
    RealServer, TOKEN, python,
    unity::{FakeUnity, Flavor},
};

use super::estate;

#[tokio::test]
#[ignore = "needs a real client and a real server"]
async fn the_official_client_reads_catalogs_of_every_type() {
    let (tarn, unity) = (estate().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    tarn.json(&format!("catalog create shop --provider unitycatalog -p host={}", unity.url())).await;
    // A server of its own, since the walk would meet what other tests are changing.
    let iceberg = RealServer::start("iceberg", &[]);
    python("iceberg_client.py", &["seed", &iceberg.get("uri"), "sales", "orders"]);
    tarn.json(&format!("catalog create lake --provider iceberg -p uri={}", iceberg.get("uri"))).await;
    tarn.json("schema create lake.sales.eu").await;

    let url = tarn.url.clone();
    let printed = tokio::task::spawn_blocking(move || python("unity_rest_client.py", &[url.as_str(), TOKEN]));
    let found: Value = serde_json::from_str(&printed.await.unwrap()).unwrap();
    for (key, pointer, expected) in [
        ("catalog store", "/properties/provider", json!("sqlite")),
        ("schema lake.sales:eu", "/name", json!("sales:eu")),
        ("table store.main.v1%2E2", "/columns/0/type_name", json!("STRING")),
        ("table store.main.emails", "/table_type", json!("VIEW")),
        ("table lake.sales.orders", "/data_source_format", json!("ICEBERG")),
        ("table lake.sales.orders", "/columns/1/partition_index", json!(0)),
        ("table lake.sales.orders", "/columns/2/type_text", json!("array<string>")),
        ("table lake.sales.orders", "/columns/3/type_precision", json!(9)),
        ("volume files.raw.logs", "/volume_type", json!("MANAGED")),
        ("volume shop.sales.invoices", "/storage_location", json!("s3://shop-files/invoices")),
        ("function shop.sales.add_tax", "/input_params/parameters/0/type_name", json!("DECIMAL")),
        ("function shop.ml.jitter", "/external_language", json!("PYTHON")),
        ("model ml.prod.churn", "/full_name", json!("ml.prod.churn")),
        ("version ml.prod.churn 2", "/source", json!("s3://models/2")),
        ("version shop.ml.churn 3", "/status", json!("PENDING_REGISTRATION")),
    ] {
        assert_eq!(found[key].pointer(pointer), Some(&expected), "{pointer} of {key}: {}", found[key]);
    }
}
