//! The endpoint itself.

use serde_json::{Value, json};
use tarn_test_support::TOKEN;

use super::{Agent, answer, each, outcome, request};
use crate::{setup, start};

#[tokio::test]
async fn each_tool_says_what_it_does_and_whether_it_can_do_harm() {
    let tarn = start().await;
    let tools = Agent::on(&tarn).tools().await;
    for tool in &tools {
        let schema = &tool["inputSchema"];
        assert!(
            tool["description"].as_str().is_some_and(|text| text.len() > 40 && !text.contains('\n')),
            "{tool}"
        );
        assert_eq!(
            (&schema["type"], &schema["additionalProperties"]),
            (&json!("object"), &json!(false)),
            "{tool}"
        );
        let properties = schema["properties"].as_object().unwrap();
        assert!(properties.values().all(|property| property["type"].is_string()), "{tool}");
        assert!(!schema.to_string().contains("$ref"), "{tool}");
    }
    let with = |hint: &str| -> String {
        let marked = tools.iter().filter(|tool| tool["annotations"][hint].as_bool().unwrap());
        marked.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        with("readOnlyHint"),
        "search browse describe lineage impact history sql list_taps get_tap list_pipelines get_pipeline \
         list_rejected_rows get_run list_labels catalog_enable_order export_catalog discover_source"
    );
    assert_eq!(
        with("destructiveHint"),
        "update_tap run_tap update_pipeline run_pipeline cancel_run set_catalog rename_catalog delete_catalog \
         enable_catalog_ordered restore_catalog"
    );
    let docs = include_str!("../../../docs/mcp.md");
    for name in each([&Value::Array(tools)], "name") {
        assert!(docs.contains(&format!("`{name}`")), "{name} is not in docs/mcp.md");
    }
}

#[tokio::test]
async fn there_is_no_session_and_any_host_name_will_do() {
    let tarn = start().await;
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let greeting = request(&tarn, "initialize", hello).bearer_auth(TOKEN).header("host", "tarn.example");
    let response = greeting.send().await.unwrap();
    assert!(!response.headers().contains_key("mcp-session-id"));
    let greeted = response.json::<Value>().await.unwrap()["result"].take();
    assert_eq!([&greeted["protocolVersion"], &greeted["serverInfo"]["name"]], ["2025-06-18", "tarn"]);
    assert!(greeted["instructions"].as_str().unwrap().contains("next_page_token"));

    let stream = tarn.http.get(format!("{}/mcp", tarn.url)).bearer_auth(TOKEN).send().await.unwrap();
    assert_eq!(stream.status(), 405);
    let anonymous = request(&tarn, "tools/list", json!({})).send().await.unwrap();
    assert_eq!(anonymous.status(), 401);
    assert_eq!(anonymous.headers()["www-authenticate"], "Bearer");
}

#[tokio::test]
async fn without_tokens_a_web_page_cannot_call_it() {
    let tarn = setup().await.start(&["--no-auth"]).await;
    let list = || request(&tarn, "tools/list", json!({}));
    assert!(answer(list()).await["result"]["tools"].is_array());
    for (name, value) in [("host", "tarn.example"), ("origin", "https://page.example")] {
        assert_eq!(list().header(name, value).send().await.unwrap().status(), 403, "{name}");
    }
}

#[tokio::test]
async fn the_metalake_is_the_keys_or_else_the_headers() {
    let tarn = start().await;
    for line in
        ["metalake create two", "user create bob --metalake two", "pipeline create theirs --metalake two"]
    {
        tarn.json(line).await;
    }
    tarn.run("owner set metalake --user bob --metalake two").await.exits(0);
    let key = tarn.json("key create bob --user bob --metalake two").await;
    let bobs = key["token"].as_str().unwrap();
    for (token, metalake, expected) in [(TOKEN, "default", 0), (TOKEN, "two", 1), (bobs, "default", 1)] {
        let call = request(&tarn, "tools/call", json!({"name": "list_pipelines"}));
        let listed =
            outcome(&answer(call.bearer_auth(token).header("x-tarn-metalake", metalake)).await).unwrap();
        assert_eq!(listed["pipelines"].as_array().unwrap().len(), expected, "{metalake}");
    }
}

#[tokio::test]
async fn wrong_arguments_are_tool_errors_that_name_the_argument_and_calls_are_counted() {
    let tarn = start().await;
    let agent = Agent::on(&tarn);
    for (tool, arguments, words) in [
        ("search", json!({}), "missing field `query`"),
        ("search", json!({"query": "a", "top": 3}), "unknown field `top`, expected one of `query`"),
        ("search", json!({"query": "a", "limit": "many"}), "the argument `limit`"),
        ("search", json!({"query": "a", "limit": -1}), "the argument `limit`"),
        ("lineage", json!({"name": "a", "direction": "up"}), "the argument `direction`"),
        ("describe", json!({"name": "a", "kind": "chair"}), "`kind` is one of: table, view"),
        ("describe", json!({"name": "a..b"}), "empty part"),
        ("describe", json!({"name": "a", "page_token": "x"}), "`page_token`"),
        ("create_tap", json!({"name": "t", "code": "x"}), "unknown field `code`"),
        ("create_tap", json!({"name": "t", "script": "x", "instruction": "y"}), "only one of"),
        ("update_tap", json!({"name": "t"}), "at least one setting"),
        ("set_catalog", json!({"tap": "a", "pipeline": "b"}), "either `tap` or `pipeline`"),
        ("restore_catalog", json!({"catalog": "a", "archive_base64": "?"}), "`archive_base64` is not base64"),
    ] {
        assert_eq!(agent.refused(tool, arguments, words).await["status"], "INVALID_ARGUMENT");
    }
    assert_eq!(
        agent.call("search", json!({"query": "a", "limit": null})).await,
        json!({"results": [], "total": 0})
    );
    let unknown = answer(request(&tarn, "tools/call", json!({"name": "made_up"})).bearer_auth(TOKEN)).await;
    assert_eq!(unknown["error"]["code"], -32602);

    let metrics = tarn.http.get(format!("{}/metrics", tarn.url)).bearer_auth(TOKEN).send().await.unwrap();
    let metrics = metrics.text().await.unwrap();
    for counted in [r#"{tool="search",code="OK"} 1"#, r#"{tool="search",code="INVALID_ARGUMENT"} 4"#] {
        assert!(metrics.contains(&format!("tarn_mcp_calls_total{counted}\n")), "{metrics}");
    }
    assert!(!metrics.contains("made_up") && !tarn.log().contains("serve finished"), "{}", tarn.log());
}
