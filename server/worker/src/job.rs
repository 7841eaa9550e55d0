//! What a worker holds for one stream. Dropping it frees all of that.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use deltalake::{
    datafusion::{
        execution::{memory_pool::FairSpillPool, runtime_env::RuntimeEnvBuilder},
        prelude::{DataFrame, SessionContext},
    },
    delta_datafusion::DeltaSessionContext,
};
use prost::Message;
use tarn_worker_api::{
    ArtifactFound, ArtifactWanted, Chunk, Command, Event, FailureKind, File, MAX_MESSAGE_BYTES, Output,
    Relation, command, event,
};
use tokio::{io::AsyncWriteExt, sync::mpsc};

use crate::{Error, Result, Settings, columns, redact::Secrets, scratch::Folder, taps::Fetch};

/// A caller that reads nothing must not keep its job's place for ever.
const LONGEST_STALL: Duration = Duration::from_secs(600);

/// The worker's end of a job's stream.
pub(crate) struct Link {
    pub commands: mpsc::Receiver<Command>,
    pub events: mpsc::Sender<Event>,
}

impl Link {
    pub async fn send(&self, kind: event::Kind) -> Result<()> {
        let event = Event { kind: Some(kind) };
        if event.encoded_len() > MAX_MESSAGE_BYTES {
            let message = format!("a part of the result is larger than {} MiB", MAX_MESSAGE_BYTES >> 20);
            return Err(Error::new(FailureKind::Exhausted, message));
        }
        let sent = self.events.send_timeout(event, LONGEST_STALL).await;
        sent.map_err(|_| Error::new(FailureKind::TimedOut, "the caller has stopped reading the result"))
    }

    async fn receive(&mut self) -> Option<command::Kind> {
        self.commands.recv().await?.kind
    }
}

pub struct Job {
    pub context: SessionContext,
    pub settings: Arc<Settings>,
    pub(crate) link: Link,
    pub(crate) secrets: Secrets,
    pub(crate) fetch: Option<Fetch>,
    relations: Vec<DataFrame>,
    files: Vec<PathBuf>,
    paths_made: u64,
    /// Last, so that it goes after whatever uses it.
    folder: Folder,
}

/// What a job's queries run in.
pub(crate) fn session(folder: &Path, memory_bytes: u64) -> Result<SessionContext> {
    let pool = FairSpillPool::new(usize::try_from(memory_bytes).unwrap_or(usize::MAX));
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(pool))
        .with_temp_file_path(folder.join("spill"))
        .build_arc()?;
    Ok(DeltaSessionContext::with_runtime_env(runtime).into_inner())
}

/// Ids start at 1, so that a field that was left unset names nothing.
fn add<T>(list: &mut Vec<T>, item: T) -> Result<u32> {
    list.push(item);
    u32::try_from(list.len()).map_err(|_| Error::internal("the job has run out of ids"))
}

fn find<T: Clone>(list: &[T], id: u32, what: &str) -> Result<T> {
    let found = id.checked_sub(1).and_then(|index| list.get(index as usize));
    found.cloned().ok_or_else(|| Error::internal(format!("the job has no {what} {id}")))
}

impl Job {
    pub(crate) fn new(settings: Arc<Settings>, link: Link, folder: Folder, context: SessionContext) -> Self {
        let (relations, files, secrets) = (Vec::new(), Vec::new(), Secrets::default());
        Self { context, settings, link, secrets, fetch: None, relations, files, paths_made: 0, folder }
    }

    /// Takes the job's credentials, and its tap's secrets, out of a text.
    pub fn mask(&self, text: &str) -> String {
        let masked = self.secrets.mask(text);
        match &self.fetch {
            Some(fetch) => fetch.mask.text(&masked),
            None => masked,
        }
    }

    /// An absolute path without links.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A path in the job's folder at which there is nothing yet. The extension may be empty.
    pub fn new_path(&mut self, extension: &str) -> PathBuf {
        self.paths_made += 1;
        self.folder().join(self.paths_made.to_string()).with_extension(extension)
    }

    pub fn add_relation(&mut self, frame: DataFrame) -> Result<Relation> {
        let columns = columns::describe(frame.schema().as_arrow());
        Ok(Relation { id: add(&mut self.relations, frame)?, columns, ..Relation::default() })
    }

    pub fn relation(&self, id: u32) -> Result<DataFrame> {
        find(&self.relations, id, "relation")
    }

    /// The file must be whole.
    pub fn add_file(&mut self, path: PathBuf) -> Result<File> {
        let size_bytes = std::fs::metadata(&path)?.len();
        Ok(File { id: add(&mut self.files, path)?, size_bytes })
    }

    pub fn file(&self, id: u32) -> Result<PathBuf> {
        find(&self.files, id, "file")
    }

    /// Waits while the caller is behind, which bounds memory.
    pub async fn send(&self, output: Output) -> Result<()> {
        self.link.send(event::Kind::Output(output)).await
    }

    pub async fn ask_for_artifact(&mut self, wanted: ArtifactWanted) -> Result<ArtifactFound> {
        self.link.send(event::Kind::ArtifactWanted(wanted)).await?;
        let Some(command::Kind::ArtifactFound(found)) = self.link.receive().await else {
            return Err(Error::internal("the server did not answer a request for an artifact"));
        };
        self.secrets.note(found.location.as_ref());
        Ok(found)
    }

    /// Takes the chunks up to the last even if they cannot be written, since only that one is answered.
    pub(crate) async fn receive_file(&mut self, mut chunk: Chunk) -> Result<File> {
        let path = self.new_path("upload");
        let mut target = tokio::fs::File::create(&path).await;
        loop {
            if let Ok(file) = &mut target
                && let Err(error) = file.write_all(&chunk.data).await
            {
                // Other jobs need the space back.
                _ = tokio::fs::remove_file(&path).await;
                target = Err(error);
            }
            if chunk.last {
                target?.flush().await?;
                return self.add_file(path);
            }
            let Some(command::Kind::Chunk(next)) = self.link.receive().await else {
                return Err(Error::internal("an upload ended before its last chunk"));
            };
            chunk = next;
        }
    }
}
