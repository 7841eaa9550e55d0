//! All that a query can name: its bindings, and functions that neither read files nor tell of them.

use std::{collections::HashMap, sync::Arc};

use deltalake::{
    arrow::datatypes::{DataType, SchemaRef},
    datafusion::{
        catalog::TableFunctionArgs,
        common::{DFSchema, TableReference},
        config::ConfigOptions,
        dataframe::DataFrame,
        datasource::{cte_worktable::CteWorkTable, provider_as_source},
        error::{DataFusionError, Result as Planned},
        execution::SessionState,
        logical_expr::{
            AggregateUDF, Expr, HigherOrderUDF, ScalarUDF, TableSource, WindowUDF,
            planner::{ContextProvider, ExprPlanner},
            simplify::SimplifyContext,
        },
        optimizer::simplify_expressions::ExprSimplifier,
        sql::sqlparser::ast::ObjectName,
    },
};
use tarn_proto::names;
use tarn_worker_api::Binding;

use super::{
    limits,
    spelling::{Spelling, renamed},
};
use crate::error::{Error, Result};

const TABLE_FUNCTIONS: [&str; 2] = ["generate_series", "range"];
const FILE_FUNCTIONS: [&str; 2] = ["file_row_index", "input_file_name"];

pub struct Table {
    relation: u32,
    source: Arc<dyn TableSource>,
    /// As the table spells them.
    pub columns: Vec<String>,
    /// What it adds to the size of a plan that reads it.
    pub steps: usize,
}

pub struct Catalog<'a> {
    state: &'a SessionState,
    /// By the name's parts in lower case.
    tables: HashMap<Vec<String>, Table>,
}

pub fn parts_of(name: &ObjectName) -> Vec<String> {
    name.0.iter().filter_map(|part| Some(part.as_ident()?.value.clone())).collect()
}

pub fn versioned_name(parts: &[String], version: i64) -> String {
    format!("{} VERSION AS OF {version}", names::full_name(parts))
}

fn folded(parts: &[String]) -> Vec<String> {
    parts.iter().map(|part| part.to_lowercase()).collect()
}

impl<'a> Catalog<'a> {
    pub fn new(
        state: &'a SessionState,
        bound: Vec<(Binding, DataFrame)>,
        spelling: &Spelling,
    ) -> Result<Self> {
        let mut tables = HashMap::new();
        for (Binding { name, relation, version }, frame) in bound {
            let columns: Vec<String> = frame.schema().fields().iter().map(|it| it.name().clone()).collect();
            let frame = renamed(frame, columns.iter().map(|column| spelling.of_column(column)).collect())?;
            let steps = limits::measure(frame.logical_plan())?.steps;
            let table = Table { relation, source: provider_as_source(frame.into_view()), columns, steps };
            let key = match version {
                Some(version) => folded(&[versioned_name(&name, version)]),
                None => folded(&name),
            };
            if tables.insert(key, table).is_some_and(|other| other.relation != relation) {
                let name = names::full_name(&name);
                return Err(Error::invalid(format!(
                    "{name} differs only in case from another table that the query reads"
                )));
            }
        }
        Ok(Self { state, tables })
    }

    pub fn table(&self, parts: &[String]) -> Option<&Table> {
        self.tables.get(&folded(parts))
    }
}

impl ContextProvider for Catalog<'_> {
    fn get_table_source(&self, name: TableReference) -> Planned<Arc<dyn TableSource>> {
        let source = self.table(&name.to_vec()).map(|table| table.source.clone());
        source.ok_or_else(|| DataFusionError::Plan(format!("there is no table {name}")))
    }

    fn get_table_function_source(&self, name: &str, args: Vec<Expr>) -> Planned<Arc<dyn TableSource>> {
        let allowed = TABLE_FUNCTIONS.into_iter().find(|allowed| allowed.eq_ignore_ascii_case(name));
        let Some(function) = allowed.and_then(|name| self.state.table_functions().get(name)) else {
            return Err(DataFusionError::Plan(format!(
                "there is no table function {name}; a query reads only tables, so register a file with \
                 `tarn table register`"
            )));
        };
        let context = SimplifyContext::builder()
            .with_config_options(self.state.config_options().clone())
            .with_query_execution_start_time(self.state.execution_props().query_execution_start_time);
        let (simplifier, no_columns) = (ExprSimplifier::new(context.build()), DFSchema::empty());
        let mut values = Vec::new();
        for arg in args {
            values.push(simplifier.simplify(simplifier.coerce(arg, &no_columns)?)?);
        }
        function
            .create_table_provider_with_args(TableFunctionArgs::new(&values, self.state))
            .map(provider_as_source)
    }

    fn create_cte_work_table(&self, name: &str, schema: SchemaRef) -> Planned<Arc<dyn TableSource>> {
        Ok(provider_as_source(Arc::new(CteWorkTable::new(name, schema))))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        self.state.expr_planners()
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        let function = self.state.scalar_functions().get(name);
        function.filter(|function| !FILE_FUNCTIONS.contains(&function.name())).cloned()
    }

    fn get_higher_order_meta(&self, name: &str) -> Option<Arc<HigherOrderUDF>> {
        self.state.higher_order_functions().get(name).cloned()
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.state.aggregate_functions().get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.state.window_functions().get(name).cloned()
    }

    fn get_variable_type(&self, _: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        self.state.config_options()
    }

    fn udf_names(&self) -> Vec<String> {
        let names = self.state.scalar_functions().keys();
        names.filter(|name| !FILE_FUNCTIONS.contains(&name.as_str())).cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        self.state.higher_order_functions().keys().cloned().collect()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.state.aggregate_functions().keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.state.window_functions().keys().cloned().collect()
    }
}
