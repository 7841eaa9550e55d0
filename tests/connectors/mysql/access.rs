//! TLS, credentials and privileges.

use std::fs;

use tarn_connector::{Connector, ErrorKind};
use tarn_mysql::PROVIDER;
use tarn_test_support::{connect, schema_ref, try_connect};
use tokio::net::TcpListener;

use super::Database;

on_both_servers!(tls_is_used_and_verified, a_wrong_password_is_not_repeated, hidden_is_not_missing);

/// Makes a user who may read only the table `shown`, and returns a URL that signs in as that user.
fn reader(database: &Database, user: &str, requirement: &str) -> String {
    database.run(&[
        "CREATE TABLE shown (a int)",
        &format!("CREATE USER {user} IDENTIFIED BY 'p@ss/word' {requirement}"),
        &format!("GRANT SELECT ON shown TO {user}"),
    ]);
    format!("mysql://{user}:p%40ss%2Fword@{}", database.address())
}

async fn tls_is_used_and_verified(database: Database) {
    let url = reader(&database, "tls_only", "REQUIRE SSL");
    let authority = fs::read_to_string(database.server.get("ca_cert")).unwrap();
    for (setting, failure) in [
        (("ssl-mode", "preferred"), None),
        (("ssl-mode", "required"), None),
        (("ca_cert", authority.as_str()), None),
        (("ssl-mode", "verify_identity"), Some(ErrorKind::Config)),
        (("ssl-mode", "disabled"), Some(ErrorKind::Unauthenticated)),
    ] {
        let result = connect(&PROVIDER, &[("url", url.as_str()), setting]).test(None).await;
        assert_eq!(result.as_ref().err().map(|error| error.kind), failure, "{setting:?}: {result:?}");
    }
}

async fn a_wrong_password_is_not_repeated(database: Database) {
    let url = format!("mysql://{}:CANARY-7f3@{}", database.server.get("user"), database.address());
    let source = connect(&PROVIDER, &[("url", url.as_str())]);
    let error = source.test(None).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unauthenticated, "{error}");
    assert!(!error.message.contains("CANARY"));
    assert_eq!((PROVIDER.endpoint)(source.settings()), format!("mysql://{}", database.address()));
}

async fn hidden_is_not_missing(database: Database) {
    let url = reader(&database, "narrow_reader", "");
    database.run(&["CREATE TABLE hidden (a int)"]);
    let source = connect(&PROVIDER, &[("url", url.as_str())]);
    assert_eq!(source.get_asset(&database.table("shown")).await.unwrap().columns.len(), 1);
    assert_eq!(source.get_asset(&database.table("hidden")).await.unwrap_err().kind, ErrorKind::Denied);
    assert_eq!(source.get_schema(&schema_ref(&["mysql"])).await.unwrap_err().kind, ErrorKind::Denied);
    assert_eq!(source.drop_asset(&database.table("shown")).await.unwrap_err().kind, ErrorKind::Denied);
}

#[tokio::test]
async fn unusable_settings_are_refused_by_name() {
    for (url, more, named) in [
        ("mysql://ann:CANARY-7f3@127.0.0.1", ("authentication.kerberos.principal", "ann"), "Kerberos"),
        ("mysql://ann:CANARY-7f3@127.0.0.1:port", ("page_size", "5"), "jdbc-url"),
        ("mysql://127.0.0.1", ("password", "CANARY-7f3"), "jdbc-user"),
    ] {
        let error = try_connect(&PROVIDER, &[("url", url), more]).err().unwrap();
        assert_eq!(error.kind, ErrorKind::Config);
        assert!(error.message.contains(named) && !error.message.contains("CANARY"), "{error}");
    }
}

#[tokio::test]
async fn a_silent_server_costs_one_deadline() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("mysql://ann@{}", listener.local_addr().unwrap());
    let source = connect(&PROVIDER, &[("url", url.as_str()), ("timeout_seconds", "0.2")]);
    assert_eq!(source.test(None).await.unwrap_err().kind, ErrorKind::TimedOut);
}
