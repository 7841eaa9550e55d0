//! `/api/v1/pipelines`.

use axum::extract::Request;
use http::StatusCode;
use prost_types::FieldMask;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    CreatePipelineRequest, GetPipelineRequest, ListPipelinesRequest, Pipeline, UpdatePipelineRequest,
    names::Collection, time::rfc3339,
};

use super::{
    body::{self, Object, differing, laid_over, unless_empty},
    face::{Face, PAGE_SIZE, Reply, call, creates, every_page, reply},
    pipeline_json::{IGNORED, PipelineJson},
};

fn present(pipeline: &Pipeline) -> Value {
    let mut shown = json!(PipelineJson::of(pipeline));
    if let Some(run) = &pipeline.last_run {
        shown["lastRunStatus"] = json!(match run.state.as_str() {
            "queued" | "running" => "running",
            "failed" | "cancelled" => "failure",
            _ => "success",
        });
        shown["lastRunTime"] = json!(run.time.as_ref().map(rfc3339));
        shown["lastRunRecordCount"] = json!(run.result.as_ref().map_or(0, |result| result.rows_landed));
        shown["lastRunError"] = json!(unless_empty(&run.message));
    }
    if let Some(audit) = &pipeline.audit {
        shown["createdAt"] = json!(audit.create_time.as_ref().map(rfc3339));
        shown["updatedAt"] = json!(audit.update_time.as_ref().map(rfc3339));
    }
    shown
}

fn changed(saved: &Pipeline, body: Object) -> Result<Pipeline> {
    laid_over(&PipelineJson::of(saved), body, &IGNORED)?.into_pipeline(saved)
}

/// Only what differs is sent, so that what Datris has no field for stays as it is.
async fn update(face: &Face, saved: Pipeline, body: Object) -> Result<Pipeline> {
    let (before, after) = (changed(&saved, Object::new())?, changed(&saved, body)?);
    let paths = differing!(
        before,
        after,
        description,
        fields,
        rules,
        transform,
        destination,
        mode,
        key_columns,
        max_rejected_rows,
        file_options,
        label
    );
    if paths.is_empty() {
        return Ok(saved);
    }
    call!(face.update_pipeline(UpdatePipelineRequest {
        pipeline: Some(after),
        update_mask: Some(FieldMask { paths })
    }))
}

async fn listed(face: &Face, page_token: String) -> Result<(Vec<Value>, String)> {
    let request = ListPipelinesRequest { parent: face.parent(), page_size: PAGE_SIZE, page_token };
    let page = call!(face.list_pipelines(request))?;
    Ok((page.pipelines.iter().map(present).collect(), page.next_page_token))
}

pub async fn list(face: Face) -> Reply {
    every_page(|page_token| listed(&face, page_token)).await
}

/// POST creates or changes, and PUT only changes.
pub async fn save(face: Face, request: Request) -> Reply {
    let method = request.method().clone();
    let body = body::object(request).await?;
    let pipeline_id = body::required_text(&body, "name")?;
    let name = Collection::Pipelines.name(&face.metalake, &pipeline_id);
    let saved = face.core.get_pipeline(face.caller.clone(), GetPipelineRequest { name: name.clone() }).await;
    let pipeline = match saved {
        Ok(saved) => update(&face, saved, body).await?,
        Err(error) if creates(&method, &error) => {
            let pipeline = Some(changed(&Pipeline::default(), body)?);
            call!(face.create_pipeline(CreatePipelineRequest {
                parent: face.parent(),
                pipeline_id,
                pipeline
            }))?
        }
        // Recorded as the update that it was meant to be.
        Err(error) => {
            let pipeline = Some(Pipeline { name, ..Pipeline::default() });
            let meant = UpdatePipelineRequest { pipeline, update_mask: None };
            face.call(meant, |_, _, _| std::future::ready(Err::<Pipeline, _>(error))).await?
        }
    };
    reply(StatusCode::OK, present(&pipeline))
}
