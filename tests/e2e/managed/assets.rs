use futures::TryStreamExt;
use serde_json::json;
use tarn_proto::SearchResult;
use tarn_test_support::Tarn;

use super::{DEFAULT, METALAKE, ONES, add_flow, changes_to, each, new_flow, run_all, schema};
use crate::start;

async fn found(tarn: &Tarn, query: &str) -> Vec<String> {
    let results: Vec<SearchResult> = tarn.client().search_assets(query, "").try_collect().await.unwrap();
    results.into_iter().map(|result| result.asset.unwrap().full_name).collect()
}

#[tokio::test]
async fn an_edit_shows_at_once_in_gets_search_and_history() {
    let tarn = start().await;
    add_flow(&tarn, DEFAULT, "Daily").await;
    add_flow(&tarn, DEFAULT, "weekly").await;
    let twin = tarn.call("FlowService/CreateFlow", new_flow(DEFAULT, "DAILY", ONES)).await;
    assert_eq!(twin.unwrap_err().status, "ALREADY_EXISTS");
    let first = tarn.json("asset get daily").await;
    assert_eq!(first["name"], format!("{DEFAULT}/flows/Daily"));
    assert_ne!(first["index"]["declared"], true);
    assert_eq!(tarn.json("asset get flow:default.DAILY --indexed").await, first);

    tarn.run("asset alter daily --comment lost --rename WEEKLY").await.exits(1).saying("already exists");
    tarn.run("asset alter daily --comment lost --drop-column n").await.exits(1).saying("only the name");
    assert_eq!(tarn.json("asset get daily").await, first);

    let altered = tarn.json("asset alter daily --comment turnover -p token=dummy --rename nightly").await;
    assert_eq!(
        (&altered["comment"], &altered["properties"]["token"]),
        (&json!("turnover"), &json!("******"))
    );
    assert_eq!(altered["index"]["id"], first["index"]["id"]);
    assert_eq!(found(&tarn, "turnover kind:flow provider:tarn").await, ["General.default.nightly"]);
    assert_eq!(changes_to(&tarn, "flow", "General.default.Daily").await, ["ADDED", "ALTERED"]);
    tarn.run("asset get daily").await.exits(1).saying("does not exist");

    let findings = each(&tarn.json("explain nightly").await["findings"], "/type");
    assert_eq!(findings, ["FINDING_TYPE_MANAGED"]);
    tarn.run("asset undeclare nightly").await.exits(1).saying("is not declared");
    tarn.run("asset declare General.default.t").await.exits(1).saying("is managed");
    tarn.run("asset create General.default.t").await.exits(1).saying("tarn table register");

    assert_eq!(tarn.json("asset alter nightly --rename Nightly").await["short_name"], "Nightly");
    tarn.run("asset delete nightly").await.exits(0);
    assert!(found(&tarn, "turnover").await.is_empty());
    assert!(tarn.run("history flow:nightly").await.exits(0).stdout.contains("turnover"));
}

#[tokio::test]
async fn a_short_name_gives_way_to_a_catalog_and_a_dropped_name_keeps_its_tags() {
    let tarn = start().await;
    add_flow(&tarn, DEFAULT, "ml").await;
    let resolved = async |typed: &str| {
        let request = json!({"parent": METALAKE, "full_name": typed});
        tarn.call("IndexService/ResolveName", request).await.unwrap()["name"].as_str().unwrap().to_owned()
    };
    let flow = format!("{DEFAULT}/flows/ml");
    for typed in ["ml", "default.ML", "flow:ml", "General.default.ml", "flow:General.default.ml"] {
        assert_eq!(resolved(typed).await, flow, "{typed}");
    }
    run_all(&tarn, &["tag create gold", "tag attach gold ml", "catalog create ml --type model"]).await;
    assert_eq!(resolved("ml").await, format!("{METALAKE}/catalogs/ml"));
    assert_eq!(resolved("flow:ml").await, flow);

    tarn.run("asset delete flow:ml").await.exits(0);
    add_flow(&tarn, DEFAULT, "ml").await;
    assert_eq!(tarn.json("asset get flow:ml").await["index"]["tags"], json!(["gold"]));
}

#[tokio::test]
async fn small_pages_cross_schemas_and_catalogs_and_give_each_once() {
    let tarn = start().await;
    let lines = ["catalog create own --provider tarn", "schema create own.B", "schema create own.a"];
    run_all(&tarn, &lines).await;
    tarn.run("schema create own.ab").await.exits(0);
    let all = ["General.default.z", "own.a.X", "own.a.y", "own.B.a", "own.B.b"];
    for full_name in all.iter().rev() {
        let (parent, name) = full_name.rsplit_once('.').unwrap();
        add_flow(&tarn, &schema(parent), name).await;
    }
    for page_size in [1, 2, 5] {
        let (mut listed, mut token) = (Vec::new(), String::new());
        loop {
            let request = json!({"parent": METALAKE, "page_size": page_size, "page_token": token});
            let page = tarn.call("FlowService/ListFlows", request).await.unwrap();
            listed.extend(each(&page["flows"], "/full_name"));
            token = page["next_page_token"].as_str().unwrap_or_default().to_owned();
            if token.is_empty() {
                break;
            }
        }
        assert_eq!(listed, all, "{page_size}");
    }
}
