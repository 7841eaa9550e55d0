//! `/api/v1/discover` and `/api/v1/discover/build`.

use axum::extract::Request;
use http::StatusCode;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tarn_core::{Discovered, OrderedTap, Result, TapOrder};
use tarn_proto::{ChatMessage, ChatRole, Dataset, DatasetParameter};

use super::{
    body::{self, unless_empty},
    face::{Face, Reply, invalid, reply},
};
use crate::face::call_on;

const DEFAULT_PREFIX: &str = "discovery";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Deserialize, JsonSchema)]
pub struct Turn {
    pub role: Role,
    pub content: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Chat,
    Discover,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DiscoverJson {
    messages: Vec<Turn>,
    mode: Option<Mode>,
    auth_context: Option<String>,
}

/// Other keys are passed over, since clients send a dataset back as they were given it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OrderJson {
    id: String,
    tap_instruction: String,
    create_pipeline: Option<bool>,
    secret_name: Option<String>,
    packages: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct BuildJson {
    datasets: Vec<OrderJson>,
    prefix: Option<String>,
}

async fn read<T: DeserializeOwned>(request: Request) -> Result<T> {
    let body = Value::Object(body::object(request).await?);
    serde_json::from_value(body)
        .map_err(|error| invalid(format!("the body cannot be read: {:.300}", error.to_string())))
}

fn message_of(turn: Turn) -> ChatMessage {
    let role = match turn.role {
        Role::User => ChatRole::User,
        Role::Assistant => ChatRole::Assistant,
    };
    ChatMessage { role: role.into(), text: turn.content }
}

fn present_parameter(parameter: &DatasetParameter) -> Value {
    let label = if parameter.description.is_empty() { &parameter.name } else { &parameter.description };
    json!({
        "name": parameter.name,
        "type": "string",
        "label": label,
        "default": unless_empty(&parameter.default_value),
        "required": parameter.required,
        "multiple": parameter.multi_valued,
    })
}

fn present_dataset(dataset: &Dataset) -> Value {
    let parameters: Vec<Value> = dataset.parameters.iter().map(present_parameter).collect();
    let secret_keys = dataset.auth.as_ref().map(|auth| auth.secret_keys.clone()).unwrap_or_default();
    json!({
        "id": dataset.id,
        "category": dataset.category,
        "name": dataset.title,
        "description": dataset.description,
        "parameters": parameters,
        "tapInstruction": dataset.instruction,
        "packages": dataset.packages,
        "requiresAuth": dataset.auth.is_some(),
        "suggestedEnvVars": secret_keys,
    })
}

fn present_result(built: &OrderedTap) -> Value {
    let mut shown = match &built.script {
        Ok(script) => json!({"id": built.id, "tapName": built.tap, "status": "success", "script": script}),
        Err(error) => json!({"id": built.id, "tapName": built.tap, "status": "error", "error": error}),
    };
    if let Some(pipeline) = &built.pipeline {
        shown["pipelineCreated"] = json!(pipeline.is_ok());
    }
    if let Some(Err(error)) = &built.pipeline {
        shown["pipelineError"] = json!(error);
    }
    shown
}

/// With `is_chat` it only answers the last message, and lists no datasets.
pub async fn discovered(face: Face, messages: Vec<Turn>, is_chat: bool, auth_notes: String) -> Result<Value> {
    let messages: Vec<ChatMessage> = messages.into_iter().map(message_of).collect();
    let call = call_on(&face.metalake, &face.caller, "SuggestDatasets");
    let (core, caller, metalake) = (face.core.clone(), face.caller, face.metalake);
    let serve = async move {
        if is_chat {
            core.discover_source(caller, metalake, messages).await
        } else {
            core.survey_source(caller, metalake, messages, auth_notes).await
        }
    };
    let Discovered { reply: text, has_source, datasets } = face.core.audited(call, Box::pin(serve)).await?;
    let mut shown = json!({"reply": text, "sourceIdentified": has_source, "ready": !datasets.is_empty()});
    if !is_chat {
        shown["datasets"] = Value::Array(datasets.iter().map(present_dataset).collect());
    }
    Ok(shown)
}

pub async fn discover(face: Face, request: Request) -> Reply {
    let DiscoverJson { messages, mode, auth_context } = read(request).await?;
    let (is_chat, auth_notes) = (mode == Some(Mode::Chat), auth_context.unwrap_or_default());
    reply(StatusCode::OK, discovered(face, messages, is_chat, auth_notes).await?)
}

pub async fn build(face: Face, request: Request) -> Reply {
    let BuildJson { datasets, prefix } = read(request).await?;
    let prefix = prefix.filter(|prefix| !prefix.is_empty()).unwrap_or_else(|| DEFAULT_PREFIX.to_owned());
    // Each tap's name repeats it.
    if prefix.len() > 128 {
        return Err(invalid("`prefix` is longer than a tap's name may be").into());
    }
    let order_of = |given: OrderJson| TapOrder {
        tap: format!("{prefix}_{}", given.id),
        id: given.id,
        instruction: given.tap_instruction,
        secret: given.secret_name.unwrap_or_default(),
        packages: given.packages.unwrap_or_default(),
        creates_pipeline: given.create_pipeline.unwrap_or_default(),
    };
    let orders: Vec<TapOrder> = datasets.into_iter().map(order_of).collect();
    let call = call_on(&face.metalake, &face.caller, "BuildTaps");
    let (core, caller, metalake) = (face.core.clone(), face.caller, face.metalake);
    let serve = async move { core.build_taps(caller, metalake, orders).await };
    let built = face.core.audited(call, Box::pin(serve)).await?;
    let results: Vec<Value> = built.iter().map(present_result).collect();
    let successes = built.iter().filter(|it| it.script.is_ok()).count();
    reply(
        StatusCode::OK,
        json!({"results": results, "totalRequested": built.len(), "totalSuccess": successes}),
    )
}
