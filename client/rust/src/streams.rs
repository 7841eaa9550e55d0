//! The calls whose replies arrive in parts.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt, stream};
use tarn_proto::{
    ExportIndexRequest, ExportIndexResponse, Ingestion, PreviewIngestionRequest, PreviewIngestionResponse,
    Run, WatchRunRequest,
};
use tonic::{Code, Response, Status, Streaming};

use crate::{Client, Error, Items};

pub(crate) fn replies<T: Send + 'static>(
    call: impl Future<Output = Result<Response<Streaming<T>>, Status>> + Send + 'static,
) -> Items<T> {
    stream::once(call).map_ok(Response::into_inner).try_flatten().map_err(Error::from).boxed()
}

fn cut_short() -> Error {
    Error::new(Code::Unavailable, "the server stopped reporting on the run")
}

impl Client {
    /// The run now and whenever it changes. The last item is the ended run, or an error.
    pub fn follow_run(&self, run: &str) -> Items<Run> {
        let (mut runs, request) = (self.runs(), WatchRunRequest { name: run.to_owned() });
        let mut updates = replies(async move { runs.watch_run(request).await });
        let until_ended = try_stream! {
            loop {
                let update = updates.try_next().await?;
                let run = update.ok_or_else(cut_short)?;
                let has_ended = run.state().has_ended();
                yield run;
                if has_ended {
                    break;
                }
            }
        };
        until_ended.boxed()
    }

    /// The metalake's whole index, in batches of assets and edges.
    pub fn export(&self) -> Items<ExportIndexResponse> {
        let (mut index, request) = (self.index(), ExportIndexRequest { parent: self.metalake_name() });
        replies(async move { index.export_index(request).await })
    }

    /// What a run of the ingestion would keep. The last item has the summary.
    pub fn preview(&self, ingestion: Ingestion) -> Items<PreviewIngestionResponse> {
        let (mut ingestions, request) =
            (self.ingestions(), PreviewIngestionRequest { ingestion: Some(ingestion) });
        replies(async move { ingestions.preview_ingestion(request).await })
    }
}
