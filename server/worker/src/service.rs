//! The gRPC face: checks the token, and ties each job's life to its stream.

use std::sync::Arc;

use aws_lc_rs::digest::{Digest, SHA256, digest};
use futures::{Stream, StreamExt, stream::BoxStream};
use tarn_worker_api::{Command, Event, worker_service_server::WorkerService};
use tokio::{runtime::Handle, sync::mpsc};
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Response, Status, Streaming};

use crate::{
    Error,
    dispatch::{Worker, failure},
    job::Link,
};

/// Messages that wait in each direction.
const QUEUE: usize = 2;

pub struct Service {
    worker: Arc<Worker>,
    /// Hashes are compared, so that the time taken says nothing of the token.
    authorization: Digest,
    /// Jobs have threads of their own, so that a busy worker still answers pings and sees cancellations.
    jobs: Handle,
}

impl Service {
    pub fn new(worker: Worker, token: &str, jobs: Handle) -> Self {
        let authorization = digest(&SHA256, format!("Bearer {token}").as_bytes());
        Self { worker: Arc::new(worker), authorization, jobs }
    }
}

#[tonic::async_trait]
impl WorkerService for Service {
    type RunJobStream = BoxStream<'static, Result<Event, Status>>;

    async fn run_job(
        &self,
        request: Request<Streaming<Command>>,
    ) -> Result<Response<Self::RunJobStream>, Status> {
        let given = request.metadata().get("authorization").map(|value| digest(&SHA256, value.as_bytes()));
        if given.is_none_or(|given| given.as_ref() != self.authorization.as_ref()) {
            return Err(Status::unauthenticated("the token is not this worker's"));
        }
        let (inbox, commands) = mpsc::channel(QUEUE);
        let (events, mut outbox) = mpsc::channel(QUEUE);
        let job = self.jobs.spawn(self.worker.clone().run_job(Link { commands, events: events.clone() }));
        tokio::spawn(attend(AbortOnDropHandle::new(job), request.into_inner(), inbox, events));
        let replies = futures::stream::poll_fn(move |context| outbox.poll_recv(context).map(|it| it.map(Ok)));
        Ok(Response::new(replies.boxed()))
    }
}

/// Hands the job its commands, and drops it as soon as either direction of the stream ends.
async fn attend(
    job: AbortOnDropHandle<()>,
    mut incoming: impl Stream<Item = Result<Command, Status>> + Unpin,
    inbox: mpsc::Sender<Command>,
    events: mpsc::Sender<Event>,
) {
    let forward = async move {
        while let Some(Ok(command)) = incoming.next().await {
            _ = inbox.send(command).await;
        }
    };
    let ended = tokio::select! {
        ended = job => ended,
        () = forward => return,
        () = events.closed() => return,
    };
    if let Err(panic) = ended {
        _ = events.send(Event { kind: Some(failure(Error::from(panic))) }).await;
    }
}

#[cfg(test)]
mod tests {
    use tarn_worker_api::{FailureKind, event};
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_its_jobs_failure() {
        let ((inbox, _commands), (events, mut outbox)) = (mpsc::channel(1), mpsc::channel(1));
        let job = AbortOnDropHandle::new(tokio::spawn(async { panic!("a bug") }));
        attend(job, futures::stream::pending(), inbox, events).await;
        let Some(event::Kind::Failure(failure)) = outbox.recv().await.unwrap().kind else {
            panic!("no failure")
        };
        assert_eq!(failure.kind(), FailureKind::Unspecified);
        assert!(failure.message.contains("a bug"), "{failure:?}");
    }

    #[tokio::test]
    async fn a_job_is_dropped_when_its_commands_end() {
        let ((inbox, _commands), (events, _outbox)) = (mpsc::channel(1), mpsc::channel(1));
        let (held, dropped) = oneshot::channel::<()>();
        let job = AbortOnDropHandle::new(tokio::spawn(async move {
            let _held = held;
            std::future::pending::<()>().await;
        }));
        attend(job, futures::stream::empty(), inbox, events).await;
        assert!(dropped.await.is_err());
    }
}
