//! What a model is sent, and what becomes of its answers.

use std::fs;

use serde_json::json;
use tarn_test_support::ScriptedModel;

use super::{READY, SCRIPT};
use crate::start;

#[tokio::test]
async fn a_model_is_told_a_secrets_keys_and_no_secret_value() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    tarn.json("secret create shop -p API_TOKEN=canary/one").await;
    tarn.json("secret create unrelated -p KEY=canary-two").await;
    tarn.json("llm set chat --api-key canary-three").await;
    // Saving a connection contacts nothing.
    let connection = format!("--provider unitycatalog -p host={} -p token=canary-four", model.url());
    tarn.json(&format!("connection create lake {connection}")).await;
    fs::write(tarn.setup.files().join("old.py"), "TOKEN = 'canary/one'\n").unwrap();

    model.say(format!("Here it is:\n```python\n# packages: requests\n{SCRIPT}```\nEnjoy."));
    let instruction = "fetch orders, not canary-two or canary-three";
    let failure = "HTTP 401 for /orders?t=canary%2Fone with canary-four";
    let asked = ["llm", "write-tap", instruction, "--secret", "shop", "--param", "since", "-o", "json"];
    let written = tarn.cli(&[&asked[..], &["--repair", "old.py", "--failure", failure]].concat()).await;
    let script = format!("# packages: requests\n{SCRIPT}");
    let expected = json!({"script": script, "packages": ["requests"], "model": ScriptedModel::NAME});
    assert_eq!(written.exits(0).json(), expected);

    let sent = model.requests()[0].to_string();
    assert!(!sent.contains("canary"), "{sent}");
    for told in ["API_TOKEN", "since", "fetch orders, not ******", "TOKEN = '******'", "HTTP 401"] {
        assert!(sent.contains(told), "{told} in {sent}");
    }

    model.say("def fetch():\n    yield {'token': '******'}\n");
    tarn.run("llm write-tap canary-two").await.exits(2).saying("holds the value of a secret");
}

#[tokio::test]
async fn an_answer_is_checked_like_any_input() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    for (answer, problem) in [
        ("I cannot help with that.".to_owned(), "no script that defines fetch()"),
        (format!("# packages: --no-deps requests\n{SCRIPT}"), "not just names and versions"),
        (format!("# \u{1b}[2K\n{SCRIPT}"), "control characters"),
        (String::new(), "is empty"),
    ] {
        model.say(answer);
        assert_eq!(tarn.run("llm write-tap orders").await.exits(1).saying(problem).stdout, "");
    }
    model.send(json!({"choices": [{"message": {"content": SCRIPT}, "finish_reason": "length"}]}));
    tarn.run("llm write-tap orders").await.exits(1).saying("cut off");

    let parts = json!([{"type": "text", "text": "<think>Hm.</think>\n"}, {"type": "text", "text": SCRIPT}]);
    model.send(json!({"choices": [{"message": {"content": parts}}]}));
    assert_eq!(tarn.run("llm write-tap orders").await.exits(0).stdout, SCRIPT);

    let asked = model.requests().len();
    tarn.cli(&["llm", "write-tap", " "]).await.exits(2).saying("an instruction is required");
    assert_eq!(model.requests().len(), asked);
}

#[tokio::test]
async fn a_failing_endpoint_is_explained_without_its_key() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.json(&format!("llm set chat --url {} --model m --api-key canary-key", model.url())).await;

    model.fail(401);
    let refused = tarn.run("llm test chat").await.exits(1).saying("HTTP 401").saying("Bearer ******");
    assert!(!format!("{refused:?}{}", tarn.log()).contains("canary"));
    model.fail(307);
    tarn.run("llm test chat").await.exits(1).saying("not followed");
    model.send(json!({"hello": "world"}));
    tarn.run("llm test chat").await.exits(1).saying("no chat completion");
    model.say("Ready as ever!");
    tarn.run("llm test chat").await.exits(3).saying("not the JSON");
    assert_eq!(model.requests().len(), 4);

    model.throttle();
    model.say(READY);
    assert_eq!(tarn.json("llm test chat").await["passed"], true);
    (0..4).for_each(|_| model.throttle());
    tarn.run("llm test chat").await.exits(1).saying("HTTP 429");

    tarn.json("llm set chat --timeout 1").await;
    model.stall();
    tarn.run("llm test chat").await.exits(1).saying("did not answer within 1s");
}
