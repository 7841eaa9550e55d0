//! Step 4: the proposed pipelines, and changes to them.

use std::path::Path;

use clap::Args;
use tarn_proto::{
    CreateOnboardingPipelinesRequest, DeltaDestination, Destination, OnboardedTap, Pipeline,
    destination::Kind,
};

use super::{
    pair,
    questions::{heading, say},
    wizard::Wizard,
};
use crate::{
    Failure,
    config::read_message,
    failure::Result,
    output::{Show, note, text::table},
};

const CHANGES: &str =
    "truncate [DATASET], append [DATASET], table DATASET TABLE, name DATASET NAME, file DATASET FILE";

#[derive(Args)]
pub struct PipelineFlags {
    /// Have every pipeline replace its table's rows in each run, and not add to them
    #[arg(long)]
    truncate: bool,
    /// The same for one dataset's pipeline. Repeatable, as are the next four
    #[arg(long, value_name = "DATASET", value_delimiter = ',')]
    truncate_dataset: Vec<String>,
    /// Have one dataset's pipeline add to its table's rows, despite --truncate or an OpenAPI source
    #[arg(long, value_name = "DATASET", value_delimiter = ',')]
    append_dataset: Vec<String>,
    /// The managed table that a dataset lands in
    #[arg(long, value_name = "DATASET=TABLE")]
    table: Vec<String>,
    /// The name of a dataset's pipeline
    #[arg(long, value_name = "DATASET=NAME")]
    pipeline_name: Vec<String>,
    /// A dataset's whole pipeline, in YAML or JSON as `tarn pipeline get -o yaml` prints it
    #[arg(long, value_name = "DATASET=FILE")]
    pipeline_file: Vec<String>,
}

pub enum Edit {
    /// For one dataset, or for all.
    Truncate(Option<String>, bool),
    Table(String, String),
    Name(String, String),
    Replace(String, Box<Pipeline>),
}

impl Edit {
    fn dataset(&self) -> Option<&String> {
        match self {
            Self::Truncate(dataset, _) => dataset.as_ref(),
            Self::Table(dataset, _) | Self::Name(dataset, _) | Self::Replace(dataset, _) => Some(dataset),
        }
    }

    fn from_file(dataset: &str, path: &str) -> Result<Self> {
        Ok(Self::Replace(dataset.to_owned(), Box::new(read_message::<Pipeline>(Path::new(path))?)))
    }

    fn answered(answer: &str) -> Result<Self> {
        let (verb, rest) = first_word(answer);
        let (dataset, value) = first_word(rest);
        let one = (!matches!(dataset, "" | "all")).then(|| dataset.to_owned());
        match (verb.to_lowercase().as_str(), value.is_empty()) {
            ("truncate", true) => Ok(Self::Truncate(one, true)),
            ("append", true) => Ok(Self::Truncate(one, false)),
            ("table", false) => Ok(Self::Table(dataset.to_owned(), value.to_owned())),
            ("name", false) => Ok(Self::Name(dataset.to_owned(), value.to_owned())),
            ("file", false) => Self::from_file(dataset, value),
            _ => Err(Failure::Usage(format!("expected one of: {CHANGES}"))),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

impl PipelineFlags {
    /// The wider come first, so that the narrower win.
    pub fn read(self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for typed in &self.pipeline_file {
            let (dataset, path) = pair(typed, "--pipeline-file DATASET=FILE")?;
            edits.push(Edit::from_file(dataset, path)?);
        }
        for typed in &self.pipeline_name {
            let (dataset, name) = pair(typed, "--pipeline-name DATASET=NAME")?;
            edits.push(Edit::Name(dataset.to_owned(), name.to_owned()));
        }
        for typed in &self.table {
            let (dataset, table) = pair(typed, "--table DATASET=TABLE")?;
            edits.push(Edit::Table(dataset.to_owned(), table.to_owned()));
        }
        if let Some(dataset) = self.append_dataset.iter().find(|it| self.truncate_dataset.contains(it)) {
            return Err(Failure::Usage(format!(
                "{dataset} is in both --truncate-dataset and --append-dataset"
            )));
        }
        edits.extend(self.truncate.then_some(Edit::Truncate(None, true)));
        edits.extend(self.truncate_dataset.into_iter().map(|dataset| Edit::Truncate(Some(dataset), true)));
        edits.extend(self.append_dataset.into_iter().map(|dataset| Edit::Truncate(Some(dataset), false)));
        Ok(edits)
    }
}

fn proposal_row(tap: &OnboardedTap) -> Option<Vec<String>> {
    let pipeline = tap.proposed_pipeline.as_ref()?;
    Some([tap.dataset.clone()].into_iter().chain(pipeline.row().into_iter().take(3)).collect())
}

impl Wizard {
    /// Records the flags' changes to the proposals.
    pub async fn edit_pipelines(&mut self, edits: &[Edit]) -> Result {
        for edit in edits {
            self.edit(edit).await?;
        }
        Ok(())
    }

    pub async fn create_pipelines(&mut self) -> Result {
        if self.onboarding.taps.iter().all(|tap| tap.proposed_pipeline.is_none()) {
            return Ok(());
        }
        heading(4, "pipelines");
        self.show_proposals();
        if self.asks {
            say(format!("To change them: {CHANGES}"));
            self.collect("A change (Enter to create them):", Self::edit_as_answered).await?;
        }
        let request =
            CreateOnboardingPipelinesRequest { name: self.name(), etag: self.onboarding.etag.clone() };
        let linked = self.client.onboardings().create_onboarding_pipelines(request).await?.into_inner();
        self.adopt(linked);
        for tap in self.onboarding.taps.iter().filter(|tap| tap.working) {
            match tap.pipeline.as_str() {
                "" => say(format!("  {}: no pipeline: {}", tap.dataset, tap.problem)),
                _ => say(format!("  {}: lands in {}", tap.dataset, tap.table)),
            }
        }
        Ok(())
    }

    fn show_proposals(&self) {
        let rows = self.onboarding.taps.iter().filter_map(proposal_row);
        note(table(&["DATASET", "PIPELINE", "DESTINATION", "MODE"], rows));
    }

    async fn edit_as_answered(&mut self, answer: &str) -> Result {
        self.edit(&Edit::answered(answer)?).await?;
        self.show_proposals();
        Ok(())
    }

    async fn edit(&mut self, edit: &Edit) -> Result {
        let concerned: Vec<&OnboardedTap> = match edit.dataset() {
            Some(dataset) => vec![self.selected(dataset)?],
            None => self.onboarding.taps.iter().collect(),
        };
        let created: Vec<String> =
            concerned.into_iter().map(|tap| tap.pipeline.clone()).filter(|name| !name.is_empty()).collect();
        let is_openapi = self.onboarding.datasets.iter().any(|dataset| dataset.operation.is_some());
        let has_changed = self
            .choose(|choices| {
                let Some(dataset) = edit.dataset() else {
                    choices.truncate = matches!(edit, Edit::Truncate(_, true));
                    choices.settings.values_mut().for_each(|settings| settings.truncate = None);
                    // Only a dataset's own choice can tell `append` from no choice.
                    if is_openapi && !choices.truncate {
                        for id in &choices.selected_datasets {
                            choices.settings.entry(id.clone()).or_default().truncate = Some(false);
                        }
                    }
                    return;
                };
                let settings = choices.settings.entry(dataset.clone()).or_default();
                match edit {
                    Edit::Truncate(_, truncate) => settings.truncate = Some(*truncate),
                    Edit::Name(_, name) => settings.pipeline.get_or_insert_default().name = name.clone(),
                    Edit::Table(_, table) => {
                        let delta = DeltaDestination { table: table.clone(), ..DeltaDestination::default() };
                        let destination = Destination { kind: Some(Kind::Delta(delta)) };
                        settings.pipeline.get_or_insert_default().destination = Some(destination);
                    }
                    Edit::Replace(_, pipeline) => settings.pipeline = Some(Pipeline::clone(pipeline)),
                }
            })
            .await?;
        if has_changed && !created.is_empty() {
            say(format!("warning: only `tarn pipeline update` changes what exists: {}", created.join(", ")));
        }
        Ok(())
    }
}
