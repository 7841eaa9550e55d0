//! Jobs that report their lineage to `POST /api/v1/lineage`.

use serde_json::{Value, json};
use tarn_test_support::{RealServer, TOKEN, Tarn, python};

use super::{Lake, NOTHING, edges, impacted, pairs, reached, real::Postgres, text, unresolved};
use crate::start;

const UNITY: &str = "unity-catalog";

/// An event of the job `etl/load`. Runs are numbered, and a higher one is later.
fn event(event_type: &str, run: u8, inputs: &[&str], outputs: &[&str]) -> Value {
    let datasets = |names: &[&str]| -> Vec<Value> {
        names.iter().map(|name| json!({"namespace": UNITY, "name": name})).collect()
    };
    json!({
        "eventType": event_type,
        "eventTime": format!("2020-01-01T00:{run:02}:00Z"),
        "run": {"runId": format!("00000000-0000-4000-8000-{run:012}")},
        "job": {"namespace": "etl", "name": "load"},
        "inputs": datasets(inputs),
        "outputs": datasets(outputs),
    })
}

/// A run that makes `c.s.out.total` from `c.s.a.amount`, where `c.s.a.status` allows.
fn event_with_columns() -> Value {
    let input = |field: &str, kind: &str, subtype: &str| {
        let transformations = json!([{"type": kind, "subtype": subtype}]);
        json!({"namespace": UNITY, "name": "c.s.a", "field": field, "transformations": transformations})
    };
    let mut sent = event("COMPLETE", 1, &["c.s.a"], &["c.s.out"]);
    sent["outputs"][0]["facets"] = json!({"columnLineage": {
        "fields": {"total": {"inputFields": [input("amount", "DIRECT", "AGGREGATION")]}},
        "dataset": [input("status", "INDIRECT", "FILTER")],
    }});
    sent
}

fn request(tarn: &Tarn, query: &str) -> reqwest::RequestBuilder {
    tarn.http.post(format!("{}/api/v1/lineage{query}", tarn.url)).header("content-type", "application/json")
}

/// The status and the body of the reply.
async fn post(tarn: &Tarn, query: &str, body: String) -> (u16, String) {
    let response = request(tarn, query).bearer_auth(TOKEN).body(body).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn report(tarn: &Tarn, sent: &Value) {
    assert_eq!(post(tarn, "", sent.to_string()).await, (201, String::new()));
}

/// Not discovered yet.
async fn three_tables() -> Lake {
    let lake = Lake::new().await;
    lake.table("c.s.a", &["id", "amount", "status"]);
    lake.table("c.s.b", &["id"]);
    lake.table("c.s.out", &["id", "total"]);
    lake
}

#[tokio::test]
async fn a_job_joins_its_datasets_whether_it_reports_before_or_after_their_discovery() {
    for is_job_first in [true, false] {
        let lake = three_tables().await;
        if is_job_first {
            report(&lake.tarn, &event_with_columns()).await;
            let waiting = lake.tarn.json("lineage etl/load").await;
            assert_eq!(unresolved(&waiting), ["unity-catalog/c.s.a", "unity-catalog/c.s.out"]);
            assert_eq!(reached(&waiting), NOTHING);
        }
        lake.discover(&["c"]).await;
        if !is_job_first {
            report(&lake.tarn, &event_with_columns()).await;
        }
        let lineage = lake.tarn.json("lineage c.s.out").await;
        assert_eq!(
            edges(&lineage),
            ["c.s.a -> etl/load READS REPORTED", "etl/load -> c.s.out WRITES REPORTED"]
        );
        assert_eq!(unresolved(&lineage), NOTHING);
        let expected = ["c.s.a.amount -> etl/load.c.s.out.total", "etl/load.c.s.out.total -> c.s.out.total"];
        assert_eq!(pairs(&lake.tarn.json("lineage c.s.out --column total").await), expected);
    }
}

#[tokio::test]
async fn impact_passes_through_a_job_by_the_columns_that_it_uses() {
    let lake = three_tables().await;
    lake.discover(&["c"]).await;
    report(&lake.tarn, &event_with_columns()).await;
    for (column, columns) in [("amount", json!(["total"])), ("status", json!([]))] {
        let impact = lake.tarn.json(&format!("impact c.s.a --column {column}")).await;
        assert_eq!(impacted(&impact), ["1 etl/load", "2 c.s.out"], "{column}");
        assert_eq!(impact["assets"][1]["columns"], columns, "{column}");
    }
    assert_eq!(impacted(&lake.tarn.json("impact c.s.a --column id").await), NOTHING);
}

#[tokio::test]
async fn a_job_is_exported_once_and_drawn_with_what_it_waits_for() {
    let lake = three_tables().await;
    lake.discover(&["c"]).await;
    let mut sent = event("COMPLETE", 1, &["c.s.a"], &["c.s.out", "c.s.later"]);
    sent["job"]["facets"] = json!({"documentation": {"description": "Loads the totals"}});
    for _ in 0..2 {
        report(&lake.tarn, &sent).await;
    }
    let export = lake.tarn.export().await;
    assert_eq!(export.names(), ["c", "c.s.a", "c.s.b", "c.s.out", "etl/load"]);
    assert_eq!(export.asset("etl/load")["kind"], "job");
    assert_eq!(export.asset("etl/load")["metadata"]["comment"], "Loads the totals");
    assert_eq!(export.edges_of("READS"), ["c.s.a -> etl/load"]);
    assert_eq!(export.edges_of("WRITES"), ["etl/load -> c.s.out"]);
    assert_eq!(export.edges.iter().filter(|edge| edge["evidence"] == "reported").count(), 2);

    let tree = lake.tarn.run("lineage c.s.a --downstream").await.exits(0).stdout;
    let expected = [
        "Downstream of c.s.a (table)",
        "└── etl/load (job) [READS, reported]",
        "    ├── c.s.out (table) [WRITES, reported]",
        "    └── unity-catalog/c.s.later (not in the index) [WRITES]",
    ];
    assert_eq!(tree.lines().collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn only_a_newer_run_that_completes_replaces_a_jobs_inputs() {
    let lake = three_tables().await;
    lake.discover(&["c"]).await;
    for (sent, inputs) in [
        (event("COMPLETE", 2, &["c.s.a"], &["c.s.out"]), vec!["c.s.a"]),
        (event("FAIL", 3, &["c.s.b"], &[]), vec!["c.s.a", "c.s.b"]),
        (event("START", 4, &["c.s.b"], &[]), vec!["c.s.a", "c.s.b"]),
        (event("COMPLETE", 4, &[], &[]), vec!["c.s.b"]),
        (event("COMPLETE", 1, &["c.s.a"], &[]), vec!["c.s.b"]),
    ] {
        report(&lake.tarn, &sent).await;
        assert_eq!(reached(&lake.tarn.json("lineage etl/load --upstream").await), inputs, "{sent}");
    }
    lake.discover(&["c"]).await;
    assert_eq!(reached(&lake.tarn.json("lineage etl/load").await), ["c.s.b", "c.s.out"]);
}

#[tokio::test]
async fn a_dataset_is_found_by_server_path_or_symlink_and_never_by_its_bare_name() {
    let lake = three_tables().await;
    lake.stored("c.s.files", &["id"], "s3://lake/files");
    lake.discover(&["c"]).await;
    let symlinks = json!({"identifiers": [{"namespace": UNITY, "name": "c.s.b", "type": "TABLE"}]});
    let mut sent = event("COMPLETE", 1, &[], &[]);
    sent["inputs"] = json!([
        {"namespace": lake.unity.url(), "name": "c.s.a"},
        {"namespace": "s3a://lake", "name": "files/day=1/part-0.parquet"},
        {"namespace": "s3://scratch", "name": "b", "facets": {"symlinks": symlinks}},
        {"namespace": "elsewhere", "name": "c.s.out"},
    ]);
    report(&lake.tarn, &sent).await;
    let lineage = lake.tarn.json("lineage etl/load --depth 1").await;
    assert_eq!(reached(&lineage), ["c.s.a", "c.s.b", "c.s.files"]);
    assert_eq!(unresolved(&lineage), ["elsewhere/c.s.out"]);
}

#[tokio::test]
async fn a_job_that_writes_what_it_reads_is_a_cycle() {
    let lake = three_tables().await;
    lake.discover(&["c"]).await;
    report(&lake.tarn, &event("COMPLETE", 1, &["c.s.a"], &["c.s.a"])).await;
    let tree = lake.tarn.run("lineage c.s.a --upstream").await.exits(0).stdout;
    assert_eq!(tree.lines().last(), Some("    └── c.s.a (table) [READS, reported] (cycle)"));
}

#[tokio::test]
async fn an_event_goes_to_the_metalake_that_the_query_names() {
    let (tarn, body) = (start().await, event("START", 1, &["c.s.a"], &[]).to_string());
    assert_eq!(post(&tarn, "?metalake=other", body.clone()).await.0, 404);
    tarn.run("metalake create other").await.exits(0);
    assert_eq!(post(&tarn, "?metalake=other", body).await.0, 201);
    assert_eq!(unresolved(&tarn.json("lineage etl/load --metalake other").await), ["unity-catalog/c.s.a"]);
    tarn.run("lineage etl/load").await.exits(1).saying("not in the index");
}

#[tokio::test]
async fn a_bad_event_is_refused_with_its_cause_and_stores_nothing() {
    let tarn = start().await;
    let names: Vec<String> = (0..1001).map(|number| format!("c.s.t{number}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (body, cause) in [
        ("{".to_owned(), "not an OpenLineage event"),
        ("{}".to_owned(), "no `job`"),
        (event("DONE", 1, &[], &[]).to_string(), "DONE"),
        (event("START", 1, &[""], &[]).to_string(), "`inputs[0].name` is empty"),
        (event("START", 1, &names, &[]).to_string(), "at most 1000 datasets"),
    ] {
        let (status, reply) = post(&tarn, "", body).await;
        let reply: Value = serde_json::from_str(&reply).unwrap();
        assert!(status == 400 && text(&reply["error"]["message"]).contains(cause), "{status} {reply}");
    }
    let without_token = request(&tarn, "").body(event("START", 1, &[], &[]).to_string());
    assert_eq!(without_token.send().await.unwrap().status().as_u16(), 401);
    assert_eq!(tarn.export().await.names(), NOTHING);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn openlineages_own_client_reports_a_job_between_postgres_tables() {
    let db = Postgres::with(
        "CREATE TABLE orders (id int, amount int, status text); CREATE TABLE totals (total int);
         CREATE VIEW dashboard AS SELECT total AS revenue FROM totals",
    )
    .await;
    let server = RealServer::shared("postgres");
    let namespace = format!("postgres://{}:{}", server.get("host"), server.get("port"));
    let [input, output] = ["orders", "totals"].map(|table| format!("{}.public.{table}", db.database()));
    let arguments = [db.tarn.url.as_str(), TOKEN, namespace.as_str(), input.as_str(), output.as_str()];
    python("openlineage_client.py", &arguments);

    let expected = [
        "db.public.orders -> etl/daily_totals READS REPORTED",
        "db.public.totals -> db.public.dashboard VIEW_OF DECLARED",
        "etl/daily_totals -> db.public.totals WRITES REPORTED",
    ];
    assert_eq!(edges(&db.tarn.json("lineage db.public.dashboard").await), expected);
    let traced = db.tarn.json("lineage db.public.dashboard --column revenue").await;
    assert_eq!(reached(&traced), ["db.public.orders", "db.public.totals", "etl/daily_totals"]);
    assert_eq!(traced["nodes"][1]["columns"], json!(["amount"]));
    let impact = db.tarn.json("impact db.public.orders --column status").await;
    assert_eq!(impacted(&impact), ["1 etl/daily_totals", "2 db.public.totals", "3 db.public.dashboard"]);
}

#[tokio::test]
async fn an_undeclared_job_is_gone_until_its_next_event() {
    let lake = three_tables().await;
    lake.discover(&["c"]).await;
    report(&lake.tarn, &event("COMPLETE", 1, &["c.s.a"], &["c.s.out"])).await;
    let is_found = async || lake.tarn.json("search load").await.to_string().contains("etl/load");
    assert!(is_found().await);

    let ann = lake.tarn.user("ann").await;
    ann.grant("VIEW_JOB", "metalake").await;
    ann.run("asset undeclare etl/load").await.exits(1).saying("lacks ANNOTATE");
    ann.grant("REPORT_LINEAGE", "metalake").await;
    ann.run("asset undeclare etl/load").await.exits(0);
    lake.tarn.run("asset undeclare etl/load").await.exits(1).saying("already removed");
    assert_eq!(impacted(&lake.tarn.json("impact c.s.a").await), NOTHING);
    assert_eq!(reached(&lake.tarn.json("lineage c.s.out").await), NOTHING);
    assert_eq!(lake.tarn.export().await.names(), ["c", "c.s.a", "c.s.b", "c.s.out"]);
    assert!(!is_found().await);

    report(&lake.tarn, &event("START", 2, &["c.s.b"], &[])).await;
    assert_eq!(edges(&lake.tarn.json("lineage etl/load").await), ["c.s.b -> etl/load READS REPORTED"]);
    assert!(is_found().await);
}
