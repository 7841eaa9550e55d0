//! Model catalogs, which live in Tarn's own store.

use serde_json::json;
use tarn_test_support::Tarn;

use super::{each, listed, outcome, run_all};
use crate::start;

const PROD: &str = "metalakes/default/catalogs/ml/schemas/prod";
const CREATE_CHURN: [&str; 3] =
    ["catalog create ml --type model", "schema create ml.prod", "asset create ml.prod.churn --kind model"];

/// Model `ml.prod.churn`, with versions 1 and 2.
async fn churn() -> Tarn {
    let tarn = start().await;
    run_all(&tarn, &CREATE_CHURN).await;
    tarn.json("model-version create ml.prod.churn --uri s3://models/1 --alias champion").await;
    tarn.json("model-version create ml.prod.churn --uri s3://models/2").await;
    tarn
}

#[tokio::test]
async fn versions_count_from_1_and_a_number_is_never_given_twice() {
    let tarn = churn().await;
    tarn.run("model-version delete ml.prod.churn 2").await.exits(0);
    let request =
        json!({"parent": format!("{PROD}/models/churn"), "model_version": {"uri": "s3://models/n"}});
    let creates = (0..9).map(|_| outcome(&tarn, "AssetService/CreateModelVersion", request.clone()));
    assert_eq!(futures::future::join_all(creates).await, ["OK"; 9]);

    let versions = each(&tarn.json("model-version list ml.prod.churn").await, "version");
    assert_eq!(versions, ["1", "3", "4", "5", "6", "7", "8", "9", "10", "11"]);
}

#[tokio::test]
async fn an_alias_names_one_version_at_a_time() {
    let tarn = churn().await;
    assert_eq!(tarn.json("model-version get ml.prod.churn champion").await["uri"], "s3://models/1");
    tarn.json("model-version alter ml.prod.churn 2 --alias champion").await;
    assert_eq!(tarn.json("model-version get ml.prod.churn champion").await["uri"], "s3://models/2");
    assert_eq!(tarn.json("model-version get ml.prod.churn 1").await["aliases"], json!([]));

    tarn.run("model-version alter ml.prod.churn 1 --alias 7").await.exits(2).saying("not a number");
    tarn.run("model-version delete ml.prod.churn champion").await.exits(0);
    tarn.run("model-version get ml.prod.churn champion").await.exits(1).saying("has no version champion");
}

#[tokio::test]
async fn a_model_keeps_its_versions_over_a_rename_and_a_restart() {
    let mut tarn = churn().await;
    let request = json!({"name": format!("{PROD}/models/churn"), "changes": [{"rename": "leavers"}]});
    tarn.call("AssetService/AlterAsset", request).await.unwrap();
    tarn.stop().await;

    let tarn = tarn.setup.start(&[]).await;
    assert_eq!(listed(&tarn, "asset list ml.prod").await, ["leavers"]);
    assert_eq!(
        tarn.json("asset get ml.prod.leavers").await["model"]["versions"],
        json!({"1": "READY", "2": "READY"})
    );
    assert_eq!(tarn.json("model-version get ml.prod.leavers champion").await["version"], "1");
}

#[tokio::test]
async fn a_model_catalog_holds_only_models() {
    let tarn = churn().await;
    let table = json!({"kind": "ASSET_KIND_TABLE", "short_name": "t", "columns": [{"name": "id", "data_type": "int"}]});
    let request = json!({"parent": PROD, "asset": table});
    assert_eq!(outcome(&tarn, "AssetService/CreateAsset", request).await, "UNSUPPORTED");
    tarn.run(CREATE_CHURN[2]).await.exits(1).saying("already exists");
}

#[tokio::test]
async fn versions_go_with_whatever_holds_them() {
    let tarn = churn().await;
    assert_eq!(outcome(&tarn, "SchemaService/DeleteSchema", json!({"name": PROD})).await, "NOT_EMPTY");
    let drops =
        ["catalog delete ml --force", "schema delete ml.prod --cascade", "asset delete ml.prod.churn"];
    for (level, drop_it) in drops.into_iter().enumerate() {
        tarn.run(drop_it).await.exits(0);
        run_all(&tarn, &CREATE_CHURN[level..]).await;
        assert_eq!(tarn.json("model-version list ml.prod.churn").await, json!([]), "{drop_it}");
        tarn.json("model-version create ml.prod.churn --uri s3://models/again").await;
    }
}
