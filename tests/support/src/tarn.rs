//! A `tarn serve` process.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::task::spawn_blocking;

use crate::RealServer;

pub const TOKEN: &str = "dummy-admin-token";
const MASTER_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// How a command ended.
#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub async fn of(mut command: Command) -> Self {
        let output = spawn_blocking(move || command.stdin(Stdio::null()).output()).await.unwrap().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    /// Standard error must hold this text.
    #[track_caller]
    pub fn saying(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// An error from the JSON face.
#[derive(Debug)]
pub struct Refusal {
    /// The gRPC code's name, such as `NOT_FOUND`.
    pub status: String,
    pub reason: String,
    pub message: String,
}

/// A store and a scratch folder, which any number of servers can be started on.
#[derive(Clone)]
pub struct Setup {
    program: PathBuf,
    folder: Arc<TempDir>,
    has_worker: bool,
    /// Set if `TARN_TEST_STORE` is `postgres`.
    pub database_url: Option<String>,
}

impl Setup {
    pub async fn new(program: &str) -> Self {
        _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let folder = Arc::new(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path().join("files")).unwrap();
        let database_url = match std::env::var("TARN_TEST_STORE").as_deref() {
            Ok("postgres") => Some(RealServer::shared("postgres").new_database().await),
            Ok("sqlite") | Err(_) => None,
            Ok(other) => panic!("TARN_TEST_STORE is {other}, not sqlite or postgres"),
        };
        Self { program: program.into(), folder, has_worker: false, database_url }
    }

    /// Its servers start a worker when they need one, which must have been built.
    pub fn with_worker(self) -> Self {
        let program = self.worker_program();
        assert!(program.is_file(), "{} is missing; run `cargo build -p tarn-worker`", program.display());
        Self { has_worker: true, ..self }
    }

    /// `TARN_TEST_WORKER`, or else the one beside the server.
    pub fn worker_program(&self) -> PathBuf {
        let given = std::env::var_os("TARN_TEST_WORKER");
        given.map_or_else(|| self.program.with_file_name("tarn-worker"), PathBuf::from)
    }

    /// The home and the temporary folder of every command.
    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// A folder that the server may use.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    /// The binary, with none of the caller's variables and a home of its own.
    pub fn bare(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(args)
            .env_clear()
            .env("HOME", self.folder.path())
            .env("TMPDIR", self.folder.path())
            .current_dir(self.files());
        if self.has_worker {
            command.env("TARN_WORKER_PATH", self.worker_program()).envs(crate::worker::script_variables());
        } else {
            command.env("TARN_NO_WORKER", "true");
        }
        command
    }

    /// `tarn serve` on this store and a free port. Variables carry the settings, so flags override them.
    pub fn serve(&self, flags: &[&str]) -> Command {
        let mut command = self.bare(&["serve"]);
        command.args(flags).env("TARN_DATA_DIR", self.data_dir()).env("TARN_ALLOW_PATH", self.files());
        command.envs([
            ("TARN_LISTEN", "127.0.0.1:0"),
            ("TARN_ADMIN_TOKEN", TOKEN),
            ("TARN_MASTER_KEY", MASTER_KEY),
        ]);
        command.envs(self.database_url.iter().map(|url| ("TARN_DATABASE_URL", url)));
        command
    }

    pub async fn start(&self, flags: &[&str]) -> Tarn {
        self.launch(self.serve(flags)).await
    }

    /// Starts a command that serves, and waits until it listens.
    pub async fn launch(&self, mut command: Command) -> Tarn {
        let log = self.folder.path().join(format!("{}.log", fastrand::u32(..)));
        let mut process = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (first, stdout) = spawn_blocking(move || (lines.next(), lines)).await.unwrap();
        let url = first
            .as_deref()
            .and_then(|line| line.strip_prefix("listening on "))
            .unwrap_or_default()
            .to_owned();
        let tarn = Tarn {
            setup: self.clone(),
            url,
            process,
            log,
            stdout: Box::new(stdout),
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
        };
        assert!(!tarn.url.is_empty(), "the server did not start: {first:?}");
        tarn
    }
}

/// Killed when it is dropped. A failing test prints its log.
pub struct Tarn {
    pub setup: Setup,
    pub url: String,
    /// The lines after `listening on`. Reading blocks.
    pub stdout: Box<dyn Iterator<Item = String> + Send + Sync>,
    pub http: reqwest::Client,
    process: Child,
    log: PathBuf,
}

impl Tarn {
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Such as `TERM`, `KILL`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        crate::signal(self.pid(), name);
    }

    /// Sends SIGTERM, and returns the exit status.
    pub async fn stop(&mut self) -> Option<i32> {
        self.signal("TERM");
        loop {
            match self.process.try_wait().unwrap() {
                Some(status) => return status.code(),
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }

    pub(crate) fn bearer(&self) -> &str {
        TOKEN
    }
}

impl Drop for Tarn {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("the end of the server's log:\n{}", lines[lines.len().saturating_sub(12)..].join("\n"));
        }
    }
}
