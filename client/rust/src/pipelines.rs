//! Naming and listing pipelines, and loading files through them.

use tarn_proto::{
    ListPipelinesRequest, ListRejectedRowsRequest, LoadPipelineRequest, LoadPipelineResponse, Pipeline,
    RejectedRow, names::Collection,
};

use crate::{
    Client, Items, Result,
    lists::paged,
    uploads::{Chunk, first_chunk, parts_of, reply_to_upload},
};

impl Client {
    pub fn pipeline_name(&self, pipeline: &str) -> String {
        Collection::Pipelines.name(self.metalake(), pipeline)
    }

    pub fn list_pipelines(&self) -> Items<Pipeline> {
        paged!(
            self.pipelines(),
            list_pipelines,
            pipelines,
            ListPipelinesRequest { parent: self.metalake_name() }
        )
    }

    /// Both are resource names. An empty `run` means the pipeline's newest.
    pub fn list_rejected_rows(&self, pipeline: &str, run: &str) -> Items<RejectedRow> {
        paged!(
            self.pipelines(),
            list_rejected_rows,
            rejected_rows,
            ListRejectedRowsRequest { parent: pipeline.to_owned(), run: run.to_owned() }
        )
    }

    /// Lands a file through the pipeline that `request` names, whose own `data` and `last` are not used.
    /// If `chunks` fails, nothing lands and that error is returned.
    pub async fn load_pipeline(
        &self,
        request: LoadPipelineRequest,
        mut chunks: Items<Chunk>,
    ) -> Result<LoadPipelineResponse> {
        let Chunk { data, last } = first_chunk(&mut chunks).await?;
        let part = |Chunk { data, last }: Chunk| LoadPipelineRequest {
            data,
            last,
            ..LoadPipelineRequest::default()
        };
        let (parts, failure) = parts_of(LoadPipelineRequest { data, last, ..request }, chunks, part);
        reply_to_upload(self.pipelines().load_pipeline(parts).await, failure)
    }
}
