//! Creating, changing and showing webhooks.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    KEY, add_catalogs, create, failed,
    receiver::{ACCEPT, Answer, Receiver},
    secret_of,
};
use crate::{setup, start};

const UPDATE: &str = "WebhookService/UpdateWebhook";

#[tokio::test]
async fn secrets_survive_being_sent_back_masked_and_show_in_no_reply_log_or_file() {
    const CANARY: &str = "CANARY-9c1";
    let (tarn, receiver) =
        (setup().await.start(&["--log", "trace"]).await, Receiver::start(Answer::Status(503)));
    let url = format!("{}?token={CANARY}", receiver.url.replace("://", &format!("://user:{CANARY}@")));
    let mut webhook = create(&tarn, "hook", &url, " --kind catalog").await;
    assert_eq!(webhook["secret"], "******");
    assert_eq!(webhook["url"], url.replace(CANARY, "******"));

    webhook["comment"] = json!("For the audit");
    let updated = tarn.call(UPDATE, json!({"webhook": webhook})).await.unwrap();
    assert_eq!(updated["comment"], "For the audit");
    add_catalogs(&tarn, &["a"]).await;
    failed(&tarn, "hook", 1).await;
    let delivery = receiver.deliveries().remove(0);
    assert!(delivery.is_signed_with(KEY));
    assert_eq!(delivery.uri, format!("/hook?token={CANARY}"));
    let credentials = BASE64_STANDARD.encode(format!("user:{CANARY}"));
    assert_eq!(delivery.header("authorization"), format!("Basic {credentials}"));

    let mut places = vec![("the update".to_owned(), updated.to_string()), ("the log".to_owned(), tarn.log())];
    for line in ["webhook get hook", "webhook get hook -o json", "webhook list", "webhook list -o json"] {
        places.push((line.to_owned(), tarn.run(line).await.exits(0).stdout));
    }
    let files = fs::read_dir(tarn.setup.data_dir()).into_iter().flatten().map(|entry| entry.unwrap().path());
    for file in files.filter(|path| path.is_file()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        places.push((file.display().to_string(), text));
    }
    let encoded_key = BASE64_STANDARD.encode(KEY);
    for (place, text) in places {
        for secret in [CANARY, KEY, encoded_key.as_str()] {
            assert!(!text.contains(secret), "{place} holds {secret}");
        }
    }
}

#[tokio::test]
async fn mistakes_are_refused_with_their_cause() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    let (url, secret) = (receiver.url.as_str(), secret_of(KEY));
    fs::write(tarn.setup.files().join("ca.pem"), "not a certificate").unwrap();
    for (flags, cause) in [
        (format!("--endpoint {url}"), "needs --endpoint and --secret"),
        (format!("--endpoint {url} --secret {KEY}"), "must be whsec_"),
        (format!("--endpoint {url} --secret {}", secret_of("short")), "24 to 64 bytes"),
        (format!("--endpoint {url} --secret ******"), "must be whsec_"),
        (format!("--endpoint {url} --secret ${{env:UNSET}}"), "UNSET is not set"),
        (format!("--endpoint /hook --secret {secret}"), "http:// or https://"),
        (format!("--endpoint {} --secret {secret}", url.replace("http:", "ftp:")), "http:// or https://"),
        (format!("--endpoint {url}?token=****** --secret {secret}"), "holds the mask"),
        (format!("--endpoint {url}/{} --secret {secret}", "x".repeat(4096)), "at most 4096 bytes"),
        (format!("--endpoint {url} --secret {secret} --kind tabel"), "Did you mean `table`?"),
        (format!("--endpoint {url} --secret {secret} --type dropped"), "out_of_scope"),
        (format!("--endpoint {url} --secret {secret} --endpoint-ca ca.pem"), "no PEM certificate"),
    ] {
        let output = tarn.run(&format!("webhook create wrong {flags}")).await.exits(2).saying(cause);
        assert!(!output.stderr.contains(KEY) && !output.stderr.contains(&secret), "{output:?}");
    }
    assert_eq!(tarn.json("webhook list").await, json!([]));
    tarn.run("webhook get wrong").await.exits(1).saying("does not exist");
}

#[tokio::test]
async fn an_update_changes_what_it_names_and_checks_the_etag() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    let created = create(&tarn, "hook", &receiver.url, " --kind view,table --type removed --paused").await;
    assert_eq!(created["kinds"], json!(["table", "view"]));
    let etag = created["etag"].as_str().unwrap();
    let updated = tarn.json(&format!("webhook update hook --kind all --etag {etag}")).await;
    assert_eq!(updated["kinds"], json!([]));
    for field in ["url", "change_types", "paused", "id"] {
        assert_eq!(updated[field], created[field], "{field}");
    }

    for verb in ["update hook --comment Late", "delete hook"] {
        tarn.run(&format!("webhook {verb} --etag {etag}")).await.exits(1).saying("has changed");
    }
    tarn.run("webhook update hook").await.exits(2).saying("nothing to change");
    for (mask, cause) in [("status", "cannot be updated"), ("secret", "must be whsec_")] {
        let request = json!({"webhook": {"name": created["name"]}, "update_mask": mask});
        let refusal = tarn.call(UPDATE, request).await.unwrap_err();
        assert!(refusal.message.contains(cause), "{refusal:?}");
    }
}

#[tokio::test]
async fn a_metalake_has_at_most_a_hundred_which_are_listed_in_pages() {
    let (tarn, receiver) = (start().await, Receiver::start(ACCEPT));
    let webhook = json!({"url": receiver.url, "secret": secret_of(KEY), "paused": true});
    for number in 0..=100 {
        let id = format!("w{number:03}");
        let request = json!({"parent": "metalakes/default", "webhook_id": id, "webhook": webhook});
        let reason = tarn.call("WebhookService/CreateWebhook", request).await.err().map(|it| it.reason);
        assert_eq!(reason.as_deref(), (number == 100).then_some("TOO_MANY_WEBHOOKS"));
    }

    let mut request = json!({"parent": "metalakes/default", "page_size": 60});
    let first = tarn.call("WebhookService/ListWebhooks", request.clone()).await.unwrap();
    request["page_token"] = first["next_page_token"].clone();
    let second = tarn.call("WebhookService/ListWebhooks", request).await.unwrap();
    assert_eq!(second["webhooks"][0]["name"], "metalakes/default/webhooks/w060");
    assert_eq!(second["webhooks"].as_array().unwrap().len(), 40);
    assert_eq!(second["next_page_token"], "");
}
