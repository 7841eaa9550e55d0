//! From settings, and a native or JDBC URL, to the server to reach and how to sign in.

use percent_encoding::percent_decode_str;
use tarn_connector::{
    Error, Result, Settings, common,
    tls::{Verify, postgres_mode},
};
use tokio_postgres::{
    Config,
    config::{ChannelBinding, SslMode},
};
use url::Url;

use crate::{DATABASE, PASSWORD, SSL_MODE, URL, USER};

const DEFAULT_PORT: u16 = 5432;

/// URL parameters that only tune other drivers. Any other unknown one is refused, since it may
/// ask for protection that would not be given.
const IGNORED_PARAMETERS: &[&str] = &[
    "characterencoding",
    "client_encoding",
    "connect_timeout",
    "connecttimeout",
    "currentschema",
    "defaultrowfetchsize",
    "keepalives",
    "keepalives_idle",
    "logintimeout",
    "preparethreshold",
    "rewritebatchedinserts",
    "sockettimeout",
    "stringtype",
    "tcpkeepalive",
    "useunicode",
];

pub struct Target {
    pub host: String,
    pub port: u16,
    pub verify: Verify,
    /// Has no host: each connection adds the addresses that have just been checked.
    pub login: Config,
}

impl Target {
    pub fn parse(settings: &Settings) -> Result<Self> {
        if let Some((key, _)) = settings.iter().find(|(key, _)| is_kerberos(key)) {
            return Err(kerberos_refusal(key));
        }
        if let Some(key) = settings.undeclared_tls_key(&crate::PROVIDER) {
            return Err(Error::config(format!(
                "`{key}` is not supported; Tarn uses TLS as `sslmode`, `ca_cert` and the URL say"
            )));
        }
        let text = settings.text(&URL).trim();
        let is_jdbc = text.starts_with("jdbc:");
        let url = Url::parse(text.strip_prefix("jdbc:").unwrap_or(text)).map_err(|_| malformed_url())?;
        // A percent sign would be a Unix socket's folder, and a comma a list of hosts.
        let host = url.host_str().filter(|host| !host.is_empty() && !host.contains(['%', ',']));
        let host = host.ok_or_else(malformed_url)?.trim_matches(['[', ']']).to_ascii_lowercase();
        if !matches!(url.scheme(), "postgres" | "postgresql") || url.fragment().is_some() {
            return Err(malformed_url());
        }

        let mut login = Config::new();
        login.application_name("tarn");
        let given = read_url(&url, is_jdbc, &mut login)?;
        let user = settings.get(&USER).or(given.user.as_deref());
        let user =
            user.ok_or_else(|| Error::config("no user is given: set `jdbc-user`, or put one in the URL"))?;
        let database = match (settings.get(&DATABASE), given.database.as_deref()) {
            (Some(set), Some(in_url)) if set != in_url => {
                return Err(Error::config(format!(
                    "`jdbc-database` is {set:?}, but the URL names {in_url:?}"
                )));
            }
            (set, in_url) => set.or(in_url).unwrap_or(user),
        };
        login.user(user).dbname(database);
        if let Some(password) = settings.get(&PASSWORD).or(given.password.as_deref()) {
            login.password(password);
        }
        let has_ca = settings.get(&common::CA_CERT).is_some();
        let asked = settings.get(&SSL_MODE).or(given.ssl_mode.as_deref());
        let (mode, verify) =
            postgres_mode(asked, has_ca, [SslMode::Disable, SslMode::Prefer, SslMode::Require])
                .map_err(|problem| Error::config(format!("the URL's {problem}")))?;
        login.ssl_mode(mode);
        Ok(Self { host, port: url.port().unwrap_or(DEFAULT_PORT), verify, login })
    }

    pub fn endpoint(&self) -> String {
        let host = if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() };
        format!("postgres://{host}:{}/{}", self.port, self.login.get_dbname().unwrap_or_default())
    }
}

/// What a URL says that a setting can also say.
struct InUrl {
    user: Option<String>,
    password: Option<String>,
    database: Option<String>,
    ssl_mode: Option<String>,
}

fn read_url(url: &Url, is_jdbc: bool, login: &mut Config) -> Result<InUrl> {
    let mut given = InUrl {
        user: decode(url.username())?,
        password: decode(url.password().unwrap_or_default())?,
        database: decode(url.path().trim_start_matches('/'))?,
        ssl_mode: None,
    };
    for parameter in url.query().unwrap_or_default().split('&').filter(|it| !it.is_empty()) {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        // JDBC reads a plus sign as a space, and libpq as itself.
        let value = if is_jdbc { decode(&value.replace('+', " "))? } else { decode(value)? };
        match (key.to_ascii_lowercase().as_str(), value.as_deref().unwrap_or_default()) {
            ("user", _) => given.user.clone_from(&value),
            ("password", _) => given.password.clone_from(&value),
            ("dbname", _) => given.database.clone_from(&value),
            ("sslmode", mode) => given.ssl_mode = Some(mode.to_ascii_lowercase()),
            ("ssl", "" | "true") => _ = given.ssl_mode.get_or_insert_with(|| "verify-full".into()),
            ("ssl", "false") | ("gssencmode", "disable") => {}
            ("application_name" | "applicationname", name) => _ = login.application_name(name),
            ("options", options) => _ = login.options(options),
            ("channel_binding" | "channelbinding", mode) => _ = login.channel_binding(channel_binding(mode)?),
            ("sslrootcert", _) => {
                return Err(Error::config(
                    "the URL's `sslrootcert` names a file; give the certificate's text as `ca_cert`",
                ));
            }
            (name, _) if is_kerberos(name) => return Err(kerberos_refusal(key)),
            (name, _) if IGNORED_PARAMETERS.contains(&name) => {}
            _ => return Err(Error::config(format!("the URL's parameter `{key}` is not supported"))),
        }
    }
    Ok(given)
}

fn decode(text: &str) -> Result<Option<String>> {
    let decoded = percent_decode_str(text).decode_utf8().map_err(|_| malformed_url())?;
    Ok((!decoded.is_empty()).then(|| decoded.into_owned()))
}

fn channel_binding(mode: &str) -> Result<ChannelBinding> {
    match mode {
        "disable" => Ok(ChannelBinding::Disable),
        "prefer" => Ok(ChannelBinding::Prefer),
        "require" => Ok(ChannelBinding::Require),
        _ => Err(Error::config("the URL's `channel_binding` must be disable, prefer or require")),
    }
}

fn is_kerberos(key: &str) -> bool {
    let key = key.trim_start_matches("gravitino.bypass.").to_ascii_lowercase();
    key.contains("kerberos") || ["krb", "gss", "jaas", "sspi"].iter().any(|start| key.starts_with(start))
}

fn kerberos_refusal(key: &str) -> Error {
    Error::config(format!("`{key}` asks for Kerberos, which Tarn does not support"))
}

/// Never repeats the URL: a password in a malformed one cannot be found and masked.
fn malformed_url() -> Error {
    Error::config(
        "`jdbc-url` must look like postgres://USER@HOST:PORT/DATABASE or jdbc:postgresql://HOST:PORT/DATABASE, \
         with one TCP host and with special characters percent-encoded",
    )
}

#[cfg(test)]
mod tests {
    use tarn_proto::Properties;

    use super::*;

    fn parse(pairs: &[(&str, &str)]) -> Result<Target> {
        let properties: Properties =
            pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        Target::parse(&Settings::resolve(&crate::PROVIDER, &properties).unwrap())
    }

    fn refusal(pairs: &[(&str, &str)]) -> String {
        parse(pairs).err().unwrap().message
    }

    #[test]
    fn both_spellings_of_a_url_mean_the_same_login() {
        for pairs in [
            &[("url", "postgres://a%40b:p+%20w@DB/shop")][..],
            &[("url", "postgresql://db?user=a%40b&password=p+%20w&dbname=shop")],
            &[("jdbc-url", "jdbc:postgresql://db:5432/shop?user=a%40b&password=p%2B+w&currentSchema=x")],
            &[("url", "postgres://x:y@db"), ("user", "a@b"), ("password", "p+ w"), ("database", "shop")],
        ] {
            let target = parse(pairs).unwrap();
            assert_eq!(target.endpoint(), "postgres://db:5432/shop");
            assert_eq!(target.login.get_user(), Some("a@b"));
            assert_eq!(target.login.get_password(), Some("p+ w".as_bytes()));
        }
        assert_eq!(
            parse(&[("url", "postgres://u@[::1]:6432")]).unwrap().endpoint(),
            "postgres://[::1]:6432/u"
        );
    }

    #[test]
    fn tls_follows_the_url() {
        for (query, mode, verify) in [
            ("", SslMode::Prefer, Verify::Nothing),
            ("sslmode=require", SslMode::Require, Verify::Nothing),
            ("ssl=true", SslMode::Require, Verify::Full),
            ("sslmode=verify-ca&ssl=true", SslMode::Require, Verify::Issuer),
        ] {
            let target = parse(&[("url", &format!("jdbc:postgresql://u@db/shop?{query}"))]).unwrap();
            assert_eq!((target.login.get_ssl_mode(), target.verify), (mode, verify), "{query}");
        }
    }

    #[test]
    fn gravitinos_sslmode_is_honoured() {
        let pairs = [("url", "postgres://u@db"), ("gravitino.bypass.sslmode", "verify-full")];
        let target = parse(&pairs).unwrap();
        assert_eq!((target.login.get_ssl_mode(), target.verify), (SslMode::Require, Verify::Full));
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_by_name() {
        for (url, word) in [
            ("postgres://u@db/shop?hostaddr=127.0.0.1", "hostaddr"),
            ("postgres://u@db/shop?sslcert=client.pem", "sslcert"),
            ("postgres://u@db/shop?sslrootcert=ca.pem", "ca_cert"),
            ("postgres://u@db/shop?sslmode=always", "sslmode"),
            ("jdbc:postgresql://u@db/shop?kerberosServerName=pg", "Kerberos"),
            ("postgres://u@%2Fsockets/shop", "one TCP host"),
            ("postgres://u@a,b/shop", "one TCP host"),
            ("mysql://u@db/shop", "must look like"),
            ("postgres://db/shop", "jdbc-user"),
        ] {
            assert!(refusal(&[("url", url)]).contains(word), "{url}");
        }
        assert!(refusal(&[("url", "postgres://u@db/a"), ("jdbc-database", "b")]).contains("jdbc-database"));
        assert!(
            refusal(&[("url", "postgres://u@db"), ("authentication.kerberos.principal", "p")])
                .contains("Kerberos")
        );
        assert!(!refusal(&[("url", "postgres://u:CANARY/7f3@db/shop")]).contains("CANARY"));
    }
}
