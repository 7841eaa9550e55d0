//! JSON Lines and Parquet.

use std::fs;

use serde_json::json;

use super::{content, query, register};
use crate::start_with_worker;

const EVENTS: &str = concat!(
    "\u{feff}",
    r#"{"id": 1, "zip": "123", "at": "2024-01-31T10:00:00Z", "tags": ["a"], "who": {"age": 3}, "any": [1]}"#,
    "\r\n  \r\n",
    r#"{"who": {"name": "Zo\u00eb"}, "id": 2, "big": 123456789012345678901234, "tags": [], "any": {"b": 2}}"#,
    "\n",
    r#"{"id": 3, "at": "2024-01-31T15:30:00+05:30", "score": 0.5, "tags": null, "who": null}"#,
);

#[tokio::test]
#[ignore = "needs the worker"]
async fn json_lines_keep_their_structure_and_survive_parquet() {
    let tarn = start_with_worker().await;
    register(&tarn, "events.jsonl", EVENTS, &[]).await.exits(0).saying("column \"any\" mixes");
    let events = content(&tarn, "events").await;
    assert_eq!(
        events.columns.join(" "),
        "id:LONG zip:STRING at:TIMESTAMP_TZ tags:LIST who:STRUCT any:STRING big:STRING score:DOUBLE"
    );
    assert_eq!(events.rows[0][2], events.rows[2][2]);
    assert_eq!(events.rows[1][5], r#"{"b": 2}"#);
    assert_eq!(events.rows[1][6], "123456789012345678901234");
    let nested = query(&tarn, "SELECT who['name'] AS name, tags FROM events WHERE id = 2").await;
    assert_eq!(nested, json!([{"name": "Zoë", "tags": []}]));

    tarn.cli(&["sql", "SELECT * FROM events", "--format", "parquet", "--out", "copy.parquet"]).await.exits(0);
    tarn.run("table register copy.parquet").await.exits(0);
    assert_eq!(content(&tarn, "copy").await, events);

    let whole = fs::read(tarn.setup.files().join("copy.parquet")).unwrap();
    register(&tarn, "cut.parquet", &whole[..whole.len() / 2], &[]).await.exits(2).saying("cut off");
    tarn.run("table register copy.parquet other --no-header")
        .await
        .exits(2)
        .saying("does not apply to Parquet");

    let cases = [
        ("\n", "the file is empty"),
        ("[\n{\"a\": 1}\n]\n", "line 1 starts an array"),
        ("{\n  \"a\": 1\n}\n", "jq -c ."),
        ("{\"a\": 1}\n{\"a\": 2,}\n", "line 2 is not JSON"),
        ("{\"a\": 1}\n7\n", "line 2 is not an object"),
        ("{\"a\": 1, \"a\": 2}\n", "line 1 has the key \"a\" twice"),
    ];
    for (text, cause) in cases {
        register(&tarn, "bad.jsonl", text, &[]).await.exits(2).saying(cause);
    }
    assert_eq!(tarn.json("table list").await.as_array().unwrap().len(), 2);
}
