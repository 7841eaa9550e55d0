//! Some catalogs of the warehouse, served as Unity Catalog. Pages are made as they are asked for.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Router,
    extract::{Path, Query, State},
    routing::get,
};
use fastrand::Rng;
use serde_json::{Value, json};
use tokio::{runtime, sync::oneshot};

use super::{
    warehouse::{ASSETS_A_CATALOG, ASSETS_A_SCHEMA, COLUMNS, Relation, catalog_name},
    words::{ATTRIBUTES, ENTITIES, REMARKS, skewed},
};
use crate::estate::PAGE_SIZE;

/// No word needs escaping, and writing the JSON as text leaves the cores to the server.
fn columns(table: Relation) -> String {
    let mut random = Rng::with_seed(!(table.0 as u64));
    let first = random.usize(..ATTRIBUTES.len());
    let mut columns = vec![r#"{"name":"id","type_text":"bigint","position":0,"nullable":false}"#.to_owned()];
    for position in 1..COLUMNS {
        let (attribute, type_text) = ATTRIBUTES[(first + 3 * position) % ATTRIBUTES.len()];
        let (entity, remark) = (skewed(&mut random, &ENTITIES), skewed(&mut random, &REMARKS));
        columns.push(format!(
            r#"{{"name":"{entity}_{attribute}","type_text":"{type_text}","position":{position},
            "nullable":true,"comment":"The {remark} {attribute} of the {entity}"}}"#
        ));
    }
    columns.join(",")
}

fn details(relation: Relation) -> String {
    match relation.bases() {
        Some([before, beside, afar]) => {
            let sql = format!(
                "SELECT a.* FROM {} a JOIN {} b ON a.id = b.id JOIN {}.{} c ON a.id = c.id",
                before.name(),
                beside.name(),
                afar.schema(),
                afar.name()
            );
            format!(
                r#""table_type":"VIEW","view_definition":"{sql}","columns":[{}]"#,
                columns(relation.root())
            )
        }
        None => format!(
            r#""table_type":"EXTERNAL","data_source_format":"DELTA","storage_location":"s3://lake/{}",
            "columns":[{}]"#,
            relation.0,
            columns(relation)
        ),
    }
}

fn table(relation: Relation) -> String {
    let (number, name, team, details) = (relation.0, relation.name(), relation.team(), details(relation));
    let ([entity, aspect], remark) = (relation.topic(), REMARKS[number % REMARKS.len()]);
    format!(
        r#"{{"name":"{name}","table_id":"00000000-0000-4000-8000-{number:012x}","owner":"{team}",
        "comment":"The {aspect} of each {entity}, {remark} by the {team} team","properties":{{"tier":"silver"}},
        "created_at":1700000000000,"updated_at":1700000000000,{details}}}"#
    )
}

fn named(names: impl Iterator<Item = String>) -> Vec<Value> {
    names.map(|name| json!({"name": name})).collect()
}

pub struct Source {
    pub catalogs: Range<usize>,
    served: AtomicUsize,
}

impl Source {
    /// Also returns its URL. It has a thread of its own, so that making a page delays no timed call.
    pub async fn serve(catalogs: Range<usize>) -> (Arc<Self>, String) {
        let source = Arc::new(Self { catalogs, served: AtomicUsize::new(0) });
        let router: Router =
            Router::new().route("/api/2.1/unity-catalog/{collection}", get(list)).with_state(source.clone());
        let (sender, url) = oneshot::channel();
        std::thread::spawn(move || {
            runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                sender.send(tarn_test_support::serve(router).await).unwrap();
                std::future::pending::<()>().await;
            });
        });
        (source, url.await.unwrap())
    }

    /// How many tables and views it has.
    pub fn size(&self) -> usize {
        self.catalogs.len() * ASSETS_A_CATALOG
    }

    /// How many of them it has sent.
    pub fn served(&self) -> usize {
        self.served.load(Ordering::Relaxed)
    }

    /// The first asset of each of the catalog's schemas.
    fn schemas(&self, catalog: &str) -> Vec<Relation> {
        let number = self.catalogs.clone().find(|number| catalog_name(*number) == catalog).unwrap();
        let start = number * ASSETS_A_CATALOG;
        (start..start + ASSETS_A_CATALOG).step_by(ASSETS_A_SCHEMA).map(Relation).collect()
    }

    fn tables(&self, catalog: &str, schema: &str, offset: usize) -> String {
        let first = self.schemas(catalog).into_iter().find(|first| first.schema() == schema).unwrap();
        let end = ASSETS_A_SCHEMA.min(offset + PAGE_SIZE);
        let tables: Vec<String> = (offset..end).map(|place| table(Relation(first.0 + place))).collect();
        self.served.fetch_add(tables.len(), Ordering::Relaxed);
        let token = if end < ASSETS_A_SCHEMA { end.to_string() } else { String::new() };
        format!(r#"{{"tables":[{}],"next_page_token":"{token}"}}"#, tables.join(","))
    }
}

/// Collections that the warehouse lacks are empty.
async fn list(
    State(source): State<Arc<Source>>,
    Path(collection): Path<String>,
    Query(query): Query<HashMap<String, String>>,
) -> String {
    match collection.as_str() {
        "catalogs" => json!({"catalogs": named(source.catalogs.clone().map(catalog_name))}).to_string(),
        "schemas" => {
            let schemas = named(source.schemas(&query["catalog_name"]).into_iter().map(Relation::schema));
            json!({"schemas": schemas}).to_string()
        }
        "tables" => {
            let offset = query.get("page_token").map_or(0, |token| token.parse::<usize>().unwrap());
            source.tables(&query["catalog_name"], &query["schema_name"], offset)
        }
        _ => "{}".into(),
    }
}
