//! A dry run: the same crawl, with its decisions sent to the caller and nothing stored.

use std::sync::Arc;

use async_stream::try_stream;
use tarn_proto::{PreviewIngestionRequest, PreviewIngestionResponse, Run, names::Collection, time};
use tokio::sync::mpsc;

use super::{Crawl, Report, Sink, Tasks};
use crate::{Caller, Core, Error, Replies, Result, ingestions::SavedIngestion, record::Record};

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
            let bound = db.bind_sources(&metalake, &saved, given.sources)?;
            db.plan(metalake.id, bound)
        });
        let (plan, report, stopping) = (planned.await?, Arc::new(Report::new(run)), self.stopping.clone());

        let (sender, mut decisions) = mpsc::channel(4);
        let (crawl, mut task) =
            (Arc::new(Crawl { report: report.clone(), sink: Sink::Preview(sender) }), Tasks::default());
        task.spawn(async move { crawl.walk(&plan, &crawl.roots(&plan).await).await });
        Ok(Box::pin(try_stream! {
            while let Some(decisions) = stopping.run_until_cancelled(decisions.recv()).await.ok_or_else(Error::stopping)? {
                yield PreviewIngestionResponse { decisions, scopes: report.take_progress().scopes, summary: None };
            }
            task.finish().await?;
            let progress = report.take_progress();
            let (state, message) = progress.verdict;
            let summary = Run { state: state.into(), message, end_time: Some(time::now()), ..progress.run };
            yield PreviewIngestionResponse { decisions: Vec::new(), scopes: progress.scopes, summary: Some(summary) };
        }))
    }
}
