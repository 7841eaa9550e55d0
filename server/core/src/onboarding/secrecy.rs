//! Keeping secret values out of an onboarding.

use tarn_connector::secrets::{Redactor, looks_secret};
use tarn_proto::{Privilege, Secret, TapParameter, tap_parameter::Value};

use super::Opened;
use crate::{Error, Result, db::Db};

impl Opened {
    /// Only of secrets that the caller may use, since masking the others would confirm a guess at them.
    fn redactor_of_keys(&self, db: &mut Db<'_>, is_included: impl Fn(&str) -> bool) -> Result<Redactor> {
        let rights = db.rights(&self.caller, self.metalake.id)?;
        let mut secrets = db.all::<Secret>(self.metalake.id)?;
        secrets.retain(|secret| rights.allows(Privilege::UseSecret, &secret.place()));
        let properties = secrets.iter().flat_map(|secret| &secret.body.properties);
        Ok(Redactor::of(properties.filter(|(key, _)| is_included(key)).map(|(_, value)| value.as_str())))
    }

    /// For what people type into the chat.
    pub(super) fn masked(&self, db: &mut Db<'_>, text: &str) -> Result<String> {
        Ok(self.redactor_of_keys(db, |_| true)?.redact(text))
    }

    /// Knows tokens and passwords. A user's name may be in a secret and be a fair parameter too.
    pub(super) fn credentials(&self, db: &mut Db<'_>) -> Result<Redactor> {
        self.redactor_of_keys(db, looks_secret)
    }
}

pub(super) fn check_holds_none(credentials: &Redactor, key: &str, parameter: &TapParameter) -> Result<()> {
    let texts = match &parameter.value {
        Some(Value::Text(text)) => std::slice::from_ref(text),
        Some(Value::List(list)) => list.values.as_slice(),
        Some(Value::Column(_)) | None => return Ok(()),
    };
    if texts.iter().all(|text| credentials.mask_known(text) == *text) {
        return Ok(());
    }
    let problem = format!("parameter {key} holds the value of a secret; choose that secret instead");
    Err(Error::invalid(format!("parameters.{key}"), problem))
}
