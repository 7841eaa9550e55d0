//! Recording what the user has chosen. What is wrong with a choice is said now, and not steps later.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tarn_connector::{did_you_mean, secrets::Redactor};
use tarn_proto::{Dataset, DatasetSettings, Onboarding, TapParameter};

use super::{Opened, dataset_of, proposal, schedule, secrecy::check_holds_none};
use crate::{Error, Result, db::Db, labels::clean_name, taps::check_parameters, update_mask::not_updatable};

const MOST_SELECTED: usize = 200;
/// More would not fit in a message.
const MOST_HINTS: usize = 30;

type Parameters = BTreeMap<String, TapParameter>;

/// Each field that can be updated, and whether it is set.
fn fields_of(given: &Onboarding) -> [(&'static str, bool); 7] {
    [
        ("label", !given.label.is_empty()),
        ("selected_datasets", !given.selected_datasets.is_empty()),
        ("secret", !given.secret.is_empty()),
        ("parameters", !given.parameters.is_empty()),
        ("truncate", given.truncate),
        ("schedule", given.schedule.is_some()),
        ("settings", !given.settings.is_empty()),
    ]
}

fn copy_entry<T: Clone>(to: &mut BTreeMap<String, T>, from: &BTreeMap<String, T>, key: &str) {
    to.remove(key);
    to.extend(from.get(key).map(|value| (key.to_owned(), value.clone())));
}

/// Copies the fields that the mask names. Without a mask, it copies those that are set.
fn apply_mask(onboarding: &mut Onboarding, given: &Onboarding, mask: &[String]) -> Result<()> {
    let (fields, mut paths) = (fields_of(given), mask.iter().map(String::as_str).collect::<Vec<_>>());
    if paths.contains(&"*") {
        paths = fields.map(|(field, _)| field).to_vec();
    } else if paths.is_empty() {
        paths.extend(fields.into_iter().filter(|(_, is_set)| *is_set).map(|(field, _)| field));
    }
    for path in paths {
        match (path, path.split_once('.')) {
            ("label", _) => onboarding.label.clone_from(&given.label),
            ("selected_datasets", _) => onboarding.selected_datasets.clone_from(&given.selected_datasets),
            ("secret", _) => onboarding.secret.clone_from(&given.secret),
            ("parameters", _) => onboarding.parameters.clone_from(&given.parameters),
            ("truncate", _) => onboarding.truncate = given.truncate,
            ("schedule", _) => onboarding.schedule.clone_from(&given.schedule),
            ("settings", _) => onboarding.settings.clone_from(&given.settings),
            (_, Some(("parameters", key))) => copy_entry(&mut onboarding.parameters, &given.parameters, key),
            (_, Some(("settings", id))) => copy_entry(&mut onboarding.settings, &given.settings, id),
            _ => return Err(not_updatable(path, &fields)),
        }
    }
    let own = onboarding.settings.values_mut().filter_map(|settings| settings.schedule.as_mut());
    own.chain(onboarding.schedule.as_mut()).for_each(|it| *it = schedule::declared(it));
    Ok(())
}

/// The closest of `known`, or all of them if they are few.
fn hint(typed: &str, known: &BTreeSet<&str>) -> String {
    let hint = did_you_mean(typed, known.iter().copied());
    let is_of_use = (1..=MOST_HINTS).contains(&known.len()) || hint.ends_with('?');
    if is_of_use { format!(". {hint}") } else { String::new() }
}

fn known_dataset<'a>(onboarding: &'a Onboarding, field: &str, id: &str) -> Result<&'a Dataset> {
    dataset_of(onboarding, id).ok_or_else(|| {
        let ids: BTreeSet<&str> = onboarding.datasets.iter().map(|dataset| dataset.id.as_str()).collect();
        Error::invalid(field, format!("the onboarding has no dataset {id:.100}{}", hint(id, &ids)))
    })
}

fn check_selection(onboarding: &Onboarding) -> Result<()> {
    const FIELD: &str = "selected_datasets";
    if onboarding.selected_datasets.len() > MOST_SELECTED {
        return Err(Error::invalid(
            FIELD,
            format!("at most {MOST_SELECTED} datasets can be selected in one onboarding"),
        ));
    }
    let mut seen = HashSet::new();
    for id in &onboarding.selected_datasets {
        known_dataset(onboarding, FIELD, id)?;
        if !seen.insert(id) {
            return Err(Error::invalid(FIELD, format!("dataset {id} is selected twice")));
        }
    }
    Ok(())
}

/// `datasets` are those that they are for, or none if those are not known yet.
fn check_values(
    new: &Parameters,
    old: &Parameters,
    datasets: &[Dataset],
    credentials: &Redactor,
) -> Result<()> {
    check_parameters(new)?;
    let known: BTreeSet<&str> =
        datasets.iter().flat_map(|it| &it.parameters).map(|it| it.name.as_str()).collect();
    for (key, parameter) in new.iter().filter(|(key, parameter)| old.get(*key) != Some(*parameter)) {
        check_holds_none(credentials, key, parameter)?;
        if !datasets.is_empty() && !known.contains(key.as_str()) {
            let problem = format!("there is no parameter {key}{}", hint(key, &known));
            return Err(Error::invalid(format!("parameters.{key}"), problem));
        }
    }
    Ok(())
}

impl Opened {
    fn check_secret(&self, db: &mut Db<'_>, new: &str, old: &str) -> Result<()> {
        if new.is_empty() || new == old {
            return Ok(());
        }
        // Not quoted, since it may be a value in the wrong place.
        if new.len() > 255 || !new.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err(Error::invalid(
                "secret",
                "`secret` is the own name of one that `tarn secret list` shows",
            ));
        }
        db.secret_values(&self.caller, self.metalake.id, new).map(drop)
    }

    fn check_settings(
        &self,
        db: &mut Db<'_>,
        dataset: &Dataset,
        new: &DatasetSettings,
        credentials: &Redactor,
    ) -> Result<()> {
        let old = self.onboarding().settings.get(&dataset.id).cloned().unwrap_or_default();
        self.check_secret(db, &new.secret, &old.secret)?;
        check_values(&new.parameters, &old.parameters, std::slice::from_ref(dataset), credentials)?;
        if let Some(edited) = &new.pipeline {
            proposal::check_edited(&self.metalake.name, edited).map_err(|error| error.within("pipeline"))?;
        }
        schedule::check_chosen(new.schedule.as_ref(), old.schedule.as_ref())
    }

    fn check_label(&self, db: &mut Db<'_>, label: &str) -> Result<()> {
        let old = &self.onboarding().label;
        if label == old {
            return Ok(());
        }
        if db.resource(self.record.body.label_id)?.is_some() {
            let message =
                format!("label {old} has taps of this onboarding; change it with `tarn label rename`");
            return Err(Error::refused("LABEL_IN_USE", message));
        }
        db.check_label_can_be_joined(&self.caller, self.metalake.id, label)
    }

    fn check_choices(&self, db: &mut Db<'_>, new: &Onboarding) -> Result<()> {
        let old = self.onboarding();
        self.check_secret(db, &new.secret, &old.secret)?;
        self.check_label(db, &new.label)?;
        check_selection(new)?;
        let credentials = self.credentials(db)?;
        check_values(&new.parameters, &old.parameters, &new.datasets, &credentials)?;
        schedule::check_chosen(new.schedule.as_ref(), old.schedule.as_ref())?;
        for (id, settings) in
            new.settings.iter().filter(|(id, settings)| old.settings.get(*id) != Some(*settings))
        {
            let checked =
                self.check_settings(db, known_dataset(new, "settings", id)?, settings, &credentials);
            let named = |error: Error| Error { message: format!("dataset {id}: {error}"), ..error };
            checked.map_err(|error| named(error).within(&format!("settings.{id}")))?;
        }
        Ok(())
    }

    /// It saves nothing.
    pub(super) fn choose(&mut self, db: &mut Db<'_>, given: &Onboarding, mask: &[String]) -> Result<()> {
        let mut chosen = self.onboarding().clone();
        apply_mask(&mut chosen, given, mask)?;
        chosen.label = clean_name(&chosen.label).map_err(|error| error.within("onboarding"))?;
        self.check_choices(db, &chosen).map_err(|error| error.within("onboarding"))?;
        // Of a dataset that is no longer selected, only what leads back to its tap is kept.
        self.record.body.progress.retain(|id, progress| {
            let is_selected = chosen.selected_datasets.contains(id);
            if !is_selected {
                (progress.build.columns, progress.build.message) = (Vec::new(), String::new());
                progress.forget_problems();
            }
            is_selected || progress.tap_id != 0
        });
        self.record.body.onboarding = chosen;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::tap_parameter::Value;

    use super::*;

    fn with_parameters(pairs: &[(&str, &str)]) -> Onboarding {
        let text = |value: &str| TapParameter { value: Some(Value::Text(value.into())) };
        let parameters = pairs.iter().map(|&(key, value)| (key.to_owned(), text(value))).collect();
        Onboarding { parameters, ..Onboarding::default() }
    }

    #[test]
    fn a_mask_sets_and_removes_single_parameters() {
        let mut onboarding = with_parameters(&[("a", "1"), ("b", "2"), ("c", "3")]);
        let mask = ["parameters.a", "parameters.b"].map(String::from);
        apply_mask(&mut onboarding, &with_parameters(&[("a", "9"), ("c", "9")]), &mask).unwrap();
        assert_eq!(onboarding, with_parameters(&[("a", "9"), ("c", "3")]));
    }

    #[test]
    fn what_is_output_only_cannot_be_written() {
        let given = Onboarding {
            source: "forged".into(),
            datasets: vec![Dataset::default()],
            ..Onboarding::default()
        };
        let mut onboarding = Onboarding::default();
        apply_mask(&mut onboarding, &given, &["*".into()]).unwrap();
        assert_eq!(onboarding, Onboarding::default());
        assert!(apply_mask(&mut onboarding, &given, &["datasets".into()]).is_err());
    }
}
