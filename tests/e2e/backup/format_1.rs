//! What `tests/fixtures/format-1/make.sh` made. A later version may say more, but never less.

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{back_up, each, fixture, line_of, populated, restored, serve, text};
use crate::{setup, start};

async fn found(tarn: &Tarn, query: &str) -> Vec<String> {
    let reply = tarn.json(&format!("search {query}")).await;
    let mut names: Vec<String> =
        each(&reply["results"], "/asset/full_name").into_iter().map(String::from).collect();
    names.sort();
    names
}

async fn check_index(tarn: &Tarn) {
    let export = tarn.export().await;
    let names = "General, General.default.rates, lake, lake.sales.northern, lake.sales.payments, \
        lake.sales.region_totals, lake.sales.report, lake.sales.totals, pipeline:rates, shop, \
        shop.main.`größen 表`, shop.main.big_orders, shop.main.customers, shop.main.orders, tap:rates";
    assert_eq!(export.names().join(", "), names);
    let orders = export.asset("shop.main.orders");
    assert_eq!(each(&orders["columns"], "/column_name"), ["id", "customer_id", "total", "currency"]);
    assert_eq!(orders["tags"], json!(["discovered"]));
    assert_eq!(export.asset("lake.sales.payments")["tags"], json!(["finance"]));
    for (edge_type, edges) in [
        ("FOREIGN_KEY", "shop.main.orders -> shop.main.customers"),
        ("VIEW_OF", "lake.sales.payments -> lake.sales.northern, shop.main.orders -> shop.main.big_orders"),
        ("SOURCE_OF", "shop.main.orders -> lake.sales.payments"),
        ("READS", "lake.sales.payments -> lake.sales.totals"),
        (
            "WRITES",
            "lake.sales.totals -> lake.sales.region_totals, lake.sales.totals -> lake.sales.report, \
             pipeline:rates -> General.default.rates, tap:rates -> pipeline:rates",
        ),
    ] {
        assert_eq!(export.edges_of(edge_type).join(", "), edges);
    }

    assert_eq!(found(tarn, "checkout").await, ["shop.main.orders"]);
    assert_eq!(found(tarn, "tag:pii").await, ["shop.main.customers"]);
    assert_eq!(found(tarn, "größen").await, ["shop.main.`größen 表`"]);
    assert_eq!(found(tarn, "tag:finance").await.len(), 5);
    assert_eq!(found(tarn, "label:sales").await.len(), 4);
    assert!(found(tarn, "carts").await.is_empty());
}

async fn check_history(tarn: &Tarn) {
    let orders = tarn.json("history shop.main.orders").await;
    let types = ["ANNOTATED", "ANNOTATED", "ALTERED", "ADDED"].map(|word| format!("CHANGE_TYPE_{word}"));
    assert_eq!(each(&orders, "/change/type"), types);
    assert_eq!(orders[2]["differences"][0]["column_path"], json!(["currency"]));
    let carts = tarn.json("history shop.main.carts").await;
    assert_eq!(each(&carts, "/change/type"), ["CHANGE_TYPE_REMOVED", "CHANGE_TYPE_ADDED"]);
    let payments = tarn.json("history lake.sales.payments").await;
    assert_eq!(each(&payments[1]["differences"], "/after"), ["Settled payments"]);

    assert_eq!(each(&tarn.json("change list").await, "/type").len(), 65);
    let audit = tarn.json("audit list --all").await;
    assert_eq!((each(&audit, "/action").len(), text(&audit[0]["action"])), (52, "CreateApiKey"));
    assert_eq!(each(&tarn.json("run list").await, "/state"), ["RUN_STATE_SUCCEEDED"; 4]);
}

/// Each is a command, a place in its reply, and what is there.
async fn check_facts(tarn: &Tarn, facts: Vec<(&str, &str, Value)>) {
    for (command, pointer, expected) in facts {
        let reply = tarn.json(command).await;
        assert_eq!(reply.pointer(pointer), Some(&expected), "{command}: {pointer} in {reply:#}");
    }
}

/// What the store and the archive both have.
async fn check_items(tarn: &Tarn) {
    let facts = vec![
        ("label get sales", "/counts", json!({"taps": 1, "pipelines": 1, "ingestions": 1, "flows": 1})),
        ("tap get rates", "/cursor", json!("{\"day\": 2}")),
        ("tap get rates", "/secret", json!("shop")),
        ("pipeline get rates", "/fields/0", json!({"name": "code", "type": "string", "required": true})),
        ("pipeline get rates", "/rules/0/sql", json!("rate > 0")),
        ("pipeline get rates", "/key_columns", json!(["code"])),
        ("ingestion get warehouse", "/sources/0/properties/password", json!("${secret:shop.password}")),
        ("ingestion get warehouse", "/sources/0/filter/exclude", json!(["_tmp$"])),
    ];
    check_facts(tarn, facts).await;
    assert!(text(&tarn.json("tap get rates").await["script"]).contains("len(os.environ[\"API_KEY\"])"));
    assert!(text(&tarn.json("flow get lake.sales.totals").await["yaml"]).contains("write: region_totals"));
}

async fn check_store(tarn: &Tarn) {
    check_index(tarn).await;
    check_history(tarn).await;
    check_items(tarn).await;
    let payments = "metalakes/default/catalogs/lake/schemas/sales/tables/payments";
    let facts = vec![
        ("metalake list", "/1/comment", json!("A second tenant")),
        ("annotation get shop.main.orders", "/external_links/0/name", json!("Runbook")),
        ("annotation get shop.main.customers", "/column_descriptions/email", json!("Where receipts go")),
        ("secret get shop", "/properties", json!({"API_KEY": "******", "password": "******"})),
        ("owner get shop.main.orders", "/owner", json!("metalakes/default/groups/analysts")),
        ("group get analysts", "/members", json!(["reader"])),
        ("favorite list", "/0/object/full_name", json!("shop.main.orders")),
        ("webhook get mirror", "/status/delivered_sequence", json!("57")),
        ("schedule get shop", "/time_zone", json!("Europe/Berlin")),
        ("schedule get flow:lake.sales.totals", "/on_update/tables", json!([payments])),
        ("tap get rates", "/last_test/passed", json!(true)),
        ("pipeline rejects rates", "/0/reason", json!("rule `rate > 0` is not met")),
        ("label items sales", "/0/statistics/succeeded", json!("1")),
        ("table get lake.sales.payments", "/row_count", json!("3")),
        ("artifact versions lake.sales.report", "/0/metadata", json!({"by": "region"})),
        ("model-version get models.ml.churn champion", "/uri", json!("s3://models/churn/1")),
        ("asset get files.raw.scans", "/fileset/external", json!(false)),
    ];
    check_facts(tarn, facts).await;
    let violations = tarn.run("policy check -o json").await.json();
    assert_eq!(each(&violations, "/object/full_name"), ["shop.main.customers", "shop.main.`größen 表`"]);

    let reader = tarn.with_token(&line_of("reader.token"));
    reader.run("asset get shop.main.orders --indexed").await.exits(0);
    reader.run("asset get shop.main.customers --indexed").await.exits(1).saying("lacks a privilege");
}

/// All that names the managed folder must name it where it is now.
async fn check_places(tarn: &Tarn) {
    let managed = tarn.setup.data_dir().canonicalize().unwrap().join("managed");
    let table = tarn.json("table get lake.sales.payments").await;
    let folder = text(&table["asset"]["storage_location"]).strip_prefix("file://").unwrap();
    assert!(folder.starts_with(managed.to_str().unwrap()), "{folder}");
    assert_eq!(fs::read_dir(format!("{folder}/_delta_log")).unwrap().count(), 2);
    assert_eq!(each(&tarn.json("asset files files.raw.scans").await, "/path"), ["page.txt"]);
    let fileset = tarn.json("asset get files.raw.scans").await;
    let inner = format!("{}/inner", text(&fileset["storage_location"]));
    let nested = tarn.cli(&["asset", "create", "files.raw.inner", "--external", "--location", &inner]).await;
    nested.exits(2).saying("belongs to a managed fileset");
    assert_eq!(tarn.json("run start shop").await["counts"]["unchanged"], "5");
}

#[tokio::test]
async fn the_store_opens_whole() {
    check_store(&serve(&populated().await).await).await;
}

#[tokio::test]
async fn the_backup_restores_whole() {
    let tarn = restored(setup().await, &fixture("backup.zip")).await;
    check_store(&tarn).await;
    check_places(&tarn).await;
}

/// As before an upgrade. The data directory is not where the store says, as in another container.
#[tokio::test]
async fn the_store_is_backed_up_whole_and_left_as_it_was() {
    let old = populated().await;
    let database = || fs::read(old.data_dir().join("tarn.db")).unwrap();
    let before = database();
    let tarn = restored(setup().await, &back_up(&old).await).await;
    assert!(database() == before);
    check_store(&tarn).await;
    check_places(&tarn).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn the_backups_rows_artifacts_and_secrets_are_usable() {
    let tarn = restored(setup().await.with_worker(), &fixture("backup.zip")).await;
    let sql = async |query: &str| tarn.cli(&["sql", query, "-o", "json"]).await.exits(0).json();
    assert_eq!(sql("SELECT sum(amount) AS n FROM lake.sales.northern").await, json!([{"n": 17}]));
    assert_eq!(
        each(&tarn.json("table preview lake.sales.payments --version 0").await, "/region"),
        ["north", "south"]
    );
    assert_eq!(tarn.run("artifact download lake.sales.report").await.exits(0).stdout, "two regions");

    // The script lands the length of its secret.
    fs::write(tarn.setup.files().join("zero.csv"), "code,rate\nEUR,0\n").unwrap();
    tarn.run("table write rates zero.csv --mode overwrite").await.exits(0);
    tarn.run("tap run rates").await.exits(0);
    assert_eq!(
        sql("SELECT code, rate FROM rates").await,
        json!([{"code": "EUR", "rate": "dummy-api-key".len()}])
    );
}

#[tokio::test]
async fn the_archive_restores_whole() {
    let tarn = start().await;
    for command in ["catalog create lake --provider tarn", "schema create lake.sales"] {
        tarn.run(command).await.exits(0);
    }
    tarn.run("secret create shop -p API_KEY=dummy -p password=dummy").await.exits(0);
    let archive = fixture("sales.zip");
    let result =
        tarn.cli(&["label", "restore", archive.to_str().unwrap(), "-o", "json"]).await.exits(0).json();
    assert_eq!(each(&result["restored"], "/full_name"), ["rates", "rates", "warehouse", "lake.sales.totals"]);
    assert_eq!(each(&result["fields_to_reenter"], "/reason"), ["table lake.sales.payments does not exist"]);
    check_items(&tarn).await;
}
