//! Renames and rebuilds where tables and columns have real native ids.

use serde_json::{Value, json};
use tarn_test_support::{RealServer, Tarn, run_sql};

use super::{NOTHING, counts, edges, label, label_of};
use crate::{
    contract::servers::{ingestion, source, uri_of},
    start,
};

/// A server that has discovered `people(id, mail)` and `letters(address)`, and what people added.
struct Curated {
    tarn: Tarn,
    file: String,
    schema: String,
}

impl Curated {
    async fn discover(source: Value, schema: &str) -> Self {
        let (tarn, file) = (start().await, ingestion(&[source]));
        tarn.ingest(&file, 0).await;
        label(&tarn, &format!("{schema}.people")).await;
        tarn.json(&format!("annotation set {schema}.people private --column mail")).await;
        tarn.json(&format!("edge add {schema}.people {schema}.letters --column mail=address")).await;
        tarn.json("tag create pii").await;
        tarn.json(&format!("tag attach pii {schema}.people --column mail")).await;
        Self { tarn, file, schema: schema.into() }
    }

    async fn rerun(&self) -> Value {
        self.tarn.ingest(&self.file, 0).await
    }

    /// What people added to `people` and `mail` must now be on this table and column.
    async fn assert_is_on(&self, table: &str, column: &str) {
        let Self { tarn, schema, .. } = self;
        let annotations = tarn.json(&format!("annotation get {table}")).await;
        assert_eq!(annotations["description"], format!("{schema}.people"));
        assert_eq!(annotations["column_descriptions"], json!({column: "private"}));
        let tagged = tarn.json("tag objects pii").await;
        let spot = json!([tagged[0]["object"]["full_name"], tagged[0]["column"], tagged[1]]);
        assert_eq!(spot, json!([table, column, null]));
        let letters = format!("{schema}.letters");
        assert_eq!(edges(tarn, &letters).await, [format!("{table} -> {letters}")]);
        let lineage = tarn.json(&format!("lineage {letters}")).await;
        assert_eq!(lineage["edges"][0]["columns"][0]["from"], column);
    }

    async fn assert_follows_the_renames(&self) {
        assert_eq!(counts(&self.rerun().await, ["renamed", "added", "replaced", "removed"]), [1, 1, 0, 0]);
        self.assert_is_on(&format!("{}.persons", self.schema), "email").await;
        let people = format!("{}.people", self.schema);
        assert_eq!(label_of(&self.tarn, &people).await, "");
        assert_eq!(
            self.tarn.json(&format!("annotation get {people}")).await["column_descriptions"],
            json!({})
        );
        assert_eq!(edges(&self.tarn, &people).await, NOTHING);
    }

    async fn assert_survives_the_rebuild(&self) {
        assert_eq!(counts(&self.rerun().await, ["renamed", "added", "replaced", "removed"]), [0, 0, 1, 0]);
        self.assert_is_on(&format!("{}.people", self.schema), "mail").await;
    }
}

/// Makes the changes after the first run.
async fn postgres_after(changes: &str) -> Curated {
    let url = RealServer::shared("postgres").new_database().await;
    let tables = "CREATE SCHEMA hr; CREATE TABLE hr.people (id int, mail text); CREATE TABLE hr.letters (address text)";
    run_sql(&url, tables).await;
    let curated = Curated::discover(json!({"postgres": {"catalog": "db", "url": url}}), "db.hr").await;
    run_sql(&url, &format!("SET search_path = hr; {changes}")).await;
    curated
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres_renames_are_followed_and_the_new_people_inherits_nothing() {
    let changes = "ALTER TABLE people RENAME mail TO email; ALTER TABLE people RENAME TO persons;
        CREATE TABLE people (id int, mail text)";
    postgres_after(changes).await.assert_follows_the_renames().await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_postgres_table_that_is_rebuilt_matches_its_columns_by_name_and_not_by_number() {
    let changes = "CREATE TABLE people__dbt_tmp (mail text, id int);
        ALTER TABLE people RENAME TO people__dbt_backup; ALTER TABLE people__dbt_tmp RENAME TO people;
        DROP TABLE people__dbt_backup";
    postgres_after(changes).await.assert_survives_the_rebuild().await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_postgres_table_is_followed_to_another_schema_while_its_columns_swap_names() {
    let changes = "ALTER TABLE people RENAME mail TO aside; ALTER TABLE people RENAME id TO mail;
        ALTER TABLE people RENAME aside TO id; ALTER TABLE people SET SCHEMA public";
    let curated = postgres_after(changes).await;
    assert_eq!(counts(&curated.rerun().await, ["renamed", "added", "removed"]), [1, 0, 0]);
    curated.assert_is_on("db.public.people", "id").await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_new_postgres_column_under_a_renamed_ones_name_inherits_nothing() {
    let curated =
        postgres_after("ALTER TABLE people RENAME mail TO email; ALTER TABLE people ADD mail text").await;
    curated.rerun().await;
    curated.assert_is_on("db.hr.people", "email").await;
}

async fn create(editor: &Tarn, table: &str, columns: &[&str]) {
    let mut arguments = vec!["asset", "create", table];
    arguments.extend(columns.iter().flat_map(|column| ["--column", *column]));
    editor.cli(&arguments).await.exits(0);
}

/// The second server is for making changes, so that the first has only its runs to learn of them by.
async fn iceberg(namespace: &str) -> (Curated, Tarn) {
    let (editor, settings, schema) = (start().await, uri_of("iceberg", "uri"), format!("lake.{namespace}"));
    let catalog = json!({"provider": "iceberg", "properties": settings});
    let request = json!({"parent": "metalakes/default", "catalog_id": "lake", "catalog": catalog});
    editor.call("CatalogService/CreateCatalog", request).await.unwrap();
    editor.json(&format!("schema create {schema}")).await;
    create(&editor, &format!("{schema}.people"), &["id int", "mail string"]).await;
    create(&editor, &format!("{schema}.letters"), &["address string"]).await;

    // Other tests have namespaces on the same server.
    let pattern = format!(r"^lake\.{namespace}\.");
    let keys = json!({"catalog": "lake", "filter": {"include": [pattern]}});
    (Curated::discover(source("iceberg", &settings, keys), &schema).await, editor)
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn iceberg_renames_are_followed_and_the_new_people_inherits_nothing() {
    let (curated, editor) = iceberg("trust_rename").await;
    let people = "lake.trust_rename.people";
    editor.cli(&["asset", "alter", people, "--rename-column", "mail email"]).await.exits(0);
    editor.cli(&["asset", "alter", people, "--rename", "persons"]).await.exits(0);
    create(&editor, people, &["id int", "mail string"]).await;
    curated.assert_follows_the_renames().await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn an_iceberg_table_that_is_rebuilt_matches_its_columns_by_name_and_not_by_field_id() {
    let (curated, editor) = iceberg("trust_rebuild").await;
    let people = "lake.trust_rebuild.people";
    editor.cli(&["asset", "delete", people]).await.exits(0);
    create(&editor, people, &["mail string", "id int"]).await;
    curated.assert_survives_the_rebuild().await;
}
