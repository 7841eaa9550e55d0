//! One connection with one transaction. Dropping it before the commit rolls everything back.

use std::time::Duration;

use tarn_connector::describe_causes;
use tarn_tls::{Verify, postgres_mode};
use tarn_worker_api::{Database, FailureKind};
use tokio::{runtime::Handle, time::timeout};
use tokio_postgres::{Client, Config, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::{
    destinations::{checked_addresses, given},
    error::{Error, Result},
};

const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIME: Duration = Duration::from_secs(10);
const SIGN_IN_TIME: Duration = Duration::from_secs(60);
const KEEPALIVE: Duration = Duration::from_secs(60);
/// A URL's parameters that start so ask for another server, or for protection that would not be given.
const REFUSED_PARAMETERS: [&str; 7] = ["host", "port", "ssl", "gss", "krb", "kerberos", "require"];
/// Whatever the role's defaults are, values are then cast in UTC and with all their digits.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL timezone = 'UTC'; \
                     SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3";

pub struct Session {
    pub client: Client,
    /// For a cancel request. Unset from the commit on.
    tls: Option<MakeRustlsConnect>,
    _driver: AbortOnDropHandle<Result<(), tokio_postgres::Error>>,
}

impl Drop for Session {
    /// The server would notice the closed socket only after its statement, and hold its locks till then.
    fn drop(&mut self) {
        if let (Some(tls), Ok(runtime)) = (self.tls.take(), Handle::try_current()) {
            let token = self.client.cancel_token();
            runtime.spawn(async move { timeout(SIGN_IN_TIME, token.cancel_query(tls)).await });
        }
    }
}

impl Session {
    pub async fn begin(database: &Database) -> Result<Self> {
        let Login { host, port, verify, mut config } = Login::parse(database)?;
        let tls = tarn_tls::client_config(verify, given(&database.ca_cert))
            .map_err(|error| Error::invalid(format!("ca_cert is not usable: {error}")))?;
        config.port(port).connect_timeout(CONNECT_TIME).keepalives_idle(KEEPALIVE);
        for address in checked_addresses(&host, port).await? {
            config.host(host.as_str()).hostaddr(address.ip());
        }
        let unreachable = |cause: String| {
            Error::new(FailureKind::Storage, format!("cannot connect to {host}:{port}: {cause}"))
        };
        let tls = MakeRustlsConnect::new(tls);
        let connecting = timeout(SIGN_IN_TIME, config.connect(tls.clone()));
        let connected = connecting.await.map_err(|_| unreachable("it does not answer".into()))?;
        let (client, driver) = connected.map_err(|error| unreachable(Error::from(error).message))?;
        let session = Self { client, tls: Some(tls), _driver: AbortOnDropHandle::new(tokio::spawn(driver)) };
        session.client.batch_execute(BEGIN).await?;
        Ok(session)
    }

    /// Returns how many rows it changed. The server refuses a text that holds a second statement.
    pub async fn run(&self, statement: &str) -> Result<u64> {
        Ok(self.client.execute(statement, &[]).await?)
    }

    /// The first column, which is text, of the first row.
    pub async fn first(&self, query: &str) -> Result<Option<String>> {
        let rows = self.client.query(query, &[]).await?;
        Ok(rows.first().map(|row| row.try_get::<_, String>(0)).transpose()?)
    }

    pub async fn commit(mut self) -> Result<()> {
        self.tls = None;
        self.client.batch_execute("COMMIT").await.map_err(|error| match error.as_db_error() {
            Some(_) => error.into(),
            None => Error::new(
                FailureKind::Storage,
                format!(
                    "PostgreSQL did not confirm the commit, which may have happened: {}",
                    describe_causes(&error)
                ),
            ),
        })
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::new(FailureKind::Storage, format!("PostgreSQL: {}", describe_causes(&error)));
        };
        let state = refusal.code().code();
        let kind = match state.get(..2) {
            Some("22" | "23") => FailureKind::Invalid,
            Some("40") => FailureKind::Conflict,
            _ => FailureKind::Storage,
        };
        let parts = [Some(refusal.message()), refusal.detail(), refusal.where_()];
        let said = parts.into_iter().flatten().collect::<Vec<_>>().join("; ").replace('\n', "; ");
        Self::new(kind, format!("PostgreSQL: {said} (SQLSTATE {state})"))
    }
}

struct Login {
    host: String,
    port: u16,
    verify: Verify,
    /// Has no host.
    config: Config,
}

/// Never repeats the URL, which may hold a password.
fn malformed() -> Error {
    Error::invalid(
        "the URL must look like postgres://USER@HOST:PORT/DATABASE, with one TCP host and with special \
         characters percent-encoded",
    )
}

impl Login {
    fn parse(database: &Database) -> Result<Self> {
        let text = database.url.trim();
        let url = Url::parse(text.strip_prefix("jdbc:").unwrap_or(text)).map_err(|_| malformed())?;
        // A percent sign would be a Unix socket's folder, and a comma a list of hosts.
        let host = url.host_str().filter(|host| !host.is_empty() && !host.contains(['%', ',']));
        let host = host.ok_or_else(malformed)?.trim_matches(['[', ']']).to_ascii_lowercase();
        if !matches!(url.scheme(), "postgres" | "postgresql") || url.fragment().is_some() {
            return Err(malformed());
        }

        let query = url.query().unwrap_or_default();
        // JDBC reads a plus sign as a space, and libpq as itself.
        let query = if text.starts_with("jdbc:") { query.replace('+', "%20") } else { query.to_owned() };
        let (mut kept, mut ssl_mode) = (String::from("application_name=tarn"), None);
        for parameter in query.split('&') {
            let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            match (key.to_ascii_lowercase().as_str(), value) {
                (key @ ("user" | "password" | "dbname" | "options" | "channel_binding"), _) => {
                    kept.extend(["&", key, "=", value]);
                }
                ("channelbinding", _) => kept.extend(["&channel_binding=", value]),
                ("sslmode", _) => ssl_mode = Some(value),
                ("ssl", "" | "true") => ssl_mode = ssl_mode.or(Some("verify-full")),
                ("ssl", "false") | ("gssencmode", "disable") => {}
                (key, _) if REFUSED_PARAMETERS.iter().any(|start| key.starts_with(*start)) => {
                    return Err(Error::invalid(format!("the URL's parameter `{key}` is not supported")));
                }
                _ => {}
            }
        }
        let password = url.password().map(|password| format!(":{password}")).unwrap_or_default();
        let without_host = format!("postgres://{}{password}@{}?{kept}", url.username(), url.path());
        let mut config: Config = without_host.parse().map_err(|_| malformed())?;
        if let Some(user) = given(&database.user) {
            config.user(user);
        }
        if let Some(password) = given(&database.password) {
            config.password(password);
        }
        if let Some(name) = given(&database.name) {
            config.dbname(name);
        }
        if config.get_user().is_none_or(str::is_empty) {
            return Err(Error::invalid("the URL names no user, as in postgres://USER@HOST:PORT/DATABASE"));
        }
        let asked = given(&database.ssl_mode).or(ssl_mode).map(str::to_ascii_lowercase);
        let modes = [SslMode::Disable, SslMode::Prefer, SslMode::Require];
        let (mode, verify) =
            postgres_mode(asked.as_deref(), !database.ca_cert.is_empty(), modes).map_err(Error::invalid)?;
        config.ssl_mode(mode);
        Ok(Self { host, port: url.port().unwrap_or(DEFAULT_PORT), verify, config })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Login> {
        Login::parse(&Database { url: url.into(), ..Database::default() })
    }

    #[test]
    fn both_spellings_of_a_url_mean_the_same_login() {
        for url in [
            "postgres://a%40b:p+%20w@DB/shop?sslmode=verify-full",
            "jdbc:postgresql://db:5432/shop?user=a%40b&password=p%2B+w&currentSchema=x&ssl=true",
        ] {
            let Login { host, port, verify, config } = parse(url).unwrap();
            assert_eq!((host.as_str(), port, verify), ("db", 5432, Verify::Full));
            assert_eq!((config.get_user(), config.get_dbname()), (Some("a@b"), Some("shop")));
            assert_eq!(config.get_password(), Some("p+ w".as_bytes()));
            assert!(config.get_hosts().is_empty());
        }
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_without_the_password() {
        for (url, word) in [
            ("postgres://u:CANARY@db/shop?hostaddr=127.0.0.1", "hostaddr"),
            ("postgres://u:CANARY@db/shop?sslcert=client.pem", "sslcert"),
            ("postgres://u:CANARY@%2Fsockets/shop", "one TCP host"),
            ("postgres://u:CANARY/7f3@db/shop", "must look like"),
            ("postgres://db/shop", "no user"),
        ] {
            let message = parse(url).err().unwrap().message;
            assert!(message.contains(word) && !message.contains("CANARY"), "{message}");
        }
    }
}
