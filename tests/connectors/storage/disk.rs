//! Filesets on the server's disk.

use std::{fs, os::unix::fs::symlink, path::Path};

use tarn_connector::{Connector, ErrorKind, PropertyChanges};
use tarn_proto::{Alteration, Properties, Schema};
use tarn_storage::FILESET;
use tarn_test_support::*;
use tempfile::TempDir;

use super::{Catalog, failure};

/// A catalog at `TOP/lake`, beside `TOP/outside/keep`.
async fn catalog() -> (Catalog, String, TempDir) {
    let temp = tempfile::tempdir().unwrap();
    let top = temp.path().canonicalize().unwrap().display().to_string();
    write(&format!("{top}/outside/keep"));
    (Catalog::new(&format!("{top}/lake"), &[]).await, top, temp)
}

fn write(path: &str) {
    fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
    fs::write(path, "abc").unwrap();
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

#[tokio::test]
async fn files_are_listed_one_folder_at_a_time() {
    let (catalog, top, _temp) = catalog().await;
    let folder = catalog.managed("logs").await;
    assert_eq!(folder, format!("{top}/lake/raw/logs"));
    assert!(catalog.files("logs", "").await.unwrap().is_empty());
    for name in ["b", "a 100%", "day=1/x", "é"] {
        write(&format!("{folder}/{name}"));
    }
    assert_eq!(catalog.files("logs", "/").await.unwrap(), ["a 100%:3", "b:3", "day=1/", "é:3"]);
    assert_eq!(catalog.files("logs", "/day=1/").await.unwrap(), ["day=1/x:3"]);
    assert_eq!(failure(catalog.files("logs", "day=2").await), ErrorKind::NotFound);
}

#[tokio::test]
async fn a_drop_deletes_managed_files_and_no_others() {
    let (catalog, top, _temp) = catalog().await;
    let (logs, sibling) = (catalog.managed("logs").await, catalog.managed("logs2").await);
    catalog.create("theirs", &format!("file://{top}/outside"), true).await.unwrap();
    write(&format!("{logs}/deep/x"));
    write(&format!("{sibling}/x"));
    symlink(format!("{top}/outside"), format!("{logs}/deep/link")).unwrap();

    catalog.remove("logs").await.unwrap();
    catalog.remove("theirs").await.unwrap();
    assert!(!exists(&logs));
    assert!(exists(&format!("{sibling}/x")) && exists(&format!("{top}/outside/keep")));
}

#[tokio::test]
async fn a_listing_never_leaves_the_fileset() {
    let (catalog, top, _temp) = catalog().await;
    let logs = catalog.managed("logs").await;
    symlink(format!("{top}/outside"), format!("{logs}/link")).unwrap();
    assert_eq!(catalog.files("logs", "").await.unwrap(), ["link:0"]);
    for path in ["link", "link/.", "..", "a/../../../../outside"] {
        assert_eq!(failure(catalog.files("logs", path).await), ErrorKind::Invalid, "{path}");
    }
    assert_eq!(failure(catalog.files("logs", &format!("{top}/outside")).await), ErrorKind::NotFound);
}

#[tokio::test]
async fn a_folder_swapped_for_a_link_is_left_alone() {
    for (swapped, target) in [("lake/raw/logs", "outside/logs"), ("lake/raw", "outside")] {
        let (catalog, top, _temp) = catalog().await;
        catalog.managed("logs").await;
        write(&format!("{top}/outside/logs/keep"));
        fs::remove_dir_all(format!("{top}/{swapped}")).unwrap();
        symlink(format!("{top}/{target}"), format!("{top}/{swapped}")).unwrap();

        assert_eq!(failure(catalog.files("logs", "").await), ErrorKind::Config);
        assert_eq!(failure(catalog.remove("logs").await), ErrorKind::Config);
        fs::remove_file(format!("{top}/{swapped}")).unwrap();
        catalog.remove("logs").await.unwrap();
        assert!(exists(&format!("{top}/outside/logs/keep")));
    }
}

#[tokio::test]
async fn a_name_cannot_choose_the_folder() {
    let (catalog, top, _temp) = catalog().await;
    for name in ["..", ".", "../../outside", "/absolute"] {
        let folder = catalog.managed(name).await;
        assert_eq!(Path::new(&folder).parent().unwrap(), Path::new(&format!("{top}/lake/raw")));
        catalog.remove(name).await.unwrap();
    }
    assert!(exists(&format!("{top}/outside/keep")));
}

#[tokio::test]
async fn unsafe_locations_are_refused() {
    let (catalog, top, _temp) = catalog().await;
    let logs = catalog.managed("logs").await;
    symlink(&logs, format!("{top}/alias")).unwrap();
    catalog.create("later", &format!("{top}/empty/later"), true).await.unwrap();
    for (location, external) in [
        (format!("{top}/outside"), false),
        (format!("{top}/empty"), false),
        (format!("{top}/lake/../new"), true),
        (format!("file://{logs}/"), false),
        (format!("{logs}/inner"), true),
        (format!("{top}/alias/inner"), true),
        ("relative/path".to_owned(), true),
        (String::new(), true),
    ] {
        assert_eq!(
            failure(catalog.create("new", &location, external).await),
            ErrorKind::Invalid,
            "{location}"
        );
    }
    assert_eq!(failure(catalog.create("new", "/not-an-allowed-path", true).await), ErrorKind::Config);
    assert!(!catalog.has("new").await);
}

#[tokio::test]
async fn a_folder_is_free_again_when_its_last_fileset_goes() {
    let (catalog, top, _temp) = catalog().await;
    let shared = format!("{top}/shared");
    for name in ["one", "two"] {
        catalog.create(name, &shared, true).await.unwrap();
    }
    catalog.remove("one").await.unwrap();
    assert_eq!(failure(catalog.create("mine", &shared, false).await), ErrorKind::Invalid);
    catalog.remove("two").await.unwrap();
    assert_eq!(catalog.create("mine", &shared, false).await.unwrap(), shared);
}

#[tokio::test]
async fn of_two_filesets_racing_for_a_folder_one_wins() {
    let (catalog, top, _temp) = catalog().await;
    let folder = format!("{top}/wanted");
    let (one, two) =
        tokio::join!(catalog.create("one", &folder, false), catalog.create("two", &folder, false));
    assert_ne!(one.is_ok(), two.is_ok());
    assert_ne!(catalog.has("one").await, catalog.has("two").await);
}

#[tokio::test]
async fn a_renamed_fileset_keeps_its_folder_from_its_successor() {
    let (catalog, _, _temp) = catalog().await;
    let first = catalog.managed("logs").await;
    write(&format!("{first}/x"));
    catalog.source.alter_asset(&catalog.at("logs"), &[Alteration::Rename("old".into())]).await.unwrap();
    assert_eq!(catalog.managed("logs").await, format!("{first}-2"));
    catalog.remove("logs").await.unwrap();
    assert_eq!(catalog.files("old", "").await.unwrap(), ["x:3"]);
}

#[tokio::test]
async fn a_cascade_and_an_unregistering_delete_only_managed_files() {
    for is_cascade in [true, false] {
        let (catalog, top, _temp) = catalog().await;
        let logs = catalog.managed("logs").await;
        catalog.create("theirs", &format!("{top}/outside"), true).await.unwrap();
        write(&format!("{logs}/x"));
        write(&format!("{top}/lake/raw/stray"));
        assert_eq!(failure(catalog.source.drop_schema(&catalog.schema, false).await), ErrorKind::NotEmpty);
        assert!(exists(&format!("{logs}/x")));

        if is_cascade {
            catalog.source.drop_schema(&catalog.schema, true).await.unwrap();
        } else {
            catalog.source.delete_managed_data(&catalog.schema.catalog).await.unwrap();
        }
        assert!(!exists(&logs));
        assert!(exists(&format!("{top}/lake/raw/stray")) && exists(&format!("{top}/outside/keep")));
    }
}

#[tokio::test]
async fn a_schemas_location_replaces_the_catalogs_and_is_fixed() {
    let (mut catalog, top, _temp) = catalog().await;
    catalog.schema.path = vec!["own".into()];
    let properties = Properties::from([("location".to_owned(), format!("file:{top}/own"))]);
    catalog.source.create_schema(&catalog.schema, &Schema { properties, ..Schema::default() }).await.unwrap();
    assert_eq!(catalog.managed("logs").await, format!("file://{top}/own/logs"));

    let changes = PropertyChanges { remove: vec!["location".into()], ..PropertyChanges::default() };
    assert_eq!(failure(catalog.source.update_schema(&catalog.schema, &changes).await), ErrorKind::Invalid);
}

#[test]
fn kerberos_is_refused_by_name() {
    for setting in [("authentication.type", "KERBEROS"), ("authentication.kerberos.principal", "tarn")] {
        let error = try_connect(&FILESET, &[setting]).err().unwrap();
        assert!(error.message.contains("Kerberos"), "{error}");
    }
}

#[tokio::test]
async fn named_locations_and_placeholders_are_refused_by_name() {
    let (catalog, top, _temp) = catalog().await;
    let (templated, named) = (format!("{top}/{{{{schema}}}}"), "location-default");
    for (key, value, word) in [("location", templated.as_str(), "{{schema}}"), (named, top.as_str(), named)] {
        let of_catalog = try_connect(&FILESET, &[(key, value)]).err().unwrap();
        let properties = Properties::from([(key.to_owned(), value.to_owned())]);
        let schema = Schema { properties, ..Schema::default() };
        let of_schema = catalog.source.create_schema(&schema_ref(&["new"]), &schema).await.unwrap_err();
        assert!(of_catalog.message.contains(word) && of_schema.message.contains(word), "{key}");
    }
    assert_eq!(failure(catalog.create("new", &templated, true).await), ErrorKind::Invalid);
    assert_eq!(catalog.managed("{{name}}").await, format!("{top}/lake/raw/{{{{name}}}}"));
}
