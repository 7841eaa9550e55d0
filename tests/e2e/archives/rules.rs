//! Generated rules are imported, kept or regenerated.

use serde_json::{Value, json};
use tarn_test_support::{ScriptedModel, Tarn};

use super::{Unpacked, each};
use crate::start;

const OVERWRITE: &str = "label restore a.zip --mode overwrite --confirm sales";

async fn rule_of(tarn: &Tarn) -> Value {
    tarn.json("pipeline get orders").await["rules"][0].clone()
}

#[tokio::test]
async fn a_model_is_asked_only_for_what_neither_the_archive_nor_the_pipeline_has() {
    let (first, second, model) = (start().await, start().await, ScriptedModel::start().await);
    first.use_model(&model).await;
    model.say("id > 0");
    first.json("pipeline create orders --field id:bigint --rule-instruction positive --label sales").await;
    first.json("pipeline create plain --label sales").await;
    let (archive, original) = (Unpacked::export(&first, "sales").await, rule_of(&first).await);
    let changed = |pointer: &str, value: &str| {
        let pointer = format!("/items/0/definition/{pointer}");
        archive.edited(|manifest| *manifest.pointer_mut(&pointer).unwrap() = json!(value))
    };

    // The second server has no model yet.
    changed("rules/0/sql", "").give_to(&second);
    second.run("label restore a.zip").await.exits(3).saying("pipeline:orders").saying("tarn llm set");
    archive.give_to(&second);
    second.run(&format!("{OVERWRITE} --regenerate-scripts")).await.exits(1).saying("nothing was restored");
    second.run(&format!("{OVERWRITE} --regenerate-scripts --dry-run")).await.exits(1).saying("tarn llm set");
    assert_eq!(each(&second.json(OVERWRITE).await["steps"], "/origin"), ["STEP_ORIGIN_IMPORTED"]);
    assert_eq!(rule_of(&second).await, original);

    changed("rules/0/sql", "").give_to(&second);
    assert_eq!(each(&second.json(OVERWRITE).await["steps"], "/origin"), ["STEP_ORIGIN_KEPT"]);
    changed("rules/0/sql", "id IN (SELECT id FROM salaries)").give_to(&second);
    second.run(OVERWRITE).await.exits(3).saying("no other table");
    assert_eq!(rule_of(&second).await, original);

    second.use_model(&model).await;
    for (stale, flag, reason, sql) in [
        (changed("rules/0/instruction", "large"), "", "another instruction", "id > 100"),
        (changed("fields/0/type", "int"), "", "another schema", "id > 1"),
        (changed("rules/0/sql", "id > 2"), " --regenerate-scripts", "asked for", "id >= 1"),
    ] {
        stale.give_to(&second);
        model.say(sql);
        let restored = second.json(&format!("{OVERWRITE}{flag}")).await;
        assert_eq!(each(&restored["steps"], "/origin"), ["STEP_ORIGIN_REGENERATED"]);
        assert!(each(&restored["steps"], "/reason")[0].contains(reason), "{restored}");
        assert_eq!(rule_of(&second).await["sql"], sql);
    }
    assert_eq!(model.requests().len(), 4);
}
