//! The TPC-H and TPC-DS queries as views, with PostgreSQL and sqlglot as the judges.
//!
//! Discovery also reads `pg_depend`, so these tests call the parser itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tarn_sql::{Dialect, SourceColumn, column_lineage, tables_read};
use tarn_test_support::{RealServer, python};
use tokio_postgres::{Client, NoTls};

/// The share of output columns that must have exactly the sources that sqlglot finds.
const MIN_AGREEMENT_PERCENT: usize = 98;

const DEPENDENCIES: &str = "
    SELECT base.relname::text, a.attname::text FROM pg_rewrite r
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    JOIN pg_class base ON d.refclassid = 'pg_class'::regclass AND base.oid = d.refobjid
    LEFT JOIN pg_attribute a ON a.attrelid = base.oid AND a.attnum = d.refobjsubid
    WHERE r.ev_class = $1::text::regclass AND base.oid <> r.ev_class";

type Names = BTreeSet<String>;
/// Each table's columns, as name and type.
type Tables = BTreeMap<String, Vec<(String, String)>>;

/// What a view needs. Columns are `table.column`.
#[derive(Default)]
struct Needs {
    tables: Names,
    columns: Names,
}

struct Parsed {
    needs: Needs,
    /// The sources of each output column.
    outputs: Vec<Names>,
}

fn table_name(parts: &[String]) -> String {
    let name = parts.join(".");
    name.strip_prefix("public.").unwrap_or(&name).to_owned()
}

fn column_names(sources: &[SourceColumn]) -> Names {
    sources.iter().map(|source| format!("{}.{}", table_name(&source.table), source.column)).collect()
}

fn parse(view: &str, sql: &str, tables: &Tables) -> Parsed {
    let mut columns_of = |table: &[String]| -> Option<Vec<String>> {
        Some(tables.get(&table_name(table))?.iter().map(|(name, _)| name.clone()).collect())
    };
    let read = tables_read(sql, Dialect::Postgres).unwrap_or_else(|error| panic!("{view}: {error}\n{sql}"));
    let lineage = column_lineage(sql, Dialect::Postgres, &mut columns_of)
        .unwrap_or_else(|error| panic!("{view}: {error}\n{sql}"));

    let outputs: Vec<Names> = lineage.outputs.iter().map(|output| column_names(&output.sources)).collect();
    let mut columns = column_names(&lineage.indirect);
    columns.extend(outputs.iter().flatten().cloned());
    Parsed { needs: Needs { tables: read.iter().map(|parts| table_name(parts)).collect(), columns }, outputs }
}

async fn database_with(tables: &Tables) -> Client {
    let url = RealServer::shared("postgres").new_database().await;
    let (database, connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
    tokio::spawn(connection);
    for (table, columns) in tables {
        let columns: Vec<_> = columns.iter().map(|(name, data_type)| format!("{name} {data_type}")).collect();
        database.batch_execute(&format!("CREATE TABLE {table} ({})", columns.join(", "))).await.unwrap();
    }
    database
}

/// Returns the definition as discovery reads it: rewritten, with every table qualified.
async fn create_view(database: &Client, view: &str, sql: &str, width: usize) -> String {
    // Some queries give two outputs the same name, which a view cannot.
    let columns: Vec<_> = (0..width).map(|position| format!("c{position}")).collect();
    let create = format!("SET search_path = public; CREATE VIEW {view} ({}) AS {sql}", columns.join(", "));
    database.batch_execute(&create).await.unwrap_or_else(|error| panic!("{view}: {error:?}"));
    database.batch_execute("SET search_path = ''").await.unwrap();
    database.query_one("SELECT pg_get_viewdef($1::text::regclass)", &[&view]).await.unwrap().get(0)
}

async fn recorded_needs(database: &Client, view: &str) -> Needs {
    let mut needs = Needs::default();
    for row in database.query(DEPENDENCIES, &[&view]).await.unwrap() {
        let (table, column): (String, Option<String>) = (row.get(0), row.get(1));
        needs.columns.extend(column.map(|column| format!("{table}.{column}")));
        needs.tables.insert(table);
    }
    needs
}

async fn check_suite(suite: &str, size: usize) {
    let supplied: Value = serde_json::from_str(&python("tpc_queries.py", &[suite])).unwrap();
    let tables: Tables = serde_json::from_value(supplied["tables"].clone()).unwrap();
    let queries = supplied["queries"].as_array().unwrap();
    assert_eq!(queries.len(), size);
    let database = database_with(&tables).await;

    let (mut agreed, mut outputs) = (0_usize, 0_usize);
    for query in queries {
        let view = format!("public.{}", query["name"].as_str().unwrap());
        let sql = query["sql"].as_str().unwrap();
        let by_sqlglot: Vec<Names> = serde_json::from_value(query["sqlglot"].clone()).unwrap();
        let definition = create_view(&database, &view, sql, by_sqlglot.len()).await;
        let recorded = recorded_needs(&database, &view).await;
        let (written, rewritten) = (parse(&view, sql, &tables), parse(&view, &definition, &tables));

        assert!(!recorded.tables.is_empty(), "{view}");
        assert_eq!(written.needs.tables, recorded.tables, "{view} as written");
        assert_eq!(rewritten.needs.tables, recorded.tables, "{view} as rewritten");
        assert_eq!(rewritten.needs.columns, recorded.columns, "{view} as rewritten");
        // PostgreSQL also counts the columns of an inner `*` that nothing uses.
        let invented: Vec<_> = written.needs.columns.difference(&recorded.columns).collect();
        assert!(invented.is_empty(), "{view} does not use {invented:?}");
        assert_eq!(written.outputs, rewritten.outputs, "{view}");

        assert_eq!(written.outputs.len(), by_sqlglot.len(), "{view}");
        outputs += by_sqlglot.len();
        for (position, (ours, theirs)) in written.outputs.iter().zip(&by_sqlglot).enumerate() {
            if ours == theirs {
                agreed += 1;
            } else {
                println!("{view}.c{position}: Tarn finds {ours:?}, sqlglot {theirs:?}");
            }
        }
    }
    println!("{suite}: {size} views match pg_depend; {agreed} of {outputs} columns agree with sqlglot");
    assert!(agreed * 100 >= outputs * MIN_AGREEMENT_PERCENT, "only {agreed} of {outputs} columns agree");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tpc_h_views_are_traced_as_postgres_and_sqlglot_trace_them() {
    check_suite("tpch", 22).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tpc_ds_views_are_traced_as_postgres_and_sqlglot_trace_them() {
    check_suite("tpcds", 99).await;
}
