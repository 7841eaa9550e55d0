//! Kills while a backup, or a label's archive, is restored.

use std::{
    fs,
    io::{Cursor, Write},
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
};

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_client::{Client, Result};
use tarn_proto::{Pipeline, RestoreLabelRequest, RestoreMode, Tap, names::last_part};
use tarn_test_support::{Output, Setup, Tarn};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Kills, WriteLock};
use crate::{
    faults::{
        assert_same,
        ledger::{FEW_NAMES, Ledger},
        load::assert_cut_off,
        process::variables_of,
        sized, soon,
        source::Source,
    },
    setup, start,
};

const MANAGED_FILES: u8 = 20;
const LABEL: &str = "sales";

/// `tarn backup` or `tarn restore`, with the store and the key that a server would get.
fn on_store(setup: &Setup, verb: &str, file: &Path) -> Command {
    let (mut command, serve) = (setup.bare(&[verb]), setup.serve(&[]));
    command.arg(file).envs(variables_of(&serve));
    command
}

/// Its path, and what it must hold.
fn managed_file(setup: &Setup, number: u8) -> (PathBuf, Vec<u8>) {
    (setup.data_dir().join(format!("managed/kept/{number}")), vec![number; 20_000])
}

#[tokio::test]
async fn a_killed_restore_of_a_backup_can_be_run_again() {
    let (original, source) = (start().await, Source::new("shop", 150).await);
    let ledger = Ledger::open(&original, FEW_NAMES).await;
    ledger.write_many(&original, 40).await;
    source.save(&original).await;
    source.assert_discovered(&original).await;
    for number in 0..MANAGED_FILES {
        let (path, content) = managed_file(&original.setup, number);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let (export, backup) = (original.export().await, original.setup.home().join("backup.zip"));
    Output::of(on_store(&original.setup, "backup", &backup)).await.exits(0);

    let mut kills = Kills::new("the restore of a backup", sized(2, 25), 300);
    while !kills.are_enough() {
        let setup = setup().await;
        let was_writing = kills.interrupt(&setup, on_store(&setup, "restore", &backup)).await;
        let again = Output::of(on_store(&setup, "restore", &backup)).await;
        let was_empty = again.status == 0;
        if !was_empty {
            again.exits(2).saying("the store is not empty");
        }
        kills.count(was_writing && was_empty);

        let tarn = setup.start(&[]).await;
        assert_eq!(tarn.export().await, export);
        ledger.assert_kept(&tarn).await;
        for number in 0..MANAGED_FILES {
            let (path, content) = managed_file(&setup, number);
            assert!(fs::read(&path).unwrap() == content, "{path:?} differs");
        }
    }
    kills.summarize(&original.setup, "the store was empty or whole, and a second restore filled it");
}

/// Each edition of the label keeps most items of the one before, drops some and adds some.
fn numbers_in(edition: usize) -> Range<usize> {
    3 * edition..3 * edition + 15
}

fn archive(edition: usize) -> Vec<u8> {
    let (mut zip, mut items) = (ZipWriter::new(Cursor::new(Vec::new())), Vec::<Value>::new());
    let description = edition.to_string();
    for number in numbers_in(edition) {
        let (tap, pipeline, file) = (format!("t{number}"), format!("p{number}"), format!("t{number}.py"));
        let definition = json!({"description": description, "fields": [{"name": "id", "type": "bigint"}]});
        items.push(json!({"kind": "pipeline", "name": pipeline, "definition": definition}));
        let definition = json!({"description": description, "pipeline": pipeline});
        items.push(json!({"kind": "tap", "name": tap, "file": file, "definition": definition}));
        zip.start_file(file.as_str(), SimpleFileOptions::default()).unwrap();
        zip.write_all(b"def fetch():\n    yield {'id': 1}\n").unwrap();
    }
    let manifest = json!({"format": "tarn-label", "version": 1, "label": LABEL, "items": items});
    zip.start_file("manifest.json", SimpleFileOptions::default()).unwrap();
    zip.write_all(manifest.to_string().as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

async fn restore(client: Client, edition: usize) -> Result<()> {
    let mut request = RestoreLabelRequest { archive: archive(edition), ..RestoreLabelRequest::default() };
    if edition > 0 {
        request.set_mode(RestoreMode::Overwrite);
        request.confirm = LABEL.into();
    }
    let failed = client.restore_label(request).await?.failed;
    assert!(failed.is_empty(), "{failed:#?}");
    Ok(())
}

/// Fails if the store has anything but the whole of one edition.
async fn stored_edition(tarn: &Tarn) -> usize {
    let client = tarn.client();
    let taps: Vec<Tap> = client.list_taps().try_collect().await.unwrap();
    let pipelines: Vec<Pipeline> = client.list_pipelines().try_collect().await.unwrap();
    let edition: usize = taps[0].description.parse().unwrap();

    let line =
        |name: &str, label: &str, description: &str| format!("{} {label} {description}", last_part(name));
    let taps = taps.iter().map(|it| line(&it.name, &it.label, &it.description));
    let pipelines = pipelines.iter().map(|it| line(&it.name, &it.label, &it.description));
    let expected = numbers_in(edition)
        .flat_map(|number| ["t", "p"].map(|kind| format!("{kind}{number} {LABEL} {edition}")));
    assert_same("the label's items", taps.chain(pipelines).collect(), expected.collect());
    edition
}

#[tokio::test]
async fn a_killed_restore_of_a_label_changes_all_or_nothing() {
    let (setup, mut kills) = (setup().await, Kills::new("the restore of a label", sized(2, 25), 150));
    let (mut tarn, lock) = (setup.start(&[]).await, WriteLock::of(&setup).await);
    let mut edition = 0;
    restore(tarn.client(), edition).await.unwrap();
    while !kills.are_enough() {
        let call = tokio::spawn(restore(tarn.client(), edition + 1));
        let was_writing = tokio::select! {
            was_writing = kills.aim(&lock, tarn.pid()) => was_writing,
            () = soon("the restore ends", async || call.is_finished()) => false,
        };
        drop(tarn);
        let answer = call.await.unwrap().inspect_err(assert_cut_off);

        tarn = setup.start(&[]).await;
        let stored = stored_edition(&tarn).await;
        assert!(stored == edition + 1 || (stored == edition && answer.is_err()), "{stored} after {edition}");
        kills.count(was_writing && stored == edition);
        edition = stored;
    }
    restore(tarn.client(), edition + 1).await.unwrap();
    assert_eq!(stored_edition(&tarn).await, edition + 1);
    kills.summarize(&setup, "the label was wholly old or wholly new");
}
