//! Archives that are sound as zip files, and hold anything.

use std::io::{Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{DEFAULT, Server};

const RESTORE: &str = "ArchiveService/RestoreLabel";
const FIELDS: [&str; 12] = [
    "/label",
    "/items",
    "/items/0/kind",
    "/items/0/name",
    "/items/0/file",
    "/items/0/cursor",
    "/items/0/schedule",
    "/items/0/schedule/cron",
    "/items/0/definition",
    "/items/0/definition/pipeline",
    "/items/1/name",
    "/items/1/definition/fields/0/type",
];

fn manifest() -> Value {
    let tap = json!({
        "kind": "tap", "name": "orders", "file": "orders.py", "cursor": "{}",
        "schedule": {"cron": "0 2 * * *"}, "definition": {"pipeline": "orders"},
    });
    let fields = json!([{"name": "id", "type": "bigint"}]);
    let pipeline = json!({"kind": "pipeline", "name": "orders", "definition": {"fields": fields}});
    json!({"format": "tarn-label", "version": 1, "label": "sales", "items": [tap, pipeline]})
}

fn dry_run(manifest: &Value) -> Value {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in [("manifest.json", manifest.to_string()), ("orders.py", "def fetch(): ...".into())] {
        writer.start_file(path, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    let archive = BASE64_STANDARD.encode(writer.finish().unwrap().into_inner());
    json!({"parent": DEFAULT, "archive": archive, "validate_only": true})
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "(a|flow|tap|orders\\.py|\\.\\.|/|\\\\|\\.|`| |\\x00|\\{|.){0,4}".prop_map(Value::String);
    let others =
        vec![json!(null), json!(true), json!(-1), json!(1e300), json!([]), json!([{}]), json!({"a": {}})];
    prop_oneof![3 => text, 1 => select(others)]
}

#[test]
fn a_manifest_with_any_field_changed_is_read_or_refused_as_invalid() {
    let server = Server::start();
    server.call(RESTORE, dry_run(&manifest())).unwrap();
    proptest!(ProptestConfig::with_cases(128), |(field in select(FIELDS.to_vec()), value in any_json())| {
        let mut changed = manifest();
        *changed.pointer_mut(field).unwrap() = value;
        server.answer(RESTORE, dry_run(&changed));
    });
    assert_eq!(server.call("TapService/ListTaps", json!({"parent": DEFAULT})).unwrap()["taps"], json!([]));
}
