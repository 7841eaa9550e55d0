//! A setting that asks for a protected connection is honoured or refused, and never ignored.

use tarn_connector::{ErrorKind, Provider};
use tarn_test_support::*;

const DATABASES: [(&Provider, &str); 2] = [
    (&tarn_postgres::PROVIDER, "postgres://ann@127.0.0.1"),
    (&tarn_mysql::PROVIDER, "mysql://ann@127.0.0.1"),
];

#[track_caller]
fn is_refused((provider, url): (&'static Provider, &str), key: &str, value: &str) {
    let Err(error) = try_connect(provider, &[("url", url), (key, value)]) else {
        panic!("{} accepted {key}", provider.name)
    };
    assert!(error.kind == ErrorKind::Config && error.message.contains(&format!("`{key}`")), "{error}");
}

#[tokio::test]
async fn a_database_refuses_the_protection_that_it_would_not_give() {
    for database in DATABASES {
        for (key, value) in [
            ("sslMode", "verify-full"),
            ("verify_ssl", "true"),
            ("ssl", "true"),
            ("useSSL", "true"),
            ("sslrootcert", "ca.pem"),
            ("verifyServerCertificate", "true"),
            ("trustCertificateKeyStoreUrl", "file:roots.jks"),
            ("channel_binding", "require"),
            ("connectionProperties", "sslmode=verify-full"),
            ("authentication.type", "kerberos"),
            ("gssapiServiceName", "db"),
        ] {
            is_refused(database, key, value);
            // On MySQL, `gravitino.bypass.sslMode` is a setting.
            if key != "sslMode" {
                is_refused(database, &format!("gravitino.bypass.{key}"), value);
            }
        }
    }
    let [postgres, mysql] = DATABASES;
    is_refused(postgres, "ssl-mode", "verify-full");
    is_refused(mysql, "sslmode", "verify_identity");
    is_refused(mysql, "gravitino.bypass.defaultAuthenticationPlugin", "authentication_kerberos_client");
}

#[tokio::test]
async fn a_database_keeps_properties_that_ask_for_no_protection() {
    for (provider, url) in DATABASES {
        for other in [("accessLevel", "2"), ("gravitino.bypass.maxTotal", "5"), ("useSSL", "false")] {
            assert!(try_connect(provider, &[("url", url), other]).is_ok(), "{other:?}");
        }
    }
}
