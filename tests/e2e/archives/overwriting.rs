//! Replacing a label's items.

use std::{fs, path::Path, process::Command};

use serde_json::json;

use super::{SCRIPT, Unpacked, add_tap, each, items_of, run_all, write};
use crate::start;

const OVERWRITE: &str = "label restore a.zip --mode overwrite --confirm sales";

fn git(folder: &Path, line: &str) -> String {
    let mut command = Command::new("git");
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    command.args(["-c", "user.name=Editor", "-c", "user.email=editor@localhost"]);
    let output = command.args(line.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn an_overwrite_replaces_just_the_labels_items_once_it_is_confirmed() {
    let tarn = start().await;
    add_tap(&tarn, "orders", SCRIPT, "--label sales").await;
    write(&tarn, "f.yaml", "nodes: [{id: a, sql: SELECT 1}]");
    run_all(
        &tarn,
        &[
            "pipeline create totals --label sales",
            "flow register f.yaml --name kept",
            "label set flow:kept sales",
        ],
    )
    .await;
    let archive = Unpacked::export(&tarn, "sales").await;
    archive.give_to(&tarn);
    let before = tarn.json("tap get orders").await;
    add_tap(&tarn, "later", SCRIPT, "--label sales").await;
    run_all(
        &tarn,
        &[
            "tap update orders --param added=1",
            r#"tap reset-cursor orders --to {"after":9}"#,
            "schedule set flow:kept 24h",
            "flow register f.yaml --name extra",
            "label set flow:extra sales",
            "label set pipeline:totals other",
        ],
    )
    .await;

    tarn.run("label restore a.zip --mode overwrite").await.exits(2).saying("exact name");
    tarn.run("label restore a.zip --mode overwrite --confirm Sales").await.exits(2).saying("exact name");
    tarn.run(OVERWRITE).await.exits(1).saying("pipeline totals exists outside the label");
    assert_eq!(items_of(&tarn, "sales").await.len(), 4);

    tarn.run("label set pipeline:totals sales").await.exits(0);
    assert_eq!(
        each(&tarn.json(OVERWRITE).await["deleted"], "/full_name"),
        ["later", "General.default.extra"]
    );
    assert_eq!(items_of(&tarn, "sales").await, ["orders", "totals", "General.default.kept"]);
    let after = tarn.json("tap get orders").await;
    assert_eq!(
        (&after["id"], &after["parameters"], &after["cursor"]),
        (&before["id"], &json!({}), &json!(null))
    );
    tarn.run("schedule get flow:kept").await.exits(1);

    // What cannot be replaced stays as it was.
    archive.with("taps/orders.py", "").give_to(&tarn);
    tarn.run(OVERWRITE).await.exits(3).saying("tap:orders");
    assert_eq!(tarn.json("tap get orders").await["script"], SCRIPT);
}

#[tokio::test]
async fn a_script_that_was_edited_in_git_is_not_overwritten() {
    let tarn = start().await;
    let (files, edited) = (tarn.setup.files(), format!("{SCRIPT}# reviewed\n"));
    let (remote, clone) = (files.join("scripts.git"), files.join("clone"));
    git(&files, "init --bare --initial-branch=main scripts.git");
    tarn.cli(&["git", "set", remote.to_str().unwrap()]).await.exits(0);
    let tap =
        |name: &str| json!({"kind": "tap", "name": name, "file": format!("{name}.py"), "definition": {}});
    let archive =
        Unpacked::of_items("sales", json!([tap("a"), tap("b")])).with("a.py", SCRIPT).with("b.py", SCRIPT);
    archive.give_to(&tarn);
    tarn.json("label restore a.zip").await;
    assert_eq!(git(&remote, "show main:taps/b.py"), SCRIPT);
    assert_eq!(git(&remote, "rev-list --count main"), "1\n");

    git(&files, "clone scripts.git clone");
    fs::write(clone.join("taps/a.py"), &edited).unwrap();
    git(&clone, "commit --all --message Edit");
    git(&clone, "push origin HEAD:main");
    tarn.run(OVERWRITE).await.exits(1).saying("taps/a.py");
    assert_eq!(git(&remote, "show main:taps/a.py"), edited);

    archive.with("a.py", edited.as_str()).give_to(&tarn);
    tarn.json(OVERWRITE).await;
    assert_eq!(tarn.json("tap get a").await["script"], edited);
}
