//! What the client options mean to commands that call no server.

use serde_json::json;
use tarn_test_support::Output;

use super::{back_up, manifest_of, on_store, populated, restore_command, sqlite};

#[tokio::test]
async fn a_flag_that_chooses_a_server_is_refused_and_a_variable_is_not() {
    let (old, new) = (populated().await, sqlite().await);
    let (file, unwritten) = (back_up(&old).await, old.home().join("unwritten.zip"));
    for flag in ["--url", "--context", "--metalake", "--token", "--ca-cert"] {
        for mut command in [on_store(&old, "backup", &unwritten), restore_command(&new, &file)] {
            command.args([flag, "other"]);
            Output::of(command).await.exits(2).saying(&format!("{flag} does not apply"));
        }
    }
    let in_front = old.bare(&["--metalake", "other", "backup", "b.zip"]);
    Output::of(in_front).await.exits(2).saying("--metalake does not apply");
    assert!(!unwritten.exists() && !new.data_dir().exists());

    for (setup, mut command) in
        [(&old, on_store(&old, "backup", &file)), (&new, restore_command(&new, &file))]
    {
        command.env("TARN_METALAKE", "other");
        let (output, store) = (Output::of(command).await.exits(0), setup.data_dir().join("tarn.db"));
        assert!(output.stdout.contains(store.to_str().unwrap()), "{output:?}");
    }
}

#[tokio::test]
async fn the_help_offers_no_flag_that_is_refused() {
    let setup = sqlite().await;
    for command in ["backup", "restore"] {
        let help = Output::of(setup.bare(&[command, "--help"])).await.exits(0).stdout;
        assert!(help.contains("--output") && !help.contains("--url") && !help.contains("--token"), "{help}");
    }
}

#[tokio::test]
async fn results_are_printed_as_json_or_yaml() {
    let (old, new) = (populated().await, sqlite().await);
    let file = old.home().join("tarn.zip");
    let mut command = on_store(&old, "backup", &file);
    command.args(["-o", "json"]);
    let taken = Output::of(command).await.exits(0).json();
    let manifest = manifest_of(&file);
    let tables = manifest["tables"].as_array().unwrap();
    let rows: u64 = tables.iter().map(|table| table["rows"].as_u64().unwrap()).sum();
    let expected = json!({
        "file": file, "store": "sqlite", "store_path": old.data_dir().join("tarn.db"),
        "create_time": manifest["create_time"], "row_count": rows, "file_count": 11,
        "missing_folder_count": 0, "missing_folders": [], "skipped_paths": [], "elsewhere_count": 0,
    });
    assert_eq!(taken, expected);

    let mut command = restore_command(&new, &file);
    command.args(["-o", "yaml"]);
    let output = Output::of(command).await.exits(0);
    assert!(
        output.stdout.ends_with(&format!("row_count: {rows}\nfile_count: 11\nmissing_folder_count: 0\n")),
        "{output:?}"
    );
}
