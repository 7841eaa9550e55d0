//! How labels come and go, and what they are called.

use serde_json::json;

use super::{
    LABELS, counts, found, ingestion_yaml, label_names, labels_of, names, one_of_each, run_all, text,
};
use crate::start;

#[tokio::test]
async fn a_label_comes_with_its_first_item_and_goes_with_its_last() {
    let tarn = start().await;
    one_of_each(&tarn, "shop", "Sales").await;
    assert_eq!(labels_of(&tarn, "shop").await, ["Sales"; 4]);
    assert_eq!(counts(&tarn.json("label get Sales").await["counts"]), [1; 4]);

    let (mut kinds, mut token) = (Vec::new(), String::new());
    for _ in 0..2 {
        let request = json!({"parent": format!("{LABELS}/Sales"), "page_size": 3, "page_token": token});
        let page = tarn.call("LabelService/ListLabelItems", request).await.unwrap();
        kinds.extend(page["items"].as_array().unwrap().iter().map(|item| text(&item["kind"]).to_owned()));
        token = text(&page["next_page_token"]).to_owned();
    }
    assert_eq!(kinds, ["TAP", "PIPELINE", "INGESTION", "FLOW"].map(|kind| format!("LABEL_ITEM_KIND_{kind}")));
    assert_eq!(token, "");

    tarn.cli(&["label", "set", "tap:shop", ""]).await.exits(0);
    run_all(
        &tarn,
        &["label set pipeline:shop Uncataloged", "label create Spare", "label set flow:shop Spare"],
    )
    .await;
    assert_eq!(labels_of(&tarn, "shop").await, ["", "", "Sales", "Spare"]);
    assert_eq!(counts(&tarn.json("label list").await["uncataloged"]), [1, 1, 0, 0]);
    assert_eq!(names(&tarn.json("label items Uncataloged").await), ["shop", "shop"]);
    assert!(tarn.run("label list").await.exits(0).stdout.contains("Uncataloged"));

    run_all(&tarn, &["ingestion delete shop", "flow delete shop"]).await;
    assert_eq!(label_names(&tarn).await, ["Spare"]);
}

#[tokio::test]
async fn names_are_cleaned_and_never_differ_by_case_alone() {
    let tarn = start().await;
    tarn.cli(&["label", "create", " Market  data (EU)! "]).await.exits(0);
    tarn.cli(&["label", "get", "Market data EU"]).await.exits(0);
    tarn.run("label get market_data_eu").await.exits(1).saying("does not exist");
    tarn.run("label create Market_data_EU").await.exits(1).saying("already exists");
    tarn.run("label create MARKET_DATA_EU")
        .await
        .exits(1)
        .saying("differs only by case from label Market_data_EU");
    tarn.run("pipeline create p --label market_data_eu").await.exits(1).saying("differs only by case");
    tarn.run("pipeline get p").await.exits(1);
    tarn.run("pipeline create p --label ?!").await.exits(2).saying("needs a letter");
    for line in ["label create uncataloged", "label rename Uncataloged x", "label delete Uncataloged"] {
        tarn.run(line).await.exits(2).saying("Uncataloged is not a label");
    }
    tarn.run("label rename Market_data_EU Uncataloged").await.exits(2);
    tarn.run("label rename Market_data_EU MARKET_data_EU").await.exits(0);
    assert_eq!(label_names(&tarn).await, ["MARKET_data_EU"]);
    tarn.run("metalake create other").await.exits(0);
    tarn.run("label create market_data_eu --metalake other").await.exits(0);
}

#[tokio::test]
async fn search_finds_what_an_ingestion_covers_by_its_label() {
    let tarn = start().await;
    tarn.ingest(&ingestion_yaml(&tarn, "shop", "label: Sales\n"), 0).await;
    tarn.ingest(&ingestion_yaml(&tarn, "other", ""), 0).await;
    let part = "name: part\nlabel: Returns\nruns:\n- catalog: {name: shop, filter: {include: [refunds]}}\n";
    tarn.ingest(part, 0).await;
    let tables = ["shop.main.orders", "shop.main.refunds"];
    assert_eq!(found(&tarn.json("search label:Sales kind:table").await), tables);
    assert_eq!(found(&tarn.json("search label:Returns kind:table").await), ["shop.main.refunds"]);
    assert_eq!(found(&tarn.json("search label:Returns label:Sales orders").await), ["shop.main.orders"]);
    assert!(found(&tarn.json("search label:sales").await).is_empty());
    tarn.run("search label:").await.exits(2);

    // A file that says nothing of a label keeps it, and one that has an empty label clears it.
    tarn.run("label rename Sales Trade").await.exits(0);
    tarn.ingest(&ingestion_yaml(&tarn, "shop", ""), 0).await;
    assert_eq!(found(&tarn.json("search label:Trade kind:table").await), tables);
    assert_eq!(tarn.json("label items Trade").await[0]["statistics"]["last_run_state"], "succeeded");
    tarn.ingest(&ingestion_yaml(&tarn, "shop", "label: ''\n"), 0).await;
    assert_eq!(label_names(&tarn).await, ["Returns"]);
}
