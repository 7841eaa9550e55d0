//! A generated Unity Catalog estate, in the open-source server's shape.

use std::{collections::HashMap, fmt::Write, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Path, Query},
    routing::get,
};
use bytes::Bytes;
use serde_json::{Value, json};

pub const PAGE_SIZE: usize = 100;
const SCHEMAS: usize = 200;
const COLUMNS: usize = 20;
const TYPES: [(&str, &str); 5] = [
    ("bigint", "LONG"),
    ("string", "STRING"),
    ("decimal(12,2)", "DECIMAL"),
    ("timestamp", "TIMESTAMP"),
    ("double", "DOUBLE"),
];

pub struct Estate {
    tables_a_schema: usize,
    /// What all tables have in common, as members of a JSON object. It is most of a page.
    common: String,
    /// Pages of tables, by schema and page.
    ready: HashMap<(usize, usize), Bytes>,
}

fn column(position: usize) -> Value {
    let (name, (type_text, type_name)) = (format!("column_{position:02}"), TYPES[position % TYPES.len()]);
    let type_json = json!({"name": name, "type": type_text, "nullable": true, "metadata": {}}).to_string();
    json!({
        "name": name, "type_text": type_text, "type_json": type_json, "type_name": type_name, "type_precision": 0, "type_scale": 0,
        "type_interval_type": null, "position": position, "comment": format!("What column {position} holds"), "nullable": true,
        "partition_index": null,
    })
}

fn common_members() -> String {
    let columns: Vec<Value> = (0..COLUMNS).map(column).collect();
    let object = json!({
        "catalog_name": "estate", "columns": columns, "comment": "A generated table",
        "properties": {"team": "data", "tier": "silver"}, "owner": "data-platform",
        "created_at": 1_700_000_000_000_i64, "created_by": "loader", "updated_at": 1_700_000_000_000_i64, "updated_by": "loader",
    })
    .to_string();
    object[1..object.len() - 1].to_owned()
}

/// One in ten is a view of the two tables before it.
fn own_members(schema: usize, number: usize) -> String {
    let details = if number % 10 == 9 {
        let (first, second) = (number - 1, number - 2);
        let sql = format!(
            "SELECT a.* FROM t{first:05} a JOIN s{schema:03}.t{second:05} b ON a.column_00 = b.column_00 WHERE b.column_02 > 0"
        );
        format!(r#""VIEW","data_source_format":null,"storage_location":null,"view_definition":"{sql}""#)
    } else {
        let place = format!("s3://lake/s{schema:03}/t{number:05}");
        format!(
            r#""EXTERNAL","data_source_format":"DELTA","storage_location":"{place}","view_definition":null"#
        )
    };
    let id = format!("{schema:08x}-0000-4000-8000-{number:012x}");
    format!(r#""name":"t{number:05}","schema_name":"s{schema:03}","table_id":"{id}","table_type":{details}"#)
}

/// The page of that number, of a collection with `count` items. `item` writes the members of one.
fn page(collection: &str, count: usize, number: usize, item: impl Fn(&mut String, usize)) -> Bytes {
    let (start, end) = (number * PAGE_SIZE, count.min((number + 1) * PAGE_SIZE));
    let mut body = format!(r#"{{"{collection}":["#);
    for place in start..end {
        body.push_str(if place == start { "{" } else { ",{" });
        item(&mut body, place);
        body.push('}');
        if place == start {
            body.reserve(body.len() * (end - start));
        }
    }
    let token = json!((end < count).then(|| (number + 1).to_string()));
    write!(body, r#"],"next_page_token":{token}}}"#).unwrap();
    body.into()
}

impl Estate {
    /// Each page is put together when it is asked for, so an estate of any size takes next to no memory.
    pub fn on_demand(tables: usize) -> Self {
        Self { tables_a_schema: tables / SCHEMAS, common: common_members(), ready: HashMap::new() }
    }

    /// Holds every page's bytes, so that serving adds nothing to a floor.
    pub fn ready_made(tables: usize) -> Self {
        let mut estate = Self::on_demand(tables);
        for schema in 0..SCHEMAS {
            for number in 0..estate.tables_a_schema.div_ceil(PAGE_SIZE) {
                let bytes = estate.tables(schema, number);
                estate.ready.insert((schema, number), bytes);
            }
        }
        estate
    }

    fn tables(&self, schema: usize, number: usize) -> Bytes {
        self.ready.get(&(schema, number)).cloned().unwrap_or_else(|| {
            page("tables", self.tables_a_schema, number, |body, table| {
                write!(body, "{},{}", own_members(schema, table), self.common).unwrap();
            })
        })
    }

    /// Collections that the estate lacks are empty.
    fn list(&self, collection: &str, query: &HashMap<String, String>) -> Bytes {
        let number = query.get("page_token").map_or(0, |token| token.parse::<usize>().unwrap());
        match collection {
            "catalogs" => Bytes::from_static(br#"{"catalogs":[{"name":"estate"}]}"#),
            "schemas" => page("schemas", SCHEMAS, number, |body, schema| {
                write!(body, r#""name":"s{schema:03}","catalog_name":"estate""#).unwrap();
            }),
            "tables" => self.tables(query["schema_name"][1..].parse().unwrap(), number),
            _ => Bytes::from_static(b"{}"),
        }
    }

    /// Returns the server's URL. The server does not keep the estate, whose pages go when the caller is done.
    pub async fn serve(self: &Arc<Self>, latency: Duration) -> String {
        let estate = Arc::downgrade(self);
        let list = async move |Path(collection): Path<String>,
                               Query(query): Query<HashMap<String, String>>| {
            if !latency.is_zero() {
                tokio::time::sleep(latency).await;
            }
            estate.upgrade().unwrap().list(&collection, &query)
        };
        tarn_test_support::serve(Router::new().route("/api/2.1/unity-catalog/{collection}", get(list))).await
    }
}
