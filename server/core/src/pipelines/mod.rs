//! The rules that land records in a destination, with the rights of their owner.

mod aim;
mod database;
mod delete;
mod history;
mod land;
mod load;
mod own_table;
mod save;
mod steps;
mod unity;
mod validate;

pub(crate) use land::Landing;
pub(crate) use load::execute;
use prost::Message;
pub(crate) use steps::is_current;
use tarn_proto::{
    Audit, GetPipelineRequest, ListPipelinesRequest, ListPipelinesResponse, Metalake, Pipeline,
    names::{self, Collection},
};
use tarn_store::Id;

use self::aim::Aim;
use crate::{
    Caller, Core, Result,
    access::Rights,
    db::Db,
    members::Members,
    record::{Body, Record},
};

/// The pipeline is as it was declared, without its name, its label and what is output only.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedPipeline {
    #[prost(message, required, tag = "1")]
    pub pipeline: Pipeline,
    /// Its owner when it was last saved, or 0 if it had none.
    #[prost(int64, tag = "2")]
    pub saved_for: Id,
}

impl Body for SavedPipeline {
    const KIND: &'static str = "pipeline";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.pipeline.audit
    }
}

/// For messages.
fn words(name: &str) -> String {
    format!("pipeline {}", names::full_name([name]))
}

/// All that can be told of a pipeline with nothing looked up.
pub(crate) fn check_unsaved(metalake: &str, name: &str, pipeline: &Pipeline) -> Result<()> {
    Aim::of(metalake, name, pipeline)?;
    validate::check_declared(pipeline)
}

impl Db<'_> {
    fn owned_pipeline(
        &mut self,
        caller: &Caller,
        resource_name: &str,
    ) -> Result<(Record<Metalake>, Record<SavedPipeline>)> {
        self.checked_member(caller, Collection::Pipelines, resource_name, Rights::require_owner)
    }

    /// The caller must be known to see it.
    pub fn present_pipeline(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        record: &Record<SavedPipeline>,
    ) -> Result<Pipeline> {
        let rights = self.rights(caller, metalake.id)?;
        Ok(Pipeline {
            name: Collection::Pipelines.name(&metalake.name, &record.name),
            id: record.id.to_string(),
            label: self.label_of(record.id)?,
            last_run: self.last_landing(&rights, &metalake.name, record.id)?,
            etag: record.etag(),
            ..record.body.pipeline.clone()
        })
    }

    /// The parts of its destination's name.
    pub fn pipeline_table(record: &Record<SavedPipeline>) -> Vec<String> {
        Aim::of("", &record.name, &record.body.pipeline).map(|aim| aim.parts()).unwrap_or_default()
    }
}

impl Core {
    pub async fn list_pipelines(
        &self,
        caller: Caller,
        request: ListPipelinesRequest,
    ) -> Result<ListPipelinesResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } = db.members::<SavedPipeline>(
                &caller,
                &request.parent,
                request.page_size,
                &request.page_token,
            )?;
            let pipelines = page
                .iter()
                .map(|record| db.present_pipeline(&caller, &metalake, record))
                .collect::<Result<_>>()?;
            Ok(ListPipelinesResponse { pipelines, next_page_token })
        })
        .await
    }

    pub async fn get_pipeline(&self, caller: Caller, request: GetPipelineRequest) -> Result<Pipeline> {
        self.read(move |db| {
            let (metalake, record) =
                db.member::<SavedPipeline>(&caller, Collection::Pipelines, &request.name)?;
            db.present_pipeline(&caller, &metalake, &record)
        })
        .await
    }
}
