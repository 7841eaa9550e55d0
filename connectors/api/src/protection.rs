//! Settings that ask for a protected connection, and so must never be ignored.

use crate::{Error, Provider, Result, Settings};

/// Parts of drivers' keys, without case or punctuation. A pool's `connectionProperties` can hold any.
const TLS_WORDS: [&str; 10] = [
    "cacert",
    "channelbinding",
    "connectionproperties",
    "keystore",
    "requireauth",
    "socketfactory",
    "truststore",
    "verifyca",
    "verifyidentity",
    "verifyservercertificate",
];

impl Settings {
    pub(crate) fn refuse_kerberos(&self) -> Result<()> {
        match self.switched_on().find(|(key, value)| asks_for_kerberos(key, value)) {
            Some((key, _)) => {
                Err(Error::config(format!("`{key}` asks for Kerberos, which Tarn does not support")))
            }
            None => Ok(()),
        }
    }

    /// A key about TLS that the provider does not read.
    pub fn undeclared_tls_key(&self, provider: &Provider) -> Option<&str> {
        self.switched_on()
            .map(|(key, _)| key)
            .find(|key| provider.setting(key).is_none() && is_about_tls(key))
    }

    fn switched_on(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter(|(_, value)| !value.trim().eq_ignore_ascii_case("false"))
    }
}

fn asks_for_kerberos(key: &str, value: &str) -> bool {
    let (key, value) = (key.to_ascii_lowercase(), value.trim().to_ascii_lowercase());
    ["kerberos", "keytab", "krb5"].iter().any(|word| key.contains(*word))
        || (key.contains("auth") && matches!(value.as_str(), "kerberos" | "gssapi" | "spnego"))
}

fn is_about_tls(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let words: Vec<&str> = key.split(['.', '-', '_']).collect();
    // Only at the ends of a word, or `accessLevel` would count.
    let names_it = |word: &&str| ["ssl", "tls"].iter().any(|it| word.starts_with(*it) || word.ends_with(*it));
    let joined = words.concat();
    words.iter().any(names_it) || TLS_WORDS.iter().any(|word| joined.contains(*word))
}
