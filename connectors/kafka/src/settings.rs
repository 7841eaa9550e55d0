//! The provider's settings, and what they mean together.

use std::{fmt, net::IpAddr};

use tarn_connector::{Error, Result, Setting, Settings, check_address, common};

const SERVERS: Setting =
    Setting::text("bootstrap.servers", "Brokers as host:port, with commas between them.")
        .aliases(&["uri", "url"])
        .required()
        .endpoint();
const PROTOCOL: Setting = Setting::choice(
    "security.protocol",
    &["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "What the brokers' listener speaks.",
)
.aliases(&["gravitino.bypass.security.protocol"])
.default("PLAINTEXT");
const MECHANISM: Setting = Setting::text("sasl.mechanism", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
    .aliases(&["sasl.mechanisms", "gravitino.bypass.sasl.mechanism"])
    .default("PLAIN");
const USER: Setting = Setting::text("sasl.username", "The SASL user.");
const PASSWORD: Setting = Setting::text("sasl.password", "The SASL password.").secret();
const JAAS: Setting =
    Setting::text("sasl.jaas.config", "A Java client's login line, in place of the user and password.")
        .aliases(&["gravitino.bypass.sasl.jaas.config"])
        .secret();
pub const REGISTRY_URL: Setting = Setting::url(
    "schema.registry.url",
    "A schema registry with Confluent's API. Gives topics their columns.",
)
.endpoint();
pub const REGISTRY_LOGIN: Setting =
    Setting::text("schema.registry.basic.auth.user.info", "USER:PASSWORD for the registry.")
        .aliases(&["basic.auth.user.info"])
        .secret();
pub const REGISTRY_TOKEN: Setting =
    Setting::text("schema.registry.bearer.auth.token", "A bearer token for the registry.")
        .aliases(&["bearer.auth.token"])
        .secret();

pub const ALL: &[Setting] = &[
    SERVERS,
    PROTOCOL,
    MECHANISM,
    USER,
    PASSWORD,
    JAAS,
    common::VERIFY_SSL,
    common::CA_CERT.aliases(&["ssl.truststore.certificates", "gravitino.bypass.ssl.truststore.certificates"]),
    REGISTRY_URL,
    REGISTRY_LOGIN,
    REGISTRY_TOKEN,
];

const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];
const DEFAULT_PORT: u16 = 9092;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// An IPv6 address has no brackets here.
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Like Kafka's own clients, this ignores a listener's name in front, as in `SSL://host:9093`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.split_once("://").map_or(text, |(_, rest)| rest);
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, port.parse::<u16>().ok()?),
            _ => (text, DEFAULT_PORT),
        };
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(bracketed) => bracketed.parse::<IpAddr>().ok()?.to_string(),
            None if is_plain_name(host) => host.to_ascii_lowercase(),
            None => return None,
        };
        (port != 0).then_some(Self { host, port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(out, "[{host}]:{port}") } else { write!(out, "{host}:{port}") }
    }
}

/// Host names and topic names are made of the same characters.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn listed_servers(settings: &Settings) -> impl Iterator<Item = &str> {
    settings.text(&SERVERS).split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

/// Never empty.
pub fn servers(settings: &Settings) -> Result<Vec<Address>> {
    let mut servers = Vec::new();
    for entry in listed_servers(settings) {
        // An entry is not quoted, since a mistaken one may hold a password.
        let address = Address::parse(entry).ok_or_else(|| {
            Error::config(format!("entry {} of `bootstrap.servers` is not host:port", servers.len() + 1))
        })?;
        if let Ok(literal) = address.host.parse::<IpAddr>() {
            check_address(literal)?;
        }
        servers.push(address);
    }
    if servers.is_empty() { Err(Error::config("`bootstrap.servers` names no broker")) } else { Ok(servers) }
}

pub fn endpoint(settings: &Settings) -> String {
    let mut servers: Vec<String> =
        listed_servers(settings).filter_map(Address::parse).map(|address| address.to_string()).collect();
    servers.sort();
    servers.dedup();
    servers.join(",")
}

pub fn uses_tls(settings: &Settings) -> bool {
    settings.text(&PROTOCOL).ends_with("SSL")
}

/// Refuses security settings of Kafka's own clients that would otherwise be ignored in silence.
pub fn refuse_unsupported(settings: &Settings) -> Result<()> {
    for (key, value) in settings.iter() {
        let name = key.trim_start_matches("gravitino.bypass.");
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(*start));
        let problem = if (key == MECHANISM.key && value.trim().eq_ignore_ascii_case("GSSAPI"))
            || (key == JAAS.key && value.contains("Krb5LoginModule"))
        {
            "asks for Kerberos (GSSAPI), which Tarn does not support"
        } else if starts_with_any(&["ssl.keystore.", "ssl.key.", "ssl.certificate."]) {
            "asks for a client certificate, which Tarn does not support"
        } else if starts_with_any(&["ssl.truststore.location", "ssl.ca.location"]) {
            "names a file; give the certificates as PEM text in `ca_cert`"
        } else {
            continue;
        };
        return Err(Error::config(format!("`{key}` {problem}")));
    }
    Ok(())
}

pub struct Login {
    pub mechanism: &'static str,
    pub user: String,
    pub password: String,
}

pub fn login(settings: &Settings) -> Result<Option<Login>> {
    let given = (settings.get(&USER), settings.get(&PASSWORD), settings.get(&JAAS));
    if !settings.text(&PROTOCOL).starts_with("SASL") {
        return match given {
            (None, None, None) => Ok(None),
            _ => Err(Error::config("SASL credentials need `security.protocol` SASL_SSL or SASL_PLAINTEXT")),
        };
    }
    let asked = settings.text(&MECHANISM).trim();
    let mechanism =
        MECHANISMS.into_iter().find(|known| known.eq_ignore_ascii_case(asked)).ok_or_else(|| {
            Error::config(format!("`sasl.mechanism` must be one of {}, not {asked:?}", MECHANISMS.join(", ")))
        })?;
    let (user, password) = match given {
        (Some(user), Some(password), None) => (user.to_owned(), password.to_owned()),
        (None, None, Some(line)) => jaas_option(line, "username")
            .zip(jaas_option(line, "password"))
            .ok_or_else(|| Error::config("`sasl.jaas.config` needs a username and a password"))?,
        _ => {
            return Err(Error::config(
                "SASL needs either `sasl.username` and `sasl.password`, or `sasl.jaas.config`",
            ));
        }
    };
    Ok(Some(Login { mechanism, user, password }))
}

/// Finds one option in a line such as `Module required username="a" password="b";`.
fn jaas_option(line: &str, wanted: &str) -> Option<String> {
    let mut rest = line;
    loop {
        let (before, after) = rest.split_once('=')?;
        let (value, after) = jaas_value(after.trim_start())?;
        if before.split_whitespace().next_back() == Some(wanted) {
            return Some(value);
        }
        rest = after;
    }
}

/// The value at the start of `text`, and what follows it.
fn jaas_value(text: &str) -> Option<(String, &str)> {
    let mut letters = text.chars();
    let Some(quote) = letters.next().filter(|first| matches!(*first, '"' | '\'')) else {
        let end = text.find(|letter: char| letter.is_whitespace() || letter == ';').unwrap_or(text.len());
        return Some((text[..end].to_owned(), &text[end..]));
    };
    let mut value = String::new();
    loop {
        match letters.next()? {
            '\\' => value.push(letters.next()?),
            letter if letter == quote => return Some((value, letters.as_str())),
            letter => value.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(pairs: &[(&str, &str)]) -> Settings {
        let properties: tarn_proto::Properties =
            pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Settings::resolve(&crate::PROVIDER, &properties).unwrap()
    }

    #[test]
    fn the_endpoint_does_not_depend_on_order_or_spelling() {
        let settings = resolved(&[("uri", "SSL://B.example:9093, [::1]:1,a.example,,a.example:9092,[::1]")]);
        assert_eq!(endpoint(&settings), "[::1]:1,[::1]:9092,a.example:9092,b.example:9093");
    }

    #[test]
    fn unusable_servers_are_refused() {
        for text in [",", "a:", "a:0", "a:70000", ":1", "::1", "a b:1", "me:pw@a:1", "a:1/x", "169.254.0.7:1"]
        {
            assert!(servers(&resolved(&[("uri", text)])).is_err(), "{text}");
        }
    }

    #[test]
    fn jaas_options_are_found_whatever_the_others_hold() {
        let line = r#"a.PlainLoginModule required password = "x\" username='y';" username='me' debug=true;"#;
        assert_eq!(jaas_option(line, "username").as_deref(), Some("me"));
        assert_eq!(jaas_option(line, "password").as_deref(), Some(r#"x" username='y';"#));
        assert_eq!(jaas_option(line, "debug").as_deref(), Some("true"));
        assert_eq!(jaas_option("M required password=\"open", "password"), None);
    }
}
