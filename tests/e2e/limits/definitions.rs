//! What people define and save.

use serde_json::{Value, json};

use super::{CATALOG, Capped, DEFAULT, MIB, SCHEMA, creation, each, keyed, names, text};

#[tokio::test]
async fn names_and_saved_resources() {
    let server = Capped::with_catalog(None).await;
    let metalakes = [
        (json!({"metalake_id": text(256)}), "at most 255 bytes"),
        (json!({"metalake_id": "m", "metalake": {"comment": text(2 * MIB + 1)}}), "at most 2 MiB"),
    ];
    server.refuses("MetalakeService/CreateMetalake", metalakes).await;
    let label = json!({"parent": DEFAULT, "label_id": text(256)});
    server.refuses("LabelService/CreateLabel", [(label, "at most 255 bytes")]).await;
    let nested = json!({"name": format!("{SCHEMA}{}", ".s".repeat(128))});
    server.refuses("SchemaService/GetSchema", [(nested, "1 to 128 levels")]).await;
    let token = json!({"parent": DEFAULT, "page_token": text(MIB)});
    server.refuses("CatalogService/ListCatalogs", [(token, "not one that this list gave")]).await;

    let fileset = json!({"provider": "fileset", "properties": {"location": format!("/{}", text(1024))}});
    server.refuses_to_create("Catalog", [(fileset, "at most 1024 bytes")]).await;
    let filtered = |include: Value| json!({"sources": [{"catalog": "c", "filter": {"include": include}}]});
    let ingestions = [
        (json!({"sources": each(1001, |_| json!({"catalog": "c"}))}), "1 to 1000 sources"),
        (filtered(names(1001)), "at most 1000 patterns"),
        (filtered(json!(["((a{100}){100}){100}"])), "size limit of 1048576 bytes"),
    ];
    server.refuses_to_create("Ingestion", ingestions).await;
    let webhook = json!({"url": format!("{}/{}", server.0.url, text(4096)), "secret": text(32)});
    server.refuses_to_create("Webhook", [(webhook, "at most 4096 bytes")]).await;
}

#[tokio::test]
async fn governance() {
    let server = Capped::with_catalog(None).await;
    let secrets = [
        (json!({"properties": keyed(101, &json!("v"))}), "1 to 100 keys"),
        (json!({"properties": {"k": text(2 * MIB + 1)}}), "at most 2 MiB"),
    ];
    server.refuses_to_create("Secret", secrets).await;
    let policy = |kind: &str, content: Value| json!({"type": kind, "content": content.to_string()});
    let policies = [
        (policy("POLICY_TYPE_CUSTOM", json!({"a": text(64 << 10)})), "at most 64 KiB"),
        (policy("POLICY_TYPE_NAMING_PATTERN", json!({"pattern": text(1001)})), "1 to 1000 bytes"),
    ];
    server.refuses_to_create("Policy", policies).await;
    let grant = |name: String| json!({"object": format!("{DEFAULT}/catalogs/{name}"), "privilege": "PRIVILEGE_USE_CATALOG"});
    server
        .refuses_to_create("Role", [(json!({"grants": each(10_001, grant)}), "at most 10000 grants")])
        .await;

    server.accepts("TagService/CreateTag", creation("tag", "n0", json!({}))).await;
    let attach = |tags: usize, targets: usize| json!({"parent": DEFAULT, "tags": names(tags), "targets": each(targets, |_| json!({"object": CATALOG}))});
    let attachments = [(attach(101, 1), "at most 100 tags"), (attach(1, 1001), "1 to 1000 targets")];
    server.refuses("TagService/AttachTags", attachments).await;
}

#[tokio::test]
async fn declarations_annotations_and_edges() {
    let server = Capped::with_catalog(None).await;
    let table = |name: &str, comment: String| json!({"parent": SCHEMA, "asset": {"kind": "ASSET_KIND_TABLE", "short_name": name, "comment": comment}});
    server.refuses("AnnotationService/DeclareAsset", [(table("t", text(MIB + 1)), "at most 1 MiB")]).await;
    for name in ["t", "u"] {
        server.accepts("AnnotationService/DeclareAsset", table(name, String::new())).await;
    }

    let name = format!("{SCHEMA}/tables/t/annotations");
    let links = each(101, |name| json!({"name": name, "url": format!("https://wiki.example/{name}")}));
    let annotations = [
        (json!({"annotations": {"name": name, "external_links": links}}), "at most 100 links"),
        (json!({"annotations": {"name": name, "description": text((64 << 10) + 1)}}), "at most 64 KiB"),
    ];
    server.refuses("AnnotationService/UpdateAnnotations", annotations).await;
    let columns = each(10_001, |name| json!({"from": name, "to": name}));
    let edge =
        json!({"from": format!("{SCHEMA}/tables/t"), "to": format!("{SCHEMA}/tables/u"), "columns": columns});
    server.refuses("LineageService/CreateEdge", [(edge, "at most 10000 pairs")]).await;
}

#[tokio::test]
async fn taps_and_pipelines() {
    let server = Capped::start().await;
    let pipelines = [
        (json!({"fields": each(2001, |name| json!({"name": name, "type": "int"}))}), "at most 2000 fields"),
        (json!({"fields": [{"name": "a", "type": "array<".repeat(100_000)}]}), "no type that Tarn knows"),
        (json!({"rules": each(101, |_| json!({"sql": "true"}))}), "at most 100 rules"),
        (json!({"rules": [{"instruction": text((8 << 10) + 1)}]}), "8 KiB"),
        (json!({"mode": "LANDING_MODE_UPSERT", "key_columns": names(65)}), "at most 64 columns"),
    ];
    server.refuses_to_create("Pipeline", pipelines).await;

    let parameters = |count: usize, bytes: usize| json!({"script": "x", "parameters": keyed(count, &json!({"text": text(bytes)}))});
    let schedule = json!({"paused": true, "cron": format!("{}0 * * * *", "0,".repeat(500))});
    let taps = [
        (json!({"script": text(MIB + 1)}), "at most 1024 KiB"),
        (json!({"endpoint": format!("{}/{}", server.0.url, text(8 << 10))}), "at most 8 KiB"),
        (json!({"script": "x", "description": text((16 << 10) + 1)}), "at most 16 KiB"),
        (json!({"script": "x", "packages": names(101)}), "at most 100 packages"),
        (json!({"script": "x", "depends_on": {"taps": names(257)}}), "at most 256 others"),
        (json!({"script": "x", "schedule": schedule}), "at most 1000 bytes"),
        (parameters(101, 0), "at most 100 parameters"),
        (parameters(1, (100 << 10) + 1), "at most 100 KiB"),
        (parameters(6, 100_000), "at most 512 KiB"),
    ];
    server.refuses_to_create("Tap", taps).await;
    let named = creation("tap", &text(129), json!({"script": "x"}));
    server.refuses("TapService/CreateTap", [(named, "1 to 128")]).await;
}
