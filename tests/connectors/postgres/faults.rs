//! Servers that fail, stall or go away.

use std::time::Duration;

use tarn_connector::{Connector, ErrorKind, PageRequest};
use tarn_postgres::PROVIDER;
use tarn_proto::Alteration;
use tarn_test_support::*;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
    task::JoinHandle,
    time::timeout,
};

use super::{
    Database, RELATIONS, column_names, get_table,
    relay::{Relay, read_frame},
    table_ref,
};

/// Answers one client's first message with `reply`, then only listens. The task ends when the client leaves.
async fn scripted_server(reply: Vec<u8>) -> (String, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    let url = format!("postgres://reader@{}/shop", listener.local_addr().expect("it is bound"));
    let task = tokio::spawn(async move {
        let (mut client, _) = listener.accept().await.expect("a client comes");
        read_frame(&mut client).await.expect("it speaks first");
        client.write_all(&reply).await.expect("it listens");
        let mut rest = Vec::new();
        _ = client.read_to_end(&mut rest).await;
    });
    (url, task)
}

fn message(tag: u8, body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![tag];
    bytes.extend((body.len() as u32 + 4).to_be_bytes());
    bytes.extend(body);
    bytes
}

#[tokio::test]
async fn a_refused_login_is_never_a_missing_table() {
    for (state, kind) in [
        ("3D000", ErrorKind::Config),
        ("28000", ErrorKind::Unauthenticated),
        ("42501", ErrorKind::Denied),
        ("53300", ErrorKind::Throttled),
        ("57P03", ErrorKind::Unavailable),
    ] {
        let (url, _) =
            scripted_server(message(b'E', format!("SFATAL\0C{state}\0Mnot now\0\0").as_bytes())).await;
        let source =
            connect(&PROVIDER, &[("url", url.as_str()), ("sslmode", "disable"), ("max_retries", "0")]);
        let error = source.get_asset(&table_ref("public", "t")).await.unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains("not now"), "{error}");
    }
}

#[tokio::test]
async fn required_tls_does_not_fall_back_to_plain_text() {
    let (url, _) = scripted_server(b"N".to_vec()).await;
    let error =
        connect(&PROVIDER, &[("url", url.as_str()), ("sslmode", "require")]).test(None).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Config, "{error}");
    assert!(error.message.contains("does not support TLS"), "{error}");
}

#[tokio::test]
async fn a_connection_that_stalls_is_closed_and_not_pooled() {
    let (url, client_left) = scripted_server([message(b'R', &[0; 4]), message(b'Z', b"I")].concat()).await;
    let source =
        connect(&PROVIDER, &[("url", url.as_str()), ("sslmode", "disable"), ("timeout_seconds", "1")]);
    assert_eq!(source.test(None).await.unwrap_err().kind, ErrorKind::TimedOut);
    timeout(Duration::from_secs(10), client_left).await.unwrap().unwrap();
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_cut_before_the_columns_fails_the_page_and_the_next_call_recovers() {
    let relay = Relay::start(&Database::create("cut_read", "CREATE TABLE t (a int, b int, c int)")).await;
    let (schema, page) = (schema_ref(&["public"]), PageRequest::first(10));

    relay.cut_once_at("attnotnull");
    let error = relay.source.list_assets(&schema, RELATIONS, &page).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable, "{error}");

    let listed = relay.source.list_assets(&schema, RELATIONS, &page).await.unwrap();
    assert_eq!(column_names(&listed.items[0]), ["a", "b", "c"]);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_cut_in_the_middle_of_a_change_leaves_none_of_it() {
    let relay = Relay::start(&Database::create("cut_write", "CREATE TABLE t (a int, b int)")).await;
    relay.cut_once_at("RENAME TO");
    let changes = [Alteration::DropColumn("b".into()), Alteration::Rename("u".into())];
    let error = relay.source.alter_asset(&table_ref("public", "t"), &changes).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable, "{error}");
    assert_eq!(column_names(&get_table(&relay.source, "public", "t").await), ["a", "b"]);
}
