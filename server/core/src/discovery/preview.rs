//! A dry run: the same crawl, with its decisions and its plan sent to the caller and nothing stored.

use std::sync::Arc;

use async_stream::try_stream;
use tarn_proto::{PreviewIngestionRequest, PreviewIngestionResponse, Run, time};
use tokio::sync::mpsc;

use super::{
    Crawl, Indexer, Mode, Report, Tasks,
    rehearsal::{Rehearsal, UNSAVED},
};
use crate::{Caller, Core, Error, Replies, Result, index::Author, runs::Veil, schedules::check_schedule};

impl Core {
    /// Authorizes anew, so that a revocation ends the stream.
    async fn shown_part(
        &self,
        caller: &Caller,
        ingestion: &str,
        mut part: PreviewIngestionResponse,
    ) -> Result<PreviewIngestionResponse> {
        let (caller, ingestion) = (caller.clone(), ingestion.to_owned());
        self.read(move |db| {
            let (metalake, _) = db.owned_or_new_ingestion(&caller, &ingestion)?;
            Veil::new(db, &caller, metalake.id)?.owner().hide_in_preview(db, &mut part)?;
            Ok(part)
        })
        .await
    }

    pub async fn preview_ingestion(
        &self,
        caller: Caller,
        request: PreviewIngestionRequest,
    ) -> Result<Replies<PreviewIngestionResponse>> {
        let given = request.ingestion.unwrap_or_default();
        let (core, reader, name) = (self.clone(), caller.clone(), given.name.clone());
        let run = Run {
            item: name.clone(),
            creator: caller.name().into(),
            start_time: Some(time::now()),
            ..Run::default()
        };
        let planned = self.read(move |db| {
            let (metalake, saved) = db.owned_or_new_ingestion(&caller, &given.name)?;
            given.schedule.as_ref().map(check_schedule).transpose()?;
            let bound = db.bind_sources(&caller, &metalake, &saved, given.sources)?;
            let ingestion_id = if saved.id == 0 { UNSAVED } else { saved.id };
            Ok((
                db.plan(metalake.id, bound)?,
                db.rights(&caller, metalake.id)?,
                Author::person(&caller, metalake.id),
                ingestion_id,
                metalake.name,
            ))
        });
        let (plan, rights, author, ingestion_id, metalake) = planned.await?;
        let (report, stopping) = (Arc::new(Report::new(run.clone(), Vec::new())), self.stopping.clone());

        let ((sender, mut parts), mut task) = (mpsc::channel(4), Tasks::default());
        let mode = Mode::Rehearse(Rehearsal::new(metalake, sender));
        let indexer = Indexer::new(self.clone(), author, ingestion_id, mode);
        task.spawn(Crawl::run(indexer, rights, run, plan, report.clone()));
        Ok(Box::pin(try_stream! {
            while let Some(part) = stopping.run_until_cancelled(parts.recv()).await.ok_or_else(Error::stopping)? {
                let part = PreviewIngestionResponse { scopes: report.take_progress().scopes, ..part };
                let shown = core.shown_part(&reader, &name, part).await?;
                yield shown;
            }
            task.finish().await?;
            let progress = report.take_progress();
            let (state, message) = progress.verdict;
            let summary = Run { state: state.into(), message, end_time: Some(time::now()), ..progress.run };
            let last = PreviewIngestionResponse { scopes: progress.scopes, summary: Some(summary), ..Default::default() };
            let shown = core.shown_part(&reader, &name, last).await?;
            yield shown;
        }))
    }
}
