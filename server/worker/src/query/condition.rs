//! A condition on one row. It has a query's functions and limits, and can read no table.

use std::{ops::ControlFlow, sync::Arc};

use deltalake::{
    arrow::{
        array::{ArrayRef, RecordBatch},
        datatypes::{DataType, Field, Schema, SchemaRef},
    },
    datafusion::{
        common::{DFSchema, TableReference, tree_node::TreeNode},
        logical_expr::{Expr, ExprSchemable, simplify::SimplifyContext},
        optimizer::simplify_expressions::ExprSimplifier,
        physical_plan::PhysicalExpr,
        prelude::SessionContext,
        sql::{
            planner::{PlannerContext, SqlToRel},
            sqlparser::ast::{self, Query, Visit, Visitor},
        },
    },
};

use super::{
    catalog::Catalog,
    limits,
    parse::parse_expression,
    plan::{refused, state_of, with_stack_for},
    spelling::Spelling,
};
use crate::{
    columns::spell,
    error::{Error, Result},
};

pub struct Condition(Arc<dyn PhysicalExpr>);

impl Condition {
    /// Gives a boolean, or NULL, for each row.
    pub fn evaluate(&self, rows: &RecordBatch) -> Result<ArrayRef> {
        Ok(self.0.evaluate(rows)?.into_array(rows.num_rows())?)
    }
}

/// `table` is what the text may qualify the columns with.
pub async fn plan_condition(
    context: SessionContext,
    text: String,
    table: &'static str,
    columns: SchemaRef,
) -> Result<Condition> {
    with_stack_for(text, move |text| plan(&context, text, table, &columns)).await
}

/// Refuses what is not one expression. It looks up no name.
pub async fn check_condition(context: SessionContext, text: String) -> Result<()> {
    with_stack_for(text, move |text| {
        let (state, mut spelling) = (context.state(), Spelling::default());
        let catalog = Catalog::new(&state, Vec::new(), &spelling)?;
        read(text, &mut spelling, &catalog).map(drop)
    })
    .await
}

fn not_on_one_row() -> Error {
    Error::invalid("it sees one row at a time, so subqueries, aggregates and windows belong in the transform")
}

struct NoQueries;

impl Visitor for NoQueries {
    type Break = ();

    fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        ControlFlow::Break(())
    }
}

fn read(text: &str, spelling: &mut Spelling, catalog: &Catalog<'_>) -> Result<ast::Expr> {
    let parsed = parse_expression(text, spelling)?;
    limits::check_query(&parsed, catalog)?;
    if Visit::visit(&parsed, &mut NoQueries).is_break() {
        return Err(not_on_one_row());
    }
    Ok(parsed)
}

fn plan(context: &SessionContext, text: &str, table: &str, columns: &Schema) -> Result<Condition> {
    let state = state_of(context);
    let mut spelling = Spelling::of([columns].into_iter());
    let catalog = Catalog::new(&state, Vec::new(), &spelling)?;
    let respelled =
        columns.fields().iter().map(|it| it.as_ref().clone().with_name(spelling.of_column(it.name())));
    let respelled = Schema::new(respelled.collect::<Vec<Field>>());
    let parsed = read(text, &mut spelling, &catalog)?;
    let table = TableReference::bare(spelling.of_column(table));
    let schema = Arc::new(DFSchema::try_from_qualified_schema(table, &respelled).map_err(refused)?);

    let planner = SqlToRel::new(&catalog);
    let planned = planner.sql_to_expr(parsed, &schema, &mut PlannerContext::new()).map_err(refused)?;
    let spans_rows =
        |it: &Expr| matches!(it, Expr::AggregateFunction(_) | Expr::WindowFunction(_) | Expr::Unnest(_));
    if planned.exists(|it| Ok(spans_rows(it)))? {
        return Err(not_on_one_row());
    }
    let settings = SimplifyContext::builder()
        .with_schema(schema.clone())
        .with_config_options(state.config_options().clone())
        .with_query_execution_start_time(state.execution_props().query_execution_start_time);
    let simplifier = ExprSimplifier::new(settings.build());
    let coerced = simplifier.coerce(planned, &schema).map_err(refused)?;
    let data_type = coerced.get_type(schema.as_ref()).map_err(refused)?;
    if data_type != DataType::Boolean {
        return Err(Error::invalid(format!(
            "it must be true or false, and is of type {}",
            spell(&data_type)
        )));
    }
    // Functions such as `now` and `coalesce` exist only to be simplified.
    let simplified = simplifier.simplify(coerced).map_err(refused)?;
    state.create_physical_expr(simplified, &schema).map(Condition).map_err(refused)
}
