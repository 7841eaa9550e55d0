//! Whose rights a pipeline has, and who may see and feed it.

use serde_json::json;

use super::{load, rows, save};
use crate::{start, start_with_worker};

#[tokio::test]
async fn a_secret_goes_nowhere_new_without_the_right_to_use_it() {
    let tarn = start().await;
    tarn.run("secret create pg -p password=dummy-password").await.exits(0);
    tarn.run("pipeline create hush").await.exits(0);
    let ann = tarn.user("ann").await;
    assert_eq!(ann.json("pipeline list").await, json!([]));
    for verb in ["get", "rejects", "delete"] {
        let hidden = ann.run(&format!("pipeline {verb} hush")).await.exits(1).saying("lacks");
        let absent = ann.run(&format!("pipeline {verb} none")).await.exits(1);
        assert_eq!(hidden.stderr, absent.stderr.replace("none", "hush"));
    }

    // It has no worker, so nothing is ever sent to these hosts.
    let create =
        "pipeline create p --postgres-url postgres://u@one.invalid/shop --password ${secret:pg.password}";
    ann.run(create).await.exits(1).saying("CREATE_PIPELINE");
    ann.grant("CREATE_PIPELINE", "metalake").await;
    ann.run(create).await.exits(1).saying("USE_SECRET");
    ann.grant("USE_SECRET", "secret:pg").await;
    assert_eq!(ann.json(create).await["destination"]["postgres"]["password"], "${secret:pg.password}");
    ann.revoke("USE_SECRET", "secret:pg").await;
    ann.run("pipeline update p --description mine").await.exits(0);
    ann.run("pipeline update p --postgres-url postgres://u@two.invalid/shop")
        .await
        .exits(1)
        .saying("USE_SECRET");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_land_with_the_owners_rights() {
    let tarn = start_with_worker().await;
    save(&tarn, "pay.csv", "n\n1\n");
    tarn.run("table register pay.csv").await.exits(0);
    let (ann, bob) = (tarn.user("ann").await, tarn.user("bob").await);
    ann.grant("CREATE_PIPELINE", "metalake").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_TABLE", "General").await;
    ann.run("pipeline create p --table pay --mode truncate --field n:int --rule n>0").await.exits(0);
    load(&tarn, "p", "n\n2\n-2\n").await.exits(1).saying("ann lacks MODIFY_TABLE");
    assert_eq!(rows(&tarn, "pay").await, "n\n1\n");

    ann.run("pipeline update p --table own").await.exits(0);
    bob.run("pipeline load rows.csv --name p").await.exits(1).saying("RUN_PIPELINE");
    bob.grant("RUN_PIPELINE", "pipeline:p").await;
    bob.run("pipeline load rows.csv --name p").await.exits(0);
    assert_eq!(bob.json("pipeline rejects p").await[0]["number"], "2");
    ann.run("pipeline load rows.csv --name p").await.exits(0);
    bob.run("pipeline rejects p").await.exits(1).saying("did not supply");
    bob.run("pipeline update p --table other").await.exits(1).saying("ownership");

    tarn.run("owner set pipeline:p --user bob").await.exits(0);
    bob.run("pipeline load rows.csv --name p").await.exits(1).saying("changed hands");
    bob.run("pipeline delete p").await.exits(0).saying("stays");
    assert_eq!(rows(&tarn, "own").await, "n\n2\n");
}
