//! Another case of a name passes no denial, and hides nothing that is an object of its own.

use serde_json::json;
use tarn_test_support::{Person, unity::Flavor};

use super::{CATALOG, DENIED, INGEST, LIVE, VIEWS, add, estate_on, outcome};

const MISSING: &str = "NOT_FOUND";

async fn get(person: &Person, schema: &str, table: &str, view: &str) -> String {
    let request = json!({"name": format!("{CATALOG}/schemas/{schema}/tables/{table}"), "view": view});
    outcome(person, "AssetService/GetAsset", request).await
}

#[tokio::test]
async fn a_source_that_ignores_case_is_not_read_or_changed_past_a_denial() {
    for is_indexed in [false, true] {
        let (tarn, unity, ann) = estate_on(Flavor::Databricks, &["open", "pay"]).await;
        add(&unity, "c.hr.people");
        if is_indexed {
            tarn.ingest(INGEST, 0).await;
        }
        tarn.run("owner set c --user ann").await.exits(0);
        ann.deny("ALL", "c.hr").await;
        ann.deny("ALL", "c.s.pay").await;

        for (schema, table, expected) in [
            ("s", "open", "OK"),
            ("s", "pay", DENIED),
            ("s", "PAY", MISSING),
            ("S", "pay", MISSING),
            ("hr", "people", DENIED),
            ("HR", "people", MISSING),
        ] {
            assert_eq!(get(&ann, schema, table, LIVE).await, expected, "{schema}.{table}");
        }
        let hr = format!("{CATALOG}/schemas/HR");
        let volume = json!({"kind": "ASSET_KIND_VOLUME", "short_name": "new"});
        for (method, request) in [
            ("SchemaService/GetSchema", json!({"name": hr})),
            ("AssetService/ListAssets", json!({"parent": hr})),
            ("AssetService/ListAssets", json!({"parent": format!("{CATALOG}/schemas/S")})),
            ("AssetService/CreateAsset", json!({"parent": hr, "asset": volume})),
            ("AssetService/DeleteAsset", json!({"name": format!("{hr}/tables/people")})),
            ("SchemaService/DeleteSchema", json!({"name": hr, "cascade": true})),
        ] {
            assert_eq!(outcome(&ann, method, request).await, MISSING, "{method}");
        }
        assert!(unity.has("table", "c.hr.people") && !unity.has("volume", "c.hr.new"));
    }
}

#[tokio::test]
async fn a_denial_in_a_case_that_would_hold_for_nothing_is_refused() {
    let (tarn, unity, ann) = estate_on(Flavor::Databricks, &["open"]).await;
    add(&unity, "c.hr.people");
    tarn.run("owner set c --user ann").await.exits(0);
    ann.grant("MANAGE_GRANTS", "metalake").await;
    for (object, expected) in [
        ("HR", MISSING),
        ("HR/tables/people", MISSING),
        ("S/tables/open", MISSING),
        ("hr/tables/people", "OK"),
    ] {
        let object = format!("{CATALOG}/schemas/{object}");
        let denial = json!({"object": object, "privilege": "PRIVILEGE_SELECT_TABLE", "deny": true});
        let request = json!({"name": "metalakes/default/roles/ann", "additions": [denial]});
        assert_eq!(outcome(&ann, "RoleService/ChangeRoleGrants", request).await, expected, "{object}");
    }
}

#[tokio::test]
async fn objects_that_differ_in_case_alone_keep_their_own_grants() {
    let (tarn, unity, ann) = estate_on(Flavor::OpenSource, &["pay", "Pay"]).await;
    add(&unity, "c.hr.people");
    add(&unity, "c.HR.people");
    ann.grant("USE_SCHEMA,SELECT_TABLE", "c").await;
    ann.deny("USE_SCHEMA", "c.hr").await;
    ann.deny("SELECT_TABLE", "c.s.pay").await;
    for view in VIEWS {
        assert_eq!([get(&ann, "s", "Pay", view).await, get(&ann, "HR", "people", view).await], ["OK"; 2]);
        assert_eq!([get(&ann, "s", "pay", view).await, get(&ann, "hr", "people", view).await], [DENIED; 2]);
        if view == LIVE {
            tarn.ingest(INGEST, 0).await;
        }
    }
}
