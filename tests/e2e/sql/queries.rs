//! What a query can say, and what it cannot.

use std::fs;

use serde_json::json;

use super::{ORDERS, csv, rows, sql, write};
use crate::{start, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn names_match_in_any_case_and_results_keep_the_tables_spelling() {
    let tarn = start_with_worker().await;
    write(&tarn, "Orders", ORDERS).await;
    write(&tarn, "regions", "region,Full Name\neu,Europe\nus,America\n").await;
    for (query, expected) in [
        ("SELECT id, AMOUNT FROM orders WHERE REGION = 'us'", "Id,Amount\n2,5\n"),
        ("SELECT ORDERS.id FROM general.DEFAULT.orders ORDER BY ID DESC LIMIT 1", "Id\n3\n"),
        ("SELECT sum(amount) AS amount FROM default.orders", "amount\n22\n"),
        ("WITH T AS (SELECT max(id) AS ID FROM orders) SELECT * FROM t", "ID\n3\n"),
        (
            r#"SELECT r.REGION, "full name", sum(amount) AS Total FROM orders JOIN regions R USING (region)
               GROUP BY 1, 2 ORDER BY total"#,
            "region,Full Name,Total\nus,America,5\neu,Europe,17\n",
        ),
        ("SELECT a.id, b.id FROM orders a JOIN ORDERS b ON a.id + 2 = b.id", "Id,Id_2\n1,3\n"),
        (
            "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 2) SELECT * FROM r",
            "n\n1\n2\n",
        ),
        ("-- Only a comment comes first.\nSELECT count(*) AS n FROM RANGE(2 + 3);", "n\n5\n"),
    ] {
        assert_eq!(csv(&tarn, query).await, expected, "{query}");
    }
    sql(&tarn, "SELECT amont FROM orders", &[]).await.exits(2).saying("Amount");

    write(&tarn, "orders", "Id,Note\n9,new\n").await;
    let both = "SELECT count(*) AS n, max(orders.id) AS was, max(latest.note) AS note
                FROM orders VERSION AS OF 0, orders AS latest";
    assert_eq!(rows(&tarn, both).await, json!([{"n": 3, "was": 3, "note": "new"}]));
    let missing =
        sql(&tarn, "SELECT * FROM orders VERSION AS OF 7", &[]).await.saying("General.default.Orders");
    assert_ne!(missing.status, 0);

    fs::write(tarn.setup.files().join("q.sql"), "\u{feff}SELECT note\r\nFROM orders;\r\n\r\n").unwrap();
    assert_eq!(tarn.json("sql --file q.sql").await, json!([{"Note": "new"}]));
    tarn.run("schema create General.other").await.exits(0);
    write(&tarn, "other.orders", "n\n4\n").await;
    assert_eq!(
        sql(&tarn, "SELECT * FROM orders", &["--schema", "other", "--format", "csv"]).await.stdout,
        "n\n4\n"
    );
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_query_neither_reads_a_file_nor_tells_where_one_is() {
    let tarn = start_with_worker().await;
    write(&tarn, "orders", ORDERS).await;
    let file = tarn.setup.files().join("rows.csv").display().to_string();
    for (query, status, cause) in [
        (format!("SELECT * FROM '{file}'"), 1, "does not exist"),
        (format!("SELECT * FROM \"file://{file}\""), 1, "does not exist"),
        (format!("SELECT * FROM read_csv('{file}')"), 2, "no table function"),
        ("SELECT * FROM orders WHERE region = \"north\"".into(), 2, "single quotes"),
        ("SELECT input_file_name() FROM orders".into(), 2, "input_file_name"),
        ("SELECT * FROM information_schema.df_settings".into(), 1, "does not exist"),
        ("SELECT * FROM orders TABLESAMPLE (10 PERCENT)".into(), 2, "TABLESAMPLE"),
    ] {
        sql(&tarn, &query, &[]).await.exits(status).saying(cause);
    }
    let plan = csv(&tarn, "EXPLAIN SELECT sum(amount) FROM orders WHERE id > 1").await;
    assert!(plan.contains("Aggregate") && !plan.contains(".parquet") && !plan.contains("orders_"), "{plan}");
}

#[tokio::test]
async fn what_is_not_one_query_is_refused_before_a_worker_is_needed() {
    let tarn = start().await;
    for query in [
        "DROP TABLE orders",
        "INSERT INTO orders VALUES (1)",
        "SELECT 1 AS n INTO copied",
        "CREATE VIEW v AS SELECT 1",
        "SET datafusion.execution.batch_size = 1",
        "EXPLAIN ANALYZE SELECT 1",
    ] {
        sql(&tarn, query, &[]).await.exits(2).saying("read-only");
    }
    sql(&tarn, "SHOW TABLES", &[]).await.exits(2).saying("tarn table list");
    sql(&tarn, "describe orders", &[]).await.exits(2).saying("tarn table get");
    sql(&tarn, "SELECT 1; SELECT 2", &[]).await.exits(2).saying("one query at a time");
    sql(&tarn, "COPY (SELECT 1) TO 'out.csv'", &[]).await.exits(2);
    sql(&tarn, "SELECT 1\nFROM t WHERE )", &[]).await.exits(2).saying("Line: 2");
    sql(&tarn, " ", &[]).await.exits(2).saying("required");
    sql(&tarn, "SELECT * FROM nothing", &[]).await.exits(1).saying("General.default.nothing");
    sql(&tarn, "SELECT 1", &[]).await.exits(1).saying("tarn-worker");
}
