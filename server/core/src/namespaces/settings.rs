//! Checking a provider's settings, and keeping their secrets.

use std::borrow::Cow;

use tarn_connector::{Context, Guarded, Provider, Settings, cloud, did_you_mean, near_miss, secrets};
use tarn_proto::{MASK, Properties};

use crate::{Core, Error, Result, Violation, secrets::Reference};

/// What to do with keys that the provider does not declare.
#[derive(Clone, Copy)]
pub(crate) enum Unknown {
    /// Unless it is a near miss, which would be ignored in silence and could show a secret.
    Keep,
    /// Holds the other keys that would have been right in that place, for the hint.
    Refuse(&'static [&'static str]),
}

pub(super) fn proper_key<'a>(provider: &Provider, key: &'a str) -> &'a str {
    provider.setting(key).map_or(key, |setting| setting.key)
}

/// The key that a catalog's free-form one was probably meant to be.
fn meant_key(provider: &Provider, key: &str) -> Option<&'static str> {
    let declared =
        provider.all_settings().flat_map(|it| [it.key].into_iter().chain(it.aliases.iter().copied()));
    // Whatever the provider, these are masked only if they are spelt right.
    let masked = ["password", "secret"].into_iter().filter(|_| !secrets::looks_secret(key));
    near_miss(key, declared.chain(["in-use", "read-only"]).chain(masked)).filter(|meant| *meant != key)
}

/// A setting's reference to a named secret is no secret itself, and reads as it was written.
fn shown<'a>(provider: Option<&Provider>, key: &str, value: &'a str) -> Cow<'a, str> {
    if provider.is_some() && Reference::parse(value).is_some() {
        return Cow::Borrowed(value);
    }
    secrets::masked(provider, key, value)
}

pub(crate) fn masked(provider: Option<&Provider>, mut properties: Properties) -> Properties {
    for (key, value) in &mut properties {
        if let Cow::Owned(hidden) = shown(provider, key, value) {
            *value = hidden;
        }
    }
    properties
}

pub(crate) fn endpoint_of(provider: &Provider, properties: &Properties) -> String {
    let endpoint = Settings::resolve(provider, properties).map(|settings| (provider.endpoint)(&settings));
    secrets::mask_value(&endpoint.unwrap_or_default()).into_owned()
}

/// Puts back the secrets that `new` has masked, unless it would send them somewhere else.
/// `is_given` says whether the request named a key; one that it did not name was carried over.
pub(crate) fn carry_secrets(
    provider: &Provider,
    old: &Properties,
    new: &mut Properties,
    is_given: impl Fn(&str) -> bool,
) -> Result<()> {
    let mut carried = Vec::new();
    for (key, value) in new.iter_mut() {
        let before = old.iter().find(|(held, _)| proper_key(provider, held) == proper_key(provider, key));
        let hidden = before.map(|(_, before)| (before, shown(Some(provider), key, before)));
        match hidden.filter(|(before, shown)| shown != *before) {
            Some((before, shown)) if shown == *value || !is_given(key) => {
                value.clone_from(before);
                carried.push(key.clone());
            }
            _ if value.contains(MASK) => {
                let problem = format!(
                    "`{key}` holds the mask {MASK}, which stands for no saved value here; give the real value"
                );
                return Err(Error::invalid(format!("properties.{key}"), problem));
            }
            _ => {}
        }
    }
    let is_for_storage = |key: &str| cloud::SETTINGS.iter().any(|it| it.key == proper_key(provider, key));
    // A source's own secret never goes to storage. The source says which files storage's secrets open.
    let destinations = |properties: &Properties, secret: &str| -> Properties {
        let endpoints = properties
            .iter()
            .filter_map(|(key, value)| Some((provider.setting(key).filter(|it| it.endpoint)?.key, value)));
        endpoints
            .filter(|(key, value)| !value.is_empty() && (is_for_storage(secret) || !is_for_storage(key)))
            .map(|(key, value)| (key.into(), value.trim_end_matches('/').into()))
            .collect()
    };
    match carried.iter().find(|key| destinations(old, key) != destinations(new, key)) {
        Some(key) => Err(Error {
            reason: "SECRET_REQUIRED",
            ..Error::invalid(
                format!("properties.{key}"),
                format!("the endpoint changed, so `{key}` must be given again"),
            )
        }),
        None => Ok(()),
    }
}

impl Core {
    pub(crate) fn provider(&self, name: &str) -> Result<&'static Provider> {
        let all = &self.options.providers;
        all.iter().copied().find(|provider| provider.is_named(name)).ok_or_else(|| {
            let hint = did_you_mean(
                name,
                all.iter().map(|provider| *provider.aliases.first().unwrap_or(&provider.name)),
            );
            let problem = if name.is_empty() {
                "a provider is required".into()
            } else {
                format!("there is no provider `{name}`")
            };
            Error::invalid("provider", format!("{problem}. {hint}"))
        })
    }

    pub(super) fn build_connector(
        &self,
        provider: &'static Provider,
        settings: &Settings,
    ) -> tarn_connector::Result<Guarded> {
        Guarded::connect(provider, &Context { settings, host: &self.options.host, shelf: &self.shelf })
    }

    /// Finds all that is wrong with settings, without contacting the source.
    pub(crate) fn check_settings(
        &self,
        provider: &'static Provider,
        properties: &Properties,
        unknown: Unknown,
    ) -> Result<Guarded> {
        let built = Settings::resolve(provider, properties)
            .map_err(|error| Violation::new(format!("properties.{}", error.key), error.to_string()))
            .and_then(|settings| {
                self.build_connector(provider, &settings).map_err(|error| {
                    let named = properties.keys().find(|key| error.message.contains(&format!("`{key}`")));
                    Violation::new(
                        named.map_or("properties".into(), |key| format!("properties.{key}")),
                        error.message,
                    )
                })
            });
        let mut violations = Vec::new();
        for key in properties.keys().filter(|key| provider.setting(key).is_none()) {
            let hint = match unknown {
                Unknown::Refuse(others) => did_you_mean(
                    key,
                    provider.all_settings().map(|setting| setting.key).chain(others.iter().copied()),
                ),
                Unknown::Keep => match meant_key(provider, key) {
                    Some(meant) => format!("Did you mean `{meant}`?"),
                    None => continue,
                },
            };
            violations.push(Violation::new(
                format!("properties.{key}"),
                format!("{} has no setting `{key}`. {hint}", provider.name),
            ));
        }
        match built {
            Ok(connector) => Error::check(violations).map(|()| connector),
            Err(violation) => {
                // A provider that refuses a key by name has more to say about it than a hint does.
                violations.retain(|other| other.field != violation.field);
                violations.push(violation);
                Err(Error::violating(violations))
            }
        }
    }
}
