//! Against Apache Kafka, and beside librdkafka.

use serde_json::Value;
use tarn_connector::{Connector, ErrorKind, Guarded};
use tarn_proto::{Alteration, Asset, AssetKind, Detail, Properties, Property, Topic};
use tarn_test_support::*;

use super::{at, detail, kafka};

fn server(key: &str) -> String {
    RealServer::shared("kafka").get(key)
}

fn plaintext() -> Guarded {
    kafka(&server("plaintext"), &[])
}

fn ca_cert() -> String {
    std::fs::read_to_string(server("ca_cert")).unwrap()
}

fn with_login(protocol: &str, mechanism: &str, password: &str) -> Guarded {
    let (user, roots) = (server("user"), ca_cert());
    let settings = [
        ("security.protocol", protocol),
        ("sasl.mechanism", mechanism),
        ("sasl.username", user.as_str()),
        ("sasl.password", password),
        ("ca_cert", roots.as_str()),
    ];
    kafka(&server(protocol), &settings)
}

fn librdkafka(args: &[&str]) -> Value {
    let servers = server("plaintext");
    let mut all = vec![servers.as_str()];
    all.extend_from_slice(args);
    serde_json::from_str(&python("kafka_admin.py", &all)).unwrap()
}

fn properties(pairs: &[(&str, &str)]) -> Properties {
    pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn topic(name: &str, pairs: &[(&str, &str)]) -> Asset {
    Asset { properties: properties(pairs), ..Asset::new(AssetKind::Topic, name) }
}

fn set(key: &str, value: &str) -> Alteration {
    Alteration::SetProperty(Property { key: key.into(), value: value.into() })
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn librdkafka_reads_a_topic_made_through_tarn() {
    let name = "made-by-tarn";
    let sized = Topic { partition_count: 3, replication_factor: 1, ..Topic::default() };
    let asset = Asset { detail: Some(Detail::Topic(sized)), ..topic(name, &[("cleanup.policy", "compact")]) };
    let created = plaintext().create_asset(&at(name), &asset).await.unwrap();

    let seen = librdkafka(&["describe", name]);
    assert_eq!(seen["id"], created.native_id.as_str());
    assert_eq!(seen["partitions"], 3);
    assert_eq!(seen["replicas"], 1);
    assert_eq!(seen["configs"]["cleanup.policy"], "compact");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tarn_reads_a_topic_made_by_librdkafka() {
    let name = "made-by-librdkafka";
    let made = librdkafka(&["create", name, "4", "retention.ms=60000"]);
    let topics = all_assets(&plaintext(), &schema_ref(&["default"])).await;
    let found = topics.iter().find(|it| it.short_name == name).unwrap();
    assert_eq!(made["id"], found.native_id.as_str());
    assert_eq!((detail(found).partition_count, detail(found).replication_factor), (4, 1));
    assert_eq!(found.properties, properties(&[("retention.ms", "60000")]), "only its own configs");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn changes_show_at_once_and_a_refused_one_changes_nothing() {
    let (source, name) = (plaintext(), "changed");
    let asset = topic(name, &[("partition-count", "2"), ("retention.ms", "60000")]);
    assert_eq!(detail(&source.create_asset(&at(name), &asset).await.unwrap()).partition_count, 2);

    let changes = [
        set("segment.ms", "1000"),
        set("segment.ms", "2000"),
        Alteration::RemoveProperty("retention.ms".into()),
        Alteration::SetPartitionCount(5),
    ];
    let changed = source.alter_asset(&at(name), &changes).await.unwrap();
    assert_eq!(changed.properties, properties(&[("segment.ms", "2000")]));
    assert_eq!(detail(&changed).partition_count, 5);

    for refused in [
        [set("segment.ms", "3000"), Alteration::SetPartitionCount(4)],
        [Alteration::SetPartitionCount(6), set("no.such.config", "1")],
        [Alteration::SetPartitionCount(6), set("retention.ms", "soon")],
        [Alteration::SetPartitionCount(6), set("replication-factor", "2")],
    ] {
        assert_eq!(source.alter_asset(&at(name), &refused).await.unwrap_err().kind, ErrorKind::Invalid);
    }
    assert_eq!(source.alter_asset(&at(name), &[Alteration::SetPartitionCount(5)]).await.unwrap(), changed);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_topic_made_again_has_a_new_id() {
    let (source, name) = (plaintext(), "made-twice");
    let first = source.create_asset(&at(name), &topic(name, &[])).await.unwrap();
    source.drop_asset(&at(name)).await.unwrap();
    // The broker creates topics on first mention unless it is told not to.
    assert_eq!(source.get_asset(&at(name)).await.unwrap_err().kind, ErrorKind::NotFound);
    let second = source.create_asset(&at(name), &topic(name, &[])).await.unwrap();
    assert_ne!(first.native_id, second.native_id);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn more_replicas_than_brokers_is_invalid() {
    let asset = topic("too-safe", &[("replication-factor", "3")]);
    assert_eq!(plaintext().create_asset(&at("too-safe"), &asset).await.unwrap_err().kind, ErrorKind::Invalid);
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn every_mechanism_logs_in_with_the_right_password_only() {
    for protocol in ["sasl_plaintext", "sasl_ssl"] {
        for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] {
            let source = with_login(protocol, mechanism, &server("password"));
            source.test(None).await.unwrap();
            assert_eq!(source.get_asset(&at("never-made")).await.unwrap_err().kind, ErrorKind::NotFound);
            let error = with_login(protocol, mechanism, "not-the-password").test(None).await.unwrap_err();
            assert_eq!(error.kind, ErrorKind::Unauthenticated, "{protocol} {mechanism}: {error}");
        }
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_gravitino_registration_carries_over() {
    let line = format!(
        "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"{}\" password=\"{}\";",
        server("user"),
        server("password")
    );
    let settings = [
        ("gravitino.bypass.security.protocol", "SASL_PLAINTEXT"),
        ("gravitino.bypass.sasl.mechanism", "SCRAM-SHA-512"),
        ("gravitino.bypass.sasl.jaas.config", line.as_str()),
    ];
    assert!(kafka(&server("sasl_plaintext"), &settings).test(None).await.is_ok());
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn tls_needs_a_trusted_certificate() {
    let (address, roots) = (server("ssl"), ca_cert());
    let tls = ("security.protocol", "SSL");
    kafka(&address, &[tls, ("ca_cert", roots.as_str())]).test(None).await.unwrap();
    kafka(&address, &[tls, ("verify_ssl", "false")]).test(None).await.unwrap();
    let error = kafka(&address, &[tls]).test(None).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Config);
    assert!(error.message.contains("ca_cert"), "{error}");
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn the_wrong_protocol_for_a_listener_names_the_setting() {
    for (listener, protocol) in [("ssl", "PLAINTEXT"), ("sasl_plaintext", "PLAINTEXT"), ("plaintext", "SSL")]
    {
        let source = kafka(&server(listener), &[("security.protocol", protocol)]);
        let error = source.test(None).await.unwrap_err();
        assert!(error.message.contains("security.protocol"), "{protocol} to {listener}: {error}");
    }
}
