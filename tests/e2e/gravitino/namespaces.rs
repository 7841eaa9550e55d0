//! The handshake, errors, metalakes, catalogs and schemas.

use serde_json::{Value, json};
use tarn_test_support::TOKEN;

use super::{
    ILLEGAL, UNSUPPORTED, answer, done, dropped, get, missing, names, refused, rename, request, send,
    set_property, shop, sqlite_catalog, update,
};
use crate::start;

#[tokio::test]
async fn the_handshake_takes_a_token_as_a_bearer_or_a_password() {
    let tarn = start().await;
    assert_eq!(get(&tarn, "/api/version").await["version"]["version"], "1.3.1");
    let with_password =
        |password: &str| request(&tarn, "GET /api/version").basic_auth("anyone", Some(password));
    assert_eq!(answer(with_password(TOKEN)).await.0, 200);
    let (status, reply) = answer(with_password("dummy")).await;
    assert_eq!(
        (status, &reply["code"], &reply["type"]),
        (401, &json!(1011), &json!("UnauthorizedException"))
    );
    let (status, reply) =
        answer(with_password(TOKEN).header("Accept", "application/vnd.gravitino.v2+json")).await;
    assert_eq!((status, &reply["code"]), (405, &json!(1006)));
}

#[tokio::test]
async fn a_wrong_request_is_refused_in_gravitinos_shape() {
    let tarn = start().await;
    refused(&tarn, "GET jobs/templates", Value::Null, "404 1003 NotFound").await;
    refused(&tarn, "DELETE catalogs", Value::Null, UNSUPPORTED).await;
    refused(&tarn, "GET catalogs/%ff", Value::Null, ILLEGAL).await;
    for (line, body, cause) in [
        ("POST catalogs", Value::Null, "the body must be a JSON object"),
        ("POST catalogs", json!({"type": "model"}), "`name` is required"),
        ("POST catalogs", json!({"name": "c", "type": "graph"}), "`type` is relational"),
        (
            "POST catalogs",
            json!({"name": "c", "type": "model", "properties": []}),
            "`properties` cannot be read",
        ),
        ("PUT /api/metalakes/default", json!({"updates": []}), "`updates` must list at least one"),
        ("DELETE catalogs/c?force=perhaps", Value::Null, "`force` is true or false"),
    ] {
        let message = refused(&tarn, line, body, ILLEGAL).await;
        assert!(message.contains(cause), "{line}: {message}");
    }
    let (status, reply) = answer(request(&tarn, "POST catalogs").bearer_auth(TOKEN).body("{")).await;
    assert_eq!((status, &reply["code"]), (400, &json!(1001)));
    // The Java client's spelling.
    assert_eq!(get(&tarn, "roles/").await["names"], json!([]));
}

#[tokio::test]
async fn a_metalake_is_created_altered_disabled_and_dropped() {
    let tarn = start().await;
    let body = json!({"name": "lake", "comment": null, "properties": {"a": "1", "b": "2"}});
    let created = done(&tarn, "POST /api/metalakes", body.clone()).await;
    assert_eq!(created["metalake"]["audit"]["creator"], "admin");
    refused(&tarn, "POST /api/metalakes", body, "409 1004 MetalakeAlreadyExists").await;

    let updates = json!([
        rename("pond"),
        {"@type": "updateComment", "newComment": "Small"},
        set_property("a", "3"),
        {"@type": "removeProperty", "property": "b"},
    ]);
    let altered = update(&tarn, "/api/metalakes/lake", updates).await;
    assert_eq!(altered["metalake"]["properties"], json!({"a": "3", "in-use": "true"}));
    assert_eq!(tarn.json("metalake get pond").await["comment"], "Small");
    assert_eq!(names(&get(&tarn, "/api/metalakes").await["metalakes"]), ["default", "pond"]);
    missing(&tarn, "/api/metalakes/lake", "Metalake").await;
    missing(&tarn, "/api/metalakes/lake/catalogs/c/schemas/s/tables/t", "Metalake").await;

    refused(&tarn, "DELETE /api/metalakes/pond", Value::Null, "409 1010 MetalakeInUse").await;
    done(&tarn, "POST /api/metalakes/pond/catalogs", json!({"name": "ml", "type": "MODEL"})).await;
    for _ in 0..2 {
        done(&tarn, "PATCH /api/metalakes/pond", json!({"inUse": false})).await;
    }
    refused(&tarn, "GET /api/metalakes/pond/catalogs", Value::Null, "409 1009 MetalakeNotInUse").await;
    refused(&tarn, "DELETE /api/metalakes/pond", Value::Null, "409 1005 NonEmptyMetalake").await;
    assert!(dropped(&tarn, "/api/metalakes/pond?force=True").await);
    assert!(!dropped(&tarn, "/api/metalakes/pond").await);
}

#[tokio::test]
async fn a_catalog_is_created_altered_disabled_and_dropped() {
    let tarn = start().await;
    let body = json!({
        "name": "files", "type": "FILESET", "provider": "hadoop", "properties": {"password": "dummy"},
    });
    let created = done(&tarn, "POST catalogs", body.clone()).await;
    assert_eq!(
        (&created["catalog"]["type"], &created["catalog"]["provider"]),
        (&json!("fileset"), &json!("fileset"))
    );
    assert_eq!(created["catalog"]["properties"], json!({"password": "******", "in-use": "true"}));
    refused(&tarn, "POST catalogs", body, "409 1004 CatalogAlreadyExists").await;

    let altered = update(&tarn, "catalogs/files", json!([set_property("team", "bi"), rename("drive")])).await;
    assert_eq!(altered["catalog"]["properties"]["team"], "bi");
    assert_eq!(
        get(&tarn, "catalogs").await["identifiers"],
        json!([{"namespace": ["default"], "name": "drive"}])
    );
    assert_eq!(get(&tarn, "catalogs?details=true").await["catalogs"], json!([altered["catalog"]]));
    missing(&tarn, "catalogs/files", "Catalog").await;
    refused(&tarn, "DELETE catalogs/files/schemas/s", Value::Null, "404 1003 NoSuchCatalog").await;

    done(&tarn, "POST catalogs/drive/schemas", json!({"name": "raw"})).await;
    update(&tarn, "catalogs/drive", json!([set_property("read-only", "true")])).await;
    refused(&tarn, "DELETE catalogs/drive/schemas/raw", Value::Null, "403 1008 Forbidden").await;
    refused(&tarn, "DELETE catalogs/drive", Value::Null, "409 1010 CatalogInUse").await;
    for _ in 0..2 {
        done(&tarn, "PATCH catalogs/drive", json!({"inUse": false})).await;
    }
    refused(&tarn, "GET catalogs/drive/schemas", Value::Null, "409 1009 CatalogNotInUse").await;
    refused(&tarn, "DELETE catalogs/drive", Value::Null, "409 1005 NonEmptyCatalog").await;
    assert!(dropped(&tarn, "catalogs/drive?force=true").await);
    assert!(!dropped(&tarn, "catalogs/drive").await);
}

#[tokio::test]
async fn a_failed_connection_test_is_a_successful_reply() {
    let tarn = shop().await;
    let (working, absent) =
        (sqlite_catalog(&tarn, "new", "CREATE TABLE t (id)"), tarn.setup.files().join("absent.db"));
    let changed = |key: &str, value: Value| {
        let mut body = working.clone();
        body[key] = value;
        body
    };
    let moved = json!({"updates": [set_property("path", absent.to_str().unwrap())]});
    for (line, body, code) in [
        ("POST catalogs/testConnection", working.clone(), 0),
        ("POST catalogs/testConnection", changed("name", json!("shop")), 1004),
        ("POST catalogs/testConnection", changed("properties", json!({})), 1001),
        ("POST catalogs/testConnection", changed("properties", json!({"path": absent})), 1007),
        ("POST catalogs/shop/testConnection", moved, 1007),
        ("POST catalogs/shop/testConnection", Value::Null, 0),
        ("POST catalogs/new/testConnection", Value::Null, 1003),
    ] {
        let (status, reply) = send(&tarn, TOKEN, line, body).await;
        assert_eq!((status, &reply["code"]), (200, &json!(code)), "{line}: {reply}");
    }
}

#[tokio::test]
async fn a_schema_is_created_altered_and_dropped() {
    let tarn = start().await;
    done(&tarn, "POST catalogs", json!({"name": "ml", "type": "model"})).await;
    // These schemas do not nest, so the colon is part of the name.
    let body = json!({"name": "eu:risk", "comment": "Scores", "properties": {"a": "1"}});
    done(&tarn, "POST catalogs/ml/schemas", body.clone()).await;
    refused(&tarn, "POST catalogs/ml/schemas", body, "409 1004 SchemaAlreadyExists").await;
    let listed = get(&tarn, "catalogs/ml/schemas").await;
    assert_eq!(listed["identifiers"], json!([{"namespace": ["default", "ml"], "name": "eu:risk"}]));

    let path = "catalogs/ml/schemas/eu:risk";
    let altered =
        update(&tarn, path, json!([set_property("b", "2"), {"@type": "removeProperty", "property": "a"}]))
            .await;
    assert_eq!(
        (&altered["schema"]["comment"], &altered["schema"]["properties"]),
        (&json!("Scores"), &json!({"b": "2"}))
    );
    refused(&tarn, &format!("PUT {path}"), json!({"updates": [rename("other")]}), UNSUPPORTED).await;

    done(&tarn, &format!("POST {path}/models"), json!({"name": "churn"})).await;
    refused(&tarn, &format!("DELETE {path}"), Value::Null, "409 1005 NonEmptySchema").await;
    assert!(dropped(&tarn, &format!("{path}?cascade=true")).await);
    assert!(!dropped(&tarn, path).await);
    missing(&tarn, path, "Schema").await;
}

#[tokio::test]
async fn changes_and_denials_are_audited_as_their_rpcs() {
    let tarn = shop().await;
    let ann = tarn.user("ann").await;
    let denied =
        send(&tarn, &ann.token, "DELETE catalogs/shop/schemas/main/tables/buyers", Value::Null).await;
    assert_eq!(denied.0, 403);

    let log = tarn.json("audit list").await;
    let entries = log.as_array().unwrap();
    let of = |actor: &str| -> Vec<&Value> {
        let is_about_shop = |entry: &Value| entry["object"].as_str().unwrap().contains("catalogs/shop");
        entries
            .iter()
            .filter(|entry| entry["actor"] == actor && is_about_shop(entry))
            .map(|it| &it["action"])
            .collect()
    };
    assert_eq!(of("admin"), ["CreateCatalog"]);
    assert_eq!(of("ann"), ["DeleteAsset"]);
}
