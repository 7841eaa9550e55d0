//! Users, groups, roles and owners.

use serde_json::{Value, json};

use super::{done, dropped, get, missing, refused, send, shop};

fn privileges(condition: &str, names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name, "condition": condition})).collect()
}

#[tokio::test]
async fn a_role_made_here_decides_what_its_holder_may_do() {
    let tarn = shop().await;
    let ann = tarn.user("ann").await;
    let reading = privileges("allow", &["use_catalog", "use_schema", "select_table"]);
    let objects = json!([{"type": "catalog", "fullName": "shop", "privileges": reading}]);
    let body = json!({"name": "readers", "properties": {"team": "bi"}, "securableObjects": objects});
    let role = done(&tarn, "POST roles", body.clone()).await["role"].take();
    assert_eq!((&role["securableObjects"], &role["properties"]), (&objects, &body["properties"]));
    refused(&tarn, "POST roles", body, "409 1004 RoleAlreadyExists").await;
    let load =
        async || send(&tarn, &ann.token, "GET catalogs/shop/schemas/main/tables/buyers", Value::Null).await.0;

    let (give, readers) = ("PUT permissions/users/ann/grant", json!({"roleNames": ["readers"]}));
    refused(&tarn, give, json!({"roleNames": ["readers", "other"]}), "400 1001 IllegalRole").await;
    refused(&tarn, "PUT permissions/users/bob/grant", readers.clone(), "404 1003 NoSuchUser").await;
    assert_eq!(load().await, 403);
    assert_eq!(done(&tarn, give, readers.clone()).await["user"]["roles"], json!(["ann", "readers"]));
    assert_eq!(load().await, 200);

    let (on_table, denial) = (
        "PUT permissions/roles/readers/table/shop.main.buyers",
        json!({"privileges": privileges("DENY", &["SELECT_TABLE"])}),
    );
    done(&tarn, &format!("{on_table}/grant"), denial.clone()).await;
    assert_eq!(load().await, 403);
    assert_eq!(get(&tarn, "objects/table/shop.main.buyers/roles").await["names"], json!(["readers"]));
    assert_eq!(done(&tarn, &format!("{on_table}/revoke"), denial).await["role"]["securableObjects"], objects);
    assert_eq!(get(&tarn, "objects/table/shop.main.buyers/roles").await["names"], json!([]));
    assert_eq!(load().await, 200);

    assert_eq!(
        done(&tarn, "PUT permissions/users/ann/revoke", readers).await["user"]["roles"],
        json!(["ann"])
    );
    assert_eq!(load().await, 403);
    assert!(dropped(&tarn, "roles/readers").await);
    missing(&tarn, "roles/readers", "Role").await;
}

#[tokio::test]
async fn a_grant_that_cannot_be_made_says_why() {
    let tarn = shop().await;
    done(&tarn, "POST roles", json!({"name": "r"})).await;
    for (path, privilege, expected) in [
        ("r/catalog/shop", "create_catalog", "400 1001 IllegalPrivilege"),
        ("r/catalog/shop", "run_job", "400 1001 IllegalPrivilege"),
        ("r/column/shop.main.buyers.id", "select_table", "400 1001 IllegalMetadataObject"),
        ("r/catalog/other", "use_catalog", "404 1003 NoSuchMetadataObject"),
        ("other/catalog/shop", "use_catalog", "404 1003 NoSuchRole"),
    ] {
        let body = json!({"privileges": privileges("allow", &[privilege])});
        refused(&tarn, &format!("PUT permissions/roles/{path}/grant"), body, expected).await;
    }
    let absent =
        json!({"type": "catalog", "fullName": "other", "privileges": privileges("allow", &["use_catalog"])});
    refused(
        &tarn,
        "POST roles",
        json!({"name": "s", "securableObjects": [absent]}),
        "400 1001 IllegalMetadataObject",
    )
    .await;
}

#[tokio::test]
async fn tarns_own_privileges_are_not_shown_and_outlast_an_override() {
    let tarn = shop().await;
    tarn.run("role create editors").await.exits(0);
    tarn.run("role grant editors USE_CATALOG,ANNOTATE shop").await.exits(0);
    let shown = get(&tarn, "roles/editors").await;
    assert_eq!(shown["role"]["securableObjects"][0]["privileges"], privileges("allow", &["use_catalog"]));

    let tagging = privileges("allow", &["create_tag"]);
    let overrides = json!([{"type": "metalake", "fullName": "default", "privileges": tagging}]);
    let replaced = done(&tarn, "PUT permissions/roles/editors/", json!({"overrides": overrides})).await;
    assert_eq!(replaced["role"]["securableObjects"], overrides);
    let stored = tarn.json("role get editors").await;
    let held: Vec<&Value> =
        stored["grants"].as_array().unwrap().iter().map(|grant| &grant["privilege"]).collect();
    assert_eq!(held, ["PRIVILEGE_CREATE_TAG", "PRIVILEGE_ANNOTATE"]);
}

#[tokio::test]
async fn users_and_groups_hold_roles_and_own_objects() {
    let tarn = shop().await;
    done(&tarn, "POST roles", json!({"name": "r"})).await;
    for (kind, subject) in [("user", "User"), ("group", "Group")] {
        let (create, named) = (format!("POST {kind}s"), json!({"name": "bi"}));
        assert_eq!(done(&tarn, &create, named.clone()).await[kind]["roles"], json!([]));
        refused(&tarn, &create, named, &format!("409 1004 {subject}AlreadyExists")).await;
        done(&tarn, &format!("PUT permissions/{kind}s/bi/grant"), json!({"roleNames": ["r"]})).await;
        let one = get(&tarn, &format!("{kind}s/bi")).await[kind].take();
        assert_eq!(one["roles"], json!(["r"]));
        assert_eq!(get(&tarn, &format!("{kind}s?details=true")).await[format!("{kind}s")], json!([one]));

        let owner = json!({"name": "bi", "type": kind});
        assert_eq!(done(&tarn, "PUT owners/catalog/shop", owner.clone()).await["set"], true);
        assert_eq!(get(&tarn, "owners/catalog/shop").await["owner"], owner);
        let stranger = json!({"name": "other", "type": kind});
        refused(&tarn, "PUT owners/catalog/shop", stranger, &format!("404 1003 NoSuch{subject}")).await;
        refused(&tarn, "PUT owners/catalog/other", owner, "404 1003 NoSuchMetadataObject").await;
    }
    assert_eq!(get(&tarn, "owners/schema/shop.main").await["owner"], Value::Null);
    for was_there in [true, false] {
        assert_eq!(done(&tarn, "DELETE users/bi", Value::Null).await["removed"], was_there);
    }
    missing(&tarn, "users/bi", "User").await;
    assert_eq!(get(&tarn, "groups").await["names"], json!(["bi"]));
}
