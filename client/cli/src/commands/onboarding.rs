//! `tarn onboarding`, and how an onboarding looks.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    BuildStatus, Dataset, DatasetParameter, DeleteOnboardingRequest, OnboardedTap, Onboarding, RunState,
    names::last_part, run::Detail,
};

use super::args::Etag;
use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show, print,
        text::{brief, fact, table, time, word, yes_no},
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// List your onboardings, with the step that each has come to
    List,
    /// Show an onboarding's taps and datasets
    Get { name: String },
    /// Delete an onboarding. The taps, pipelines and schedules that it created stay
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List => format.list(client.list_onboardings()).await,
        Verb::Get { name } => {
            let onboarding = client.onboarding(&name).await?;
            format.one(&onboarding)?;
            if format == Format::Table && !onboarding.datasets.is_empty() {
                print(format!("\n{}", dataset_table(&onboarding.datasets)))?;
            }
            Ok(())
        }
        Verb::Delete { name, etag } => {
            let request = DeleteOnboardingRequest { name: client.onboarding_name(&name), etag: etag.text() };
            client.onboardings().delete_onboarding(request).await?;
            format.deleted("onboarding", &name)
        }
    }
}

fn marked(parameter: &DatasetParameter) -> String {
    let several = if parameter.multi_valued { "[]" } else { "" };
    format!("{}{several}{}", parameter.name, if parameter.required { "*" } else { "" })
}

/// Numbered from 1, in the order given.
pub(super) fn dataset_table(datasets: &[Dataset]) -> String {
    let rows = datasets.iter().zip(1_usize..).map(|(dataset, number)| {
        let parameters: Vec<String> = dataset.parameters.iter().map(marked).collect();
        vec![
            number.to_string(),
            dataset.category.clone(),
            dataset.id.clone(),
            brief(&dataset.title),
            dataset.auth.as_ref().map(|auth| word(auth.kind())).unwrap_or_default(),
            parameters.join(" "),
        ]
    });
    table(&["#", "CATEGORY", "DATASET", "TITLE", "AUTH", "PARAMETERS (* required, [] several)"], rows)
}

/// Why this dataset's rows do not land, as far as it has been tried.
pub(super) fn trouble(tap: &OnboardedTap) -> Option<String> {
    if !tap.working {
        let build = tap.build.as_ref()?;
        return match build.status() {
            BuildStatus::Failed => Some(build.message.clone()),
            BuildStatus::Cancelled => Some("its build was cancelled".to_owned()),
            BuildStatus::Built => {
                Some("its tap is deleted, or has not passed a test as it is now".to_owned())
            }
            _ => None,
        };
    }
    if !tap.problem.is_empty() {
        return Some(tap.problem.clone());
    }
    let run = tap.last_run.as_ref()?;
    match run.state() {
        RunState::Failed | RunState::Partial => Some(run.message.clone()),
        RunState::Cancelled => Some("its run was cancelled".to_owned()),
        _ => None,
    }
}

fn tap_row(tap: &OnboardedTap) -> Vec<String> {
    let state = match &tap.build {
        _ if tap.working => "works".to_owned(),
        Some(build) if build.status() == BuildStatus::Built => "changed".to_owned(),
        Some(build) => word(build.status()),
        None => "not built".to_owned(),
    };
    let run = tap.last_run.as_ref();
    let landing = match run.and_then(|run| run.detail.as_ref()) {
        Some(Detail::Tap(detail)) => detail.landing.as_ref(),
        _ => None,
    };
    vec![
        tap.dataset.clone(),
        tap.tap.clone(),
        state,
        tap.table.clone(),
        tap.schedule.as_ref().and_then(|schedule| schedule.row().into_iter().nth(1)).unwrap_or_default(),
        yes_no(tap.enabled),
        run.map(|run| word(run.state())).unwrap_or_default(),
        landing.map(|landing| landing.rows_landed.to_string()).unwrap_or_default(),
        trouble(tap).unwrap_or_default(),
    ]
}

impl Show for Onboarding {
    const HEADER: &'static [&'static str] = &["NAME", "LABEL", "STEP", "SOURCE", "CREATED"];

    fn row(&self) -> Vec<String> {
        let created = time(self.audit.as_ref().and_then(|audit| audit.create_time));
        vec![last_part(&self.name), self.label.clone(), word(self.step()), self.source.clone(), created]
    }

    fn more_facts(&self) -> Facts {
        let build =
            self.last_build.as_ref().map(|run| format!("{} {}", last_part(&run.name), word(run.state())));
        let mut facts = vec![
            fact("base url", self.base_url.as_str()),
            fact("secret", self.secret.as_str()),
            fact("last build", build.unwrap_or_default()),
        ];
        facts.extend(self.warnings.iter().map(|warning| fact("warning", warning.as_str())));
        facts.push(fact("etag", self.etag.as_str()));
        facts
    }

    fn sections(&self) -> Vec<String> {
        if self.taps.is_empty() {
            return Vec::new();
        }
        let header =
            ["DATASET", "TAP", "STATE", "TABLE", "SCHEDULE", "ENABLED", "LAST RUN", "ROWS", "PROBLEM"];
        vec![table(&header, self.taps.iter().map(tap_row))]
    }
}
