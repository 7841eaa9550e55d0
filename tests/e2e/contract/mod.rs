//! One suite that every provider passes, through a server and the SDK. What it asks of each is
//! decided by what `GetProvider` declares.

mod bench;
mod buckets;
mod capabilities;
mod discovery;
mod files;
mod paging;
mod samples;
mod schemas;
pub mod servers;
mod subject;

use std::collections::BTreeSet;

use futures::TryStreamExt;
use tarn_proto::{Provider, names};

use self::bench::Bench;
use crate::start;

macro_rules! case {
    ($(#[$attribute:meta])* $subject:ident, $provider:literal, $topic:ident, $case:ident) => {
        #[tokio::test]
        $(#[$attribute])*
        async fn $case() {
            let bench = super::Bench::start(stringify!($subject), $provider).await;
            super::$topic::$case(&bench).await;
        }
    };
}

/// Each name needs an arm in `Subject::start`.
macro_rules! subjects {
    ($($(#[$attribute:meta])* $subject:ident: $provider:literal,)*) => {
        const PROVIDERS: &[&str] = &[$($provider),*];
        $(mod $subject {
            case!($(#[$attribute])* $subject, $provider, schemas, the_connection_test_passes);
            case!($(#[$attribute])* $subject, $provider, schemas, schemas_do_what_is_declared_and_no_more);
            case!($(#[$attribute])* $subject, $provider, schemas, what_is_missing_is_not_found);
            case!($(#[$attribute])* $subject, $provider, capabilities, every_declared_capability_works);
            case!($(#[$attribute])* $subject, $provider, capabilities, every_other_capability_is_refused);
            case!($(#[$attribute])* $subject, $provider, paging, small_pages_give_each_item_once);
            case!($(#[$attribute])* $subject, $provider, discovery, discovery_follows_the_source);
        })*
    };
}

subjects! {
    unity_open_source: "unitycatalog",
    unity_databricks: "unitycatalog",
    sqlite: "sqlite",
    model: "model",
    fileset_on_disk: "fileset",
    #[ignore = "needs a real server"] fileset_on_s3: "fileset",
    #[ignore = "needs a real server"] hive2: "hive",
    #[ignore = "needs a real server"] hive3: "hive",
    #[ignore = "needs a real server"] hive4: "hive",
    #[ignore = "needs a real server"] iceberg_reference: "lakehouse-iceberg",
    #[ignore = "needs a real server"] iceberg_seaweedfs: "lakehouse-iceberg",
    #[ignore = "needs a real server"] postgres: "jdbc-postgresql",
    #[ignore = "needs a real server"] mysql: "jdbc-mysql",
    #[ignore = "needs a real server"] mariadb: "jdbc-mysql",
    #[ignore = "needs a real server"] kafka: "kafka",
}

#[tokio::test]
async fn every_provider_has_a_subject() {
    let tarn = start().await;
    let providers: Vec<Provider> = tarn.client().list_providers().try_collect().await.unwrap();
    let listed: BTreeSet<String> = providers.iter().map(|it| names::last_part(&it.name)).collect();
    let mut tested: BTreeSet<String> = PROVIDERS.iter().map(ToString::to_string).collect();
    tested.extend(buckets::SOURCES.map(|(provider, _)| provider.to_owned()));
    // It has no source to follow, and its own services create its assets. `crate::managed` tests it.
    tested.insert(names::MANAGED_PROVIDER.into());
    assert_eq!(listed, tested);
}
