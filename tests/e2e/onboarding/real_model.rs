//! The protocol, against a real model server. The model is too small for its answers to be judged.

use serde_json::json;
use tarn_test_support::RealServer;

use super::model::{begin, step};
use crate::start;

#[tokio::test]
#[ignore = "downloads a model, so CI skips it"]
async fn a_real_server_is_understood() {
    let (server, tarn) = (RealServer::start("model", &[]), start().await);
    let (url, model) = (server.get("url"), server.get("model"));
    let set =
        ["llm", "set", "chat", "--url", &url, "--model", &model, "--timeout", "600", "--max-tokens", "200"];
    tarn.cli(&set).await.exits(0);
    let name = json!({"name": "metalakes/default/languageModels/chat"});
    let tested = tarn.call("LanguageModelService/TestLanguageModel", name).await.unwrap();
    assert_eq!(tested["passed"], true, "{tested}");

    begin(&tarn).await;
    let chatted = step(&tarn, "ChatOnboarding", json!({"text": "Hello"})).await.unwrap();
    let answer = &chatted["messages"][1];
    assert!(answer["role"] == "CHAT_ROLE_ASSISTANT" && answer["text"] != "", "{chatted}");

    // With the earlier turns this time, and too few tokens for any list.
    tarn.json("llm set chat --max-tokens 2").await;
    let refusal = step(&tarn, "ChatOnboarding", json!({"text": "Name ten sources of weather data."}))
        .await
        .unwrap_err();
    assert!(refusal.reason == "MODEL_REPLY_UNUSABLE" && refusal.message.contains("cut off"), "{refusal:?}");
}
