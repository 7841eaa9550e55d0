//! Which of the server's own files a catalog may read.

use std::{fs, os::unix::fs::symlink, path::Path};

use tarn_test_support::{Output, Tarn};

use super::failed_start;
use crate::{setup, start};

const OUTSIDE: &str = "outside the folders that the server may use";

fn create_database(path: &Path) {
    rusqlite::Connection::open(path).unwrap().execute_batch("CREATE TABLE t (id INTEGER)").unwrap();
}

async fn register(tarn: &Tarn, name: &str, path: &Path) -> Output {
    let property = format!("path={}", path.display());
    tarn.cli(&["catalog", "create", name, "--provider", "sqlite", "-p", &property]).await
}

#[tokio::test]
async fn a_file_outside_the_allowed_folders_is_refused_however_it_is_named() {
    let tarn = start().await;
    let allowed = tarn.setup.files();
    let outside = allowed.with_file_name("files-not.db");
    create_database(&outside);
    symlink(&outside, allowed.join("link.db")).unwrap();

    for path in [outside, allowed.join("../files-not.db"), allowed.join("link.db")] {
        register(&tarn, "shop", &path).await.exits(2).saying(OUTSIDE).saying("--allow-path");
    }
    register(&tarn, "shop", Path::new("shop.db")).await.exits(2).saying("not an absolute path");
}

#[tokio::test]
async fn allow_path_can_be_repeated() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let [one, two] = [first.path(), second.path()].map(|path| path.to_str().unwrap());
    let tarn = setup().await.start(&["--allow-path", one, "--allow-path", two]).await;
    for (name, folder) in [("first", &first), ("second", &second)] {
        let file = folder.path().join("shop.db");
        create_database(&file);
        register(&tarn, name, &file).await.exits(0);
        assert_eq!(tarn.json(&format!("asset list {name}.main")).await[0]["short_name"], "t");
    }
}

#[tokio::test]
async fn the_servers_own_database_and_keys_are_refused_even_under_an_allowed_folder() {
    let setup = setup().await;
    let above = setup.data_dir().parent().unwrap().to_owned();
    let tarn = setup.start(&["--allow-path", above.to_str().unwrap()]).await;
    for name in ["tarn.db", "master.key"] {
        register(&tarn, "own", &setup.data_dir().join(name)).await.exits(2).saying("data directory");
    }
}

#[tokio::test]
async fn a_file_that_later_becomes_a_link_to_elsewhere_is_no_longer_read() {
    let tarn = start().await;
    let (file, outside) = (tarn.setup.files().join("shop.db"), tarn.setup.files().with_file_name("other.db"));
    create_database(&file);
    register(&tarn, "shop", &file).await.exits(0);
    tarn.run("asset list shop.main").await.exits(0);

    fs::rename(&file, &outside).unwrap();
    symlink(&outside, &file).unwrap();
    tarn.run("asset list shop.main").await.exits(1).saying(OUTSIDE);
}

#[tokio::test]
async fn an_allowed_folder_that_does_not_exist_stops_the_start() {
    let setup = setup().await;
    failed_start(setup.serve(&["--allow-path", "missing"])).await.exits(2).saying("--allow-path missing");
}
