//! Authentication, ahead of every face.

use std::net::IpAddr;

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, Uri, header, uri::Authority};
use tarn_core::{Caller, Code, Core, Error, Result};

use crate::{console, gravitino, sign_in, status};

fn is_public(path: &str) -> bool {
    matches!(path, "/healthz" | "/readyz")
        || path.starts_with("/grpc.health.v1.Health/")
        || console::serves(path)
        || sign_in::serves(path)
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
}

/// Where Gravitino's clients can send a token. The user's name is not read, since the token decides who calls.
fn basic_password(headers: &HeaderMap) -> Option<String> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "basic")?).ok()?).ok()?;
    pair.split_once(':').map(|(_, password)| password.to_owned())
}

/// Where Datris's clients send theirs.
fn api_key(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-api-key")?.to_str().ok().map(str::trim)
}

/// Without tokens, this is what keeps a web page that the user visits from calling the server.
fn check_same_machine(uri: &Uri, headers: &HeaderMap) -> Result<()> {
    let refuse = |message| Err(Error::new(Code::PermissionDenied, "NOT_LOCAL", message));
    let sent = || Authority::try_from(headers.get(header::HOST)?.as_bytes()).ok();
    let is_loopback = |host: &str| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    };
    let Some(host) = uri.authority().cloned().or_else(sent).filter(|authority| is_loopback(authority.host()))
    else {
        return refuse("with --no-auth, the Host must be localhost or a loopback address");
    };
    match headers.get(header::ORIGIN).map(|origin| Uri::try_from(origin.as_bytes())) {
        None => Ok(()),
        Some(Ok(origin)) if origin.authority() == Some(&host) => Ok(()),
        Some(_) => refuse("with --no-auth, pages of other origins may not call the server"),
    }
}

fn is_query(path: &str) -> bool {
    path == "/tarn.v1.SqlService/Query" || path.starts_with("/api/v1/query/")
}

async fn identify(core: &Core, uri: &Uri, headers: &HeaderMap) -> Result<Caller> {
    if !core.needs_token() {
        check_same_machine(uri, headers)?;
    }
    let password = basic_password(headers).filter(|_| gravitino::serves(uri.path()));
    let token = credentials(headers, "bearer").or_else(|| api_key(headers)).or(password.as_deref());
    let caller = core.authenticate(token).await?;
    // Core gives it no rights, but some calls take none.
    if caller.metalake_of_tap().is_some() && !is_query(uri.path()) {
        return Err(Error::new(
            Code::PermissionDenied,
            "PERMISSION_DENIED",
            "a tap's token is good only for queries",
        ));
    }
    Ok(caller)
}

pub async fn admit(State(core): State<Core>, request: Request, next: Next) -> Response {
    if is_public(request.uri().path()) {
        return next.run(request).await;
    }
    let (mut head, body) = request.into_parts();
    let caller = identify(&core, &head.uri, &head.headers).await;
    match caller {
        Ok(caller) => {
            head.extensions.insert(caller);
            next.run(Request::from_parts(head, body)).await
        }
        Err(error) => {
            if matches!(error.code, Code::Unauthenticated | Code::PermissionDenied) {
                core.record_failed_authentication(&error).await;
            }
            status::refusal(head.uri.path(), status::grpc_content_type(&head.headers), error)
        }
    }
}
