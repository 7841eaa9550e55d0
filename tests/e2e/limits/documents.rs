//! Files: configuration, flows, archives, OpenAPI documents and OpenLineage events.

use std::io::{Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tarn_test_support::TOKEN;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Capped, DEFAULT, MIB, creation, each, text};

#[tokio::test]
async fn flows_and_configuration() {
    let server = Capped::start().await;
    let parent = format!("{DEFAULT}/catalogs/General/schemas/default");
    let flow = |yaml: String| json!({"parent": parent, "flow_id": "f", "flow": {"yaml": yaml}});
    let node = |id: String| json!({"id": id, "sql": "SELECT 1"});
    let copies =
        format!("nodes:\n- {{id: a, sql: &s {}}}\n{}", text(100_000), "- {id: b, sql: *s}\n".repeat(30));
    let flows = [
        (flow("#".repeat(MIB + 1)), "limit of 1 MiB"),
        (flow(json!({"nodes": each(201, node)}).to_string()), "1 to 200 `nodes`"),
        (flow(json!({"nodes": [node(text(65))]}).to_string()), "1 to 64 bytes"),
        (flow(copies), "too large or too complex"),
        (flow(format!("nodes: {}", "[".repeat(100_000))), "recursion limit"),
    ];
    server.refuses("FlowService/CreateFlow", flows).await;
    server.0.ingest_with(&"#".repeat(MIB + 1), &[]).await.exits(2).saying("limit of 1 MiB");
}

/// A request to restore files of spaces, given their paths and sizes.
fn restoring(files: impl IntoIterator<Item = (String, usize)>) -> Value {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, size) in files {
        let method =
            if size == 0 { zip::CompressionMethod::Stored } else { zip::CompressionMethod::Deflated };
        writer.start_file(path, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(&vec![b' '; size]).unwrap();
    }
    json!({"parent": DEFAULT, "archive": BASE64_STANDARD.encode(writer.finish().unwrap().into_inner())})
}

#[tokio::test]
async fn archives() {
    let archives = [
        (
            json!({"parent": DEFAULT, "archive": BASE64_STANDARD.encode(vec![0_u8; 8 * MIB + 1])}),
            "at most 8 MiB",
        ),
        (restoring((0..5001).map(|number| (format!("n{number}"), 0))), "at most 5000 files"),
        (restoring([("manifest.json".to_owned(), 8 * MIB + 1)]), "8 MiB in its manifest"),
        (
            restoring([("a".to_owned(), 16 * MIB), ("b".to_owned(), 16 * MIB + 1)]),
            "32 MiB when it is unpacked",
        ),
    ];
    Capped::start().await.refuses("ArchiveService/RestoreLabel", archives).await;
}

#[tokio::test]
async fn openapi_documents() {
    let server = Capped::start().await;
    server
        .accepts("OnboardingService/CreateOnboarding", creation("onboarding", "a", json!({"label": "l"})))
        .await;
    let name = format!("{DEFAULT}/onboardings/a");
    let document = |text: String| json!({"name": name, "openapi_document": text});

    let mut doubling = "a0: &a0 [x, x]\n".to_owned();
    let mut many = json!({"openapi": "3.0.0", "servers": [{"url": server.0.url}]});
    for level in 0..40 {
        doubling.push_str(&format!("a{0}: &a{0} [*a{level}, *a{level}]\n", level + 1));
    }
    let listing = json!({"200": {"content": {"application/json": {"schema": {"type": "array"}}}}});
    for number in 0..1001 {
        many["paths"][format!("/n{number}")] = json!({"get": {"responses": listing}});
    }
    let documents = [
        (document(" ".repeat(12 * MIB) + "{}"), "limit of 12 MiB"),
        (document(r#"{"a":"#.repeat(129)), "recursion limit"),
        (document(format!("a: {}{}", "[".repeat(65), "]".repeat(65))), "too large or too complex"),
        (document(doubling), "too large or too complex"),
        (document(many.to_string()), "more datasets than fit"),
    ];
    server.refuses("OnboardingService/DiscoverDatasets", documents).await;
    let message = json!({"name": name, "text": text((8 << 10) + 1)});
    server.refuses("OnboardingService/ChatOnboarding", [(message, "at most 8 KiB")]).await;
}

#[tokio::test]
async fn openlineage_events() {
    let Capped(tarn) = Capped::start().await;
    let dataset = |name: String| json!({"namespace": "n", "name": name});
    for (inputs, cause) in [
        (each(1001, dataset), "at most 1000 datasets"),
        (json!([dataset(text(1025))]), "longer than 1024 bytes"),
    ] {
        let event =
            json!({"eventType": "COMPLETE", "job": {"namespace": "n", "name": "j"}, "inputs": inputs});
        let request = tarn.http.post(format!("{}/api/v1/lineage", tarn.url)).bearer_auth(TOKEN).json(&event);
        let reply = request.send().await.unwrap();
        let (status, body) = (reply.status().as_u16(), reply.text().await.unwrap());
        assert!(status == 400 && body.contains(cause), "{status}: {body}");
    }
}
