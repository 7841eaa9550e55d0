//! The two settings, their keys, and who may touch them.

use serde_json::json;
use tarn_test_support::ScriptedModel;

use super::{READY, SCRIPT};
use crate::start;

#[tokio::test]
async fn a_setting_reads_as_declared_and_its_key_goes_only_where_it_was_given_for() {
    let (tarn, model, other) = (start().await, ScriptedModel::start().await, ScriptedModel::start().await);
    assert_eq!(tarn.json("llm get").await, json!([]));
    tarn.run("llm test chat").await.exits(1).saying("tarn llm set chat --url URL --model MODEL");
    tarn.run("llm set chat --model small").await.exits(2).saying("both `url` and `model`");

    let set =
        format!("llm set chat --url {}/ --model small --api-key dummy-key --max-tokens 64", model.url());
    let saved = tarn.json(&set).await;
    assert_eq!(saved["name"], "metalakes/default/languageModels/chat");
    assert_eq!(saved["url"], format!("{}/", model.url()));
    assert_eq!(saved["api_key"], "******");
    assert_eq!(tarn.json("llm get").await, json!([saved]));
    assert!(model.requests().is_empty());
    // What a get gave can be sent back as it is.
    let again = tarn.call("LanguageModelService/UpdateLanguageModel", json!({"language_model": saved})).await;
    assert_eq!(again.unwrap()["etag"], saved["etag"]);
    tarn.run("llm write-tap anything").await.exits(1).saying("no code model is set");

    tarn.json("llm set chat --model large").await;
    let stale = format!("llm set chat --model tiny --etag {}", saved["etag"].as_str().unwrap());
    tarn.run(&stale).await.exits(1).saying("has changed");
    model.say(READY);
    assert_eq!(tarn.json("llm test chat").await["followed_instructions"], true);
    assert_eq!(model.authorizations(), ["Bearer dummy-key"]);
    assert_eq!(
        (&model.requests()[0]["model"], &model.requests()[0]["max_tokens"]),
        (&json!("large"), &json!(64))
    );

    let moved = format!("llm set chat --url {}", other.url());
    tarn.run(&moved).await.exits(2).saying("must be given again");
    tarn.json(&format!("{moved} --api-key=")).await;
    other.say(READY);
    tarn.json("llm test chat").await;
    assert_eq!(other.authorizations(), [""]);

    let with_password = model.url().replace("://", "://user:dummy-password@");
    let refused = tarn.run(&format!("llm set code --model m --url {with_password}")).await.exits(2);
    assert!(!refused.saying("cannot hold credentials").stderr.contains("dummy-password"));
    tarn.run("llm set chat --timeout 0").await.exits(2).saying("from 1 second to 1 hour");

    tarn.json("metalake create other").await;
    assert_eq!(tarn.json("llm get --metalake other").await, json!([]));
    tarn.json("llm unset chat").await;
    tarn.run("llm get chat").await.exits(1).saying("no chat model is set");
    assert!(!tarn.log().contains("dummy-key"));
}

#[tokio::test]
async fn a_key_can_be_a_secret_which_is_read_at_each_call() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    let set = format!("llm set code --url {} --model m --api-key ${{secret:ai.key}}", model.url());
    tarn.run(&set).await.exits(2).saying("secret ai does not exist");
    tarn.json("secret create ai -p key=dummy-first").await;
    assert_eq!(tarn.json(&set).await["api_key"], "${secret:ai.key}");
    tarn.run("secret delete ai").await.exits(1).saying("a language model uses `key`");

    tarn.json("secret update ai -p key=dummy-second").await;
    model.say(READY);
    tarn.json("llm test code").await;
    assert_eq!(model.authorizations(), ["Bearer dummy-second"]);

    tarn.json("llm unset code").await;
    tarn.json("secret delete ai").await;
}

#[tokio::test]
async fn calling_a_model_takes_a_privilege_and_setting_one_takes_ownership() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    tarn.json("secret create shop -p API_TOKEN=dummy-token").await;
    let ann = tarn.user("ann").await;
    for line in ["llm get", "llm test chat", "llm write-tap orders"] {
        ann.run(line).await.exits(1).saying("USE_LANGUAGE_MODEL");
    }

    ann.grant("USE_LANGUAGE_MODEL", "metalake").await;
    for line in ["llm set chat --model other", "llm unset chat"] {
        ann.run(line).await.exits(1).saying("ownership");
    }
    for secret in ["shop", "absent"] {
        ann.run(&format!("llm write-tap orders --secret {secret}")).await.exits(1).saying("USE_SECRET");
    }
    assert!(model.requests().is_empty());
    model.say(SCRIPT);
    assert_eq!(ann.run("llm write-tap orders").await.exits(0).stdout, SCRIPT);
}
