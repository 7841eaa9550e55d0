//! From a query's text to a relation.

use std::{sync::Arc, thread};

use deltalake::{
    arrow::{
        array::{ArrayRef, StringArray},
        record_batch::RecordBatch,
    },
    datafusion::{
        dataframe::DataFrame,
        error::DataFusionError,
        execution::context::{SQLOptions, SessionContext},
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
    let (context, (sender, planned)) = (job.context.clone(), oneshot::channel());
    let stack = STACK_BYTES + text.len() * STACK_BYTES_PER_BYTE;
    thread::Builder::new().name("plan".into()).stack_size(stack).spawn(move || {
        _ = sender.send(plan(&context, &text, tables));
    })?;
    let frame = planned.await.map_err(|_| Error::internal("planning the query ended in a panic"))??;
    job.add_relation(frame)
}

/// Planning reads nothing, so only the query can be at fault.
fn refused(error: DataFusionError) -> Error {
    Error::invalid(error.find_root().message().into_owned())
}

fn plan(context: &SessionContext, text: &str, tables: Vec<(Binding, DataFrame)>) -> Result<DataFrame> {
    let state = context.state();
    let mut spelling = Spelling::of(tables.iter().map(|(_, frame)| frame.schema().as_arrow()));
    let catalog = Catalog::new(&state, tables, &spelling)?;
    let parsed = parse(text, &mut spelling)?;
    limits::check_query(&parsed.query, &catalog)?;
    let names = ResultNames::of(&parsed.query, &catalog, &spelling);

    let statement = Statement::Query(parsed.query);
    let plan = SqlToRel::new(&catalog).sql_statement_to_plan(statement).map_err(refused)?;
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(refused)?;
    limits::check_plan(&plan)?;

    let names = names.spell(plan.schema().as_arrow());
    let (state, plan) = renamed(DataFrame::new(state.clone(), plan), names)?.into_parts();
    // This settles the columns' types, and finds what is wrong with them before the query is saved.
    let plan = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {}).map_err(refused)?;
    if !parsed.is_explain {
        return Ok(DataFrame::new(state, plan));
    }
    // Not the physical plan, which names files.
    let shown = state.optimize(&plan).map_err(refused)?.display_indent().to_string();
    let lines: ArrayRef = Arc::new(StringArray::from(shown.lines().collect::<Vec<_>>()));
    Ok(context.read_batch(RecordBatch::try_from_iter([("plan", lines)])?)?)
}
