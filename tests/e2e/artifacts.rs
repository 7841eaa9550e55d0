//! Publishing, loading, downloading and deleting artifacts.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    eventually,
    scripts::{fails, flow_file, log_of, python, run_flow},
    start_with_worker,
};

const SCHEMA: &str = "metalakes/default/catalogs/General/schemas/default";
const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn numbers(versions: &Value) -> Vec<&str> {
    versions.as_array().unwrap().iter().map(|it| it["version"].as_str().unwrap()).collect()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn versions_are_published_loaded_downloaded_and_deleted() {
    let tarn = start_with_worker().await;
    let publish = "flow.publish('model', b'abc', metadata={'score': 0.9})\nflow.publish('MODEL', {1: (2, 3)})\n\
        flow.publish('config', {'depth': [1, None]})";
    let run = run_flow(&tarn, "train", &[python("fit", publish)], 0).await;
    let load = "assert flow.load('model', 1) == b'abc' and flow.load('default.model') == {1: (2, 3)}\n\
        assert flow.load('config') == {'depth': [1, None]}\nflow.publish('model', bytes(range(256)) * 40000)";
    log_of(&tarn, "tune", python("p", load)).await;
    fails(&tarn, "absent", python("p", "flow.load('model', 9)"), "LookupError: version 9").await;
    fails(&tarn, "crashes", python("p", "flow.publish('model', b'lost'); 1 / 0"), "ZeroDivision").await;
    let half = "flow.publish('model', b'lost'); flow.publish('nowhere.model', b'')";
    fails(&tarn, "half", python("p", half), "nowhere").await;

    assert_eq!(numbers(&tarn.json("artifact versions model").await), ["3", "2", "1"]);
    let first = tarn.json("artifact get model --version 1").await;
    assert_eq!((&first["sha256"], &first["metadata"]), (&json!(SHA256_OF_ABC), &json!({"score": "0.9"})));
    assert_eq!(first["source_flow"], format!("{SCHEMA}/flows/train"));
    assert_eq!((&first["source_run"], &first["source_node"]), (&run["name"], &json!("fit")));
    assert_eq!(tarn.json("flow get train").await["artifact_count"], "2");
    assert_eq!(tarn.json("artifact list").await.as_array().unwrap().len(), 2);

    let parent = format!("{SCHEMA}/artifacts/model");
    let list = "ArtifactService/ListArtifactVersions";
    let page = tarn.call(list, json!({"parent": parent, "page_size": 2})).await.unwrap();
    let rest =
        tarn.call(list, json!({"parent": parent, "page_token": page["next_page_token"]})).await.unwrap();
    assert_eq!(numbers(&rest["artifact_versions"]), ["1"]);

    assert_eq!(tarn.run("artifact download model --version 1").await.exits(0).stdout, "abc");
    let saved = tarn.setup.files().join("model.bin");
    fs::write(&saved, "private").unwrap();
    fs::set_permissions(&saved, fs::Permissions::from_mode(0o600)).unwrap();
    tarn.run("artifact download model --out model.bin").await.exits(0);
    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fs::read(&saved).unwrap() == (0..=255).collect::<Vec<u8>>().repeat(40000));

    let model = tarn.json("artifact get model").await;
    let location = model["asset"]["storage_location"].as_str().unwrap();
    let folder = PathBuf::from(location.trim_start_matches("file://"));
    let folders = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    tarn.run("artifact delete model --version 3").await.exits(1).saying("newest");
    tarn.run("artifact delete model --version 2").await.exits(0);
    assert_eq!(numbers(&tarn.json("artifact versions model").await), ["3", "1"]);
    eventually("the version's file is gone", async || folders().len() == 2).await;

    for version in folders() {
        fs::write(version.join("data"), "damaged").unwrap();
    }
    tarn.run("artifact download model --out model.bin").await.exits(1).saying("checksum");
    assert_eq!(fs::metadata(&saved).unwrap().len(), 256 * 40000);
    fails(&tarn, "damaged", python("p", "flow.load('model')"), "checksum").await;

    tarn.run("artifact delete model --etag stale").await.exits(1).saying("has changed");
    tarn.run("artifact delete model").await.exits(0);
    eventually("the artifact's files are gone", async || !folder.exists()).await;
    tarn.run("flow run train").await.exits(0);
    assert_eq!(numbers(&tarn.json("artifact versions model").await), ["2", "1"]);
    tarn.run("flow delete train").await.exits(0);
    assert_eq!(tarn.json("artifact get config").await["latest_version"]["source_flow"], "");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn reading_and_publishing_each_take_their_privilege() {
    let tarn = start_with_worker().await;
    log_of(&tarn, "hidden_flow", python("p", "flow.publish('model', 'text')")).await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_FLOW,WRITE_SCRIPT", "metalake").await;

    assert_eq!(ann.json("artifact list").await, json!([]));
    for verb in ["get", "versions", "download", "delete"] {
        let there = ann.run(&format!("artifact {verb} model")).await.exits(1).saying("lacks");
        let absent = ann.run(&format!("artifact {verb} other")).await.exits(1);
        assert_eq!(there.stderr.replace("model", "other"), absent.stderr);
    }
    let loads = flow_file(&tarn, "loads", &[python("p", "assert flow.load('model') == 'text'")]);
    let publishes = flow_file(&tarn, "publishes", &[python("p", "flow.publish('model', 'text')")]);
    for (file, privilege) in [(&loads, "READ_ARTIFACT"), (&publishes, "PUBLISH_ARTIFACT")] {
        let refused = ann.cli(&["flow", "run", file, "-o", "json"]).await.exits(1);
        assert!(refused.stdout.contains(privilege), "{refused:?}");
        ann.grant(privilege, "General").await;
        ann.cli(&["flow", "run", file]).await.exits(0);
    }

    let versions = ann.json("artifact versions model").await;
    assert_eq!(versions[0]["creator"], "ann");
    assert_eq!(versions[0]["source_flow"], format!("{SCHEMA}/flows/publishes"));
    assert_eq!((&versions[1]["source_flow"], &versions[1]["source_run"]), (&json!(""), &json!("")));
    assert_eq!(ann.run("artifact download model").await.exits(0).stdout, "text");
    ann.run("artifact delete model --version 1").await.exits(1).saying("ownership");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_resumed_run_does_not_publish_the_same_bytes_again() {
    let mut first = start_with_worker().await;
    let publish =
        python("fit", "import os\nflow.publish('same', b'abc')\nflow.publish('fresh', os.urandom(16))");
    let file = flow_file(&first, "train", &[publish, python("wait", "import time; time.sleep(600)")]);
    first.run(&format!("flow run {file} --detach")).await.exits(0);
    eventually("it has published", async || first.run("artifact get fresh").await.status == 0).await;
    first.stop().await;

    let tarn = first.setup.start(&[]).await;
    eventually("it has published again", async || {
        numbers(&tarn.json("artifact versions fresh").await) == ["2", "1"]
    })
    .await;
    assert_eq!(numbers(&tarn.json("artifact versions same").await), ["1"]);
}
