//! A generated Unity Catalog estate, served from ready-made bytes in the open-source server's shape.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Path, Query},
    routing::get,
};
use bytes::Bytes;
use serde_json::{Value, json};

pub const SCHEMAS: usize = 200;
pub const PAGE_SIZE: usize = 100;
const COLUMNS: usize = 20;
const TYPES: [(&str, &str); 5] = [
    ("bigint", "LONG"),
    ("string", "STRING"),
    ("decimal(12,2)", "DECIMAL"),
    ("timestamp", "TIMESTAMP"),
    ("double", "DOUBLE"),
];

/// Pages by collection, schema and token.
pub struct Estate(HashMap<[String; 3], Bytes>);

fn column(position: usize) -> Value {
    let (name, (type_text, type_name)) = (format!("column_{position:02}"), TYPES[position % TYPES.len()]);
    let type_json = json!({"name": name, "type": type_text, "nullable": true, "metadata": {}}).to_string();
    json!({
        "name": name, "type_text": type_text, "type_json": type_json, "type_name": type_name, "type_precision": 0, "type_scale": 0,
        "type_interval_type": null, "position": position, "comment": format!("What column {position} holds"), "nullable": true,
        "partition_index": null,
    })
}

fn table(schema: usize, number: usize, columns: &Value) -> Value {
    let is_view = number % 10 == 9;
    let sql = || {
        format!(
            "SELECT a.* FROM t{:05} a JOIN s{schema:03}.t{:05} b ON a.column_00 = b.column_00 WHERE b.column_02 > 0",
            number - 1,
            number - 2
        )
    };
    json!({
        "name": format!("t{number:05}"), "catalog_name": "estate", "schema_name": format!("s{schema:03}"),
        "table_type": if is_view { "VIEW" } else { "EXTERNAL" }, "data_source_format": (!is_view).then_some("DELTA"), "columns": columns,
        "storage_location": (!is_view).then(|| format!("s3://lake/s{schema:03}/t{number:05}")), "view_definition": is_view.then(sql),
        "comment": "A generated table", "properties": {"team": "data", "tier": "silver"}, "owner": "data-platform",
        "created_at": 1_700_000_000_000_i64, "created_by": "loader", "updated_at": 1_700_000_000_000_i64, "updated_by": "loader",
        "table_id": format!("{schema:08x}-0000-4000-8000-{number:012x}"),
    })
}

impl Estate {
    pub fn generate(tables: usize) -> Arc<Self> {
        let (mut estate, columns) = (Self(HashMap::new()), (0..COLUMNS).map(column).collect());
        estate.add("catalogs", "", vec![json!({"name": "estate"})]);
        estate.add(
            "schemas",
            "",
            (0..SCHEMAS)
                .map(|schema| json!({"name": format!("s{schema:03}"), "catalog_name": "estate"}))
                .collect(),
        );
        for schema in 0..SCHEMAS {
            estate.add(
                "tables",
                &format!("s{schema:03}"),
                (0..tables / SCHEMAS).map(|number| table(schema, number, &columns)).collect(),
            );
        }
        Arc::new(estate)
    }

    fn add(&mut self, collection: &str, schema: &str, items: Vec<Value>) {
        let count = items.len().div_ceil(PAGE_SIZE);
        for (index, page) in items.chunks(PAGE_SIZE).enumerate() {
            let body = json!({collection: page, "next_page_token": (index + 1 < count).then(|| (index + 1).to_string())});
            let token = if index == 0 { String::new() } else { index.to_string() };
            self.0.insert([collection.into(), schema.into(), token], body.to_string().into());
        }
    }

    /// Returns the server's URL. Collections that the estate lacks are empty.
    pub async fn serve(self: &Arc<Self>, latency: Duration) -> String {
        let estate = self.clone();
        let list = async move |Path(collection): Path<String>,
                               Query(mut query): Query<HashMap<String, String>>| {
            if !latency.is_zero() {
                tokio::time::sleep(latency).await;
            }
            let key = [
                collection,
                query.remove("schema_name").unwrap_or_default(),
                query.remove("page_token").unwrap_or_default(),
            ];
            estate.0.get(&key).cloned().unwrap_or(Bytes::from_static(b"{}"))
        };
        tarn_test_support::serve(Router::new().route("/api/2.1/unity-catalog/{collection}", get(list))).await
    }
}
