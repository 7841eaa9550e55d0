//! The ways that rows come out.

use std::fs;

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::{QueryRequest, QueryResponse, ResultFormat};

use super::{csv, rows, sql};
use crate::start_with_worker;

const AWKWARD: &str = "SELECT 'a,\"b\"' AS t, CAST(NULL AS INT) AS n, DATE '2026-01-31' AS d, [1, 2] AS l";
const NO_ROWS: &str = "SELECT 1 AS a, 2 AS b WHERE false";

#[tokio::test]
#[ignore = "needs the worker"]
async fn every_format_holds_the_same_rows() {
    let tarn = start_with_worker().await;
    let expected = json!([{"t": "a,\"b\"", "n": null, "d": "2026-01-31", "l": [1, 2]}]);
    assert_eq!(rows(&tarn, AWKWARD).await, expected);
    assert_eq!(sql(&tarn, AWKWARD, &["--format", "jsonl"]).await.exits(0).json(), expected[0]);
    assert_eq!(csv(&tarn, AWKWARD).await, "t,n,d,l\n\"a,\"\"b\"\"\",,2026-01-31,\"[1, 2]\"\n");
    assert_eq!(sql(&tarn, "SELECT 1 AS a", &["-o", "yaml"]).await.exits(0).stdout.trim(), "- a: 1");
    let written = sql(&tarn, AWKWARD, &["--out", "rows.parquet", "-o", "json"]).await.exits(0).json();
    assert_eq!(written["row_count"], 1);
    tarn.run("table register rows.parquet copied").await.exits(0);
    assert_eq!(rows(&tarn, "SELECT * FROM copied").await, expected);

    assert_eq!((rows(&tarn, NO_ROWS).await, csv(&tarn, NO_ROWS).await), (json!([]), "a,b\n".into()));
    let long = "SELECT CAST('12345678901234567890.12' AS DECIMAL(22, 2)) AS d";
    assert!(sql(&tarn, long, &["-o", "json"]).await.stdout.contains("12345678901234567890.12"));

    let table = sql(&tarn, "SELECT chr(27) || '[2J' AS \"\u{1b}\", NULL AS n", &[]).await.exits(0).stdout;
    assert!(table.contains("NULL") && table.contains("[2J") && !table.contains('\u{1b}'), "{table:?}");
    let formula = "SELECT '=A1' AS a, '+49 30 1' AS b, -1 AS c";
    let escaped = sql(&tarn, formula, &["--format", "csv"]).await.exits(0).saying("--verbatim");
    assert_eq!(escaped.stdout, "a,b,c\n'=A1,+49 30 1,-1\n");
    assert_eq!(
        sql(&tarn, formula, &["--format", "csv", "--verbatim"]).await.stdout,
        "a,b,c\n=A1,+49 30 1,-1\n"
    );

    let kept = tarn.setup.files().join("kept.csv");
    fs::write(&kept, "as it was").unwrap();
    sql(&tarn, "SELECT 1 / (20000 - value) FROM range(30000)", &["--out", "kept.csv"]).await.exits(2);
    assert_eq!(fs::read_to_string(&kept).unwrap(), "as it was");
    sql(&tarn, "SELECT 1", &["--out", "kept.xlsx"]).await.exits(2).saying("--format");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_result_streams_as_columns_then_whole_lines_then_a_summary() {
    let tarn = start_with_worker().await;
    let ask = async |sql: &str, format: ResultFormat| -> Vec<QueryResponse> {
        let request = QueryRequest { sql: sql.into(), format: format.into(), ..QueryRequest::default() };
        tarn.client().query(request).try_collect().await.unwrap()
    };
    let wide = "SELECT value, repeat('x', 1000) AS filler FROM range(5000)";
    let replies = ask(wide, ResultFormat::JsonLines).await;
    let [first, middle @ .., last] = replies.as_slice() else { panic!("{replies:?}") };
    assert_eq!((first.columns.len(), last.summary.unwrap().row_count), (2, 5000));
    let mut lines = 0;
    for reply in middle {
        assert!(reply.data.len() <= 1 << 20);
        for line in str::from_utf8(&reply.data).unwrap().lines() {
            assert!(serde_json::from_str::<Value>(line).unwrap()["value"].is_number());
            lines += 1;
        }
    }
    assert_eq!(lines, 5000);

    let replies = ask("SELECT 'needle' AS t", ResultFormat::Arrow).await;
    let bytes: Vec<u8> = replies.into_iter().flat_map(|reply| reply.data).collect();
    assert!(bytes.starts_with(&[0xff; 4]) && bytes.ends_with(&[0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0]));
    assert!(bytes.windows(6).any(|window| window == b"needle"));
}
