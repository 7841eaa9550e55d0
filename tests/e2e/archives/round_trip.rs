//! Every kind of item, taken to a second server.

use serde_json::{Value, json};

use super::{SCRIPT, Unpacked, add_tap, each, items_of, read, run_all, write};
use crate::start;

const FLOW: &str = "nodes: [{id: a, sql: SELECT 1}]  # kept as it is\n";
const CURSOR: &str = r#"{"after":123456789012345678901234567890}"#;

#[tokio::test]
async fn a_second_server_gets_what_was_declared_and_runs_none_of_it() {
    let (first, second) = (start().await, start().await);
    write(&first, "daily.yaml", FLOW);
    run_all(
        &first,
        &[
            "secret create shop -p API_KEY=dummy-key",
            "pipeline create orders --field id:bigint --rule id>0 --mode upsert --key id --label sales",
            "flow register daily.yaml --name daily",
            "label set flow:daily sales",
            "schedule set flow:daily 24h",
            "tap create rates --endpoint https://example.invalid/rates --depends-on orders --label sales",
            "tap create stranger --endpoint https://example.invalid/other --label other",
        ],
    )
    .await;
    add_tap(
        &first,
        "orders",
        SCRIPT,
        "--pipeline orders --secret shop --package requests --param day={{TODAY}} --label sales",
    )
    .await;
    first.run(&format!("tap reset-cursor orders --to {CURSOR}")).await.exits(0);
    let source = json!({"provider": "postgres", "catalog": "shop", "properties": {"url": "postgres://reader@example.invalid/shop"}});
    let ingestion = json!({"label": "sales", "sources": [source], "schedule": {"cron": "0 0 29 2 *", "time_zone": "Europe/Berlin"}});
    let request = json!({"parent": "metalakes/default", "ingestion_id": "lake", "ingestion": ingestion});
    first.call("IngestionService/CreateIngestion", request).await.unwrap();

    let archive = Unpacked::export(&first, "sales").await;
    assert_eq!(
        archive.0.keys().collect::<Vec<_>>(),
        ["flows/General.default.daily.yaml", "manifest.json", "taps/orders.py"]
    );
    assert_eq!(archive.manifest()["secrets"], json!({"shop": ["API_KEY"]}));
    first.run("label export sales").await.exits(0);
    first.run("label export sales").await.exits(2).saying("sales.zip exists");
    first.run("label export Uncataloged").await.exits(2).saying("not a label");

    write(&second, "a.zip", read(&first, "sales.zip"));
    assert_eq!(second.json("label restore a.zip --dry-run").await["missing_secrets"], json!(["shop"]));
    second.run("label get sales").await.exits(1);
    let restored = second.json("label restore a.zip").await;
    assert_eq!(restored["counts"], json!({"taps": 2, "pipelines": 1, "ingestions": 1, "flows": 1}));
    assert_eq!((&restored["dependent_tap_count"], &restored["cursor_count"]), (&json!(1), &json!(1)));
    assert_eq!(restored["missing_secrets"], json!(["shop"]));
    assert_eq!(each(&restored["paused"], "/full_name"), ["lake", "General.default.daily"]);
    assert_eq!(items_of(&second, "sales").await, items_of(&first, "sales").await);
    for (get, fields) in [
        (
            "tap get orders",
            &["script", "packages", "secret", "parameters", "pipeline", "depends_on", "cursor"][..],
        ),
        ("tap get rates", &["endpoint", "depends_on"][..]),
        ("pipeline get orders", &["fields", "rules", "mode", "key_columns", "destination"][..]),
        ("ingestion get lake", &["sources"][..]),
        ("flow get daily", &["yaml"][..]),
        ("schedule get lake", &["cron", "time_zone"][..]),
        ("schedule get flow:daily", &["interval"][..]),
    ] {
        let (before, after) = (first.json(get).await, second.json(get).await);
        fields.iter().for_each(|field| assert_eq!(after[*field], before[*field], "{get}: {field}"));
    }
    assert_eq!(second.json("tap get orders").await["cursor"], CURSOR);
    for item in ["lake", "flow:daily"] {
        assert_eq!(second.json(&format!("schedule get {item}")).await["paused"], true);
    }

    // A copy beside its original is refused under any name.
    let refused = second.run("label restore a.zip --name copy").await.exits(1);
    let clashes =
        ["tap orders", "tap rates", "pipeline orders", "ingestion lake", "flow General.default.daily"];
    assert!(clashes.iter().all(|clash| refused.stderr.contains(&format!("{clash} exists"))), "{refused:?}");
    second.run("label get copy").await.exits(1);

    second.run("label delete sales --cascade --confirm sales").await.exits(0);
    let shown =
        second.cli(&["label", "restore", "a.zip", "--name", "Old sales!", "--no-state"]).await.exits(0);
    assert!(shown.stdout.contains("Restored label Old_sales with 2 taps, 1 pipeline"), "{shown:?}");
    let tap = second.json("tap get orders").await;
    assert_eq!(
        (&tap["label"], &tap["enabled"], &tap["cursor"]),
        (&json!("Old_sales"), &json!(false), &json!(null))
    );
}

#[tokio::test]
async fn an_item_that_cannot_be_saved_fails_alone_and_every_clash_is_listed() {
    let tarn = start().await;
    let tap = |name: &str| json!({"kind": "tap", "name": name, "definition": {"endpoint": "https://example.invalid/"}});
    // The tap is saved before its cursor is refused, so this needs undoing.
    let mut broken = tap("broken");
    broken["cursor"] = json!("[]");
    Unpacked::of_items("many", json!([broken])).give_to(&tarn);
    tarn.run("label restore a.zip").await.exits(1).saying("a cursor is a JSON object");
    tarn.run("label get many").await.exits(1);

    let mut watching = tap("watching");
    watching["schedule"] = json!({"on_update": {"tables": ["General.default.absent"]}});
    let mut items = vec![broken, watching];
    items.extend((10..40).map(|number| tap(&format!("t{number}"))));
    Unpacked::of_items("many", json!(items)).give_to(&tarn);
    let restored = tarn.run("label restore a.zip -o json").await.exits(3).json();
    assert_eq!(each(&restored["failed"], "/item/full_name"), ["broken"]);
    assert_eq!(each(&restored["fields_to_reenter"], "/field"), ["schedule"]);
    assert_eq!(items_of(&tarn, "many").await.len(), 31);
    tarn.run("tap get broken").await.exits(1);

    tarn.run("label restore a.zip").await.exits(1).saying("label many exists").saying("tap t39 exists");
    tarn.run("label restore a.zip --name MANY").await.exits(1).saying("only by case");
    Unpacked::of_items("upper", json!([tap("T10"), tap("fresh")])).give_to(&tarn);
    tarn.run("label restore a.zip").await.exits(1).saying("tap T10 differs only by case");
    tarn.run("tap get fresh").await.exits(1);

    run_all(&tarn, &["label create spare", "label export spare", "label restore spare.zip --name again"])
        .await;
    assert_eq!(tarn.json("label get again").await["lasting"], true);
}

#[tokio::test]
async fn a_map_is_sorted_in_commands_in_the_api_and_in_an_archive() {
    let tarn = start().await;
    let sorted: Vec<String> = ('a'..='l').map(String::from).collect();
    let flags: Vec<String> = sorted.iter().rev().map(|key| format!("--param {key}=1")).collect();
    add_tap(&tarn, "t", SCRIPT, &format!("--label sales {}", flags.join(" "))).await;
    let keys =
        |tap: &Value| -> Vec<String> { tap["parameters"].as_object().unwrap().keys().cloned().collect() };

    assert_eq!(keys(&tarn.json("tap get t").await), sorted);
    let answered = tarn.call("TapService/GetTap", json!({"name": "metalakes/default/taps/t"})).await;
    assert_eq!(keys(&answered.unwrap()), sorted);
    assert_eq!(keys(&Unpacked::export(&tarn, "sales").await.manifest()["items"][0]["definition"]), sorted);
}
