//! Where the SQL of a restored pipeline's generated rules and transform comes from.

use tarn_proto::{Pipeline, PipelineField, RestoredStep, SqlStep, StepOrigin};

use crate::pipelines::is_current;

/// Why an archived step cannot run as it is, if it cannot.
fn fault_of(step: &SqlStep, fields: &[PipelineField]) -> Option<&'static str> {
    match &step.generated {
        _ if is_current(step, fields) => None,
        _ if step.sql.trim().is_empty() => Some("the archive has no SQL for it"),
        None => Some("the archive does not say what its SQL was written for"),
        Some(generated) if generated.instruction != step.instruction => {
            Some("its SQL in the archive was written for another instruction")
        }
        Some(_) => Some("its SQL in the archive was written for another schema"),
    }
}

/// `saved` are the steps of its kind in the pipeline that is overwritten.
fn choose(
    step: &mut SqlStep,
    fields: &[PipelineField],
    saved: &[SqlStep],
    regenerates: bool,
) -> (StepOrigin, String) {
    if regenerates {
        step.generated = None;
        return (StepOrigin::Regenerated, "regenerating was asked for".into());
    }
    let Some(fault) = fault_of(step, fields) else {
        return (StepOrigin::Imported, "it was written for this instruction and schema".into());
    };
    match saved.iter().find(|it| it.instruction == step.instruction && is_current(it, fields)) {
        Some(matching) => {
            step.clone_from(matching);
            (StepOrigin::Kept, format!("{fault}, and the overwritten pipeline's matches"))
        }
        None => (StepOrigin::Regenerated, fault.into()),
    }
}

/// Puts in the steps that are kept, and leaves stale just those that a model has to write.
pub(super) fn choose_steps(
    name: &str,
    pipeline: &mut Pipeline,
    saved: &Pipeline,
    regenerates: bool,
) -> Vec<RestoredStep> {
    let rules = pipeline.rules.iter_mut().enumerate();
    let rules = rules.map(|(index, rule)| (format!("rules[{index}]"), rule, saved.rules.as_slice()));
    let transform =
        pipeline.transform.iter_mut().map(|it| ("transform".to_owned(), it, saved.transform.as_slice()));
    let mut steps = Vec::new();
    for (field, step, saved) in rules.chain(transform) {
        if !step.instruction.trim().is_empty() {
            let (origin, reason) = choose(step, &pipeline.fields, saved, regenerates);
            let instruction = step.instruction.clone();
            steps.push(RestoredStep {
                pipeline: name.into(),
                field,
                instruction,
                origin: origin.into(),
                reason,
            });
        }
    }
    steps
}
