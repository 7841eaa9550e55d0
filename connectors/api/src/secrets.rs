//! Finding secrets in properties, URLs and messages, and masking them.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use percent_encoding::percent_decode_str;
use regex::Regex;
use tarn_proto::{MASK, Properties};
use url::form_urlencoded::byte_serialize;

use crate::{Provider, Settings};

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)
        passw(or)?d | passphrase | secret | credential | authorization | jaas
        | token($|[a-hj-rt-z0-9_.\-])       # not `tokenizer` or `max_tokens`
        | (^|[_.\-])(pwd|sas)($|[_.\-])
        | (access|api|private|account|shared|encryption|signing)[_.\-\ ]?key
        | connection[_.\-]?string | user\.info";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Each alternative captures the secret alone.
static SECRET_IN_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        ://[^/:@\s]*:([^\s/]+|[0-9]*[^0-9/\s,]\S*)@  # a password; one with a slash must not start like a port
        | https?://([^/:@\s]+)@                      # a token in place of a user
        | (?i-u:jdbc:oracle:[a-z0-9]+:)[^/:@\s]+/("[^"]*"|[^@\s]+)@
        | [A-Za-z0-9_]/([^/@\s]+)@//                 # Oracle's user/password@//host
        | :([^/\s]+)@(?:tcp|unix)\(                  # Go's user:password@tcp(host)
        | (?i-u:password|passwd|pwd|secret|token|api_?key)"\s*:\s*"((?:[^"\\]|\\.)+)"
        | (?i-u:password|passwd|pwd|secret|token|signature|\bsig|accountkey|api_?key)
          =("[^"]*"|'[^']*'|\{[^}]*\}|[^&;\s]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Finding one secret can take a search to the end of the text, so finding them all can take its length squared.
const MOST_BYTES_SEARCHED: usize = 32 << 20;

/// Where the secrets are, in order. In a long text that is full of them, the last is all the rest.
fn secrets_in(value: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut searched) = (0, 0);
    std::iter::from_fn(move || {
        let found = SECRET_IN_VALUE.captures_at(value, start)?;
        let whole = found.get_match();
        let secret = found.iter().skip(1).flatten().next().unwrap_or(whole).range();
        searched += value.len() - start;
        if searched > MOST_BYTES_SEARCHED {
            start = value.len();
            return Some(secret.start..value.len());
        }
        start = whole.end();
        Some(secret)
    })
}

pub fn looks_secret(key: &str) -> bool {
    SECRET_KEY.is_match(key)
}

/// Masks passwords inside URLs and connection strings.
pub fn mask_value(value: &str) -> Cow<'_, str> {
    if !value.contains(['@', '=', '"']) {
        return Cow::Borrowed(value);
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for secret in secrets_in(value) {
        masked.extend([&value[copied..secret.start], MASK]);
        copied = secret.end;
    }
    if masked.is_empty() { Cow::Borrowed(value) } else { Cow::Owned(masked + &value[copied..]) }
}

pub fn mask_in_place(value: &mut String) {
    if let Cow::Owned(masked) = mask_value(value) {
        *value = masked;
    }
}

/// A declared setting is secret if it says so. Any other key is judged by its looks.
fn is_secret(provider: Option<&Provider>, key: &str) -> bool {
    provider
        .and_then(|provider| provider.setting(key))
        .map_or_else(|| looks_secret(key), |setting| setting.secret)
}

/// A property's value as replies show it.
pub fn masked<'a>(provider: Option<&Provider>, key: &str, value: &'a str) -> Cow<'a, str> {
    if !value.is_empty() && is_secret(provider, key) { Cow::Owned(MASK.into()) } else { mask_value(value) }
}

pub fn mask_properties(provider: Option<&Provider>, properties: &mut Properties) {
    for (key, value) in properties {
        if let Cow::Owned(hidden) = masked(provider, key, value) {
            *value = hidden;
        }
    }
}

/// Takes one connection's secrets out of messages, since sources echo them in errors.
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    /// Anything shorter would mask parts of ordinary words, and so give itself away.
    const SHORTEST: usize = 4;

    pub fn new(provider: &Provider, settings: &Settings) -> Self {
        let mut secrets: Vec<String> = Vec::new();
        for (key, value) in settings.iter() {
            if is_secret(Some(provider), key) {
                // `id:secret` pairs are sent in halves.
                secrets.extend(
                    [value.trim()]
                        .into_iter()
                        .chain(value.split_once(':').map(|pair| pair.1))
                        .map(String::from),
                );
            }
            for secret in secrets_in(value).map(|place| &value[place]) {
                secrets
                    .extend([secret.to_owned(), percent_decode_str(secret).decode_utf8_lossy().into_owned()]);
            }
        }
        Self::of(secrets.iter().map(String::as_str))
    }

    /// Finds each secret as it is, and as a form or a JSON string spells it.
    pub fn of<'a>(given: impl IntoIterator<Item = &'a str>) -> Self {
        let mut secrets: Vec<String> = Vec::new();
        for secret in given.into_iter().filter(|secret| secret.len() >= Self::SHORTEST) {
            let in_form: String = byte_serialize(secret.as_bytes()).collect();
            let in_json = secret.replace('\\', r"\\").replace('"', "\\\"");
            secrets.extend([secret.to_owned(), in_form, in_json.replace('/', r"\/"), in_json]);
        }
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets }
    }

    /// Masks the known secrets alone. Masking by looks could cut another in half before it is found.
    pub fn mask_known(&self, message: &str) -> String {
        self.secrets.iter().fold(message.to_owned(), |message, secret| message.replace(secret, MASK))
    }

    pub fn redact(&self, message: &str) -> String {
        mask_value(&self.mask_known(message)).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_judged_by_their_looks() {
        for key in
            ["jdbc.password", "extra.fs.s3a.secret.key", "accessToken", "fs.azure.account.key.x", "db_pwd"]
        {
            assert!(looks_secret(key), "{key}");
        }
        for key in ["tokenizer", "max_tokens", "primary_key", "owner", "kansas", "partition.key"] {
            assert!(!looks_secret(key), "{key}");
        }
    }

    #[test]
    fn passwords_inside_values_are_masked() {
        for (value, expected) in [
            ("postgres://u:p@ss@db:5432/shop", "postgres://u:******@db:5432/shop"),
            ("s3a://KEY:se/cret@lake/t", "s3a://KEY:******@lake/t"),
            ("https://abc123@example.org/x", "https://******@example.org/x"),
            ("jdbc:mysql://db/x?user=u&Password=p1&a=b", "jdbc:mysql://db/x?user=u&Password=******&a=b"),
            ("Login required password=\"a b\";", "Login required password=******;"),
            ("https://a.example/c?sv=1&sig=abc", "https://a.example/c?sv=1&sig=******"),
            ("jdbc:oracle:thin:scott/tiger@h:1521/x", "jdbc:oracle:thin:scott/******@h:1521/x"),
            ("jdbc:oracle:oci:scott/\"ti@ger\"@tns", "jdbc:oracle:oci:scott/******@tns"),
            ("scott/tiger@//h:1521/x", "scott/******@//h:1521/x"),
            ("app:p1@tcp(db:3306)/shop", "app:******@tcp(db:3306)/shop"),
            ("Server=db;PWD={a;b};UID=u", "Server=db;PWD=******;UID=u"),
            (r#"{"user": "u", "password": "a\"b"}"#, r#"{"user": "u", "password": "******"}"#),
        ] {
            assert_eq!(mask_value(value), expected);
        }
    }

    #[test]
    fn an_echoed_secret_is_found_however_it_is_escaped() {
        let echo = r#"a/b"c, a%2Fb%22c, a/b\"c, a\/b\"c"#;
        assert_eq!(Redactor::of(["a/b\"c"]).redact(echo), "******, ******, ******, ******");
    }

    #[test]
    fn ordinary_locations_are_left_alone() {
        for value in [
            "abfss://box@account.dfs.core.windows.net/t",
            "hdfs://node:8020/user/a@example.org/t",
            "postgres://reader@db/shop",
            "s3://lake/t/day=1",
            "jdbc:oracle:thin:@//h:1521/x",
            "hive/node@EXAMPLE.ORG",
            r#"{"name":"password","type":"string"}"#,
        ] {
            assert_eq!(mask_value(value), value);
        }
    }

    #[test]
    fn a_long_text_full_of_secrets_is_masked_to_its_end() {
        // Each `://a:b` may yet turn out to start a password, until the text ends.
        let text = "://a:b&pwd=hidden&".repeat(50_000);
        let masked = mask_value(&text);
        assert!(masked.starts_with("://a:b&pwd=******&://a:b") && masked.ends_with("&pwd=******"));
        assert!(!masked.contains("hidden"));
    }
}
