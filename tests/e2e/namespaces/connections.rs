//! Shared connections, and the secrets on them.

use serde_json::json;
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{SHOP, listed, outcome, run_all, seeded, settings_for};
use crate::start;

/// Catalogs `shop` and `analytics` on connection `uc`, whose source wants a token.
async fn shared() -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    unity.require_token("dummy-first");
    let connection = format!("connection create uc {} -p token=dummy-first", settings_for(&unity));
    let catalogs = ["catalog create shop --connection uc", "catalog create analytics --connection uc"];
    run_all(&tarn, &[&connection, catalogs[0], catalogs[1]]).await;
    (tarn, unity)
}

#[tokio::test]
async fn a_token_is_rotated_once_for_every_catalog_on_the_connection() {
    let (tarn, unity) = shared().await;
    run_all(&tarn, &["schema list shop", "schema list analytics"]).await;
    unity.require_token("dummy-second");
    let refusal = tarn.call("SchemaService/ListSchemas", json!({"parent": SHOP})).await.unwrap_err();
    // The caller's own token is fine, so this must not be UNAUTHENTICATED.
    assert_eq!([refusal.status, refusal.reason], ["FAILED_PRECONDITION", "SOURCE_UNAUTHENTICATED"]);

    assert_eq!(
        tarn.json("connection update uc -p token=dummy-second").await["properties"]["token"],
        "******"
    );
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
    assert_eq!(listed(&tarn, "schema list analytics").await, ["reports"]);
}

#[tokio::test]
async fn a_catalog_takes_its_provider_endpoint_and_status_from_its_connection() {
    let (tarn, unity) = shared().await;
    tarn.run("connection test uc").await.exits(0);
    let shop = tarn.json("catalog get shop").await;
    assert_eq!(shop["connection"], "metalakes/default/connections/uc");
    assert_eq!(shop["provider"], "unitycatalog");
    assert_eq!(shop["endpoint"], unity.url());
    assert_eq!(shop["status"]["ok"], true);

    tarn.run("catalog update shop -p token=own").await.exits(2).saying("belongs on connection uc");
    tarn.run("connection update uc -p remote-catalog=shop").await.exits(2).saying("belongs on a catalog");
}

#[tokio::test]
async fn a_connection_can_be_tested_before_it_is_saved() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    unity.require_token("dummy-token");
    for (token, status) in [("dummy-token", 0), ("wrong", 1)] {
        let line = format!("connection test {} -p token={token} -o json", settings_for(&unity));
        assert_eq!(tarn.run(&line).await.exits(status).json()["ok"], status == 0, "{line}");
    }
    assert_eq!(tarn.json("connection list").await, json!([]));
}

#[tokio::test]
async fn a_connection_is_deleted_only_when_nothing_uses_it() {
    let (tarn, _unity) = shared().await;
    tarn.run("catalog delete analytics --force").await.exits(0);
    tarn.run("connection delete uc").await.exits(1).saying("catalog shop uses connection uc");
    run_all(&tarn, &["catalog delete shop --force", "connection delete uc"]).await;
    assert_eq!(tarn.json("connection list").await, json!([]));
}

#[tokio::test]
async fn sending_back_what_a_get_showed_keeps_the_secret() {
    let (tarn, _unity) = shared().await;
    let mut connection = tarn.json("connection get uc").await;
    connection["properties"]["page_size"] = json!("7");
    let request = json!({"connection": connection, "update_mask": "properties"});
    assert_eq!(outcome(&tarn, "ConnectionService/UpdateConnection", request).await, "OK");
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
}

#[tokio::test]
async fn the_mask_is_never_saved_as_a_secret() {
    let (tarn, unity) = shared().await;
    for noun in ["connection", "catalog"] {
        let line = format!("{noun} create copy {} -p token=******", settings_for(&unity));
        tarn.run(&line).await.exits(2).saying("give the real value");
    }
}

#[tokio::test]
async fn a_new_endpoint_needs_the_secrets_again() {
    let (tarn, unity) = shared().await;
    let own =
        format!("catalog create own {} -p token=dummy-first -p remote-catalog=shop", settings_for(&unity));
    tarn.json(&own).await;
    let elsewhere = seeded(Flavor::OpenSource).await;
    let url = elsewhere.url();

    for (target, catalog) in [("connection update uc", "shop"), ("catalog update own", "own")] {
        // `uri` is another spelling of `host`.
        for change in [format!("host={url}"), format!("uri={url}"), format!("host={url} -p token=******")] {
            tarn.run(&format!("{target} -p {change}")).await.exits(2).saying("`token` must be given again");
        }
        let moved = tarn.json(&format!("{target} -p host={url} -p token=dummy-second")).await;
        assert_eq!(moved["endpoint"], url);
        tarn.json(&format!("schema get {catalog}.sales")).await;
    }
    let sent: Vec<String> = elsewhere.requests().into_iter().filter_map(|seen| seen.authorization).collect();
    assert_eq!(sent, ["Bearer dummy-second"; 2]);
}

#[tokio::test]
async fn a_test_cannot_send_a_saved_secret_to_another_endpoint() {
    let (tarn, unity) = (start().await, seeded(Flavor::OpenSource).await);
    tarn.json(&format!("catalog create shop {} -p token=dummy-token", settings_for(&unity))).await;
    let elsewhere = seeded(Flavor::OpenSource).await;

    tarn.run(&format!("catalog test shop {} -p token=******", settings_for(&unity))).await.exits(0);
    let line = format!("catalog test shop {} -p token=******", settings_for(&elsewhere));
    tarn.run(&line).await.exits(2).saying("must be given again");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn credentials_do_not_follow_a_redirect_to_another_server() {
    let (tarn, unity) = shared().await;
    let elsewhere = seeded(Flavor::OpenSource).await;
    let location = format!("{}/api/2.1/unity-catalog/schemas?catalog_name=shop", elsewhere.url());
    unity.intercept(move |_| Some(Fault::Redirect(location.clone())));

    tarn.run("schema list shop").await.exits(1).saying("redirect");
    assert!(elsewhere.requests().is_empty());
}
