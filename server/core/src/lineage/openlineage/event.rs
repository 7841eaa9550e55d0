//! The parts of an OpenLineage event that Tarn reads. Producers send `null` for what they leave out.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Event {
    pub event_type: Option<EventType>,
    pub event_time: Option<String>,
    /// Unset in a job event, which says what a job does without running it.
    pub run: Option<Run>,
    pub job: Option<Job>,
    pub inputs: Option<Vec<EventDataset>>,
    pub outputs: Option<Vec<EventDataset>>,
    /// Set in a dataset event, which has no job.
    pub dataset: Option<EventDataset>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum EventType {
    Start,
    Running,
    Complete,
    Abort,
    Fail,
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    pub run_id: String,
}

#[derive(Deserialize)]
pub(super) struct Job {
    pub namespace: String,
    pub name: String,
    pub facets: Option<JobFacets>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JobFacets {
    pub documentation: Option<Documentation>,
    pub job_type: Option<JobType>,
}

#[derive(Deserialize)]
pub(super) struct Documentation {
    pub description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JobType {
    pub integration: Option<String>,
    pub job_type: Option<String>,
    pub processing_type: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct EventDataset {
    pub namespace: String,
    pub name: String,
    pub facets: Option<DatasetFacets>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DatasetFacets {
    pub symlinks: Option<Symlinks>,
    pub column_lineage: Option<ColumnLineage>,
}

#[derive(Deserialize)]
pub(super) struct Symlinks {
    pub identifiers: Option<Vec<Identifier>>,
}

#[derive(Deserialize)]
pub(super) struct Identifier {
    pub namespace: String,
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct ColumnLineage {
    /// By output column.
    pub fields: Option<BTreeMap<String, OutputField>>,
    /// The input columns that bear on the whole output.
    pub dataset: Option<Vec<InputField>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OutputField {
    pub input_fields: Option<Vec<InputField>>,
}

#[derive(Deserialize)]
pub(super) struct InputField {
    pub namespace: String,
    pub name: String,
    pub field: String,
    transformations: Option<Vec<Transformation>>,
}

#[derive(Deserialize)]
struct Transformation {
    #[serde(rename = "type")]
    kind: Option<String>,
    subtype: Option<String>,
}

impl InputField {
    /// Whether it only decides which rows arrive. As in views, a condition or a window makes the value.
    pub fn is_indirect(&self) -> bool {
        let steps = self.transformations.as_deref().unwrap_or_default();
        let picks_rows = |step: &Transformation| {
            step.kind.as_deref() == Some("INDIRECT")
                && !matches!(step.subtype.as_deref(), Some("CONDITIONAL" | "WINDOW"))
        };
        !steps.is_empty() && steps.iter().all(picks_rows)
    }
}
