//! Sources that refuse, throttle, stall or page oddly.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use tarn_test_support::unity::{Fault, Flavor};

use super::{FLAVORS, Lake, NO_RETRIES, assert_says, lists_tables, tally, text};

const TABLES: [&str; 2] = ["c.bad.t", "c.good.t"];

fn page(numbers: std::ops::Range<usize>, next_token: &str) -> Fault {
    let table = |number: usize| json!({"name": format!("t{number}"), "table_type": "MANAGED", "columns": []});
    Fault::Json(json!({"tables": numbers.map(table).collect::<Vec<Value>>(), "next_page_token": next_token}))
}

/// Answers the listings of schema `bad` by their number, from 0.
fn script(lake: &Lake, reply: impl Fn(usize) -> Option<Fault> + Send + Sync + 'static) {
    let calls = AtomicUsize::new(0);
    lake.unity.intercept(
        move |seen| if lists_tables(seen, "bad") { reply(calls.fetch_add(1, SeqCst)) } else { None },
    );
}

#[tokio::test]
async fn an_empty_page_with_a_token_does_not_end_the_listing() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t0"]).await;
        lake.unity.intercept(|seen| {
            lists_tables(seen, "s").then(|| match seen.param("page_token") {
                _ if seen.param("max_results").is_empty() => {
                    Fault::Raw { status: 400, body: "ask for pages".into() }
                }
                "" => page(0..100, "a"),
                "a" => page(0..0, "b +/="),
                "b +/=" => page(100..200, "c"),
                _ => page(200..250, ""),
            })
        });
        assert_eq!(tally(&lake.ingest(&[], 0).await), "found 251, stored 251, added 251");
        assert_eq!(lake.names().await.len(), 251);
    }
}

#[tokio::test]
async fn a_table_on_two_pages_is_counted_once() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.bad.t0"]).await;
    script(&lake, |call| Some(if call == 0 { page(0..3, "a") } else { page(2..4, "") }));
    assert_eq!(tally(&lake.ingest(&[], 0).await), "found 5, stored 5, added 5");
}

#[tokio::test]
async fn a_denied_schema_does_not_stop_the_others_and_an_excluded_catalog_is_never_entered() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["x.a.t", "x.b.t", "x.c.t", "system.query.history"]).await;
        lake.unity.intercept(|seen| {
            let is_denied = lists_tables(seen, "b") || seen.param("catalog_name") == "system";
            is_denied.then(|| Fault::denied("User lacks USE SCHEMA"))
        });
        let run = lake.ingest(&["exclude_catalogs: []", "filter: {exclude: ['^system']}"], 3).await;
        assert_eq!(run["state"], "RUN_STATE_PARTIAL");
        assert_says(text(&run["message"]), &["x.b", "User lacks USE SCHEMA"]);
        assert_says(&lake.only_problem(&run).await, &["DENIED x.b:", "User lacks USE SCHEMA"]);
        assert_eq!(lake.names().await, ["x", "x.a.t", "x.c.t"]);
        assert_eq!(
            lake.asked(|seen| seen.path.contains("system") || seen.param("catalog_name") == "system"),
            0
        );
        assert_eq!(lake.asked(|seen| lists_tables(seen, "b")), 1);
    }
}

#[tokio::test]
async fn a_passing_fault_is_retried() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        let faults = [Fault::Throttle { retry_after: 0 }, Fault::Truncate, Fault::unavailable()];
        script(&lake, move |call| faults.get(call).cloned());
        assert_eq!(tally(&lake.ingest(&[], 0).await), "found 3, stored 3, added 3");
        assert_eq!(lake.asked(|seen| lists_tables(seen, "bad")), 4);
    }
}

#[tokio::test]
async fn endless_throttling_gives_a_bounded_run_that_names_it() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        for (retry_after, tries, cause) in [(0, 2, "tried 2 times"), (3600, 1, "3600 s")] {
            lake.unity.clear_requests();
            lake.spoil_tables_of("bad", Fault::Throttle { retry_after });
            let run = lake.ingest(&["max_retries: 1"], 3).await;
            assert_says(&lake.only_problem(&run).await, &["FAILED c.bad:", "throttling", cause]);
            assert_eq!(lake.asked(|seen| lists_tables(seen, "bad")), tries);
            assert_eq!(lake.names().await, ["c", "c.good.t"]);
        }
    }
}

#[tokio::test]
async fn a_listing_that_never_ends_is_cut_off_with_the_cause_and_removes_nothing() {
    type Pager = fn(usize) -> Fault;
    let cases: [(Pager, usize, &str); 4] = [
        (|_| page(0..1, "again"), 2, "page token that it had sent before"),
        (|call| page(call..call + 1, ["a", "b"][call % 2]), 3, "page token that it had sent before"),
        (|call| page(0..0, &call.to_string()), 1000, "1000 pages in a row held nothing new"),
        (|call| page(call * 10..call * 10 + 10, &call.to_string()), 11, "more than 100 entries"),
    ];
    // The pages are made up here, so the flavor plays no part.
    let lake = Lake::with_tables(Flavor::OpenSource, &TABLES).await;
    lake.ingest(&[], 0).await;
    lake.unity.remove("table", "c.bad.t");
    for (pager, pages, cause) in cases {
        lake.unity.clear_requests();
        script(&lake, move |call| Some(pager(call)));
        let run = lake.ingest(&["max_listing_size: 100"], 3).await;
        assert_says(&lake.only_problem(&run).await, &["FAILED c.bad:", cause]);
        assert_eq!(lake.asked(|seen| lists_tables(seen, "bad")), pages, "{cause}");
        assert_eq!(run["counts"]["removed"], "0");
    }
}

#[tokio::test]
async fn a_broken_reply_is_never_read_as_an_empty_list() {
    let raw = |status: u16, body: &str| Fault::Raw { status, body: body.into() };
    let cases = [
        (Fault::Truncate, "body"),
        (raw(200, r#"{"tables": ["#), "not the expected JSON"),
        (raw(200, "<html>Sign in</html>"), "not the expected JSON"),
        (raw(404, "No such route"), "HTTP 404: No such route"),
        (Fault::Json(json!({"error_code": "INTERNAL_ERROR"})), "INTERNAL_ERROR"),
        (Fault::Json(json!({"status": "maintenance"})), "not a list: it has no `tables`"),
        (Fault::Json(json!({"schemas": []})), "not a list: it has no `tables`"),
    ];
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        lake.ingest(&[NO_RETRIES], 0).await;
        let before = lake.tarn.export().await;
        // A get would now confirm a removal, so only the failed listing keeps the table.
        lake.unity.remove("table", "c.bad.t");
        for (fault, cause) in cases.clone() {
            lake.spoil_tables_of("bad", fault);
            let run = lake.ingest(&[NO_RETRIES], 3).await;
            assert_says(&lake.only_problem(&run).await, &["FAILED c.bad:", cause]);
        }
        assert_eq!(lake.tarn.export().await, before);
    }
}

#[tokio::test]
async fn a_silent_call_times_out_and_the_rest_is_crawled() {
    // Only on Databricks does a table take a call of its own.
    let cases = [
        (Flavor::OpenSource, "volumes", "found 3, stored 3, added 3"),
        (Flavor::Databricks, "tables/c.s.silent", "found 3, stored 2, failed 1, added 2"),
    ];
    for (flavor, path, counts) in cases {
        let lake = Lake::with_tables(flavor, &["c.s.silent", "c.s.t"]).await;
        lake.spoil_path(path, Fault::Stall);
        let run = lake.ingest(&[NO_RETRIES, "timeout_seconds: 1.5"], 3).await;
        assert_says(&lake.only_problem(&run).await, &["c.s:", "timed out"]);
        assert_eq!(tally(&run), counts);
        assert!(lake.tarn.export().await.has("c.s.t"));
    }
}

#[tokio::test]
async fn a_server_without_the_models_api_is_discovered_in_full() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    lake.spoil_path("models", Fault::Raw { status: 404, body: "Not Found".into() });
    assert_eq!(tally(&lake.ingest(&[], 0).await), "found 2, stored 2, added 2");
}
