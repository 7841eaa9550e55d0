//! Every route, called without a token and by a member who has no privilege.

use std::collections::BTreeSet;

use serde_json::json;

use super::{estate, get_as, names, routes_in};

/// Each route, a request to it, and what a member without privileges gets.
const CASES: [(&str, &str, u16); 16] = [
    ("catalogs", "catalogs", 200),
    ("catalogs/{name}", "catalogs/store", 403),
    ("schemas", "schemas?catalog_name=store", 403),
    ("schemas/{name}", "schemas/store.main", 403),
    ("tables", "tables?catalog_name=store&schema_name=main", 403),
    ("tables/{name}", "tables/store.main.orders", 403),
    ("volumes", "volumes?catalog_name=files&schema_name=raw", 403),
    ("volumes/{name}", "volumes/files.raw.logs", 403),
    ("functions", "functions?catalog_name=store&schema_name=main", 403),
    ("functions/{name}", "functions/store.main.shout", 403),
    ("models", "models", 200),
    ("models", "models?catalog_name=ml&schema_name=prod", 403),
    ("models/{name}", "models/ml.prod.churn", 403),
    ("models/{name}/versions", "models/ml.prod.churn/versions", 403),
    ("models/{name}/versions/{version}", "models/ml.prod.churn/versions/1", 403),
    ("models/{name}/aliases/{version}", "models/ml.prod.churn/aliases/champion", 403),
];

#[test]
fn every_route_has_a_case() {
    let served = routes_in(include_str!("../../../server/api/src/unity/mod.rs"));
    let served: BTreeSet<&str> =
        served.into_iter().map(|route| route.trim_start_matches("/api/2.1/unity-catalog/")).collect();
    assert_eq!(served, CASES.iter().map(|case| case.0).collect::<BTreeSet<_>>());
}

#[tokio::test]
async fn nobody_without_a_privilege_learns_anything() {
    let tarn = estate().await;
    let ann = tarn.user("ann").await;
    for (_, path, expected) in CASES {
        let (status, body) = get_as(&tarn, None, path).await;
        assert_eq!((status, &body["error_code"]), (401, &json!("UNAUTHENTICATED")), "{path}");

        let (status, body) = get_as(&tarn, Some(&ann.token), path).await;
        assert_eq!(status, expected, "{path}: {body}");
        if status == 200 {
            let key = if path == "models" { "registered_models" } else { path };
            assert_eq!(body[key], json!([]), "{path}");
        } else {
            assert_eq!(body["error_code"], "PERMISSION_DENIED", "{path}");
        }
    }
}

#[tokio::test]
async fn lists_and_keys_leave_out_what_is_hidden() {
    let tarn = estate().await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "store").await;
    ann.grant("SELECT_TABLE", "store.main.orders").await;
    let token = Some(ann.token.as_str());

    assert_eq!(names(&get_as(&tarn, token, "catalogs").await.1["catalogs"]), ["store"]);
    let (_, listed) = get_as(&tarn, token, "tables?catalog_name=store&schema_name=main").await;
    assert_eq!(names(&listed["tables"]), ["orders"]);
    assert!(!listed.to_string().contains("customers"), "{listed}");
    for name in ["customers", "missing"] {
        assert_eq!(get_as(&tarn, token, &format!("tables/store.main.{name}")).await.0, 403);
    }
}
