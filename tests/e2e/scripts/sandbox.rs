//! What a script cannot reach. Everything that it tries belongs to the test's own server.

use std::fs;

use serde_json::json;
use tarn_test_support::TOKEN;

use super::{fails, log_of, python};
use crate::{setup, start_with_worker};

const REFUSED: &str = r#"
import os, subprocess
from pathlib import Path

def refused(action, *arguments):
    try:
        action(*arguments)
    except PermissionError:
        return
    raise AssertionError(f"allowed: {action} {arguments}")

assert Path(given["open"]).read_text() == "open"
refused(open, given["open"], "a")
refused(os.truncate, given["open"], 0)
for path in given["closed"]:
    refused(open, path)
    os.symlink(path, "link")
    refused(open, "link")
    os.remove("link")
    assert subprocess.run(["cat", path], capture_output=True).returncode != 0
refused(os.listdir, given["data"])
# Its own sandbox, its job's folder, and the folder of all jobs.
for folder in Path.cwd().parents[:3]:
    refused(os.listdir, folder)
refused(open, "../given/node.json", "w")
assert "CapEff:\t0000000000000000" in Path("/proc/self/status").read_text()
Path("own").write_text("a script has a folder")
print(dict(os.environ))
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn the_servers_files_are_out_of_reach_even_under_a_readable_folder() {
    let setup = setup().await.with_worker();
    let (open, private) = (setup.files().join("open"), setup.files().join("private"));
    let mut command = setup.serve(&["--protect-path", private.to_str().unwrap()]);
    // Scripts may read what this names, which here holds the data directory and the scratch folder.
    command.env("LD_LIBRARY_PATH", setup.home()).env("PIP_CLIENT_NOTE", "dummy-pip-setting");
    let tarn = setup.launch(command).await;
    let key = setup.data_dir().join("dummy.key");
    fs::create_dir_all(setup.data_dir()).unwrap();
    for (path, text) in [(&open, "open"), (&private, "private"), (&key, "dummy")] {
        fs::write(path, text).unwrap();
    }
    std::os::unix::fs::symlink(setup.data_dir(), setup.home().join("shortcut")).unwrap();

    let closed = json!([
        key,
        private,
        setup.home().join("shortcut/dummy.key"),
        format!("/proc/{}/environ", tarn.pid())
    ]);
    let given = json!({"open": open, "closed": closed, "data": setup.data_dir()});
    let variables = log_of(&tarn, "reach", python("p", &format!("given = {given}{REFUSED}"))).await;
    assert!(variables.contains("'HOME'"), "{variables}");
    assert!(["TARN_", "PIP_", TOKEN].iter().all(|text| !variables.contains(text)), "{variables}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_link_or_a_pipe_in_place_of_a_result_is_refused() {
    let tarn = start_with_worker().await;
    let private = tarn.setup.files().join("private");
    fs::write(&private, "private").unwrap();
    let link = format!("os.symlink({}, path)", json!(private));
    for (name, replace) in [("link", link.as_str()), ("pipe", "os.mkfifo(path)")] {
        let code =
            format!("import os\nflow.publish('x', b'x')\npath = '../outbox/0'\nos.remove(path)\n{replace}");
        fails(&tarn, name, python("p", &code), "other than a plain file").await;
    }
    assert_eq!(tarn.json("artifact list").await, json!([]));
}
