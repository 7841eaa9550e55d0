//! Which server to reach and how, from a JDBC or native URL and the settings beside it.

use percent_encoding::percent_decode_str;
use tarn_connector::{Error, Result, Settings, common};
use url::Url;

use crate::{PASSWORD, SSL_MODE, URL, USER};

const DEFAULT_PORT: u16 = 3306;
/// Other URL parameters tune a JDBC driver and are ignored. Ignoring one that holds any of these
/// words would give a connection less protected than was asked for, or to another place.
const UNSAFE_TO_IGNORE: &[&str] =
    &["ssl", "tls", "keystore", "truststore", "socketfactory", "localsocket", "unixsocket"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tls {
    Disabled,
    /// Encrypted if the server offers it.
    Preferred,
    /// Encrypted, to a server that could be anyone.
    Required,
    /// The issuer and the host name are checked. The driver cannot check the issuer alone.
    Verified,
}

pub struct Target {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    pub tls: Tls,
}

impl Target {
    pub fn new(settings: &Settings) -> Result<Self> {
        for (key, value) in settings.iter() {
            let names_a_plugin = simplify(key).contains("authenticationplugin");
            refuse_kerberos(key, if names_a_plugin { value } else { key })?;
        }
        if let Some(key) = settings.undeclared_tls_key(&crate::PROVIDER) {
            return Err(Error::config(format!(
                "`{key}` is not supported; Tarn uses TLS as `ssl-mode`, `ca_cert` and the URL say"
            )));
        }
        let mut target = Self::parse(settings.text(&URL))?;
        if let Some(user) = settings.get(&USER) {
            target.user = user.into();
        }
        if let Some(password) = settings.get(&PASSWORD) {
            target.password = password.into();
        }
        if let Some(mode) = settings.get(&SSL_MODE) {
            target.tls = tls_mode(mode)?;
        }
        if settings.get(&common::CA_CERT).is_some() {
            if target.tls == Tls::Disabled {
                return Err(Error::config("`ca_cert` is given, but TLS is disabled"));
            }
            target.tls = Tls::Verified;
        }
        if target.user.is_empty() {
            return Err(Error::config("a user is required, in `jdbc-user` or in the URL"));
        }
        Ok(target)
    }

    /// Errors never repeat the URL, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            Error::config(
                "`jdbc-url` must name one host, as in mysql://USER@HOST:3306 or jdbc:mysql://HOST:3306",
            )
        };
        let text = text.trim();
        let url = Url::parse(text.strip_prefix("jdbc:").unwrap_or(text)).map_err(|_| malformed())?;
        let host = url.host_str().filter(|host| !host.is_empty() && !host.contains([',', '(', '%']));
        let Some(host) = host.filter(|_| matches!(url.scheme(), "mysql" | "mariadb")) else {
            return Err(malformed());
        };
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut target = Self {
            host: host.to_ascii_lowercase(),
            port: url.port().unwrap_or(DEFAULT_PORT),
            user: decode(url.username()),
            password: decode(url.password().unwrap_or_default()),
            tls: Tls::Preferred,
        };
        target.read_parameters(&url)?;
        Ok(target)
    }

    fn read_parameters(&mut self, url: &Url) -> Result<()> {
        let mut mode = None;
        let mut wants_tls: Option<bool> = None;
        let mut verifies = false;
        for (key, value) in url.query_pairs() {
            let flag = || match simplify(&value).as_str() {
                "true" | "yes" | "1" => Ok(true),
                "false" | "no" | "0" => Ok(false),
                _ => Err(Error::config(format!("URL parameter `{key}` must be true or false"))),
            };
            refuse_kerberos(&key, &key)?;
            match simplify(&key).as_str() {
                "user" => self.user = value.to_string(),
                "password" => self.password = value.to_string(),
                "sslmode" => mode = Some(tls_mode(&value)?),
                "usessl" => wants_tls = wants_tls.max(Some(flag()?)),
                "requiressl" => wants_tls = wants_tls.max(flag()?.then_some(true)),
                "verifyservercertificate" | "verifyca" | "verifyidentity" => verifies |= flag()?,
                "defaultauthenticationplugin" | "authenticationplugins" => refuse_kerberos(&key, &value)?,
                // These serve to rule out versions before 1.2, which are never used.
                "enabledtlsprotocols" | "enabledsslprotocols" | "tlsversions" => {}
                other if other == "socket" || UNSAFE_TO_IGNORE.iter().any(|word| other.contains(word)) => {
                    return Err(Error::config(format!(
                        "URL parameter `{key}` is not supported; Tarn connects over TCP, with TLS as `ssl-mode` and `ca_cert` say"
                    )));
                }
                _ => {}
            }
        }
        self.tls = mode.unwrap_or(match (wants_tls, verifies) {
            (Some(false), _) => Tls::Disabled,
            (_, true) => Tls::Verified,
            (Some(true), false) => Tls::Required,
            (None, false) => Tls::Preferred,
        });
        Ok(())
    }

    pub fn endpoint(&self) -> String {
        format!("mysql://{}:{}", self.host, self.port)
    }
}

/// Drivers spell one word as `sslMode`, `ssl-mode` or `ssl_mode`.
fn simplify(word: &str) -> String {
    word.to_ascii_lowercase().replace(['-', '_'], "")
}

fn tls_mode(word: &str) -> Result<Tls> {
    match simplify(word).as_str() {
        "disabled" | "disable" => Ok(Tls::Disabled),
        "preferred" => Ok(Tls::Preferred),
        "required" | "trust" => Ok(Tls::Required),
        "verifyca" | "verifyidentity" | "verifyfull" => Ok(Tls::Verified),
        _ => Err(Error::config(
            "`sslMode` must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY",
        )),
    }
}

fn refuse_kerberos(key: &str, text: &str) -> Result<()> {
    let text = simplify(text);
    if ["kerberos", "keytab", "gssapi", "serviceprincipal"].iter().any(|word| text.contains(word)) {
        return Err(Error::config(format!("`{key}` asks for Kerberos, which is not supported")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jdbc_and_native_urls_name_the_same_server() {
        for url in [
            "mysql://ann:p%40ss@DB.example/shop",
            "jdbc:mysql://db.example:3306?user=ann&password=p%40ss&serverTimezone=UTC",
            "jdbc:mariadb://ann:p%40ss@db.example/?socketTimeout=5",
        ] {
            let target = Target::parse(url).unwrap();
            assert_eq!(target.endpoint(), "mysql://db.example:3306");
            assert_eq!((target.user.as_str(), target.password.as_str()), ("ann", "p@ss"));
        }
    }

    #[test]
    fn each_drivers_words_for_tls_are_understood() {
        for (query, tls) in [
            ("", Tls::Preferred),
            ("useSSL=false", Tls::Disabled),
            ("useSSL=true&requireSSL=false", Tls::Required),
            ("require_ssl=true&useSSL=false", Tls::Required),
            ("useSSL=true&verifyServerCertificate=true", Tls::Verified),
            ("sslMode=VERIFY_IDENTITY&useSSL=false", Tls::Verified),
            ("ssl-mode=verify-full", Tls::Verified),
        ] {
            assert_eq!(Target::parse(&format!("mysql://db?{query}")).unwrap().tls, tls, "{query}");
        }
    }

    #[test]
    fn gravitinos_ssl_mode_is_honoured() {
        let properties: tarn_proto::Properties =
            [("url", "mysql://ann@db"), ("gravitino.bypass.sslMode", "VERIFY_IDENTITY")]
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect();
        let settings = Settings::resolve(&crate::PROVIDER, &properties).unwrap();
        assert_eq!(Target::new(&settings).unwrap().tls, Tls::Verified);
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        for (url, named) in [
            ("postgres://db", "jdbc-url"),
            ("jdbc:mysql://one,two/shop", "one host"),
            ("jdbc:mysql:loadbalance://one/shop", "one host"),
            ("mysql://db?socket=anywhere", "`socket`"),
            ("mysql://db?sslMode=maybe", "sslMode"),
            ("mysql://db?trustCertificateKeyStoreUrl=x", "trustCertificateKeyStoreUrl"),
            ("mysql://db?defaultAuthenticationPlugin=authentication_kerberos_client", "Kerberos"),
        ] {
            let error = Target::parse(url).err().unwrap();
            assert!(error.message.contains(named), "{url}: {error}");
        }
    }
}
