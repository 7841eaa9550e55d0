//! The lineage that catalogs get wrong, on real servers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tarn_proto::Properties;
use tarn_test_support::{RealServer, Tarn, run_sql};

use super::{NOTHING, edges, impacted, pairs, reached, unresolved};
use crate::{
    contract::servers::{ingestion, mysql_settings, run_mysql, source, uri_of},
    start,
};

/// A server that has discovered a new PostgreSQL database as the catalog `db`.
pub struct Postgres {
    pub tarn: Tarn,
    url: String,
}

impl Postgres {
    pub async fn with(statements: &str) -> Self {
        let this = Self { tarn: start().await, url: RealServer::shared("postgres").new_database().await };
        this.change(statements).await;
        this
    }

    async fn change(&self, statements: &str) {
        run_sql(&self.url, statements).await;
        self.tarn.ingest(&ingestion(&[json!({"postgres": {"catalog": "db", "url": self.url}})]), 0).await;
    }

    pub fn database(&self) -> &str {
        self.url.rsplit_once('/').unwrap().1
    }
}

/// Registers a shared server as a catalog that can be written to.
async fn register(tarn: &Tarn, name: &str, provider: &str, settings: &Properties) {
    let catalog = json!({"provider": provider, "properties": settings});
    let request = json!({"parent": "metalakes/default", "catalog_id": name, "catalog": catalog});
    tarn.call("CatalogService/CreateCatalog", request).await.unwrap();
}

/// Other tests have schemas on the same server.
fn one_schema(provider: &str, settings: &Properties, catalog: &str, schema: &str) -> Value {
    let filter = json!({"include": [format!(r"^{catalog}\.{schema}\.")]});
    source(provider, settings, json!({"catalog": catalog, "filter": filter}))
}

/// The view has a query, and the table has none.
async fn create(tarn: &Tarn, name: &str, columns: &[&str], sql: Option<&str>) {
    let mut arguments = vec!["asset", "create", name];
    arguments.extend(columns.iter().flat_map(|column| ["--column", *column]));
    arguments.extend(sql.into_iter().flat_map(|sql| ["--kind", "view", "--sql", sql]));
    tarn.cli(&arguments).await.exits(0);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres_edges_reach_the_table_and_column_of_their_own_case() {
    let db = Postgres::with(
        r#"CREATE TABLE "Ledger" ("Sum" int, sum int); CREATE VIEW of_upper AS SELECT "Sum" AS s FROM "Ledger";
           CREATE TABLE ledger ("Sum" int, sum int); CREATE VIEW of_lower AS SELECT SUM AS s FROM LEDGER"#,
    )
    .await;
    for (view, column) in [("of_upper", "Ledger.Sum"), ("of_lower", "ledger.sum")] {
        let lineage = db.tarn.json(&format!("lineage db.public.{view}")).await;
        assert_eq!(pairs(&lineage), [format!("db.public.{column} -> db.public.{view}.s")]);
        assert_eq!((reached(&lineage).len(), unresolved(&lineage).len()), (1, 0));
    }
    assert_eq!(
        impacted(&db.tarn.json("impact db.public.Ledger --column Sum").await),
        ["1 db.public.of_upper"]
    );
    assert_eq!(impacted(&db.tarn.json("impact db.public.Ledger --column sum").await), NOTHING);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn mysql_edges_reach_the_table_and_column_of_their_own_case() {
    for server in ["mysql", "mariadb"] {
        let statements = [
            "CREATE DATABASE lineage_case",
            "USE lineage_case",
            "CREATE TABLE `LineItems` (`Qty` int)",
            "CREATE TABLE lineitems (qty int)",
            "CREATE VIEW v AS SELECT QTY AS n FROM `LineItems`",
        ];
        run_mysql(server, &statements);
        let tarn = start().await;
        tarn.ingest(&ingestion(&[one_schema("mysql", &mysql_settings(server), "db", "lineage_case")]), 0)
            .await;
        let lineage = tarn.json("lineage db.lineage_case.v").await;
        assert_eq!(pairs(&lineage), ["db.lineage_case.LineItems.Qty -> db.lineage_case.v.n"], "{server}");
        assert_eq!(reached(&lineage), ["db.lineage_case.LineItems"], "{server}");
        assert_eq!(unresolved(&lineage), NOTHING, "{server}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn an_unqualified_names_columns_are_not_taken_to_be_in_public() {
    let db = Postgres::with("CREATE SCHEMA fin; CREATE SCHEMA rpt").await;
    db.change(&format!(
        "CREATE TABLE fin.rates (r int); CREATE TABLE public.rates (r int);
         SET search_path = fin, public; CREATE VIEW rpt.v AS SELECT * FROM rates;
         ALTER ROLE CURRENT_USER IN DATABASE {} SET search_path = fin, public",
        db.database()
    ))
    .await;
    let lineage = db.tarn.json("lineage db.rpt.v").await;
    assert_eq!(edges(&lineage), ["db.fin.rates -> db.rpt.v VIEW_OF DECLARED"]);
    assert_eq!(pairs(&lineage), ["db.fin.rates.r -> db.rpt.v.r"]);
    assert_eq!(impacted(&db.tarn.json("impact db.public.rates").await), NOTHING);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres_lineage_follows_a_renamed_table_and_column() {
    let db = Postgres::with(
        "CREATE TABLE forms (address text); CREATE TABLE people (id int, mail text);
         CREATE VIEW v AS SELECT mail AS contact FROM people",
    )
    .await;
    db.tarn.json("edge add db.public.forms db.public.people --column address=mail").await;
    db.change(
        "ALTER TABLE people RENAME mail TO email; ALTER TABLE people RENAME TO persons;
         CREATE TABLE people (id int, mail text)",
    )
    .await;
    let expected = [
        "db.public.forms.address -> db.public.persons.email",
        "db.public.persons.email -> db.public.v.contact",
    ];
    assert_eq!(pairs(&db.tarn.json("lineage db.public.persons --column email").await), expected);
    assert_eq!(edges(&db.tarn.json("lineage db.public.people").await), NOTHING);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn iceberg_lineage_follows_a_renamed_table_and_column() {
    let (tarn, iceberg) = (start().await, uri_of("iceberg", "uri"));
    register(&tarn, "lake", "iceberg", &iceberg).await;
    tarn.json("schema create lake.lineage_hr").await;
    create(&tarn, "lake.lineage_hr.people", &["mail string"], None).await;
    create(&tarn, "lake.lineage_hr.letters", &["address string"], None).await;
    let file = ingestion(&[one_schema("iceberg", &iceberg, "lake", "lineage_hr")]);
    tarn.ingest(&file, 0).await;
    tarn.json("edge add lake.lineage_hr.people lake.lineage_hr.letters --column mail=address").await;

    // Another server makes the changes, so that this one has only its run to learn of them by.
    let other = start().await;
    register(&other, "lake", "iceberg", &iceberg).await;
    other.cli(&["asset", "alter", "lake.lineage_hr.people", "--rename-column", "mail email"]).await.exits(0);
    other.json("asset alter lake.lineage_hr.people --rename persons").await;
    create(&other, "lake.lineage_hr.people", &["mail string"], None).await;
    tarn.ingest(&file, 0).await;

    let lineage = tarn.json("lineage lake.lineage_hr.letters").await;
    assert_eq!(pairs(&lineage), ["lake.lineage_hr.persons.email -> lake.lineage_hr.letters.address"]);
    assert_eq!(edges(&tarn.json("lineage lake.lineage_hr.people").await), NOTHING);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn one_iceberg_table_in_two_catalogs_is_linked() {
    let (tarn, iceberg) = (start().await, uri_of("iceberg", "uri"));
    register(&tarn, "east", "iceberg", &iceberg).await;
    tarn.json("schema create east.lineage_twice").await;
    for table in ["east.lineage_twice.t", "east.lineage_twice.other"] {
        create(&tarn, table, &["id int"], None).await;
    }
    let runs = ["east", "west"].map(|catalog| one_schema("iceberg", &iceberg, catalog, "lineage_twice"));
    tarn.ingest(&ingestion(&runs), 0).await;
    let lineage = tarn.json("lineage west.lineage_twice.t").await;
    assert_eq!(edges(&lineage), ["east.lineage_twice.t -> west.lineage_twice.t SAME_AS DECLARED"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn hive_lateral_views_and_trino_views_lead_to_their_columns() {
    let (tarn, hive) = (start().await, uri_of("hive4", "uri"));
    register(&tarn, "hms", "hive", &hive).await;
    for schema in ["lineage_shop", "lineage_geo"] {
        tarn.json(&format!("schema create hms.{schema}")).await;
    }
    create(&tarn, "hms.lineage_shop.carts", &["id int", "skus array<string>"], None).await;
    let sql = "SELECT c.id, x.sku FROM lineage_shop.carts c LATERAL VIEW OUTER explode(c.skus) x AS sku";
    create(&tarn, "hms.lineage_shop.v", &["id int", "sku string"], Some(sql)).await;

    create(&tarn, "hms.lineage_geo.trips", &["id int"], None).await;
    let columns = json!([{"name": "id", "type": "integer"}]);
    let payload = json!({"originalSql": "SELECT id FROM trips", "schema": "lineage_geo", "columns": columns});
    let encoded = format!("/* Presto View: {} */", BASE64_STANDARD.encode(payload.to_string()));
    create(&tarn, "hms.lineage_shop.trino", &["dummy string"], Some(encoded.as_str())).await;
    tarn.ingest(&ingestion(&[one_schema("hive", &hive, "hms", "lineage_(shop|geo)")]), 0).await;

    let lateral = tarn.json("lineage hms.lineage_shop.v --depth 1").await;
    assert_eq!(reached(&lateral), ["hms.lineage_shop.carts"]);
    assert_eq!(unresolved(&lateral), NOTHING);
    let expected = [
        "hms.lineage_shop.carts.id -> hms.lineage_shop.v.id",
        "hms.lineage_shop.carts.skus -> hms.lineage_shop.v.sku",
    ];
    assert_eq!(pairs(&lateral), expected);
    let trino = tarn.json("lineage hms.lineage_shop.trino").await;
    assert_eq!(pairs(&trino), ["hms.lineage_geo.trips.id -> hms.lineage_shop.trino.id"]);
}
