//! What a pipeline does to records before they land: casts, rules and a transform, in one pass.

mod cast;
mod isolate;
mod judge;
mod refinery;
mod tally;

use std::sync::Arc;

use deltalake::{
    arrow::{
        array::RecordBatch,
        datatypes::{Field, Schema, SchemaRef},
    },
    datafusion::prelude::{DataFrame, SessionContext},
};
use parking_lot::Mutex;
use tarn_proto::Column;
use tarn_worker_api::{Binding, CheckSteps, NoRows, ReadRejects, Refine, Rejects, Relation, Steps};

use self::{
    judge::{Judge, rule_error},
    refinery::Refinery,
    tally::{Limits, Tally, mask_strings},
};
use crate::{
    columns,
    delta::storable,
    error::{Error, Result},
    job::Job,
    query,
    taps::Spool,
};

/// What rules and transforms call the records.
const RECORDS: &str = "records";

pub async fn refine(job: &mut Job, command: Refine) -> Result<Relation> {
    let source = job.relation(command.relation)?;
    let spool = job.fetch.as_ref().and_then(|fetch| fetch.spool_behind(command.relation));
    let limits = Limits::of(&command);
    let steps = command.steps.unwrap_or_default();
    let tally = Arc::new(Mutex::new(Tally::new(limits)));
    let (frame, notes) = plan(&job.context, source, spool, &steps, tally.clone()).await?;
    job.context.state_ref().write().config_mut().set_extension(tally);
    Ok(Relation { notes, ..job.add_relation(frame)? })
}

pub async fn read_rejects(job: &mut Job, _: ReadRejects) -> Result<Rejects> {
    let tally = job.context.copied_config().get_extension::<Mutex<Tally>>();
    let mut rejects = tally.map(|tally| tally.lock().rejects().clone()).unwrap_or_default();
    for rejected in &mut rejects.sample {
        rejected.record = mask_strings(&rejected.record, |text| job.mask(text));
        for reason in &mut rejected.reasons {
            *reason = job.mask(reason);
        }
    }
    Ok(rejects)
}

pub async fn check_steps(job: &mut Job, command: CheckSteps) -> Result<Relation> {
    let steps = command.steps.unwrap_or_default();
    let source = empty(&job.context, &steps.fields)?;
    if steps.fields.is_empty() {
        check_syntax(&job.context, &steps).await?;
        return job.add_relation(source);
    }
    let (frame, _) = plan(&job.context, source, None, &steps, Arc::default()).await?;
    job.add_relation(frame)
}

pub async fn no_rows(job: &mut Job, command: NoRows) -> Result<Relation> {
    let frame = empty(&job.context, &command.columns)?;
    job.add_relation(frame)
}

fn schema_of(declared: &[Column]) -> Result<SchemaRef> {
    let mut fields = Vec::new();
    for column in declared {
        fields.push(Field::new(&column.name, columns::arrow_type(column)?, true));
    }
    let schema = Schema::new(fields);
    if !declared.is_empty() {
        // For its checks of the names.
        storable(schema.fields())?;
    }
    Ok(Arc::new(schema))
}

fn empty(context: &SessionContext, declared: &[Column]) -> Result<DataFrame> {
    Ok(context.read_batch(RecordBatch::new_empty(schema_of(declared)?))?)
}

/// A file's byte order mark can come along with its text.
fn sql_of(text: &str) -> String {
    text.trim_start_matches('\u{feff}').trim().to_owned()
}

fn transform_error(error: Error) -> Error {
    Error::new(error.kind, format!("the transform, a SELECT from {RECORDS}: {error}"))
}

async fn check_syntax(context: &SessionContext, steps: &Steps) -> Result<()> {
    for rule in &steps.rules {
        query::check_condition(context.clone(), sql_of(&rule.sql))
            .await
            .map_err(|error| rule_error(rule, error))?;
    }
    let transform = sql_of(&steps.transform);
    if transform.is_empty() { Ok(()) } else { query::check_select(transform).await.map_err(transform_error) }
}

/// Also gives notes on what was assumed.
async fn plan(
    context: &SessionContext,
    source: DataFrame,
    spool: Option<Spool>,
    steps: &Steps,
    tally: Arc<Mutex<Tally>>,
) -> Result<(DataFrame, Vec<String>)> {
    let given = source.schema().inner().clone();
    let schema = if steps.fields.is_empty() { given.clone() } else { schema_of(&steps.fields)? };
    let judge = Judge::new(context, given.fields(), schema, steps).await?;
    let notes = judge.notes(given.fields());
    let refinery = Arc::new(Refinery { source, spool, judge, tally });
    let passed = refinery.clone().passed(context)?;

    let transform = sql_of(&steps.transform);
    if transform.is_empty() {
        return Ok((passed, notes));
    }
    query::check_select(transform.clone()).await.map_err(transform_error)?;
    let records = Binding { name: vec![RECORDS.into()], ..Binding::default() };
    let planned = query::plan_query(context.clone(), transform, vec![(records, passed)]).await;
    Ok((refinery.read_to_end_after(planned.map_err(transform_error)?, context)?, notes))
}

#[cfg(test)]
mod tests;
