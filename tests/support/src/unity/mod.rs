//! A fake Unity Catalog server, for what the real one cannot show: Databricks' ways, and faults.

#![allow(clippy::unwrap_used)]

mod auth;
mod columns;
mod create;
mod estate;
mod fault;
mod kind;
mod paging;
mod refusal;
mod render;
mod rest;
mod server;
mod shop;
pub(crate) mod tls;
mod traffic;

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use axum_server::Handle;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

pub use self::{fault::Fault, traffic::Seen};
use self::{kind::Kind, server::Shared, tls::Identity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    OpenSource,
    Databricks,
}

pub struct FakeUnity {
    shared: Arc<Shared>,
    ca_pem: Option<String>,
    handle: Handle<SocketAddr>,
    task: Mutex<Option<JoinHandle<std::io::Result<()>>>>,
}

impl FakeUnity {
    pub async fn start(flavor: Flavor) -> Self {
        Self::listen(flavor, None)
    }

    pub async fn start_tls(flavor: Flavor) -> Self {
        Self::listen(flavor, Some(Identity::generate()))
    }

    fn listen(flavor: Flavor, identity: Option<Identity>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if identity.is_some() { "https" } else { "http" };
        let shared = Arc::new(Shared::new(flavor, format!("{scheme}://{}", listener.local_addr().unwrap())));
        let service = server::router(shared.clone()).into_make_service();
        let handle = Handle::<SocketAddr>::new();
        let (task, ca_pem) = match identity {
            Some(Identity { config, ca_pem }) => {
                let server = axum_server::from_tcp_rustls(listener, config).unwrap();
                (tokio::spawn(server.handle(handle.clone()).serve(service)), Some(ca_pem))
            }
            None => {
                let server = axum_server::from_tcp(listener).unwrap();
                (tokio::spawn(server.handle(handle.clone()).serve(service)), None)
            }
        };
        Self { shared, ca_pem, handle, task: Mutex::new(Some(task)) }
    }

    /// Without the API's path.
    pub fn url(&self) -> String {
        self.shared.url.clone()
    }

    pub fn ca_pem(&self) -> String {
        self.ca_pem.clone().expect("only a server from start_tls has a CA")
    }

    /// Returns once the port and every connection are closed.
    pub async fn stop(&self) {
        self.handle.shutdown();
        let task = self.task.lock().take();
        if let Some(task) = task {
            task.await.unwrap().unwrap();
        }
        while self.handle.connection_count() > 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// Creates an object and its missing parents, or replaces the given top-level fields of one that
    /// exists. Nothing is validated, so a test can store what the API would refuse.
    pub fn put(&self, kind: &str, full_name: &str, fields: Value) {
        self.shared.estate.lock().put(Kind::named(kind), full_name, fields);
    }

    /// Each column is a name and a type as SQL spells it.
    pub fn table(&self, full_name: &str, columns: &[(&str, &str)]) {
        self.put("table", full_name, json!({"columns": columns::declare(columns)}));
    }

    /// Also forgets the dependencies that were declared for an earlier definition.
    pub fn view(&self, full_name: &str, sql: &str) {
        let fields = json!({
            "table_type": "VIEW",
            "data_source_format": null,
            "view_definition": sql,
            "view_dependencies": null,
        });
        self.put("table", full_name, fields);
    }

    pub fn model_version(&self, full_name: &str, number: i64, status: &str) {
        let fields = json!({
            "version": number,
            "status": status,
            "source": format!("runs:/run-{number}/model"),
            "run_id": format!("run-{number}"),
        });
        self.shared.estate.lock().put(Kind::Version, &kind::version_name(full_name, number), fields);
    }

    /// It keeps its id. The new name may be in another schema, which is created if need be.
    pub fn rename_table(&self, old: &str, new: &str) {
        self.shared.estate.lock().rename_table(old, new);
    }

    /// Takes the object's children with it.
    pub fn remove(&self, kind: &str, full_name: &str) {
        self.shared.estate.lock().remove(Kind::named(kind), full_name);
    }

    pub fn has(&self, kind: &str, full_name: &str) -> bool {
        self.shared.estate.lock().get(Kind::named(kind), full_name).is_some()
    }

    /// A small estate with every kind of object, field and edge.
    pub fn seed_shop(&self) {
        shop::seed(self);
    }

    /// From now on, only this bearer token is accepted.
    pub fn require_token(&self, token: &str) {
        self.shared.auth.lock().require_token(token);
    }

    /// From now on, only tokens granted to this client are accepted.
    pub fn require_oauth(&self, client_id: &str, secret: &str) {
        self.shared.auth.lock().require_oauth(client_id, secret);
    }

    /// Refuses every token that was good so far, a fixed one too. An OAuth client can get another.
    pub fn expire_tokens(&self) {
        self.shared.auth.lock().expire_tokens();
    }

    /// In order of arrival, with those that were refused or met a fault.
    pub fn requests(&self) -> Vec<Seen> {
        self.shared.traffic.requests()
    }

    /// Also starts `peak_concurrency` afresh.
    pub fn clear_requests(&self) {
        self.shared.traffic.clear();
    }

    /// The most requests that were being answered at once. They seldom overlap without a `Fault::Delay`.
    pub fn peak_concurrency(&self) -> usize {
        self.shared.traffic.peak()
    }

    /// Asks `rule` about every request, ahead of authentication. Replaces the earlier rule.
    pub fn intercept(&self, rule: impl Fn(&Seen) -> Option<Fault> + Send + Sync + 'static) {
        let rule: fault::Rule = Arc::new(rule);
        *self.shared.rule.lock() = Some(rule);
    }

    /// Later requests meet no fault. Those already stalled stay so.
    pub fn heal(&self) {
        *self.shared.rule.lock() = None;
    }
}

impl Drop for FakeUnity {
    fn drop(&mut self) {
        self.handle.shutdown();
    }
}
