//! Every list, two items at a time.

use tarn_proto::{
    AssetKind, Capability, ListAssetsRequest, ListFilesRequest, ListModelVersionsRequest,
    ListPartitionsRequest, ListSchemasRequest, names::AssetName,
};

use super::{
    bench::{Bench, sorted},
    subject::seed_file,
};

macro_rules! in_small_pages {
    ($service:expr, $method:ident, $items:ident, $request:expr) => {{
        let (mut service, mut request, mut all) = ($service, $request, Vec::new());
        request.page_size = 2;
        loop {
            let mut page = service.$method(request.clone()).await.unwrap().into_inner();
            assert!(page.$items.len() <= 2, "{page:?}");
            all.append(&mut page.$items);
            if page.next_page_token.is_empty() {
                break all.into_iter();
            }
            assert_ne!(page.next_page_token, request.page_token);
            request.page_token = page.next_page_token;
        }
    }};
}

async fn assets(bench: &Bench, kind: AssetKind) -> Vec<String> {
    let request =
        ListAssetsRequest { parent: bench.schema.to_string(), kind: kind.into(), ..Default::default() };
    let listed = in_small_pages!(bench.client.assets(), list_assets, assets, request);
    bench.own(listed.map(|asset| asset.short_name))
}

pub async fn small_pages_give_each_item_once(bench: &Bench) {
    let mut all = Vec::new();
    for kind in bench.kinds() {
        let mut made = Vec::new();
        for word in ["c", "a", "e", "b", "d"] {
            made.push(bench.add_plain(kind, word).await.name);
        }
        all.extend_from_slice(&made);
        assert_eq!(assets(bench, kind).await, sorted(made));
    }
    assert_eq!(assets(bench, AssetKind::Unspecified).await, sorted(all));

    let mut made = bench.schema.path.clone();
    if bench.schemas_can(Capability::Create) {
        for word in ["c", "a", "d", "b"] {
            made.extend(bench.create_schema(&bench.schema_named(word)).await.unwrap().path);
        }
    }
    let request = ListSchemasRequest { parent: bench.schema.catalog.to_string(), ..Default::default() };
    let listed = in_small_pages!(bench.client.schemas(), list_schemas, schemas, request);
    let paths = listed.map(|schema| schema.path.join("."));
    let own = if bench.subject.only_schema.is_some() { sorted(paths) } else { bench.own(paths) };
    assert_eq!(own, sorted(made));
}

pub async fn partitions(bench: &Bench) {
    // A schema of their own keeps them out of the other listings.
    let schema = bench.schema_named("partitioned");
    bench.create_schema(&schema).await.unwrap();
    let expected = bench.subject.seed_partitions(&schema.path[0]).await;
    let parent = schema.asset(AssetKind::Table, "orders").to_string();
    let request = ListPartitionsRequest { parent, ..Default::default() };
    let listed = in_small_pages!(bench.client.assets(), list_partitions, partitions, request);
    assert_eq!(sorted(listed.map(|partition| partition.name)), expected);
}

pub async fn files(bench: &Bench, fileset: &AssetName) {
    let location = bench.live(fileset).await.storage_location;
    for name in ["b", "c", "a"] {
        seed_file(&location, name);
    }
    let request = ListFilesRequest { parent: fileset.to_string(), ..Default::default() };
    let listed = in_small_pages!(bench.client.assets(), list_files, files, request);
    assert_eq!(
        sorted(listed.map(|file| format!("{}:{}", file.path, file.size_bytes))),
        ["a:3", "b:3", "c:3"]
    );
}

pub async fn versions(bench: &Bench, model: &AssetName) {
    for number in 1..=3 {
        if bench.can(model.kind, Capability::WriteVersions) {
            bench.attempt(Capability::WriteVersions, model).await.unwrap();
        } else {
            bench.subject.seed_version(&model.schema.path[0], &model.name, number);
        }
    }
    let request = ListModelVersionsRequest { parent: model.to_string(), ..Default::default() };
    let listed = in_small_pages!(bench.client.assets(), list_model_versions, model_versions, request);
    assert_eq!(sorted(listed.map(|it| it.version.to_string())), ["1", "2", "3"]);
}
