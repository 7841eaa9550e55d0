//! Mistakes in `ingest.yaml` are refused before anything runs, with their line and a hint.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{Lake, file};

/// Each case is some settings, the line at fault, and the hint.
async fn assert_refused(cases: &[(&[&str], u32, &str)], flags: &[&str]) {
    let lake = Lake::shop(Flavor::OpenSource).await;
    for &(settings, line, hint) in cases {
        let refused = lake.tarn.ingest_with(&file("lake", &lake.unity, settings), flags).await;
        assert_eq!(refused.exits(2).saying(&format!("ingest.yaml:{line}: ")).saying(hint).stdout, "");
    }
    assert_eq!(lake.unity.requests().len(), 0);
    for noun in ["connection", "ingestion", "run"] {
        assert_eq!(lake.tarn.json(&format!("{noun} list")).await, json!([]), "{noun}");
    }
}

#[tokio::test]
async fn a_glob_and_a_look_ahead_are_refused() {
    let cases: &[(&[&str], u32, &str)] = &[
        (&["filter: {include: ['*_old']}"], 5, "not globs; try `.*_old$`"),
        (&["filter:", "  include:", "    - fine", "    - '^(?!tmp).*'"], 8, "put a pattern under `exclude`"),
        (&["filter:", "  exclude: ['a(']"], 6, r"Put \ before a character"),
    ];
    assert_refused(cases, &[]).await;
    assert_refused(cases, &["--dry-run"]).await;
}

#[tokio::test]
async fn an_unknown_key_is_refused_with_the_nearest_known_one() {
    let cases: &[(&[&str], u32, &str)] = &[
        (&["include_volume: false"], 5, "`include_volumes`?"),
        (&["tags: [gold]", "page_sise: 5"], 6, "`page_size`?"),
        (&["filter:", "  includes: [a]"], 6, "`include`?"),
    ];
    assert_refused(cases, &[]).await;
}

#[tokio::test]
async fn a_value_that_cannot_work_is_refused() {
    let cases: &[(&[&str], u32, &str)] = &[
        (&["page_size: 0"], 5, "from 1 to 1000"),
        (&["page_size: 1001"], 5, "from 1 to 1000"),
        (&["verify_ssl: maybe"], 5, "true or false"),
        (&["include_models: maybe"], 5, "true or false"),
        (&["ca_cert: nonsense"], 5, "BEGIN CERTIFICATE"),
        (&["client_id: dummy-client"], 5, "`client_id` and `client_secret` go together"),
        (&["token: dummy-token", "client_id: dummy-client", "client_secret: dummy-secret"], 6, "not both"),
        (&["token: ${env:UC_TOKEN}"], 5, "UC_TOKEN is not set"),
        (&["external_links: [{name: Docs, url: wiki}]"], 5, "https://"),
    ];
    assert_refused(cases, &[]).await;
}

#[tokio::test]
async fn the_host_is_required() {
    let tarn = crate::start().await;
    let refused = tarn.ingest_with("name: lake\nruns:\n  - unitycatalog:\n      page_size: 5\n", &[]).await;
    refused.exits(2).saying("ingest.yaml:3: `host` is required");
}
