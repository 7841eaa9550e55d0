//! What is refused whole, and what only looks different.

use std::io::Cursor;

use serde_json::json;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{MANIFEST, SCRIPT, Unpacked, write};
use crate::start;

fn sound() -> Unpacked {
    let pipeline = json!({"kind": "pipeline", "name": "orders", "definition": {}});
    let tap = json!({"kind": "tap", "name": "orders", "file": "taps/orders.py", "definition": {"pipeline": "orders"}});
    Unpacked::of_items("sales", json!([pipeline, tap])).with("taps/orders.py", SCRIPT)
}

#[tokio::test]
async fn a_damaged_oversized_or_escaping_archive_changes_nothing() {
    let (tarn, sound) = (start().await, sound());
    let stored = sound.packed(CompressionMethod::Stored);
    let mut flipped = stored.clone();
    flipped[stored.windows(5).position(|bytes| bytes == b"yield").unwrap()] = b'Y';
    let mut linked = ZipWriter::new_append(Cursor::new(stored.clone())).unwrap();
    linked.add_symlink("taps/link.py", "orders.py", SimpleFileOptions::default()).unwrap();
    for (bytes, cause) in [
        (linked.finish().unwrap().into_inner(), "\"taps/link.py\" is a link"),
        (Vec::new(), "not a zip file"),
        (stored[..stored.len() / 2].to_vec(), "damaged"),
        (flipped, "\"taps/orders.py\" is damaged"),
        (vec![0; (8 << 20) + 1], "8 MiB"),
    ] {
        write(&tarn, "a.zip", bytes);
        tarn.run("label restore a.zip").await.exits(2).saying(cause);
    }

    let set = |key: &str, value: &str| sound.edited(|manifest| manifest["items"][1][key] = json!(value));
    let pipeline = sound.manifest()["items"][0].clone();
    for (archive, cause) in [
        (sound.with("../outside.py", ""), "leads outside"),
        (sound.with("/outside.py", ""), "leads outside"),
        (set("file", "../orders.py"), "leads outside"),
        (set("name", "../orders"), "not a path"),
        (set("file", "taps/absent.py"), "is missing"),
        (set("kind", "table"), "unknown variant"),
        (sound.edited(|manifest| manifest["items"][1]["definition"]["pipelin"] = json!("x")), "pipelin"),
        (sound.with(MANIFEST, "{\"format\": "), MANIFEST),
        (sound.with(MANIFEST, "{}"), "tarn-label"),
        (Unpacked::of_items("sales", json!([pipeline, pipeline])), "pipeline orders twice"),
        (Unpacked::of_items("sales", json!(vec![pipeline; 1001])), "1000 items"),
        (sound.with("padding", " ".repeat(33 << 20)), "32 MiB"),
    ] {
        archive.give_to(&tarn);
        tarn.run("label restore a.zip").await.exits(2).saying(cause);
    }
    sound.edited(|manifest| manifest["version"] = json!(2)).give_to(&tarn);
    tarn.run("label restore a.zip").await.exits(1).saying("upgrade the server");
    assert_eq!(tarn.json("pipeline list").await, json!([]));
    assert_eq!(tarn.json("label list").await["labels"], json!([]));
}

#[tokio::test]
async fn an_archive_that_a_person_has_packed_again_restores() {
    let tarn = start().await;
    let manifest = format!("\u{feff}{:#} \n\n", sound().manifest()).replace('\n', "\r\n");
    let files = [
        ("My sales/manifest.json", manifest),
        ("My sales\\taps\\orders.py", format!("\u{feff}{SCRIPT}")),
        ("My sales/.DS_Store", "\0".into()),
        ("__MACOSX/My sales/._manifest.json", "\0".into()),
    ];
    Unpacked(files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect()).give_to(&tarn);
    tarn.json("label restore a.zip").await;
    let tap = tarn.json("tap get orders").await;
    assert_eq!((&tap["script"], &tap["label"]), (&json!(SCRIPT), &json!("sales")));
}
