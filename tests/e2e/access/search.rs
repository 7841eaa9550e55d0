//! What search and the export show to each person, and how they follow tags.

use serde_json::{Value, json};
use tarn_test_support::{
    Person, TOKEN, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const READING: &str = "USE_CATALOG,USE_SCHEMA,SELECT_TABLE,SELECT_VIEW";
const CATALOGS: &str = "metalakes/default/catalogs";
const VIEW_SQL: &str = "SELECT o.id FROM shop.sales.orders o JOIN shop.sales.customers c ON c.id = o.id";

fn key_to(parent: &str) -> Value {
    json!({"foreign_key_constraint": {
        "name": "link",
        "child_columns": ["id"],
        "parent_table": parent,
        "parent_columns": ["id"],
    }})
}

async fn discover(tarn: &Tarn, unity: &FakeUnity) {
    tarn.ingest(&format!("name: lake\nruns:\n  - unitycatalog: {{host: \"{}\"}}\n", unity.url()), 0).await;
}

async fn estate() -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::Databricks).await);
    for name in ["shop.sales.customers", "shop.sales.orders", "shop.hr.salaries", "erp.stock.products"] {
        unity.table(name, &[("id", "string"), ("email", "string")]);
    }
    let keys = ["shop.hr.salaries", "shop.sales.customers", "vault.keys.unlisted"].map(key_to);
    unity.put("table", "shop.sales.orders", json!({"table_constraints": keys}));
    unity.view("shop.sales.totals", VIEW_SQL);
    discover(&tarn, &unity).await;
    (tarn, unity)
}

async fn page(person: &Person, query: &str, token: &str) -> Value {
    let request = json!({
        "parent": "metalakes/default",
        "query": query,
        "include_facets": true,
        "page_size": 1,
        "page_token": token,
    });
    person.call("SearchService/SearchAssets", request).await.unwrap()
}

/// The last part of each match's name, sorted. Every page must be full, and the counts must agree.
async fn found(person: &Person, query: &str) -> String {
    let first = page(person, query, "").await;
    let (mut reply, mut names) = (first.clone(), Vec::new());
    while let Some(name) = reply["results"][0]["asset"]["full_name"].as_str() {
        names.push(name.rsplit('.').next().unwrap().to_owned());
        match reply["next_page_token"].as_str().unwrap().to_owned() {
            token if token.is_empty() => break,
            token => reply = page(person, query, &token).await,
        }
        assert!(reply["results"][0].is_object(), "an empty page after {names:?}");
    }
    assert_eq!(first["total_size"], names.len(), "{query} gave {names:?}");
    names.sort_unstable();
    names.join(" ")
}

/// One facet of a search for everything, as `VALUE=COUNT`.
async fn facet(person: &Person, field: &str) -> String {
    let reply = person.client().search_best("", "", true, 1).await.unwrap();
    let values = &reply.facets.iter().find(|facet| facet.field == field).unwrap().values;
    values.iter().map(|it| format!("{}={}", it.value, it.count)).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn results_totals_and_facets_follow_grants_at_every_level() {
    let (tarn, _unity) = estate().await;
    let ann = tarn.user("ann").await;
    assert_eq!(found(&ann, "").await, "");
    assert_eq!(facet(&ann, "catalog").await, "");

    ann.grant("SELECT_TABLE", "shop.sales.orders").await;
    assert_eq!(found(&ann, "").await, "", "the way to it takes USE privileges");
    ann.grant("USE_CATALOG,USE_SCHEMA", "shop").await;
    assert_eq!(found(&ann, "").await, "orders shop");
    ann.grant("SELECT_VIEW", "shop.sales").await;
    assert_eq!(found(&ann, "").await, "orders shop totals");
    ann.grant("SELECT_TABLE", "shop").await;
    assert_eq!(found(&ann, "").await, "customers orders salaries shop totals");
    assert_eq!(facet(&ann, "catalog").await, "shop=5");

    ann.deny("USE_SCHEMA", "shop.hr").await;
    ann.deny("SELECT_TABLE", "shop.sales.customers").await;
    assert_eq!(found(&ann, "").await, "orders shop totals");
    assert_eq!(found(&ann, "email").await, "orders");
    assert_eq!(facet(&ann, "kind").await, "catalog=1 table=1 view=1");
    for query in ["customers", "salaries", "schema:hr", "catalog:erp"] {
        assert_eq!(found(&ann, query).await, "", "{query}");
    }
    let by_regex = ann.client().search_best("", "s$", false, 10).await.unwrap();
    assert_eq!((by_regex.results.len(), by_regex.total_size), (2, 2));

    ann.grant(READING, "metalake").await;
    assert_eq!(found(&ann, "").await, "erp orders products shop totals");
    ann.deny("SELECT_VIEW", "shop.sales").await;
    ann.deny("USE_CATALOG", "erp").await;
    assert_eq!(found(&ann, "").await, "orders shop");
}

#[tokio::test]
async fn an_owner_finds_what_they_own() {
    let (tarn, _unity) = estate().await;
    let bob = tarn.user("bob").await;
    bob.grant("USE_CATALOG", "shop").await;
    tarn.run("owner set shop.hr --user bob").await.exits(0);
    tarn.run("owner set erp --user bob").await.exits(0);
    assert_eq!(found(&bob, "").await, "erp products salaries shop");
}

#[tokio::test]
async fn the_export_has_no_hidden_asset_edge_count_or_name() {
    let (tarn, _unity) = estate().await;
    let whole = tarn.export().await;
    assert_eq!(whole.edges_of("FOREIGN_KEY").len(), 2);
    assert_eq!(whole.asset("shop.sales.orders")["unresolved_references"], json!(["vault.keys.unlisted"]));

    let ann = tarn.user("ann").await;
    assert_eq!(ann.run("export").await.exits(0).stdout, "");
    ann.grant(READING, "shop").await;
    ann.deny("USE_SCHEMA", "shop.hr").await;
    let parents = |orders: &Value| -> Vec<Value> {
        let keys = orders["metadata"]["foreign_keys"].as_array().unwrap();
        keys.iter().map(|key| key["parent_table"].clone()).filter(|parent| !parent.is_null()).collect()
    };
    let export = ann.export().await;
    assert_eq!(parents(export.asset("shop.sales.orders")), [json!("shop.sales.customers")]);
    assert_eq!(export.edges_of("FOREIGN_KEY"), ["shop.sales.orders -> shop.sales.customers"]);

    ann.deny("SELECT_TABLE", "shop.sales.customers").await;
    let export = ann.export().await;
    assert_eq!(export.names(), ["shop", "shop.sales.orders", "shop.sales.totals"]);
    assert_eq!(export.edges_of("VIEW_OF"), ["shop.sales.orders -> shop.sales.totals"]);
    assert_eq!(export.edges.len(), 3, "two of them CONTAINS");
    let catalog = &export.asset("shop")["metadata"];
    assert_eq!((&catalog["schema_count"], &catalog["table_count"]), (&json!(1), &json!(2)));
    assert_eq!(export.asset("shop.sales.totals")["metadata"]["view_definition"], VIEW_SQL);
    let beyond_sql = ann.run("export").await.exits(0).stdout.replace(VIEW_SQL, "");
    for hidden in ["customers", "salaries", "products", "unlisted"] {
        assert!(!beyond_sql.contains(hidden), "{hidden} is in {beyond_sql}");
    }
}

/// `object` is a resource name from the catalog's on.
async fn change_tag(tarn: &Tarn, method: &str, tag: &str, object: &str, column: &str) {
    let targets = json!([{"object": format!("{CATALOGS}/{object}"), "column": column}]);
    let request = json!({"parent": "metalakes/default", "tags": [tag], "targets": targets});
    tarn.call(&format!("TagService/{method}"), request).await.unwrap();
}

#[tokio::test]
async fn the_next_search_shows_every_change_of_tags() {
    let (tarn, unity) = estate().await;
    let (admin, orders) = (tarn.with_token(TOKEN), "shop/schemas/sales/tables/orders");
    let request = json!({"parent": "metalakes/default", "tag_id": "pii", "tag": {}});
    tarn.call("TagService/CreateTag", request).await.unwrap();
    for (object, column, names) in [
        (orders, "", "orders"),
        ("shop/schemas/sales/tables/customers", "email", "customers orders"),
        ("shop/schemas/hr", "", "customers orders salaries"),
        ("erp", "", "customers erp orders products salaries"),
    ] {
        change_tag(&tarn, "AttachTags", "pii", object, column).await;
        assert_eq!(found(&admin, "tag:PII").await, names);
    }
    assert_eq!(facet(&admin, "tag").await, "pii=5");
    assert_eq!(page(&admin, "salaries", "").await["results"][0]["tags"], json!(["pii"]));

    let export = tarn.export().await;
    assert_eq!(export.asset("shop.sales.orders")["tags"], json!(["pii"]));
    assert_eq!(export.asset("shop.hr.salaries")["tags"], json!(["pii"]));
    let customers = export.asset("shop.sales.customers");
    assert_eq!((&customers["tags"], &customers["columns"][1]["tags"]), (&json!([]), &json!(["pii"])));

    let ann = tarn.user("ann").await;
    ann.grant(READING, "erp").await;
    assert_eq!(found(&ann, "tag:pii").await, "erp products");
    assert_eq!(facet(&ann, "tag").await, "pii=2");

    change_tag(&tarn, "DetachTags", "pii", orders, "").await;
    change_tag(&tarn, "DetachTags", "pii", "erp", "").await;
    assert_eq!(found(&admin, "tag:pii").await, "customers salaries");

    unity.table("shop.hr.bonuses", &[("id", "string")]);
    unity.table("shop.sales.customers", &[("id", "string")]);
    discover(&tarn, &unity).await;
    assert_eq!(found(&admin, "tag:pii").await, "bonuses salaries", "a new table inherits, and a column went");

    let request = json!({"name": "metalakes/default/tags/pii", "new_tag_id": "personal"});
    tarn.call("TagService/RenameTag", request).await.unwrap();
    assert_eq!(found(&admin, "tag:pii").await, "");
    assert_eq!(found(&admin, "tag:personal").await, "bonuses salaries");
    assert_eq!(found(&admin, "person sal").await, "salaries");

    tarn.call("TagService/DeleteTag", json!({"name": "metalakes/default/tags/personal"})).await.unwrap();
    assert_eq!(found(&admin, "tag:personal").await, "");
    assert_eq!(facet(&admin, "tag").await, "");
}
