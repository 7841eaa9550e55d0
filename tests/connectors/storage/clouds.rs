//! Filesets in each cloud's fake.

use tarn_connector::{Connector, ErrorKind};

use super::{
    Catalog, failure,
    fake::{DIALECTS, Dialect, Fake},
};

/// A catalog with one managed fileset, `logs`, at `raw/logs` in the bucket.
async fn catalog(dialect: Dialect) -> (Catalog, Fake) {
    let fake = Fake::start(dialect).await;
    let catalog = Catalog::new(&fake.bucket_url("lake"), &fake.settings()).await;
    assert_eq!(catalog.managed("logs").await, format!("{}/raw/logs", fake.bucket_url("lake")));
    (catalog, fake)
}

#[tokio::test]
async fn any_key_is_listed_and_deleted_as_it_is_spelled() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        assert!(catalog.files("logs", "").await.unwrap().is_empty());
        let neighbours = ["raw/logs", "raw/logs2/x"];
        fake.put(&neighbours);
        for name in ["", "a b+%41&<é>?#", "day=1/x", "day=1/y/z", "empty/", "end ", "line\r"] {
            fake.put(&[format!("raw/logs/{name}").as_str()]);
        }
        let top = catalog.files("logs", "").await.unwrap();
        assert_eq!(top, ["a b+%41&<é>?#:3", "day=1/", "empty/", "end :3", "line\r:3"], "{dialect:?}");
        assert_eq!(catalog.files("logs", "day=1").await.unwrap(), ["day=1/x:3", "day=1/y/"]);
        assert!(catalog.files("logs", "empty").await.unwrap().is_empty());
        assert_eq!(failure(catalog.files("logs", "day").await), ErrorKind::NotFound);
        assert_eq!(failure(catalog.files("logs", "../logs2").await), ErrorKind::Invalid);

        catalog.remove("logs").await.unwrap();
        assert_eq!(fake.keys(), neighbours, "{dialect:?}");
    }
}

#[tokio::test]
async fn a_drop_goes_past_the_first_page() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        for number in 0..1005 {
            fake.put(&[format!("raw/logs/{number}").as_str()]);
        }
        catalog.remove("logs").await.unwrap();
        assert!(fake.keys().is_empty(), "{dialect:?}");
    }
}

#[tokio::test]
async fn files_that_were_there_first_are_never_managed() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        fake.put(&["theirs/x"]);
        let location = format!("{}/theirs", fake.bucket_url("lake"));
        assert_eq!(failure(catalog.create("theirs", &location, false).await), ErrorKind::Invalid);
        catalog.create("theirs", &location, true).await.unwrap();
        assert_eq!(catalog.files("theirs", "").await.unwrap(), ["x:3"]);
        catalog.remove("theirs").await.unwrap();
        assert_eq!(fake.keys(), ["theirs/x"]);
    }
}

#[tokio::test]
async fn a_drop_that_fails_keeps_the_fileset_and_can_be_repeated() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        fake.put(&["raw/logs/a", "raw/logs/locked"]);
        fake.store.lock().forbidden = "raw/logs/locked".into();
        assert_eq!(failure(catalog.remove("logs").await), ErrorKind::Denied, "{dialect:?}");
        fake.store.lock().forbidden.clear();

        fake.store.lock().fault = Some((404, "<html><body>no route</body></html>"));
        assert_eq!(failure(catalog.remove("logs").await), ErrorKind::Source);
        fake.store.lock().fault = None;

        catalog.remove("logs").await.unwrap();
        assert!(fake.keys().is_empty());
    }
}

#[tokio::test]
async fn a_fileset_whose_bucket_is_gone_can_be_dropped() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        fake.store.lock().buckets.clear();
        assert_eq!(failure(catalog.source.test(Some(&catalog.schema.catalog)).await), ErrorKind::NotFound);
        catalog.remove("logs").await.unwrap();
        assert!(!catalog.has("logs").await);
    }
}

#[tokio::test]
async fn a_server_that_ignores_the_prefix_loses_nothing() {
    let (catalog, fake) = catalog(Dialect::S3).await;
    fake.put(&["other/keep"]);
    fake.store.lock().ignores_prefix = true;
    assert_eq!(failure(catalog.remove("logs").await), ErrorKind::Source);
    assert_eq!(fake.keys(), ["other/keep"]);
}

#[tokio::test]
async fn a_key_with_dots_never_deletes_its_neighbour() {
    for dialect in DIALECTS {
        let (catalog, fake) = catalog(dialect).await;
        fake.put(&["raw/keep", "raw/logs/../keep"]);
        // Only Azure puts a key's slashes in the URL.
        assert_eq!(catalog.remove("logs").await.is_ok(), dialect != Dialect::Azure);
        assert_eq!(fake.keys()[0], "raw/keep", "{dialect:?}");
    }
}

#[tokio::test]
async fn real_folders_in_azure_are_deleted_from_the_inside_out() {
    let (catalog, fake) = catalog(Dialect::Azure).await;
    fake.put(&["raw/logs/a", "raw/logs/a/b", "raw/logs/a/b/x"]);
    fake.store.lock().directories = ["raw/logs/a", "raw/logs/a/b"].map(String::from).into();
    catalog.remove("logs").await.unwrap();
    assert!(fake.keys().is_empty());
}

#[tokio::test]
async fn another_azure_account_is_not_mistaken_for_the_catalogs() {
    let (catalog, _fake) = catalog(Dialect::Azure).await;
    catalog.create("far", "abfss://lake@other.dfs.core.windows.net/raw", true).await.unwrap();
    assert_eq!(failure(catalog.files("far", "").await), ErrorKind::Config);
}
