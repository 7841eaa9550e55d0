//! A canary goes wherever a secret can, and must come out nowhere.

use std::{fs, path::Path};

use serde_json::json;
use tarn_test_support::{
    Output, TOKEN, Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{REFERENCE, referring_to};
use crate::{
    eventually,
    server::{closed_port, failed_start},
    setup,
};

/// What every planted secret holds.
const MARK: &str = "CANARY";
const CANARY: &str = "CANARY-7f3";
/// Only in a named secret, so that nothing else has it masked.
const NAMED: &str = "CANARY-named";
const SIGNING_KEY: &str = "whsec_CANARYCANARYCANARYCANARYCANARYAA";

#[track_caller]
fn assert_lacks(place: &str, text: &str, secret: &str) {
    if let Some(leak) = text.lines().find(|line| line.contains(secret)) {
        panic!("{place} holds {secret}: {leak:.500}");
    }
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    assert_lacks(place, text, MARK);
}

/// Runs a command in both formats, since tables and JSON are drawn by different code. Returns all it said.
async fn shows_no_secret(tarn: &Tarn, line: &str, status: i32) -> String {
    let mut said = String::new();
    for format in ["table", "json"] {
        let output = tarn.run(&format!("{line} -o {format}")).await.exits(status);
        said.extend([output.stdout, output.stderr]);
    }
    assert_clean(line, &said);
    said
}

/// Each with its path.
fn files_under(folder: &Path) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
            files.push((path.display().to_string(), text));
        }
    }
    files
}

/// The rows of every table, each with its name. Printable bytes stand for themselves.
async fn tables_at(url: &str) -> Vec<(String, String)> {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute("SET bytea_output = 'escape'").await.unwrap();
    let names = client.query("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'", &[]).await;
    let mut tables = Vec::new();
    for row in names.unwrap() {
        let name: String = row.get(0);
        let query = format!("SELECT string_agg(entry::text, chr(10)) FROM \"{name}\" entry");
        let rows: Option<String> = client.query_one(query.as_str(), &[]).await.unwrap().get(0);
        tables.push((name, rows.unwrap_or_default()));
    }
    tables
}

/// While the server runs, so that the write-ahead log is still there.
async fn assert_nothing_written(tarn: &Tarn, tokens: &[&str]) {
    let mut written = files_under(&tarn.setup.data_dir());
    if let Some(url) = &tarn.setup.database_url {
        written.extend(tables_at(url).await);
    }
    assert!(
        written.iter().any(|(_, text)| text.contains("master_key_fingerprint")),
        "the store was not read"
    );
    written.push(("the log".into(), tarn.log()));
    for (place, text) in &written {
        for secret in [MARK, TOKEN].iter().chain(tokens) {
            assert_lacks(place, text, secret);
        }
    }
}

/// Catalogs `shop` and `named` are registered by hand, and `analytics` by the ingestion in `ingest.yaml`.
async fn planted() -> (Tarn, FakeUnity) {
    let tarn = setup().await.start(&["--log", "trace"]).await;
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.seed_shop();
    crawlable(&unity, "reader");
    let host = unity.url().replace("://", &format!("://user:{CANARY}@"));
    let settings = format!("--provider unitycatalog -p host={host} -p token={CANARY}");
    for line in [
        format!("secret create uc -p token={CANARY}"),
        format!("secret update uc -p token={NAMED} -p plain={CANARY}"),
        format!("webhook create hook --paused --endpoint {host}/hook?token={CANARY} --secret {SIGNING_KEY}"),
        format!("metalake update default -p password={CANARY}"),
        format!("connection create uc {settings}"),
        format!("catalog create shop {settings} -p extra.fs.s3a.secret.key={CANARY}"),
        format!("catalog create named {} -p remote-catalog=shop", referring_to(&unity)),
    ] {
        assert_clean(&line, &tarn.json(&line).await.to_string());
    }
    let source = json!({"host": host, "token": CANARY, "catalogs": ["analytics"], "max_retries": 0});
    let registered = |name: &str| json!({"catalog": {"name": name}});
    let file = json!({"runs": [registered("shop"), registered("named"), {"unitycatalog": source}]});
    assert_clean("the run", &tarn.ingest(&file.to_string(), 0).await.to_string());
    (tarn, unity)
}

/// Puts the canary in the properties that a run reads.
fn crawlable(unity: &FakeUnity, user: &str) {
    for (kind, name) in [("catalog", "shop"), ("schema", "shop.sales"), ("table", "shop.sales.orders")] {
        let url = format!("jdbc:postgresql://{user}:{CANARY}@db.example/shop");
        unity.put(kind, name, json!({"properties": {"jdbc.password": CANARY, "jdbc.url": url}}));
    }
}

async fn assert_runs_clean(tarn: &Tarn) {
    for run in tarn.json("run list").await.as_array().unwrap() {
        for verb in ["get", "scopes", "diff"] {
            shows_no_secret(tarn, &format!("run {verb} {}", run["name"].as_str().unwrap()), 0).await;
        }
    }
}

#[tokio::test]
async fn no_reply_log_or_file_holds_a_secret_that_was_given_or_crawled() {
    let (tarn, unity) = planted().await;
    crawlable(&unity, "writer");
    tarn.run("ingest -c ingest.yaml").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.json("catalog list").await;
    ann.run(&format!("secret create mine -p token={CANARY}")).await.exits(1).saying("lacks CREATE_SECRET");
    tarn.with_token(CANARY).run("catalog list").await.exits(1);

    for line in [
        "metalake list",
        "secret list",
        "secret get uc",
        "webhook list",
        "webhook get hook",
        "key list",
        "catalog list",
        "catalog get shop",
        "catalog get named",
        "connection list",
        "connection get uc",
        "ingestion list",
        "ingestion get ingest",
        "schema list shop",
        "schema get shop.sales",
        "schema get shop.sales --indexed",
        "asset list shop.sales",
        "asset list shop.sales --indexed",
        "asset get shop.sales.orders",
        "search orders",
        "history shop.sales.orders",
        "explain shop.sales.orders",
        "change list",
        "audit list",
        "audit export",
        "export",
        "ingest -c ingest.yaml --dry-run",
    ] {
        assert_lacks(line, &shows_no_secret(&tarn, line, 0).await, &ann.token);
    }
    assert_runs_clean(&tarn).await;
    let indexed = tarn.json("asset get shop.sales.orders --indexed").await;
    assert_eq!(
        indexed["properties"],
        json!({"jdbc.password": "******", "jdbc.url": "jdbc:postgresql://writer:******@db.example/shop"})
    );
    assert_nothing_written(&tarn, &[ann.token.as_str()]).await;
}

#[tokio::test]
async fn a_login_failure_that_echoes_the_secret_does_not_pass_it_on() {
    let (tarn, unity) = planted().await;
    unity.intercept(|seen| {
        let is_named = seen.authorization.as_ref().is_some_and(|header| header.contains(NAMED));
        let message = format!("{} has expired", if is_named { NAMED } else { CANARY });
        Some(Fault::Error { status: 401, code: "UNAUTHENTICATED", message })
    });
    for catalog in ["shop", "named"] {
        tarn.run(&format!("schema list {catalog}")).await.exits(1).saying("****** has expired");
    }
    tarn.json("webhook resume hook").await;
    let has_failed = async || tarn.json("webhook get hook").await["status"]["failure_count"] != 0;
    eventually("the webhook has failed", has_failed).await;
    for (line, status) in [
        ("catalog test shop", 1),
        ("catalog test named", 1),
        ("connection test uc", 1),
        (format!("connection test {}", referring_to(&unity)).as_str(), 1),
        ("ingest -c ingest.yaml", 1),
        ("run list", 0),
        ("catalog list", 0),
        ("connection list", 0),
        ("webhook get hook", 0),
        ("audit list", 0),
    ] {
        shows_no_secret(&tarn, line, status).await;
    }
    assert_runs_clean(&tarn).await;
    assert_nothing_written(&tarn, &[]).await;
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
    assert_nothing_written(&tarn, &[]).await;
}

#[tokio::test]
async fn a_mistake_in_the_settings_is_reported_without_the_secret() {
    let (tarn, (_held, address)) = (setup().await.start(&["--log", "trace"]).await, closed_port());
    shows_no_secret(&tarn, &format!("secret create uc -p {CANARY}/=="), 2).await;
    tarn.json(&format!("secret create uc -p token={CANARY}")).await;
    for mistake in [
        format!("-p host=htp://user:{CANARY}@{address}"),
        format!("-p host=http://user:{CANARY}@{address}x"),
        format!("-p host=http://{address} -p tokn={CANARY}"),
        format!("-p host=http://{address} -p token={CANARY} -p page_size=many"),
        format!("-p host=http://{address} -p {CANARY}"),
        format!("-p host=http://{address} -p token={CANARY}{REFERENCE}"),
        format!("-p host=http://{address} -p token={REFERENCE} -p page_size=many"),
        format!("-p host=http://{address} -p page_size={REFERENCE}"),
        format!("-p host={REFERENCE}"),
    ] {
        shows_no_secret(&tarn, &format!("connection create uc --provider unitycatalog {mistake}"), 2).await;
    }
    for line in [format!("tokn: {CANARY}"), format!("token: \"{CANARY}")] {
        let yaml = format!("runs:\n  - unitycatalog:\n      host: http://{address}\n      {line}\n");
        assert_clean(&line, &tarn.ingest_with(&yaml, &[]).await.exits(2).stderr);
    }
    shows_no_secret(&tarn, "audit list", 0).await;
    assert_nothing_written(&tarn, &[]).await;
}

#[tokio::test]
async fn the_servers_own_secrets_stay_out_of_its_errors_and_its_help() {
    let (setup, (_held, address)) = (setup().await, closed_port());
    let url = format!("postgres://tarn:{CANARY}@{address}/tarn");
    let refused = failed_start(setup.serve(&["--log", "trace", "--database-url", &url])).await.exits(1);
    assert_clean("the error", &refused.saying("cannot open the database").stderr);

    let mut help = setup.bare(&["serve", "--help"]);
    for variable in
        ["TARN_DATABASE_URL", "TARN_ADMIN_TOKEN", "TARN_MASTER_KEY", "TARN_PREVIOUS_MASTER_KEY", "TARN_TOKEN"]
    {
        help.env(variable, CANARY);
    }
    assert_clean("the help", &Output::of(help).await.exits(0).stdout);
}
