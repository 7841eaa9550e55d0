//! Runs that never wait in the queue, since their work needs the call that starts them.

use std::sync::Arc;

use futures::FutureExt;
use prost::Message;
use tarn_proto::{Run, Trigger};
use tracing::Instrument;

use super::{Execution, Lease, Report, lease::Claimed, observe};
use crate::{Caller, Core, Error, Result, items::Item};

impl Core {
    /// Does `work` as a run of the item, which can be watched and cancelled like any. It checks no right.
    /// Gives the run once it has ended, or else the error that ended it.
    pub(crate) async fn run_in_call<F: Future<Output = Result<()>> + Send + 'static>(
        &self,
        caller: &Caller,
        item: Item,
        work: impl FnOnce(Lease, Arc<Report>) -> F + Send,
    ) -> Result<Run> {
        let (creator, started) = (caller.clone(), item.clone());
        let claimed = self.write(move |db| {
            let run = Run { trigger: Trigger::Manual.into(), ..Run::default() };
            let row = db.queue_item(&creator, &started, run)?;
            let run = Run::decode(row.body.as_slice())?;
            db.take_up(started.kind, row, run, false)
        });
        let Claimed { kind, lease, run, .. } = claimed.await?;
        let span = observe::span_of(lease, &run);
        let report = Arc::new(Report::new(run));
        let work = work(lease, report.clone()).boxed();
        let execution = Execution { work, take_progress: Box::new(move || report.progress()) };
        self.background.spawn(self.clone().see_through(kind, lease, execution).instrument(span)).await??;
        let caller = caller.clone();
        self.read(move |db| {
            let row =
                db.run(lease.run_id)?.ok_or_else(|| Error::not_found("run", &lease.run_id.to_string()))?;
            db.present_run(&caller, &item, &row)
        })
        .await
    }
}
