//! gRPC's reflection, in both of its versions.

use std::sync::LazyLock;

use axum::{Router, extract::Request, routing::any};
use tonic::service::Routes;
use tonic_reflection::server::Builder;
use tower::ServiceExt;

/// Built for the first who asks, since each version keeps megabytes of decoded descriptors.
static SERVICES: LazyLock<Router> = LazyLock::new(|| {
    const VALID: &str = "the build wrote valid descriptors";
    let builder = || {
        Builder::configure()
            .register_encoded_file_descriptor_set(tarn_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    Routes::new(builder().build_v1().expect(VALID))
        .add_service(builder().build_v1alpha().expect(VALID))
        .into_axum_router()
});

pub fn add_to(router: Router) -> Router {
    let serve = any(async |request: Request| SERVICES.clone().oneshot(request).await);
    router
        .route("/grpc.reflection.v1.ServerReflection/{method}", serve.clone())
        .route("/grpc.reflection.v1alpha.ServerReflection/{method}", serve)
}
