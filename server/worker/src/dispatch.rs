//! A job from its first command to its last: each goes to the module that carries it out.

use std::{path::PathBuf, sync::Arc, time::Duration};

use deltalake::datafusion::prelude::SessionContext;
use futures::{FutureExt, future::BoxFuture};
use tarn_worker_api::{Command, Done, Failure, FailureKind, Location, PROTOCOL, Reply, command::Kind, event};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{
    Error, Job, Result, Settings, delta, destinations, files,
    job::{Link, session},
    pipelines, query,
    scratch::Folder,
    script, taps,
};

/// A message can quote a whole query or value.
const LONGEST_MESSAGE: usize = 16 << 10;

pub struct Worker {
    settings: Arc<Settings>,
    scratch: PathBuf,
    places: Semaphore,
    places_for_taps_queries: Semaphore,
}

pub fn failure(error: Error) -> event::Kind {
    let Error { kind, mut message, log } = error;
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    event::Kind::Failure(Failure { kind: kind.into(), message, log })
}

impl Worker {
    pub fn new(settings: Settings, scratch: PathBuf) -> Self {
        let places = || Semaphore::new(settings.max_jobs.into());
        Self { places: places(), places_for_taps_queries: places(), settings: Arc::new(settings), scratch }
    }

    pub async fn run_job(self: Arc<Self>, mut link: Link) {
        let Some(first) = link.commands.recv().await else { return };
        let (_place, folder, context) = match self.begin(first).await {
            Ok(begun) => begun,
            Err(error) => {
                _ = link.send(failure(error)).await;
                return;
            }
        };
        let mut job = Job::new(self.settings.clone(), link, folder, context);
        let mut outcome = event::Kind::Done(().into_done());
        while job.link.send(outcome).await.is_ok()
            && let Some(command) = job.link.commands.recv().await
        {
            outcome = match carry_out(&mut job, command).await {
                Ok(done) => event::Kind::Done(done),
                Err(error) => failure(Error { message: job.mask(&error.message), ..error }),
            };
        }
    }

    async fn begin(&self, first: Command) -> Result<(SemaphorePermit<'_>, Folder, SessionContext)> {
        let Some(Kind::Begin(begin)) = first.kind else {
            return Err(Error::internal("a job must start with Begin"));
        };
        if begin.protocol != PROTOCOL {
            let message = format!(
                "the server speaks protocol {} and the worker, version {}, speaks {PROTOCOL}; \
                 install the same version of tarn and tarn-worker",
                begin.protocol,
                env!("CARGO_PKG_VERSION")
            );
            return Err(Error::new(FailureKind::NotSetUp, message));
        }
        let wait = Duration::from_secs(begin.wait_seconds.into());
        let places = if begin.for_tap { &self.places_for_taps_queries } else { &self.places };
        let Ok(Ok(place)) = tokio::time::timeout(wait, places.acquire()).await else {
            let message = format!("the worker is at its limit of jobs, which is {}", self.settings.max_jobs);
            return Err(Error::new(FailureKind::Exhausted, message));
        };
        let folder = Folder::create(&self.scratch).map_err(|error| {
            Error::new(FailureKind::NotSetUp, format!("the worker cannot use its --scratch-dir: {error}"))
        })?;
        let context = session(folder.path(), begin.memory_bytes)?;
        Ok((place, folder, context))
    }
}

fn location_in(kind: &Kind) -> Option<&Location> {
    match kind {
        Kind::OpenDelta(command) => command.location.as_ref(),
        Kind::WriteDelta(command) => command.location.as_ref(),
        Kind::InspectDelta(command) => command.location.as_ref(),
        Kind::ReadHistory(command) => command.location.as_ref(),
        Kind::DeleteFolder(command) => command.location.as_ref(),
        Kind::LoadFile(command) => command.location.as_ref(),
        Kind::StoreFile(command) => command.location.as_ref(),
        Kind::OpenParquet(command) => command.location.as_ref(),
        _ => None,
    }
}

/// Boxed, so that a job's own future stays small.
async fn done<R: Reply>(work: BoxFuture<'_, Result<R>>) -> Result<Done> {
    work.await.map(R::into_done)
}

async fn carry_out(job: &mut Job, command: Command) -> Result<Done> {
    let Some(kind) = command.kind else {
        let message = "the worker does not know this command; install the same version of it as of tarn";
        return Err(Error::new(FailureKind::NotSetUp, message));
    };
    job.secrets.note(location_in(&kind));
    match kind {
        Kind::Begin(_) | Kind::ArtifactFound(_) => Err(Error::internal("a message came out of turn")),
        Kind::Chunk(chunk) => done(job.receive_file(chunk).boxed()).await,
        Kind::OpenDelta(command) => done(delta::open_delta(job, command).boxed()).await,
        Kind::WriteDelta(command) => done(delta::write_delta(job, command).boxed()).await,
        Kind::InspectDelta(command) => done(delta::inspect_delta(job, command).boxed()).await,
        Kind::ReadHistory(command) => done(delta::read_history(job, command).boxed()).await,
        Kind::DeleteFolder(command) => done(delta::delete_folder(job, command).boxed()).await,
        Kind::LoadFile(command) => done(files::load_file(job, command).boxed()).await,
        Kind::StoreFile(command) => done(files::store_file(job, command).boxed()).await,
        Kind::SendFile(command) => done(files::send_file(job, command).boxed()).await,
        Kind::ReadRows(command) => done(files::read_rows(job, command).boxed()).await,
        Kind::OpenParquet(command) => done(query::open_parquet(job, command).boxed()).await,
        Kind::PlanSql(command) => done(query::plan_sql(job, command).boxed()).await,
        Kind::Materialize(command) => done(query::materialize(job, command).boxed()).await,
        Kind::Fetch(command) => done(query::fetch(job, command).boxed()).await,
        Kind::RunNode(command) => done(script::run_node(job, command).boxed()).await,
        Kind::InstallPackages(command) => done(script::install_packages(job, command).boxed()).await,
        Kind::TestTap(command) => done(taps::test_tap(job, command).boxed()).await,
        Kind::OpenTap(command) => done(taps::open_tap(job, command).boxed()).await,
        Kind::FinishTap(command) => done(taps::finish_tap(job, command).boxed()).await,
        Kind::Refine(command) => done(pipelines::refine(job, command).boxed()).await,
        Kind::ReadRejects(command) => done(pipelines::read_rejects(job, command).boxed()).await,
        Kind::CheckSteps(command) => done(pipelines::check_steps(job, command).boxed()).await,
        Kind::NoRows(command) => done(pipelines::no_rows(job, command).boxed()).await,
        Kind::WritePostgres(command) => done(destinations::write_postgres(job, command).boxed()).await,
        Kind::WriteMongo(command) => done(destinations::write_mongo(job, command).boxed()).await,
        Kind::EmptyDestination(command) => done(destinations::empty_destination(job, command).boxed()).await,
        Kind::DropDestination(command) => done(destinations::drop_destination(job, command).boxed()).await,
    }
}
