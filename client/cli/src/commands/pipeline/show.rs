//! How pipelines, loads and rejected rows look to people.

use tarn_proto::{
    LandingMode, LoadPipelineResponse, Pipeline, PipelineField, PipelineRun, RejectedRow, SqlStep,
    destination::Kind,
    names::{DEFAULT_SCHEMA, GENERAL, full_name, last_part},
};

use crate::output::{
    Facts, Show,
    text::{fact, table, time, word, yes_no},
};

fn destination_of(pipeline: &Pipeline) -> String {
    let name = last_part(&pipeline.name);
    let or_name = |given: &str| if given.is_empty() { name.clone() } else { given.to_owned() };
    match pipeline.destination.as_ref().and_then(|destination| destination.kind.as_ref()) {
        Some(Kind::Delta(delta)) if !delta.table.is_empty() => delta.table.clone(),
        None | Some(Kind::Delta(_)) => full_name([GENERAL, DEFAULT_SCHEMA, name.as_str()]),
        Some(Kind::Postgres(postgres)) => format!("{} in PostgreSQL", or_name(&postgres.table)),
        Some(Kind::Mongo(mongo)) => format!("{} in MongoDB", or_name(&mongo.collection)),
    }
}

fn destination_facts(pipeline: &Pipeline) -> Facts {
    match pipeline.destination.clone().and_then(|destination| destination.kind) {
        None => Vec::new(),
        Some(Kind::Delta(delta)) => vec![fact("in unity as", delta.unity_table)],
        Some(Kind::Postgres(postgres)) => {
            vec![fact("url", postgres.url), fact("password", postgres.password)]
        }
        Some(Kind::Mongo(mongo)) => {
            vec![fact("url", mongo.url), fact("password", mongo.password), fact("database", mongo.database)]
        }
    }
}

fn counts(run: &PipelineRun) -> String {
    format!("{} read, {} rejected, {} landed", run.rows_read, run.rows_rejected, run.rows_landed)
}

fn step_row(kind: &str, step: &SqlStep) -> Vec<String> {
    let generated = step.generated.as_ref().map(|it| format!("by {} at {}", it.model, time(it.time)));
    vec![kind.to_owned(), step.sql.clone(), step.instruction.clone(), generated.unwrap_or_default()]
}

impl Show for Pipeline {
    const HEADER: &'static [&'static str] = &["NAME", "DESTINATION", "MODE", "LABEL", "LAST RUN", "ROWS"];

    fn row(&self) -> Vec<String> {
        let mode = if self.mode() == LandingMode::Unspecified { LandingMode::Append } else { self.mode() };
        let last = self.last_run.clone().unwrap_or_default();
        let rows = last.result.as_ref().map(counts).unwrap_or_default();
        vec![last_part(&self.name), destination_of(self), word(mode), self.label.clone(), last.state, rows]
    }

    fn more_facts(&self) -> Facts {
        let last = self.last_run.clone().unwrap_or_default();
        let mut facts = vec![
            fact("run", last_part(&last.run)),
            fact("began", time(last.time)),
            fact("why", last.message),
        ];
        facts.extend(
            last.result.unwrap_or_default().warnings.into_iter().map(|warning| fact("warning", warning)),
        );
        facts.extend(destination_facts(self));
        facts.extend([
            fact("key", self.key_columns.join(", ")),
            fact(
                "max rejected rows",
                self.max_rejected_rows.map(|most| most.to_string()).unwrap_or_default(),
            ),
            fact(
                "max rejected percent",
                self.max_rejected_percent.map(|most| most.to_string()).unwrap_or_default(),
            ),
            fact("description", self.description.as_str()),
            fact("etag", self.etag.as_str()),
        ]);
        facts
    }

    fn sections(&self) -> Vec<String> {
        let field_row =
            |field: &PipelineField| vec![field.name.clone(), field.r#type.clone(), yes_no(field.required)];
        let rules = self.rules.iter().map(|rule| step_row("rule", rule));
        let steps: Vec<_> =
            rules.chain(self.transform.iter().map(|step| step_row("transform", step))).collect();
        let mut sections = Vec::new();
        if !self.fields.is_empty() {
            sections.push(table(&["FIELD", "TYPE", "REQUIRED"], self.fields.iter().map(field_row)));
        }
        if !steps.is_empty() {
            sections.push(table(&["STEP", "SQL", "INSTRUCTION", "GENERATED"], steps));
        }
        sections
    }
}

impl Show for LoadPipelineResponse {
    const HEADER: &'static [&'static str] = &["PIPELINE", "DESTINATION", "LABEL", "RUN", "ROWS"];

    fn row(&self) -> Vec<String> {
        let pipeline = self.pipeline.clone().unwrap_or_default();
        let rows = self.result.as_ref().map(counts).unwrap_or_default();
        vec![last_part(&pipeline.name), destination_of(&pipeline), pipeline.label, last_part(&self.run), rows]
    }
}

impl Show for RejectedRow {
    const HEADER: &'static [&'static str] = &["ROW", "REASON", "RECORD"];

    fn row(&self) -> Vec<String> {
        vec![self.number.to_string(), self.reason.clone(), self.record.clone()]
    }
}
