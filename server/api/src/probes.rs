//! Health and readiness, over plain HTTP and as gRPC's health service.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Router, extract::State, routing::get};
use futures::{StreamExt, stream::BoxStream};
use http::StatusCode;
use tarn_core::{Core, Result};
use tarn_grpc::DESCRIPTOR_POOL;
use tokio::sync::Mutex;
use tonic::{Request, Response, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse,
    health_check_response::ServingStatus,
    health_server::{Health, HealthServer},
};
use tonic_web::GrpcWebLayer;
use tower::Layer;

/// Every gRPC client may check health, so those checks do not each reach the store.
const GRPC_STALENESS: Duration = Duration::from_millis(500);
const WATCH_EVERY: Duration = Duration::from_secs(1);
const LARGEST_HEALTH_REQUEST: usize = 4096;

/// What machines ask at intervals. It is never shed, and never traced.
pub fn serves(path: &str) -> bool {
    matches!(path, "/healthz" | "/readyz" | "/metrics") || path.starts_with("/grpc.health.v1.Health/")
}

struct Verdict {
    time: Instant,
    health: Result<()>,
}

/// Makes one check at a time, whose verdict serves all who asked meanwhile.
#[derive(Clone)]
pub struct Readiness {
    core: Core,
    last: Arc<Mutex<Option<Verdict>>>,
}

impl Readiness {
    pub fn new(core: Core) -> Self {
        Self { core, last: Arc::default() }
    }

    pub async fn now(&self) -> Result<()> {
        self.within(Duration::ZERO).await
    }

    async fn within(&self, staleness: Duration) -> Result<()> {
        let asked = Instant::now();
        let mut last = self.last.lock().await;
        if let Some(verdict) = last.as_ref().filter(|verdict| verdict.time + staleness > asked) {
            return verdict.health.clone();
        }
        let health = self.core.check_health().await;
        let last_reason = last.as_ref().and_then(|verdict| verdict.health.as_ref().err()).map(|it| it.reason);
        match &health {
            Err(error) if last_reason != Some(error.reason) => tracing::warn!(%error, "not ready"),
            Ok(()) if last_reason.is_some() => tracing::info!("ready again"),
            _ => {}
        }
        *last = Some(Verdict { time: Instant::now(), health: health.clone() });
        health
    }
}

/// The empty name stands for the whole server.
fn is_served(service: &str) -> bool {
    service.is_empty() || DESCRIPTOR_POOL.get_service_by_name(service).is_some()
}

fn serving_status(health: &Result<()>) -> ServingStatus {
    if health.is_ok() { ServingStatus::Serving } else { ServingStatus::NotServing }
}

#[tonic::async_trait]
impl Health for Readiness {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        if !is_served(&request.get_ref().service) {
            return Err(Status::not_found("there is no such service"));
        }
        let status = serving_status(&self.within(GRPC_STALENESS).await);
        Ok(Response::new(HealthCheckResponse { status: status.into() }))
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let (readiness, is_known) = (self.clone(), is_served(&request.get_ref().service));
        let changes = async_stream::stream! {
            let mut told: Option<ServingStatus> = None;
            loop {
                let health = readiness.within(GRPC_STALENESS).await;
                let status = if is_known { serving_status(&health) } else { ServingStatus::ServiceUnknown };
                if told.replace(status) != Some(status) {
                    yield Ok::<_, Status>(HealthCheckResponse { status: status.into() });
                }
                // Left open, it would hold up the shutdown.
                if health.is_err_and(|error| error.reason == "SERVER_STOPPING") {
                    break;
                }
                tokio::time::sleep(WATCH_EVERY).await;
            }
        };
        Ok(Response::new(changes.boxed()))
    }
}

/// It needs no token, so the cause is left to the log.
async fn ready(State(readiness): State<Readiness>) -> (StatusCode, String) {
    match readiness.now().await {
        Ok(()) => (StatusCode::OK, "ready\n".into()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("not ready: {}\n", error.reason)),
    }
}

pub fn router(readiness: Readiness) -> Router {
    let grpc = HealthServer::new(readiness.clone()).max_decoding_message_size(LARGEST_HEALTH_REQUEST);
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready).with_state(readiness))
        .route_service("/grpc.health.v1.Health/{method}", GrpcWebLayer::new().layer(grpc))
}
