//! Privileges on metalakes, connections, catalogs and what catalogs hold.

mod identity;
mod owners;
mod spelling;

use serde_json::{Value, json};
use tarn_test_support::{
    Person, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const DEFAULT: &str = "metalakes/default";
const CATALOG: &str = "metalakes/default/catalogs/c";
const SCHEMA: &str = "metalakes/default/catalogs/c/schemas/s";
const INGEST: &str = "runs: [{catalog: {name: c}}]";
const DENIED: &str = "PERMISSION_DENIED";
const LIVE: &str = "VIEW_LIVE";
const VIEWS: [&str; 2] = [LIVE, "VIEW_INDEXED"];

fn add(unity: &FakeUnity, table: &str) {
    unity.table(table, &[("id", "int")]);
}

/// Catalog `c` is registered and not indexed. Ann may use it and its schema `s`, which has these tables.
async fn estate(tables: &[&str]) -> (Tarn, FakeUnity, Person) {
    estate_on(Flavor::OpenSource, tables).await
}

async fn estate_on(flavor: Flavor, tables: &[&str]) -> (Tarn, FakeUnity, Person) {
    let (tarn, unity) = (start().await, FakeUnity::start(flavor).await);
    for table in tables {
        add(&unity, &format!("c.s.{table}"));
    }
    tarn.json(&format!("catalog create c --provider unitycatalog -p host={} -p max_retries=0", unity.url()))
        .await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG", "c").await;
    ann.grant("USE_SCHEMA", "c.s").await;
    (tarn, unity, ann)
}

fn table(name: &str) -> String {
    format!("{SCHEMA}/tables/{name}")
}

/// The reason for which a call is refused, or `OK`.
async fn outcome(person: &Person, method: &str, request: Value) -> String {
    person.call(method, request).await.map_or_else(|refusal| refusal.reason, |_| "OK".to_owned())
}

async fn get(person: &Person, name: &str, view: &str) -> String {
    outcome(person, "AssetService/GetAsset", json!({"name": table(name), "view": view})).await
}

/// The last part of each name, a page at a time. Only the last page may be empty, and it is left out.
async fn pages(person: &Person, method: &str, field: &str, mut request: Value) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let reply = person.call(method, request.clone()).await.unwrap();
        let names = reply[field].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap());
        let page = names.map(|name| name.rsplit('/').next().unwrap()).collect::<Vec<_>>().join(" ");
        if reply["next_page_token"] == "" {
            pages.extend(Some(page).filter(|page| !page.is_empty()));
            return pages;
        }
        pages.push(page);
        request["page_token"] = reply["next_page_token"].clone();
    }
}

async fn assets(person: &Person, view: &str, page_size: u32) -> Vec<String> {
    let request = json!({"parent": SCHEMA, "view": view, "page_size": page_size});
    pages(person, "AssetService/ListAssets", "assets", request).await
}

#[tokio::test]
async fn pages_are_full_whichever_assets_are_hidden() {
    let (tarn, _unity, ann) = estate(&["a", "b", "c", "d", "e", "f", "g", "h"]).await;
    tarn.ingest(INGEST, 0).await;
    for view in VIEWS {
        assert!(assets(&ann, view, 2).await.is_empty(), "{view}");
    }

    ann.grant("SELECT_TABLE", "c.s").await;
    for hidden in ["a", "d", "e", "h"] {
        ann.deny("SELECT_TABLE", &format!("c.s.{hidden}")).await;
    }
    for view in VIEWS {
        assert_eq!(assets(&ann, view, 1).await, ["b", "c", "f", "g"], "{view}");
        assert_eq!(assets(&ann, view, 3).await, ["b c f", "g"], "{view}");
        assert_eq!([get(&ann, "a", view).await, get(&ann, "b", view).await], [DENIED, "OK"], "{view}");
    }
}

#[tokio::test]
async fn metalakes_catalogs_and_schemas_are_listed_only_for_those_who_may_use_them() {
    let (tarn, unity, ann) = estate(&["t"]).await;
    for table in ["c.a.t", "c.t.t", "c.u.t", "c.z.t"] {
        add(&unity, table);
    }
    tarn.ingest(INGEST, 0).await;
    for line in ["catalog create a --type model", "catalog create z --type model", "metalake create other"] {
        tarn.run(line).await.exits(0);
    }
    ann.grant("USE_SCHEMA", "c.u").await;

    assert_eq!(pages(&ann, "MetalakeService/ListMetalakes", "metalakes", json!({})).await, ["default"]);
    let request = json!({"parent": DEFAULT, "page_size": 1});
    assert_eq!(pages(&ann, "CatalogService/ListCatalogs", "catalogs", request).await, ["c"]);
    for view in VIEWS {
        let request = json!({"parent": CATALOG, "view": view, "page_size": 2});
        assert_eq!(pages(&ann, "SchemaService/ListSchemas", "schemas", request).await, ["s u"], "{view}");
        let request = json!({"parent": format!("{CATALOG}/schemas/a"), "view": view, "page_size": -1});
        assert_eq!(outcome(&ann, "AssetService/ListAssets", request).await, DENIED, "{view}");
    }
}

#[tokio::test]
async fn a_hidden_view_under_tables_is_denied_in_the_words_for_what_is_not_there() {
    let (tarn, unity, ann) = estate(&["t"]).await;
    unity.view("c.s.report", "SELECT id FROM c.s.t");
    tarn.ingest(INGEST, 0).await;
    ann.grant("SELECT_TABLE", "c.s").await;

    for view in VIEWS {
        let mut messages = Vec::new();
        for name in ["report", "absent"] {
            let refusal = ann.call("AssetService/GetAsset", json!({"name": table(name), "view": view})).await;
            let refusal = refusal.unwrap_err();
            assert_eq!(refusal.reason, DENIED, "{name} {view}");
            messages.push(refusal.message.replace(name, "NAME"));
        }
        assert_eq!(messages[0], messages[1]);
        assert_eq!(assets(&ann, view, 10).await, ["t"]);
    }

    ann.grant("SELECT_VIEW", "c.s").await;
    for (view, missing) in VIEWS.into_iter().zip(["NOT_FOUND", "NOT_INDEXED"]) {
        assert_eq!([get(&ann, "report", view).await, get(&ann, "absent", view).await], ["OK", missing]);
    }
}

#[tokio::test]
async fn a_key_does_not_name_a_hidden_table_or_tell_whether_it_is_indexed() {
    let (tarn, unity, ann) = estate_on(Flavor::Databricks, &["open", "orders", "salaries"]).await;
    let key = |parent: &str| {
        json!({"foreign_key_constraint": {
            "name": "key", "child_columns": ["id"], "parent_table": parent, "parent_columns": ["id"],
        }})
    };
    let keys = ["c.s.open", "c.s.salaries", "c.s.bonuses"].map(key);
    unity.put("table", "c.s.orders", json!({"table_constraints": keys}));
    tarn.ingest(INGEST, 0).await;
    ann.grant("SELECT_TABLE", "c.s.orders").await;
    ann.grant("SELECT_TABLE", "c.s.open").await;

    for view in VIEWS {
        let request = json!({"name": table("orders"), "view": view});
        let whole = tarn.call("AssetService/GetAsset", request.clone()).await.unwrap().to_string();
        let shown = ann.call("AssetService/GetAsset", request).await.unwrap();
        assert_eq!(shown["table"]["foreign_keys"][0]["parent_table"]["table"], "open", "{view}");
        for hidden in ["salaries", "bonuses"] {
            assert!(whole.contains(hidden) && !shown.to_string().contains(hidden), "{view}: {shown}");
        }
    }
}

#[tokio::test]
async fn names_resolve_for_those_who_see_them_and_annotating_takes_its_own_privilege() {
    let (tarn, _unity, ann) = estate(&["open", "hidden"]).await;
    tarn.ingest(INGEST, 0).await;
    ann.grant("SELECT_TABLE,SELECT_VIEW", "c.s").await;
    ann.deny("SELECT_TABLE", "c.s.hidden").await;
    for (name, expected) in [
        ("c.s.open", "OK"),
        ("c.s.hidden", "NOT_INDEXED"),
        ("c.s.absent", "NOT_INDEXED"),
        ("other.s.t", DENIED),
    ] {
        let request = json!({"parent": DEFAULT, "full_name": name});
        assert_eq!(outcome(&ann, "IndexService/ResolveName", request).await, expected, "{name}");
    }

    let describe = |name: &str| {
        let annotations = json!({"name": format!("{}/annotations", table(name)), "description": "Ann's"});
        outcome(&ann, "AnnotationService/UpdateAnnotations", json!({"annotations": annotations}))
    };
    let declare = |name: &str| {
        let request = json!({"parent": SCHEMA, "asset": {"kind": "ASSET_KIND_TABLE", "short_name": name}});
        outcome(&ann, "AnnotationService/DeclareAsset", request)
    };
    assert_eq!([describe("open").await, declare("planned").await], [DENIED; 2]);
    ann.grant("ANNOTATE", "c.s").await;
    assert_eq!([describe("open").await, declare("planned").await], ["OK"; 2]);
    assert_eq!([describe("hidden").await, declare("hidden").await], [DENIED; 2]);
}
