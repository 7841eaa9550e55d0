//! `tarn login` and contexts. Each command here has a context or a URL, so none goes to the default address.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
};

use serde_json::json;
use tarn_test_support::{Output, TOKEN, Tarn};

use super::issuer::{CLIENT_ID, Issuer, Signer, USER_CODE};
use crate::start;

/// Without `TARN_URL` and `TARN_TOKEN`.
async fn bare(tarn: &Tarn, line: &str) -> Output {
    Output::of(tarn.setup.bare(&line.split(' ').collect::<Vec<_>>())).await
}

/// Gives the token on standard input.
async fn login(tarn: &Tarn, token: &str, flags: &[&str]) -> Output {
    let file = tarn.setup.files().join("token");
    fs::write(&file, format!("{token}\n")).unwrap();
    let mut command = tarn.setup.bare(&["login", "--url", tarn.url.as_str()]);
    command.args(flags).stdin(File::open(file).unwrap());
    let ended = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Output { status: ended.status.code().unwrap(), stdout: text(ended.stdout), stderr: text(ended.stderr) }
}

/// Such as `ann in default`.
async fn whoami(tarn: &Tarn, flags: &str) -> String {
    let me = bare(tarn, format!("whoami -o json {flags}").trim_end()).await.exits(0).json();
    format!("{} in {}", me["user"].as_str().unwrap(), me["metalake"].as_str().unwrap())
}

#[tokio::test]
async fn a_checked_token_is_saved_privately_and_sent_to_its_own_server_alone() {
    let (tarn, elsewhere) = (start().await, start().await);
    let ann = tarn.user("ann").await;
    tarn.run("metalake create other").await.exits(0);
    let file = tarn.setup.files().with_file_name(".config").join("tarn/contexts.json");

    login(&tarn, "", &[]).await.exits(2).saying("no token");
    login(&tarn, "wrong", &[]).await.exits(1).saying("refused the token");
    login(&tarn, &ann.token, &["--metalake", "other"]).await.exits(1).saying("not a member");
    assert!(!file.exists());

    login(&tarn, TOKEN, &["--context", "root", "--metalake", "other"]).await.exits(0);
    login(&tarn, &ann.token, &["--context", "work"]).await.exits(0).saying("context work");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(whoami(&tarn, "").await, "ann in default");
    assert_eq!(whoami(&tarn, &format!("--url {}/", tarn.url)).await, "ann in default");
    assert_eq!(whoami(&tarn, &format!("--token {TOKEN}")).await, "admin in default");
    assert_eq!(whoami(&tarn, "--context root").await, "admin in other");
    assert_eq!(whoami(&tarn, "--context root --metalake default").await, "admin in default");
    assert_eq!(tarn.json("whoami").await["user"], "admin");
    // That server would accept the token of `root`.
    bare(&tarn, &format!("whoami --context root --url {}", elsewhere.url))
        .await
        .exits(1)
        .saying("needs a token");

    let listed = bare(&tarn, "context list -o json").await.exits(0).json();
    let work =
        json!({"name": "work", "url": tarn.url, "metalake": "default", "user": "ann", "current": true});
    assert_eq!(listed[1], work);
    tarn.run("key revoke ann --user ann").await.exits(0);
    bare(&tarn, "whoami").await.exits(1).saying("run `tarn login` again");

    bare(&tarn, "context use none").await.exits(2).saying("no context none");
    bare(&tarn, "context use root").await.exits(0);
    assert_eq!(whoami(&tarn, "").await, "admin in other");
    bare(&tarn, "context delete work").await.exits(0);
    assert!(!fs::read_to_string(&file).unwrap().contains(&ann.token));
    tarn.run("whoami --context work").await.exits(2).saying("no context work");
    bare(&tarn, "context unset").await.exits(0);
    bare(&tarn, &format!("whoami --url {}", tarn.url)).await.exits(1).saying("needs a token");
}

#[tokio::test]
async fn the_device_flow_waits_for_approval_and_saves_the_token_that_is_for_tarn() {
    let signer = Signer::ecdsa("key");
    let issuer = Issuer::start(&[&signer]).await;
    let tarn = issuer.server(&[]).await;
    tarn.run("user create ann").await.exits(0);
    let id_token = signer.sign(&issuer.claims(json!({"aud": CLIENT_ID})));
    let access_token = signer.sign(&issuer.claims(json!({})));
    issuer.served.lock().grants = vec![
        json!({"error": "access_denied", "error_description": "ann said no"}),
        json!({"error": "authorization_pending"}),
        json!({"token_type": "Bearer", "id_token": id_token, "access_token": access_token}),
    ];

    let line = format!("login --url {} --oidc-issuer {} --oidc-client-id {CLIENT_ID}", tarn.url, issuer.url);
    bare(&tarn, &line).await.exits(1).saying("ann said no");
    let output = bare(&tarn, &line).await.exits(0).saying(USER_CODE).saying("/activate");
    assert!(!format!("{output:?}").contains(&access_token));
    assert_eq!(whoami(&tarn, "").await, "ann in default");
}
