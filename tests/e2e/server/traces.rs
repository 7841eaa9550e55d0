//! Traces, as a receiver that is built on OpenTelemetry's own service definition gets them.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};
use tarn_test_support::{
    TOKEN, tool,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{LIST_METALAKES, closed_port, get, post, verdict};
use crate::setup;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

struct Receiver {
    url: String,
    process: Child,
    stdout: BufReader<ChildStdout>,
}

impl Receiver {
    fn start() -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/real/scripts/otlp_receiver.py");
        let mut command = Command::new(tool("otlp"));
        let mut process = command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let mut receiver = Self { url: String::new(), process, stdout };
        receiver.stdout.read_line(&mut receiver.url).unwrap();
        receiver.url = receiver.url.trim().to_owned();
        receiver
    }

    fn spans(mut self) -> Vec<Value> {
        drop(self.process.stdin.take());
        serde_json::from_reader(&mut self.stdout).unwrap()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        _ = self.process.wait();
    }
}

#[track_caller]
fn named<'a>(spans: &'a [Value], name: &str) -> &'a Value {
    spans.iter().find(|span| span["name"] == name).unwrap_or_else(|| panic!("no {name} in {spans:#?}"))
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn requests_source_calls_and_runs_are_traced_without_secrets_and_flushed_at_the_end() {
    let (receiver, setup, unity) =
        (Receiver::start(), setup().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    unity.require_token("canary-token");
    let mut command = setup.serve(&["--otlp-endpoint", &receiver.url, "--log", "error"]);
    // Nothing is sent before the shutdown.
    command.env("OTEL_BSP_SCHEDULE_DELAY", "3600000");
    let mut tarn = setup.launch(command).await;
    let source = format!("{{host: '{}', token: canary-token, max_retries: 0}}", unity.url());
    tarn.ingest(&format!("name: lake\nruns: [{{unitycatalog: {source}}}]"), 0).await;

    unity.intercept(|_| Some(Fault::Raw { status: 503, body: "canary-message".into() }));
    let get_schema = post(&tarn, "SchemaService/GetSchema")
        .bearer_auth(TOKEN)
        .header("traceparent", format!("00-{TRACE}-{PARENT}-01"))
        .json(&json!({"name": "metalakes/default/catalogs/shop/schemas/sales"}));
    assert_eq!(verdict(get_schema).await, "503 SOURCE_UNAVAILABLE");
    let unsampled = post(&tarn, LIST_METALAKES).header("traceparent", format!("00-{TRACE}-{PARENT}-00"));
    assert_eq!(verdict(unsampled.bearer_auth(TOKEN)).await, "200");
    let by_path = get(&tarn, "/api/2.1/unity-catalog/catalogs/canary_path?page_token=canary-query");
    assert_eq!(verdict(by_path.bearer_auth(TOKEN).header("traceparent", "nonsense")).await, "404");
    verdict(get(&tarn, "/readyz")).await;
    assert_eq!(tarn.stop().await, Some(0));
    let spans = receiver.spans();

    let call = named(&spans, "tarn.v1.SchemaService/GetSchema");
    assert_eq!([&call["trace"], &call["parent"], &call["kind"]], [TRACE, PARENT, "SPAN_KIND_SERVER"]);
    assert_eq!([&call["status"], &call["attributes"]["code"]], ["SOURCE_UNAVAILABLE", "UNAVAILABLE"]);
    assert_eq!(call["resource"]["service.name"], "tarn");
    let asked = spans.iter().find(|span| span["parent"] == call["id"]).unwrap();
    assert_eq!([&asked["name"], &asked["kind"]], ["unitycatalog get_schema", "SPAN_KIND_CLIENT"]);
    assert_eq!(asked["attributes"]["outcome"], "unavailable");
    assert_eq!(asked["failed"], true);

    let run = named(&spans, "run");
    assert_eq!(run["attributes"]["item"], "lake");
    assert_eq!(run["attributes"]["state"], "succeeded");
    assert_eq!(named(&spans, "unitycatalog list_assets")["parent"], run["id"]);

    let rest = spans.iter().find(|span| span["attributes"]["face"] == "unity").unwrap();
    assert_eq!(rest["attributes"]["http.response.status_code"], 404);
    assert_eq!((&rest["parent"], &rest["failed"]), (&json!(""), &json!(false)));

    let all = json!(spans).to_string();
    for absent in ["canary", TOKEN, "ListMetalakes", "readyz"] {
        assert!(!all.contains(absent), "{absent} is in {all}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn the_standard_variables_turn_traces_on_and_off() {
    let (receiver, setup) = (Receiver::start(), setup().await);
    for (service, variable, value) in [
        ("on", "OTEL_EXPORTER_OTLP_HEADERS", "x-team=data"),
        ("disabled", "OTEL_SDK_DISABLED", "true"),
        ("no-exporter", "OTEL_TRACES_EXPORTER", "none"),
        ("unsampled", "OTEL_TRACES_SAMPLER", "always_off"),
        ("other-protocol", "OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf"),
    ] {
        let mut command = setup.serve(&[]);
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver.url).env("OTEL_SERVICE_NAME", service);
        command.env(variable, value);
        let mut tarn = setup.launch(command).await;
        assert_eq!(verdict(post(&tarn, LIST_METALAKES).bearer_auth(TOKEN)).await, "200");
        assert_eq!(tarn.stop().await, Some(0));
        assert_eq!(tarn.log().contains("no traces are sent"), service == "other-protocol");
    }
    let spans = receiver.spans();
    assert_eq!(spans.len(), 1, "{spans:#?}");
    assert_eq!([&spans[0]["resource"]["service.name"], &spans[0]["headers"]["x-team"]], ["on", "data"]);
}

#[tokio::test]
async fn a_collector_that_is_down_costs_only_a_warning() {
    let ((_held, address), setup) = (closed_port(), setup().await);
    let mut command = setup.serve(&["--otlp-endpoint", &format!("http://{address}")]);
    command.env("OTEL_EXPORTER_OTLP_TIMEOUT", "200");
    let mut tarn = setup.launch(command).await;
    let call = post(&tarn, LIST_METALAKES).header("traceparent", format!("00-{TRACE}-{PARENT}-01"));
    assert_eq!(verdict(call.bearer_auth(TOKEN)).await, "200");
    assert_eq!(tarn.stop().await, Some(0));
    let log = tarn.log();
    assert!(log.contains("cannot send traces"), "{log}");
    assert!(log.lines().any(|line| line.contains(TRACE) && line.contains("ListMetalakes")), "{log}");
}
