//! The server's end of a job's stream.

use std::time::Duration;

use futures::{Stream, StreamExt};
use prost::Message;
use tarn_worker_api::{
    ArtifactFound, ArtifactWanted, Chunk, Command, Event, Failure, FailureKind, File, MAX_MESSAGE_BYTES,
    Order, Output, Reply, command, event,
};
use tokio::sync::mpsc;
use tonic::Streaming;

use super::token::TapPass;
use crate::{Code, Error, Result};

/// A caller that sends nothing must not keep its job's place for ever.
const LONGEST_STALL: Duration = Duration::from_secs(600);

/// What a worker holds for the server: relations and files. Dropping it stops the work and frees them.
pub(crate) struct Job {
    commands: mpsc::Sender<Command>,
    events: Streaming<Event>,
    /// A command has started and not ended. If it was abandoned, its reply must not pass for the next one's.
    is_busy: bool,
    log: String,
    /// Keeps the token of the job's tap good.
    pub(super) pass: Option<TapPass>,
}

/// What a command that has started does next.
pub(crate) enum Step<R> {
    Output(Output),
    /// The command waits for [`Job::answer`].
    ArtifactWanted(ArtifactWanted),
    Done(R),
}

fn lost() -> Error {
    let message = "the worker stopped in the middle of this job; it may have run out of memory";
    Error::new(Code::Unavailable, "WORKER_LOST", message)
}

fn out_of_turn() -> Error {
    Error::internal("the worker's reply does not go with the command")
}

fn error_of(kind: FailureKind, message: String) -> Error {
    let (code, reason) = match kind {
        FailureKind::Unspecified => return Error::internal(format!("the worker failed: {message}")),
        FailureKind::Invalid => (Code::InvalidArgument, "INVALID_ARGUMENT"),
        FailureKind::NotFound => (Code::NotFound, "NOT_FOUND"),
        FailureKind::Conflict => (Code::Aborted, "WRITE_CONFLICT"),
        FailureKind::Exhausted => (Code::ResourceExhausted, "LIMIT_EXCEEDED"),
        FailureKind::TimedOut => (Code::DeadlineExceeded, "TIMED_OUT"),
        FailureKind::Storage => (Code::Unavailable, "STORAGE_FAILED"),
        FailureKind::Script => (Code::FailedPrecondition, "SCRIPT_FAILED"),
        FailureKind::NotSetUp => (Code::FailedPrecondition, "WORKER_NOT_SET_UP"),
        FailureKind::Endpoint => (Code::FailedPrecondition, "ENDPOINT_FAILED"),
    };
    Error::new(code, reason, message)
}

impl Job {
    pub(super) fn new(commands: mpsc::Sender<Command>, events: Streaming<Event>) -> Self {
        Self { commands, events, is_busy: false, log: String::new(), pass: None }
    }

    /// Carries out a command that has no events.
    pub async fn call<C: Order>(&mut self, command: C) -> Result<C::Reply> {
        self.start(command).await?;
        self.finish().await
    }

    /// Follow it with [`Self::next`] until that gives `Done` or an error.
    pub async fn start(&mut self, command: impl Order) -> Result<()> {
        let command = sendable(command.into_kind())?;
        self.take_turn()?;
        self.send(command).await
    }

    /// It loses no event if it is dropped while it waits.
    pub async fn next<R: Reply>(&mut self) -> Result<Step<R>> {
        let kind = match self.events.next().await {
            Some(Ok(event)) => event.kind.ok_or_else(out_of_turn)?,
            Some(Err(status)) => {
                tracing::warn!(cause = tarn_tls::root_cause(&status), "a job has lost its worker");
                return Err(lost());
            }
            None => return Err(lost()),
        };
        match kind {
            event::Kind::Output(output) => Ok(Step::Output(output)),
            event::Kind::ArtifactWanted(wanted) => Ok(Step::ArtifactWanted(wanted)),
            event::Kind::Done(done) => {
                self.is_busy = false;
                R::from_done(done).map(Step::Done).ok_or_else(out_of_turn)
            }
            event::Kind::Failure(failure) => {
                let kind = failure.kind();
                let Failure { message, log, .. } = failure;
                (self.is_busy, self.log) = (false, log);
                Err(error_of(kind, message))
            }
        }
    }

    pub async fn answer(&mut self, found: ArtifactFound) -> Result<()> {
        self.send(sendable(command::Kind::ArtifactFound(found))?).await
    }

    /// What a script printed before the last command failed.
    pub fn take_log(&mut self) -> String {
        std::mem::take(&mut self.log)
    }

    /// Makes a file of the job's. Nothing is read after the last chunk.
    pub async fn upload(
        &mut self,
        mut chunks: impl Stream<Item = Result<Chunk>> + Send + Unpin,
    ) -> Result<File> {
        self.take_turn()?;
        loop {
            let chunk = tokio::select! {
                chunk = tokio::time::timeout(LONGEST_STALL, chunks.next()) => chunk,
                // Until the last chunk, the worker says nothing unless the job is over.
                early = self.finish::<File>() => return Err(early.err().unwrap_or_else(out_of_turn)),
            };
            let stalled = |_| {
                let message = format!("the upload sent nothing for {} seconds", LONGEST_STALL.as_secs());
                Error::new(Code::DeadlineExceeded, "TIMED_OUT", message)
            };
            let cut_off =
                || Error::new(Code::Aborted, "UPLOAD_CUT_OFF", "the upload ended before its last chunk");
            let chunk = chunk.map_err(stalled)?.ok_or_else(cut_off)??;
            let is_last = chunk.last;
            self.send(sendable(command::Kind::Chunk(chunk))?).await?;
            if is_last {
                return self.finish().await;
            }
        }
    }

    fn take_turn(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_busy, true) {
            return Err(Error::internal("a job was given a command before its last one had ended"));
        }
        self.log.clear();
        Ok(())
    }

    async fn send(&mut self, command: Command) -> Result<()> {
        self.commands.send(command).await.map_err(|_| lost())
    }

    async fn finish<R: Reply>(&mut self) -> Result<R> {
        match self.next().await? {
            Step::Done(reply) => Ok(reply),
            Step::Output(_) | Step::ArtifactWanted(_) => Err(out_of_turn()),
        }
    }
}

/// A worker would end the job over one that is too large.
fn sendable(kind: command::Kind) -> Result<Command> {
    let command = Command { kind: Some(kind) };
    if command.encoded_len() > MAX_MESSAGE_BYTES {
        let message = format!("a command to the worker is larger than {} MiB", MAX_MESSAGE_BYTES >> 20);
        return Err(error_of(FailureKind::Exhausted, message));
    }
    Ok(command)
}
