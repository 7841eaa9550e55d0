//! From a query's text to a relation.

use std::{sync::Arc, thread, time::Duration};

use deltalake::{
    arrow::{
        array::{ArrayRef, StringArray},
        record_batch::RecordBatch,
    },
    datafusion::{
        common::SchemaError,
        dataframe::DataFrame,
        error::DataFusionError,
        execution::{
            SessionState,
            context::{SQLOptions, SessionContext},
        },
        sql::{planner::SqlToRel, sqlparser::ast::Statement},
    },
};
use tarn_worker_api::{Binding, PlanSql, Relation};
use tokio::sync::oneshot;

use super::{
    catalog::Catalog,
    limits,
    parse::parse,
    result_names::ResultNames,
    spelling::{Spelling, renamed},
};
use crate::{
    error::{Error, Result},
    job::Job,
};

const STACK_BYTES: usize = 64 << 20;
/// `1 + 1 + …` parses into a tree as deep as the text is long, and even dropping it recurses.
const STACK_BYTES_PER_BYTE: usize = 512;

pub async fn plan_sql(job: &mut Job, command: PlanSql) -> Result<Relation> {
    let PlanSql { text, bindings } = command;
    let mut tables = Vec::new();
    for binding in bindings {
        let frame = job.relation(binding.relation)?;
        tables.push((binding, frame));
    }
    let frame = plan_query(job.context.clone(), text, tables).await?;
    job.add_relation(frame)
}

pub async fn plan_query(
    context: SessionContext,
    text: String,
    tables: Vec<(Binding, DataFrame)>,
) -> Result<DataFrame> {
    with_stack_for(text, move |text| plan(&context, text, tables)).await
}

/// Refuses what is not one query that gives rows of its tables. It looks up no name.
pub async fn check_select(text: String) -> Result<()> {
    with_stack_for(text, |text| {
        if parse(text, &mut Spelling::default())?.is_explain {
            return Err(Error::invalid("it must be a SELECT, without EXPLAIN"));
        }
        Ok(())
    })
    .await
}

/// Works on SQL in a thread whose stack is deep enough for it.
pub(super) async fn with_stack_for<T: Send + 'static>(
    text: String,
    work: impl FnOnce(&str) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, outcome) = oneshot::channel();
    let stack = STACK_BYTES + text.len() * STACK_BYTES_PER_BYTE;
    thread::Builder::new().name("plan".into()).stack_size(stack).spawn(move || {
        _ = sender.send(work(&text));
    })?;
    outcome.await.map_err(|_| Error::internal("planning the query ended in a panic"))?
}

/// In it, `now()` is no finer than the microseconds that a table can hold.
pub(super) fn state_of(context: &SessionContext) -> SessionState {
    let mut state = context.state();
    if let Some(start) = &mut state.execution_props_mut().query_execution_start_time {
        let excess = Duration::from_nanos(u64::from(start.timestamp_subsec_nanos() % 1000));
        *start -= excess;
    }
    state
}

/// Planning reads nothing, so only the query can be at fault.
pub(super) fn refused(error: DataFusionError) -> Error {
    Error::invalid(error.find_root().message().into_owned())
}

/// Some databases read `"north"` as text.
fn unplanned(error: DataFusionError, text: &str) -> Error {
    let mut hint = "";
    if let DataFusionError::SchemaError(cause, _) = error.find_root()
        && let SchemaError::FieldNotFound { field, .. } = &**cause
        && field.relation.is_none()
        && text.to_lowercase().contains(&format!("\"{}\"", field.name.to_lowercase()))
    {
        hint = " Double quotes name a column; text goes in single quotes.";
    }
    Error::invalid(format!("{}{hint}", refused(error).message))
}

fn plan(context: &SessionContext, text: &str, tables: Vec<(Binding, DataFrame)>) -> Result<DataFrame> {
    let state = state_of(context);
    let mut spelling = Spelling::of(tables.iter().map(|(_, frame)| frame.schema().as_arrow()));
    let catalog = Catalog::new(&state, tables, &spelling)?;
    let parsed = parse(text, &mut spelling)?;
    limits::check_query(&parsed.query, &catalog)?;
    let names = ResultNames::of(&parsed.query, &catalog, &spelling);

    let statement = Statement::Query(parsed.query);
    let plan =
        SqlToRel::new(&catalog).sql_statement_to_plan(statement).map_err(|error| unplanned(error, text))?;
    let read_only =
        SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(refused)?;
    limits::check_plan(&plan)?;

    let names = names.spell(plan.schema().as_arrow());
    let (state, plan) = renamed(DataFrame::new(state.clone(), plan), names)?.into_parts();
    // This settles the columns' types, and finds what is wrong with them before the query is saved.
    let plan =
        state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {}).map_err(refused)?;
    if !parsed.is_explain {
        return Ok(DataFrame::new(state, plan));
    }
    // Not the physical plan, which names files.
    let shown = state.optimize(&plan).map_err(refused)?.display_indent().to_string();
    let lines: ArrayRef = Arc::new(StringArray::from(shown.lines().collect::<Vec<_>>()));
    Ok(context.read_batch(RecordBatch::try_from_iter([("plan", lines)])?)?)
}
