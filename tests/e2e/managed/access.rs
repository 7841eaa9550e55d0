use serde_json::json;

use super::{DEFAULT, METALAKE, ONES, add_flow, each, new_flow};
use crate::start;

#[tokio::test]
async fn the_first_user_owns_their_flow_and_not_the_catalog() {
    let tarn = start().await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    ann.grant("USE_CATALOG,USE_SCHEMA", "metalake").await;
    let refused = ann.call("FlowService/CreateFlow", new_flow(DEFAULT, "hers", ONES)).await.unwrap_err();
    assert!(refused.message.contains("CREATE_FLOW"), "{refused:?}");
    assert_eq!(tarn.json("catalog list").await, json!([]));

    ann.grant("CREATE_FLOW", "metalake").await;
    bob.grant("USE_CATALOG,USE_SCHEMA,CREATE_FLOW", "metalake").await;
    ann.call("FlowService/CreateFlow", new_flow(DEFAULT, "hers", ONES)).await.unwrap();
    bob.call("FlowService/CreateFlow", new_flow(DEFAULT, "his", ONES)).await.unwrap();
    assert_eq!(each(&ann.json("asset list General.default").await, "/short_name"), ["hers"]);
    ann.run("schema delete General.default --cascade").await.exits(1).saying("ownership");

    // She sees no table, and that must not keep her from what she owns.
    ann.run("asset delete hers").await.exits(0);
    bob.call("FlowService/CreateFlow", new_flow(DEFAULT, "hers", ONES)).await.unwrap();
    ann.run("asset get flow:hers").await.exits(1).saying("lacks");
}

#[tokio::test]
async fn a_hidden_flow_is_like_a_missing_one_until_a_grant_shows_it() {
    let tarn = start().await;
    add_flow(&tarn, DEFAULT, "hush").await;
    add_flow(&tarn, DEFAULT, "open").await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "General").await;
    let denials = async |flow: &str| {
        let (name, mut messages) = (format!("{DEFAULT}/flows/{flow}"), Vec::new());
        for (method, request) in [
            ("AssetService/GetAsset", json!({"name": name})),
            ("AssetService/AlterAsset", json!({"name": name, "changes": []})),
            ("AssetService/DeleteAsset", json!({"name": name})),
            ("AssetService/ListPartitions", json!({"parent": name})),
            ("FlowService/GetFlow", json!({"name": name})),
            ("FlowService/CreateFlow", new_flow(DEFAULT, flow, ONES)),
        ] {
            let refusal = ann.call(method, request).await.unwrap_err();
            assert_eq!(refusal.status, "PERMISSION_DENIED", "{method}");
            messages.push(refusal.message.replace(flow, "NAME"));
        }
        messages
    };
    assert_eq!(denials("hush").await, denials("nope").await);

    ann.grant("VIEW_RUNS", "flow:open").await;
    let request = json!({"parent": METALAKE, "page_size": 1});
    let page = ann.call("FlowService/ListFlows", request).await.unwrap();
    assert_eq!(each(&page["flows"], "/full_name"), ["General.default.open"]);
    assert_eq!(page["next_page_token"].as_str().unwrap_or_default(), "");
    ann.run("asset alter flow:open --comment mine").await.exits(1).saying("ownership");

    tarn.cli(&["schedule", "set", "flow:hush", "30 2 * * *"]).await.exits(0);
    ann.grant("RUN_INGESTION", "metalake").await;
    for line in ["search kind:flow", "change list", "export"] {
        let shown = ann.run(line).await.exits(0).stdout;
        assert!(shown.contains("General.default.open") && !shown.contains("hush"), "{line}: {shown}");
    }
    ann.grant("RUN_FLOW", "General.default").await;
    assert!(each(&ann.json("change list").await, "/kind").contains(&"schedule".to_owned()));
    tarn.run("role grant ann READ_ARTIFACT flow:open").await.exits(2).saying("means nothing on this flow");
}
