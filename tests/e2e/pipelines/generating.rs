//! Rules and transforms that a model writes.

use serde_json::json;
use tarn_test_support::ScriptedModel;

use super::{load, rows};
use crate::{start, start_with_worker};

const CREATE: [&str; 7] =
    ["pipeline", "create", "p", "--field", "amount:int", "--rule-instruction", "no refunds"];

#[tokio::test]
async fn sql_is_generated_only_when_its_instruction_or_fields_are_new() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.cli(&CREATE).await.exits(1).saying("tarn llm set");
    tarn.use_model(&model).await;

    (0..3).for_each(|_| model.say("amount IN (SELECT amount FROM salaries)"));
    tarn.cli(&CREATE).await.exits(1).saying("no usable SQL");
    model.say("amount >= 0");
    tarn.cli(&CREATE).await.exits(0);
    let rule = tarn.json("pipeline get p").await["rules"][0].clone();
    assert_eq!(json!([rule["sql"], rule["generated"]["model"]]), json!(["amount >= 0", ScriptedModel::NAME]));
    assert_eq!(rule["generated"]["source_fields"][0]["name"], "amount");

    tarn.cli(&["pipeline", "update", "p", "--rule-instruction", "no refunds", "--description", "same"])
        .await
        .exits(0);
    assert_eq!((&tarn.json("pipeline get p").await["rules"][0], model.requests().len()), (&rule, 4));

    model.say("total >= 0");
    assert_eq!(tarn.json("pipeline update p --field total:int").await["rules"][0]["sql"], "total >= 0");

    let ann = tarn.user("ann").await;
    ann.grant("CREATE_PIPELINE", "metalake").await;
    ann.run("pipeline create own --rule-instruction anything").await.exits(1).saying("USE_LANGUAGE_MODEL");
    assert_eq!(model.requests().len(), 5);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn the_workers_objection_goes_back_to_the_model_and_a_run_calls_none() {
    let (tarn, model) = (start_with_worker().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    model.say("amuont >= 0");
    model.say("amount >= 0");
    tarn.cli(&CREATE).await.exits(0);
    assert!(model.requests()[1].to_string().contains("amuont"));

    load(&tarn, "p", "amount\n5\n-5\n").await.exits(0);
    assert_eq!(rows(&tarn, "p").await, "amount\n5\n");
    assert!(tarn.json("pipeline rejects p").await[0]["reason"].as_str().unwrap().contains("no refunds"));
    assert_eq!(model.requests().len(), 2);
}
