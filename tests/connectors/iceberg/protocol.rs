//! Config, URLs, paging and errors, on fakes.

use serde_json::{Value, json};
use tarn_connector::{Connector, ErrorKind};
use tarn_iceberg::PROVIDER;
use tarn_proto::AssetKind;
use tarn_test_support::{connect, schema_ref, try_connect};

use super::{
    TABLES, VIEWS, at_uri, failure,
    fake::{Fake, error, identifiers},
    names, namespaces, table_ref,
};

#[tokio::test]
async fn nested_namespaces_are_walked_and_joined_by_the_separator() {
    for (config, separator) in [
        (json!({}), "%1F"),
        (json!({"overrides": {"namespace-separator": "%7C"}}), "%7C"),
        (json!({"defaults": {"namespace-separator": "::"}}), "%3A%3A"),
    ] {
        let fake = Fake::start(config, move |asked| {
            let path = asked.path.replace(separator, "^");
            let parent = asked.parameter("parent").map(|parent| parent.replace(separator, "^"));
            match (path.as_str(), parent.as_deref()) {
                ("/v1/namespaces", None) => (200, json!({"namespaces": [["a.b"], ["a"], ["a b+c"]]})),
                ("/v1/namespaces", Some("a")) => (200, json!({"namespaces": [["a", "b"]]})),
                ("/v1/namespaces", Some("a^b")) => (200, json!({"namespaces": [["a", "b", "c"]]})),
                ("/v1/namespaces", Some("a^b^c" | "a.b" | "a%20b%2Bc")) => (200, json!({"namespaces": []})),
                ("/v1/namespaces/a^b^c/tables", _) => identifiers(&["deep"], None),
                ("/v1/namespaces/a.b/tables", _) => identifiers(&["dotted"], None),
                ("/v1/namespaces/a%20b%2Bc/tables", _) => identifiers(&["spaced"], None),
                _ => error(418, "Unexpected"),
            }
        })
        .await;
        let source = at_uri(&fake.uri);
        for size in [1, 2, 100] {
            assert_eq!(namespaces(&source, size).await.unwrap(), ["a", "a b+c", "a.b", "a/b", "a/b/c"]);
        }
        for (path, table) in
            [(vec!["a", "b", "c"], "deep"), (vec!["a.b"], "dotted"), (vec!["a b+c"], "spaced")]
        {
            assert_eq!(names(&source, &schema_ref(&path), TABLES, 10).await.unwrap(), [table]);
        }
        assert_eq!(fake.count("/v1/config"), 1);
    }
}

#[tokio::test]
async fn a_level_that_holds_the_separator_cannot_reach_another_namespace() {
    let fake = Fake::start(json!({}), |_| (200, json!({}))).await;
    let dropped = at_uri(&fake.uri).drop_schema(&schema_ref(&["a\u{1f}b"]), true).await;
    assert_eq!((failure(dropped), fake.asked().len()), (Some(ErrorKind::Invalid), 1));
}

#[tokio::test]
async fn the_prefix_is_used_as_sent_and_in_order_of_precedence() {
    for (config, own, expected) in [
        (json!({"overrides": {"prefix": "catalogs/lake"}}), "mine", "/v1/catalogs/lake/namespaces"),
        (json!({"defaults": {"prefix": "dev%7Cwh"}}), "", "/v1/dev%7Cwh/namespaces"),
        (json!({"defaults": {"prefix": "theirs"}}), "mine", "/v1/mine/namespaces"),
        (json!({"defaults": null, "overrides": {}}), "", "/v1/namespaces"),
    ] {
        let fake = Fake::start(config, |_| (200, json!({"namespaces": []}))).await;
        let source =
            connect(&PROVIDER, &[("uri", fake.uri.as_str()), ("prefix", own), ("warehouse", "s3://a b")]);
        source.test(None).await.unwrap();
        let asked = fake.asked();
        assert_eq!(asked[0].query, "warehouse=s3%3A%2F%2Fa%20b");
        assert_eq!((asked[1].path.as_str(), asked[1].parameter("pageToken")), (expected, Some("")));
    }
}

#[tokio::test]
async fn a_failed_listing_is_never_an_empty_or_missing_catalog() {
    for answer in [
        (404, json!("no route")),
        error(404, "NoSuchNamespaceException"),
        (200, json!({"error": {"type": "Oops"}})),
        (200, json!({"namespaces": [], "next-page-token": "again"})),
    ] {
        let fake = Fake::start(json!({}), move |_| answer.clone()).await;
        assert_eq!(failure(namespaces(&at_uri(&fake.uri), 10).await), Some(ErrorKind::Source));
    }
}

#[tokio::test]
async fn only_the_sources_own_word_makes_a_table_missing() {
    for (answer, expected) in [
        (error(404, "NoSuchTableException"), ErrorKind::NotFound),
        (error(404, "NoSuchNamespaceException"), ErrorKind::NotFound),
        (error(404, "NoSuchWarehouseException"), ErrorKind::Config),
        // The table is there, but its metadata file is not.
        (error(404, "NotFoundException"), ErrorKind::Source),
        ((404, Value::Null), ErrorKind::Source),
        (error(403, "ForbiddenException"), ErrorKind::Denied),
        (error(406, "UnsupportedOperationException"), ErrorKind::Unsupported),
    ] {
        let fake = Fake::start(json!({}), move |_| answer.clone()).await;
        assert_eq!(failure(at_uri(&fake.uri).get_asset(&table_ref(&["n"], "t")).await), Some(expected));
    }
}

#[tokio::test]
async fn pages_are_followed_past_an_empty_one_and_cut_to_size() {
    let fake = Fake::start(json!({}), |asked| match asked.parameter("pageToken") {
        Some("") => identifiers(&["c", "a", "b"], Some("x+1=".into())),
        Some("x%2B1%3D") => identifiers(&[], Some("last".into())),
        Some("last") => identifiers(&["d"], None),
        _ => error(418, "Unexpected"),
    })
    .await;
    assert_eq!(
        names(&at_uri(&fake.uri), &schema_ref(&["n"]), TABLES, 2).await.unwrap(),
        ["a", "b", "c", "d"]
    );
}

#[tokio::test]
async fn a_server_that_ignores_the_parent_is_listed_once() {
    let fake = Fake::start(json!({}), |asked| match asked.parameter("pageToken") {
        Some("") => (200, json!({"namespaces": [["a"], ["b"]], "next-page-token": "b"})),
        _ => (200, json!({"namespaces": [["b", "c"], ["x", "y"]]})),
    })
    .await;
    for size in [1, 100] {
        assert_eq!(namespaces(&at_uri(&fake.uri), size).await.unwrap(), ["a", "b", "b/c", "x/y"]);
    }
}

#[tokio::test]
async fn a_namespace_that_refuses_to_list_children_hides_no_other() {
    let fake = Fake::start(json!({}), |asked| match asked.parameter("parent") {
        None => (200, json!({"namespaces": [["closed"], ["flat"]]})),
        Some("closed") => error(403, "ForbiddenException"),
        Some(_) => error(400, "BadRequestException"),
    })
    .await;
    assert_eq!(namespaces(&at_uri(&fake.uri), 10).await.unwrap(), ["closed", "flat"]);
}

#[tokio::test]
async fn views_are_asked_for_only_where_they_are_announced() {
    let announced = json!({"endpoints": ["GET /v1/{prefix}/namespaces/{namespace}/views"]});
    for (config, setting, expected) in [(announced, "", 1), (json!({}), "", 0), (json!({}), "true", 1)] {
        let fake = Fake::start(config, |_| identifiers(&["v"], None)).await;
        let source = connect(&PROVIDER, &[("uri", fake.uri.as_str()), ("view-endpoints-supported", setting)]);
        assert_eq!(names(&source, &schema_ref(&["n"]), VIEWS, 10).await.unwrap().len(), expected);
        assert_eq!(fake.count("/v1/namespaces/n/views"), expected);
    }
}

#[tokio::test]
async fn a_drop_asks_for_no_purge_and_is_not_repeated_when_its_outcome_is_unknown() {
    let fake = Fake::start(json!({}), |_| error(502, "CommitStateUnknownException")).await;
    let source = at_uri(&fake.uri);
    let refusal = source.drop_asset(&table_ref(&["n"], "t")).await.unwrap_err();
    assert!(refusal.message.contains("may or may not"), "{refusal}");
    let view = schema_ref(&["n"]).asset(AssetKind::View, "t");
    assert_eq!(failure(source.drop_asset(&view).await), Some(ErrorKind::Unsupported));

    let asked = fake.asked();
    assert_eq!(
        (asked.len(), asked[1].method.as_str(), asked[1].query.as_str()),
        (2, "DELETE", "purgeRequested=false")
    );
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    for (key, value, named) in [
        ("authentication.type", "Kerberos", "Kerberos"),
        ("authentication.kerberos.principal", "tarn", "Kerberos"),
        ("gravitino.bypass.authentication.type", "kerberos", "Kerberos"),
        ("gravitino.bypass.rest.sigv4-enabled", "true", "SigV4"),
        ("rest.auth.type", "basic", "`rest.auth.type`"),
        ("gravitino.bypass.rest.client.tls.configurer-impl", "com.example.Tls", "`ca_cert`"),
        ("credential", "id:hunter2", "not both"),
    ] {
        let settings = [("uri", "http://127.0.0.1"), ("token", "abcdef"), (key, value)];
        let refusal = try_connect(&PROVIDER, &settings).err().unwrap();
        assert!(refusal.kind == ErrorKind::Config && refusal.message.contains(named), "{refusal}");
    }
}
