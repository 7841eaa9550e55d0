//! A restore that is refused or killed leaves the store empty, and a backup harms no other file.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use serde_json::{Value, json};
use tarn_test_support::{Output, Setup, Tarn, run_sql};

use super::{
    back_up, each, fixture, line_of, on_store, populated, postgres, repacked, restore, restore_command,
    restored, serve, sqlite,
};
use crate::setup;

fn with_manifest(file: &Path, change: impl Fn(&mut Value)) -> PathBuf {
    repacked(file, "manifest.json", |bytes| {
        let mut manifest: Value = serde_json::from_slice(&bytes).unwrap();
        change(&mut manifest);
        Some(manifest.to_string().into_bytes())
    })
}

/// The store takes the backup, so it was empty.
async fn check_still_empty(setup: Setup, file: &Path) -> Tarn {
    assert!(!setup.data_dir().join("managed").exists());
    let tarn = restored(setup, file).await;
    assert_eq!(tarn.export().await.assets.len(), 15);
    tarn
}

#[tokio::test]
async fn a_store_that_is_in_use_is_refused() {
    let (old, new) = (populated().await, serve(&setup().await).await);
    new.run("tag create mine").await.exits(0);
    restore(&new.setup, &back_up(&old).await).await.exits(2).saying("the store is not empty");
    assert_eq!(each(&new.json("tag list").await, "/name"), ["metalakes/default/tags/mine"]);
    assert!(!new.setup.data_dir().join("managed").exists());
}

#[tokio::test]
async fn a_damaged_or_truncated_file_is_refused() {
    let (old, new) = (populated().await, setup().await);
    let file = back_up(&old).await;
    let whole = fs::read(&file).unwrap();
    let page = whole.windows(14).position(|window| window == b"a scanned page").unwrap();
    let flipped = [&whole[..page], b"A".as_slice(), &whole[page + 1..]].concat();
    let mut bad_files = vec![
        fixture("sales.zip"),
        repacked(&file, "tables/owners", |_| None),
        repacked(&file, "tables/owners", |_| Some(Vec::new())),
        repacked(&file, "files", |bytes| Some(bytes[..bytes.len() - 1].to_vec())),
        with_manifest(&file, |manifest| _ = manifest["tables"].as_array_mut().unwrap().pop()),
        with_manifest(&file, |manifest| manifest["tables"][0]["columns"][0] = json!("other")),
    ];
    let spoilt: [&[u8]; 5] =
        [b"", b"plain text", &whole[..whole.len() / 2], &whole[..whole.len() - 30], &flipped];
    for (number, bytes) in spoilt.into_iter().enumerate() {
        let path = old.home().join(format!("spoilt-{number}.zip"));
        fs::write(&path, bytes).unwrap();
        bad_files.push(path);
    }
    for bad in bad_files {
        restore(&new, &bad).await.exits(1).saying("the file is damaged, cut short, or no backup");
    }
    restore(&new, Path::new("nowhere.zip")).await.exits(2).saying("cannot read nowhere.zip");
    restore(&new, &fixture("sales.zip")).await.exits(1).saying("`tarn label restore`");
    let tarn = check_still_empty(new, &file).await;
    tarn.cli(&["label", "restore", file.to_str().unwrap()]).await.exits(2).saying("`tarn restore`");
}

#[tokio::test]
async fn a_newer_format_is_refused_in_both_directions() {
    let (old, new) = (populated().await, sqlite().await);
    let file = back_up(&old).await;
    for (field, words) in [("store_format", "has format 99"), ("tarn_backup", "has layout 99")] {
        // Nothing else in a newer manifest need be as it is today.
        let newer = with_manifest(&file, |manifest| {
            *manifest = json!({"tarn_backup": 1, "store_format": 1, "tarn_version": "7.0.0"});
            manifest[field] = json!(99);
        });
        restore(&new, &newer).await.exits(1).saying(words).saying("Tarn 7.0.0 or later");
    }
    assert!(!new.data_dir().exists());

    let database = rusqlite::Connection::open(old.data_dir().join("tarn.db")).unwrap();
    database.execute_batch("UPDATE meta SET value = '99' WHERE key = 'format'").unwrap();
    let before = fs::read(&file).unwrap();
    Output::of(on_store(&old, "backup", &file)).await.exits(1).saying("the store has format 99");
    assert!(fs::read(&file).unwrap() == before);
    let names: Vec<_> = fs::read_dir(old.home()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(names.iter().all(|name| !name.to_string_lossy().starts_with(".tarn-backup")), "{names:?}");
}

#[tokio::test]
async fn a_restore_needs_the_backups_key() {
    let (old, new) = (populated().await, setup().await);
    let file = back_up(&old).await;
    let with_key = async |key: &str| {
        let mut command = on_store(&new, "restore", &file);
        command.args(["--master-key", key]);
        Output::of(command).await
    };
    Output::of(on_store(&new, "restore", &file)).await.exits(2).saying("does not hold its master key");
    with_key("short").await.exits(2).saying("32 bytes in base64");
    with_key(&format!("B{}=", "A".repeat(42))).await.exits(2).saying("encrypted with another master key");
    // Neither a key nor an empty database, which would keep a server from starting there.
    assert_eq!(fs::read_dir(new.data_dir()).unwrap().count(), 0);

    fs::write(new.data_dir().join("master.key"), line_of("master.key")).unwrap();
    Output::of(on_store(&new, "restore", &file)).await.exits(0);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn managed_files_need_a_data_directory() {
    let (old, new) = (populated().await, postgres().await);
    let file = back_up(&old).await;
    let mut command = restore_command(&new, &file);
    command.env_remove("TARN_DATA_DIR");
    Output::of(command).await.exits(2).saying("give --data-dir");
    check_still_empty(new.clone(), &file).await;

    let mut command = on_store(&new, "backup", &new.home().join("rows-only.zip"));
    command.env_remove("TARN_DATA_DIR");
    Output::of(command).await.exits(3).saying("check --data-dir").saying("payments_");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_table_name_that_is_taken_is_refused_with_a_remedy() {
    let (old, new) = (populated().await, postgres().await);
    let url = new.database_url.clone().unwrap();
    run_sql(&url, "CREATE TABLE objects (amount REAL)").await;
    restore(&new, &back_up(&old).await).await.exits(1).saying("objects").saying("a database of its own");
}

#[tokio::test]
async fn a_backup_that_cannot_be_written_says_only_that() {
    let old = populated().await;
    fs::write(old.data_dir().join("managed/large"), vec![0_u8; 4 << 20]).unwrap();
    let file = old.home().join("tarn.zip");
    let (plain, mut limited) = (on_store(&old, "backup", &file), Command::new("/bin/sh"));
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 1024; exec "$0" "$@""#]);
    limited.arg(plain.get_program()).args(plain.get_args()).env_clear().env("TARN_DATA_DIR", old.data_dir());
    let output = Output::of(limited).await.exits(1);
    assert!(output.stderr.starts_with("error: cannot write the backup"), "{output:?}");
    assert!(!file.exists());
}

#[tokio::test]
async fn a_backup_needs_a_store_and_replaces_only_a_backup() {
    let (old, unused) = (populated().await, sqlite().await);
    Output::of(on_store(&unused, "backup", Path::new("b.zip"))).await.exits(2).saying("there is no store");
    assert!(!unused.data_dir().exists());
    for (file, words) in [
        (old.data_dir().join("tarn.db"), "is no backup"),
        (old.data_dir(), "is no backup"),
        (old.data_dir().join("managed/b.zip"), "is in the managed folder"),
        ("-".into(), "name a file"),
    ] {
        Output::of(on_store(&old, "backup", &file)).await.exits(2).saying(words);
    }
}

#[tokio::test]
async fn a_restore_that_is_killed_leaves_all_or_nothing() {
    const KILLS: u32 = 6;
    let (old, timed) = (populated().await, setup().await);
    let (file, began) = (back_up(&old).await, Instant::now());
    restore(&timed, &file).await.exits(0);
    let duration = began.elapsed();
    for step in 1..=KILLS {
        let new = setup().await;
        let mut process =
            restore_command(&new, &file).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        tokio::time::sleep(duration * step / KILLS).await;
        process.kill().unwrap();
        process.wait().unwrap();

        let again = restore(&new, &file).await;
        if again.status != 0 {
            again.exits(2).saying("the store is not empty");
        }
        let tarn = serve(&new).await;
        assert_eq!(tarn.export().await.assets.len(), 15);
        assert_eq!(tarn.json("search checkout").await["total_size"], 1);
        assert_eq!(each(&tarn.json("asset files files.raw.scans").await, "/path"), ["page.txt"]);
    }
}

#[tokio::test]
async fn the_store_that_was_moved_from_does_not_replace_the_backup_of_its_successor() {
    let (old, new) = (populated().await, setup().await);
    let nightly = back_up(&old).await;
    restore(&new, &nightly).await.exits(0);
    Output::of(on_store(&new, "backup", &nightly)).await.exits(0);
    let kept = fs::read(&nightly).unwrap();
    Output::of(on_store(&old, "backup", &nightly)).await.exits(2).saying("this store is behind");
    assert!(fs::read(&nightly).unwrap() == kept);
}
