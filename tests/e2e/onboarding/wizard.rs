//! `tarn onboard`, by answers and by flags.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};
use tarn_test_support::{Output, ScriptedModel, Tarn};
use tokio::task::spawn_blocking;

use super::{
    Shop, column,
    model::{SETTLED, listing},
    save, tap_of,
};
use crate::{start, start_with_worker};

/// Runs `tarn onboard` with these lines on a pipe, as Windows writes them. `flags` hold no spaces.
async fn converse(tarn: &Tarn, flags: &str, answers: &[&str]) -> Output {
    let mut command = tarn.command(&["onboard", "-o", "json"]);
    command
        .args(flags.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let input: String = answers.iter().flat_map(|answer| [*answer, "\r\n"]).collect();
    let ended = spawn_blocking(move || {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    });
    let (ended, text) = (ended.await.unwrap(), |bytes: Vec<u8>| String::from_utf8(bytes).unwrap());
    Output { status: ended.status.code().unwrap(), stdout: text(ended.stdout), stderr: text(ended.stderr) }
}

async fn saved(tarn: &Tarn) -> Value {
    tarn.json("onboarding get o").await
}

#[tokio::test]
async fn each_answer_is_saved_and_a_wrong_one_is_asked_for_again() {
    let tarn = start().await;
    let _shop = Shop::start(&tarn).await;
    converse(&tarn, "--id o", &[]).await.exits(1).saying("the input ended");
    assert_eq!(tarn.json("onboarding list").await, json!([]));

    let answers = ["\u{feff}?!", "shop data ", "shop orders", "absent.json", "@shop.json", ""];
    let stopped = converse(&tarn, "--id o", &answers).await.exits(1).saying("a label's name needs");
    let stopped =
        stopped.saying("tarn llm set chat").saying("OpenAPI file").saying("cannot read absent.json");
    assert_eq!(stopped.saying("store[]*").saying("Resume with `tarn onboard --resume o`").stdout, "");
    let listed = &tarn.json("onboarding list").await[0];
    assert_eq!((&listed["label"], &listed["step"]), (&json!("shop_data"), &json!("ONBOARDING_STEP_SELECT")));

    let answers =
        ["9", "1, sales", "shop", "dummy-token", "list: ,", "list:north, south", "dya=1", "orders.day=x"];
    let stopped = converse(&tarn, "--resume o", &answers).await.exits(1).saying("9 is no dataset");
    let stopped =
        stopped.saying("Value of API_TOKEN").saying("a list needs a value").saying("no parameter dya");
    assert!(!stopped.stderr.contains("Step 1") && !stopped.stderr.contains("dummy-token"), "{stopped:#?}");
    let onboarding = saved(&tarn).await;
    assert_eq!(onboarding["selected_datasets"], json!(["stores", "orders"]));
    assert_eq!(onboarding["secret"], "shop");
    assert_eq!(onboarding["parameters"]["store"]["list"]["values"], json!(["north", "south"]));
    assert_eq!(onboarding["settings"]["orders"]["parameters"]["day"]["text"], "x");
    assert_eq!(tarn.json("secret get shop").await["properties"], json!({"API_TOKEN": "******"}));

    let shown = tarn.run("onboarding get o").await.exits(0).stdout;
    assert!(shown.contains("not built") && shown.contains("Trouble"), "{shown}");
    tarn.json("onboarding delete o").await;
    tarn.run("onboard --resume o").await.exits(1).saying("does not exist");
}

#[tokio::test]
async fn a_mistake_in_the_flags_is_named_before_anything_is_built() {
    let tarn = start().await;
    let _shop = Shop::start(&tarn).await;
    save(
        &tarn,
        "stores.csv",
        "\u{feff}Our stores\r\n\r\nTown;Code\r\nOslo; north \r\n;\r\nRome;south\r\nBari;south\r\n",
    );
    save(&tarn, "empty.json", "\n");
    for (flags, cause) in [
        ("--label l", "--openapi"),
        ("--openapi shop.json", "--label"),
        ("--label l --openapi empty.json", "empty.json is empty"),
        ("--label l --openapi https://example.invalid/api.json", "download the document first"),
        ("--label l --openapi shop.json --param store", "KEY=VALUE"),
        ("--label l --openapi shop.json --param store=a --list-param store=b", "given twice"),
        ("--label l --openapi shop.json --param-from-csv store=stores.csv:id", "the header has Town, Code"),
    ] {
        tarn.run(&format!("onboard --yes {flags}")).await.exits(2).saying(cause);
    }
    for flags in ["--openapi stores.csv", "--openapi shop.json --base-url ftp://example.invalid"] {
        let refused = tarn.run(&format!("onboard --yes --label l {flags}")).await.exits(2);
        assert!(!refused.stderr.contains("Resume with"), "{refused:#?}");
    }
    assert_eq!(tarn.json("onboarding list").await, json!([]));

    tarn.run("onboard orders --id o --label l --yes")
        .await
        .exits(1)
        .saying("tarn llm set chat")
        .saying("--openapi");
    for (flags, cause) in [
        ("--openapi shop.json", "--dataset or --all"),
        ("--dataset stores odrers", "there is no dataset odrers"),
        ("--dataset stores orders --param stroe=a", "it has day, store"),
        ("--param stores.day=a", "stores has no parameter day"),
        ("--table slow=t", "slow is not among the selected"),
        ("--schedule daily --time-zone Mars/Olympus", "time zone is not known"),
    ] {
        tarn.run(&format!("onboard --resume o --yes {flags}"))
            .await
            .exits(2)
            .saying(cause)
            .saying("--resume o");
    }

    let line = "onboard --resume o --yes --secret shop --secret-value API_TOKEN=dummy-token --truncate \
                --param-from-csv store=stores.csv:code --param-from-table day=s.days.day --append-dataset orders \
                --schedule 15m --dataset-schedule stores=none --paused";
    tarn.run(line).await.exits(1).saying("worker");
    let onboarding = saved(&tarn).await;
    assert_eq!(onboarding["parameters"]["store"]["list"]["values"], json!(["north", "south"]));
    assert_eq!(onboarding["parameters"]["day"]["column"], json!({"table": "s.days", "column": "day"}));
    assert_eq!(
        (&onboarding["truncate"], &onboarding["settings"]["orders"]["truncate"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        (&onboarding["schedule"]["interval"], &onboarding["schedule"]["paused"]),
        (&json!("900s"), &json!(true))
    );

    converse(&tarn, "--resume o --yes --time-zone Europe/Oslo", &[]).await.saying("changes nothing without");
    tarn.run(line).await.exits(1).saying("already exists").saying("leave out --secret-value");
    let every = ["onboard", "--resume", "o", "--yes", "--schedule", "Every 90 minutes"];
    tarn.cli(&every).await.saying("every 1h 30m");
    assert_eq!(saved(&tarn).await["schedule"]["interval"], "5400s");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn answers_lead_through_all_six_steps_to_rows() {
    let tarn = start_with_worker().await;
    let _shop = Shop::start(&tarn).await;
    save(&tarn, "stores.csv", "code\nwest\neast\n");
    let answers = [
        &["shop", "@shop.json", "", "stores orders"][..],
        &["keys", "dummy-token", "csv:stores.csv:code", "day={{TODAY}}", ""][..],
        &["append", "truncate stores", "table orders sales", "drop it", ""][..],
        &["every weekday at 4pm", "stores=none", ""][..],
    ];
    let stopped = converse(&tarn, "--id o", &answers.concat()).await.exits(1).saying("orders: built");
    let stopped =
        stopped.saying("expected one of: truncate").saying("16:00:00").saying("Enable these scripts?");
    let stopped = stopped.saying("The script of shop_orders").saying("def fetch(");
    assert!(!stopped.stderr.contains("The script of shop_stores"), "{stopped:#?}");
    assert_eq!(tarn.json("tap get shop_orders").await["enabled"], false);

    let declined = converse(&tarn, "--resume o", &["", "perhaps", "n", "n"]).await.exits(0).json();
    let orders = tap_of(&declined, "orders");
    assert_eq!((&orders["enabled"], &orders["schedule"]["paused"]), (&json!(false), &json!(true)));
    assert_eq!(declined["step"], "ONBOARDING_STEP_RUN");

    let done =
        converse(&tarn, "--resume o --schedule weekly", &["y", ""]).await.exits(0).saying("2 landed").json();
    assert_eq!(done["step"], "ONBOARDING_STEP_DONE");
    assert_eq!(
        (&tap_of(&done, "orders")["enabled"], &tap_of(&done, "stores")["enabled"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(column(&tarn, "sales", "code").await, ["east", "west"]);
    assert!(column(&tarn, "sales", "since").await.iter().all(|since| since.contains("\"20")));
    assert_eq!(tarn.json("pipeline get shop_stores").await["mode"], "LANDING_MODE_TRUNCATE");
    assert_eq!(tarn.json("pipeline get shop_orders").await["mode"], "LANDING_MODE_APPEND");
    assert_eq!(done["settings"]["orders"]["truncate"], false);

    // Nothing is left to ask, and nothing is run twice.
    converse(&tarn, "--resume o", &[]).await.exits(0);
    assert_eq!(column(&tarn, "sales", "code").await.len(), 2);

    // Scheduling one tap leaves another's pause alone, and `none` takes a schedule away.
    tarn.json("schedule pause tap:shop_orders").await;
    let both = tarn.json("onboard --resume o --dataset-schedule stores=weekly --yes").await;
    assert_eq!(tap_of(&both, "orders")["schedule"]["paused"], true);
    assert_eq!(tap_of(&both, "stores")["schedule"]["preset"], "SCHEDULE_PRESET_WEEKLY");
    tarn.json("onboard --resume o --schedule none --dataset-schedule stores=none --yes").await;
    assert_eq!(tarn.json("schedule list").await, json!([]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn taps_that_fail_leave_the_others_working_and_set_the_exit_status() {
    let tarn = start_with_worker().await;
    let shop = Shop::start(&tarn).await;
    tarn.json("secret create keys -p API_TOKEN=dummy-token").await;
    let line = "onboard --id o --label shop --openapi shop.json --dataset broken --secret keys --run --yes";
    tarn.run(line).await.exits(1).saying("broken: failed").saying("1 of 1 taps failed");

    let line = "onboard --resume o --dataset broken,stores,orders --run --yes -o json";
    let partial = tarn.run(line).await.exits(3).saying("2 of 3 taps failed: broken, orders").json();
    assert_eq!(tap_of(&partial, "stores")["enabled"], false);
    assert_eq!(column(&tarn, "shop_stores", "code").await, ["north", "south"]);
    let build = partial["last_build"]["name"].as_str().unwrap();
    let report = tarn.run(&format!("run follow {build}")).await.exits(3).stdout;
    assert!(report.contains("onboarding:o") && report.contains("1 of 3 built"), "{report}");

    let before = shop.calls_of("/stores");
    let line = "onboard --resume o --dataset stores orders --param-from-table store=shop_stores.code \
                --schedule weekly --run --yes";
    tarn.run(line).await.exits(0).saying("The script of shop_orders");
    assert_eq!(shop.calls_of("/stores"), before + 1, "one run, and no second build");
    assert_eq!(column(&tarn, "shop_orders", "code").await, ["north", "south"]);
    assert_eq!(column(&tarn, "shop_stores", "code").await, ["north", "south"]);

    // The tap goes on working as it was, but what was asked for has not happened.
    tarn.run("onboard --resume o --secret wrong --secret-value API_TOKEN=dummy-wrong --yes").await.exits(3);
    assert_eq!(tarn.json("tap get shop_orders").await["secret"], "keys");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_request_in_english_becomes_a_table() {
    let (tarn, model) = (start_with_worker().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    model.say(r#"{"reply": "Which shop?"}"#);
    tarn.run("onboard orders --id o --label shop --yes")
        .await
        .exits(1)
        .saying("Which shop?")
        .saying("not settled");

    let script = "import json, os\n\ndef fetch():\n    \
                  return [{'code': code} for code in json.loads(os.environ['TARN_TAP_PARAM_store'])]\n";
    for reply in [SETTLED, listing().as_str(), r#"{"values": ["x"]}"#, r#"{"values": ["SE", "NO"]}"#] {
        model.say(reply);
    }
    model.say(format!("```python\n{script}```"));
    let answers = [
        &["the Shop API", "", "orders", "keys", "dummy-key"][..],
        &["generate:letters", "n", "generate:Nordic codes", "y", ""][..],
        &["", "", "y"][..],
    ];
    let done = converse(&tarn, "--resume o", &answers.concat()).await.exits(0);
    done.saying("Which shop?").saying("the datasets of Shop API").saying("list for store: SE, NO");
    assert_eq!(column(&tarn, "shop_orders", "code").await, ["NO", "SE"]);
    assert!(!json!(model.requests()).to_string().contains("dummy-key"));
}
