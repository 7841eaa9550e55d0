//! Signing in, TLS and privileges.

use tarn_connector::{Connector, ErrorKind};
use tarn_postgres::PROVIDER;
use tarn_test_support::*;

use super::{Database, column_names, get_table, server, server_address, table_ref};

#[tokio::test]
#[ignore = "needs a real server"]
async fn tls_is_used_and_checked_as_sslmode_says() {
    let database = Database::create("tls", "SELECT 1");
    let ca = std::fs::read_to_string(server("ca_cert")).unwrap();
    for (mode, ca_cert, is_encrypted) in
        [("disable", "", "f"), ("prefer", "", "t"), ("require", "", "t"), ("verify-full", ca.as_str(), "t")]
    {
        let url = format!("{}?sslmode={mode}&application_name=tls-{mode}", database.url());
        let source = connect(&PROVIDER, &[("url", url.as_str()), ("ca_cert", ca_cert)]);
        source.test(None).await.unwrap();
        let seen = format!(
            "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'tls-{mode}'"
        );
        assert_eq!(database.psql(&seen), is_encrypted, "{mode}");
    }
    for mode in ["verify-ca", "verify-full"] {
        let source = connect(&PROVIDER, &[("url", database.url().as_str()), ("sslmode", mode)]);
        let error = source.test(None).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Config, "{error}");
        assert!(error.message.contains("certificate"), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_wrong_or_missing_password_is_unauthenticated_and_not_repeated() {
    for password in [":CANARY-7f3", ""] {
        let url = format!("postgres://{}{password}@{}/postgres", server("user"), server_address());
        let error = connect(&PROVIDER, &[("url", url.as_str())]).test(None).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unauthenticated, "{error}");
        assert!(!error.message.contains("CANARY"), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_role_without_grants_reads_metadata_through_gravitinos_keys_and_changes_nothing() {
    let database = Database::create(
        "no_grants",
        "CREATE ROLE no_grants LOGIN PASSWORD 'reader-secret'; CREATE SCHEMA fin; CREATE TABLE fin.t (a int)",
    );
    let url = format!("jdbc:postgresql://{}/{}", server_address(), database.name);
    let settings = [
        ("jdbc-url", url.as_str()),
        ("jdbc-driver", "org.postgresql.Driver"),
        ("jdbc-database", database.name.as_str()),
        ("jdbc-user", "no_grants"),
        ("jdbc-password", "reader-secret"),
    ];
    let source = connect(&PROVIDER, &settings);
    assert_eq!(column_names(&get_table(&source, "fin", "t").await), ["a"]);
    assert_eq!(source.drop_asset(&table_ref("fin", "t")).await.unwrap_err().kind, ErrorKind::Denied);
}
