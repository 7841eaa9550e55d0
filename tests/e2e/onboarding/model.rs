//! Onboarding with a model that says what each test tells it to.

use serde_json::{Value, json};
use tarn_test_support::{Refusal, ScriptedModel, Tarn};

use crate::{eventually, start, start_with_worker};

const NAME: &str = "metalakes/default/onboardings/o";

pub(super) const SETTLED: &str = r#"{"reply": "The Shop API it is.", "source": "Shop API"}"#;
pub(super) const WORKING: &str = "def fetch():\n    yield {'id': 1}\n";
pub(super) const BROKEN: &str = "def fetch():\n    raise ValueError('the shop is shut')\n";

/// `orders` takes a key and a parameter, and `stores` takes nothing.
pub(super) fn listing() -> String {
    let orders = json!({
        "id": "Orders", "title": "Orders", "category": "Sales", "instruction": "List the orders of {{store}}",
        "parameters": [{"name": "store", "required": true, "multi_valued": true}],
        "auth": {"kind": "api_key", "secret_keys": ["SHOP_KEY"]},
    });
    let stores = json!({"id": "stores", "category": "Places", "instruction": "List the stores"});
    format!("Here:\n```json\n{}\n```", json!({"reply": "Two.", "datasets": [orders, stores]}))
}

pub(super) async fn begin(tarn: &Tarn) {
    let request =
        json!({"parent": "metalakes/default", "onboarding_id": "o", "onboarding": {"label": "shop"}});
    tarn.call("OnboardingService/CreateOnboarding", request).await.unwrap();
}

/// Calls an RPC on the onboarding that [`begin`] made.
pub(super) async fn step(tarn: &Tarn, method: &str, mut request: Value) -> Result<Value, Refusal> {
    request["name"] = json!(NAME);
    tarn.call(&format!("OnboardingService/{method}"), request).await
}

async fn say(tarn: &Tarn, text: &str) -> Result<Value, Refusal> {
    step(tarn, "ChatOnboarding", json!({"text": text})).await
}

/// Goes through step 1, and records `choices`.
async fn choose(tarn: &Tarn, model: &ScriptedModel, request: &str, mut choices: Value) {
    tarn.use_model(model).await;
    begin(tarn).await;
    model.say(SETTLED);
    say(tarn, request).await.unwrap();
    model.say(listing());
    step(tarn, "DiscoverDatasets", json!({})).await.unwrap();
    choices["name"] = json!(NAME);
    tarn.call("OnboardingService/UpdateOnboarding", json!({"onboarding": choices})).await.unwrap();
}

/// Builds one dataset anew, and gives its `BuiltTap`.
async fn build(tarn: &Tarn, dataset: &str) -> Value {
    let run = step(tarn, "BuildOnboarding", json!({"datasets": [dataset]})).await.unwrap();
    let get = async || tarn.call("RunService/GetRun", json!({"name": run["name"]})).await.unwrap();
    let has_ended =
        async || !matches!(get().await["state"].as_str(), Some("RUN_STATE_QUEUED" | "RUN_STATE_RUNNING"));
    eventually("the build has ended", has_ended).await;
    get().await["onboarding"]["taps"][0].clone()
}

#[track_caller]
fn ends_as(built: &Value, status: &str, repairs: u32, message: &str) {
    assert_eq!(built["status"], format!("BUILD_STATUS_{status}"), "{built}");
    assert_eq!(built["repairs"], repairs, "{built}");
    assert!(built["message"].as_str().unwrap().contains(message), "{built}");
}

fn last_request(model: &ScriptedModel) -> String {
    model.requests().last().unwrap().to_string()
}

#[tokio::test]
async fn without_a_model_the_chat_says_how_to_set_one_and_offers_openapi() {
    let tarn = start().await;
    begin(&tarn).await;
    let refusal = say(&tarn, "shop orders").await.unwrap_err();
    assert_eq!(refusal.reason, "MODEL_NOT_SET");
    assert!(refusal.message.contains("tarn llm set chat"), "{refusal:?}");
    assert!(refusal.message.to_lowercase().contains("openapi"), "{refusal:?}");

    let schedule = step(&tarn, "SuggestSchedule", json!({"text": "every weekday at 4pm"})).await.unwrap();
    assert_eq!(schedule["cron"], "0 16 * * MON-FRI");
    let unusual = step(&tarn, "SuggestSchedule", json!({"text": "when the month ends"})).await;
    assert_eq!(unusual.unwrap_err().reason, "MODEL_NOT_SET");
}

#[tokio::test]
async fn nonsense_is_asked_about_once_more_and_a_failure_keeps_nothing() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    begin(&tarn).await;
    model.say("Which \u{1b}[2Kshop?");
    let asked = say(&tarn, "shop orders").await.unwrap();
    assert_eq!((&asked["messages"][1]["text"], &asked["source"]), (&json!("Which [2Kshop?"), &json!("")));

    (0..2).for_each(|_| model.say(r#"{"answer": 42}"#));
    assert_eq!(say(&tarn, "any").await.unwrap_err().reason, "MODEL_REPLY_UNUSABLE");
    assert!(last_request(&model).contains("missing field `reply`"));
    model.say(SETTLED);
    let settled = say(&tarn, "the Shop API").await.unwrap();
    assert_eq!((settled["messages"].as_array().unwrap().len(), &settled["source"]), (4, &json!("Shop API")));

    model.say(r#"{"reply": "Which part of it?", "datasets": []}"#);
    let none = step(&tarn, "DiscoverDatasets", json!({})).await.unwrap_err();
    assert!(none.reason == "NO_DATASETS" && none.message.contains("Which part"), "{none:?}");
    model.say(r#"{"datasets": [{"id": "orders"}]}"#);
    model.say(listing());
    let listed = step(&tarn, "DiscoverDatasets", json!({})).await.unwrap();
    assert!(last_request(&model).contains("dataset 1 needs an `instruction`"));
    let orders = listed["datasets"].as_array().unwrap().iter().find(|it| it["id"] == "orders").unwrap();
    assert_eq!(orders["auth"], json!({"kind": "DATASET_AUTH_KIND_API_KEY", "secret_keys": ["SHOP_KEY"]}));

    tarn.json("llm set chat --timeout 1").await;
    model.stall();
    assert_eq!(step(&tarn, "DiscoverDatasets", json!({})).await.unwrap_err().reason, "MODEL_TIMED_OUT");
    assert_eq!(step(&tarn, "GetOnboarding", json!({})).await.unwrap()["datasets"], listed["datasets"]);
}

#[tokio::test]
async fn a_suggested_list_or_schedule_is_checked() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    begin(&tarn).await;
    model.say("Sweden and Norway");
    model.say(r#"{"values": ["SE", " NO", "SE", 46]}"#);
    let list = step(&tarn, "SuggestParameterValues", json!({"instruction": "Nordic codes"})).await.unwrap();
    assert_eq!(list["values"], json!(["SE", "NO", "46"]));

    let suggest = async |text: &str| step(&tarn, "SuggestSchedule", json!({"text": text})).await;
    model.say(r#"{"cron": "0 25 L * *"}"#);
    model.say(r#"{"cron": "0 23 L * *"}"#);
    assert_eq!(suggest("late when the month ends").await.unwrap()["cron"], "0 23 L * *");
    model.say(r#"{"cron": null, "problem": "Cron knows no moon."}"#);
    assert!(suggest("at full moon").await.unwrap_err().message.contains("no moon"));
    model.say(r#"{"cron": "0 16 * * *", "time_zone": "America/New_York"}"#);
    assert!(suggest("daily at 4pm ET").await.unwrap_err().message.contains("America/New_York"));
    assert_eq!(model.requests().len(), 6);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_script_is_repaired_from_its_failure_and_no_secret_is_sent() {
    let (tarn, model) = (start_with_worker().await, ScriptedModel::start().await);
    tarn.json("secret create shop -p SHOP_KEY=canary-one").await;
    tarn.json("secret create unrelated -p KEY=canary-two").await;
    let parameters = json!({"store": {"list": {"values": ["north", "south"]}}});
    let choices = json!({"selected_datasets": ["orders"], "secret": "shop", "parameters": parameters});
    choose(&tarn, &model, "shop orders, with canary-two", choices).await;

    model.say("import os\ndef fetch():\n    print('signing in')\n    raise ValueError('no ' + os.environ['SHOP_KEY'])\n");
    model.say("I am sorry about that.");
    let script = "import json, os\ndef fetch():\n    for store in json.loads(os.environ['TARN_TAP_PARAM_store']):\n        yield {'store': store}\n";
    model.say(format!("```python\n{script}```"));
    let built = build(&tarn, "orders").await;
    ends_as(&built, "BUILT", 2, "");
    assert_eq!((&built["record_count"], &built["columns"]), (&json!("2"), &json!(["store"])));

    let repair = last_request(&model);
    for told in
        ["List the orders", "SHOP_KEY", "TARN_TAP_PARAM_store", "raise ValueError", "signing in", "no ******"]
    {
        assert!(repair.contains(told), "{told} in {repair}");
    }
    let sent = json!(model.requests()).to_string();
    assert!(!sent.contains("canary") && !sent.contains("north"), "{sent}");
    let tap = tarn.json("tap get shop_orders").await;
    assert_eq!((&tap["script"], &tap["label"]), (&json!(script), &json!("shop")));
    assert_eq!((&tap["enabled"], &tap["last_test"]["passed"]), (&json!(false), &json!(true)));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn repairs_end_after_three_and_never_cost_a_working_tap() {
    let (tarn, model) = (start_with_worker().await, ScriptedModel::start().await);
    choose(&tarn, &model, "shop stores", json!({"selected_datasets": ["stores"]})).await;
    let saved = async || tarn.json("tap get shop_stores").await;

    (0..4).for_each(|_| model.say("Lorem ipsum."));
    ends_as(&build(&tarn, "stores").await, "FAILED", 3, "no script that defines fetch()");
    assert_eq!(tarn.json("tap list").await, json!([]));

    (0..4).for_each(|_| model.say(BROKEN));
    ends_as(&build(&tarn, "stores").await, "FAILED", 3, "the shop is shut");
    assert_eq!(model.requests().len(), 2 + 4 + 4);
    let failed = saved().await;
    assert_eq!((&failed["script"], &failed["last_test"]["passed"]), (&json!(BROKEN), &json!(false)));

    model.say(WORKING);
    ends_as(&build(&tarn, "stores").await, "BUILT", 0, "");
    let working = saved().await;
    assert_eq!(working["script"], WORKING);

    model.say(BROKEN);
    model.fail(500);
    ends_as(&build(&tarn, "stores").await, "FAILED", 1, "left as it was");
    tarn.json("llm set code --timeout 1").await;
    model.stall();
    ends_as(&build(&tarn, "stores").await, "FAILED", 0, "did not answer within 1s");
    assert_eq!(saved().await, working);
}
