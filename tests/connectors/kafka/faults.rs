//! Settings, paging and failures, on a fake broker.

use tarn_connector::{CatalogRef, Connector, ErrorKind, PageRequest};
use tarn_proto::{Asset, AssetKind};
use tarn_test_support::*;

use super::{at, dead_server, detail, fake_broker::FakeBroker, kafka, list, listen};

#[tokio::test]
async fn settings_that_cannot_work_are_refused_by_name() {
    let broker = FakeBroker::start(&[]).await;
    for (key, value, named) in [
        ("sasl.mechanism", "GSSAPI", "Kerberos"),
        ("authentication.type", "kerberos", "Kerberos"),
        ("gravitino.bypass.sasl.kerberos.service.name", "kafka", "Kerberos"),
        ("sasl.jaas.config", "com.sun.security.auth.module.Krb5LoginModule required;", "Kerberos"),
        ("ssl.keystore.location", "client.jks", "client certificate"),
        ("ssl.truststore.location", "roots.jks", "ca_cert"),
        ("sasl.username", "reader", "security.protocol"),
        ("security.protocol", "SASL_SSL", "sasl.username"),
        ("basic.auth.user.info", "reader:hunter22", "schema.registry.url"),
    ] {
        let settings = [("uri", broker.address.as_str()), (key, value)];
        let Err(error) = try_connect(&tarn_kafka::PROVIDER, &settings) else { panic!("{key} was accepted") };
        assert_eq!(error.kind, ErrorKind::Config, "{key}");
        assert!(error.message.contains(named), "{key}: {error}");
    }
}

#[tokio::test]
async fn the_only_schema_is_default() {
    let broker = FakeBroker::start(&["pay"]).await;
    let source = kafka(&broker.address, &[]);
    let schemas = all_schemas(&source, &CatalogRef::default()).await;
    assert_eq!(schemas.len(), 1);
    assert_eq!(schemas[0].path, ["default"]);
    let elsewhere = schema_ref(&["other"]).asset(AssetKind::Topic, "pay");
    assert_eq!(source.get_asset(&elsewhere).await.unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(source.get_schema(&elsewhere.schema).await.unwrap_err().kind, ErrorKind::NotFound);
}

#[tokio::test]
async fn a_listing_asks_for_every_topic_once_and_skips_those_that_go() {
    let broker = FakeBroker::start(&["e", "d", "__consumer_offsets", "c", "b", "a"]).await;
    let source = kafka(&broker.address, &[]);
    let mut request = PageRequest::first(2);
    let mut names: Vec<String> = Vec::new();
    loop {
        let page = list(&source, &request).await.unwrap();
        names.extend(page.items.into_iter().map(|topic| topic.short_name));
        broker.state.lock().topics.retain(|name| name.as_str() != "c");
        request.token = page.next;
        if request.token.is_none() {
            break;
        }
    }
    assert_eq!(names, ["a", "b", "d", "e"]);
    let state = broker.state.lock();
    // The versions, the names, and two requests for each of three pages.
    assert_eq!((state.connections, state.full_listings, state.requests), (1, 1, 8));
}

#[tokio::test]
async fn a_partition_on_the_move_does_not_raise_the_replication_factor() {
    let broker = FakeBroker::start(&["pay"]).await;
    let topic = kafka(&broker.address, &[]).get_asset(&at("pay")).await.unwrap();
    assert_eq!((detail(&topic).partition_count, detail(&topic).replication_factor), (2, 3));
    assert_eq!(topic.native_id, "", "this old a broker has no topic ids");
}

#[tokio::test]
async fn denied_configs_are_not_taken_for_none() {
    let broker = FakeBroker::start(&["pay"]).await;
    broker.state.lock().denies_configs = true;
    let source = kafka(&broker.address, &[]);
    let listed = list(&source, &PageRequest::first(10)).await.unwrap().items;
    assert!(listed[0].partial && listed[0].warnings[0].contains("configuration of topic pay"));
    assert_eq!(detail(&listed[0]).partition_count, 2);
    assert_eq!(source.get_asset(&at("pay")).await.unwrap_err().kind, ErrorKind::Denied);
}

#[tokio::test]
async fn a_change_finds_the_controller() {
    let (broker, controller) = (FakeBroker::start(&[]).await, FakeBroker::start(&[]).await);
    broker.state.lock().controller = Some(controller.clone());
    let source = kafka(&broker.address, &[]);
    source.create_asset(&at("pay"), &Asset::new(AssetKind::Topic, "pay")).await.unwrap();
    assert_eq!(broker.state.lock().creations, 0);
    assert_eq!(controller.state.lock().creations, 1);
}

#[tokio::test]
async fn what_kafka_cannot_keep_or_lose_is_refused() {
    let broker = FakeBroker::start(&["__consumer_offsets"]).await;
    let source = kafka(&broker.address, &[]);
    let plain = Asset::new(AssetKind::Topic, "pay");
    let mut no_partitions = plain.clone();
    no_partitions.properties.insert("partition-count".into(), "0".into());
    let commented = Asset { comment: "Payments.".into(), ..plain.clone() };
    let with_columns = Asset { columns: vec![column("id", "long")], ..plain.clone() };
    for (name, asset) in [("pay", no_partitions), ("pay", commented), ("pay", with_columns), ("a/b", plain)] {
        assert_eq!(source.create_asset(&at(name), &asset).await.unwrap_err().kind, ErrorKind::Invalid);
    }
    assert_eq!(broker.state.lock().creations, 0);
    assert_eq!(source.drop_asset(&at("__consumer_offsets")).await.unwrap_err().kind, ErrorKind::Invalid);
}

#[tokio::test]
async fn dead_and_silent_servers_are_passed_over() {
    let (_never_accepts, silent) = listen().await;
    let dead = dead_server().await;
    let broker = FakeBroker::start(&["pay"]).await;
    let source = kafka(&format!("{dead},{silent},{}", broker.address), &[("timeout_seconds", "6")]);
    assert_eq!(source.get_asset(&at("pay")).await.unwrap().short_name, "pay");
}

#[tokio::test]
async fn a_dead_cluster_is_an_error_and_not_an_empty_list() {
    let source = kafka(&dead_server().await, &[]);
    let page = PageRequest::first(10);
    assert_eq!(list(&source, &page).await.unwrap_err().kind, ErrorKind::Unavailable);
    let schemas = source.list_schemas(&CatalogRef::default(), &page).await;
    assert_eq!(schemas.unwrap_err().kind, ErrorKind::Unavailable);
    assert_eq!(source.get_asset(&at("pay")).await.unwrap_err().kind, ErrorKind::Unavailable);
}

#[tokio::test]
async fn garbled_or_hollow_metadata_is_an_error() {
    let two_billion_brokers = vec![0u8, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff];
    // No brokers, no cluster id, no controller and no topics, as from a broker that has just started.
    let hollow = [vec![0u8; 8], vec![0xff; 6], vec![0; 4]].concat();
    for (raw, kind) in [(two_billion_brokers, ErrorKind::Source), (hollow, ErrorKind::Unavailable)] {
        let broker = FakeBroker::start(&["pay"]).await;
        broker.state.lock().raw_metadata = Some(raw);
        let source = kafka(&broker.address, &[]);
        assert_eq!(list(&source, &PageRequest::first(10)).await.unwrap_err().kind, kind);
        assert_eq!(source.get_asset(&at("pay")).await.unwrap_err().kind, kind);
    }
}
