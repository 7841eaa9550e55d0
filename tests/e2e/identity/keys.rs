//! API keys: their tokens, their end, and what one key may make of another.

use serde_json::json;
use tarn_test_support::Person;

use super::{holder, names, refusal};
use crate::{eventually, setup, start};

#[tokio::test]
async fn a_token_is_shown_once_and_only_the_whole_of_it_is_accepted() {
    let tarn = start().await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    let key = ann.json("key create laptop --privilege SELECT_TABLE,USE_CATALOG,SELECT_TABLE").await;
    let bobs = bob.json("key create laptop").await;
    assert_eq!(key["privileges"], json!(["PRIVILEGE_USE_CATALOG", "PRIVILEGE_SELECT_TABLE"]));
    assert_eq!(holder(&tarn, &key).json("whoami").await["privileges"], key["privileges"]);

    let mut without_token = key.clone();
    without_token["token"] = json!("");
    assert_eq!(ann.json("key get laptop").await, without_token);
    assert_eq!(names(&ann.json("key list").await), ["users/ann/apiKeys/ann", "users/ann/apiKeys/laptop"]);
    assert_eq!(
        names(&tarn.json("key list --user bob").await),
        ["users/bob/apiKeys/bob", "users/bob/apiKeys/laptop"]
    );
    for verb in ["get", "create", "revoke", "delete"] {
        ann.run(&format!("key {verb} laptop --user bob")).await.exits(1).saying("MANAGE_USERS");
    }
    tarn.run("key create mine").await.exits(2).saying("--user");

    let (token, id) = (key["token"].as_str().unwrap(), key["id"].as_str().unwrap());
    let secret = token.strip_prefix(&format!("tarn_key_{id}_")).unwrap();
    for wrong in [
        format!("{token}x"),
        format!("tarn_key_{id}_"),
        format!("tarn_key_0{id}_{secret}"),
        format!("tarn_key_{}_{secret}", bobs["id"].as_str().unwrap()),
        format!("tarn_key_1_{secret}"),
        format!("tarn_key_99999999999999999999_{secret}"),
    ] {
        assert_eq!(
            refusal(&tarn.with_token(&wrong)).await,
            "UNAUTHENTICATED: the token is not valid",
            "{wrong}"
        );
    }
    assert!(!tarn.log().contains(secret));

    for (api_key, complaint) in [
        (json!({"expire_time": "2001-01-01T00:00:00Z"}), "future"),
        (json!({"privileges": [0]}), "not a privilege"),
    ] {
        let request =
            json!({"parent": "metalakes/default/users/ann", "api_key_id": "bad", "api_key": api_key});
        let refused = ann.call("IdentityService/CreateApiKey", request).await.unwrap_err();
        assert!(refused.message.contains(complaint), "{refused:?}");
    }
}

#[tokio::test]
async fn a_key_that_is_revoked_or_has_expired_reaches_nothing_on_any_replica() {
    let setup = setup().await;
    let (first, second) = (setup.start(&[]).await, setup.start(&[]).await);
    let ann = first.user("ann").await;
    let revoked = holder(&second, &ann.json("key create old").await);
    let expired = holder(&second, &ann.json("key create brief --expires-in 3s").await);
    let metrics = async |person: &Person| {
        let request = second.http.get(format!("{}/metrics", second.url)).bearer_auth(&person.token);
        request.send().await.unwrap().status().as_u16()
    };
    assert_eq!(metrics(&revoked).await, 200);
    assert!(ann.json("key revoke old").await["revoke_time"].is_string());

    for (person, why) in [(&revoked, "the key has been revoked"), (&expired, "the token has expired")] {
        eventually(why, async || refusal(person).await == format!("UNAUTHENTICATED: {why}")).await;
        assert_eq!(metrics(person).await, 401);
        person.run("metalake list").await.exits(1).saying(why);
        person.on(&first).run("whoami").await.exits(1).saying(why);
    }

    ann.run("key create old").await.exits(1).saying("already exists");
    ann.run("key delete old").await.exits(0);
    assert_eq!(refusal(&holder(&second, &ann.json("key create old").await)).await, "");
    assert!(refusal(&revoked).await.starts_with("UNAUTHENTICATED"));
}

#[tokio::test]
async fn a_key_makes_no_wider_or_longer_one() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    let key = ann.json("key create narrow --privilege USE_CATALOG,USE_SCHEMA --expires-in 2d").await;
    let narrow = holder(&tarn, &key);
    for (flags, complaint) in [
        ("--expires-in 1d", "narrowed"),
        ("--expires-in 1d --privilege ALL", "narrowed"),
        ("--expires-in 1d --privilege USE_CATALOG,SELECT_TABLE", "narrowed"),
        ("--privilege USE_CATALOG", "expire by then"),
        ("--privilege USE_CATALOG --expires-in 3d", "expire by then"),
    ] {
        narrow.run(&format!("key create next {flags}")).await.exits(1).saying(complaint);
    }
    narrow.run("key create next --privilege USE_CATALOG --expires-in 1d").await.exits(0);
    narrow.run("key revoke ann").await.exits(1).saying("wider");
    narrow.run("key revoke next").await.exits(0);
    narrow.run("key revoke narrow").await.exits(0);
}

#[tokio::test]
async fn a_narrowed_key_is_blamed_whatever_exists_and_whatever_its_user_holds() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    let narrow = holder(&tarn, &ann.json("key create narrow --privilege CREATE_TAG").await);
    let refusals = async || {
        let create = narrow.run("secret create mine -p token=dummy").await;
        let get = narrow.run("secret get mine").await;
        [
            create.exits(1).saying("this key is not good for CREATE_SECRET").stderr,
            get.exits(1).saying("this key is not good for USE_SECRET").stderr,
        ]
    };
    let before = refusals().await;
    narrow.run("tag create pii").await.exits(1).saying("ann lacks CREATE_TAG");

    ann.grant("CREATE_SECRET", "metalake").await;
    ann.run("secret create mine -p token=dummy").await.exits(0);
    assert_eq!(refusals().await, before);
}
