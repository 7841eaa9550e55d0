//! A server on a new store, with the worker that cargo has just built.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::measure;

const WORKER: &str = env!("CARGO_BIN_EXE_tarn-worker");
const TOKEN: &str = "dummy-admin-token";

pub struct Server {
    folder: TempDir,
    process: Child,
    url: String,
}

fn tarn() -> Command {
    Command::new(Path::new(WORKER).with_file_name("tarn"))
}

impl Server {
    pub fn start() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut process = tarn()
            .args(["serve", "--listen", "127.0.0.1:0", "--log", "warn", "--data-dir"])
            .arg(folder.path().join("data"))
            .env("TARN_ADMIN_TOKEN", TOKEN)
            .stdout(Stdio::piped())
            .spawn()
            .expect("`cargo build --release` puts the server beside the worker");
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("listening on ").unwrap().to_owned();
        Self { folder, process, url }
    }

    /// In the folder that commands run in.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn json(&self, args: &[&str]) -> Value {
        let mut command = tarn();
        command.args(args).args(["-o", "json"]).envs([("TARN_URL", &*self.url), ("TARN_TOKEN", TOKEN)]);
        let output = command.current_dir(self.folder.path()).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn count_rows(&self, table: &str) -> u64 {
        self.json(&["sql", &format!("SELECT count(*) AS n FROM {table}")])[0]["n"].as_u64().unwrap()
    }

    pub fn worker_peak_megabytes(&self) -> f64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap();
        let children: String = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("children")).ok())
            .collect();
        measure::peak_megabytes(children.trim().parse().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
