//! Reading secret values: to hand them to what may use them, and to keep them from what may not.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde_json::Value;
use tarn_connector::secrets::{Redactor, looks_secret, mask_value};
use tarn_proto::{Catalog, Connection, MASK, Privilege, Properties, Secret, Webhook, names, tap_parameter};
use tarn_store::Id;
use url::Url;

use super::Reference;
use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place},
    db::Db,
    namespaces::masked,
    record::{Body, Record},
    taps::SavedTap,
};

/// As in [`Redactor`]. A shorter value must not be masked in a longer spelling either.
const SHORTEST_MASKED: usize = 4;

/// The ways that a script's error may spell a value, besides those that [`Redactor`] knows.
fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    if value.len() < SHORTEST_MASKED {
        return Vec::new();
    }
    let quoted = Value::from(value).to_string();
    let in_json = quoted[1..quoted.len() - 1].to_owned();
    let in_path = tarn_http::escape(value).unwrap_or_default();
    vec![value.to_owned(), in_json, in_path, BASE64_STANDARD_NO_PAD.encode(value)]
}

/// What a reply hides of a setting: all of it, or the password of its URL.
fn hidden_parts(value: &str, shown: &str) -> Vec<String> {
    if shown == value {
        return Vec::new();
    }
    let mut parts = vec![value.to_owned()];
    if let Some((before, after)) = shown.split_once(MASK) {
        parts.extend(value.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).map(str::to_owned));
    }
    parts.extend(Url::parse(value).ok().and_then(|url| url.password().map(str::to_owned)));
    parts
}

impl Db<'_> {
    /// Takes USE_SECRET, whether or not the secret exists.
    pub(super) fn usable_secret(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        name: &str,
    ) -> Result<Option<Record<Secret>>> {
        let secret = self.find::<Secret>(metalake_id, name)?;
        let place = Place::Member(Secret::KIND, secret.as_ref().map_or(NO_ROW, |it| it.id));
        let what = format!("secret {}", names::full_name([name]));
        self.rights(caller, metalake_id)?.require(Privilege::UseSecret, &place, &what)?;
        Ok(secret)
    }

    /// A secret's keys and values, which must not be saved or shown. Takes USE_SECRET.
    pub fn secret_values(&mut self, caller: &Caller, metalake_id: Id, name: &str) -> Result<Properties> {
        let secret = self.usable_secret(caller, metalake_id, name)?.ok_or_else(|| {
            let name = names::full_name([name]);
            let message = format!("secret {name} does not exist; create it with `tarn secret create {name}`");
            Error::refused("SECRET_MISSING", message)
        })?;
        Ok(secret.body.properties)
    }

    /// Masks every secret that a metalake holds: the named ones, and those inside settings.
    pub fn metalake_redactor(&mut self, metalake_id: Id) -> Result<Redactor> {
        let mut values: Vec<String> = Vec::new();
        for secret in self.all::<Secret>(metalake_id)? {
            for value in secret.body.properties.into_values() {
                values.extend(hidden_parts(&value, &mask_value(&value)));
                values.push(value);
            }
        }
        for tap in self.all::<SavedTap>(metalake_id)? {
            let tap = tap.body.tap;
            values.extend(hidden_parts(&tap.endpoint, &mask_value(&tap.endpoint)));
            for (key, parameter) in tap.parameters {
                if let Some(tap_parameter::Value::Text(text)) = parameter.value {
                    values.extend(looks_secret(&key).then_some(text));
                }
            }
        }
        let catalogs = self.all::<Catalog>(metalake_id)?.into_iter();
        let catalogs = catalogs.map(|it| (it.body.provider, it.body.properties));
        let connections = self.all::<Connection>(metalake_id)?.into_iter();
        let connections = connections.map(|it| (it.body.provider, it.body.properties));
        for (provider, properties) in catalogs.chain(connections) {
            let shown = masked(self.core.provider(&provider).ok(), properties.clone());
            values.extend(
                properties.values().zip(shown.values()).flat_map(|(it, shown)| hidden_parts(it, shown)),
            );
        }
        values.extend(self.all::<Webhook>(metalake_id)?.into_iter().map(|webhook| webhook.body.secret));
        let credentials =
            self.service_credentials(metalake_id)?.into_iter().map(|(_, credential)| credential);
        values.extend(credentials.filter(|credential| Reference::parse(credential).is_none()));

        let spelt: Vec<String> = values.iter().map(String::as_str).flat_map(spellings).collect();
        Ok(Redactor::of(spelt.iter().map(String::as_str)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_however_a_traceback_spells_it() {
        let spelt = spellings("top line\nnext\n");
        let redactor = Redactor::of(spelt.iter().map(String::as_str));
        for text in ["top line\nnext", r"top line\nnext", "top%20line%0Anext", "dG9wIGxpbmUKbmV4dA"] {
            assert_eq!(redactor.mask_known(text), MASK, "{text}");
        }
    }

    #[test]
    fn a_password_is_found_apart_from_its_url() {
        let parts =
            hidden_parts("jdbc:mysql://db/x?password=dummy&a=b", "jdbc:mysql://db/x?password=******&a=b");
        assert!(parts.contains(&"dummy".to_owned()));
        assert!(hidden_parts("postgres://reader@db/x", "postgres://reader@db/x").is_empty());
    }
}
