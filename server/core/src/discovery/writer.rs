//! Gathering a run's writes into batches, each under its lease.

use tokio::sync::{mpsc, oneshot};

use crate::{
    Core, Error, Result,
    db::{Db, Work},
    runs::Lease,
};

/// Small enough that an API call waiting behind a batch hardly notices.
pub(super) const ROWS_A_BATCH: usize = 1000;

/// Hands a job's result over, once its batch is committed.
type Reply = Box<dyn FnOnce() + Send>;

struct Job {
    rows: usize,
    work: Box<dyn Work<Reply>>,
}

pub(super) struct Writer {
    pub lease: Lease,
    jobs: mpsc::UnboundedSender<Job>,
}

/// Each task waits for its own job, which is what bounds the queue.
async fn write_batches(core: Core, lease: Lease, mut jobs: mpsc::UnboundedReceiver<Job>) -> Error {
    while let Some(first) = jobs.recv().await {
        let (mut rows, mut batch) = (first.rows, vec![first.work]);
        while rows < ROWS_A_BATCH
            && let Ok(job) = jobs.try_recv()
        {
            rows += job.rows;
            batch.push(job.work);
        }
        let written = core.write_batch(move |db| {
            db.check_lease(lease)?;
            batch.into_iter().map(|work| work(db)).collect::<Result<Vec<Reply>>>()
        });
        match written.await {
            Ok(replies) => replies.into_iter().for_each(|reply| reply()),
            Err(error) => return error,
        }
    }
    Error::internal("the run's writer outlived it")
}

impl Writer {
    /// The future does the writing. It ends only with the error that stops the run.
    pub fn new(core: Core, lease: Lease) -> (Self, impl Future<Output = Error>) {
        let (jobs, queue) = mpsc::unbounded_channel();
        (Self { lease, jobs }, write_batches(core, lease, queue))
    }

    pub async fn write<T: Send + 'static>(&self, rows: usize, work: impl Work<T>) -> Result<T> {
        let (sender, result) = oneshot::channel();
        let work =
            move |db: &mut Db<'_>| work(db).map(|value| Box::new(move || _ = sender.send(value)) as Reply);
        _ = self.jobs.send(Job { rows, work: Box::new(work) });
        match result.await {
            Ok(value) => Ok(value),
            // The writer has failed, and its error is the one that ends the run.
            Err(_) => std::future::pending().await,
        }
    }
}
