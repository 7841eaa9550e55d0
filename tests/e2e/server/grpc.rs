//! gRPC's companions on the one port: gRPC-Web, health and reflection.

use std::process::Command;

use prost::Message;
use tarn_grpc::DESCRIPTOR_POOL;
use tarn_proto::{CreateMetalakeRequest, GetMetalakeRequest, Metalake};
use tarn_test_support::{Output, TOKEN, Tarn, tool};
use tonic::{Code, transport::Endpoint};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{header, post};
use crate::start;

async fn get_over_grpc_web(tarn: &Tarn, name: &str) -> reqwest::Response {
    let message = GetMetalakeRequest { name: name.into() }.encode_to_vec();
    let mut frame = vec![0_u8];
    frame.extend((message.len() as u32).to_be_bytes());
    frame.extend(message);
    let request = post(tarn, "MetalakeService/GetMetalake").bearer_auth(TOKEN).body(frame);
    request.header("content-type", "application/grpc-web+proto").send().await.unwrap()
}

#[tokio::test]
async fn grpc_web_works_over_http_1() {
    let tarn = start().await;
    let response = get_over_grpc_web(&tarn, "metalakes/default").await;
    assert_eq!(header(&response, "content-type"), "application/grpc-web+proto");
    let body = response.bytes().await.unwrap().to_vec();
    let length = u32::from_be_bytes([body[1], body[2], body[3], body[4]]);
    let (message, trailers) = body[5..].split_at(length as usize);
    assert_eq!(Metalake::decode(message).unwrap().name, "metalakes/default");
    assert_eq!(trailers[0], 0x80);
    assert!(String::from_utf8_lossy(trailers).replace(' ', "").contains("grpc-status:0"));

    assert_eq!(header(&get_over_grpc_web(&tarn, "metalakes/none").await, "grpc-status"), "5");
}

#[tokio::test]
async fn grpc_health_knows_every_service_and_needs_no_token() {
    let tarn = start().await;
    let channel = Endpoint::from_shared(tarn.url.clone()).unwrap().connect().await.unwrap();
    let mut health = HealthClient::new(channel);
    let mut services: Vec<String> = DESCRIPTOR_POOL.services().map(|it| it.full_name().to_owned()).collect();
    // The empty name stands for the whole server.
    services.push(String::new());
    for service in services {
        let reply = health.check(HealthCheckRequest { service: service.clone() }).await.unwrap();
        assert_eq!(reply.into_inner().status(), ServingStatus::Serving, "{service}");
    }
    let unknown = health.check(HealthCheckRequest { service: "tarn.v1.NoService".into() }).await;
    assert_eq!(unknown.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn a_watcher_of_health_is_told_of_the_shutdown() {
    let mut tarn = start().await;
    let channel = Endpoint::from_shared(tarn.url.clone()).unwrap().connect().await.unwrap();
    let mut watch =
        HealthClient::new(channel).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    tarn.signal("TERM");
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_eq!(watch.message().await.unwrap(), None);
    assert_eq!(tarn.stop().await, Some(0));
}

#[tokio::test]
async fn a_grpc_request_over_16_mib_is_refused() {
    let tarn = start().await;
    let request = CreateMetalakeRequest { metalake_id: "x".repeat(16 << 20), metalake: None };
    let status = tarn.client().metalakes().create_metalake(request).await.unwrap_err();
    assert!(matches!(status.code(), Code::OutOfRange | Code::ResourceExhausted), "{status:?}");
    assert_eq!(tarn.json("metalake get default").await["in_use"], true);
}

#[tokio::test]
async fn both_versions_of_reflection_answer_only_with_a_token() {
    // A frame whose message sets `list_services`, which is field 7.
    const LIST_SERVICES: &[u8] = &[0, 0, 0, 0, 2, (7 << 3) | 2, 0];
    let tarn = start().await;
    for version in ["v1", "v1alpha"] {
        let url = format!("{}/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo", tarn.url);
        let request =
            || tarn.http.post(&url).header("content-type", "application/grpc-web+proto").body(LIST_SERVICES);
        assert_eq!(header(&request().send().await.unwrap(), "grpc-status"), "16");
        let listed = request().bearer_auth(TOKEN).send().await.unwrap().text().await.unwrap();
        assert!(listed.contains("tarn.v1.CatalogService"), "{version}: {listed}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn grpcurl_lists_describes_and_calls_through_reflection() {
    let (program, tarn) = (tool("grpcurl"), start().await);
    let grpcurl = |flags: &[&str], words: &[&str]| {
        let mut command = Command::new(&program);
        command.env_clear().arg("-plaintext").args(flags);
        command.arg(tarn.url.trim_start_matches("http://")).args(words);
        Output::of(command)
    };
    let token = format!("authorization: Bearer {TOKEN}");

    let listed = grpcurl(&["-H", &token], &["list"]).await.exits(0).stdout;
    for service in DESCRIPTOR_POOL.services() {
        assert!(listed.lines().any(|line| line == service.full_name()), "{listed}");
    }
    let described = grpcurl(&["-H", &token], &["describe", "tarn.v1.CatalogService"]).await.exits(0).stdout;
    assert!(described.contains("rpc RenameCatalog") && described.contains("// "), "{described}");

    let method = ["tarn.v1.MetalakeService/GetMetalake"];
    let found = grpcurl(&["-H", &token, "-d", r#"{"name": "metalakes/default"}"#], &method).await;
    assert_eq!(found.exits(0).json()["name"], "metalakes/default");
    // grpcurl can print an error's details only if reflection serves their types too.
    let missing = grpcurl(&["-H", &token, "-d", r#"{"name": "metalakes/none"}"#], &method).await;
    missing.saying("Code: NotFound").saying(r#""reason": "NOT_FOUND""#);

    grpcurl(&[], &["list"]).await.exits(1).saying("Unauthenticated");
}
