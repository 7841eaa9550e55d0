//! The Model Context Protocol at `/mcp`. It keeps no session, so any replica takes any request.

mod archives;
mod assets;
mod compact;
mod index;
mod labels;
mod lineage;
mod paging;
mod pipelines;
mod runs;
mod sql;
mod taps;
mod tool;

use std::{
    sync::{Arc, LazyLock},
    time::Instant,
};

use axum::Router;
use http::request::Parts;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService,
        streamable_http_server::session::never::NeverSessionManager,
    },
};
use serde_json::{Value, json};
use tarn_core::Core;
use tarn_grpc::MAX_REQUEST_BYTES;
use tool::{Entry, Outcome};

use crate::{datris::Refusal, face::Face, status};

static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<index::Search>(),
        Entry::of::<assets::Browse>(),
        Entry::of::<assets::Describe>(),
        Entry::of::<lineage::Lineage>(),
        Entry::of::<lineage::Impact>(),
        Entry::of::<index::History>(),
        Entry::of::<sql::Sql>(),
        Entry::of::<taps::ListTaps>(),
        Entry::of::<taps::GetTap>(),
        Entry::of::<taps::CreateTap>(),
        Entry::of::<taps::UpdateTap>(),
        Entry::of::<taps::TestTap>(),
        Entry::of::<taps::RunTap>(),
        Entry::of::<pipelines::ListPipelines>(),
        Entry::of::<pipelines::GetPipeline>(),
        Entry::of::<pipelines::CreatePipeline>(),
        Entry::of::<pipelines::UpdatePipeline>(),
        Entry::of::<pipelines::RunPipeline>(),
        Entry::of::<pipelines::ListRejectedRows>(),
        Entry::of::<runs::GetRun>(),
        Entry::of::<runs::CancelRun>(),
        Entry::of::<labels::ListLabels>(),
        Entry::of::<labels::SetCatalog>(),
        Entry::of::<labels::RenameCatalog>(),
        Entry::of::<labels::DeleteCatalog>(),
        Entry::of::<labels::CatalogEnableOrder>(),
        Entry::of::<labels::EnableCatalogOrdered>(),
        Entry::of::<archives::ExportCatalog>(),
        Entry::of::<archives::RestoreCatalog>(),
        Entry::of::<taps::DiscoverSource>(),
    ]
});

pub fn serves(path: &str) -> bool {
    path == "/mcp"
}

pub fn router(core: Core) -> Router {
    // The library's check of `Host` would refuse every name but localhost. What it guards against needs a
    // server without tokens, and there the gate checks `Host` and `Origin`.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Server(core.clone())), sessions, config);
    Router::new().route("/mcp", axum::routing::any_service(service))
}

struct Server(Core);

impl Server {
    async fn run_tool(&self, entry: &Entry, head: &Parts, arguments: JsonObject) -> Outcome {
        let face = Face::of(head, &self.0).await?;
        (entry.run)(face, arguments).await
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tarn", env!("CARGO_PKG_VERSION")).with_title("Tarn"))
            .with_instructions(include_str!("instructions.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|entry| entry.definition.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = TOOLS.iter().find(|entry| entry.name == request.name) else {
            let message = format!("there is no tool `{:.100}`; tools/list names them", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let Some(head) = context.extensions.get::<Parts>() else {
            return Err(ErrorData::internal_error("the call did not come over HTTP", None));
        };
        let (started, arguments) = (Instant::now(), request.arguments.unwrap_or_default());
        let Some(outcome) = context.ct.run_until_cancelled(self.run_tool(entry, head, arguments)).await
        else {
            observe(entry.name, tonic::Code::Cancelled, started);
            return Err(ErrorData::internal_error("the call was cancelled", None));
        };
        observe(entry.name, outcome.as_ref().map_or_else(Refusal::code, |_| tonic::Code::Ok), started);
        let result = match outcome {
            Ok(reply) => CallToolResult::structured(reply),
            Err(refusal) => CallToolResult::structured_error(with_hint(refusal.into_body())),
        };
        Ok(result.into())
    }
}

fn observe(tool: &'static str, code: tonic::Code, started: Instant) {
    let (code, seconds) = (status::describe(code).0, started.elapsed().as_secs_f64());
    tracing::info!(tool, code, milliseconds = (seconds * 1e4).round() / 10.0, "call");
    metrics::counter!("tarn_mcp_calls_total", "tool" => tool, "code" => code).increment(1);
}

/// Core's messages advise people, often with a command. This is what an agent can do instead.
fn with_hint(mut error: Value) -> Value {
    let hint = match error["reason"].as_str().unwrap_or_default() {
        "NOT_INDEXED" => "Find the exact name with `search` or `browse`.",
        "NOT_QUERYABLE" => "`describe` still shows its columns and definition.",
        "TEST_REQUIRED" => "Call `test_tap` first, and mend the tap with `update_tap` until it passes.",
        "ROWS_REJECTED" => "`list_rejected_rows` shows them, with the reasons.",
        "RUN_ACTIVE" | "LABEL_LOCKED" => "A run has not ended. Wait for it with `get_run`, and try again.",
        "PERMISSION_DENIED" => "Trying again will not help. Tell the user, who can ask for the privilege.",
        "WORKER_BUSY" | "SERVER_STOPPING" | "SOURCE_THROTTLED" => "Try again in a moment.",
        _ => return error,
    };
    error["hint"] = json!(hint);
    error
}
