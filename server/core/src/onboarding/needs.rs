//! What the selected datasets ask for, and what is odd about the selection.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use tarn_connector::secrets::looks_secret;
use tarn_proto::{Dataset, NeededParameter, Onboarding, OnboardingNeeds};

use super::{
    draft::{is_several, secret_keys, value_of},
    selected,
};
use crate::text::some_of;

/// How many ids a warning names.
const MOST_NAMED: usize = 5;

fn needed_parameters(onboarding: &Onboarding) -> Vec<NeededParameter> {
    let mut by_name = BTreeMap::<&str, NeededParameter>::new();
    for dataset in selected(onboarding) {
        for parameter in &dataset.parameters {
            let needed = by_name.entry(&parameter.name).or_default();
            let merged = needed.parameter.get_or_insert_with(|| parameter.clone());
            merged.required |= parameter.required;
            merged.multi_valued &= parameter.multi_valued;
            needed.missing |= parameter.required && value_of(onboarding, dataset, parameter).is_none();
            needed.datasets.push(dataset.id.clone());
        }
    }
    let mut parameters: Vec<NeededParameter> = by_name.into_values().collect();
    parameters.sort_by_key(|needed| Reverse(needed.datasets.len()));
    parameters
}

fn mix_warning(onboarding: &Onboarding) -> Option<String> {
    let takes_several = |dataset: &Dataset| dataset.parameters.iter().any(|it| it.multi_valued);
    let (mut several, mut single) = (Vec::new(), Vec::new());
    for dataset in selected(onboarding) {
        // One that asks for nothing goes with either.
        if takes_several(dataset) {
            several.push(dataset.id.as_str());
        } else if dataset.parameters.iter().any(|it| it.required) {
            single.push(dataset.id.as_str());
        }
    }
    if !several.is_empty() && !single.is_empty() {
        return Some(format!(
            "the selection mixes multi-valued parameters ({}) with single-valued ones ({})",
            some_of(&several, MOST_NAMED),
            some_of(&single, MOST_NAMED)
        ));
    }
    let parameters = || selected(onboarding).flat_map(|dataset| &dataset.parameters);
    let multi_valued: BTreeSet<&str> =
        parameters().filter(|it| it.multi_valued).map(|it| it.name.as_str()).collect();
    let both = parameters().find(|it| !it.multi_valued && multi_valued.contains(it.name.as_str()))?;
    Some(format!("the selection mixes multi-valued and single-valued uses of parameter {}", both.name))
}

/// Gives the warnings too.
pub(super) fn needs_of(onboarding: &Onboarding) -> (OnboardingNeeds, Vec<String>) {
    let keys: BTreeSet<&String> = selected(onboarding).flat_map(secret_keys).collect();
    let (parameters, mix) = (needed_parameters(onboarding), mix_warning(onboarding));
    let mixed_parameters = mix.is_some();
    let advice = "a list that is shared with a single-valued parameter is fetched one value at a time";
    let mut warnings: Vec<String> = mix.map(|mix| format!("{mix}; {advice}")).into_iter().collect();
    for (key, value) in &onboarding.parameters {
        let is_needed = parameters.iter().flat_map(|needed| &needed.parameter).any(|it| it.name == *key);
        if !is_needed && !onboarding.selected_datasets.is_empty() {
            warnings.push(format!("no selected dataset has the parameter {key}"));
        } else if looks_secret(key) && !is_several(value) {
            warnings.push(format!("parameter {key} looks like a credential, which belongs in a secret"));
        }
    }
    (
        OnboardingNeeds { secret_keys: keys.into_iter().cloned().collect(), parameters, mixed_parameters },
        warnings,
    )
}

#[cfg(test)]
mod tests {
    use tarn_proto::{DatasetParameter, TapParameter, tap_parameter::Value};

    use super::*;

    /// Each parameter is required, and multi-valued if it is paired with `true`.
    fn selecting(datasets: &[&[(&str, bool)]]) -> Onboarding {
        let mut onboarding = Onboarding::default();
        for (place, parameters) in datasets.iter().enumerate() {
            let parameters = parameters.iter().map(|&(name, multi_valued)| DatasetParameter {
                name: name.into(),
                required: true,
                multi_valued,
                ..DatasetParameter::default()
            });
            let id = format!("d{place}");
            onboarding.selected_datasets.push(id.clone());
            onboarding.datasets.push(Dataset { id, parameters: parameters.collect(), ..Dataset::default() });
        }
        onboarding
    }

    #[test]
    fn a_shared_parameter_is_asked_for_once_and_first() {
        let mut onboarding = selecting(&[&[("day", false), ("ticker", true)], &[("ticker", true)]]);
        onboarding
            .parameters
            .insert("day".into(), TapParameter { value: Some(Value::Text("{{TODAY}}".into())) });
        let (needs, warnings) = needs_of(&onboarding);
        let asked: Vec<_> = needs.parameters.iter().map(|it| (it.datasets.len(), it.missing)).collect();
        assert_eq!(asked, [(2, true), (1, false)]);
        assert!(!needs.mixed_parameters && warnings.is_empty());
    }

    #[test]
    fn a_mix_of_single_and_multi_valued_parameters_is_flagged() {
        let (needs, warnings) = needs_of(&selecting(&[&[("tickers", true)], &[("ticker", false)], &[]]));
        assert!(needs.mixed_parameters);
        assert!(warnings[0].contains("(d0) with single-valued ones (d1)"), "{warnings:?}");
        assert!(needs_of(&selecting(&[&[("a", true)], &[("a", false), ("b", true)]])).0.mixed_parameters);
        assert!(!needs_of(&selecting(&[&[("a", true)], &[]])).0.mixed_parameters);
    }
}
