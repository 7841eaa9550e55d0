//! Tables that others wrote, reached through a Unity Catalog.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tarn_test_support::{
    Tarn, sample,
    unity::{FakeUnity, Flavor},
};

use super::{deltalake, export};
use crate::start_with_worker;

async fn unity_of(tarn: &Tarn) -> FakeUnity {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.put("catalog", "shop", json!({}));
    tarn.run(&format!("catalog create shop --provider unitycatalog -p host={}", unity.url())).await.exits(0);
    unity
}

/// Returns the table's name.
fn offer(unity: &FakeUnity, folder: &Path) -> String {
    let name = format!("shop.sales.{}", folder.file_name().unwrap().to_str().unwrap());
    let url = format!("file://{}", folder.display());
    unity.put("table", &name, json!({"data_source_format": "DELTA", "storage_location": url}));
    name
}

async fn agrees_at_every_version(tarn: &Tarn, unity: &FakeUnity, folder: &Path) {
    let (table, mut arguments) =
        (offer(unity, folder), vec!["compare".to_owned(), folder.display().to_string()]);
    for version in
        (0_u32..).take_while(|version| folder.join(format!("_delta_log/{version:020}.json")).exists())
    {
        arguments.push(export(tarn, &format!("SELECT * FROM {table} VERSION AS OF {version}")).await);
    }
    assert!(arguments.len() > 2, "{table} has no log");
    assert_eq!(deltalake(&arguments.iter().map(String::as_str).collect::<Vec<_>>()), json!([]), "{table}");
}

#[tokio::test]
#[ignore = "needs the worker and deltalake"]
async fn tarn_agrees_with_deltalake_on_what_others_wrote() {
    let tarn = start_with_worker().await;
    let (unity, copies) = (unity_of(&tarn).await, tarn.setup.files().join("samples"));
    let mut copy = Command::new("cp");
    assert!(
        copy.args(["-r", "--no-preserve=mode"])
            .arg(sample("data/delta"))
            .arg(&copies)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(deltalake(&["write", copies.join("checkpointed").to_str().unwrap()]), 2);

    let folders = fs::read_dir(&copies).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<PathBuf> = folders.filter(|path| path.is_dir()).collect();
    assert!(folders.len() > 1, "there are no samples");
    for folder in folders {
        agrees_at_every_version(&tarn, &unity, &folder).await;
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_log_cannot_lead_outside_its_folder() {
    let tarn = start_with_worker().await;
    let unity = unity_of(&tarn).await;
    let outside = PathBuf::from(export(&tarn, "SELECT 'not yours' AS a").await);
    let (name, size) = (outside.file_name().unwrap().to_str().unwrap(), outside.metadata().unwrap().len());

    let columns = json!({"type": "struct", "fields": [{"name": "a", "type": "string", "nullable": true, "metadata": {}}]});
    let start = [
        json!({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}),
        json!({"metaData": {
            "id": "5fba94ed-9794-4965-ba6e-6ee3c0d22af9",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": columns.to_string(),
            "partitionColumns": [],
            "configuration": {},
        }}),
    ];
    for (table, path, is_read) in [
        ("honest", "copy.parquet".to_owned(), true),
        ("absolute", format!("file://{}", outside.display()), false),
        ("upward", format!("../{name}"), false),
        ("linked", "link.parquet".to_owned(), false),
    ] {
        let folder = tarn.setup.files().join(table);
        fs::create_dir_all(folder.join("_delta_log")).unwrap();
        fs::copy(&outside, folder.join("copy.parquet")).unwrap();
        symlink(&outside, folder.join("link.parquet")).unwrap();
        let add = json!({"add": {"path": path, "partitionValues": {}, "size": size, "modificationTime": 0, "dataChange": true}});
        let lines: Vec<String> = start.iter().chain([&add]).map(Value::to_string).collect();
        fs::write(folder.join("_delta_log/00000000000000000000.json"), lines.join("\n")).unwrap();

        let output = tarn.cli(&["sql", &format!("SELECT a FROM {}", offer(&unity, &folder))]).await;
        let output = if is_read { output.exits(0) } else { output.exits(2).saying("outside the") };
        assert_eq!(output.stdout.contains("not yours"), is_read, "{table}");
    }
}
