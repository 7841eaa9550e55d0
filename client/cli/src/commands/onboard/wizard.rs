//! What all steps share: the onboarding as the server last showed it, and ways to change it.

use std::collections::BTreeSet;

use prost_types::FieldMask;
use tarn_client::{Client, Code};
use tarn_proto::{OnboardedTap, Onboarding, OnboardingStep, UpdateOnboardingRequest, names::last_part};

use super::questions::{ask, complain, say};
use crate::{Failure, commands::masks::paths_of, failure::Result};

pub struct Wizard {
    pub client: Client,
    pub onboarding: Onboarding,
    /// False with `--yes`.
    pub asks: bool,
    /// The datasets whose newest build this command saw fail. Their taps may still work as they were.
    pub failed_builds: BTreeSet<String>,
    warned: BTreeSet<String>,
}

/// Whether another answer could help.
fn is_correctable(failure: &Failure) -> bool {
    match failure {
        Failure::Usage(_) | Failure::Located(_) => true,
        Failure::Server(error) => {
            !error.unreachable && !matches!(error.code, Code::Unauthenticated | Code::Aborted)
        }
        _ => false,
    }
}

/// Reports a mistake that another answer could mend, and gives nothing then.
pub fn forgive<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(failure) if is_correctable(&failure) => {
            complain(&failure);
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Wizard {
    pub fn new(client: Client, onboarding: Onboarding, asks: bool) -> Self {
        Self { client, onboarding, asks, failed_builds: BTreeSet::new(), warned: BTreeSet::new() }
    }

    /// The resource name.
    pub fn name(&self) -> String {
        self.onboarding.name.clone()
    }

    pub fn resume_command(&self) -> String {
        let id = last_part(&self.onboarding.name);
        match self.client.metalake() {
            "default" => format!("`tarn onboard --resume {id}`"),
            metalake => format!("`tarn onboard --resume {id} --metalake {metalake}`"),
        }
    }

    /// Whether this step or an earlier one has work left.
    pub fn has_left(&self, step: OnboardingStep) -> bool {
        self.onboarding.step() <= step
    }

    pub fn selected(&self, dataset: &str) -> Result<&OnboardedTap> {
        self.onboarding.taps.iter().find(|tap| tap.dataset == dataset).ok_or_else(|| {
            let selected = self.onboarding.selected_datasets.join(", ");
            Failure::Usage(format!("{dataset} is not among the selected datasets, which are: {selected}"))
        })
    }

    /// Takes the server's newest word, and says each of its warnings once.
    pub fn adopt(&mut self, onboarding: Onboarding) {
        for warning in &onboarding.warnings {
            if self.warned.insert(warning.clone()) {
                say(format!("warning: {warning}"));
            }
        }
        self.onboarding = onboarding;
    }

    pub async fn refresh(&mut self) -> Result {
        let onboarding = self.client.onboarding(&last_part(&self.onboarding.name)).await?;
        self.adopt(onboarding);
        Ok(())
    }

    /// Saves the choices that `edit` changes, and tells whether there were any.
    pub async fn choose(&mut self, edit: impl FnOnce(&mut Onboarding)) -> Result<bool> {
        let old = &self.onboarding;
        let mut new = Onboarding {
            name: old.name.clone(),
            etag: old.etag.clone(),
            label: old.label.clone(),
            selected_datasets: old.selected_datasets.clone(),
            secret: old.secret.clone(),
            parameters: old.parameters.clone(),
            truncate: old.truncate,
            schedule: old.schedule.clone(),
            settings: old.settings.clone(),
            ..Onboarding::default()
        };
        edit(&mut new);
        let fields = [
            ("label", new.label != old.label),
            ("selected_datasets", new.selected_datasets != old.selected_datasets),
            ("secret", new.secret != old.secret),
            ("parameters", new.parameters != old.parameters),
            ("truncate", new.truncate != old.truncate),
            ("schedule", new.schedule != old.schedule),
            ("settings", new.settings != old.settings),
        ];
        let paths = paths_of(&fields);
        if paths.is_empty() {
            return Ok(false);
        }
        let request =
            UpdateOnboardingRequest { onboarding: Some(new), update_mask: Some(FieldMask { paths }) };
        let saved = self.client.onboardings().update_onboarding(request).await?.into_inner();
        self.adopt(saved);
        Ok(true)
    }

    /// Asks until `take` accepts an answer.
    pub async fn insist(&mut self, question: &str, take: impl AsyncFn(&mut Self, &str) -> Result) -> Result {
        loop {
            let answer = ask(question)?;
            if forgive(take(self, &answer).await)?.is_some() {
                return Ok(());
            }
        }
    }

    /// Hands each answer to `take`, until an empty one.
    pub async fn collect(&mut self, question: &str, take: impl AsyncFn(&mut Self, &str) -> Result) -> Result {
        loop {
            let answer = ask(question)?;
            if answer.is_empty() {
                return Ok(());
            }
            forgive(take(self, &answer).await)?;
        }
    }
}
