//! What the choices come to for one dataset. Nothing is looked up here.

use prost::Message;
use tarn_proto::{
    Dataset, DatasetAuthKind, DatasetParameter, Onboarding, Tap, TapParameter, tap_parameter::Value,
};
use xxhash_rust::xxh3::xxh3_64;

/// All that a dataset's tap is built from.
pub(super) struct Draft {
    /// A parameter that is given several values is multi-valued here, so that the script loops over them.
    pub dataset: Dataset,
    /// Its secret and parameters.
    pub tap: Tap,
}

/// None if it needs no auth.
pub(super) fn secret_keys(dataset: &Dataset) -> &[String] {
    dataset.auth.as_ref().map(|auth| auth.secret_keys.as_slice()).unwrap_or_default()
}

pub(super) fn needs_auth(dataset: &Dataset) -> bool {
    dataset.auth.as_ref().is_some_and(|auth| auth.kind() != DatasetAuthKind::Unspecified)
        || !secret_keys(dataset).is_empty()
}

pub(super) fn is_several(parameter: &TapParameter) -> bool {
    matches!(parameter.value, Some(Value::List(_) | Value::Column(_)))
}

/// The value that a dataset's tap gets for one of its parameters.
pub(super) fn value_of(
    onboarding: &Onboarding,
    dataset: &Dataset,
    parameter: &DatasetParameter,
) -> Option<TapParameter> {
    let own =
        onboarding.settings.get(&dataset.id).and_then(|settings| settings.parameters.get(&parameter.name));
    let has_default = parameter.required && !parameter.default_value.is_empty();
    let default = || TapParameter { value: Some(Value::Text(parameter.default_value.clone())) };
    own.or(onboarding.parameters.get(&parameter.name)).cloned().or_else(|| has_default.then(default))
}

impl Draft {
    pub fn of(onboarding: &Onboarding, dataset: &Dataset) -> Self {
        let own_secret =
            onboarding.settings.get(&dataset.id).map(|it| &it.secret).filter(|it| !it.is_empty());
        // A document may leave its auth out or make it optional, and its script sends what there is.
        let takes_shared = needs_auth(dataset) || dataset.operation.is_some();
        let secret = own_secret.or(takes_shared.then_some(&onboarding.secret)).cloned().unwrap_or_default();
        let mut draft = Self { dataset: dataset.clone(), tap: Tap { secret, ..Tap::default() } };
        for parameter in &mut draft.dataset.parameters {
            if let Some(value) = value_of(onboarding, dataset, parameter) {
                parameter.multi_valued |= is_several(&value);
                draft.tap.parameters.insert(parameter.name.clone(), value);
            }
        }
        draft
    }

    /// Changes when the tap has to be built again.
    pub fn digest(&self) -> u64 {
        xxh3_64(&[self.dataset.encode_length_delimited_to_vec(), self.tap.encode_to_vec()].concat())
    }

    /// The names of the required parameters that have no value.
    pub fn missing_parameters(&self) -> Vec<&str> {
        let required = self.dataset.parameters.iter().filter(|parameter| parameter.required);
        required.map(|it| it.name.as_str()).filter(|name| !self.tap.parameters.contains_key(*name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::{DatasetAuth, DatasetSettings, TapValues};

    use super::*;

    fn text(value: &str) -> TapParameter {
        TapParameter { value: Some(Value::Text(value.into())) }
    }

    fn prices() -> Dataset {
        let parameter = |(name, default_value): (&str, &str)| DatasetParameter {
            name: name.into(),
            required: true,
            default_value: default_value.into(),
            ..DatasetParameter::default()
        };
        let parameters = [("ticker", ""), ("day", "{{TODAY}}"), ("market", "")].map(parameter).to_vec();
        Dataset { id: "prices".into(), parameters, ..Dataset::default() }
    }

    #[test]
    fn a_datasets_own_value_wins_over_the_shared_one_and_that_over_the_default() {
        let mut onboarding = Onboarding::default();
        onboarding.parameters.extend([("ticker".to_owned(), text("A")), ("other".to_owned(), text("x"))]);
        let shared = Draft::of(&onboarding, &prices());
        assert_eq!(shared.tap.parameters.values().collect::<Vec<_>>(), [&text("{{TODAY}}"), &text("A")]);
        assert_eq!(shared.missing_parameters(), ["market"]);

        let list =
            TapParameter { value: Some(Value::List(TapValues { values: vec!["B".into(), "C".into()] })) };
        let parameters = [("ticker".to_owned(), list.clone())].into();
        onboarding
            .settings
            .insert("prices".into(), DatasetSettings { parameters, ..DatasetSettings::default() });
        let own = Draft::of(&onboarding, &prices());
        assert_eq!(own.tap.parameters["ticker"], list);
        assert!(own.dataset.parameters[0].multi_valued);
        assert_ne!(own.digest(), shared.digest());
    }

    #[test]
    fn a_generated_script_gets_the_shared_secret_only_if_it_needs_auth() {
        let onboarding = Onboarding { secret: "keys".into(), ..Onboarding::default() };
        assert_eq!(Draft::of(&onboarding, &prices()).tap.secret, "");
        let auth = DatasetAuth { kind: DatasetAuthKind::Bearer.into(), secret_keys: vec!["TOKEN".into()] };
        assert_eq!(Draft::of(&onboarding, &Dataset { auth: Some(auth), ..prices() }).tap.secret, "keys");
    }
}
