//! What a trace says of a request. It takes nothing from a path, a query, a body or a message.

use std::collections::HashMap;

use axum::extract::{MatchedPath, Request};
use opentelemetry::{
    global,
    trace::{Status, TraceContextExt},
};
use prost_reflect::MethodDescriptor;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::status;

/// Call it before the span is first entered, which fixes its name and its parent.
pub fn begin(span: &Span, request: &Request, method: Option<&MethodDescriptor>, face: Option<&'static str>) {
    let mut carried: HashMap<String, String> = HashMap::new();
    for name in ["traceparent", "tracestate"] {
        if let Some(value) = request.headers().get(name).and_then(|value| value.to_str().ok()) {
            carried.insert(name.to_owned(), value.to_owned());
        }
    }
    _ = span.set_parent(global::get_text_map_propagator(|propagator| propagator.extract(&carried)));
    span.record("otel.kind", "server");
    if let Some(method) = method {
        let name = format!("{}/{}", method.parent_service().full_name(), method.name());
        span.record("otel.name", name.as_str());
        span.set_attribute("rpc.method", name);
    } else {
        let route = request.extensions().get::<MatchedPath>().map_or("*", MatchedPath::as_str);
        let verb = format!("{:.16}", request.method().as_str());
        span.record("otel.name", format!("{verb} {route}").as_str());
        span.set_attribute("http.request.method", verb);
        span.set_attribute("http.route", route.to_owned());
    }
    if let Some(face) = face {
        span.set_attribute("face", face);
    }
    let trace_id = span.context().span().span_context().trace_id().to_string();
    span.record("trace_id", trace_id.as_str());
}

pub fn end(span: &Span, code: tonic::Code, reason: Option<&'static str>, http_status: Option<u16>) {
    let (name, like_http_status) = status::describe(code);
    span.set_attribute("code", name);
    if let Some(http_status) = http_status {
        span.set_attribute("http.response.status_code", i64::from(http_status));
    }
    if let Some(reason) = reason {
        span.set_attribute("error.type", reason);
    }
    // A caller's mistake is no error of the server's.
    if like_http_status >= 500 && code != tonic::Code::Unimplemented {
        span.set_status(Status::error(reason.unwrap_or(name)));
    }
}
