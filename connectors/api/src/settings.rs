//! Declared settings, and values that have been checked against them.

use std::{fmt, str::FromStr};

use tarn_proto::{Properties, SettingType};

use crate::{Error, Provider, Result, secrets, tls};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Text,
    Boolean,
    Integer { min: u64, max: u64 },
    Number { min: f64, max: f64 },
    Choice(&'static [&'static str]),
    Url,
    Pem,
}

/// A property that a provider understands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub key: &'static str,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
    form: Form,
    pub required: bool,
    pub default: Option<&'static str>,
    pub secret: bool,
    pub endpoint: bool,
    pub per_catalog: bool,
}

impl Setting {
    pub const fn text(key: &'static str, help: &'static str) -> Self {
        let form = Form::Text;
        Self {
            key,
            aliases: &[],
            help,
            form,
            required: false,
            default: None,
            secret: false,
            endpoint: false,
            per_catalog: false,
        }
    }

    pub const fn boolean(key: &'static str, help: &'static str) -> Self {
        Self { form: Form::Boolean, ..Self::text(key, help) }
    }

    pub const fn integer(key: &'static str, min: u64, max: u64, help: &'static str) -> Self {
        Self { form: Form::Integer { min, max }, ..Self::text(key, help) }
    }

    pub const fn number(key: &'static str, min: f64, max: f64, help: &'static str) -> Self {
        Self { form: Form::Number { min, max }, ..Self::text(key, help) }
    }

    /// Any case is accepted, and reads as it is declared.
    pub const fn choice(key: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        Self { form: Form::Choice(choices), ..Self::text(key, help) }
    }

    /// An http or https URL.
    pub const fn url(key: &'static str, help: &'static str) -> Self {
        Self { form: Form::Url, ..Self::text(key, help) }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// Marks a setting that says where secrets are sent.
    pub const fn endpoint(self) -> Self {
        Self { endpoint: true, ..self }
    }

    pub const fn per_catalog(self) -> Self {
        Self { per_catalog: true, ..self }
    }

    /// Returns the value as connectors read it.
    fn check(&self, value: &str) -> Result<String, String> {
        let word = value.trim();
        let refuse =
            |expected: String| Err(format!("must be {expected}, not {:?}", secrets::mask_value(word)));
        match self.form {
            Form::Text => Ok(value.to_owned()),
            Form::Boolean => match word.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" => Ok("true".into()),
                "false" | "no" | "off" => Ok("false".into()),
                _ => refuse("true or false".into()),
            },
            Form::Integer { min, max } => match word.parse() {
                Ok(number) if (min..=max).contains(&number) => Ok(word.into()),
                _ => refuse(format!("a whole number from {min} to {max}")),
            },
            Form::Number { min, max } => match word.parse() {
                Ok(number) if (min..=max).contains(&number) => Ok(word.into()),
                _ => refuse(format!("a number from {min} to {max}")),
            },
            Form::Choice(choices) => match choices.iter().find(|choice| choice.eq_ignore_ascii_case(word)) {
                Some(choice) => Ok(choice.to_string()),
                None => refuse(format!("one of {}", choices.join(", "))),
            },
            Form::Url => match url::Url::parse(word) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(word.into()),
                _ => Err("must be a URL that starts with http:// or https://".into()),
            },
            Form::Pem => tls::parse_roots(value)
                .map(|_| value.into())
                .map_err(|error| format!("is not usable: {error}")),
        }
    }

    pub(crate) fn describe(&self) -> tarn_proto::Setting {
        let (setting_type, choices) = match self.form {
            Form::Text => (SettingType::Text, [].as_slice()),
            Form::Boolean => (SettingType::Boolean, [].as_slice()),
            Form::Integer { .. } => (SettingType::Integer, [].as_slice()),
            Form::Number { .. } => (SettingType::Number, [].as_slice()),
            Form::Choice(choices) => (SettingType::Choice, choices),
            Form::Url => (SettingType::Url, [].as_slice()),
            Form::Pem => (SettingType::Pem, [].as_slice()),
        };
        tarn_proto::Setting {
            key: self.key.into(),
            aliases: self.aliases.iter().map(ToString::to_string).collect(),
            help: self.help.into(),
            r#type: setting_type.into(),
            required: self.required,
            default_value: self.default.unwrap_or_default().into(),
            secret: self.secret,
            endpoint: self.endpoint,
            per_catalog: self.per_catalog,
            choices: choices.iter().map(ToString::to_string).collect(),
        }
    }
}

/// Settings that several providers share.
pub mod common {
    use super::{Form, Setting};

    pub const PAGE_SIZE: Setting =
        Setting::integer("page_size", 1, 1000, "How many objects discovery asks for at a time.")
            .default("100");
    pub const CONCURRENCY: Setting =
        Setting::integer("concurrency", 1, 256, "The most calls in flight on this connection.").default("16");
    pub const REQUESTS_PER_SECOND: Setting = Setting::number(
        "requests_per_second",
        0.01,
        1e6,
        "The most calls started a second. Unset means no limit.",
    );
    pub const TIMEOUT_SECONDS: Setting =
        Setting::number("timeout_seconds", 0.05, 3600.0, "How long one call may take.").default("30");
    pub const MAX_RETRIES: Setting =
        Setting::integer("max_retries", 0, 20, "How often discovery repeats a read that may yet succeed.")
            .default("4");
    pub const MAX_LISTING_SIZE: Setting = Setting::integer(
        "max_listing_size",
        1,
        100_000_000,
        "A listing with more entries than this is taken to be endless, and fails.",
    )
    .default("1000000");

    /// Every provider has these.
    pub const ALL: &[Setting] =
        &[PAGE_SIZE, CONCURRENCY, REQUESTS_PER_SECOND, TIMEOUT_SECONDS, MAX_RETRIES, MAX_LISTING_SIZE];

    pub const VERIFY_SSL: Setting =
        Setting::boolean("verify_ssl", "Whether to check the server's TLS certificate.").default("true");
    pub const CA_CERT: Setting = Setting {
        form: Form::Pem,
        ..Setting::text("ca_cert", "Certificates to trust in place of the system's, as PEM text.")
    };
    pub const REMOTE_CATALOG: Setting = Setting::text(
        "remote-catalog",
        "The catalog's name in the source. Defaults to its first name in Tarn.",
    )
    .per_catalog();
    pub const LOCATION: Setting =
        Setting::text("location", "The folder or URL under which managed data is kept.").per_catalog();
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct SettingError {
    pub key: String,
    pub problem: String,
}

/// A provider's settings under their proper keys, checked, and with defaults filled in.
#[derive(Clone, PartialEq, Eq)]
pub struct Settings {
    values: Properties,
}

impl Settings {
    /// Keys that the provider does not declare are kept, so that it can refuse them by name.
    pub fn resolve(provider: &Provider, properties: &Properties) -> Result<Self, SettingError> {
        let mut values = Properties::new();
        for (key, value) in properties.iter().filter(|(_, value)| !value.is_empty()) {
            let fail = |problem| SettingError { key: key.clone(), problem };
            let (proper_key, value) = match provider.setting(key) {
                Some(setting) => (setting.key, setting.check(value).map_err(fail)?),
                None => (key.as_str(), value.clone()),
            };
            if values.insert(proper_key.into(), value).is_some() {
                return Err(fail(format!("is given twice: it is another spelling of `{proper_key}`")));
            }
        }
        for setting in provider.all_settings() {
            if let Some(default) = setting.default {
                values.entry(setting.key.into()).or_insert_with(|| default.into());
            }
            if setting.required && !values.contains_key(setting.key) {
                return Err(SettingError {
                    key: setting.key.into(),
                    problem: format!("is required. {}", setting.help),
                });
            }
        }
        Ok(Self { values })
    }

    /// Never an empty string.
    pub fn get(&self, setting: &Setting) -> Option<&str> {
        self.values.get(setting.key).map(String::as_str)
    }

    /// For a setting that is required or has a default.
    pub fn text(&self, setting: &Setting) -> &str {
        self.get(setting).unwrap_or_default()
    }

    pub fn flag(&self, setting: &Setting) -> bool {
        self.get(setting) == Some("true")
    }

    /// Zero if it is unset.
    pub fn number<T: FromStr + Default>(&self, setting: &Setting) -> T {
        self.text(setting).parse().unwrap_or_default()
    }

    /// Every key and value, undeclared ones too.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// TLS as [`common::VERIFY_SSL`] and [`common::CA_CERT`] ask.
    pub fn tls(&self) -> Result<tls::ClientConfig> {
        let is_off = self.get(&common::VERIFY_SSL) == Some("false");
        self.tls_verifying(if is_off { tls::Verify::Nothing } else { tls::Verify::Full })
    }

    pub fn tls_verifying(&self, verify: tls::Verify) -> Result<tls::ClientConfig> {
        tls::client_config(verify, self.get(&common::CA_CERT))
            .map_err(|error| Error::config(format!("`ca_cert` is not usable: {error}")))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.values.keys()).finish()
    }
}

/// Suggests the known word that `typed` most resembles, or else lists them all.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed: String = typed.to_lowercase().chars().take(100).collect();
    let scored = known.iter().map(|word| (strsim::jaro_winkler(&typed, word), word));
    match scored.max_by(|left, right| left.0.total_cmp(&right.0)) {
        Some((likeness, word)) if likeness > 0.85 => format!("Did you mean `{word}`?"),
        _ => format!("Use one of: {}.", known.join(", ")),
    }
}
