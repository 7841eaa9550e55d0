//! How others find what a pipeline lands: in lineage, and in Unity.

use serde_json::json;
use tarn_test_support::unity::{FakeUnity, Flavor};

use super::{load, rows, save};
use crate::start_with_worker;

const SCRIPT: &str = "def fetch():\n    return sql('SELECT n + 1 AS n FROM raw')\n";

#[tokio::test]
#[ignore = "needs the worker"]
async fn edges_appear_as_what_they_name_does() {
    let tarn = start_with_worker().await;
    save(&tarn, "next.py", SCRIPT);
    tarn.run("tap create next --script next.py --pipeline clean").await.exits(0);
    load(&tarn, "raw", "n\n1\n").await.exits(0);
    load(&tarn, "clean", "n\n2\n").await.exits(0);

    let export = tarn.export().await;
    assert_eq!(export.edges_of("READS"), ["General.default.raw -> tap:next"]);
    let writes = export.edges_of("WRITES");
    let expected = [
        "pipeline:clean -> General.default.clean",
        "pipeline:raw -> General.default.raw",
        "tap:next -> pipeline:clean",
    ];
    assert_eq!(writes, expected);
    assert!(
        tarn.run("lineage General.default.clean --upstream --depth 5")
            .await
            .exits(0)
            .stdout
            .contains("pipeline:raw")
    );

    tarn.run("pipeline delete clean --keep-data").await.exits(0);
    tarn.run("tap delete next").await.exits(0);
    let export = tarn.export().await;
    assert_eq!(export.edges_of("WRITES"), ["pipeline:raw -> General.default.raw"]);
    assert!(!export.has("tap:next"));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_table_is_registered_in_unity_with_its_label() {
    let (tarn, unity) = (start_with_worker().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.put("catalog", "shop", json!({}));
    tarn.run(&format!("catalog create shop --provider unitycatalog -p host={}", unity.url())).await.exits(0);
    tarn.run("pipeline create orders --unity-table shop.sales.orders --label retail").await.exits(0);

    // The rows land although Unity has no such schema.
    load(&tarn, "orders", "n\n1\n").await.exits(0).saying("was not registered in Unity");
    unity.put("schema", "shop.sales", json!({}));
    for _ in 0..2 {
        assert_eq!(load(&tarn, "orders", "n\n2\n").await.exits(0).json()["result"]["warnings"], json!([]));
    }
    assert_eq!(rows(&tarn, "orders").await, "n\n1\n2\n2\n");
    let registered = tarn.json("asset get shop.sales.orders").await;
    assert_eq!(registered["properties"]["tarn.label"], "retail");
    assert_eq!(
        registered["storage_location"],
        tarn.json("table get orders").await["asset"]["storage_location"]
    );

    tarn.run("pipeline update orders --label trade").await.exits(0);
    load(&tarn, "orders", "n\n3\n").await.exits(0).saying("another label");
    tarn.run("pipeline delete orders").await.exits(0).saying("shop.sales.orders is left in Unity");
    assert!(unity.has("table", "shop.sales.orders"));
}
