//! Every RPC and HTTP route, called without a token, by a stranger, and by a member who has no privilege.
//! A new RPC needs a line in `denials/cases.txt`, and a new route one in [`ROUTES`].

mod estate;

use std::{collections::BTreeSet, fs, path::Path};

use estate::{Estate, HIDDEN};
use reqwest::Method;
use serde_json::Value;
use tarn_grpc::DESCRIPTOR_POOL;
use tarn_test_support::TOKEN;

/// Who gets an answer, besides the administrator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Denied,
    /// Members do, without the hidden names that the administrator is sent.
    Filtered,
    Members,
    /// Whoever has a token.
    Anyone,
    Public,
}

const EVENT: &str = r#"{"eventType": "COMPLETE", "eventTime": "2020-01-01T00:00:00Z",
    "run": {"runId": "00000000-0000-4000-8000-000000000001"}, "job": {"namespace": "etl", "name": "load"}}"#;

/// The name of a tap and of its label, which stands for `{name}` in a route.
const REST: &str = "hush_rest";
const ITEM: &str = r#"{"name": "hush_rest", "description": "new"}"#;
const QUERY: &str = r#"{"sql": "SELECT * FROM hush_shop.hush_sales.hush_ledger"}"#;
const CHAT: &str = r#"{"messages": [{"role": "user", "content": "orders"}]}"#;
const DATASETS: &str =
    r#"{"prefix": "hush", "datasets": [{"id": "rest", "tapInstruction": "Fetch orders"}]}"#;

const LIST_TOOLS: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#;
const CODE: &str = r#"{"code": "", "codeVerifier": "", "redirectUri": ""}"#;

/// Each of these has such a test among its own.
const FACES_TESTED_APART: [&str; 4] = ["gravitino", "iceberg", "unity", "reflection.rs"];

/// Each method and route as the router spells it, who gets an answer, and the body if it has one.
const ROUTES: &[(Method, &str, Access, Option<&str>)] = &[
    (Method::GET, "/healthz", Access::Public, None),
    (Method::GET, "/readyz", Access::Public, None),
    (Method::GET, "/", Access::Public, None),
    (Method::GET, "/ui", Access::Public, None),
    (Method::GET, "/ui/", Access::Public, None),
    (Method::GET, "/ui/{*path}", Access::Public, None),
    (Method::GET, "/sign-in", Access::Public, None),
    (Method::POST, "/sign-in/token", Access::Public, Some(CODE)),
    (Method::GET, "/metrics", Access::Anyone, None),
    // mcp/access.rs has a case for each tool.
    (Method::POST, "/mcp", Access::Anyone, Some(LIST_TOOLS)),
    (Method::POST, "/api/v1/lineage", Access::Denied, Some(EVENT)),
    (Method::POST, "/api/v1/query/sql", Access::Denied, Some(QUERY)),
    (Method::POST, "/api/v1/query/postgres", Access::Denied, Some(QUERY)),
    (Method::POST, "/api/v1/taps", Access::Denied, Some(ITEM)),
    (Method::PUT, "/api/v1/taps", Access::Denied, Some(ITEM)),
    (Method::GET, "/api/v1/taps", Access::Filtered, None),
    (Method::POST, "/api/v1/pipelines", Access::Denied, Some(ITEM)),
    (Method::PUT, "/api/v1/pipelines", Access::Denied, Some(ITEM)),
    (Method::GET, "/api/v1/pipelines", Access::Filtered, None),
    (Method::POST, "/api/v1/discover", Access::Denied, Some(CHAT)),
    (Method::POST, "/api/v1/discover/build", Access::Denied, Some(DATASETS)),
    (Method::GET, "/api/v1/catalog/{name}/enable-order", Access::Denied, None),
    (Method::POST, "/api/v1/catalog/{name}/enable-ordered", Access::Denied, None),
    (Method::GET, "/api/v1/catalog/{name}/enable-ordered", Access::Denied, None),
    (Method::DELETE, "/api/v1/catalog/{name}/enable-ordered", Access::Denied, None),
    (Method::PUT, "/api/v1/catalog/{name}", Access::Denied, Some(r#"{"newName": "hush_rest"}"#)),
    (Method::DELETE, "/api/v1/catalog/{name}", Access::Denied, None),
];

const ROUTE_OF_RPCS: &str = "/{service}/{method}";

struct Case {
    method: Method,
    path: String,
    access: Access,
    body: Option<&'static str>,
}

impl Case {
    /// These act on the metalake of the caller's key, so a stranger is served from their own.
    fn follows_the_key(&self) -> bool {
        self.path.starts_with("/api/v1/") && self.path != "/api/v1/lineage"
    }

    /// What whoever gets past the token's check is told. This server has no issuer to redeem a code at.
    fn answer(&self) -> &'static str {
        if self.path == "/sign-in/token" { "FAILED_PRECONDITION" } else { "OK" }
    }
}

fn rpc_cases() -> Vec<Case> {
    let lines =
        include_str!("denials/cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let case = |line: &'static str| {
        let (method, rest) = line.split_once(' ').unwrap();
        let (access, body) = rest.split_once(' ').unwrap();
        let access = match access {
            "denied" => Access::Denied,
            "filtered" => Access::Filtered,
            "members" => Access::Members,
            "anyone" => Access::Anyone,
            other => panic!("{method}: `{other}` does not say who gets an answer"),
        };
        Case { method: Method::POST, path: format!("/tarn.v1.{method}"), access, body: Some(body) }
    };
    lines.map(case).collect()
}

#[test]
fn every_rpc_has_a_case() {
    let mut declared = BTreeSet::new();
    for service in DESCRIPTOR_POOL.services() {
        declared
            .extend(service.methods().map(|method| format!("/{}/{}", service.full_name(), method.name())));
    }
    let covered: BTreeSet<String> = rpc_cases().into_iter().map(|case| case.path).collect();
    let unmatched: Vec<&String> = declared.symmetric_difference(&covered).collect();
    assert!(unmatched.is_empty(), "in only one of the protos and denials/cases.txt: {unmatched:#?}");
}

/// A router cannot list its routes, so they are read from its source.
fn routes_under(path: &Path) -> Vec<String> {
    if FACES_TESTED_APART.iter().any(|face| path.ends_with(face)) {
        return Vec::new();
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| routes_under(&entry.unwrap().path())).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    let route = |rest: &str| rest.split(',').next().unwrap().trim().trim_matches('"').to_owned();
    source.split(".route(").skip(1).map(route).collect()
}

#[test]
fn every_route_has_a_case() {
    let served = routes_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../api/src"));
    let served: BTreeSet<&str> = served.iter().map(String::as_str).collect();
    assert_eq!(served, ROUTES.iter().map(|route| route.1).chain([ROUTE_OF_RPCS]).collect::<BTreeSet<_>>());
}

/// `OK` or the code's name, and all that was sent.
async fn send(estate: &Estate, case: &Case, token: Option<&str>) -> (String, String) {
    let (http, url) = (&estate.tarn.http, format!("{}{}", estate.tarn.url, case.path));
    let mut request =
        http.request(case.method.clone(), url).header("accept", "application/json, text/event-stream");
    if let Some(body) = case.body {
        request = request.json(&estate.request(body));
    }
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    let mut response = request.send().await.unwrap();
    let (http_status, mut bytes) = (response.status(), Vec::new());
    while let Some(chunk) = response.chunk().await.unwrap() {
        bytes.extend_from_slice(&chunk);
        // That stream never ends, and its first reply has the whole log.
        if case.path.ends_with("/WatchChanges") && bytes.ends_with(b"\n") {
            break;
        }
    }
    let text = String::from_utf8(bytes).unwrap();
    // A stream's error is its last line.
    let last: Value = serde_json::from_str(text.lines().last().unwrap_or_default()).unwrap_or_default();
    let otherwise = if http_status.is_success() { "OK" } else { http_status.as_str() };
    // In Datris's shape, the status stands beside the message.
    let error = if last["error"].is_string() { &last } else { &last["error"] };
    (error["status"].as_str().unwrap_or(otherwise).to_owned(), text)
}

fn hidden_names(text: &str) -> BTreeSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| word.contains(HIDDEN))
        .collect()
}

#[tokio::test]
async fn nobody_without_a_privilege_changes_anything_or_learns_a_name() {
    let estate = Estate::new().await;
    estate
        .tarn
        .json(&format!("tap create {REST} --endpoint {}/healthz --label {REST}", estate.tarn.url))
        .await;
    let routes = ROUTES.iter().cloned();
    let routes = routes.map(|(method, path, access, body)| Case {
        method,
        path: path.replace("{name}", REST),
        access,
        body,
    });
    let cases: Vec<Case> = routes.chain(rpc_cases()).collect();
    let changes = estate.tarn.json("change list").await;
    let mut faults = Vec::new();

    for case in &cases {
        let (is_public, is_open) = (case.access == Access::Public, case.access == Access::Anyone);
        let callers = [
            ("anonymous", None, is_public, "UNAUTHENTICATED"),
            ("a wrong token", Some("tarn_wrong"), is_public, "UNAUTHENTICATED"),
            ("a stranger", Some(estate.stranger.as_str()), is_public || is_open, "PERMISSION_DENIED"),
            ("a member", Some(estate.member.as_str()), case.access != Access::Denied, "PERMISSION_DENIED"),
        ];
        let asked = case.body.map(|body| estate.request(body).to_string()).unwrap_or_default();
        let asked = format!("{} {asked}", case.path);
        for (who, token, is_answered, refusal) in callers {
            if who == "a stranger" && case.follows_the_key() {
                continue;
            }
            let (status, text) = send(&estate, case, token).await;
            let expected = if is_answered { case.answer() } else { refusal };
            // A denial may repeat what the request said.
            let has_leaked = !hidden_names(&text).is_subset(&hidden_names(&asked))
                || (who != "a member" && is_answered && text.contains("metalakes/default"));
            if status != expected || has_leaked {
                faults.push(format!(
                    "{} for {who}: expected {expected} and no hidden name, got {text}",
                    case.path
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(estate.tarn.json("change list").await, changes);

    // The requests are valid, their objects exist, and there was something to hide.
    for case in &cases {
        let (status, text) = send(&estate, case, Some(TOKEN)).await;
        let is_valid = ["OK", "FAILED_PRECONDITION", "UNIMPLEMENTED", "ALREADY_EXISTS"]
            .contains(&status.as_str())
            || text.contains("NO_ACTIVE_JOB");
        if !is_valid || (case.access == Access::Filtered && hidden_names(&text).is_empty()) {
            faults.push(format!("{} for the administrator: {text}", case.path));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
