//! `${secret:NAME.KEY}` in a setting: who may write it, and what it stands for.

use tarn_connector::{Provider, common};
use tarn_proto::{Catalog, Connection, Properties, Secret};
use tarn_store::Id;

use crate::{
    Caller, Error, Result, Violation,
    access::{Place, Rights},
    db::Db,
    record::{Body, Record},
};

pub(super) const OPENING: &str = "${secret:";
const LONGEST_WORD: usize = 255;

pub(super) fn is_key(text: &str) -> bool {
    (1..=LONGEST_WORD).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
}

/// Without a dot, since the first one in a reference ends the name.
pub(super) fn is_name(text: &str) -> bool {
    is_key(text) && !text.contains('.')
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference<'a> {
    pub name: &'a str,
    pub key: &'a str,
}

impl<'a> Reference<'a> {
    /// A reference is a whole value, so that what it stands for is masked as a whole.
    pub fn parse(value: &'a str) -> Option<Self> {
        let (name, key) = value.strip_prefix(OPENING)?.strip_suffix('}')?.split_once('.')?;
        (is_name(name) && is_key(key)).then_some(Self { name, key })
    }

    pub(super) fn value_in(self, secret: Option<Record<Secret>>, field: &str) -> Result<String> {
        let Self { name, key } = self;
        let problem = match secret.map(|mut secret| secret.body.properties.remove(key)) {
            Some(Some(value)) => return Ok(value),
            Some(None) => format!("secret {name} has no key `{key}`; see `tarn secret get {name}`"),
            None => format!("secret {name} does not exist; see `tarn secret list`"),
        };
        Err(Error::invalid(field, problem))
    }
}

/// Each with the key of the setting that holds it.
fn references(properties: &Properties) -> impl Iterator<Item = (&str, Reference<'_>)> {
    properties.iter().filter_map(|(key, value)| Some((key.as_str(), Reference::parse(value)?)))
}

/// In any setting but a secret one, the value could come back as an endpoint or a name.
fn check_placement(provider: &Provider, properties: &Properties) -> Result<()> {
    let misplaced =
        properties.iter().filter(|(_, value)| value.contains(OPENING)).filter_map(|(key, value)| {
            let problem = if !provider.setting(key).is_some_and(|setting| setting.secret) {
                let secret = provider.all_settings().filter(|setting| setting.secret);
                let allowed: Vec<&str> = secret.map(|setting| setting.key).collect();
                let allowed = if allowed.is_empty() { "none".into() } else { allowed.join(", ") };
                format!("`{key}` cannot refer to a secret. Settings of {} that can: {allowed}", provider.name)
            } else if Reference::parse(value).is_none() {
                format!("write `{key}` as ${{secret:NAME.KEY}}, with nothing around it")
            } else {
                return None;
            };
            Some(Violation::new(format!("properties.{key}"), problem))
        });
    Error::check(misplaced.collect())
}

/// The settings that bear on where secrets go. Not only endpoints do: so does whether TLS is checked.
fn route<'a>(provider: &Provider, properties: &'a Properties) -> Vec<(&'static str, &'a str)> {
    let declared =
        properties.iter().filter_map(|(key, value)| Some((provider.setting(key)?.key, value.as_str())));
    let is_tuning = |key: &str| common::ALL.iter().any(|setting| setting.key == key);
    let mut route: Vec<_> = declared.filter(|(key, value)| !value.is_empty() && !is_tuning(key)).collect();
    route.sort_unstable();
    route
}

impl Db<'_> {
    /// Call it before settings are saved or tried. `before` is what is saved now, or else empty.
    pub fn check_secret_references(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        provider: &Provider,
        before: &Properties,
        after: &Properties,
    ) -> Result<()> {
        if route(provider, before) != route(provider, after) {
            for (_, Reference { name, .. }) in references(after) {
                self.usable_secret(caller, metalake_id, name)?;
            }
        }
        check_placement(provider, after)?;
        self.resolve_secrets(metalake_id, after).map(drop)
    }

    /// The settings as a connector gets them. They are read at each call, and must not be saved or shown.
    pub fn resolve_secrets(&mut self, metalake_id: Id, properties: &Properties) -> Result<Properties> {
        let mut resolved = properties.clone();
        for (setting, reference) in references(properties) {
            let secret = self.find::<Secret>(metalake_id, reference.name)?;
            resolved.insert(setting.into(), reference.value_in(secret, &format!("properties.{setting}"))?);
        }
        Ok(resolved)
    }

    /// Fails if anything refers to a key that `secret` is about to lose. An ingestion's settings are
    /// on its connections.
    pub(super) fn check_unused(
        &mut self,
        rights: &Rights,
        secret: &Record<Secret>,
        is_lost: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let catalogs = self.all::<Catalog>(secret.metalake_id)?.into_iter();
        let catalogs = catalogs.map(|it| (Place::Catalog(it.id), Catalog::KIND, it.name, it.body.properties));
        let connections = self.all::<Connection>(secret.metalake_id)?.into_iter();
        let connections = connections.map(|it| (it.place(), Connection::KIND, it.name, it.body.properties));
        for (place, kind, name, properties) in catalogs.chain(connections) {
            let lost = references(&properties).find(|(_, it)| it.name == secret.name && is_lost(it.key));
            if let Some((_, Reference { key, .. })) = lost {
                let user = if rights.sees(&place) {
                    format!("{kind} {name}")
                } else {
                    "a catalog or connection".into()
                };
                let message = format!("{user} uses `{key}` of secret {}; change that first", secret.name);
                return Err(Error::refused("SECRET_IN_USE", message));
            }
        }
        for (user, credential) in self.service_credentials(secret.metalake_id)? {
            let lost = Reference::parse(&credential).filter(|it| it.name == secret.name && is_lost(it.key));
            if let Some(Reference { key, .. }) = lost {
                let message = format!("{user} uses `{key}` of secret {}; change that first", secret.name);
                return Err(Error::refused("SECRET_IN_USE", message));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_a_whole_value_whose_first_dot_ends_the_name() {
        let parsed = Reference::parse("${secret:kafka-1.sasl.password}");
        assert_eq!(parsed, Some(Reference { name: "kafka-1", key: "sasl.password" }));
        for value in
            ["${secret:a}", "${secret:.b}", "${secret:a.}", "id:${secret:a.b}", "${secret:a.b}${secret:a.c}"]
        {
            assert_eq!(Reference::parse(value), None, "{value}");
        }
    }
}
