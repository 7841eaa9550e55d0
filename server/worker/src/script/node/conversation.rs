//! Answering a running node. Its messages are the script's to forge, so none of them names a path.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    time::Duration,
};

use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_worker_api::{ArtifactWanted, FailureKind, Output, Publication};
use tokio::{
    io::AsyncWriteExt,
    time::{Instant, interval, timeout_at},
};
use tokio_util::codec::{FramedRead, LinesCodec};

use super::{input, shape::Columns};
use crate::{
    error::{Error, Result},
    files,
    job::Job,
    query,
    script::sandbox::Process,
};

const LONGEST_MESSAGE: usize = 1 << 20;
const MOST_ARTIFACTS: usize = 100;
const LARGEST_METADATA: usize = 16 << 10;
const LONGEST_NAME: usize = 4000;
const SEND_LOG_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    Rows,
    Parquet,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Input { name: String, encoding: Encoding },
    Load { name: String, version: Option<i64> },
    Output { file: u32, columns: Option<Columns> },
    Publish { name: String, file: u32, format: String, metadata: BTreeMap<String, String> },
    Failed { message: String },
}

/// Files are still named by their number in the sandbox's outbox.
#[derive(Default)]
pub struct Results {
    pub output: Option<(u32, Option<Columns>)>,
    pub publications: Vec<Publication>,
    pub failure: Option<String>,
}

pub struct Conversation<'a> {
    relations: &'a BTreeMap<String, u32>,
    given: PathBuf,
    deadline: Instant,
    /// Earlier answers, so that nothing is copied twice, and an artifact stays the same in a node.
    inputs: HashMap<(u32, Encoding), Value>,
    loads: HashMap<(String, Option<i64>), Value>,
    results: Results,
}

fn refused(message: String) -> Error {
    Error::new(FailureKind::Script, message)
}

impl<'a> Conversation<'a> {
    pub fn new(relations: &'a BTreeMap<String, u32>, given: PathBuf, deadline: Instant) -> Self {
        let (inputs, loads) = (HashMap::new(), HashMap::new());
        Self { relations, given, deadline, inputs, loads, results: Results::default() }
    }

    /// Goes on until the script has ended. The log is sent as it grows, since a cancelled job says no more.
    pub async fn hold(mut self, job: &mut Job, process: &mut Process) -> Result<Results> {
        let mut lines =
            FramedRead::new(&mut process.stdout, LinesCodec::new_with_max_length(LONGEST_MESSAGE));
        let mut ticks = interval(SEND_LOG_EVERY);
        loop {
            let line = tokio::select! {
                line = lines.next() => line,
                _ = ticks.tick() => {
                    if process.so_far.has_changed().unwrap_or(false) {
                        let data = process.so_far.borrow_and_update().as_bytes().to_vec();
                        job.send(Output { data, rows: Vec::new() }).await?;
                    }
                    continue;
                }
            };
            let Some(line) = line else { break };
            let Some(message) = line.ok().and_then(|line| serde_json::from_str::<Message>(&line).ok()) else {
                return Err(refused(
                    "the script sent the worker a message that is garbled, or over 1 MiB".into(),
                ));
            };
            if let Some(answer) = self.hear(job, message).await? {
                // If the script has died, its outcome says why.
                _ = process.stdin.write_all(format!("{answer}\n").as_bytes()).await;
            }
        }
        Ok(self.results)
    }

    async fn hear(&mut self, job: &mut Job, message: Message) -> Result<Option<Value>> {
        match message {
            Message::Input { name, encoding } => return self.input(job, &name, encoding).await.map(Some),
            Message::Load { name, version } => return self.load(job, name, version).await.map(Some),
            Message::Output { file, columns } => self.results.output = Some((file, columns)),
            Message::Publish { name, file, format, metadata } => {
                self.publish(Publication { name, file, format, metadata })?;
            }
            Message::Failed { message } => self.results.failure = Some(message),
        }
        Ok(None)
    }

    async fn input(&mut self, job: &mut Job, name: &str, encoding: Encoding) -> Result<Value> {
        let id = *self.relations.get(name).ok_or_else(|| refused("the node has no such input".into()))?;
        if let Some(answer) = self.inputs.get(&(id, encoding)) {
            return Ok(answer.clone());
        }
        let (frame, path) = (job.relation(id)?, self.given.join(format!("input-{}", self.inputs.len())));
        let written = match encoding {
            Encoding::Rows => timeout_at(self.deadline, input::write_rows(frame, &path)).await,
            Encoding::Parquet => {
                timeout_at(self.deadline, query::materialize_to(frame, &path)).await.map(|it| it.map(drop))
            }
        };
        written.map_err(|_| {
            Error::new(FailureKind::TimedOut, format!("the script passed its time limit, waiting for {name}"))
        })??;
        let answer = json!({"path": path.display().to_string()});
        self.inputs.insert((id, encoding), answer.clone());
        Ok(answer)
    }

    async fn load(&mut self, job: &mut Job, name: String, version: Option<i64>) -> Result<Value> {
        let key = (name.clone(), version);
        if let Some(answer) = self.loads.get(&key) {
            return Ok(answer.clone());
        }
        if self.loads.len() == MOST_ARTIFACTS {
            return Err(refused(format!("a node may load at most {MOST_ARTIFACTS} artifacts")));
        }
        let found = job.ask_for_artifact(ArtifactWanted { name, version }).await?;
        let Some(location) = &found.location else {
            return Ok(json!({"error": found.error, "missing": found.missing}));
        };
        let path = self.given.join(format!("artifact-{}", self.loads.len()));
        let copy = files::load(job, location, &found.sha256).await?;
        tokio::fs::rename(copy, &path).await?;
        let answer = json!({"path": path.display().to_string(), "format": found.format});
        self.loads.insert(key, answer.clone());
        Ok(answer)
    }

    fn publish(&mut self, publication: Publication) -> Result<()> {
        if self.results.publications.len() == MOST_ARTIFACTS {
            return Err(refused(format!("a node may publish at most {MOST_ARTIFACTS} times")));
        }
        if publication.name.len() + publication.format.len() > LONGEST_NAME {
            return Err(refused("an artifact's name is too long".into()));
        }
        // Each entry costs something, however short it is.
        let size: usize = publication.metadata.iter().map(|(key, value)| key.len() + value.len() + 8).sum();
        if size > LARGEST_METADATA {
            let most = LARGEST_METADATA >> 10;
            return Err(refused(format!("the metadata of {} is over {most} KiB", publication.name)));
        }
        self.results.publications.push(publication);
        Ok(())
    }
}
