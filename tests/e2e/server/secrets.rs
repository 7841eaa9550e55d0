//! A canary goes wherever a secret can, and must come out nowhere.

use std::{fs, path::Path};

use serde_json::json;
use tarn_test_support::{
    Output, TOKEN, Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{closed_port, failed_start};
use crate::setup;

const CANARY: &str = "CANARY-7f3";

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    let leak = text.lines().find(|line| line.contains(CANARY));
    assert!(leak.is_none(), "{place} holds the secret: {leak:?}");
}

/// Runs a command in both formats, since tables and JSON are drawn by different code.
async fn shows_no_secret(tarn: &Tarn, line: &str, status: i32) {
    for format in ["table", "json"] {
        let output = tarn.run(&format!("{line} -o {format}")).await.exits(status);
        assert_clean(line, &format!("{}\n{}", output.stdout, output.stderr));
    }
}

fn assert_files_clean(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            assert_files_clean(&path);
        } else {
            let holds_it = String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(CANARY);
            assert!(!holds_it, "{} holds the secret", path.display());
        }
    }
}

/// While the server runs, so that the write-ahead log is still there.
fn assert_nothing_written(tarn: &Tarn) {
    assert_clean("the log", &tarn.log());
    assert!(!tarn.log().contains(TOKEN), "the log holds the administrator's token");
    assert_files_clean(&tarn.setup.data_dir());
}

/// Catalog `shop` is registered by hand, and `analytics` by the ingestion in `ingest.yaml`.
async fn planted() -> (Tarn, FakeUnity) {
    let tarn = setup().await.start(&["--log", "trace"]).await;
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.seed_shop();
    for (kind, name) in [("catalog", "shop"), ("schema", "shop.sales"), ("table", "shop.sales.orders")] {
        let url = format!("jdbc:postgresql://reader:{CANARY}@db.example/shop");
        unity.put(kind, name, json!({"properties": {"jdbc.password": CANARY, "jdbc.url": url}}));
    }
    let host = unity.url().replace("://", &format!("://user:{CANARY}@"));
    let properties = format!("-p host={host} -p token={CANARY} -p extra.fs.s3a.secret.key={CANARY}");
    let created = tarn.json(&format!("catalog create shop --provider unitycatalog {properties}")).await;
    assert_clean("the reply to a create", &created.to_string());
    assert_eq!(created["properties"]["extra.fs.s3a.secret.key"], "******");

    let source = json!({"host": host, "token": CANARY, "catalogs": ["analytics"], "max_retries": 0});
    let file = json!({"runs": [{"catalog": {"name": "shop"}}, {"unitycatalog": source}]});
    tarn.ingest(&file.to_string(), 0).await;
    (tarn, unity)
}

#[tokio::test]
async fn no_reply_log_or_file_holds_a_secret_that_was_given_or_crawled() {
    let (tarn, _unity) = planted().await;
    for line in [
        "catalog list",
        "catalog get shop",
        "connection list",
        "ingestion list",
        "ingestion get ingest",
        "schema list shop",
        "schema get shop.sales",
        "schema get shop.sales --indexed",
        "asset list shop.sales",
        "asset list shop.sales --indexed",
        "asset get shop.sales.orders",
        "change list",
        "export",
        "ingest -c ingest.yaml --dry-run",
    ] {
        shows_no_secret(&tarn, line, 0).await;
    }
    let indexed = tarn.json("asset get shop.sales.orders --indexed").await;
    assert_eq!(
        indexed["properties"],
        json!({"jdbc.password": "******", "jdbc.url": "jdbc:postgresql://reader:******@db.example/shop"})
    );
    assert_nothing_written(&tarn);
}

#[tokio::test]
async fn a_login_failure_that_echoes_the_secret_does_not_pass_it_on() {
    let (tarn, unity) = planted().await;
    unity.intercept(|_| {
        Some(Fault::Error { status: 401, code: "UNAUTHENTICATED", message: format!("{CANARY} has expired") })
    });
    tarn.run("schema list shop").await.exits(1).saying("****** has expired");
    for (line, status) in [
        ("catalog test shop", 1),
        ("ingest -c ingest.yaml", 1),
        ("run list", 0),
        ("catalog list", 0),
        ("connection list", 0),
    ] {
        shows_no_secret(&tarn, line, status).await;
    }
    let runs = tarn.json("run list").await;
    for run in runs.as_array().unwrap() {
        let scopes = tarn.call("RunService/ListRunScopes", json!({"parent": run["name"]})).await.unwrap();
        assert_clean("a run's scopes", &scopes.to_string());
    }
    assert_nothing_written(&tarn);
}

#[tokio::test]
async fn a_secret_on_what_tarn_itself_holds_is_encrypted_at_rest_too() {
    let tarn = setup().await.start(&["--log", "trace"]).await;
    for line in [
        "catalog create ml --type model".to_owned(),
        format!("schema create ml.prod -p password={CANARY}"),
        "asset create ml.prod.churn --kind model".to_owned(),
        format!("model-version create ml.prod.churn --uri s3://user:{CANARY}@models/1"),
    ] {
        assert_clean(&line, &tarn.json(&line).await.to_string());
    }
    assert_nothing_written(&tarn);
}

#[tokio::test]
async fn a_mistake_in_the_settings_is_reported_without_the_secret() {
    let (tarn, (_held, address)) = (setup().await.start(&["--log", "trace"]).await, closed_port());
    for mistake in [
        format!("-p host=htp://user:{CANARY}@{address}"),
        format!("-p host=http://user:{CANARY}@{address}x"),
        format!("-p host=http://{address} -p tokn={CANARY}"),
        format!("-p host=http://{address} -p token={CANARY} -p page_size=many"),
        format!("-p host=http://{address} -p {CANARY}"),
    ] {
        shows_no_secret(&tarn, &format!("connection create uc --provider unitycatalog {mistake}"), 2).await;
    }
    for line in [format!("tokn: {CANARY}"), format!("token: \"{CANARY}")] {
        let yaml = format!("runs:\n  - unitycatalog:\n      host: http://{address}\n      {line}\n");
        assert_clean(&line, &tarn.ingest_with(&yaml, &[]).await.exits(2).stderr);
    }
    assert_nothing_written(&tarn);
}

#[tokio::test]
async fn the_servers_own_secrets_stay_out_of_its_errors_and_its_help() {
    let (setup, (_held, address)) = (setup().await, closed_port());
    let url = format!("postgres://tarn:{CANARY}@{address}/tarn");
    let refused = failed_start(setup.serve(&["--log", "trace", "--database-url", &url])).await.exits(1);
    assert_clean("the error", &refused.saying("cannot open the database").stderr);

    let mut help = setup.bare(&["serve", "--help"]);
    for variable in ["TARN_DATABASE_URL", "TARN_ADMIN_TOKEN", "TARN_MASTER_KEY", "TARN_TOKEN"] {
        help.env(variable, CANARY);
    }
    assert_clean("the help", &Output::of(help).await.exits(0).stdout);
}
