//! `tarn backup` and `tarn restore`, and the fixtures that every version must open.

mod files;
mod format_1;
mod options;
mod refusals;
mod round_trip;
mod while_serving;

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tarn_test_support::{Output, RealServer, Setup, Tarn};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::setup;

/// Where the fixtures were made, which their store still says.
const FIXTURE_DATA_DIR: &str = "/tmp/tarn-fixture/data";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/format-1").join(name)
}

fn line_of(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap().trim().to_owned()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

/// The text at `pointer` in each item of a list.
fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| text(item.pointer(pointer).unwrap())).collect()
}

/// An empty store of this kind, whichever the suite runs on.
async fn sqlite() -> Setup {
    let mut setup = setup().await;
    setup.database_url = None;
    setup
}

async fn postgres() -> Setup {
    let mut setup = setup().await;
    setup.database_url = Some(RealServer::shared("postgres").new_database().await);
    setup
}

/// A copy of the fixtures' data directory.
async fn populated() -> Setup {
    let setup = sqlite().await;
    ZipArchive::new(File::open(fixture("data.zip")).unwrap()).unwrap().extract(setup.data_dir()).unwrap();
    setup
}

/// The fixtures grow older, and must not be pruned.
async fn serve(setup: &Setup) -> Tarn {
    let mut command = setup.serve(&[]);
    for log in ["CHANGE", "RUN", "AUDIT"] {
        command.env(format!("TARN_{log}_RETENTION_DAYS"), "36500");
    }
    setup.launch(command).await
}

fn on_store(setup: &Setup, verb: &str, file: &Path) -> Command {
    let mut command = setup.bare(&[verb]);
    command.arg(file).env("TARN_DATA_DIR", setup.data_dir());
    command.envs(setup.database_url.iter().map(|url| ("TARN_DATABASE_URL", url)));
    command
}

fn restore_command(setup: &Setup, file: &Path) -> Command {
    let mut command = on_store(setup, "restore", file);
    command.env("TARN_MASTER_KEY", line_of("master.key"));
    command
}

/// Without the key. The file lasts as long as `setup`.
async fn back_up(setup: &Setup) -> PathBuf {
    let file = setup.home().join(format!("{}.zip", fastrand::u64(..)));
    Output::of(on_store(setup, "backup", &file)).await.exits(0);
    file
}

async fn restore(setup: &Setup, file: &Path) -> Output {
    Output::of(restore_command(setup, file)).await
}

/// A server on what was restored into `setup`.
async fn restored(setup: Setup, file: &Path) -> Tarn {
    restore(&setup, file).await.exits(0);
    serve(&setup).await
}

fn parts_of(file: &Path) -> Vec<(String, Vec<u8>)> {
    let mut archive = ZipArchive::new(File::open(file).unwrap()).unwrap();
    let count = archive.len();
    let read = |index: usize| {
        let (mut part, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        (String::from_utf8(part.name_raw().to_vec()).unwrap(), bytes)
    };
    (0..count).map(read).collect()
}

fn manifest_of(file: &Path) -> Value {
    let (_, bytes) = parts_of(file).into_iter().find(|(name, _)| name == "manifest.json").unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// A sound zip file beside `file`, with one part changed.
fn repacked(file: &Path, changed: &str, change: impl Fn(Vec<u8>) -> Option<Vec<u8>>) -> PathBuf {
    let copy = file.with_file_name(format!("{}.zip", fastrand::u64(..)));
    let mut writer = ZipWriter::new(File::create(&copy).unwrap());
    for (name, bytes) in parts_of(file) {
        let Some(bytes) = (if name == changed { change(bytes) } else { Some(bytes) }) else { continue };
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(&bytes).unwrap();
    }
    writer.finish().unwrap();
    copy
}
