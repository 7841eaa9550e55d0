//! What a server does with more than it can hold.

use futures::StreamExt;
use reqwest::Response;
use serde_json::{Value, json};
use tarn_proto::ListMetalakesRequest;
use tarn_test_support::{
    TOKEN, Tarn,
    unity::{FakeUnity, Fault, Flavor},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tonic::{Code, transport::Endpoint};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{LIST_METALAKES, get, header, metric, post, verdict};
use crate::{eventually, setup};

const MIB: usize = 1 << 20;

async fn start_taking(calls: &str) -> Tarn {
    setup().await.start(&["--max-calls", calls]).await
}

async fn connect(tarn: &Tarn) -> TcpStream {
    TcpStream::connect(tarn.url.trim_start_matches("http://")).await.unwrap()
}

/// A call that stays in flight, since the last byte of its body has not been sent.
async fn unfinished_call(tarn: &Tarn, sent: usize) -> TcpStream {
    let mut socket = connect(tarn).await;
    let head = format!(
        "POST /tarn.v1.{LIST_METALAKES} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n\
         content-length: {}\r\n\r\n",
        sent + 1
    );
    socket.write_all((head + &" ".repeat(sent)).as_bytes()).await.unwrap();
    socket
}

async fn in_flight(tarn: &Tarn, limit: &str) -> usize {
    metric(tarn, &format!(r#"tarn_in_flight{{limit="{limit}"}}"#)).await as usize
}

async fn shed(tarn: &Tarn, limit: &str) -> usize {
    metric(tarn, &format!(r#"tarn_shed_total{{limit="{limit}"}}"#)).await as usize
}

async fn list(tarn: &Tarn, body_size: usize) -> String {
    verdict(post(tarn, LIST_METALAKES).bearer_auth(TOKEN).body(" ".repeat(body_size))).await
}

async fn turned_away(response: Response, status: u16) -> Value {
    assert_eq!((response.status().as_u16(), header(&response, "retry-after")), (status, "1"));
    response.json().await.unwrap()
}

#[tokio::test]
async fn a_full_server_refuses_in_the_shape_of_each_face_and_still_answers_probes() {
    let tarn = start_taking("1").await;
    let held = unfinished_call(&tarn, 0).await;
    eventually("the call is in flight", async || in_flight(&tarn, "calls").await == 1).await;

    let json_reason = "/error/details/0/reason";
    for (request, status, pointer, expected) in [
        (post(&tarn, LIST_METALAKES), 429, json_reason, "SERVER_BUSY"),
        (tarn.http.post(format!("{}/mcp", tarn.url)), 429, json_reason, "SERVER_BUSY"),
        (get(&tarn, "/api/v1/taps"), 429, "/reason", "SERVER_BUSY"),
        (get(&tarn, "/api/2.1/unity-catalog/catalogs"), 429, "/error_code", "RESOURCE_EXHAUSTED"),
        (get(&tarn, "/iceberg/v1/config"), 429, "/error/type", "TooManyRequestsException"),
        (get(&tarn, "/api/metalakes"), 503, "/type", "RuntimeException"),
    ] {
        let body = turned_away(request.bearer_auth(TOKEN).send().await.unwrap(), status).await;
        assert_eq!(body.pointer(pointer), Some(&json!(expected)), "{body}");
    }
    let status = tarn.client().metalakes().list_metalakes(ListMetalakesRequest::default()).await.unwrap_err();
    assert_eq!(status.code(), Code::ResourceExhausted);
    assert_eq!(status.metadata().get("retry-after").unwrap().to_str().unwrap(), "1");
    assert_eq!(list(&tarn, 4 * MIB).await, "429 SERVER_BUSY");
    assert_eq!(shed(&tarn, "calls").await, 8);

    for path in ["/healthz", "/readyz"] {
        assert_eq!(verdict(get(&tarn, path)).await, "200", "{path}");
    }
    let channel = Endpoint::from_shared(tarn.url.clone()).unwrap().connect().await.unwrap();
    let health = HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(health.into_inner().status(), ServingStatus::Serving);

    drop(held);
    eventually("calls are served again", async || list(&tarn, 0).await == "200").await;
}

#[tokio::test]
async fn streams_have_a_limit_of_their_own() {
    let tarn = start_taking("1").await;
    let client = tarn.client();
    let mut open = client.watch_changes(None);
    open.next().await.unwrap().unwrap();

    assert_eq!(client.watch_changes(None).next().await.unwrap().unwrap_err().reason, "SERVER_BUSY");
    assert_eq!(list(&tarn, 0).await, "200");
    assert_eq!(shed(&tarn, "streams").await, 1);

    drop(open);
    eventually("the stream's place is free", async || in_flight(&tarn, "streams").await == 0).await;
    client.watch_changes(None).next().await.unwrap().unwrap();
}

#[tokio::test]
async fn large_bodies_are_refused_once_others_fill_the_memory_and_small_ones_are_not() {
    let tarn = start_taking("8").await;
    let held = [unfinished_call(&tarn, 15 * MIB).await, unfinished_call(&tarn, 15 * MIB).await];
    eventually("the bodies have arrived", async || in_flight(&tarn, "bytes").await > 29 * MIB).await;

    assert_eq!(list(&tarn, 4 * MIB).await, "429 SERVER_BUSY");
    assert_eq!(list(&tarn, 1000).await, "200");
    assert_eq!(shed(&tarn, "bytes").await, 1);

    drop(held);
    eventually("the memory is free", async || in_flight(&tarn, "bytes").await == 0).await;
    assert_eq!(list(&tarn, 4 * MIB).await, "200");
}

#[tokio::test]
async fn a_stalled_source_holds_a_quarter_of_the_capacity_and_no_more() {
    let tarn = start_taking("8").await;
    let (stalled, well) =
        (FakeUnity::start(Flavor::OpenSource).await, FakeUnity::start(Flavor::OpenSource).await);
    for (name, unity) in [("stalled", &stalled), ("well", &well)] {
        unity.table(&format!("{name}.s.t"), &[("id", "int")]);
        let settings = format!("-p host={} -p timeout_seconds=120", unity.url());
        tarn.json(&format!("catalog create {name} --provider unitycatalog {settings}")).await;
    }
    stalled.intercept(|_| Some(Fault::Stall));
    stalled.clear_requests();
    let list_schemas = |catalog: &str| {
        let parent = format!("metalakes/default/catalogs/{catalog}");
        post(&tarn, "SchemaService/ListSchemas").bearer_auth(TOKEN).json(&json!({"parent": parent})).send()
    };
    let waiting = [tokio::spawn(list_schemas("stalled")), tokio::spawn(list_schemas("stalled"))];
    eventually("two calls wait on the source", async || stalled.requests().len() == 2).await;

    for _ in 0..10 {
        let body = turned_away(list_schemas("stalled").await.unwrap(), 429).await;
        assert_eq!(body["error"]["details"][0]["reason"], "SOURCE_THROTTLED");
    }
    assert_eq!(list_schemas("well").await.unwrap().status(), 200);
    assert_eq!((shed(&tarn, "source").await, stalled.requests().len()), (10, 2));

    stalled.heal();
    waiting.iter().for_each(tokio::task::JoinHandle::abort);
    eventually("the places are free", async || list_schemas("stalled").await.unwrap().status() == 200).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn connections_stop_short_of_the_limit_on_descriptors() {
    let setup = setup().await;
    let serve = setup.serve(&[]);
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", r#"ulimit -n 128 && exec "$0" serve"#]).arg(serve.get_program()).env_clear();
    limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let tarn = setup.launch(limited).await;

    let mut idle = Vec::new();
    while idle.len() < 80 {
        idle.push(connect(&tarn).await);
    }
    let crowded = get(&tarn, "/readyz").send().await.unwrap();
    assert_eq!((crowded.status().as_u16(), header(&crowded, "connection")), (200, "close"));

    while idle.len() < 100 {
        idle.push(connect(&tarn).await);
    }
    let closings = idle.iter_mut().map(|socket| Box::pin(socket.read_u8()));
    assert!(futures::future::select_all(closings).await.0.is_err());

    drop(idle);
    eventually("connections are taken again", async || get(&tarn, "/readyz").send().await.is_ok()).await;
    assert!(shed(&tarn, "connections").await > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_outlasts_thousands_of_shed_calls() {
    let tarn = start_taking("1").await;
    let _held = unfinished_call(&tarn, 0).await;
    eventually("the call is in flight", async || in_flight(&tarn, "calls").await == 1).await;
    let client = tarn.client();
    let call = async |_| {
        let request = ListMetalakesRequest { page_size: 1, ..ListMetalakesRequest::default() };
        let status = client.metalakes().list_metalakes(request).await.unwrap_err();
        assert!(status.message().contains("try again in a moment"), "{status:?}");
    };
    futures::stream::iter(0..10_000).for_each_concurrent(64, call).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_outlasts_thousands_of_calls_that_are_answered_unread() {
    let tarn = crate::start().await;
    let channel = Endpoint::from_shared(tarn.url.clone()).unwrap().connect().await.unwrap();
    for (token, code) in [("wrong", Code::Unauthenticated), (TOKEN, Code::Unimplemented)] {
        let call = async |_| {
            let mut request =
                tonic::Request::new(ListMetalakesRequest { page_size: 1, ..Default::default() });
            request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
            let mut client = tonic::client::Grpc::new(channel.clone());
            client.ready().await.unwrap();
            let path = "/tarn.v1.MetalakeService/NoSuchMethod".parse().unwrap();
            let reply = client.unary::<_, (), _>(request, path, tonic_prost::ProstCodec::default()).await;
            assert_eq!(reply.as_ref().unwrap_err().code(), code, "{reply:?}");
        };
        futures::stream::iter(0..10_000).for_each_concurrent(64, call).await;
    }
}

#[tokio::test]
async fn headers_past_the_limit_are_refused() {
    let tarn = crate::start().await;
    for (size, status) in [(60 << 10, "200"), (256 << 10, "431")] {
        let head =
            format!("GET /healthz HTTP/1.1\r\nhost: localhost\r\ncookie: {}\r\n\r\n", "a".repeat(size));
        let (mut socket, mut start) = (connect(&tarn).await, [0_u8; 12]);
        // The server may hang up before all is sent.
        _ = socket.write_all(head.as_bytes()).await;
        socket.read_exact(&mut start).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&start), format!("HTTP/1.1 {status}"));
    }
}
