//! Exporting labels, and restoring them on the same server and on another.

mod access;
mod credentials;
mod damage;
mod diamond;
mod overwriting;
mod round_trip;
mod rules;

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Read, Write},
};

use serde_json::{Value, json};
use tarn_test_support::Tarn;
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

const SCRIPT: &str = "def fetch():\n    yield {'id': 1}\n";
const MANIFEST: &str = "manifest.json";

/// An archive's files, by path.
#[derive(Clone)]
struct Unpacked(BTreeMap<String, String>);

impl Unpacked {
    async fn export(tarn: &Tarn, label: &str) -> Self {
        tarn.json(&format!("label export {label} --out exported.zip")).await;
        let mut archive = ZipArchive::new(Cursor::new(read(tarn, "exported.zip"))).unwrap();
        let mut files = BTreeMap::new();
        for index in 0..archive.len() {
            let (mut file, mut text) = (archive.by_index(index).unwrap(), String::new());
            file.read_to_string(&mut text).unwrap();
            files.insert(String::from_utf8(file.name_raw().to_vec()).unwrap(), text);
        }
        Self(files)
    }

    /// As version 1 of the format has it, written without the server.
    fn of_items(label: &str, items: Value) -> Self {
        let manifest = json!({"format": "tarn-label", "version": 1, "label": label, "items": items});
        Self(BTreeMap::from([(MANIFEST.to_owned(), manifest.to_string())]))
    }

    fn manifest(&self) -> Value {
        serde_json::from_str(&self.0[MANIFEST]).unwrap()
    }

    fn with(&self, path: &str, text: impl Into<String>) -> Self {
        let mut changed = self.clone();
        changed.0.insert(path.into(), text.into());
        changed
    }

    fn edited(&self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut manifest = self.manifest();
        edit(&mut manifest);
        self.with(MANIFEST, manifest.to_string())
    }

    fn packed(&self, method: CompressionMethod) -> Vec<u8> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, text) in &self.0 {
            writer.start_file(path, SimpleFileOptions::default().compression_method(method)).unwrap();
            writer.write_all(text.as_bytes()).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    /// As `a.zip`, where that server's commands run.
    fn give_to(&self, tarn: &Tarn) {
        write(tarn, "a.zip", self.packed(CompressionMethod::Deflated));
    }
}

fn read(tarn: &Tarn, file: &str) -> Vec<u8> {
    fs::read(tarn.setup.files().join(file)).unwrap()
}

fn write(tarn: &Tarn, file: &str, content: impl AsRef<[u8]>) {
    fs::write(tarn.setup.files().join(file), content).unwrap();
}

async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

async fn add_tap(tarn: &Tarn, name: &str, script: &str, flags: &str) {
    write(tarn, "tap.py", script);
    tarn.json(&format!("tap create {name} --script tap.py {flags}")).await;
}

/// The text at `pointer` in each element of a list.
fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|it| it.pointer(pointer).unwrap().as_str().unwrap()).collect()
}

async fn items_of(tarn: &Tarn, label: &str) -> Vec<String> {
    each(&tarn.json(&format!("label items {label}")).await, "/full_name")
        .into_iter()
        .map(String::from)
        .collect()
}
