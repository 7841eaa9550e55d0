//! Bare repositories over https, behind a user and a token.

use std::{
    io::Write,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::unity::tls::Identity;

struct Site {
    root: PathBuf,
    authorization: String,
}

/// Serves each repository in a folder at `URL/NAME`, and redirects `URL/moved/…` there.
pub struct GitServer {
    pub url: String,
    pub ca_pem: String,
    server: JoinHandle<std::io::Result<()>>,
}

async fn serve(
    State(site): State<Arc<Site>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let given = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
    if given("authorization") != site.authorization {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic realm=\"git\"")])
            .into_response();
    }
    if let Some(rest) = uri.path_and_query().unwrap().as_str().strip_prefix("/moved") {
        return (StatusCode::FOUND, [(header::LOCATION, rest.to_owned())]).into_response();
    }
    let mut backend = Command::new("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", &site.root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1".to_owned()),
        ("REMOTE_USER", "tester".to_owned()),
        ("REQUEST_METHOD", method.to_string()),
        ("PATH_INFO", uri.path().to_owned()),
        ("QUERY_STRING", uri.query().unwrap_or_default().to_owned()),
        ("CONTENT_TYPE", given("content-type")),
        ("HTTP_CONTENT_ENCODING", given("content-encoding")),
        ("HTTP_GIT_PROTOCOL", given("git-protocol")),
    ]);
    let output = spawn_blocking(move || {
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&body).unwrap();
        child.wait_with_output().unwrap().stdout
    });
    let output = output.await.unwrap();
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    match head.lines().find_map(|line| line.strip_prefix("Content-Type: application/x-git")) {
        Some(kind) => {
            let kind = format!("application/x-git{kind}");
            ([(header::CONTENT_TYPE, kind)], output[end + 4..].to_vec()).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

impl GitServer {
    pub fn start(root: &Path, user: &str, token: &str) -> Self {
        let authorization = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{token}")));
        let router =
            Router::new().fallback(serve).with_state(Arc::new(Site { root: root.into(), authorization }));
        let (listener, identity) = (TcpListener::bind("127.0.0.1:0").unwrap(), Identity::generate());
        listener.set_nonblocking(true).unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let server = axum_server::from_tcp_rustls(listener, identity.config).unwrap();
        Self { url, ca_pem: identity.ca_pem, server: tokio::spawn(server.serve(router.into_make_service())) }
    }
}

impl Drop for GitServer {
    fn drop(&mut self) {
        self.server.abort();
    }
}
