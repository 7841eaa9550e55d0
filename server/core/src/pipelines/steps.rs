//! Having a model write rules and transforms, and having the worker plan them, when a pipeline is saved.

use tarn_proto::{Column, Generation, Pipeline, PipelineField, SqlStep, time};
use tarn_worker_api::{CheckSteps, QualityRule, Steps};

use super::validate::{StepKind, check_declared, check_keys, columns_of, named_steps};
use crate::{
    Caller, Code, Core, Error, Result,
    llm::{Model, Role},
};

/// The first, and two repairs.
const MOST_ATTEMPTS: usize = 3;

/// Whether the step can run as it is. One that was typed in always can.
pub(crate) fn is_current(step: &SqlStep, fields: &[PipelineField]) -> bool {
    let is_same =
        |(then, now): (&PipelineField, &PipelineField)| then.name == now.name && then.r#type == now.r#type;
    let fits = |generated: &Generation| {
        generated.instruction == step.instruction
            && generated.source_fields.len() == fields.len()
            && generated.source_fields.iter().zip(fields).all(is_same)
    };
    step.instruction.trim().is_empty()
        || (!step.sql.trim().is_empty() && step.generated.as_ref().is_some_and(fits))
}

/// Refuses SQL that has yet to be generated, since a run never calls a model.
pub(super) fn check_generated(pipeline: &Pipeline) -> Result<()> {
    for (kind, field, name, step) in named_steps(pipeline) {
        let fault = if is_current(step, &pipeline.fields) {
            kind.fault(&step.sql)
        } else {
            Some("its SQL was not generated for this instruction and these fields".to_owned())
        };
        if let Some(fault) = fault {
            return Err(Error::invalid(field, format!("{name}: {fault}")));
        }
    }
    Ok(())
}

/// Gives steps that came with only an instruction the SQL that was generated for it before.
pub(super) fn reuse_generated(given: &mut Pipeline, saved: &Pipeline) {
    let fields = given.fields.clone();
    let reuse = |step: &mut SqlStep, earlier: &[SqlStep]| {
        let same = earlier.iter().find(|it| it.instruction == step.instruction && is_current(it, &fields));
        if let Some(same) = same.filter(|_| !is_current(step, &fields)) {
            step.clone_from(same);
        }
    };
    given.rules.iter_mut().for_each(|rule| reuse(rule, &saved.rules));
    given.transform.iter_mut().for_each(|transform| reuse(transform, saved.transform.as_slice()));
}

pub(super) fn steps_of(pipeline: &Pipeline) -> Result<Steps> {
    let rule =
        |step: &SqlStep| QualityRule { name: step.instruction.trim().to_owned(), sql: step.sql.clone() };
    let required = pipeline.fields.iter().filter(|field| field.required);
    Ok(Steps {
        fields: columns_of(&pipeline.fields)?,
        required_fields: required.map(|field| field.name.clone()).collect(),
        rules: pipeline.rules.iter().map(rule).collect(),
        transform: pipeline.transform.as_ref().map(|step| step.sql.clone()).unwrap_or_default(),
    })
}

impl Core {
    /// Gives the columns that would land, or none if the fields are not declared or there is no worker.
    async fn plan_steps(&self, steps: Steps) -> Result<Vec<Column>> {
        if !self.has_worker() {
            return Ok(Vec::new());
        }
        let mut job = self.job().await?;
        Ok(job.call(CheckSteps { steps: Some(steps) }).await?.columns)
    }

    /// Finds a wrong column or function now, and not in the first run.
    pub(super) async fn check_steps(&self, pipeline: &Pipeline) -> Result<()> {
        if pipeline.rules.is_empty() && pipeline.transform.is_none() {
            return Ok(());
        }
        let columns = self.plan_steps(steps_of(pipeline)?).await?;
        check_keys(&pipeline.key_columns, &columns)
    }

    async fn fault_in(&self, kind: StepKind, sql: &str, fields: &[Column]) -> Result<Option<String>> {
        if let Some(fault) = kind.fault(sql) {
            return Ok(Some(fault));
        }
        let mut alone = Steps { fields: fields.to_vec(), ..Steps::default() };
        match kind {
            StepKind::Rule => alone.rules.push(QualityRule { name: String::new(), sql: sql.into() }),
            StepKind::Transform => alone.transform = sql.into(),
        }
        match self.plan_steps(alone).await {
            Ok(_) => Ok(None),
            Err(error) if error.code == Code::InvalidArgument => Ok(Some(error.message)),
            Err(error) => Err(error),
        }
    }

    async fn generate_step(
        &self,
        model: &Model,
        kind: StepKind,
        step: &mut SqlStep,
        fields: &[PipelineField],
    ) -> Result<()> {
        let columns = columns_of(fields)?;
        let mut failed: Option<(String, String)> = None;
        for _ in 0..MOST_ATTEMPTS {
            let last = failed.as_ref().map(|(sql, fault)| (sql.as_str(), fault.as_str()));
            let sql = match kind {
                StepKind::Rule => model.write_rule(&step.instruction, &columns, last).await?,
                StepKind::Transform => model.write_transform(&step.instruction, &columns, last).await?,
            };
            if let Some(fault) = self.fault_in(kind, &sql, &columns).await? {
                failed = Some((sql, fault));
                continue;
            }
            step.sql = sql;
            step.generated = Some(Generation {
                instruction: step.instruction.clone(),
                source_fields: fields.to_vec(),
                model: model.name().to_owned(),
                time: Some(time::now()),
            });
            return Ok(());
        }
        let message = format!(
            "model {} wrote no usable SQL for {:?} in {MOST_ATTEMPTS} attempts; reword it, or type the SQL in. \
             The last attempt failed with: {}",
            model.name(),
            step.instruction,
            failed.map(|(_, fault)| fault).unwrap_or_default()
        );
        Err(Error::refused("GENERATION_FAILED", message))
    }

    /// Generates the SQL that is missing or stale. If none is, it needs no model.
    pub(crate) async fn generate_steps(
        &self,
        caller: &Caller,
        metalake: &str,
        mut pipeline: Pipeline,
    ) -> Result<Pipeline> {
        let fields = pipeline.fields.clone();
        if pipeline.rules.iter().chain(&pipeline.transform).all(|step| is_current(step, &fields)) {
            return Ok(pipeline);
        }
        let model = self.model(caller, metalake, Role::Code).await?;
        check_declared(&pipeline)?;
        for rule in &mut pipeline.rules {
            if !is_current(rule, &fields) {
                self.generate_step(&model, StepKind::Rule, rule, &fields).await?;
            }
        }
        if let Some(transform) = &mut pipeline.transform
            && !is_current(transform, &fields)
        {
            self.generate_step(&model, StepKind::Transform, transform, &fields).await?;
        }
        Ok(pipeline)
    }
}
