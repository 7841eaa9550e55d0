use serde_json::{Value, json};
use tarn_test_support::{RealServer, Tarn, run_sql};

use super::{AWKWARD, cancel_midway, create, delete, fields, load, many_rows_ending_badly, refuse};

/// Gives the URL of an empty database, which is also in a secret.
async fn start() -> (Tarn, String) {
    let url = RealServer::shared("postgres").new_database().await;
    let tarn = crate::start_with_worker().await;
    tarn.json(&format!("secret create pg -p url={url}")).await;
    (tarn, url)
}

fn table(name: &str) -> Value {
    json!({"postgres": {"url": "${secret:pg.url}", "table": name}})
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_are_appended_upserted_replaced_and_deleted() {
    let (tarn, url) = start().await;
    let stored = async || RealServer::query(&url, "SELECT * FROM shop.orders ORDER BY id").await;
    for (name, mode) in [("add", "APPEND"), ("merge", "UPSERT"), ("swap", "TRUNCATE")] {
        create(&tarn, name, mode, &table("shop.orders"), json!({"rules": [{"sql": "id > 0"}]})).await;
    }

    load(&tarn, "add", json!([{"id": 1, "item": "a"}, {"id": -1, "item": "rejected"}])).await.exits(0);
    load(&tarn, "add", json!([{"id": 2, "item": "b"}])).await.exits(0);
    assert_eq!(stored().await, json!([{"id": 1, "item": "a"}, {"id": 2, "item": "b"}]));

    load(&tarn, "merge", json!([{"ID": 2, "paid": true}, {"ID": 3, "paid": false}])).await.exits(0);
    let merged = json!([
        {"id": 1, "item": "a", "paid": null},
        {"id": 2, "item": "b", "paid": true},
        {"id": 3, "item": null, "paid": false},
    ]);
    assert_eq!(stored().await, merged);

    refuse(&tarn, "swap", json!([{"id": -1}]), "a run needs one that passes").await;
    assert_eq!(stored().await, merged);
    load(&tarn, "swap", json!([{"id": 9, "item": "z"}])).await.exits(0);
    assert_eq!(stored().await, json!([{"id": 9, "item": "z", "paid": null}]));

    create(&tarn, "own", "UPSERT", &table("own"), json!({})).await;
    load(&tarn, "own", json!([{"id": 1}])).await.exits(0);
    delete(&tarn, "own", "DATA_ONLY").await;
    assert_eq!(RealServer::query(&url, "SELECT * FROM own").await, json!([]));
    delete(&tarn, "own", "CONFIG_AND_DATA").await;
    assert_eq!(RealServer::query(&url, "SELECT to_regclass('own') AS own").await, json!([{"own": null}]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn types_and_awkward_names_arrive_as_they_are() {
    let (tarn, url) = start().await;
    let column = "a\"; DROP TABLE x; --";
    let types = [
        ("id", "int"),
        (column, "string"),
        ("price", "decimal(20,2)"),
        ("day", "date"),
        ("tags", "array<string>"),
    ];
    let pipeline =
        json!({"fields": fields(&types), "transform": {"sql": "SELECT *, now() AS seen FROM records"}});
    create(&tarn, "odd", "UPSERT", &table("`s\"'`.`t\"; --`"), pipeline).await;
    for text in ["first", AWKWARD] {
        let row = json!({"id": 1, column: text, "price": "123456789012345678.90", "day": "2024-02-29", "tags": [text]});
        load(&tarn, "odd", json!([row])).await.exits(0);
    }
    let query = r#"SELECT "a""; DROP TABLE x; --" AS text, price::text AS price, day + 1 AS next, tags,
                   pg_typeof(seen)::text LIKE 'timestamp%' AS is_time FROM "s""'"."t""; --""#;
    let expected = json!({"text": AWKWARD, "price": "123456789012345678.90", "next": "2024-03-01", "tags": [AWKWARD], "is_time": true});
    assert_eq!(RealServer::query(&url, query).await, json!([expected]));

    run_sql(&url, "CREATE TABLE typed (id int, code uuid, tags varchar(3)[], share numeric)").await;
    create(&tarn, "typed", "APPEND", &table("typed"), json!({})).await;
    let row =
        json!({"id": 1, "code": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "tags": ["x", "y"], "share": 0.25});
    load(&tarn, "typed", json!([row])).await.exits(0);
    refuse(&tarn, "typed", json!([{"id": 1.5}]), "cannot be stored as integer").await;
    refuse(&tarn, "typed", json!([{"tags": ["too long"]}]), "too long for type").await;
    let long_name = "x".repeat(64);
    refuse(&tarn, "typed", json!([{long_name: 1}]), "63 bytes").await;
    assert_eq!(RealServer::query(&url, "SELECT * FROM typed").await, json!([row]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_failed_or_cancelled_run_leaves_the_table_as_it_was() {
    let (tarn, url) = start().await;
    run_sql(
        &url,
        "CREATE TABLE t (id bigint NOT NULL, n bigint CHECK (n < 10)); INSERT INTO t VALUES (1, 1)",
    )
    .await;
    let assert_unchanged =
        async || assert_eq!(RealServer::query(&url, "SELECT * FROM t").await, json!([{"id": 1, "n": 1}]));
    for (name, mode) in [("add", "APPEND"), ("merge", "UPSERT"), ("swap", "TRUNCATE")] {
        create(&tarn, name, mode, &table("t"), json!({})).await;
        refuse(&tarn, name, json!([{"id": 1, "n": 2, "new": 1}, {"id": 2, "n": 10}]), "t_n_check").await;
        assert_unchanged().await;
    }
    refuse(&tarn, "merge", json!([{"id": 1, "n": 2}, {"id": 1, "n": 3}]), "duplicate key").await;
    refuse(&tarn, "merge", many_rows_ending_badly(), "is null").await;

    let strict = json!({"rules": [{"sql": "id > 0"}], "max_rejected_rows": 0});
    create(&tarn, "strict", "APPEND", &table("fresh.t"), strict).await;
    refuse(&tarn, "strict", many_rows_ending_badly(), "the limit is 0").await;
    assert_eq!(
        RealServer::query(&url, "SELECT to_regnamespace('fresh') AS fresh").await,
        json!([{"fresh": null}])
    );

    let stall = "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(120); RETURN NEW; END';
                 CREATE TRIGGER stall BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stall()";
    run_sql(&url, stall).await;
    let sleepers =
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    let is_stalled = async || RealServer::query(&url, sleepers).await != json!([]);
    cancel_midway(&tarn, "swap", json!([{"id": 2}]), async || is_stalled().await).await;
    crate::eventually("the statement is cancelled", async || !is_stalled().await).await;
    assert_unchanged().await;
}
