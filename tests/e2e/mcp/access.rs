//! Every tool has the rights of the token that it is called with, and no more.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Agent, SHOP, discover_shop};
use crate::start;

/// These answer a member, without what the member may not see. Every other tool is denied.
const FILTERED: [&str; 5] = ["search", "browse", "list_taps", "list_pipelines", "list_labels"];

/// A valid call of each tool.
fn cases(run: &Value, archive: &Value) -> Value {
    let (table, tap, pipeline) =
        (json!({"name": "shop.main.orders"}), json!({"name": "shop_tap"}), json!({"name": "shop_pipeline"}));
    let (label, run) = (json!({"catalog": "shop_label"}), json!({"name": run}));
    let catalog = json!({
        "search": {"query": ""}, "browse": {}, "describe": table, "lineage": table, "impact": table, "history": table,
        "sql": {"sql": "SELECT * FROM shop.main.orders"}, "get_run": run, "cancel_run": run,
    });
    let taps = json!({
        "list_taps": {}, "get_tap": tap, "test_tap": tap, "run_tap": tap,
        "create_tap": {"name": "new", "script": "def fetch(): return []"},
        "update_tap": {"name": "shop_tap", "description": "changed"},
        "discover_source": {"message": "orders"},
    });
    let pipelines = json!({
        "list_pipelines": {}, "get_pipeline": pipeline, "list_rejected_rows": pipeline,
        "create_pipeline": {"name": "new"},
        "update_pipeline": {"name": "shop_pipeline", "description": "changed"},
        "run_pipeline": {"name": "shop_pipeline", "filename": "a.csv", "content": "id\n1\n"},
    });
    let labels = json!({
        "list_labels": {}, "delete_catalog": label, "catalog_enable_order": label, "enable_catalog_ordered": label,
        "export_catalog": label, "set_catalog": {"tap": "shop_tap"},
        "rename_catalog": {"catalog": "shop_label", "new_name": "new"},
        "restore_catalog": {"catalog": "shop_label", "archive_base64": archive, "mode": "overwrite", "confirm": "shop_label"},
    });
    let all =
        [catalog, taps, pipelines, labels].into_iter().flat_map(|cases| cases.as_object().unwrap().clone());
    Value::Object(all.collect())
}

#[tokio::test]
async fn a_member_without_a_privilege_changes_nothing_and_learns_no_name() {
    let tarn = start().await;
    discover_shop(&tarn, SHOP).await;
    let ann = tarn.user("ann").await;
    let (administrator, member) = (Agent::on(&tarn), Agent { tarn: &tarn, token: &ann.token });
    administrator.call("create_pipeline", json!({"name": "shop_pipeline", "catalog": "shop_label"})).await;
    let tap = json!({"name": "shop_tap", "script": "def fetch(): return []", "catalog": "shop_label"});
    administrator.call("create_tap", tap).await;
    let history = administrator.call("history", json!({"name": "shop.main.orders"})).await;
    let exported = administrator.call("export_catalog", json!({"catalog": "shop_label"})).await;
    let cases = cases(&history["changes"][0]["run"], &exported["archiveBase64"]);
    let cases = cases.as_object().unwrap();

    let tools = member.tools().await;
    let served: BTreeSet<&str> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(served, cases.keys().map(String::as_str).collect::<BTreeSet<_>>(), "every tool needs a case");

    let changes = tarn.json("change list").await;
    for (tool, arguments) in cases {
        if FILTERED.contains(&tool.as_str()) {
            assert!(administrator.call(tool, arguments.clone()).await.to_string().contains("shop"), "{tool}");
            assert!(!member.call(tool, arguments.clone()).await.to_string().contains("shop"), "{tool}");
        } else {
            member.refused(tool, arguments.clone(), "PERMISSION_DENIED").await;
        }
    }
    assert_eq!(tarn.json("change list").await, changes);
    let denials = tarn.json("audit list --actor ann --outcome denied").await;
    assert_eq!(denials.as_array().unwrap().len(), cases.len() - FILTERED.len(), "{denials:#}");

    ann.grant("CREATE_PIPELINE", "metalake").await;
    member.call("create_pipeline", json!({"name": "hers"})).await;
    let entry = tarn.json("audit list --actor ann --outcome succeeded").await[0].take();
    assert_eq!([&entry["action"], &entry["object"]], ["CreatePipeline", "metalakes/default/pipelines/hers"]);
}
