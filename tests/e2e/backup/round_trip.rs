//! Nothing is lost between the two kinds of store.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt};

use rusqlite::{Connection, types::Value as Cell};
use serde_json::{Value, json};
use tarn_test_support::{
    Output, RealServer, Setup, Tarn, run_sql,
    unity::{FakeUnity, Flavor},
};

use super::{
    FIXTURE_DATA_DIR, back_up, each, fixture, line_of, manifest_of, on_store, parts_of, populated, postgres,
    restore, restored, serve, sqlite, text,
};
use crate::{discovery::Lake, setup};

const QUESTIONS: &str = "export; search main; search checkout; search tag:pii; search tag:finance; \
    search größen; search column:email; search label:sales; search kind:job; history shop.main.orders; \
    history shop.main.carts; history lake.sales.payments; history lake.sales.report; \
    lineage lake.sales.payments; lineage shop.main.orders --column total; change list; audit list --all; \
    run list; secret list; role list; user list; group list; key list --user reader; \
    access list shop.main.customers; owner get shop.main.orders; tag list; policy list; webhook list; \
    schedule list; favorite list; metalake list; catalog list; connection list; ingestion list; \
    label items sales; tap get rates; pipeline get rates; pipeline rejects rates; \
    flow get lake.sales.totals; table list lake.sales; artifact versions lake.sales.report; \
    annotation get shop.main.orders; asset get files.raw.scans; model-version list models.ml.churn";

/// With one word for the data directory, wherever that is.
async fn answers(tarn: &Tarn) -> Vec<Vec<Value>> {
    let (own, mut answers) = (tarn.setup.data_dir().canonicalize().unwrap(), Vec::new());
    for question in QUESTIONS.split("; ") {
        let printed = tarn.run(&format!("{question} -o json")).await.exits(0).stdout;
        let printed = printed.replace(own.to_str().unwrap(), "DATA").replace(FIXTURE_DATA_DIR, "DATA");
        let values = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
        answers.push(values.map(Result::unwrap).collect());
    }
    answers
}

async fn check_answers(tarn: &Tarn, expected: &[Vec<Value>]) {
    for ((question, found), expected) in QUESTIONS.split("; ").zip(answers(tarn).await).zip(expected) {
        assert_eq!(&found, expected, "{question}");
    }
}

/// Every row of every table but the indexes and the counters, which a restore makes anew.
fn rows_in(setup: &Setup) -> BTreeMap<String, Vec<String>> {
    let database = Connection::open(setup.data_dir().join("tarn.db")).unwrap();
    let query = |sql: &str| -> Vec<Vec<Cell>> {
        let mut statement = database.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows = statement
            .query_map([], |row| (0..width).map(|at| row.get(at)).collect::<rusqlite::Result<Vec<Cell>>>());
        rows.unwrap().map(Result::unwrap).collect()
    };
    let mut tables = BTreeMap::new();
    for row in query("SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let Cell::Text(name) = &row[0] else { panic!("{row:?}") };
        if !name.starts_with("search_") && !["native_keys", "counters"].contains(&name.as_str()) {
            let mut rows: Vec<String> =
                query(&format!("SELECT * FROM {name}")).iter().map(|row| format!("{row:?}")).collect();
            rows.sort();
            tables.insert(name.clone(), rows);
        }
    }
    tables
}

#[tokio::test]
async fn a_restored_server_answers_as_the_old_one_did() {
    let old = serve(&populated().await).await;
    let new = restored(setup().await, &back_up(&old.setup).await).await;
    check_answers(&new, &answers(&old).await).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn it_does_so_on_postgres_and_back_on_sqlite() {
    let first = serve(&populated().await).await;
    let expected = answers(&first).await;
    let second = restored(postgres().await, &back_up(&first.setup).await).await;
    check_answers(&second, &expected).await;
    let third = restored(sqlite().await, &back_up(&second.setup).await).await;
    check_answers(&third, &expected).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn only_the_store_moves_when_the_data_directory_stays_and_each_row_comes_back() {
    let (old, embedded) = (populated().await, sqlite().await);
    restore(&embedded, &back_up(&old).await).await.exits(0);
    let before = rows_in(&embedded);
    assert_eq!(before["changes"].len(), 66);

    let mut shared = embedded.clone();
    shared.database_url = Some(RealServer::shared("postgres").new_database().await);
    restore(&shared, &back_up(&embedded).await).await.exits(0);
    for name in ["tarn.db", "tarn.db-wal", "tarn.db-shm"] {
        _ = fs::remove_file(embedded.data_dir().join(name));
    }
    restore(&embedded, &back_up(&shared).await).await.exits(0);
    assert_eq!(rows_in(&embedded), before);
}

#[tokio::test]
async fn a_table_that_is_renamed_after_the_backup_is_still_known_by_its_native_id() {
    let (old, unity) = (setup().await, FakeUnity::start(Flavor::OpenSource).await);
    let mut command = old.serve(&[]);
    command.env("TARN_MASTER_KEY", line_of("master.key"));
    unity.seed_shop();
    let mut lake = Lake { tarn: old.launch(command).await, unity };
    lake.ingest(&[], 0).await;

    lake.tarn = restored(setup().await, &back_up(&old).await).await;
    lake.unity.rename_table("shop.sales.orders", "shop.sales.purchases");
    let counts = &lake.ingest(&[], 0).await["counts"];
    assert_eq!([&counts["renamed"], &counts["added"], &counts["removed"]], ["1", "0", "0"]);
}

fn columns_in_manifest(manifest: &Value) -> Vec<String> {
    let mut columns = Vec::new();
    for table in manifest["tables"].as_array().unwrap() {
        let names = each(&table["columns"], "");
        columns.extend(names.iter().map(|column| format!("{}.{column}", text(&table["name"]))));
    }
    columns.sort();
    columns
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn all_of_tarns_columns_in_postgres_are_copied_and_no_other_table_is_touched() {
    let (old, new) = (serve(&postgres().await).await, postgres().await);
    let (old_url, new_url) = (old.setup.database_url.clone().unwrap(), new.database_url.clone().unwrap());
    let listing = "SELECT table_name || '.' || column_name AS name FROM information_schema.columns \
        WHERE table_schema = current_schema() \
        AND table_name NOT IN ('search_terms', 'search_blocks', 'search_scopes')";
    let listed = RealServer::query(&old_url, listing).await;
    let mut columns = each(&listed, "/name");
    columns.sort_unstable();

    run_sql(&old_url, "CREATE TABLE invoices (amount REAL); INSERT INTO invoices VALUES (1)").await;
    run_sql(&new_url, "CREATE TABLE invoices (amount REAL); INSERT INTO invoices VALUES (2)").await;
    let file = back_up(&old.setup).await;
    assert_eq!(columns_in_manifest(&manifest_of(&file)), columns);
    restore(&new, &file).await.exits(0);
    assert_eq!(RealServer::query(&new_url, "SELECT * FROM invoices").await, json!([{"amount": 2}]));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn another_programs_table_of_a_name_that_tarn_uses_stops_the_restore_and_is_kept() {
    let file = fixture("backup.zip");
    for (table, column, cause) in [
        ("meta", "value", "`meta` that is not Tarn's"),
        ("meta", "note", "Tarn needs that name"),
        ("runs", "value", "Tarn needs that name"),
    ] {
        let new = postgres().await;
        let url = new.database_url.clone().unwrap();
        let columns = format!("(key TEXT PRIMARY KEY, {column} TEXT)");
        run_sql(&url, &format!("CREATE TABLE {table} {columns}; INSERT INTO {table} VALUES ('a', 'b')"))
            .await;
        restore(&new, &file).await.exits(1).saying(table).saying(cause);
        let rows = RealServer::query(&url, &format!("SELECT * FROM {table}")).await;
        assert_eq!(rows, json!([{"key": "a", column: "b"}]));
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_wrong_key_leaves_no_table_in_the_database() {
    let new = postgres().await;
    let mut command = on_store(&new, "restore", &fixture("backup.zip"));
    command.env("TARN_MASTER_KEY", format!("{}=", "E".repeat(43)));
    Output::of(command).await.exits(2).saying("another master key");
    let tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(RealServer::query(new.database_url.as_ref().unwrap(), tables).await, json!([]));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_store_that_names_the_systems_roots_is_not_reached_without_a_trusted_certificate() {
    let mut new = postgres().await;
    let plain = new.database_url.take().unwrap();
    new.database_url = Some(format!("{plain}?sslrootcert=system"));
    restore(&new, &fixture("backup.zip")).await.exits(1).saying("TLS");
}

#[tokio::test]
async fn the_file_has_each_table_is_private_and_holds_no_key_or_secret() {
    let old = populated().await;
    let (key, file) = (line_of("master.key"), old.home().join("tarn.zip"));
    fs::write(old.data_dir().join("master.key"), &key).unwrap();
    fs::write(old.data_dir().join("admin.token"), "dummy-admin-token").unwrap();
    for _ in 0..2 {
        let output =
            Output::of(on_store(&old, "backup", &file)).await.exits(0).saying("master key is not in it");
        assert!(output.stdout.contains("and 11 files"), "{output:?}");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    for (name, bytes) in parts_of(&file) {
        for secret in [key.as_str(), "dummy-admin-token", "dummy-api-key", "dummy-password"] {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{secret} is in {name}");
        }
    }
    let manifest = manifest_of(&file);
    for (name, rows) in rows_in(&old) {
        let saved =
            manifest["tables"].as_array().unwrap().iter().find(|table| table["name"] == name.as_str());
        assert_eq!(saved.map(|table| &table["rows"]), Some(&json!(rows.len())), "{name}");
    }
}

#[tokio::test]
async fn numbers_that_the_old_store_gave_after_the_backup_are_not_given_again() {
    let old = serve(&setup().await).await;
    let file = back_up(&old.setup).await;
    let numbers = async |tarn: &Tarn| {
        let path = tarn.setup.files().join("one.db");
        Connection::open(&path).unwrap().execute_batch("CREATE TABLE t (id INTEGER)").unwrap();
        let id = tarn.json("tag create later").await["id"].clone();
        let sequence = tarn.json("change list").await[1]["sequence"].clone();
        let run = tarn.ingest(&format!("runs: [{{sqlite: {{catalog: c, path: {path:?}}}}}]"), 0).await;
        [text(&id), text(&sequence), text(&run["name"]).rsplit('/').next().unwrap()]
            .map(|number| number.parse::<i64>().unwrap())
    };
    let (given, new) = (numbers(&old).await, restored(setup().await, &file).await);
    assert_eq!(numbers(&new).await, given.map(|number| number + 1_000_000));
}
