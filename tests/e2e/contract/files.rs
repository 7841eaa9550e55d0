//! Dropping one asset never deletes the files of another.

use std::{fs, path::Path};

use tarn_proto::{AssetKind, Capability, names::AssetName};

use super::bench::Bench;

async fn location(bench: &Bench, name: &AssetName) -> String {
    bench.live(name).await.storage_location
}

async fn copy_has_its_own_folder(subject: &'static str, provider: &str, kind: AssetKind) {
    let bench = Bench::start(subject, provider).await;
    let (original, copy) = (bench.add_plain(kind, "original").await, bench.asset_named(kind, "copy"));
    let saved = bench.tarn.run(&format!("asset get {} -o yaml", original.full_name())).await.exits(0);
    fs::write(bench.tarn.setup.files().join("saved.yaml"), saved.stdout).unwrap();
    bench.tarn.run(&format!("asset create {} -f saved.yaml", copy.full_name())).await.exits(0);
    let own = location(&bench, &copy).await;
    assert!(own.contains(&copy.name) && !own.contains(&original.name), "{subject}: {own}");
}

#[tokio::test]
async fn a_copy_of_a_managed_fileset_has_its_own_folder() {
    copy_has_its_own_folder("fileset_on_disk", "fileset", AssetKind::Fileset).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_copy_of_a_managed_table_has_its_own_folder() {
    for subject in ["hive2", "hive3", "hive4"] {
        copy_has_its_own_folder(subject, "hive", AssetKind::Table).await;
    }
    copy_has_its_own_folder("iceberg_reference", "lakehouse-iceberg", AssetKind::Table).await;
}

#[tokio::test]
async fn a_copy_takes_an_external_location_or_one_that_is_given() {
    let bench = Bench::start("fileset_on_disk", "fileset").await;
    let files = bench.tarn.setup.files().canonicalize().unwrap();
    let [theirs, given] = ["theirs", "given"].map(|folder| files.join(folder).display().to_string());
    for (external, flags, expected) in
        [(true, String::new(), &theirs), (false, format!(" --location {given}"), &given)]
    {
        let saved =
            format!("short_name: other\nstorage_location: {theirs}\nfileset: {{external: {external}}}");
        fs::write(files.join("saved.yaml"), saved).unwrap();
        let copy = bench.asset_named(AssetKind::Fileset, &external.to_string());
        bench.tarn.run(&format!("asset create {} -f saved.yaml{flags}", copy.full_name())).await.exits(0);
        assert_eq!(&location(&bench, &copy).await, expected);
    }
}

#[tokio::test]
async fn filesets_of_two_catalogs_never_overlap() {
    let bench = Bench::start("fileset_on_disk", "fileset").await;
    let twin = bench.register("twin").await.schema(bench.schema.path.clone());
    bench.create_schema(&twin).await.unwrap();
    let create = async |name: &str, folder: &str| {
        let line = format!("asset create {}.{name} --external --location {folder}", twin.full_name());
        bench.tarn.run(&line).await
    };
    let managed = location(&bench, &bench.add_plain(AssetKind::Fileset, "outer").await).await;
    create("inner", &format!("{managed}/inner")).await.saying("belongs to a managed fileset");

    // The other way round: the external fileset is there first, though its folder is not.
    let later = bench.asset_named(AssetKind::Fileset, "later");
    let wanted = Path::new(&managed).with_file_name(&later.name).display().to_string();
    create("first", &format!("{wanted}/inner")).await.exits(0);
    bench.attempt(Capability::Create, &later).await.unwrap();
    assert_eq!(location(&bench, &later).await, format!("{wanted}-2"));

    let line = format!("asset create {}.mine --location {wanted}", bench.schema.full_name());
    bench.tarn.run(&line).await.saying("holds another fileset");
    bench.tarn.run("catalog delete twin --force").await.exits(0);
    bench.tarn.run(&line).await.exits(0);
}
