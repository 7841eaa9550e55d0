//! Bearer tokens from an OpenID Connect issuer.

use aws_lc_rs::hmac;
use serde_json::{Value, json};
use tarn_proto::time;

use super::{
    issuer::{Issuer, Signer, encoded, unsigned},
    refusal, run_all,
};
use crate::eventually;

#[tokio::test]
async fn only_a_current_token_that_the_issuer_signed_for_tarn_is_accepted() {
    let (rsa, ecdsa) = (Signer::rsa("rsa"), Signer::ecdsa("ecdsa"));
    let issuer = Issuer::start(&[&rsa, &ecdsa]).await;
    let shared_secret = json!({"kty": "oct", "kid": "shared", "k": encoded("dummy-shared-secret")});
    issuer.served.lock().keys.extend([shared_secret, json!({"kty": "unheard-of"})]);
    let tarn = issuer.server(&[]).await;
    tarn.run("user create ann").await.exits(0);

    let (good, now) = (issuer.claims(json!({"aud": ["other", "tarn"]})), time::now().seconds);
    for signer in [&rsa, &ecdsa] {
        let me = tarn.with_token(&signer.sign(&good)).json("whoami").await;
        assert_eq!([&me["user"], &me["credential"]], ["ann", "CREDENTIAL_KIND_OIDC"]);
    }
    assert_eq!(issuer.served.lock().key_fetches, 1);

    let changed = |changes: Value| rsa.sign(&issuer.claims(changes));
    let symmetric = unsigned("HS256", "shared", &good);
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"dummy-shared-secret"), symmetric.as_bytes());
    let signature = rsa.sign(&good).rsplit('.').next().unwrap().to_owned();
    let altered = unsigned("RS256", "rsa", &issuer.claims(json!({"sub": "bob"})));
    for (token, complaint) in [
        (changed(json!({"exp": now - 5})), "has expired"),
        (changed(json!({"exp": null})), "`exp`"),
        (changed(json!({"nbf": now + 3000})), "not valid yet"),
        (changed(json!({"aud": "other"})), "another audience"),
        (changed(json!({"aud": null})), "`aud`"),
        (changed(json!({"iss": "another"})), "another issuer"),
        (changed(json!({"iss": null})), "`iss`"),
        (changed(json!({"sub": null})), "`sub`"),
        (changed(json!({"sub": "admin"})), "reserved"),
        (changed(json!({"groups": [7]})), "`groups`"),
        (changed(json!({"_claim_names": {"groups": "elsewhere"}})), "left the `groups` claim out"),
        (Signer::ecdsa("ecdsa").sign(&good), "not signed"),
        (format!("{altered}.{signature}"), "not signed"),
        (format!("{symmetric}.{}", encoded(tag)), "shared secret"),
        (format!("{}.", unsigned("none", "rsa", &good)), "not valid"),
        ("a.b.c".to_owned(), "not valid"),
    ] {
        let refused = refusal(&tarn.with_token(&token)).await;
        assert!(
            refused.starts_with("UNAUTHENTICATED") && refused.contains(complaint),
            "{complaint}: {refused}"
        );
    }
}

#[tokio::test]
async fn the_claims_decide_the_user_and_their_groups() {
    let signer = Signer::ecdsa("key");
    let issuer = Issuer::start(&[&signer]).await;
    let tarn = issuer.server(&["--oidc-user-claim", "email", "--oidc-groups-claim", "realm.teams"]).await;
    let person = |email: &str, teams: Value| {
        tarn.with_token(&signer.sign(&issuer.claims(json!({"email": email, "realm": {"teams": teams}}))))
    };
    run_all(&tarn, &["group create data", "group create guests", "user create robot --service-account"])
        .await;
    run_all(
        &tarn,
        &["role create make", "role grant make CREATE_CATALOG metalake", "role assign make --group data"],
    )
    .await;
    run_all(
        &tarn,
        &["role create bar", "role deny bar USE_MODEL metalake", "role assign bar --group guests"],
    )
    .await;

    person("eve", json!(["unknown"])).run("whoami").await.exits(1).saying("not a member");
    person("robot", json!(["data"])).run("whoami").await.exits(1).saying("not a member");
    let unverified = signer.sign(&issuer.claims(json!({"email": "eve", "email_verified": false})));
    assert!(refusal(&tarn.with_token(&unverified)).await.contains("not verified"));

    let bob = person("bob", json!("data"));
    let me = bob.json("whoami").await;
    assert_eq!(
        (&me["user"], &me["groups"], &me["roles"]),
        (&json!("bob"), &json!(["data"]), &json!(["make"]))
    );
    bob.run("key create laptop").await.exits(1).saying("bob is let in only by a group");
    bob.run("catalog create ml --type model").await.exits(0);
    // A key would be in neither group.
    person("bob", json!(["data", "guests"])).run("key create laptop").await.exits(1).saying("denials");
    bob.run("key create laptop").await.exits(0);
    tarn.run("user disable bob").await.exits(0);
    bob.run("whoami").await.exits(1).saying("not a member");
}

#[tokio::test]
async fn keys_are_fetched_again_for_an_unknown_id_but_not_for_each_token() {
    let (old, new) = (Signer::ecdsa("old"), Signer::ecdsa("new"));
    let issuer = Issuer::start(&[&old]).await;
    issuer.served.lock().is_down = true;
    let (tarn, claims) = (issuer.server(&[]).await, issuer.claims(json!({})));
    let (before, after) = (tarn.with_token(&old.sign(&claims)), tarn.with_token(&new.sign(&claims)));

    assert!(refusal(&before).await.starts_with("UNAVAILABLE"));
    issuer.served.lock().is_down = false;
    eventually("the issuer is asked again", async || refusal(&before).await.is_empty()).await;

    let fetches = issuer.served.lock().key_fetches;
    for _ in 0..50 {
        assert!(refusal(&after).await.contains("not signed"));
    }
    assert!(issuer.served.lock().key_fetches < fetches + 25);

    issuer.served.lock().keys = vec![new.jwk()];
    eventually("the new key is fetched", async || refusal(&after).await.is_empty()).await;
    assert!(refusal(&before).await.contains("not signed"));
    issuer.served.lock().is_down = true;
    assert_eq!(refusal(&after).await, "");
}
