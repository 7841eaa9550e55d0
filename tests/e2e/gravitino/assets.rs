//! Tables, views, functions, filesets and models, on the sources that need no server.

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::unity::{FakeUnity, Flavor};

use super::{
    ILLEGAL, UNSUPPORTED, done, dropped, get, missing, names, refused, rename, send, set_property, shop,
    update,
};
use crate::start;

const MAIN: &str = "catalogs/shop/schemas/main";

#[tokio::test]
async fn tables_and_views_are_kept_apart() {
    let tarn = shop().await;
    let tables = get(&tarn, &format!("{MAIN}/tables")).await;
    assert_eq!(tables["identifiers"], json!([{"namespace": ["default", "shop", "main"], "name": "buyers"}]));
    assert_eq!(names(&get(&tarn, &format!("{MAIN}/views")).await["identifiers"]), ["emails"]);

    let table = get(&tarn, &format!("{MAIN}/tables/buyers")).await["table"].take();
    let email = json!({
        "name": "email", "type": "varchar(120)", "comment": null, "nullable": false, "autoIncrement": false,
    });
    assert_eq!(table["columns"][1], email);
    assert_eq!(
        table["columns"][2]["defaultValue"],
        json!({"type": "unparsed", "unparsedExpression": "'none'"})
    );
    assert_eq!(table["indexes"][0]["fieldNames"], json!([["id"]]));
    let view = get(&tarn, &format!("{MAIN}/views/emails")).await["view"].take();
    assert_eq!(view["representations"][0]["dialect"], "sqlite");

    missing(&tarn, &format!("{MAIN}/tables/emails"), "Table").await;
    missing(&tarn, &format!("{MAIN}/views/buyers"), "View").await;
    missing(&tarn, "catalogs/shop/schemas/other/tables/buyers", "Schema").await;
    missing(&tarn, "catalogs/other/schemas/main/tables", "Catalog").await;
    assert!(!dropped(&tarn, &format!("{MAIN}/tables/emails")).await);
    assert!(!dropped(&tarn, &format!("{MAIN}/views/buyers")).await);
}

#[tokio::test]
async fn loading_a_table_for_a_privilege_takes_that_privilege() {
    let tarn = shop().await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "shop").await;
    let line = |privileges: &str| format!("GET {MAIN}/tables/buyers?privileges={privileges}");
    assert_eq!(send(&tarn, &ann.token, &line("SELECT_TABLE"), Value::Null).await.0, 200);
    assert_eq!(send(&tarn, &ann.token, &line("MODIFY_TABLE"), Value::Null).await.0, 403);
    done(&tarn, &line("MODIFY_TABLE,SELECT_TABLE"), Value::Null).await;
}

#[tokio::test]
async fn a_unity_catalog_has_tables_and_functions() {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    let properties = json!({"host": unity.url(), "max_retries": "0"});
    let catalog =
        json!({"name": "shop", "type": "relational", "provider": "unitycatalog", "properties": properties});
    done(&tarn, "POST catalogs", catalog).await;
    let sales = "catalogs/shop/schemas/sales";

    let functions = get(&tarn, &format!("{sales}/functions?details=true")).await["functions"].take();
    assert_eq!((names(&functions), &functions[0]["deterministic"]), (vec!["add_tax"], &json!(true)));
    let definition = json!({
        "parameters": [
            {"name": "amount", "dataType": "decimal(12,2)", "comment": null},
            {"name": "rate", "dataType": "double", "comment": null},
        ],
        "returnType": "decimal(12,2)",
        "impls": [{"language": "SQL", "runtime": "SPARK", "sql": "amount * (1 + rate)"}],
    });
    assert_eq!(functions[0]["definitions"], json!([definition]));
    missing(&tarn, &format!("{sales}/functions/other"), "Function").await;

    let (create, path) = (format!("POST {sales}/tables"), format!("{sales}/tables/visits"));
    let pages = json!({"type": "list", "containsNull": true, "elementType": "string"});
    let mut body = json!({
        "name": "visits",
        "columns": [
            {"name": "pages", "type": pages},
            {"name": "day", "type": "date", "defaultValue": {"type": "function"}},
        ],
        "partitioning": [{"strategy": "identity", "fieldName": ["day"]}],
        "properties": {"location": "s3://lake/visits", "format": "PARQUET"},
    });
    refused(&tarn, &create, body.clone(), UNSUPPORTED).await;
    body["columns"][1]["defaultValue"] = Value::Null;
    let table = done(&tarn, &create, body.clone()).await["table"].take();
    assert_eq!((&table["columns"][0]["type"], &table["partitioning"]), (&pages, &body["partitioning"]));
    assert_eq!(
        table["properties"],
        json!({"location": "s3://lake/visits", "format": "PARQUET", "table-type": "EXTERNAL"})
    );
    refused(&tarn, &create, body, "409 1004 TableAlreadyExists").await;

    refused(&tarn, &format!("DELETE {path}?purge=true"), Value::Null, UNSUPPORTED).await;
    assert!(!dropped(&tarn, &format!("{sales}/tables/big_orders")).await);
    assert!(unity.has("table", "shop.sales.visits") && unity.has("table", "shop.sales.big_orders"));
    assert!(dropped(&tarn, &path).await);
    assert!(!unity.has("table", "shop.sales.visits"));

    unity.stop().await;
    refused(&tarn, &format!("GET {sales}/tables"), Value::Null, "502 1007 ConnectionFailed").await;
}

#[tokio::test]
async fn a_fileset_has_one_location_which_may_have_a_name() {
    let tarn = start().await;
    done(&tarn, "POST catalogs", json!({"name": "files", "type": "fileset"})).await;
    done(&tarn, "POST catalogs/files/schemas", json!({"name": "raw"})).await;
    let folder = tarn.setup.files().canonicalize().unwrap().join("logs");
    fs::create_dir_all(folder.join("june")).unwrap();
    fs::write(folder.join("june/1.txt"), "abc").unwrap();
    let (filesets, location) = ("catalogs/files/schemas/raw/filesets", format!("file:{}", folder.display()));

    let body = |locations: Value| json!({"name": "logs", "type": "EXTERNAL", "storageLocations": locations});
    let create = format!("POST {filesets}");
    refused(&tarn, &create, body(json!({"a": location, "b": location})), UNSUPPORTED).await;
    let created = done(&tarn, &create, body(json!({"disk": location}))).await;
    assert_eq!(created["fileset"]["storageLocations"], json!({"disk": location}));
    assert_eq!(created["fileset"]["type"], "external");

    let found =
        get(&tarn, &format!("{filesets}/logs/location?sub_path=/june/1.txt&location_name=disk")).await;
    assert_eq!(found["fileLocation"], format!("{location}/june/1.txt"));
    missing(&tarn, &format!("{filesets}/logs/location?location_name=cloud"), "LocationName").await;
    let files = get(&tarn, &format!("{filesets}/logs/files?sub_path=/june")).await["files"].take();
    assert_eq!((names(&files), &files[0]["size"]), (vec!["1.txt"], &json!(3)));
    assert_eq!(files[0]["path"], "/fileset/files/raw/logs/june");
    for sub_path in ["july", "../.."] {
        refused(&tarn, &format!("GET {filesets}/logs/files?sub_path={sub_path}"), Value::Null, ILLEGAL).await;
    }

    let altered =
        update(&tarn, &format!("{filesets}/logs"), json!([rename("old"), set_property("a", "1")])).await;
    assert_eq!(
        (&altered["fileset"]["name"], &altered["fileset"]["properties"]["a"]),
        (&json!("old"), &json!("1"))
    );
    missing(&tarn, &format!("{filesets}/logs"), "Fileset").await;
    assert!(dropped(&tarn, &format!("{filesets}/old")).await);
    assert!(folder.join("june/1.txt").exists());
}

#[tokio::test]
async fn model_versions_count_from_zero() {
    let tarn = start().await;
    done(&tarn, "POST catalogs", json!({"name": "ml", "type": "model"})).await;
    done(&tarn, "POST catalogs/ml/schemas", json!({"name": "risk"})).await;
    let created = done(&tarn, "POST catalogs/ml/schemas/risk/models", json!({"name": "churn"})).await;
    assert_eq!(created["model"]["latestVersion"], 0);
    let model = "catalogs/ml/schemas/risk/models/churn";
    let link = format!("POST {model}/versions");
    done(&tarn, &link, json!({"uri": "s3://m/a", "aliases": ["old"]})).await;
    done(&tarn, &link, json!({"uris": {"s3": "s3://m/b"}, "aliases": ["new"]})).await;
    refused(
        &tarn,
        &link,
        json!({"uri": "s3://m/c", "aliases": ["new"]}),
        "409 1004 ModelVersionAliasesAlreadyExist",
    )
    .await;

    assert_eq!(get(&tarn, &format!("{model}/versions")).await["versions"], json!([0, 1]));
    assert_eq!(get(&tarn, model).await["model"]["latestVersion"], 2);
    assert_eq!(
        get(&tarn, &format!("{model}/versions/0")).await["modelVersion"]["uris"],
        json!({"unknown": "s3://m/a"})
    );
    let first = json!({"name": format!("metalakes/default/{model}/versions/1")});
    assert_eq!(tarn.call("AssetService/GetModelVersion", first).await.unwrap()["uri"], "s3://m/a");
    assert_eq!(get(&tarn, &format!("{model}/aliases/new/uri?uriName=s3")).await["uri"], "s3://m/b");
    missing(&tarn, &format!("{model}/aliases/new/uri?uriName=gcs"), "ModelVersionURIName").await;
    let message =
        refused(&tarn, &format!("GET {model}/versions/2"), Value::Null, "404 1003 NoSuchModelVersion").await;
    assert!(message.starts_with("version 2 "), "{message}");
    missing(&tarn, "catalogs/ml/schemas/risk/models/other/versions/0", "Model").await;
    for path in ["versions/new", "versions/-1", "aliases/1"] {
        refused(&tarn, &format!("DELETE {model}/{path}"), Value::Null, ILLEGAL).await;
    }

    let updates = json!([
        {"@type": "updateUri", "newUri": "s3://m/z"},
        {"@type": "updateAliases", "aliasesToAdd": ["first"], "aliasesToRemove": ["old"]},
    ]);
    let version = update(&tarn, &format!("{model}/aliases/old"), updates).await["modelVersion"].take();
    assert_eq!(
        (&version["version"], &version["uri"], &version["aliases"]),
        (&json!(0), &json!("s3://m/z"), &json!(["first"]))
    );
    assert!(dropped(&tarn, &format!("{model}/versions/0")).await);
    assert!(!dropped(&tarn, &format!("{model}/aliases/first")).await);
    assert_eq!(get(&tarn, &format!("{model}/versions?details=true")).await["infos"][0]["uri"], "s3://m/b");
    assert_eq!(update(&tarn, model, json!([rename("loss")])).await["model"]["latestVersion"], 2);
}
