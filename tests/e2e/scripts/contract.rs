//! The global `flow`.

use serde_json::{Value, json};
use tarn_test_support::tool;

use super::{fails, python, run_flow};
use crate::{setup, start_with_worker};

const ROWS: &str = r#"
from datetime import date, datetime, timezone
from decimal import Decimal
rows = [
    dict(id=2**62, price=Decimal("12345678901234567890.10"), ratio=float("inf"), name="Größe\n\"x\"",
         raw=b"\0\xff", day=date(2024, 2, 29), at=datetime(2024, 1, 2, 3, 4, 5, 6, timezone.utc),
         local=datetime(2024, 1, 2, 3, 4), parts=[dict(cost=Decimal("0.5")), None], ok=True),
    dict(id=None, price=Decimal("-1"), ratio=0.1, name="", raw=None, day=None, at=None, local=None,
         parts=[], ok=False),
]
"#;

fn after(input: &str, id: &str, code: &str) -> Value {
    json!({"id": id, "inputs": [input], "python": {"code": code}})
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_keep_their_values_and_types_without_any_package() {
    let tarn = start_with_worker().await;
    let same = "got = list(flow.input('made').rows())\nassert got == rows, got\nprint('compared')";
    let nodes = [
        python("made", &format!("{ROWS}flow.output(rows)")),
        after("made", "same", &format!("{ROWS}{same}")),
        after("made", "none", "flow.output(row for row in flow.input().rows() if False)"),
        after("none", "empty", "assert len(flow.input().columns) == 10 and not list(flow.input().rows())"),
        after("made", "few", "flow.output({'name': r['name'], 'n': len(r['parts'])} for r in flow.input())"),
        json!({"id": "out", "inputs": ["few"], "write": {"table": "counts", "mode": "overwrite"}}),
    ];
    let run = run_flow(&tarn, "typed", &nodes, 0).await;
    let node =
        |id: &str| run["flow"]["nodes"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone();
    assert_eq!(node("same")["log"], "compared\n");
    assert_eq!((&node("made")["row_count"], &node("none")["row_count"]), (&json!("2"), &json!("0")));
    let rows = tarn.cli(&["sql", "SELECT * FROM counts ORDER BY n", "-o", "json"]).await.exits(0).json();
    assert_eq!(rows, json!([{"name": "", "n": 0}, {"name": "Größe\n\"x\"", "n": 2}]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_failure_names_its_line_and_keeps_what_was_printed() {
    let tarn = start_with_worker().await;
    let log =
        fails(&tarn, "raises", python("p", "print('before')\r\n1 / 0\r\n"), "line 2: ZeroDivisionError")
            .await;
    assert!(log.starts_with("before\nTraceback") && log.contains("1 / 0"), "{log}");
    for (name, code, error) in [
        ("syntax", "x = 1\ndef f(:", "line 2: SyntaxError"),
        ("import", "import not_installed", "under `packages`"),
        ("exits", "import os; os._exit(7)", "status 7"),
        ("mixed", "flow.output([{'a': 1}, {'a': 'x'}])", "row 2: column 'a' has both integer and text"),
        ("lossy", "flow.output([{'a': 2**60 + 1}, {'a': 0.5}])", "integers too long"),
        ("shapeless", "flow.output([])", "pass columns="),
        ("unwired", "flow.input()", "the node has no inputs"),
    ] {
        fails(&tarn, name, python("p", code), error).await;
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn frames_pass_through_the_operators_python() {
    let tarn = setup().await.with_worker().start(&["--python", tool("python").to_str().unwrap()]).await;
    let filter = "import pyarrow.compute as c\nt = flow.input().arrow().filter(c.field('n') > 1)\n\
        flow.output(t)\nflow.publish('frame', t)";
    let check = "assert list(flow.input()) == flow.load('frame').to_pylist() == [{'n': 2}]";
    let nodes = [
        python("made", "flow.output([{'n': 1}, {'n': 2}])"),
        after("made", "filtered", filter),
        after("filtered", "checked", check),
    ];
    run_flow(&tarn, "frames", &nodes, 0).await;
    assert_eq!(tarn.json("artifact get frame").await["latest_version"]["format"], "arrow.parquet");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_missing_python_is_named() {
    let setup = setup().await.with_worker();
    let tarn = setup.start(&["--python", setup.files().join("absent").to_str().unwrap()]).await;
    fails(&tarn, "any", python("p", "pass"), "name it with --python").await;
}
