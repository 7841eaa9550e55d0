//! A dry run: the same crawl, with its decisions and its plan sent to the caller and nothing stored.

use std::sync::Arc;

use async_stream::try_stream;
use tarn_proto::{PreviewIngestionRequest, PreviewIngestionResponse, Run, names::Collection, time};
use tokio::sync::mpsc;

use super::{
    Crawl, Indexer, Mode, Report, Tasks,
    rehearsal::{Rehearsal, UNSAVED},
};
use crate::{
    Caller, Core, Error, Replies, Result, index::Author, ingestions::SavedIngestion, record::Record,
    schedules::check_schedule,
};

impl Core {
    pub async fn preview_ingestion(
        &self,
        caller: Caller,
        request: PreviewIngestionRequest,
    ) -> Result<Replies<PreviewIngestionResponse>> {
        let given = request.ingestion.unwrap_or_default();
        let (metalake, name) = Collection::Ingestions.parse(&given.name)?;
        let run = Run {
            item: given.name,
            creator: caller.name().into(),
            start_time: Some(time::now()),
            ..Run::default()
        };
        let planned = self.read(move |db| {
            let metalake = db.metalake(&caller, &metalake)?;
            let saved = db
                .find(metalake.id, &name)?
                .unwrap_or_else(|| Record::new(metalake.id, name, SavedIngestion::default()));
            given.schedule.as_ref().map(check_schedule).transpose()?;
            let bound = db.bind_sources(&metalake, &saved, given.sources)?;
            let ingestion_id = if saved.id == 0 { UNSAVED } else { saved.id };
            Ok((
                db.plan(metalake.id, bound)?,
                Author::person(&caller, metalake.id),
                ingestion_id,
                metalake.name,
            ))
        });
        let (plan, author, ingestion_id, metalake) = planned.await?;
        let (report, stopping) = (Arc::new(Report::new(run.clone(), Vec::new())), self.stopping.clone());

        let ((sender, mut parts), mut task) = (mpsc::channel(4), Tasks::default());
        let mode = Mode::Rehearse(Rehearsal::new(metalake, sender));
        let indexer = Indexer::new(self.clone(), author, ingestion_id, mode);
        task.spawn(Crawl::run(indexer, run, plan, report.clone()));
        Ok(Box::pin(try_stream! {
            while let Some(part) = stopping.run_until_cancelled(parts.recv()).await.ok_or_else(Error::stopping)? {
                yield PreviewIngestionResponse { scopes: report.take_progress().scopes, ..part };
            }
            task.finish().await?;
            let progress = report.take_progress();
            let (state, message) = progress.verdict;
            let summary = Run { state: state.into(), message, end_time: Some(time::now()), ..progress.run };
            yield PreviewIngestionResponse { scopes: progress.scopes, summary: Some(summary), ..Default::default() };
        }))
    }
}
