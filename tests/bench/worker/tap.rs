//! A tap of five million records, beside its script alone.

use std::{fs, process::Command};

use crate::{
    measure::{at_most, medians, seconds, show},
    server::Server,
};

const RECORDS: u64 = 5_000_000;
const TURNS: usize = 3;
const FIELDS: [&str; 5] = ["id:bigint", "name:string", "region:string", "amount:double", "paid:boolean"];

/// It does next to nothing for each record, so it is the hardest to keep up with.
const MAKING: &str = r#"
def fetch():
    for i in range(RECORDS):
        yield {"id": i, "name": f"customer {i}", "region": "nsew"[i % 4], "amount": i * 0.25, "paid": i % 3 == 0}
"#;

/// As a script that pages through an API does, without the waiting.
const PARSING: &str = r#"
import json

def fetch():
    line = '{"id": %d, "name": "customer %d", "region": "%s", "amount": %d.25, "paid": true}'
    for start in range(0, RECORDS, 1000):
        page = ",".join(line % (i, i, "nsew"[i % 4], i) for i in range(start, start + 1000))
        yield from json.loads(f"[{page}]")
"#;

async fn compare(title: &str, script: &str, has_fields: bool) {
    let server = Server::start();
    let script = script.replace("RECORDS", &RECORDS.to_string());
    fs::write(server.file("tap.py"), &script).unwrap();
    fs::write(server.file("alone.py"), format!("{script}\nfor record in fetch():\n    pass\n")).unwrap();
    let mut create = vec!["pipeline", "create", "orders", "--mode", "truncate", "--rule", "amount >= 0"];
    create.extend(FIELDS.into_iter().filter(|_| has_fields).flat_map(|field| ["--field", field]));
    server.json(&create);
    server.json(&["tap", "create", "orders", "--script", "tap.py", "--pipeline", "orders"]);
    server.json(&["tap", "test", "orders"]);
    server.json(&["tap", "enable", "orders"]);

    let [alone, landing] = medians(TURNS, async || {
        let mut python = Command::new("python3");
        python.arg(server.file("alone.py"));
        let alone = seconds(async { assert!(python.status().unwrap().success()) }).await;
        [alone, seconds(async { _ = server.json(&["tap", "run", "orders"]) }).await]
    })
    .await;
    let peak = server.worker_peak_megabytes();
    assert_eq!(server.count_rows("orders"), RECORDS);

    println!("\nA tap of {RECORDS} records: {title}");
    show("the script alone, keeping nothing", RECORDS as f64 / alone, "rows/s");
    show("fetching, checking and landing them", RECORDS as f64 / landing, "rows/s");
    at_most("  the time, as a ratio", landing / alone, "x", 1.5);
    at_most("the worker's peak RSS", peak, "MB", 600.0);
}

pub async fn run() {
    compare("parsed from pages of JSON, with declared fields", PARSING, true).await;
    compare("parsed from pages of JSON, without fields", PARSING, false).await;
    compare("made up on the spot, with declared fields", MAKING, true).await;
    compare("made up on the spot, without fields", MAKING, false).await;
}
