//! `tarn mcp`: an MCP server on standard input and output, whose tools are those at the server's `/mcp`.

use std::time::Duration;

use reqwest::{header, redirect};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult, PaginatedRequestParams,
        ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
    transport::stdio,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::{Failure, Options, config, failure::Result, options::Target};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// What is spoken to the server, whichever revision the agent speaks.
const REVISION: &str = "2025-11-25";

/// The server keeps no session, so each request stands alone, and a restart costs only those in flight.
struct Upstream {
    http: reqwest::Client,
    url: Url,
    token: Option<String>,
    metalake: String,
}

enum Fault {
    /// The server's own answer in JSON-RPC.
    Protocol(ErrorData),
    /// Why there is none.
    Delivery(String),
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        Self::Delivery(format!("the connection to the Tarn server failed: {}", tarn_tls::root_cause(&error)))
    }
}

impl From<Fault> for ErrorData {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Protocol(error) => error,
            Fault::Delivery(cause) => Self::internal_error(cause, None),
        }
    }
}

impl Upstream {
    fn new(target: Target, token: Option<String>) -> Result<Self> {
        let ca_cert = target.ca_cert.as_deref().map(config::read_text).transpose()?;
        let tls =
            tarn_tls::client_config(tarn_tls::Verify::Full, ca_cert.as_deref()).map_err(Failure::failed)?;
        // As the other commands go: straight to the server, and nowhere else.
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
            .map_err(Failure::failed)?;
        let url = Url::parse(&target.url).and_then(|url| url.join("/mcp")).map_err(Failure::failed)?;
        Ok(Self { http, url, token, metalake: target.metalake })
    }

    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, Fault> {
        let mut request = self
            .http
            .post(self.url.clone())
            .header(header::ACCEPT, "application/json, text/event-stream")
            .header("mcp-protocol-version", REVISION)
            .header("x-tarn-metalake", self.metalake.as_bytes())
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.trim());
        }
        let response = request.send().await?;
        let status = response.status();
        let bytes = response.bytes().await?;
        let mut body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let unreadable = |error: serde_json::Error| {
            Fault::Delivery(format!("the Tarn server's reply is not MCP: {error}"))
        };
        if !status.is_success() {
            let said = body["error"]["message"].as_str().map(|message| format!(": {message}"));
            Err(Fault::Delivery(format!(
                "the Tarn server answered HTTP {status}{}",
                said.unwrap_or_default()
            )))
        } else if let Some(result) = body.get_mut("result") {
            serde_json::from_value(result.take()).map_err(unreadable)
        } else {
            Err(serde_json::from_value(body["error"].clone()).map_or_else(unreadable, Fault::Protocol))
        }
    }
}

struct Bridge {
    upstream: Upstream,
    info: ServerConfig,
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        self.info.clone()
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let page = PaginatedRequestParams::default().with_cursor(request.and_then(|it| it.cursor));
        self.upstream.ask("tools/list", json!(page)).await.map_err(ErrorData::from)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let params = json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
        // Hanging up is how the server learns of a cancellation.
        match context.ct.run_until_cancelled(self.upstream.ask::<CallToolResult>("tools/call", params)).await
        {
            Some(Ok(result)) => Ok(result.into()),
            Some(Err(Fault::Delivery(cause))) => {
                Ok(CallToolResult::structured_error(json!({"error": cause})).into())
            }
            Some(Err(Fault::Protocol(error))) => Err(error),
            None => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}

pub async fn run(options: &Options) -> Result {
    let target = options.target()?;
    let token = options.token_for(&target);
    // A wrong address, certificate, token or metalake ends it here, with the usual advice.
    target.connect(token.clone())?.who_am_i().await?;

    let upstream = Upstream::new(target, token)?;
    let client = json!({"name": "tarn", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client});
    let info = upstream.ask::<ServerConfig>("initialize", hello).await;
    let info = info.map_err(|fault| Failure::failed(ErrorData::from(fault).message))?;

    let bridge = Bridge { upstream, info };
    match bridge.serve(stdio()).await {
        Ok(serving) => serving.waiting().await.map(drop).map_err(Failure::failed),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Failure::failed(error)),
    }
}
