//! Lineage and impact: from views, from people, from jobs, and across catalogs.

mod columns;
mod drawing;
mod impact;
mod manual;
mod openlineage;
mod real;
mod same_as;
mod walking;

use serde_json::{Value, json};
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

/// `orders` reaches `report` by two ways.
const SHOP: &str = "
    CREATE TABLE buyers (id int PRIMARY KEY, email text);
    CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES buyers (id), total int, note text);
    CREATE VIEW big AS SELECT id AS order_id, total FROM orders WHERE buyer > 0;
    CREATE VIEW mails AS SELECT o.id, b.email FROM orders o JOIN buyers b ON b.id = o.buyer;
    CREATE VIEW report AS SELECT m.email, g.total * 2 AS doubled FROM big g JOIN mails m ON m.id = g.order_id";

/// A server that has discovered a SQLite file as the catalog `db`.
struct Sqlite {
    tarn: Tarn,
}

impl Sqlite {
    async fn with(statements: &str) -> Self {
        let this = Self { tarn: start().await };
        this.change(statements).await;
        this
    }

    /// Runs the statements, and discovers the file again.
    async fn change(&self, statements: &str) {
        let path = self.tarn.setup.files().join("source.db");
        let batch = format!("BEGIN; {statements}; COMMIT");
        rusqlite::Connection::open(&path).unwrap().execute_batch(&batch).unwrap();
        let file = json!({"name": "db", "runs": [{"sqlite": {"catalog": "db", "path": path}}]});
        self.tarn.ingest(&file.to_string(), 0).await;
    }

    async fn json(&self, line: &str) -> Value {
        self.tarn.json(line).await
    }

    /// The lines that a successful command prints.
    async fn lines(&self, line: &str) -> Vec<String> {
        self.tarn.run(line).await.exits(0).stdout.lines().map(str::to_owned).collect()
    }
}

/// A server, and a Unity Catalog for it to discover.
struct Lake {
    tarn: Tarn,
    unity: FakeUnity,
}

impl Lake {
    async fn new() -> Self {
        Self { tarn: start().await, unity: FakeUnity::start(Flavor::Databricks).await }
    }

    fn table(&self, full_name: &str, columns: &[&str]) {
        let columns: Vec<(&str, &str)> = columns.iter().map(|name| (*name, "int")).collect();
        self.unity.table(full_name, &columns);
    }

    fn stored(&self, full_name: &str, columns: &[&str], location: &str) {
        self.table(full_name, columns);
        self.unity.put("table", full_name, json!({"storage_location": location}));
    }

    fn view(&self, full_name: &str, columns: &[&str], sql: &str) {
        self.unity.view(full_name, sql);
        self.table(full_name, columns);
    }

    /// Each catalog has an ingestion of its own, and they run in this order.
    async fn discover(&self, catalogs: &[&str]) {
        for catalog in catalogs {
            let source = json!({"unitycatalog": {"host": self.unity.url(), "catalogs": [catalog]}});
            self.tarn.ingest(&json!({"name": catalog, "runs": [source]}).to_string(), 0).await;
        }
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The full name of an asset or an edge's end, but only the last part of one in [`Sqlite`].
fn name(asset: &Value) -> &str {
    text(&asset["full_name"]).trim_start_matches("db.main.")
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

/// The nodes other than the first, in the reply's order.
fn reached(lineage: &Value) -> Vec<&str> {
    items(&lineage["nodes"])[1..].iter().map(|node| name(&node["asset"])).collect()
}

/// Each edge as `FROM -> TO TYPE EVIDENCE`, sorted.
fn edges(lineage: &Value) -> Vec<String> {
    sorted(items(&lineage["edges"]).iter().map(|edge| {
        let edge_type = text(&edge["type"]).trim_start_matches("EDGE_TYPE_");
        let evidence = text(&edge["evidence"]).trim_start_matches("EVIDENCE_");
        format!("{} -> {} {edge_type} {evidence}", name(&edge["from"]), name(&edge["to"]))
    }))
}

/// Each pair of columns as `FROM.COLUMN -> TO.COLUMN`, sorted.
fn pairs(lineage: &Value) -> Vec<String> {
    sorted(items(&lineage["edges"]).iter().flat_map(|edge| {
        let (from, to) = (name(&edge["from"]), name(&edge["to"]));
        let pairs = items(&edge["columns"]).iter();
        pairs.map(move |pair| format!("{from}.{} -> {to}.{}", text(&pair["from"]), text(&pair["to"])))
    }))
}

/// The ends that are not in the index, sorted.
fn unresolved(lineage: &Value) -> Vec<String> {
    sorted(items(&lineage["unresolved_edges"]).iter().map(|edge| text(&edge["reference"]).to_owned()))
}

/// Each asset as `DEPTH NAME`, in the reply's order.
fn impacted(impact: &Value) -> Vec<String> {
    items(&impact["assets"]).iter().map(|it| format!("{} {}", it["depth"], name(&it["asset"]))).collect()
}

const NOTHING: [&str; 0] = [];
