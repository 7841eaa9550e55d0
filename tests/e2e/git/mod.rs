//! Taps' scripts in a git remote. Nothing here needs the worker.

mod edits;
mod remotes;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tarn_test_support::{Output, Tarn};

fn script(number: u32) -> String {
    format!("def fetch():\n    yield {{'number': {number}}}\n")
}

fn try_git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    command.args(["-c", "user.name=Editor", "-c", "user.email=editor@localhost"]);
    let output = command.args(arguments).current_dir(folder).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn git(folder: &Path, arguments: &[&str]) -> String {
    try_git(folder, arguments).expect("git failed")
}

/// A bare repository in the folder that the server may use.
struct Repository(PathBuf);

impl Repository {
    fn new(tarn: &Tarn) -> Self {
        git(&tarn.setup.files(), &["init", "--bare", "--initial-branch=main", "scripts.git"]);
        Self(tarn.setup.files().join("scripts.git"))
    }

    async fn used_by(tarn: &Tarn) -> Self {
        let repository = Self::new(tarn);
        tarn.cli(&["git", "set", repository.0.to_str().unwrap()]).await.exits(0);
        repository
    }

    fn file(&self, path: &str) -> Option<String> {
        try_git(&self.0, &["show", &format!("main:{path}")])
    }

    /// Commits and pushes what `change` does to a clone, as a person would.
    fn change(&self, change: impl FnOnce(&Path)) {
        let clone = self.0.with_file_name("clone");
        git(&self.0, &["clone", ".", clone.to_str().unwrap()]);
        change(&clone);
        git(&clone, &["add", "--all"]);
        git(&clone, &["commit", "--message", "Edit"]);
        git(&clone, &["push", "origin", "HEAD:main"]);
        fs::remove_dir_all(clone).unwrap();
    }

    fn edit(&self, path: &str, content: impl AsRef<[u8]>) {
        self.change(|clone| fs::write(clone.join(path), content).unwrap());
    }
}

/// `verb` is `create` or `update`.
async fn save(tarn: &Tarn, verb: &str, tap: &str, number: u32) -> Output {
    fs::write(tarn.setup.files().join(format!("{tap}.py")), script(number)).unwrap();
    tarn.run(&format!("tap {verb} {tap} --script {tap}.py")).await.exits(0)
}

async fn script_of(tarn: &Tarn, tap: &str) -> String {
    tarn.json(&format!("tap get {tap}")).await["script"].as_str().unwrap().to_owned()
}

/// Such as `orders PUSHED`.
fn outcomes(synced: &Value) -> Vec<String> {
    let outcome = |it: &Value| {
        let outcome = it["outcome"].as_str().unwrap().trim_start_matches("SCRIPT_SYNC_OUTCOME_");
        format!("{} {outcome}", it["tap"].as_str().unwrap())
    };
    synced["scripts"].as_array().unwrap().iter().map(outcome).collect()
}
