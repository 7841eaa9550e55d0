//! Many kinds of source in one run, and the cases that catalogs get wrong, on real servers.

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::{Change, Properties};
use tarn_test_support::{
    Export, Harm, Moment, RealServer, Relay, Tarn, run_sql,
    unity::{FakeUnity, Fault, Flavor},
};

use crate::{
    contract::servers::{
        fill_hive_database, ingestion, mysql_settings, outcome, properties, put_in_bucket, run_mysql,
        s3_settings, source, uri_of,
    },
    start,
};

/// Returns the URL of a new database.
async fn database(statements: &str) -> String {
    let url = RealServer::shared("postgres").new_database().await;
    run_sql(&url, statements).await;
    url
}

fn postgres(catalog: &str, url: &str) -> Value {
    json!({"postgres": {"catalog": catalog, "url": url}})
}

/// A source on a shared server, narrowed to the names that start so.
fn narrowed(provider: &str, settings: &Properties, catalog: &str, start: &str) -> Value {
    source(
        provider,
        settings,
        json!({"catalog": catalog, "filter": {"include": [format!(r"^{catalog}\.{start}")]}}),
    )
}

async fn discover(tarn: &Tarn, runs: &[Value]) -> Export {
    tarn.ingest(&ingestion(runs), 0).await;
    tarn.export().await
}

fn columns(export: &Export, full_name: &str) -> String {
    let columns = export.asset(full_name)["columns"].as_array().unwrap();
    columns.iter().map(|column| column["column_name"].as_str().unwrap()).collect::<Vec<_>>().join(",")
}

/// Registers a catalog and makes a schema with these assets. Kafka's `default` is always there.
pub(crate) async fn fill(
    tarn: &Tarn,
    name: &str,
    provider: &str,
    settings: &Properties,
    schema: &str,
    assets: &[Value],
) {
    let catalog = json!({"provider": provider, "properties": settings});
    let request = json!({"parent": "metalakes/default", "catalog_id": name, "catalog": catalog});
    tarn.call("CatalogService/CreateCatalog", request).await.unwrap();
    let catalog = format!("metalakes/default/catalogs/{name}");
    if provider != "kafka" {
        let request = json!({"parent": catalog, "schema": {"path": [schema]}});
        tarn.call("SchemaService/CreateSchema", request).await.unwrap();
    }
    for asset in assets {
        let request = json!({"parent": format!("{catalog}/schemas/{schema}"), "asset": asset});
        tarn.call("AssetService/CreateAsset", request).await.unwrap();
    }
}

pub(crate) fn asset(kind: &str, name: &str, columns: &[(&str, &str)]) -> Value {
    let columns: Vec<Value> = columns
        .iter()
        .map(|(name, text)| json!({"name": name, "data_type": text, "nullable": true}))
        .collect();
    json!({"kind": format!("ASSET_KIND_{kind}"), "short_name": name, "columns": columns})
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn one_file_discovers_every_kind_of_source_in_one_run() {
    // The sources are filled through another server, so that this one starts knowing none of them.
    let (tarn, other) = (start().await, start().await);
    let (hive, iceberg) = (uri_of("hive4", "uri"), uri_of("iceberg", "uri"));
    let (kafka, mysql, s3) = (uri_of("kafka", "plaintext"), mysql_settings("mysql"), s3_settings());
    put_in_bucket("estate-lake", &["raw/file"]);
    fill(&other, "legacy", "hive", &hive, "estate", &[]).await;
    fill_hive_database("hive4", "estate");
    fill(&other, "lake", "iceberg", &iceberg, "estate", &[asset("TABLE", "trips", &[("km", "int")])]).await;
    fill(&other, "events", "kafka", &kafka, "default", &[asset("TOPIC", "estate_clicks", &[])]).await;
    run_mysql("mysql", &["CREATE DATABASE estate", "CREATE TABLE estate.carts (id int, total int)"]);
    let shop = database("CREATE TABLE buyers (id int, email text)").await;
    let notes = tarn.setup.files().join("notes.db");
    rusqlite::Connection::open(&notes).unwrap().execute_batch("CREATE TABLE memos (body text)").unwrap();
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.table("unity.sales.orders", &[("id", "bigint")]);
    unity.put("table", "unity.sales.orders", json!({"storage_location": "s3://estate-lake/orders"}));

    // Tarn itself holds filesets and models.
    let mut raw = asset("FILESET", "raw", &[]);
    raw["storage_location"] = json!("s3a://estate-lake/raw");
    raw["fileset"] = json!({"external": true});
    fill(&tarn, "files", "fileset", &s3, "landing", &[raw]).await;
    fill(&tarn, "ml", "model", &Properties::new(), "risk", &[asset("MODEL", "churn", &[])]).await;

    let runs = [
        json!({"unitycatalog": {"host": unity.url()}}),
        narrowed("hive", &hive, "legacy", r"estate\."),
        narrowed("iceberg", &iceberg, "lake", r"estate\."),
        postgres("shop", &shop),
        narrowed("mysql", &mysql, "web", r"estate\."),
        narrowed("kafka", &kafka, "events", r"default\.estate_"),
        json!({"sqlite": {"catalog": "notes", "path": notes}}),
        json!({"catalog": {"name": "files"}}),
        json!({"model": {"catalog": "ml"}}),
        source("s3", &s3, json!({"filter": {"include": ["^estate-lake$"]}})),
    ];
    let export = discover(&tarn, &runs).await;

    let expected = [
        ("events", "catalog"),
        ("events.default.estate_clicks", "topic"),
        ("files", "catalog"),
        ("files.landing.raw", "fileset"),
        ("lake", "catalog"),
        ("lake.estate.trips", "table"),
        ("legacy", "catalog"),
        ("legacy.estate.big", "view"),
        ("legacy.estate.customers", "table"),
        ("legacy.estate.orders", "table"),
        ("legacy.estate.shout", "function"),
        ("ml", "catalog"),
        ("ml.risk.churn", "model"),
        ("notes", "catalog"),
        ("notes.main.memos", "table"),
        ("s3://estate-lake", "bucket"),
        ("shop", "catalog"),
        ("shop.public.buyers", "table"),
        ("unity", "catalog"),
        ("unity.sales.orders", "table"),
        ("web", "catalog"),
        ("web.estate.carts", "table"),
    ];
    assert_eq!(export.names(), expected.map(|(name, _)| name));
    for (name, kind) in expected {
        assert_eq!(export.asset(name)["kind"], kind, "{name}");
    }
    for (table, names) in [
        ("lake.estate.trips", "km"),
        ("legacy.estate.orders", "id,region,customer,day"),
        ("notes.main.memos", "body"),
        ("shop.public.buyers", "id,email"),
        ("unity.sales.orders", "id"),
        ("web.estate.carts", "id,total"),
    ] {
        assert_eq!(columns(&export, table), names);
    }
    assert_eq!(export.edges_of("VIEW_OF"), ["legacy.estate.orders -> legacy.estate.big"]);
    assert_eq!(export.edges_of("FOREIGN_KEY"), ["legacy.estate.orders -> legacy.estate.customers"]);
    let fed = ["s3://estate-lake -> files.landing.raw", "s3://estate-lake -> unity.sales.orders"];
    assert_eq!(export.edges_of("FEEDS"), fed);
    for edge in export.edges.iter().filter(|edge| edge["type"] == "FEEDS") {
        assert_eq!(edge["from_id"], export.asset("s3://estate-lake")["id"]);
    }

    assert_eq!(outcome(&tarn.ingest(&ingestion(&runs), 0).await), [0, 0, expected.len(), 0]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn the_same_name_in_two_schemas_of_two_sources_is_four_assets() {
    let tables = |own: &str| {
        format!(
            "CREATE SCHEMA eu; CREATE TABLE eu.invoices (id int, {own} int);
             CREATE SCHEMA us; CREATE TABLE us.invoices (id int, tax int, {own} int)"
        )
    };
    let (east, west) = (database(&tables("e")).await, database(&tables("w")).await);
    let export = discover(&start().await, &[postgres("east", &east), postgres("west", &west)]).await;
    let names = ["east.eu.invoices", "east.us.invoices", "west.eu.invoices", "west.us.invoices"];
    assert_eq!(names.map(|name| columns(&export, name)), ["id,e", "id,tax,e", "id,w", "id,tax,w"]);
    assert_eq!(export.assets.len(), 6);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres_names_that_differ_in_case_keep_their_own_columns_and_views() {
    let url = database(
        r#"CREATE TABLE "Ledger" (a int); CREATE VIEW of_upper AS SELECT a FROM "Ledger";
           CREATE TABLE ledger (b int); CREATE VIEW of_lower AS SELECT b FROM LEDGER"#,
    )
    .await;
    let export = discover(&start().await, &[postgres("db", &url)]).await;
    assert_eq!(["db.public.Ledger", "db.public.ledger"].map(|name| columns(&export, name)), ["a", "b"]);
    let edges = ["db.public.Ledger -> db.public.of_upper", "db.public.ledger -> db.public.of_lower"];
    assert_eq!(export.edges_of("VIEW_OF"), edges);
    assert_eq!(export.assets.len(), 5);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_mysql_view_reaches_the_table_of_its_own_case() {
    for server in ["mysql", "mariadb"] {
        let statements = [
            "CREATE DATABASE estate_case",
            "USE estate_case",
            "CREATE TABLE `LineItems` (`Qty` int)",
            "CREATE TABLE lineitems (other int)",
            "CREATE VIEW of_upper AS SELECT qty FROM `LineItems`",
            "CREATE VIEW of_lower AS SELECT other FROM lineitems",
        ];
        run_mysql(server, &statements);
        let run = narrowed("mysql", &mysql_settings(server), "db", r"estate_case\.");
        let export = discover(&start().await, &[run]).await;
        let edges = [
            "db.estate_case.LineItems -> db.estate_case.of_upper",
            "db.estate_case.lineitems -> db.estate_case.of_lower",
        ];
        assert_eq!(export.edges_of("VIEW_OF"), edges, "{server}");
        assert_eq!(columns(&export, "db.estate_case.LineItems"), "Qty");
        assert_eq!(export.assets.len(), 5);
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn an_unqualified_name_is_not_taken_to_be_in_public() {
    let url = database(
        "CREATE SCHEMA fin; CREATE SCHEMA rpt; CREATE TABLE fin.rates (r int); CREATE TABLE public.rates (r int);
         SET search_path = fin, public; CREATE VIEW rpt.v AS SELECT * FROM rates",
    )
    .await;
    let name = url.rsplit_once('/').unwrap().1;
    run_sql(&url, &format!("ALTER ROLE CURRENT_USER IN DATABASE {name} SET search_path = fin, public")).await;
    let export = discover(&start().await, &[postgres("db", &url)]).await;
    assert_eq!(export.edges_of("VIEW_OF"), ["db.fin.rates -> db.rpt.v"]);
    assert_eq!(export.asset("db.rpt.v")["unresolved_references"], json!([]));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_hive_lateral_view_has_one_upstream_and_any_case_finds_it() {
    let (tarn, hive) = (start().await, uri_of("hive4", "uri"));
    let carts = asset("TABLE", "Carts", &[("id", "int"), ("skus", "array<string>")]);
    let mut view = asset("VIEW", "skus", &[("id", "int"), ("sku", "string")]);
    let sql = "SELECT c.id, x.sku FROM estate_shop.CARTS c LATERAL VIEW OUTER explode(c.skus) x AS sku";
    view["table"] = json!({"view": {"sql": sql}});
    fill(&tarn, "hms", "hive", &hive, "estate_shop", &[carts, view]).await;

    let export = discover(&tarn, &[narrowed("hive", &hive, "hms", r"estate_shop\.")]).await;
    assert_eq!(export.names(), ["hms", "hms.estate_shop.carts", "hms.estate_shop.skus"]);
    assert_eq!(export.edges_of("VIEW_OF"), ["hms.estate_shop.carts -> hms.estate_shop.skus"]);
    assert_eq!(export.asset("hms.estate_shop.skus")["unresolved_references"], json!([]));
    for view in ["VIEW_LIVE", "VIEW_INDEXED"] {
        let name = "metalakes/default/catalogs/hms/schemas/estate_shop/tables/CARTS";
        let got = tarn.call("AssetService/GetAsset", json!({"name": name, "view": view})).await.unwrap();
        assert_eq!(got["full_name"], "hms.estate_shop.carts", "{view}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_foreign_key_pairs_its_columns_across_schemas_and_goes_when_dropped() {
    let url = database(
        "CREATE SCHEMA crm; CREATE TABLE crm.buyers (region int, id int, PRIMARY KEY (region, id));
         CREATE TABLE buyers (region int, id int);
         CREATE TABLE orders (buyer int, area int, CONSTRAINT fk FOREIGN KEY (area, buyer) REFERENCES crm.buyers)",
    )
    .await;
    let (tarn, runs) = (start().await, [postgres("db", &url)]);
    let export = discover(&tarn, &runs).await;
    assert_eq!(export.edges_of("FOREIGN_KEY"), ["db.public.orders -> db.crm.buyers"]);
    let edge = export.edges.iter().find(|edge| edge["type"] == "FOREIGN_KEY").unwrap();
    assert_eq!(edge["columns"], json!([{"from": "area", "to": "region"}, {"from": "buyer", "to": "id"}]));

    run_sql(&url, "ALTER TABLE orders DROP CONSTRAINT fk").await;
    assert_eq!(discover(&tarn, &runs).await.edges_of("FOREIGN_KEY"), Vec::<String>::new());
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_failed_column_read_keeps_the_columns() {
    let (url, server) =
        (database("CREATE TABLE t (a int, b int, c int)").await, RealServer::shared("postgres"));
    let address = format!("{}:{}", server.get("host"), server.get("port"));
    let relay = Relay::start(&address).await;
    let relayed = url.replace(&address, &relay.address);
    let settings = properties(&[("url", relayed.as_str()), ("sslmode", "disable"), ("max_retries", "0")]);
    let runs = [source("postgres", &settings, json!({"catalog": "db", "tags": ["gold"]}))];
    let tarn = start().await;
    let before = discover(&tarn, &runs).await;
    assert_eq!(columns(&before, "db.public.t"), "a,b,c");
    assert_eq!(before.asset("db.public.t")["tags"], json!(["gold"]));

    tarn.json("tag create pii").await;
    tarn.json("tag attach pii db.public.t --column b").await;
    let before = tarn.export().await;

    let asks_for_columns = |request: &[u8]| String::from_utf8_lossy(request).contains("pg_attrdef");
    relay.harm_from(Moment::Request(asks_for_columns), Harm::Truncate);
    let run = tarn.ingest(&ingestion(&runs), 3).await;
    let request = json!({"parent": run["name"], "problems_only": true});
    let problems = tarn.call("RunService/ListRunScopes", request).await.unwrap();
    let scope = &problems["scopes"][0];
    assert_eq!([&scope["target"], &scope["outcome"]], [&json!("db.public"), &json!("SCOPE_OUTCOME_FAILED")]);
    assert_ne!(scope["reason"], "");
    assert_eq!(tarn.export().await, before);
    assert_eq!(tarn.json("tag objects pii").await[0]["column"], "b");
    let changes: Vec<Change> = tarn.client().list_changes(0).try_collect().await.unwrap();
    assert!(changes.iter().all(|change| run["name"] != change.run.as_str()), "{changes:?}");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_topic_is_changed_and_dropped_while_its_registry_fails() {
    let (tarn, registry) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    registry.intercept(|_| Some(Fault::unavailable()));
    let (brokers, url) = (RealServer::shared("kafka").get("plaintext"), registry.url());
    let settings = format!("-p bootstrap.servers={brokers} -p schema.registry.url={url} -p max_retries=0");
    tarn.json(&format!("catalog create events --provider kafka {settings}")).await;
    let topic = format!("events.default.unregistered_{}", fastrand::u32(..));
    tarn.json(&format!("asset create {topic}")).await;

    tarn.run(&format!("asset get {topic}")).await.exits(1).saying("schema registry");
    tarn.json(&format!("asset alter {topic} --partition-count 2")).await;
    let refusal = tarn.run(&format!("asset alter {topic} --rename other")).await.exits(1).stderr;
    assert_eq!(refusal.matches("tarn provider describe").count(), 1, "{refusal}");
    tarn.run(&format!("asset delete {topic}")).await.exits(0);
    tarn.run("asset get events.default.never_made").await.exits(1).saying("topic never_made does not exist");
}
