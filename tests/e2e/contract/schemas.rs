//! The connection, schemas, and what is said of things that do not exist.

use futures::TryStreamExt;
use prost_types::FieldMask;
use tarn_client::{Code, Result};
use tarn_proto::{
    AssetKind, Capability, DeleteSchemaRequest, GetCatalogRequest, GetSchemaRequest, Schema,
    TestCatalogRequest, UpdateSchemaRequest, View,
    names::{CatalogName, SchemaName},
};

use super::{
    bench::{Bench, all_capabilities, fails},
    samples::PROPERTY_VALUE,
};

async fn get(bench: &Bench, name: &SchemaName) -> Result<Schema> {
    let request = GetSchemaRequest { name: name.to_string(), view: View::Live.into() };
    Ok(bench.client.schemas().get_schema(request).await?.into_inner())
}

async fn list(bench: &Bench, catalog: &CatalogName) -> Result<Vec<Schema>> {
    bench.client.list_schemas(&catalog.to_string(), View::Live).try_collect().await
}

async fn is_listed(bench: &Bench, name: &SchemaName) -> bool {
    list(bench, &name.catalog).await.unwrap().iter().any(|schema| schema.path == name.path)
}

/// No value removes the key.
async fn set(bench: &Bench, name: &SchemaName, key: &str, value: Option<&str>) -> Result<()> {
    let properties = value.map(|value| (key.to_owned(), value.to_owned())).into_iter().collect();
    let request = UpdateSchemaRequest {
        schema: Some(Schema { name: name.to_string(), properties, ..Schema::default() }),
        update_mask: Some(FieldMask { paths: vec![format!("properties.{key}")] }),
    };
    bench.client.schemas().update_schema(request).await?;
    Ok(())
}

async fn delete(bench: &Bench, name: &SchemaName, cascade: bool) -> Result<()> {
    bench.client.schemas().delete_schema(DeleteSchemaRequest { name: name.to_string(), cascade }).await?;
    Ok(())
}

pub async fn the_connection_test_passes(bench: &Bench) {
    let name = bench.schema.catalog.to_string();
    let request = TestCatalogRequest { name: name.clone(), catalog: None };
    let status = bench.client.catalogs().test_catalog(request).await.unwrap().into_inner();
    assert!(status.ok, "{status:?}");
    let catalog = bench.client.catalogs().get_catalog(GetCatalogRequest { name }).await.unwrap().into_inner();
    assert_eq!(catalog.r#type(), bench.provider.catalog_type());
    assert_eq!(catalog.status.map(|status| status.ok), Some(true));
}

pub async fn schemas_do_what_is_declared_and_no_more(bench: &Bench) {
    let home = &bench.schema;
    for kind in bench.kinds() {
        bench.add_plain(kind, "kept").await;
    }
    let got = get(bench, home).await.unwrap();
    assert_eq!((got.name, got.full_name, got.path), (home.to_string(), home.full_name(), home.path.clone()));
    assert!(is_listed(bench, home).await);

    if bench.schemas_can(Capability::Create) {
        fails(bench.create_schema(home).await, Code::AlreadyExists, "a second create");
        nesting(bench).await;
    } else {
        fails(bench.create_schema(&bench.schema_named("new")).await, Code::Unimplemented, "create");
    }
    properties(bench).await;
    if bench.schemas_can(Capability::Drop) {
        dropping(bench).await;
    } else {
        for cascade in [false, true] {
            fails(delete(bench, home, cascade).await, Code::Unimplemented, "drop");
        }
    }
}

async fn nesting(bench: &Bench) {
    let outer = bench.schema_named("outer");
    let inner = outer.catalog.schema(vec![outer.path[0].clone(), "inner".into()]);
    bench.create_schema(&outer).await.unwrap();
    if bench.provider.nested_schemas {
        assert_eq!(bench.create_schema(&inner).await.unwrap().path, inner.path);
        assert!(is_listed(bench, &inner).await);
    } else {
        fails(bench.create_schema(&inner).await, Code::InvalidArgument, "two levels");
    }
}

async fn properties(bench: &Bench) {
    let (home, key) = (&bench.schema, bench.subject.property_key);
    let result = set(bench, home, key, Some(PROPERTY_VALUE)).await;
    if !bench.schemas_can(Capability::SetProperties) {
        return fails(result, Code::Unimplemented, "set a property");
    }
    result.unwrap();
    set(bench, home, "other", Some("stays")).await.unwrap();
    let mut expected = get(bench, home).await.unwrap().properties;
    assert_eq!(expected.remove(key).as_deref(), Some(PROPERTY_VALUE));
    assert_eq!(expected["other"], "stays");
    set(bench, home, key, None).await.unwrap();
    assert_eq!(get(bench, home).await.unwrap().properties, expected);
}

async fn dropping(bench: &Bench) {
    let home = &bench.schema;
    let error = delete(bench, home, false).await.unwrap_err();
    assert_eq!((error.code, error.reason.as_str()), (Code::FailedPrecondition, "NOT_EMPTY"), "{error}");
    let kept = bench.list(home, AssetKind::Unspecified, View::Live).await.unwrap();
    assert_eq!(kept.len(), bench.kinds().len(), "{kept:?}");

    delete(bench, home, true).await.unwrap();
    fails(get(bench, home).await, Code::NotFound, "after a cascade");
    assert!(!is_listed(bench, home).await);

    // A schema of the same name inherits nothing, and needs no cascade.
    bench.create_schema(home).await.unwrap();
    let inherited = bench.list(home, AssetKind::Unspecified, View::Live).await.unwrap();
    assert!(inherited.is_empty(), "{inherited:?}");
    delete(bench, home, false).await.unwrap();
    fails(get(bench, home).await, Code::NotFound, "after a drop");
}

pub async fn what_is_missing_is_not_found(bench: &Bench) {
    fails(list(bench, &CatalogName::new("default", "nowhere")).await, Code::NotFound, "a catalog");

    let gone = bench.schema_named("gone");
    fails(get(bench, &gone).await, Code::NotFound, "get a schema");
    fails(set(bench, &gone, "team", Some("x")).await, Code::NotFound, "update a schema");
    if bench.schemas_can(Capability::Drop) {
        for cascade in [false, true] {
            fails(delete(bench, &gone, cascade).await, Code::NotFound, ("drop a schema", cascade));
        }
    }
    fails(bench.list(&gone, AssetKind::Unspecified, View::Live).await, Code::NotFound, "list every kind");

    for kind in bench.kinds() {
        fails(bench.list(&gone, kind, View::Live).await, Code::NotFound, kind);
        let absent = bench.asset_named(kind, "absent");
        for name in [gone.asset(kind, absent.name.clone()), absent] {
            fails(bench.get(&name, View::Live).await, Code::NotFound, &name);
            for capability in all_capabilities().filter(|it| bench.can(kind, *it)) {
                if capability != Capability::Create || name.schema == gone {
                    fails(bench.attempt(capability, &name).await, Code::NotFound, (capability, &name));
                }
            }
        }
    }
}
