//! Searches and SQL, and texts within the limits that are made to be slow.

use serde_json::json;
use tarn_proto::MASK;

use super::{Capped, DEFAULT, MIB, SCHEMA, creation, text};

#[tokio::test]
async fn searches() {
    let searches = [
        (json!({"parent": DEFAULT, "query": text(1025)}), "at most 1024 bytes"),
        (json!({"parent": DEFAULT, "query": "a ".repeat(65)}), "at most 64 words"),
        (json!({"parent": DEFAULT, "name_regex": text(1025)}), "at most 1024 bytes"),
        (json!({"parent": DEFAULT, "name_regex": "((a{100}){100}){100}"}), "size limit"),
    ];
    Capped::start().await.refuses("SearchService/SearchAssets", searches).await;
}

#[tokio::test]
async fn queries() {
    let query = |sql: String| json!({"parent": DEFAULT, "sql": sql});
    let tables: Vec<String> = (0..257).map(|number| format!("t{number}")).collect();
    let queries = [
        (query(format!("SELECT 1{}", " ".repeat(MIB))), "at most 1 MiB"),
        (query(format!("SELECT 1 FROM {}", tables.join(", "))), "at most 256 tables"),
        (query(format!("SELECT {}1{}", "(".repeat(129), ")".repeat(129))), "deeper than 128"),
        (query("EXPLAIN ".repeat(10_000)), "deeper than 128"),
    ];
    Capped::start().await.refuses("SqlService/Query", queries).await;
}

#[tokio::test]
async fn a_view_that_nests_too_deeply_is_kept_with_a_warning() {
    let server = Capped::with_catalog(None).await;
    for (dialect, start, repeated, cause) in [
        ("spark", "SELECT ", "(", "deeper than 128"),
        ("spark", "SELECT a", "::t", "deeper than 128"),
        ("spark", "SELECT CAST(1 AS ", "STRUCT<a ", "deeper than 128"),
        ("trino", "SELECT * FROM ", "((SELECT * FROM ", "deeper than 128"),
        ("trino", "SELECT * FROM t MATCH_RECOGNIZE(PATTERN ", "(", "deeper than 128"),
        ("trino", "SELECT * FROM t MATCH_RECOGNIZE(PATTERN (", "a|", "more than 2000"),
        ("mysql", "SELECT * FROM JSON_TABLE(a, '' COLUMNS(", "NESTED '' COLUMNS(", "deeper than 128"),
        ("postgres", "SELECT * FROM a", " JOIN a", "more than 2000 joins"),
    ] {
        let view = json!({"sql": format!("{start}{}", repeated.repeat(10_000)), "dialect": dialect});
        let asset = json!({"kind": "ASSET_KIND_VIEW", "short_name": "v", "table": {"view": view}});
        let kept =
            server.accepts("AnnotationService/DeclareAsset", json!({"parent": SCHEMA, "asset": asset})).await;
        assert!(kept["warnings"].to_string().contains(cause), "{start}{repeated}: {}", kept["warnings"]);
    }
}

#[tokio::test]
async fn a_view_that_is_one_long_chain_is_kept_with_a_warning() {
    let server = Capped::with_catalog(None).await;
    for link in ["+a", " OR a", " UNION SELECT a"] {
        let view = json!({"sql": format!("SELECT a{}", link.repeat((MIB - 1000) / link.len())), "dialect": "postgres"});
        let asset = json!({"kind": "ASSET_KIND_VIEW", "short_name": "v", "table": {"view": view}});
        let kept =
            server.accepts("AnnotationService/DeclareAsset", json!({"parent": SCHEMA, "asset": asset})).await;
        assert!(
            kept["warnings"].to_string().contains("chains more than 10000"),
            "{link}: {}",
            kept["warnings"]
        );
    }
}

/// In both texts, each find comes after the start of something that is never closed. Searching on to the end
/// each time would take more than the server has.
#[tokio::test]
async fn searching_a_text_does_not_take_its_length_squared() {
    let server = Capped::start().await;
    let metalake =
        json!({"metalake_id": "m", "metalake": {"properties": {"a": "://a:b&pwd=hidden&".repeat(40_000)}}});
    let created = server.accepts("MetalakeService/CreateMetalake", metalake).await;
    let shown = created["properties"]["a"].as_str().unwrap();
    assert!(shown.contains(MASK) && !shown.contains("hidden"));

    let script = format!("sql(\"{}", r#"\"'a'"#.repeat(60_000));
    let created =
        server.accepts("TapService/CreateTap", creation("tap", "t", json!({"script": script}))).await;
    assert!(created["script"] == script);
}
