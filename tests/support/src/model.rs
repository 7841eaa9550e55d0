//! An OpenAI-compatible endpoint that says what it is told to.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

use crate::Tarn;

enum Turn {
    Body(Value),
    Stall,
    Fail(StatusCode),
    Throttle,
}

#[derive(Default)]
struct Script {
    turns: VecDeque<Turn>,
    requests: Vec<Value>,
    authorizations: Vec<String>,
}

/// Each request takes the next turn that was queued, and gets HTTP 500 if there is none.
pub struct ScriptedModel {
    url: String,
    script: Arc<Mutex<Script>>,
    server: JoinHandle<()>,
}

async fn complete(
    State(script): State<Arc<Mutex<Script>>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let authorization = headers.get(header::AUTHORIZATION).map_or("", |value| value.to_str().unwrap());
    let turn = {
        let mut script = script.lock();
        script.requests.push(request);
        script.authorizations.push(authorization.to_owned());
        script.turns.pop_front()
    };
    let error = |message: &str| Json(json!({"error": {"message": message}}));
    match turn {
        Some(Turn::Body(body)) => Json(body).into_response(),
        Some(Turn::Stall) => std::future::pending().await,
        // Real endpoints echo the key too.
        Some(Turn::Fail(status)) => (status, error(&format!("told to fail {authorization}"))).into_response(),
        Some(Turn::Throttle) => {
            (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "0")], error("slow down")).into_response()
        }
        None => (StatusCode::INTERNAL_SERVER_ERROR, error("no reply is queued")).into_response(),
    }
}

impl ScriptedModel {
    /// The model's name in [`Tarn::use_model`].
    pub const NAME: &str = "scripted";

    pub async fn start() -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let router = Router::new().route("/v1/chat/completions", post(complete)).with_state(script.clone());
        let server = tokio::spawn(async move { axum::serve(listener, router).await.unwrap() });
        Self { url, script, server }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    pub fn say(&self, text: impl AsRef<str>) {
        let message = json!({"role": "assistant", "content": text.as_ref()});
        self.send(json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}));
    }

    /// Queues a whole body, for replies that are not well made.
    pub fn send(&self, body: Value) {
        self.script.lock().turns.push_back(Turn::Body(body));
    }

    /// Queues a turn that never answers.
    pub fn stall(&self) {
        self.script.lock().turns.push_back(Turn::Stall);
    }

    pub fn fail(&self, status: u16) {
        self.script.lock().turns.push_back(Turn::Fail(StatusCode::from_u16(status).unwrap()));
    }

    /// Queues an HTTP 429 that asks to be tried again at once.
    pub fn throttle(&self) {
        self.script.lock().turns.push_back(Turn::Throttle);
    }

    /// The bodies that were sent, oldest first.
    pub fn requests(&self) -> Vec<Value> {
        self.script.lock().requests.clone()
    }

    /// The `Authorization` header of each of them, or an empty text.
    pub fn authorizations(&self) -> Vec<String> {
        self.script.lock().authorizations.clone()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Tarn {
    /// Makes it both the chat and the code model of `default`.
    pub async fn use_model(&self, model: &ScriptedModel) {
        for role in ["chat", "code"] {
            self.cli(&["llm", "set", role, "--url", &model.url, "--model", ScriptedModel::NAME])
                .await
                .exits(0);
        }
    }
}
