//! Where the settings point, and the settings that cannot be honoured.

use std::{fmt, net::IpAddr};

use tarn_connector::{Error, Result, Settings, check_address, secrets};
use url::Url;

const DEFAULT_PORT: u16 = 9083;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub host: String,
    pub port: u16,
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "thrift://{}:{}", self.host, self.port)
    }
}

/// Gives at least one server.
pub fn parse(uris: &str) -> Result<Vec<Server>> {
    uris.trim().trim_end_matches(',').split(',').map(|uri| parse_one(uri.trim())).collect()
}

fn parse_one(uri: &str) -> Result<Server> {
    let refuse = || {
        Error::config(format!(
            "`metastore.uris` must be like thrift://HOST:PORT, not {:?}",
            secrets::mask_value(uri)
        ))
    };
    let url = Url::parse(uri).map_err(|_| refuse())?;
    let has_more = !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || !matches!(url.path(), "" | "/");
    let host = url.host_str().unwrap_or_default().to_lowercase();
    if url.scheme() != "thrift" || host.is_empty() || has_more {
        return Err(refuse());
    }
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        check_address(address)?;
    }
    Ok(Server { host, port: url.port().unwrap_or(DEFAULT_PORT) })
}

/// The same for every order and spelling of the same servers.
pub fn endpoint(uris: &str) -> String {
    let mut servers: Vec<String> = parse(uris).unwrap_or_default().iter().map(Server::to_string).collect();
    servers.sort();
    servers.dedup();
    servers.join(",")
}

/// Refuses Gravitino's and Hadoop's settings that it would be wrong to ignore.
pub fn refuse_unsupported(settings: &Settings) -> Result<()> {
    for (key, value) in settings.iter() {
        if let Some(feature) = unsupported_feature(&key.to_lowercase(), &value.trim().to_lowercase()) {
            return Err(Error::config(format!("`{key}` asks for {feature}, which Tarn does not support")));
        }
    }
    match settings.undeclared_tls_key(&crate::PROVIDER) {
        Some(key) => {
            Err(Error::config(format!("`{key}` asks for TLS to the metastore, which Tarn does not support")))
        }
        None => Ok(()),
    }
}

fn unsupported_feature(key: &str, value: &str) -> Option<&'static str> {
    match (key.trim_start_matches("gravitino.bypass.").trim_start_matches("hive."), value) {
        ("metastore.sasl.enabled", "true") => Some("Kerberos (SASL)"),
        ("impersonation-enable", "true") => Some("impersonation"),
        ("metastore.thrift.framed.transport.enabled", "true") => Some("framed Thrift"),
        ("metastore.thrift.compact.protocol.enabled", "true") => Some("compact Thrift"),
        ("default.catalog", name) if name != "hive" => Some("a metastore catalog other than `hive`"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_the_same_servers_have_one_endpoint() {
        assert_eq!(endpoint("thrift://B/, thrift://[::1]:1,"), "thrift://[::1]:1,thrift://b:9083");
    }

    #[test]
    fn other_uris_are_refused_without_showing_a_password() {
        for uris in [",", "a:9083", "http://a", "thrift://", "thrift://a/b", "thrift://u:CANARY@a"] {
            let message = parse(uris).unwrap_err().message;
            assert!(message.contains("thrift://HOST:PORT") && !message.contains("CANARY"), "{message}");
        }
    }
}
