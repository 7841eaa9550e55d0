//! Real servers and their own clients, through `tests/servers/serve.py`.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
    sync::OnceLock,
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::spawn_blocking;

fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn launcher() -> Command {
    let mut command = Command::new("python3");
    command.arg(in_tests("servers/serve.py"));
    command
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A server that stops when this is dropped, or when the process ends and so closes its stdin.
pub struct RealServer {
    facts: Value,
    launcher: Child,
    /// Taken while an answer is awaited.
    answers: Option<BufReader<ChildStdout>>,
}

impl RealServer {
    /// Blocks. A server that cannot start fails the test.
    pub fn start(name: &str, variables: &[(&str, &str)]) -> Self {
        Self::start_through(name, |mut command| {
            command.envs(variables.iter().copied());
            command
        })
    }

    /// As [`Self::start`], with what `adapt` makes of the launcher's command.
    pub fn start_through(name: &str, adapt: impl FnOnce(Command) -> Command) -> Self {
        let mut launcher =
            adapt(launcher()).arg(name).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut answers, mut line) = (BufReader::new(launcher.stdout.take().unwrap()), String::new());
        answers.read_line(&mut line).unwrap();
        let facts = serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("{name} did not start; its log is on standard error"));
        Self { facts, launcher, answers: Some(answers) }
    }

    pub fn launcher_pid(&self) -> u32 {
        self.launcher.id()
    }

    /// Ends the server with a signal such as `INT`, and keeps its data and its port.
    pub async fn pause(&mut self, signal: &str) {
        self.order(&format!("pause {signal}")).await;
    }

    /// Returns once a paused server is ready again.
    pub async fn resume(&mut self) {
        self.order("resume").await;
    }

    async fn order(&mut self, order: &str) {
        writeln!(self.launcher.stdin.as_mut().unwrap(), "{order}").unwrap();
        let mut answers = self.answers.take().unwrap();
        let read = move || {
            let mut line = String::new();
            answers.read_line(&mut line).unwrap();
            (answers, line)
        };
        let (answers, line) = spawn_blocking(read).await.unwrap();
        self.answers = Some(answers);
        assert_eq!(line, "done\n", "the launcher could not {order}");
    }

    /// Starts each server once for all the tests of a binary.
    pub fn shared(name: &str) -> &'static Self {
        static SERVERS: Mutex<BTreeMap<String, &'static OnceLock<RealServer>>> = Mutex::new(BTreeMap::new());
        let slot = *SERVERS.lock().entry(name.into()).or_insert_with(|| Box::leak(Box::default()));
        slot.get_or_init(|| Self::start(name, &[]))
    }

    /// The keys are in `tests/servers/README.md`.
    pub fn get(&self, key: &str) -> String {
        match &self.facts[key] {
            Value::Null => panic!("the server has no {key}"),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    /// For PostgreSQL: creates an empty database, and returns its URL.
    pub async fn new_database(&self) -> String {
        let (url, name) = (self.get("url"), format!("tarn_{}", fastrand::u64(..)));
        run_sql(&url, &format!("CREATE DATABASE {name}")).await;
        format!("{}/{name}", url.rsplit_once('/').unwrap().0)
    }

    /// For PostgreSQL: runs a query on the database at `url`, and gives an array with an object for each row.
    pub async fn query(url: &str, query: &str) -> Value {
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let as_json = format!("SELECT coalesce(json_agg(found), '[]')::text FROM ({query}) found");
        let row = client.query_one(as_json.as_str(), &[]).await.unwrap();
        serde_json::from_str(row.get::<_, &str>(0)).unwrap()
    }

    /// For MongoDB: runs a command. Both it and the reply are Extended JSON.
    pub fn command(&self, database: &str, command: &Value) -> Value {
        static PYTHON: OnceLock<PathBuf> = OnceLock::new();
        let mut python = Command::new(PYTHON.get_or_init(|| tool("pymongo")));
        python.arg(in_tests("real/scripts/mongo_command.py"));
        python.args([self.get("url"), database.to_owned(), command.to_string()]);
        serde_json::from_str(&stdout_of(&mut python)).unwrap()
    }
}

/// Runs statements on the PostgreSQL database at `url`.
pub async fn run_sql(url: &str, statements: &str) {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute(statements).await.unwrap();
}

impl Drop for RealServer {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        _ = self.launcher.wait();
    }
}

/// The path of a pinned tool, which is installed if need be.
pub fn tool(name: &str) -> PathBuf {
    stdout_of(launcher().args(["--tool", name])).trim().into()
}

/// Runs a script of `tests/real/scripts` with the sources' own clients, and returns what it prints.
pub fn python(script: &str, args: &[&str]) -> String {
    stdout_of(Command::new(tool("python")).arg(in_tests("real/scripts").join(script)).args(args))
}
