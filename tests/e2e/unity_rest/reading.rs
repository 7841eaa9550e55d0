//! What the replies hold, and how they page and fail.

use serde_json::{Value, json};
use tarn_test_support::{
    TOKEN,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{estate, get, names};
use crate::start;

const TABLES: &str = "tables?catalog_name=store&schema_name=main";

#[tokio::test]
async fn a_table_has_sparks_types_and_its_keys() {
    let tarn = estate().await;
    let customers = get(&tarn, "tables/store.main.customers", 200).await;
    let email = &customers["columns"][1];
    assert_eq!(
        json!([email["name"], email["type_name"], email["position"], email["nullable"]]),
        json!(["email", "STRING", 1, false])
    );
    let field: Value = serde_json::from_str(customers["columns"][0]["type_json"].as_str().unwrap()).unwrap();
    assert_eq!(json!([field["name"], field["type"]]), json!(["id", "long"]));

    let orders = get(&tarn, "tables/store.main.orders", 200).await;
    assert_eq!(orders["table_type"], "EXTERNAL");
    assert_eq!(orders["table_constraints"][0]["primary_key_constraint"]["child_columns"], json!(["id"]));
    assert_eq!(
        orders["table_constraints"][1]["foreign_key_constraint"]["parent_table"],
        "store.main.customers"
    );

    let emails = get(&tarn, "tables/store.main.emails", 200).await;
    assert_eq!(emails["table_type"], "VIEW");
    assert!(emails["view_definition"].as_str().unwrap().contains("FROM customers"), "{emails}");
    assert_eq!(get(&tarn, "tables/store.main.v1%252E2", 200).await["name"], "v1%2E2");
    assert_eq!(get(&tarn, "catalogs/store", 200).await["properties"], json!({"provider": "sqlite"}));
}

#[tokio::test]
async fn pages_of_any_size_run_from_the_tables_into_the_views() {
    let tarn = estate().await;
    for size in [0, 1, 3, 4] {
        let (mut seen, mut token) = (Vec::new(), Some(String::new()));
        while let Some(page_token) = token {
            let page = get(&tarn, &format!("{TABLES}&max_results={size}&page_token={page_token}"), 200).await;
            assert!(size == 0 || names(&page["tables"]).len() <= size, "{page}");
            seen.extend(names(&page["tables"]).into_iter().map(String::from));
            token = page["next_page_token"].as_str().map(String::from);
        }
        assert_eq!(seen, ["customers", "orders", "v1%2E2", "emails"], "pages of {size}");
    }
    let bare = get(&tarn, &format!("{TABLES}&omit_columns=true&omit_properties=true"), 200).await;
    assert_eq!(json!([bare["tables"][0]["columns"], bare["tables"][0]["properties"]]), json!([null, null]));
}

#[tokio::test]
async fn filesets_are_volumes_and_a_provider_without_a_kind_has_none() {
    let tarn = estate().await;
    let volumes = get(&tarn, "volumes?catalog_name=files&schema_name=raw", 200).await;
    let logs = get(&tarn, "volumes/files.raw.logs", 200).await;
    assert_eq!(volumes["volumes"], json!([logs]));
    assert_eq!(json!([logs["full_name"], logs["volume_type"]]), json!(["files.raw.logs", "MANAGED"]));

    assert_eq!(names(&get(&tarn, "models", 200).await["registered_models"]), ["churn"]);
    let champion = get(&tarn, "models/ml.prod.churn/aliases/champion", 200).await;
    assert_eq!(json!([champion["version"], champion["source"]]), json!([1, "s3://models/1"]));

    assert_eq!(get(&tarn, "tables?catalog_name=ml&schema_name=prod", 200).await["tables"], json!([]));
    get(&tarn, "tables?catalog_name=ml&schema_name=missing", 404).await;
    assert_eq!(get(&tarn, "volumes/store.main.orders", 404).await["error_code"], "NOT_FOUND");
}

#[tokio::test]
async fn bad_requests_are_refused_in_unitys_shape() {
    let tarn = estate().await;
    for (path, status, code, words) in [
        ("tables?catalog_name=store", 400, "INVALID_ARGUMENT", "schema_name"),
        ("tables/store.orders", 400, "INVALID_ARGUMENT", "CATALOG.SCHEMA.NAME"),
        ("catalogs?max_results=-1", 400, "INVALID_ARGUMENT", "max_results"),
        ("catalogs?max_results=many", 400, "INVALID_ARGUMENT", "max_results"),
        ("tables?catalog_name=store&schema_name=main&page_token=7.x", 400, "INVALID_ARGUMENT", "page_token"),
        ("catalogs/missing", 404, "NOT_FOUND", "does not exist"),
        ("credentials", 404, "ENDPOINT_NOT_FOUND", "lists and gets"),
    ] {
        let refusal = get(&tarn, path, status).await;
        assert_eq!(refusal["error_code"], code, "{path}");
        assert!(refusal["message"].as_str().unwrap().contains(words), "{refusal}");
    }
    let url = format!("{}/api/2.1/unity-catalog/catalogs/store", tarn.url);
    assert_eq!(tarn.http.delete(url).bearer_auth(TOKEN).send().await.unwrap().status().as_u16(), 501);
    get(&tarn, "catalogs/store", 200).await;
}

#[tokio::test]
async fn a_list_gets_what_its_source_left_out_and_an_outage_is_an_error() {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::Databricks).await);
    unity.seed_shop();
    let source = format!("--provider unitycatalog -p host={} -p max_retries=0", unity.url());
    tarn.json(&format!("catalog create web {source} -p remote-catalog=shop")).await;
    unity.intercept(|seen| (seen.path == "tables/shop.sales.customers").then(Fault::unavailable));

    let listed = get(&tarn, "tables?catalog_name=web&schema_name=sales", 200).await;
    let table =
        |name: &str| listed["tables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    let key = &table("orders")["table_constraints"][1]["foreign_key_constraint"];
    assert_eq!(key["parent_table"], "web.sales.customers");
    assert_eq!(table("customers")["columns"], Value::Null);

    unity.stop().await;
    let refusal = get(&tarn, "functions?catalog_name=web&schema_name=sales", 503).await;
    assert_eq!(refusal["details"][0]["reason"], "SOURCE_UNAVAILABLE");
}
