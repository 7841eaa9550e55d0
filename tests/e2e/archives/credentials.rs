//! No credential is in an archive, and a restore says where one is wanted.

use serde_json::json;

use super::{Unpacked, add_tap, each, run_all};
use crate::start;

const SCRIPT: &str =
    "TOKEN = 'CANARY1'\nCOPIED = 'CANARY2'\nREGION = 'eastern'\ndef fetch():\n    yield {'id': 1}\n";

#[tokio::test]
async fn credentials_are_left_out_and_an_overwrite_keeps_the_saved_ones() {
    let (first, second) = (start().await, start().await);
    run_all(
        &first,
        &[
            "secret create shop -p API_KEY=CANARY2 -p region=eastern",
            "secret create pg -p password=CANARY3",
            "tap create rates --endpoint https://example.invalid/r?base=EUR&token=CANARY4 --label sales",
            r#"tap reset-cursor rates --to {"next_page_token":"abcdef123"}"#,
        ],
    )
    .await;
    add_tap(&first, "orders", SCRIPT, "--secret shop --param api_key=CANARY5 --label sales").await;
    first.run(r#"tap reset-cursor orders --to {"access_token":"CANARY6"}"#).await.exits(0);
    let sources = json!([
        {"provider": "postgres", "catalog": "a", "properties": {"url": "postgres://u:CANARY7@example.invalid/a"}},
        {"provider": "postgres", "catalog": "b", "properties": {"url": "postgres://u@example.invalid/b", "password": "${secret:pg.password}"}},
    ]);
    let request = json!({"parent": "metalakes/default", "ingestion_id": "lake", "ingestion": {"label": "sales", "sources": sources}});
    first.call("IngestionService/CreateIngestion", request).await.unwrap();

    let archive = Unpacked::export(&first, "sales").await;
    assert!(archive.0.values().all(|text| !text.contains("CANARY")), "{:?}", archive.0);
    assert_eq!(archive.0["taps/orders.py"], SCRIPT.replace("CANARY1", "******").replace("CANARY2", "******"));

    archive.give_to(&second);
    let rehearsed = second.json("label restore a.zip --dry-run").await;
    let restored = second.json("label restore a.zip").await;
    assert_eq!(rehearsed["fields_to_reenter"], restored["fields_to_reenter"]);
    assert_eq!(restored["missing_secrets"], json!(["pg", "shop"]));
    let fields = each(&restored["fields_to_reenter"], "/field");
    assert_eq!(fields[..4], ["script", "parameters.api_key", "cursor", "endpoint"]);
    assert_eq!(each(&restored["fields_to_reenter"], "/item/full_name")[4..], ["lake", "lake"]);
    assert_eq!(second.json("tap get orders").await["cursor"], json!(null));
    assert_eq!(second.json("tap get rates").await["cursor"], r#"{"next_page_token":"abcdef123"}"#);
    let sources = second.json("ingestion get lake").await["sources"].to_string();
    assert!(sources.contains("postgres://u@example.invalid/a") && !sources.contains("secret:"), "{sources}");

    archive.give_to(&first);
    let gets = ["tap get orders", "tap get rates", "ingestion get lake"];
    let mut before = Vec::new();
    for get in gets {
        before.push(first.json(get).await);
    }
    let rehearsed = first.json("label restore a.zip --mode overwrite --dry-run").await;
    assert_eq!(rehearsed["fields_to_reenter"], json!([]));
    let restored = first.json("label restore a.zip --mode overwrite --confirm sales").await;
    assert_eq!((&restored["fields_to_reenter"], &restored["missing_secrets"]), (&json!([]), &json!([])));
    for (get, before) in gets.into_iter().zip(before) {
        assert_eq!(first.json(get).await, before, "{get}");
    }

    // A saved token does not follow its endpoint to another host.
    let moved = "https://elsewhere.invalid/r?base=EUR&token=******";
    archive.edited(|manifest| manifest["items"][1]["definition"]["endpoint"] = json!(moved)).give_to(&first);
    let restored = first.json("label restore a.zip --mode overwrite --confirm sales").await;
    assert_eq!(each(&restored["fields_to_reenter"], "/field"), ["endpoint"]);
}
