//! Who may have a webhook, and what it is sent.

use serde_json::json;

use super::{
    KEY, add_catalogs, caught_up, create, failed,
    receiver::{ACCEPT, Receiver},
    secret_of,
};
use crate::start;

#[tokio::test]
async fn a_webhook_is_its_owners_and_is_sent_what_they_may_see_at_the_time() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    add_catalogs(&tarn, &["open", "revoked", "hidden"]).await;
    let flags = format!("--endpoint {} --secret {} --kind catalog --paused", receiver.url, secret_of(KEY));
    let line = format!("webhook create hook {flags}");
    ann.run(&line).await.exits(1).saying("CREATE_WEBHOOK");
    for person in [&ann, &bob] {
        person.grant("CREATE_WEBHOOK", "metalake").await;
    }
    let key = tarn.json("key create narrow --user ann --privilege CREATE_WEBHOOK").await;
    tarn.with_token(key["token"].as_str().unwrap()).run(&line).await.exits(1).saying("narrowed");
    ann.run(&line).await.exits(0);

    assert_eq!(ann.json("webhook list").await.as_array().unwrap().len(), 1);
    assert_eq!(bob.json("webhook list").await, json!([]));
    let named = json!({"name": "metalakes/default/webhooks/hook"});
    for (method, request) in
        [("Get", named.clone()), ("Update", json!({"webhook": named.clone()})), ("Delete", named)]
    {
        let refusal = bob.call(&format!("WebhookService/{method}Webhook"), request).await.unwrap_err();
        assert_eq!(refusal.status, "PERMISSION_DENIED", "{method}");
    }

    for catalog in ["open", "revoked"] {
        ann.grant("USE_CATALOG", catalog).await;
    }
    for catalog in ["hidden", "revoked", "open"] {
        tarn.run(&format!("catalog update {catalog} --comment Models")).await.exits(0);
    }
    ann.revoke("USE_CATALOG", "revoked").await;
    ann.run("webhook resume hook").await.exits(0);
    caught_up(&tarn, "hook").await;
    assert_eq!(receiver.summaries(), ["catalog.altered open"]);

    let user = json!({"name": "metalakes/default/users/ann", "disabled": true});
    tarn.call("IdentityService/UpdateUser", json!({"user": user, "update_mask": "disabled"})).await.unwrap();
    tarn.run("catalog update open --comment Later").await.exits(0);
    assert!(failed(&tarn, "hook", 1).await["failure"].as_str().unwrap().contains("owner"));
    assert_eq!(receiver.deliveries().len(), 1);
}

#[tokio::test]
async fn a_filter_takes_the_kinds_of_access_control() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    create(&tarn, "hook", &receiver.url, " --type added --kind user,group,role,api_key,tag,policy,secret")
        .await;
    tarn.user("ann").await;
    caught_up(&tarn, "hook").await;
    let kinds: Vec<_> = receiver.deliveries().iter().map(|it| it.json()["data"]["kind"].clone()).collect();
    assert_eq!(kinds, ["user", "role", "api_key"]);
}
