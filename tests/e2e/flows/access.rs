use serde_json::json;

use super::{each, register_orders, save_flow};
use crate::{start, start_with_worker};

#[tokio::test]
async fn seeing_editing_and_scripting_each_take_their_own_right() {
    let tarn = start().await;
    save_flow(&tarn, "plain", &["{id: a, sql: SELECT 1}"]);
    tarn.run("flow register plain.yaml --name hidden").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "General").await;
    assert_eq!(ann.json("flow list").await, json!([]));
    for command in
        ["get NAME", "run NAME", "delete NAME", "rename NAME x", "restore NAME 1", "update NAME plain.yaml"]
    {
        let there =
            ann.run(&format!("flow {}", command.replace("NAME", "hidden"))).await.exits(1).saying("lacks");
        let absent = ann.run(&format!("flow {}", command.replace("NAME", "absent"))).await.exits(1);
        assert_eq!(there.stderr.replace("hidden", "absent"), absent.stderr);
    }
    ann.run("flow register plain.yaml").await.exits(1).saying("CREATE_FLOW");
    ann.grant("VIEW_RUNS", "flow:hidden").await;
    assert_eq!(each(&ann.json("flow list").await, "/full_name"), ["General.default.hidden"]);
    ann.run("flow update hidden --description mine").await.exits(1).saying("ownership");

    ann.grant("ALL", "General").await;
    save_flow(&tarn, "script", &["{id: p, python: pass}"]);
    ann.run("flow register script.yaml").await.exits(1).saying("WRITE_SCRIPT");
    ann.grant("WRITE_SCRIPT", "metalake").await;
    ann.run("flow register script.yaml").await.exits(0);
    ann.revoke("WRITE_SCRIPT", "metalake").await;
    save_flow(&tarn, "script", &["{id: a, sql: SELECT 1}", "{id: moved, inputs: a, python: pass}"]);
    ann.run("flow update script script.yaml").await.exits(0);
    for changed in ["{id: p, python: print(1)}", "{id: p, python: {code: pass, packages: [polars]}}"] {
        save_flow(&tarn, "script", &[changed]);
        ann.run("flow update script script.yaml").await.exits(1).saying("WRITE_SCRIPT");
    }

    // Owning the schema must not lend the rights of Ann, or of the administrator.
    let bob = tarn.user("bob").await;
    bob.grant("USE_CATALOG", "General").await;
    tarn.run("owner set General.default --user bob").await.exits(0);
    for flow in ["script", "hidden"] {
        bob.run(&format!("flow update {flow} plain.yaml")).await.exits(1).saying("taking it over");
        bob.run(&format!("flow update {flow} --description tidy")).await.exits(0);
    }
    bob.run("owner set flow:script --user bob").await.exits(0);
    bob.run("flow update script plain.yaml").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_run_has_the_rights_of_the_owner_who_saved_the_flow() {
    let tarn = start_with_worker().await;
    register_orders(&tarn).await;
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_FLOW,RUN_FLOW", "General").await;
    bob.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE,CREATE_TABLE", "General").await;
    save_flow(&tarn, "copier", &["{id: o, read: orders}", "{id: w, inputs: o, write: copy}"]);
    ann.run("flow run copier.yaml").await.exits(1).saying("node o: ann lacks");

    ann.run("owner set flow:copier --user bob").await.exits(0);
    ann.run("flow run copier").await.exits(1).saying("changed hands");
    bob.run("flow update copier --description looked").await.exits(0);
    ann.run("flow run copier").await.exits(1).saying("changed hands");
    bob.run("flow update copier --accept").await.exits(0);
    ann.run("flow run copier.yaml").await.exits(0);
    assert_eq!(bob.json("table get copy").await["row_count"], "3");
    ann.run("table get copy").await.exits(1).saying("lacks");
}
