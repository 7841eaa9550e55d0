//! Each capability on each kind: it works and shows in a later get, or it is refused.

use tarn_client::{Code, Result};
use tarn_proto::{
    AlterModelVersionRequest, Alteration, Asset, AssetKind, Capability, Column, DeleteModelVersionRequest,
    Detail, GetModelVersionRequest, ModelVersion, ModelVersionChange, TypeKind, View, names::AssetName,
};

use super::{
    bench::{Bench, all_capabilities, fails},
    paging,
    samples::{self, COMMENT, PROPERTY_VALUE},
};

/// Such as `id Integer, n Long not null`. Sources spell types differently, so these are Tarn's.
fn shape(asset: &Asset) -> String {
    let describe = |column: &Column| {
        let kind = column.r#type.as_ref().map_or(TypeKind::Unspecified, |it| it.kind());
        assert!(!column.data_type.is_empty(), "the source's spelling is lost: {column:?}");
        format!("{} {kind:?}{}", column.name, if column.nullable { "" } else { " not null" })
    };
    asset.columns.iter().map(describe).collect::<Vec<_>>().join(", ")
}

pub async fn every_declared_capability_works(bench: &Bench) {
    for kind in bench.kinds() {
        // Getting and listing need no declaration.
        let name = bench.add_plain(kind, "read").await;
        let got = bench.live(&name).await;
        assert_eq!(got.kind(), kind);
        assert_eq!((got.name, got.full_name), (name.to_string(), name.full_name()));
        assert_eq!(bench.list(&bench.schema, kind, View::Live).await.unwrap(), [name.name]);

        for capability in all_capabilities().filter(|it| bench.can(kind, *it)) {
            let name = bench.add_plain(kind, &capability.as_str_name().to_lowercase()).await;
            match capability {
                Capability::Create => create(bench, &name).await,
                Capability::ListPartitions => paging::partitions(bench).await,
                Capability::ListFiles => paging::files(bench, &name).await,
                Capability::ReadVersions => read_versions(bench, &name).await,
                Capability::WriteVersions => write_versions(bench, &name).await,
                _ => change(bench, capability, &name).await,
            }
        }
    }
}

async fn create(bench: &Bench, name: &AssetName) {
    fails(bench.attempt(Capability::Create, name).await, Code::AlreadyExists, name);
    let got = bench.live(name).await;
    match &got.detail {
        Some(Detail::Table(table)) if name.kind == AssetKind::View => {
            assert_eq!(table.view.as_ref().unwrap().sql, "SELECT 1 AS id");
            assert_eq!(shape(&got), "id Integer");
        }
        Some(Detail::Table(_)) => assert_eq!(shape(&got), "id Integer, n Integer"),
        Some(Detail::Function(function)) => assert_eq!(function.definition, "com.example.Shout"),
        Some(Detail::Topic(topic)) => assert_eq!((topic.partition_count, topic.replication_factor), (1, 1)),
        Some(Detail::Volume(volume)) => assert_eq!(volume.volume_type, "EXTERNAL"),
        Some(Detail::Fileset(fileset)) => assert!(!fileset.external && !got.storage_location.is_empty()),
        Some(Detail::Model(model)) => assert!(model.versions.is_empty()),
        other => panic!("{name} has the details {other:?}"),
    }
}

async fn change(bench: &Bench, capability: Capability, name: &AssetName) {
    let before = bench.live(name).await;
    bench.attempt(capability, name).await.unwrap_or_else(|error| panic!("{capability:?} on {name}: {error}"));
    if matches!(capability, Capability::Drop | Capability::Rename) {
        fails(bench.get(name, View::Live).await, Code::NotFound, name);
        assert!(!bench.list(&bench.schema, name.kind, View::Live).await.unwrap().contains(&name.name));
        if capability == Capability::Rename {
            let after = bench.live(&samples::renamed(name)).await;
            assert_eq!((after.native_id, after.columns), (before.native_id, before.columns));
        }
        return;
    }
    let (mut after, key) = (bench.live(name).await, bench.subject.property_key);
    match capability {
        Capability::SetComment => assert_eq!(after.comment, COMMENT),
        Capability::SetProperties => {
            assert_eq!(after.properties.remove(key).as_deref(), Some(PROPERTY_VALUE));
            bench.alter(name, Alteration::RemoveProperty(key.into())).await.unwrap();
            assert_eq!(bench.live(name).await.properties.get(key), None);
        }
        Capability::AddColumn => assert_eq!(shape(&after), "id Integer, n Integer, extra Long"),
        Capability::DropColumn => assert_eq!(shape(&after), "id Integer"),
        Capability::RenameColumn => assert_eq!(shape(&after), "id Integer, m Integer"),
        Capability::SetColumnType => assert_eq!(shape(&after), "id Integer, n Long"),
        Capability::SetColumnNullable => assert_eq!(shape(&after), "id Integer, n Integer not null"),
        Capability::SetColumnComment => {
            assert_eq!(shape(&after), "id Integer, n Integer");
            assert_eq!([after.columns[0].comment.as_str(), after.columns[1].comment.as_str()], ["", COMMENT]);
        }
        Capability::SetPartitionCount => {
            assert!(matches!(&after.detail, Some(Detail::Topic(it)) if it.partition_count == 3), "{after:?}");
        }
        _ => panic!("the suite does not know what {capability:?} does"),
    }
}

async fn version(bench: &Bench, model: &AssetName, version: &str) -> Result<ModelVersion> {
    let request = GetModelVersionRequest { name: model.model_version(version) };
    Ok(bench.client.assets().get_model_version(request).await?.into_inner())
}

async fn alter_version(bench: &Bench, model: &AssetName) -> Result<()> {
    let change = Some(ModelVersionChange {
        uri: Some("runs:/second".into()),
        add_aliases: vec!["champion".into()],
        ..ModelVersionChange::default()
    });
    let request = AlterModelVersionRequest { name: model.model_version("1"), change };
    bench.client.assets().alter_model_version(request).await?;
    Ok(())
}

async fn delete_version(bench: &Bench, model: &AssetName) -> Result<()> {
    let request = DeleteModelVersionRequest { name: model.model_version("1") };
    bench.client.assets().delete_model_version(request).await?;
    Ok(())
}

async fn read_versions(bench: &Bench, model: &AssetName) {
    paging::versions(bench, model).await;
    let got = version(bench, model, "2").await.unwrap();
    assert_eq!((got.name, got.version, got.status.as_str()), (model.model_version("2"), 2, "READY"));
    fails(version(bench, model, "9").await, Code::NotFound, "version 9");
}

async fn write_versions(bench: &Bench, model: &AssetName) {
    bench.attempt(Capability::WriteVersions, model).await.unwrap();
    assert_eq!(version(bench, model, "1").await.unwrap().uri, "runs:/first");
    alter_version(bench, model).await.unwrap();
    let got = version(bench, model, "champion").await.unwrap();
    assert_eq!((got.version, got.uri.as_str()), (1, "runs:/second"));
    delete_version(bench, model).await.unwrap();
    fails(version(bench, model, "1").await, Code::NotFound, "a deleted version");
}

pub async fn every_other_capability_is_refused(bench: &Bench) {
    for kind in AssetKind::IN_SCHEMA {
        let name = bench.asset_named(kind, "untouched");
        if bench.kinds().contains(&kind) {
            bench.add_plain(kind, "untouched").await;
        }
        if !bench.declares(kind) {
            fails(bench.get(&name, View::Live).await, Code::Unimplemented, &name);
            fails(bench.list(&bench.schema, kind, View::Live).await, Code::Unimplemented, kind);
        }
        let before = bench.get(&name, View::Live).await.ok();
        for capability in all_capabilities().filter(|it| !bench.can(kind, *it)) {
            fails(bench.attempt(capability, &name).await, Code::Unimplemented, (capability, &name));
        }

        // The further calls that a capability covers.
        if !bench.can(kind, Capability::SetProperties) {
            let removal = Alteration::RemoveProperty(bench.subject.property_key.into());
            fails(bench.alter(&name, removal).await, Code::Unimplemented, &name);
        }
        if kind == AssetKind::Model && !bench.can(kind, Capability::ReadVersions) {
            fails(version(bench, &name, "1").await, Code::Unimplemented, "get a version");
        }
        if kind == AssetKind::Model && !bench.can(kind, Capability::WriteVersions) {
            fails(alter_version(bench, &name).await, Code::Unimplemented, "alter a version");
            fails(delete_version(bench, &name).await, Code::Unimplemented, "delete a version");
        }
        assert_eq!(bench.get(&name, View::Live).await.ok(), before);
    }
}
