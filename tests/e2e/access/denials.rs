//! Every RPC and HTTP route, called without a token, by a stranger, and by a member who has no privilege.
//! A new RPC needs a line in `denials/cases.txt`, and a new route one in [`ROUTES`].

mod estate;

use std::{collections::BTreeSet, fs, path::Path};

use estate::{Estate, HIDDEN};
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

/// Each route as the router spells it, who gets an answer, and the body if it is a POST.
const ROUTES: [(&str, Access, Option<&str>); 4] = [
    ("/healthz", Access::Public, None),
    ("/readyz", Access::Public, None),
    ("/metrics", Access::Anyone, None),
    ("/api/v1/lineage", Access::Denied, Some(EVENT)),
];

const ROUTE_OF_RPCS: &str = "/{service}/{method}";

struct Case {
    path: String,
    access: Access,
    body: Option<&'static str>,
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
        Case { path: format!("/tarn.v1.{method}"), access, body: Some(body) }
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
    assert_eq!(served, ROUTES.iter().map(|route| route.0).chain([ROUTE_OF_RPCS]).collect::<BTreeSet<_>>());
}

/// `OK` or the code's name, and all that was sent.
async fn send(estate: &Estate, case: &Case, token: Option<&str>) -> (String, String) {
    let (http, url) = (&estate.tarn.http, format!("{}{}", estate.tarn.url, case.path));
    let mut request = match case.body {
        Some(body) => http.post(url).json(&estate.request(body)),
        None => http.get(url),
    };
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
    (last["error"]["status"].as_str().unwrap_or(otherwise).to_owned(), text)
}

fn hidden_names(text: &str) -> BTreeSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| word.contains(HIDDEN))
        .collect()
}

#[tokio::test]
async fn nobody_without_a_privilege_changes_anything_or_learns_a_name() {
    let estate = Estate::new().await;
    let routes = ROUTES.into_iter().map(|(path, access, body)| Case { path: path.into(), access, body });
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
        for (who, token, is_answered, refusal) in callers {
            let (status, text) = send(&estate, case, token).await;
            let expected = if is_answered { "OK" } else { refusal };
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
        let is_valid =
            ["OK", "FAILED_PRECONDITION", "UNIMPLEMENTED", "ALREADY_EXISTS"].contains(&status.as_str());
        if !is_valid || (case.access == Access::Filtered && hidden_names(&text).is_empty()) {
            faults.push(format!("{} for the administrator: {text}", case.path));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
