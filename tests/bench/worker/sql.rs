//! TPC-H's first and third queries through Tarn, and on DataFusion alone.

use deltalake::{
    arrow::json::ArrayWriter,
    datafusion::{dataframe::DataFrameWriteOptions, prelude::SessionContext},
    delta_datafusion::create_session,
};
use serde_json::Value;
use url::Url;

use crate::{
    measure::{at_most, medians, seconds, show},
    server::Server,
};

/// As many rows as at scale factor 1, with the columns that the queries read.
const TABLES: [(&str, &str); 3] = [
    (
        "customer",
        "SELECT value AS c_custkey,
                ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY'][value * 7919 % 5 + 1] AS c_mktsegment
         FROM generate_series(1, 150000)",
    ),
    (
        "orders",
        "SELECT value AS o_orderkey, value * 104729 % 150000 + 1 AS o_custkey,
                CAST(CAST(8035 + value * 7919 % 2406 AS INT) AS DATE) AS o_orderdate, value % 2 AS o_shippriority
         FROM generate_series(1, 1500000)",
    ),
    (
        "lineitem",
        "SELECT value / 4 + 1 AS l_orderkey,
                CAST(value * 31 % 50 + 1 AS DECIMAL(15, 2)) AS l_quantity,
                CAST((value * 104729 % 9999991) / 100.0 AS DECIMAL(15, 2)) AS l_extendedprice,
                CAST((value * 17 % 11) / 100.0 AS DECIMAL(15, 2)) AS l_discount,
                CAST((value * 13 % 9) / 100.0 AS DECIMAL(15, 2)) AS l_tax,
                ['A', 'N', 'R'][value * 7 % 3 + 1] AS l_returnflag, ['F', 'O'][value / 7 % 2 + 1] AS l_linestatus,
                CAST(CAST(8036 + (value / 4 + 1) * 7919 % 2406 + value * 37 % 121 AS INT) AS DATE) AS l_shipdate
         FROM generate_series(0, 5999999)",
    ),
];

const QUERIES: [(&str, &str); 2] = [
    (
        "aggregate",
        "SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS price,
                sum(l_extendedprice * (1 - l_discount)) AS discounted,
                sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged,
                avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price,
                avg(l_discount) AS mean_discount, count(*) AS line_count
         FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'
         GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus",
    ),
    (
        "join",
        "SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
         FROM customer, orders, lineitem
         WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
           AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
         GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, l_orderkey LIMIT 10",
    ),
];

async fn register(server: &Server, name: &str, rows: &str) -> Url {
    let file = server.file(&format!("{name}.parquet")).to_str().unwrap().to_owned();
    let rows = SessionContext::new().sql(rows).await.unwrap();
    rows.write_parquet(&file, DataFrameWriteOptions::new(), None).await.unwrap();
    server.json(&["table", "register", &file]);
    server.json(&["table", "get", name])["asset"]["storage_location"].as_str().unwrap().parse().unwrap()
}

/// Like Tarn, it opens the tables that the query names anew, so that it reads their newest versions.
async fn query_directly(tables: &[(&str, Url)], query: &str) -> Value {
    let context = create_session().into_inner();
    for (name, url) in tables.iter().filter(|(name, _)| query.contains(name)) {
        let table = deltalake::open_table(url.clone()).await.unwrap();
        table.update_datafusion_session(&context.state()).unwrap();
        context.register_table(*name, table.table_provider().await.unwrap()).unwrap();
    }
    let batches = context.sql(query).await.unwrap().collect().await.unwrap();
    let mut json = ArrayWriter::new(Vec::new());
    json.write_batches(&batches.iter().collect::<Vec<_>>()).unwrap();
    json.finish().unwrap();
    serde_json::from_slice(&json.into_inner()).unwrap()
}

pub async fn run() {
    let (server, mut tables) = (Server::start(), Vec::new());
    for (name, rows) in TABLES {
        tables.push((name, register(&server, name, rows).await));
    }
    for (name, query) in QUERIES {
        let expected = query_directly(&tables, query).await;
        assert!(expected.as_array().unwrap().len() > 1, "{expected}");
        let [directly, through_tarn] = medians(11, async || {
            [
                seconds(async { assert_eq!(query_directly(&tables, query).await, expected) }).await,
                seconds(async { assert_eq!(server.json(&["sql", query]), expected) }).await,
            ]
        })
        .await;
        println!("\nThe {name}, over six million rows");
        show("on DataFusion directly", directly * 1e3, "ms");
        show("through `tarn sql`", through_tarn * 1e3, "ms");
        at_most("  as a ratio", through_tarn / directly, "x", 1.2);
    }
}
