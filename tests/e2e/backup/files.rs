//! The managed folder in a backup.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use tarn_test_support::{Output, Setup};

use super::{back_up, each, fixture, manifest_of, on_store, populated, restore, restored, sqlite};
use crate::{eventually, setup};

/// The one entry of `folder` whose name starts so.
fn entry(folder: &Path, start: &str) -> Option<PathBuf> {
    let mut entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.find(|entry| entry.file_name().to_string_lossy().starts_with(start)).map(|entry| entry.path())
}

fn table_folder(setup: &Setup, table: &str) -> PathBuf {
    let mut catalogs = fs::read_dir(setup.data_dir().join("managed/catalogs")).unwrap();
    catalogs.find_map(|catalog| entry(&catalog.unwrap().path(), &format!("{table}_"))).unwrap()
}

#[tokio::test]
async fn a_commit_that_began_after_the_snapshot_is_left_out_and_another_writers_is_kept() {
    let (old, new) = (populated().await, setup().await);
    let commit = |setup: &Setup, version: u8| {
        table_folder(setup, "payments").join(format!("_delta_log/{version:020}.json"))
    };
    fs::write(commit(&old, 2), r#"{"commitInfo": {"engineInfo": "Apache-Spark"}}"#).unwrap();
    fs::write(commit(&old, 3), r#"{"commitInfo": {"tarnWriteId": "5000"}}"#).unwrap();
    restore(&new, &back_up(&old).await).await.exits(0);
    assert_eq!([0, 1, 2, 3].map(|version| commit(&new, version).exists()), [true, true, true, false]);
    assert_eq!(fs::read(commit(&new, 1)).unwrap(), fs::read(commit(&old, 1)).unwrap());
}

#[tokio::test]
async fn links_and_missing_folders_are_named() {
    let (old, new) = (populated().await, setup().await);
    let file = old.home().join("tarn.zip");
    symlink("../tarn.db", old.data_dir().join("managed/shortcut")).unwrap();
    Output::of(on_store(&old, "backup", &file)).await.exits(0).saying("were left out").saying("shortcut");
    fs::remove_dir_all(table_folder(&old, "region_totals")).unwrap();
    let whole = fs::read(&file).unwrap();
    Output::of(on_store(&old, "backup", &file)).await.exits(2).saying("was not replaced");
    assert!(fs::read(&file).unwrap() == whole);
    fs::remove_file(&file).unwrap();
    Output::of(on_store(&old, "backup", &file)).await.exits(3).saying("lacks these").saying("region_totals_");
    restore(&new, &file).await.exits(3).saying("the backup lacks 1 folder of");
    assert!(new.data_dir().join("managed/shortcut").symlink_metadata().is_err());
    assert!(table_folder(&new, "payments").is_dir());
}

#[tokio::test]
async fn a_backup_with_files_is_not_replaced_by_one_that_found_no_managed_folder() {
    let mut tarn = sqlite().await.start(&[]).await;
    assert_eq!(tarn.stop().await, Some(0));
    let managed = tarn.setup.data_dir().join("managed");
    fs::create_dir_all(&managed).unwrap();
    fs::write(managed.join("shop.db"), "rows").unwrap();
    let file = back_up(&tarn.setup).await;
    fs::remove_dir_all(&managed).unwrap();
    Output::of(on_store(&tarn.setup, "backup", &file)).await.exits(2).saying("no managed folder was found");
    fs::create_dir(&managed).unwrap();
    Output::of(on_store(&tarn.setup, "backup", &file)).await.exits(0);
    assert_eq!(manifest_of(&file)["files"]["files"], 0);
}

#[tokio::test]
async fn a_managed_folder_that_is_a_link_is_refused_with_a_way_round() {
    let (file, new, scratch) = (fixture("backup.zip"), sqlite().await, sqlite().await);
    let elsewhere = new.home().join("elsewhere");
    for folder in [&elsewhere, &new.data_dir()] {
        fs::create_dir_all(folder).unwrap();
    }
    symlink(&elsewhere, new.data_dir().join("managed")).unwrap();
    restore(&new, &file).await.exits(2).saying("is a link or a mount point");

    restore(&scratch, &file).await.exits(0);
    let mut copy = Command::new("cp");
    copy.arg("-a").arg(scratch.data_dir().join("managed/.")).arg(&elsewhere);
    Output::of(copy).await.exits(0);
    restore(&new, &file).await.exits(0);
}

#[tokio::test]
async fn a_managed_folder_is_used_only_if_it_is_the_backups() {
    let (old, new) = (populated().await, sqlite().await);
    let file = back_up(&old).await;
    let lose_store = || {
        for name in ["tarn.db", "tarn.db-wal", "tarn.db-shm"] {
            _ = fs::remove_file(new.data_dir().join(name));
        }
    };
    fs::create_dir_all(new.data_dir().join("managed.restoring/left-over")).unwrap();
    restore(&new, &file).await.exits(0);
    assert!(entry(&new.data_dir(), "managed.").is_none());
    assert!(!new.data_dir().join("managed/left-over").exists());

    lose_store();
    let stranger = new.data_dir().join("managed/notes.txt");
    fs::write(&stranger, "mine").unwrap();
    restore(&new, &file).await.exits(2).saying("holds other files than the backup");
    fs::remove_file(stranger).unwrap();
    let tarn = restored(new, &file).await;
    assert_eq!(each(&tarn.json("asset files files.raw.scans").await, "/path"), ["page.txt"]);
}

#[tokio::test]
async fn deleting_a_restored_table_deletes_its_own_files_and_not_the_originals() {
    let seed = populated().await;
    let old = restored(sqlite().await, &back_up(&seed).await).await;
    let new = restored(setup().await, &back_up(&old.setup).await).await;
    let copy = table_folder(&new.setup, "region_totals");
    new.run("table delete lake.sales.region_totals").await.exits(0);
    eventually("the table's files are deleted", async || !copy.exists()).await;
    assert!(table_folder(&old.setup, "region_totals").join("_delta_log").is_dir());
}
