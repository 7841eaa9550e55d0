//! Who may create, alter and drop.

use serde_json::{Value, json};
use tarn_test_support::Person;

use super::{CATALOG, DEFAULT, DENIED, estate, outcome, pages};
use crate::start;

const ML: &str = "metalakes/default/catalogs/ml";
const PROD: &str = "metalakes/default/catalogs/ml/schemas/prod";
const CHURN: &str = "metalakes/default/catalogs/ml/schemas/prod/models/churn";

type Call = (&'static str, Value);

fn create_schema() -> Call {
    ("SchemaService/CreateSchema", json!({"parent": ML, "schema": {"path": ["prod"]}}))
}

fn create_model() -> Call {
    let model = json!({"kind": "ASSET_KIND_MODEL", "short_name": "churn"});
    ("AssetService/CreateAsset", json!({"parent": PROD, "asset": model}))
}

async fn expect(person: &Person, (method, request): &Call, expected: &str) {
    assert_eq!(outcome(person, method, request.clone()).await, expected, "{} calls {method}", person.name);
}

#[tokio::test]
async fn whoever_creates_something_owns_it_and_no_privilege_stands_in_for_that() {
    let tarn = start().await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    let catalog = json!({"parent": DEFAULT, "catalog_id": "ml", "catalog": {"type": "CATALOG_TYPE_MODEL"}});
    let create_catalog = ("CatalogService/CreateCatalog", catalog);
    let version = json!({"parent": CHURN, "model_version": {"uri": "s3://models/1"}});
    let link = ("AssetService/CreateModelVersion", version);
    expect(&ann, &create_catalog, DENIED).await;
    ann.grant("CREATE_CATALOG", "metalake").await;
    for call in [create_catalog, create_schema(), create_model(), link.clone()] {
        expect(&ann, &call, "OK").await;
    }

    let versions = ("AssetService/ListModelVersions", json!({"parent": CHURN}));
    bob.grant("USE_CATALOG,USE_SCHEMA", "ml").await;
    expect(&bob, &versions, DENIED).await;
    bob.grant("USE_MODEL", "ml").await;
    expect(&bob, &versions, "OK").await;
    expect(&bob, &link, DENIED).await;
    bob.grant("ALL", "metalake").await;
    expect(&bob, &link, "OK").await;

    for call in [
        ("AssetService/DeleteModelVersion", json!({"name": format!("{CHURN}/versions/2")})),
        ("AssetService/AlterAsset", json!({"name": CHURN, "changes": [{"set_comment": "Who leaves"}]})),
        ("AssetService/DeleteAsset", json!({"name": CHURN})),
        ("SchemaService/UpdateSchema", json!({"schema": {"name": PROD, "properties": {"tier": "gold"}}})),
        ("SchemaService/DeleteSchema", json!({"name": PROD})),
        ("CatalogService/UpdateCatalog", json!({"catalog": {"name": ML, "comment": "Models"}})),
        ("CatalogService/DeleteCatalog", json!({"name": ML, "force": true})),
    ] {
        expect(&bob, &call, DENIED).await;
        expect(&ann, &call, "OK").await;
    }
    expect(&bob, &("MetalakeService/DisableMetalake", json!({"name": DEFAULT})), DENIED).await;
    expect(&bob, &("MetalakeService/CreateMetalake", json!({"metalake_id": "own"})), DENIED).await;
}

#[tokio::test]
async fn a_former_owner_has_no_hold_on_what_is_created_under_the_same_name() {
    let tarn = start().await;
    tarn.run("catalog create ml --type model").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_SCHEMA,REGISTER_MODEL,USE_MODEL", "ml").await;
    expect(&ann, &create_schema(), "OK").await;
    expect(&ann, &create_model(), "OK").await;
    let drop_schema = ("SchemaService/DeleteSchema", json!({"name": PROD, "cascade": true}));
    expect(&ann, &drop_schema, "OK").await;

    for (method, request) in [create_schema(), create_model()] {
        tarn.call(method, request).await.unwrap();
    }
    let drop_model = ("AssetService/DeleteAsset", json!({"name": CHURN}));
    expect(&ann, &drop_schema, DENIED).await;
    expect(&ann, &drop_model, DENIED).await;

    tarn.run("asset delete ml.prod.churn").await.exits(0);
    expect(&ann, &create_model(), "OK").await;
    expect(&ann, &drop_model, "OK").await;
    tarn.run("asset create ml.prod.churn --kind model").await.exits(0);
    expect(&ann, &drop_model, DENIED).await;
}

#[tokio::test]
async fn credentials_are_lent_only_by_use_connection_or_to_the_owner() {
    let (tarn, unity, ann) = estate(&["t"]).await;
    unity.require_token("dummy-token");
    tarn.run("catalog update c -p token=dummy-token").await.exits(0);
    let settings = format!("--provider unitycatalog -p host={} -p token=dummy-token", unity.url());
    tarn.run(&format!("connection create uc {settings}")).await.exits(0);

    let masked = tarn.json("catalog get c").await["properties"]["token"].clone();
    let unsaved = json!({"provider": "unitycatalog", "properties": {"host": unity.url(), "token": masked}});
    let test = ("CatalogService/TestCatalog", json!({"name": CATALOG, "catalog": unsaved}));
    expect(&ann, &test, DENIED).await;
    ann.grant("CREATE_CATALOG", "metalake").await;
    expect(&ann, &test, "INVALID_ARGUMENT").await;
    tarn.run("owner set c --user ann").await.exits(0);
    assert_eq!(ann.call(test.0, test.1).await.unwrap()["ok"], true);

    let catalog = json!({"connection": "uc", "properties": {"remote-catalog": "c"}});
    let build =
        ("CatalogService/CreateCatalog", json!({"parent": DEFAULT, "catalog_id": "own", "catalog": catalog}));
    let connections =
        || pages(&ann, "ConnectionService/ListConnections", "connections", json!({"parent": DEFAULT}));
    expect(&ann, &build, DENIED).await;
    assert!(connections().await.is_empty());
    ann.grant("USE_CONNECTION", "connection:uc").await;
    expect(&ann, &build, "OK").await;
    assert_eq!(connections().await, ["uc"]);
    let delete = ("ConnectionService/DeleteConnection", json!({"name": format!("{DEFAULT}/connections/uc")}));
    expect(&ann, &delete, DENIED).await;

    ann.revoke("USE_CONNECTION", "connection:uc").await;
    let elsewhere =
        json!({"name": format!("{DEFAULT}/catalogs/own"), "properties": {"remote-catalog": "hr"}});
    expect(&ann, &("CatalogService/UpdateCatalog", json!({"catalog": elsewhere})), DENIED).await;
}

#[tokio::test]
async fn renaming_an_own_asset_onto_a_dropped_name_sheds_no_denial_or_policy() {
    let tarn = start().await;
    tarn.run("catalog create ml --type model").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_SCHEMA,REGISTER_MODEL,USE_MODEL", "ml").await;
    expect(&ann, &create_schema(), "OK").await;
    ann.run("asset create ml.prod.stage --kind model").await.exits(0);
    tarn.run("asset create ml.prod.churn --kind model").await.exits(0);
    ann.deny("USE_MODEL", "ml.prod.churn").await;
    let content = r#"{"pattern": "[a-z]+"}"#;
    tarn.cli(&["policy", "create", "lower", "--type", "naming-pattern", "--content", content]).await.exits(0);
    tarn.run("policy attach lower ml.prod.churn").await.exits(0);
    tarn.run("asset delete ml.prod.churn").await.exits(0);

    let rename = json!({"name": format!("{PROD}/models/stage"), "changes": [{"rename": "churn"}]});
    expect(&ann, &("AssetService/AlterAsset", rename), "OK").await;
    let role = tarn.json("role get ann").await;
    let denials = role["grants"].as_array().unwrap().iter().filter(|grant| grant["deny"] == true);
    assert_eq!(denials.map(|grant| grant["object"].as_str().unwrap()).collect::<Vec<_>>(), [CHURN]);
    assert_eq!(tarn.json("policy list ml.prod.churn").await.as_array().unwrap().len(), 1);
}
