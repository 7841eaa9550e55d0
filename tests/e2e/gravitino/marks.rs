//! Tags and policies.

use serde_json::{Value, json};

use super::{
    UNSUPPORTED, done, dropped, get, missing, names, refused, rename, send, set_property, shop, update,
};

const TABLE: &str = "objects/table/shop.main.buyers";
const COLUMN: &str = "objects/COLUMN/shop.main.buyers.email";

#[tokio::test]
async fn tags_are_associated_and_inherited() {
    let tarn = shop().await;
    for name in ["gold", "pii"] {
        done(&tarn, "POST tags", json!({"name": name, "comment": "Ours"})).await;
    }
    refused(&tarn, "POST tags", json!({"name": "pii"}), "409 1004 TagAlreadyExists").await;
    done(&tarn, "POST objects/catalog/shop/tags", json!({"tagsToAdd": ["gold"]})).await;
    let on_column = format!("POST {COLUMN}/tags");
    let body = json!({"tagsToAdd": ["pii", "gold"], "tagsToRemove": ["gold", "unknown"]});
    assert_eq!(done(&tarn, &on_column, body).await["names"], json!(["pii"]));
    refused(&tarn, &on_column, json!({"tagsToAdd": ["pii"]}), "409 1004 TagAlreadyAssociated").await;
    refused(&tarn, &on_column, json!({"tagsToAdd": ["unknown"]}), "404 1003 NoSuchTag").await;

    assert_eq!(get(&tarn, &format!("{TABLE}/tags")).await["names"], json!(["gold"]));
    let tags = get(&tarn, &format!("{COLUMN}/tags?details=true")).await["tags"].take();
    assert_eq!(names(&tags), ["gold", "pii"]);
    assert_eq!((&tags[0]["inherited"], &tags[1]["inherited"]), (&json!(true), &json!(false)));
    assert_eq!(get(&tarn, &format!("{TABLE}/tags/gold")).await["tag"], tags[0]);
    missing(&tarn, &format!("{TABLE}/tags/pii"), "Tag").await;
    missing(&tarn, "objects/table/shop.main.other/tags", "MetadataObject").await;
    for object in ["table/shop.main", "schema/shop", "job/nightly", "metalake/other"] {
        refused(&tarn, &format!("GET objects/{object}/tags"), Value::Null, "400 1001 IllegalMetadataObject")
            .await;
    }

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG", "shop").await;
    let (_, seen) = send(&tarn, &ann.token, "GET objects/catalog/shop/tags?details=true", Value::Null).await;
    assert_eq!((&seen["tags"][0]["name"], &seen["tags"][0]["comment"]), (&json!("gold"), &Value::Null));

    let altered = update(&tarn, "tags/pii", json!([rename("private"), set_property("law", "gdpr")])).await;
    assert_eq!(altered["tag"]["properties"], json!({"law": "gdpr"}));
    let objects = get(&tarn, "tags/private/objects").await;
    assert_eq!(objects["metadataObjects"], json!([{"type": "column", "fullName": "shop.main.buyers.email"}]));
    assert_eq!(done(&tarn, &on_column, json!({"tagsToRemove": ["private"]})).await["names"], json!([]));
    assert!(dropped(&tarn, "tags/private").await);
    assert!(!dropped(&tarn, "tags/private").await);
    assert_eq!(get(&tarn, "tags").await["names"], json!(["gold"]));
}

#[tokio::test]
async fn a_policy_keeps_its_content_and_reaches_its_kinds() {
    let tarn = shop().await;
    let content = json!({
        "customRules": {"days": 30, "but": null}, "properties": {"a": "1"}, "supportedObjectTypes": ["table"],
    });
    let body = json!({"name": "keep", "policyType": "custom", "content": content});
    let created = done(&tarn, "POST policies", body.clone()).await["policy"].take();
    assert_eq!((&created["content"], &created["enabled"]), (&content, &json!(true)));
    refused(&tarn, "POST policies", body, "409 1004 PolicyAlreadyExists").await;
    let compaction = json!({"name": "c", "policyType": "system_iceberg_compaction", "content": {}});
    refused(&tarn, "POST policies", compaction, UNSUPPORTED).await;

    let (associate, body) = ("POST objects/schema/shop.main/policies", json!({"policiesToAdd": ["keep"]}));
    assert_eq!(done(&tarn, associate, body.clone()).await["names"], json!(["keep"]));
    refused(&tarn, associate, body, "409 1004 PolicyAlreadyAssociated").await;
    assert_eq!(get(&tarn, &format!("{TABLE}/policies/keep")).await["policy"]["inherited"], true);
    assert_eq!(get(&tarn, "objects/view/shop.main.emails/policies").await["names"], json!([]));
    missing(&tarn, "objects/catalog/shop/policies/keep", "Policy").await;
    let objects = get(&tarn, "policies/keep/objects").await;
    assert_eq!(objects["metadataObjects"], json!([{"type": "schema", "fullName": "shop.main"}]));

    done(&tarn, "PATCH policies/keep", json!({"enable": false})).await;
    let new_content = json!({"customRules": {"pattern": "[a-z]+"}, "supportedObjectTypes": ["VIEW"]});
    let updates = json!([
        {"@type": "updateComment", "newComment": "Lower case"},
        {"@type": "updateContent", "policyType": "naming_pattern", "newContent": new_content},
        rename("lower"),
    ]);
    let altered = update(&tarn, "policies/keep", updates).await["policy"].take();
    assert_eq!((&altered["comment"], &altered["enabled"]), (&json!("Lower case"), &json!(false)));
    let stored = tarn
        .call("PolicyService/GetPolicy", json!({"name": "metalakes/default/policies/lower"}))
        .await
        .unwrap();
    assert_eq!((&stored["content"], &stored["kinds"]), (&json!(r#"{"pattern":"[a-z]+"}"#), &json!(["view"])));
    assert_eq!(get(&tarn, "policies?details=true").await["policies"], json!([altered]));

    assert_eq!(done(&tarn, associate, json!({"policiesToRemove": ["lower"]})).await["names"], json!([]));
    assert!(dropped(&tarn, "policies/lower").await);
    missing(&tarn, "policies/lower", "Policy").await;
}
