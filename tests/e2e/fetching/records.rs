//! The shapes that `fetch()` may give, and their types.

use serde_json::json;

use super::{enable, fails, rows, sample, save, test, text};
use crate::{setup, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn every_shape_gives_the_same_records() {
    let tarn = start_with_worker().await;
    for (name, body) in [
        ("dicts", "return [{'userId': 1, 'Full Name': 'a'}, {'user_id': 2}]"),
        ("pages", "yield [{'userId': 1, 'Full Name': 'a'}]; yield []; yield {'userId': 2}"),
        ("rows", "return [['userId', 'Full Name'], [1, 'a'], (2, float('nan'))]"),
        ("lines", r#"return '\ufeff{"userId": 1, "fullName": "a"}\r\n{"userId": 2}\r\n'"#),
        (
            "reused",
            "r = {'userId': 1, 'Full Name': 'a'}; yield r; r.clear(); r['userId'] = 2; yield r; r.clear()",
        ),
    ] {
        let script =
            format!("\u{feff}def fetch():\r\n    {body}\r\nif __name__ == '__main__':\r\n    1 / 0\r\n");
        save(&tarn, name, &script, "").await;
        let expected = json!([{"user_id": 1, "full_name": "a"}, {"user_id": 2, "full_name": null}]);
        assert_eq!(sample(&tarn, name).await, expected, "{name}");
    }
    save(&tarn, "xml", "def fetch(): return '<a/>'", "").await;
    assert_eq!(sample(&tarn, "xml").await, json!([{"text": "<a/>"}]));
}

const ENDLESS: &str = r#"
import itertools, os, subprocess
def fetch():
    try:
        for n in itertools.count():
            print('{"n": -1}')
            os.write(1, b"\0\0\0\5R")
            yield {"n": n}
    finally:
        subprocess.run(["echo", "closed at", os.environ["TARN_TAP_TEST_LIMIT"]])
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_test_stops_a_generator_and_prints_go_to_the_log() {
    let tarn = start_with_worker().await;
    save(&tarn, "endless", ENDLESS, "").await;
    let test = test(&tarn, "endless").await;
    let expected: Vec<String> = (0..20).map(|n| format!(r#"{{"n":{n}}}"#)).collect();
    assert_eq!((&test["records"], &test["columns"]), (&json!(expected), &json!(["n"])), "{test}");
    assert!(text(&test["log"]).ends_with("closed at 20\n"), "{test}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_script_that_is_wrong_is_told_why() {
    let tarn = start_with_worker().await;
    for (name, script, words) in [
        ("lacking", "def fetched(): pass", "must define fetch()"),
        ("none", "def fetch(): pass", "returned None"),
        ("raises", "def fetch():\n    yield {'a': 1}\n    1 / 0", "line 3: ZeroDivisionError"),
        ("exits", "def fetch():\n    yield {'a': 1}\n    raise SystemExit", "before fetch() had ended"),
        ("scalar", "def fetch(): return [{'a': 1}, 7]", "record 2 is a int"),
        ("ragged", "def fetch(): return [['a', 'b'], [1]]", "record 1 has 1 values, and the header 2"),
        ("twice", "def fetch(): return [{'a b': 1, 'A_B': 2}]", "two keys for the column \"a_b\""),
        ("cut", "def fetch(): return '[{\"a\": 1}'", "starts as JSON"),
        ("cycle", "def fetch(): r = {}; r['r'] = r; return [r]", "nested more than 64"),
    ] {
        save(&tarn, name, script, "").await;
        fails(&tarn, name, words).await;
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_test_has_a_time_limit() {
    let tarn = setup().await.with_worker().start(&["--tap-test-seconds", "1"]).await;
    save(&tarn, "stuck", "import threading\ndef fetch(): threading.Event().wait()", "").await;
    fails(&tarn, "stuck", "time limit of 1 s").await;
}

/// What only the last record has comes several batches after the first.
const LATE: &str = r#"
from datetime import date, datetime, timezone
from decimal import Decimal
def fetch():
    for n in range(20_000):
        yield {"n": n, "size": n, "code": n}
    yield {"n": 2**62, "size": 0.5, "code": "007", "day": date(2024, 2, 29), "price": Decimal("1.10"),
           "moment": datetime(2024, 1, 2, 3, tzinfo=timezone.utc), "tags": ["é", {"k": None}], "huge": 2**200}
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_late_key_or_type_is_not_lost() {
    let tarn = start_with_worker().await;
    tarn.run("pipeline create loose").await.exits(0);
    save(&tarn, "loose", LATE, "--pipeline loose").await;
    enable(&tarn, "loose").await;
    tarn.run("tap run loose").await.exits(0);
    let last = "SELECT n, size, code, tags, length(huge) AS digits, CAST(price + 1 AS VARCHAR) AS price, \
        day + INTERVAL '1 day' AS next_day, date_part('hour', moment) AS hours FROM loose WHERE code = '007'";
    let expected = json!([{"n": 1_i64 << 62, "size": 0.5, "code": "007", "tags": r#"["é",{"k":null}]"#,
        "digits": 61, "price": "2.10", "next_day": "2024-03-01", "hours": 3}]);
    assert_eq!(rows(&tarn, last).await, expected);
    assert_eq!(rows(&tarn, "SELECT size FROM loose WHERE code = '19999'").await, json!([{"size": 19999.0}]));

    tarn.run("pipeline create typed --field n:bigint --field size:int").await.exits(0);
    save(&tarn, "typed", LATE, "--pipeline typed").await;
    enable(&tarn, "typed").await;
    let run = tarn.run("tap run typed -o json").await.json();
    assert!(text(&run["tap"]["log"]).contains("left out, as no fields of the pipeline: \"code\""), "{run}");
    let landed = rows(&tarn, "SELECT count(*) AS landed, max(size) AS most FROM typed").await;
    assert_eq!(landed, json!([{"landed": 20_000, "most": 19_999}]));
}
