//! `/sign-in`, and redeeming a code at the issuer.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{get, header};
use crate::{
    identity::issuer::{Issuer, Signer},
    server::failed_start,
    setup, start,
};

const CLIENT: [&str; 2] = ["--oidc-client-id", "console"];
const VERIFIER: &str = "dummy-verifier-of-at-least-forty-three-letters";
const RETURN_TO: &str = "https://tarn.example/ui/signed-in";

async fn ways(tarn: &Tarn) -> Value {
    get(tarn, "/sign-in").await.json().await.unwrap()
}

/// The token, or the error's status, reason and message.
async fn redeem(tarn: &Tarn, changes: Value) -> Result<String, String> {
    let mut body = json!({"code": "dummy-code", "codeVerifier": VERIFIER, "redirectUri": RETURN_TO});
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let response = tarn.http.post(format!("{}/sign-in/token", tarn.url)).json(&body).send().await.unwrap();
    if response.status() == 200 {
        assert_eq!(header(&response, "cache-control"), "no-store");
        return Ok(response.json::<Value>().await.unwrap()["token"].as_str().unwrap().to_owned());
    }
    let error = response.json::<Value>().await.unwrap()["error"].take();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    Err(format!("{} {}: {}", error["code"], text(&error["details"][0]["reason"]), text(&error["message"])))
}

#[track_caller]
fn fails(outcome: Result<String, String>, start: &str, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.starts_with(start) && error.contains(words), "{error}");
}

#[tokio::test]
async fn without_a_client_id_there_are_only_tokens() {
    let issuer = Issuer::start(&[]).await;
    for tarn in [start().await, issuer.server(&[]).await] {
        assert_eq!(ways(&tarn).await, json!({"needsToken": true, "oidc": null}));
        fails(redeem(&tarn, json!({})).await, "400 OIDC_NOT_CONFIGURED", "--oidc-client-id");
    }
    let setup = setup().await;
    failed_start(setup.serve(&CLIENT)).await.exits(2).saying("--oidc-issuer");
    failed_start(setup.serve(&["--oidc-client-secret", "dummy"])).await.exits(2).saying("--oidc-client-id");
    assert_eq!(ways(&setup.start(&["--no-auth"]).await).await, json!({"needsToken": false, "oidc": null}));
}

#[tokio::test]
async fn a_code_is_redeemed_for_whichever_token_the_server_accepts() {
    let signer = Signer::ecdsa("key");
    let issuer = Issuer::start(&[&signer]).await;
    let tarn = issuer.server(&[CLIENT, ["--oidc-scope", "openid groups"]].concat()).await;
    tarn.run("user create ann").await.exits(0);
    let oidc = json!({
        "authorizationEndpoint": format!("{}/authorize", issuer.url), "clientId": "console", "scope": "openid groups",
    });
    for _ in 0..5 {
        assert_eq!(ways(&tarn).await, json!({"needsToken": true, "oidc": oidc}));
    }
    assert_eq!(issuer.served.lock().key_fetches, 1);

    let for_tarn = signer.sign(&issuer.claims(json!({})));
    let for_client = signer.sign(&issuer.claims(json!({"aud": "console"})));
    issuer.served.lock().grants = vec![
        json!({"id_token": for_tarn, "access_token": "opaque", "refresh_token": "dummy"}),
        json!({"id_token": for_client, "access_token": for_tarn}),
        json!({"id_token": for_client, "access_token": "opaque"}),
        json!({"error": "invalid_grant", "error_description": "it was used"}),
        json!({}),
    ];
    let token = redeem(&tarn, json!({})).await.unwrap();
    assert_eq!(tarn.with_token(&token).json("whoami").await["user"], "ann");
    let expected = json!({
        "grant_type": "authorization_code", "code": "dummy-code", "code_verifier": VERIFIER,
        "redirect_uri": RETURN_TO, "client_id": "console",
    });
    let sent = json!(issuer.served.lock().exchanges);
    assert_eq!(sent, json!([expected]));

    assert_eq!(redeem(&tarn, json!({})).await, Ok(for_tarn));
    fails(redeem(&tarn, json!({})).await, "401 TOKEN_INVALID", "another audience");
    fails(redeem(&tarn, json!({})).await, "401 SIGN_IN_REFUSED", "invalid_grant");
    fails(redeem(&tarn, json!({})).await, "401 SIGN_IN_REFUSED", "no token");
    assert!(tarn.json("audit list --all").await.to_string().contains("SIGN_IN_REFUSED"));
    issuer.served.lock().is_down = true;
    fails(redeem(&tarn, json!({})).await, "503 ISSUER_UNAVAILABLE", "its log has the cause");
}

#[tokio::test]
async fn the_secret_goes_to_the_issuer_alone_and_in_the_way_that_it_takes() {
    let basic = format!("Basic {}", BASE64_STANDARD.encode("console:dummy%3Asecret"));
    for (methods, field, expected) in [
        (None, "authorization", basic.as_str()),
        (Some(vec!["client_secret_post", "client_secret_basic"]), "authorization", basic.as_str()),
        (Some(vec!["client_secret_post"]), "client_secret", "dummy:secret"),
    ] {
        let issuer = Issuer::start(&[]).await;
        issuer.served.lock().auth_methods = methods;
        issuer.served.lock().grants =
            vec![json!({"error": "invalid_client", "error_description": "dummy:secret"})];
        let flags = [CLIENT, ["--oidc-client-secret", "dummy:secret"], ["--log", "trace"]].concat();
        let tarn = issuer.server(&flags).await;

        let refusal = redeem(&tarn, json!({})).await.unwrap_err();
        let sent = issuer.served.lock().exchanges.remove(0);
        assert_eq!(sent[field], expected);
        assert_ne!(sent.contains_key("authorization"), sent.contains_key("client_secret"));
        let shown = format!("{refusal} {} {}", ways(&tarn).await, tarn.log());
        assert!(!shown.contains("dummy:secret") && !shown.contains("dummy-code"), "{shown}");
    }
}

#[tokio::test]
async fn a_request_that_the_console_would_not_make_never_reaches_the_issuer() {
    let issuer = Issuer::start(&[]).await;
    issuer.served.lock().is_down = true;
    let tarn = issuer.server(&CLIENT).await;
    for (changes, start, words) in [
        (json!({"code": ""}), "400 INVALID_ARGUMENT", "`code`"),
        (json!({"codeVerifier": "short"}), "400 INVALID_ARGUMENT", "`codeVerifier`"),
        (json!({"codeVerifier": "é".repeat(30)}), "400 INVALID_ARGUMENT", "`codeVerifier`"),
        (json!({"redirectUri": "https://tarn.example/other"}), "400 INVALID_ARGUMENT", "/ui/signed-in"),
        (json!({"redirectUri": "app://tarn/ui/signed-in"}), "400 INVALID_ARGUMENT", "/ui/signed-in"),
        (json!({"code": 7}), "400 INVALID_JSON", "expected a string"),
        (json!({"code": "x".repeat(20_000)}), "400 REQUEST_TOO_LARGE", "16 KiB"),
    ] {
        fails(redeem(&tarn, changes).await, start, words);
    }
    assert_eq!(issuer.served.lock().key_fetches, 0);
    assert_eq!(ways(&tarn).await["error"]["details"][0]["reason"], "ISSUER_UNAVAILABLE");
}
