//! Landing records.

mod settings;

use futures::{StreamExt, stream};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::json;
use settings::Settings;
use tarn_proto::{
    CreatePipelineRequest, GetPipelineRequest, ListPipelinesRequest, ListRejectedRowsRequest,
    LoadPipelineRequest, UpdatePipelineRequest,
    names::{Collection, last_part},
};

use super::{
    compact::{compact, joined, without},
    paging::{page, page_size},
    tool::{Effect, Outcome, Tool, from_base64},
};
use crate::face::{Face, call};

/// Lists the pipelines, each the rules that land records in a table, with its destination and last run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPipelines {
    /// Pipelines on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for ListPipelines {
    const NAME: &'static str = "list_pipelines";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let (page_size, page_token) = (page_size(self.limit, 50), self.page_token);
        let found = call!(face.list_pipelines(ListPipelinesRequest {
            parent: face.parent(),
            page_size,
            page_token
        }))?;
        let details = ["fields", "fields_left_out", "rules", "transform", "file_options"];
        let pipelines = found.pipelines.iter().map(|it| without(compact(it), &details));
        Ok(page("pipelines", pipelines.collect(), &found.next_page_token))
    }
}

/// Gets a pipeline with its fields, rules, transform and last run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetPipeline {
    name: String,
}

impl Tool for GetPipeline {
    const NAME: &'static str = "get_pipeline";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Pipelines.name(&face.metalake, &self.name);
        Ok(compact(&call!(face.get_pipeline(GetPipelineRequest { name }))?))
    }
}

/// Saves a new pipeline, which checks, transforms and lands records. Only `name` is needed. Its table is made
/// by its first run: a tap's, or that of `run_pipeline`.
#[derive(Deserialize, JsonSchema)]
pub struct CreatePipeline(Settings);

impl Tool for CreatePipeline {
    const NAME: &'static str = "create_pipeline";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, face: Face) -> Outcome {
        let (pipeline_id, pipeline) = (self.0.name.clone(), Some(self.0.into_pipeline(&face.metalake)?));
        let request = CreatePipelineRequest { parent: face.parent(), pipeline_id, pipeline };
        Ok(compact(&call!(face.create_pipeline(request))?))
    }
}

/// Changes the settings that are given, and keeps the others. An empty value clears one. Rows that have
/// landed stay as they are.
#[derive(Deserialize, JsonSchema)]
pub struct UpdatePipeline(Settings);

impl Tool for UpdatePipeline {
    const NAME: &'static str = "update_pipeline";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        let (update_mask, pipeline) = (Some(self.0.mask()?), Some(self.0.into_pipeline(&face.metalake)?));
        let request = UpdatePipelineRequest { pipeline, update_mask };
        Ok(compact(&call!(face.update_pipeline(request))?))
    }
}

/// Lands one file through a pipeline, which may replace rows, and replies when it has. All rows that pass
/// land, or none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunPipeline {
    /// The pipeline.
    name: String,
    /// Its ending gives the format: `.csv`, `.jsonl` or `.parquet`.
    filename: String,
    /// The whole file.
    content: String,
    /// Whether `content` is in base64, as Parquet must be.
    #[serde(default)]
    base64: bool,
}

impl Tool for RunPipeline {
    const NAME: &'static str = "run_pipeline";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        let data =
            if self.base64 { from_base64("content", &self.content)? } else { self.content.into_bytes() };
        let name = Collection::Pipelines.name(&face.metalake, &self.name);
        let request = LoadPipelineRequest {
            name,
            file_name: self.filename,
            data,
            last: true,
            ..LoadPipelineRequest::default()
        };
        let loading = face.call(request, |core, caller, request| async move {
            core.load_pipeline(caller, request, stream::empty().boxed()).await
        });
        let loaded = loading.await?;
        let result = loaded.result.unwrap_or_default();
        Ok(joined(
            json!({"run": last_part(&loaded.run), "rows_landed": result.rows_landed}),
            compact(&result),
        ))
    }
}

/// Lists a sample of the rows that a pipeline's run rejected, each with the fields or rules that it failed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRejectedRows {
    /// The pipeline.
    name: String,
    /// A run's name. The newest by default.
    #[serde(default)]
    run: String,
    /// Rows on a page: 10 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

impl Tool for ListRejectedRows {
    const NAME: &'static str = "list_rejected_rows";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let found = call!(face.list_rejected_rows(ListRejectedRowsRequest {
            parent: Collection::Pipelines.name(&face.metalake, &self.name),
            run: if self.run.is_empty() {
                String::new()
            } else {
                Collection::Runs.name(&face.metalake, &self.run)
            },
            page_size: page_size(self.limit, 10),
            page_token: self.page_token,
        }))?;
        let rows = page("rows", found.rejected_rows.iter().map(compact).collect(), &found.next_page_token);
        Ok(joined(json!({"total": found.total_rejected, "reason_counts": found.reason_counts}), rows))
    }
}
