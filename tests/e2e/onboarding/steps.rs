//! The steps as a console takes them, one call at a time.

use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{
    Shop, column,
    model::{begin, step},
    save, tap_of,
};
use crate::{eventually, setup, start, start_with_worker};

const NAME: &str = "metalakes/default/onboardings/o";

async fn get(tarn: &Tarn) -> Value {
    step(tarn, "GetOnboarding", json!({})).await.unwrap()
}

/// The reason why a step is refused.
async fn refusal(tarn: &Tarn, method: &str, request: Value) -> String {
    step(tarn, method, request).await.unwrap_err().reason
}

fn update(mut choices: Value) -> Value {
    choices["name"] = json!(NAME);
    json!({"onboarding": choices})
}

async fn choose(tarn: &Tarn, choices: Value) -> Value {
    tarn.call("OnboardingService/UpdateOnboarding", update(choices)).await.unwrap()
}

/// Takes steps 1 and 2.
async fn select(tarn: &Tarn, shop: &Shop, datasets: &[&str]) -> Value {
    begin(tarn).await;
    step(tarn, "DiscoverDatasets", json!({"openapi_document": shop.document()})).await.unwrap();
    choose(tarn, json!({"selected_datasets": datasets})).await
}

/// Gives the run's name.
async fn queue_build(tarn: &Tarn) -> String {
    step(tarn, "BuildOnboarding", json!({})).await.unwrap()["name"].as_str().unwrap().to_owned()
}

/// Returns once `stores` is built and `slow` is being tested.
async fn held_build(tarn: &Tarn, shop: &Shop) -> String {
    select(tarn, shop, &["stores", "slow"]).await;
    let run = queue_build(tarn).await;
    let is_held = async || {
        tap_of(&get(tarn).await, "stores")["build"]["status"] == "BUILD_STATUS_BUILT"
            && shop.calls_of("/slow") > 0
    };
    eventually("only the slow tap is left", is_held).await;
    run
}

#[tokio::test]
async fn choices_are_checked_and_no_step_is_taken_out_of_turn() {
    let tarn = start().await;
    let shop = Shop::start(&tarn).await;
    let selected = select(&tarn, &shop, &["orders", "stores"]).await;
    assert_eq!((&selected["source"], &selected["step"]), (&json!("Shop"), &json!("ONBOARDING_STEP_BUILD")));
    assert_eq!(selected["needs"]["secret_keys"], json!(["API_TOKEN"]));
    let needed = selected["needs"]["parameters"].as_array().unwrap();
    let missing: Vec<&Value> = needed.iter().filter(|it| it["missing"] == true).collect();
    assert_eq!((missing.len(), &missing[0]["parameter"]["name"]), (1, &json!("store")));

    tarn.json("secret create keys -p API_TOKEN=dummy-token").await;
    for (choices, cause) in [
        (json!({"selected_datasets": ["nothing"]}), "no dataset nothing"),
        (json!({"selected_datasets": ["slow", "slow"]}), "twice"),
        (json!({"secret": "absent"}), "absent"),
        (json!({"parameters": {"stroe": {"text": "a"}}}), "no parameter stroe"),
        (json!({"parameters": {"store": {"text": "dummy-token"}}}), "the value of a secret"),
        (json!({"schedule": {"cron": "0 6 * *"}}), "5 fields"),
    ] {
        let refused = tarn.call("OnboardingService/UpdateOnboarding", update(choices)).await.unwrap_err();
        assert!(refused.message.contains(cause) && !refused.message.contains("dummy-token"), "{refused:?}");
    }
    let unreadable = step(&tarn, "DiscoverDatasets", json!({"openapi_document": "<html>"})).await;
    assert_eq!(unreadable.unwrap_err().status, "INVALID_ARGUMENT");
    for method in ["CreateOnboardingPipelines", "ScheduleOnboarding", "RunOnboarding"] {
        assert_eq!(refusal(&tarn, method, json!({})).await, "NO_WORKING_TAP", "{method}");
    }
    assert_eq!(refusal(&tarn, "BuildOnboarding", json!({"datasets": ["orders"]})).await, "PARAMETER_MISSING");
    assert_eq!(get(&tarn).await, selected);

    choose(&tarn, json!({"parameters": {"store": {"text": "north"}}})).await;
    assert_eq!(refusal(&tarn, "BuildOnboarding", json!({"datasets": ["orders"]})).await, "SECRET_MISSING");
    let stale = update(json!({"truncate": true, "etag": selected["etag"]}));
    assert_eq!(tarn.call("OnboardingService/UpdateOnboarding", stale).await.unwrap_err().status, "ABORTED");
}

#[tokio::test]
async fn an_onboarding_is_its_creators_and_acts_with_their_rights() {
    let tarn = start().await;
    let shop = Shop::start(&tarn).await;
    select(&tarn, &shop, &["stores"]).await;
    tarn.json("secret create keys -p API_TOKEN=dummy-token").await;
    let ann = tarn.user("ann").await;
    let line = "onboard --id mine --label hers --openapi shop.json --dataset stores --yes";
    ann.run(line).await.exits(1).saying("CREATE_TAP");
    ann.grant("CREATE_TAP", "metalake").await;

    assert_eq!(ann.json("onboarding list").await, json!([]));
    let (hidden, absent) =
        (ann.run("onboarding get o").await.exits(1), ann.run("onboarding get p").await.exits(1));
    assert_eq!(hidden.stderr, absent.stderr.replace("onboarding p", "onboarding o"));
    for method in ["BuildOnboarding", "RunOnboarding", "DeleteOnboarding"] {
        let refused =
            ann.call(&format!("OnboardingService/{method}"), json!({"name": NAME})).await.unwrap_err();
        assert_eq!(refused.status, "PERMISSION_DENIED", "{method}");
    }

    ann.run(line).await.exits(1).saying("WRITE_SCRIPT");
    ann.run("onboard --resume mine --secret keys --yes").await.exits(1).saying("USE_SECRET");
    assert_eq!(ann.json("onboarding list").await.as_array().unwrap().len(), 1);
    assert_eq!(tarn.json("tap list").await, json!([]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_script_is_enabled_only_as_it_was_shown_and_what_is_created_is_ordinary() {
    let tarn = start_with_worker().await;
    let shop = Shop::start(&tarn).await;
    shop.release();
    tarn.json("pipeline create taken").await;
    select(&tarn, &shop, &["stores", "slow"]).await;
    tarn.json(&format!("run follow {}", queue_build(&tarn).await)).await;
    assert_eq!(refusal(&tarn, "BuildOnboarding", json!({})).await, "NOTHING_TO_BUILD");
    assert_eq!(refusal(&tarn, "RunOnboarding", json!({})).await, "NO_PIPELINE");
    let tap = tarn.json("tap get shop_stores").await;
    assert_eq!(
        (&tap["label"], &tap["enabled"], &tap["last_test"]["passed"]),
        (&json!("shop"), &json!(false), &json!(true))
    );

    choose(&tarn, json!({"truncate": true, "settings": {"slow": {"pipeline": {"name": "taken"}}}})).await;
    let linked = step(&tarn, "CreateOnboardingPipelines", json!({})).await.unwrap();
    assert_eq!(tap_of(&linked, "stores")["pipeline"], "shop_stores");
    assert!(tap_of(&linked, "slow")["problem"].as_str().unwrap().contains("taken"), "{linked:#}");
    let settings =
        json!({"slow": {"truncate": false, "schedule": {"preset": "SCHEDULE_PRESET_DAILY", "paused": true}}});
    choose(&tarn, json!({"settings": settings, "schedule": {"preset": "SCHEDULE_PRESET_WEEKLY"}})).await;
    let linked = step(&tarn, "CreateOnboardingPipelines", json!({})).await.unwrap();
    assert_eq!(tarn.json("pipeline get shop_stores").await["mode"], "LANDING_MODE_TRUNCATE");
    assert_eq!(tarn.json("pipeline get shop_slow").await["mode"], "LANDING_MODE_APPEND");

    let reviewed = |shown: &Value| json!({"reviewed_scripts": [tap_of(shown, "stores")["script_digest"]]});
    save(&tarn, "own.py", "def fetch():\n    return [{'code': 'by hand'}]\n");
    tarn.json("tap update shop_stores --script own.py").await;
    tarn.json("tap test shop_stores").await;
    for request in [json!({}), reviewed(&linked)] {
        assert_eq!(refusal(&tarn, "ScheduleOnboarding", request).await, "SCRIPT_NOT_REVIEWED");
    }
    assert_eq!(tarn.json("schedule list").await, json!([]));
    let scheduled = step(&tarn, "ScheduleOnboarding", reviewed(&get(&tarn).await)).await.unwrap();
    let (stores, slow) = (tap_of(&scheduled, "stores"), tap_of(&scheduled, "slow"));
    assert_eq!((&stores["enabled"], &slow["enabled"]), (&json!(true), &json!(false)));
    assert_eq!(stores["schedule"]["next_times"].as_array().unwrap().len(), 5);

    let started = step(&tarn, "RunOnboarding", json!({})).await.unwrap();
    assert_eq!(started["step"], "ONBOARDING_STEP_DONE");
    for dataset in ["stores", "slow"] {
        tarn.json(&format!("run follow {}", tap_of(&started, dataset)["last_run"]["name"].as_str().unwrap()))
            .await;
    }
    tarn.json("label rename shop store").await;
    assert_eq!(get(&tarn).await["label"], "store");
    tarn.json("onboarding delete o").await;
    assert_eq!(tarn.json("tap get shop_slow").await["enabled"], false);
    assert_eq!(column(&tarn, "shop_stores", "code").await, ["by hand"]);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_name_that_is_taken_in_another_case_gets_a_number() {
    let tarn = start_with_worker().await;
    let shop = Shop::start(&tarn).await;
    shop.release();
    save(&tarn, "own.py", "def fetch():\n    return []\n");
    tarn.json("tap create Shop_Stores --script own.py").await;
    tarn.json("pipeline create Shop_Slow").await;
    select(&tarn, &shop, &["stores", "slow"]).await;
    tarn.json(&format!("run follow {}", queue_build(&tarn).await)).await;
    let linked = step(&tarn, "CreateOnboardingPipelines", json!({})).await.unwrap();
    assert_eq!(tap_of(&linked, "stores")["pipeline"], "shop_stores_2", "{linked:#}");
    assert_eq!(tap_of(&linked, "slow")["pipeline"], "shop_slow_2", "{linked:#}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_build_blocks_changes_and_a_cancelled_one_keeps_its_finished_taps() {
    let tarn = start_with_worker().await;
    let shop = Shop::start(&tarn).await;
    let run = held_build(&tarn, &shop).await;
    for method in ["BuildOnboarding", "CreateOnboardingPipelines", "DeleteOnboarding"] {
        assert_eq!(refusal(&tarn, method, json!({})).await, "RUN_ACTIVE", "{method}");
    }
    tarn.json(&format!("run cancel {run}")).await;
    tarn.run(&format!("run follow {run}")).await.exits(1).saying("cancelled");
    let cancelled = get(&tarn).await;
    assert_eq!(tap_of(&cancelled, "slow")["build"]["status"], "BUILD_STATUS_CANCELLED");
    assert_eq!(tap_of(&cancelled, "stores")["working"], true);

    shop.release();
    let resumed = tarn.json("onboard --resume o --yes").await;
    assert_eq!(tap_of(&resumed, "slow")["pipeline"], "shop_slow");
    assert_eq!(shop.calls_of("/stores"), 1);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_build_goes_on_after_a_restart_without_redoing_finished_taps() {
    let setup = setup().await.with_worker();
    let mut tarn = setup.start(&[]).await;
    let shop = Shop::start(&tarn).await;
    let run = held_build(&tarn, &shop).await;
    tarn.stop().await;
    shop.release();

    let tarn = setup.start(&[]).await;
    let resumed = tarn.json("onboard --resume o --yes").await;
    assert_eq!((&resumed["last_build"]["name"], &resumed["last_build"]["attempt"]), (&json!(run), &json!(2)));
    assert_eq!(tarn.json("tap list").await.as_array().unwrap().len(), 2);
    assert_eq!(shop.calls_of("/stores"), 1);
}
