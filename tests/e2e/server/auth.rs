//! Who gets in: tokens, generated secrets, and `--no-auth`.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use tarn_grpc::DESCRIPTOR_POOL;
use tarn_test_support::{Output, Setup, TOKEN};

use super::{LIST_METALAKES, failed_start, header, post, verdict};
use crate::{setup, start};

/// Taken from the descriptors, so that a new RPC is covered without anyone remembering it.
fn every_rpc() -> Vec<String> {
    let mut rpcs = Vec::new();
    for service in DESCRIPTOR_POOL.services() {
        for method in service.methods() {
            rpcs.push(format!("{}/{}", service.name(), method.name()));
        }
    }
    assert!(rpcs.len() > 50, "{rpcs:?}");
    rpcs
}

/// On the embedded store, the only one for which a key is generated.
fn serve_without_secrets(setup: &Setup) -> Command {
    let mut command = setup.serve(&[]);
    command.env_remove("TARN_ADMIN_TOKEN").env_remove("TARN_MASTER_KEY").env_remove("TARN_DATABASE_URL");
    command
}

#[tokio::test]
async fn every_rpc_is_refused_without_a_token_on_every_face() {
    let tarn = start().await;
    let http2 = reqwest::Client::builder().no_proxy().http2_prior_knowledge().build().unwrap();
    for rpc in every_rpc() {
        assert_eq!(verdict(post(&tarn, &rpc)).await, "401 TOKEN_MISSING", "{rpc}");
        assert_eq!(verdict(post(&tarn, &rpc).bearer_auth("wrong")).await, "401 TOKEN_INVALID", "{rpc}");
        for (client, face) in [(&http2, "application/grpc"), (&tarn.http, "application/grpc-web+proto")] {
            let request = client.post(format!("{}/tarn.v1.{rpc}", tarn.url)).header("content-type", face);
            assert_eq!(header(&request.send().await.unwrap(), "grpc-status"), "16", "{rpc} as {face}");
        }
    }
}

#[tokio::test]
async fn every_rpc_is_implemented_and_takes_an_empty_request_calmly() {
    let tarn = start().await;
    for rpc in every_rpc() {
        let verdict = verdict(post(&tarn, &rpc).bearer_auth(TOKEN)).await;
        let calm = ["200", "400 INVALID_ARGUMENT", "400 INVALID_NAME", "404 NOT_FOUND"];
        assert!(calm.contains(&verdict.as_str()), "{rpc}: {verdict}");
    }
}

#[tokio::test]
async fn only_the_whole_token_as_a_bearer_is_accepted() {
    let tarn = start().await;
    for (authorization, expected) in [
        (format!("bearer {TOKEN}"), "200"),
        (format!("Bearer {TOKEN}x"), "401 TOKEN_INVALID"),
        (format!("Bearer {}", &TOKEN[..5]), "401 TOKEN_INVALID"),
        (format!("Basic {TOKEN}"), "401 TOKEN_MISSING"),
        (TOKEN.to_owned(), "401 TOKEN_MISSING"),
    ] {
        let request = post(&tarn, LIST_METALAKES).header("authorization", &authorization);
        assert_eq!(verdict(request).await, expected, "{authorization}");
    }
}

#[tokio::test]
async fn the_first_start_generates_a_token_and_a_key_that_only_the_owner_can_read() {
    let setup = setup().await;
    let mut tarn = setup.launch(serve_without_secrets(&setup)).await;
    let mode = |name: &str| fs::metadata(setup.data_dir().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("."), mode("admin.token"), mode("master.key")], [0o700, 0o600, 0o600]);

    let read = |name: &str| fs::read_to_string(setup.data_dir().join(name)).unwrap().trim().to_owned();
    let (token, key) = (read("admin.token"), read("master.key"));
    assert!(token.len() >= 32, "{token}");
    assert_eq!(BASE64_STANDARD.decode(&key).unwrap().len(), 32);
    tarn.stop().await;
    assert!(!tarn.log().contains(&token) && !tarn.log().contains(&key));

    let tarn = setup.launch(serve_without_secrets(&setup)).await;
    assert_eq!(verdict(post(&tarn, LIST_METALAKES).bearer_auth(token)).await, "200");
}

#[tokio::test]
async fn the_cli_finds_a_generated_token_for_the_same_user_only() {
    let setup = setup().await;
    let tarn = setup.launch(serve_without_secrets(&setup)).await;
    let without_token = || {
        let mut command = tarn.command(&["metalake", "list", "-o", "json"]);
        command.env_remove("TARN_TOKEN");
        command
    };
    assert_eq!(Output::of(without_token()).await.exits(0).json()[0]["name"], "metalakes/default");

    let mut someone_else = without_token();
    someone_else.env("HOME", setup.files());
    Output::of(someone_else).await.exits(1).saying("set TARN_TOKEN");
    // A token that is given wins over the one that could be found.
    tarn.run("metalake list").await.exits(1).saying("refused the token");
}

#[tokio::test]
async fn secrets_that_are_given_are_not_written_down() {
    let tarn = start().await;
    for name in ["admin.token", "master.key"] {
        assert!(!tarn.setup.data_dir().join(name).exists(), "{name}");
    }
}

#[tokio::test]
async fn a_lost_key_is_not_replaced_by_a_new_one() {
    let setup = setup().await;
    setup.launch(serve_without_secrets(&setup)).await.stop().await;
    let key = setup.data_dir().join("master.key");
    fs::remove_file(&key).unwrap();

    failed_start(serve_without_secrets(&setup)).await.exits(2).saying("restore it, or set TARN_MASTER_KEY");
    assert!(!key.exists());
}

#[tokio::test]
async fn without_auth_only_local_hosts_and_the_servers_own_pages_get_in() {
    let tarn = setup().await.start(&["--no-auth"]).await;
    assert_eq!(verdict(post(&tarn, LIST_METALAKES)).await, "200");
    for (name, value, expected) in [
        ("host", "localhost", "200"),
        ("host", "[::1]:8090", "200"),
        ("host", "rebound.example", "403 NOT_LOCAL"),
        ("host", "localhost.example", "403 NOT_LOCAL"),
        ("host", "127.0.0.1.example", "403 NOT_LOCAL"),
        ("origin", tarn.url.as_str(), "200"),
        ("origin", "https://other.example", "403 NOT_LOCAL"),
        ("origin", "http://127.0.0.1:1", "403 NOT_LOCAL"),
        ("origin", "null", "403 NOT_LOCAL"),
    ] {
        let request = post(&tarn, LIST_METALAKES).header(name, value);
        assert_eq!(verdict(request).await, expected, "{name}: {value}");
    }
    let mut over_grpc = tarn.command(&["metalake", "list"]);
    over_grpc.env_remove("TARN_TOKEN");
    Output::of(over_grpc).await.exits(0);
}

#[tokio::test]
async fn no_auth_is_refused_on_an_address_that_is_not_loopback() {
    // The port is taken, so even a broken check cannot leave a server open to the network.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    let setup = setup().await;
    let command = setup.serve(&["--no-auth", "--listen", &address]);
    failed_start(command).await.exits(2).saying("only on a loopback address");
}
