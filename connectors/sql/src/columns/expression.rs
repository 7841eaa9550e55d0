//! The columns that an expression uses.

use std::{collections::HashSet, mem, ops::ControlFlow, ptr};

use sqlparser::ast::{
    AccessExpr, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgOperator, FunctionArguments, Ident,
    InTarget, ObjectName, Query, Visit, Visitor, WindowType,
};

use super::{
    scope::{Column, Scope},
    select::field_of,
    tracer::{Name, Result, Sources, Tracer},
};
use crate::Error;

/// With three arguments, the first is a word such as `DAY`.
const TAKE_A_UNIT: &[&str] =
    &["date_add", "date_diff", "dateadd", "datediff", "timediff", "timestampadd", "timestampdiff"];

impl Tracer<'_> {
    /// The sources of every expression in `node`, which also count as mentioned.
    pub fn sources_in(&mut self, node: &impl Visit, scope: &Scope<'_>) -> Result<Sources> {
        let mut walker = Walker {
            tracer: self,
            scope,
            sources: Sources::default(),
            not_columns: HashSet::new(),
            parameters: Vec::new(),
            subquery_depth: 0,
            entering_exists: false,
        };
        match node.visit(&mut walker) {
            ControlFlow::Continue(()) => Ok(walker.sources),
            ControlFlow::Break(error) => Err(error),
        }
    }
}

struct Walker<'w, 't> {
    tracer: &'w mut Tracer<'t>,
    scope: &'w Scope<'w>,
    sources: Sources,
    /// Identifiers still ahead that their parent has dealt with, such as the names of fields.
    not_columns: HashSet<*const Expr>,
    /// Of the lambdas that the walk is inside.
    parameters: Vec<Name>,
    /// A subquery is traced on entry. A visitor cannot skip it, so it ignores what is inside.
    subquery_depth: usize,
    entering_exists: bool,
}

impl Walker<'_, '_> {
    fn expression(&mut self, expr: &Expr) -> Result<()> {
        self.tracer.spend(1)?;
        if self.subquery_depth > 0 {
            return Ok(());
        }
        match expr {
            Expr::Identifier(_) if self.not_columns.remove(&ptr::from_ref(expr)) => {}
            Expr::Identifier(ident) => self.reference([ident])?,
            Expr::CompoundIdentifier(parts) => self.reference(parts)?,
            Expr::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain)?,
            Expr::QualifiedWildcard(qualifier, _) => self.row(qualifier)?,
            Expr::Function(function) => self.call(function)?,
            Expr::Exists { .. } => self.entering_exists = true,
            Expr::Lambda(lambda) => {
                let names = self.tracer.names(lambda.params.iter().map(|parameter| &parameter.name))?;
                self.parameters.extend(names);
            }
            Expr::MatchAgainst { columns, .. } => {
                for column in columns {
                    self.reference(column.0.iter().filter_map(|part| part.as_ident()))?;
                }
            }
            Expr::In { target: InTarget::Table { name, args: None }, .. } => {
                let relation = self.tracer.named_table(name)?;
                self.add_all(&relation.columns)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn reference<'i>(&mut self, parts: impl IntoIterator<Item = &'i Ident>) -> Result<()> {
        let path = self.tracer.names(parts)?;
        self.tracer.scan(self.parameters.len())?;
        if path.first().is_some_and(|first| self.parameters.iter().any(|name| name.matches(*first))) {
            return Ok(());
        }
        let sources = self.tracer.resolve(&path, self.scope)?;
        self.tracer.merge(&mut self.sources, &sources)
    }

    /// In `t.items[i].price`, the column is named by what comes before the first subscript.
    fn access(&mut self, root: &Expr, chain: &[AccessExpr]) -> Result<()> {
        self.not_columns.extend(chain.iter().filter_map(field_of).map(ptr::from_ref));
        let Some(first) = identifier(root) else { return Ok(()) };
        self.not_columns.insert(ptr::from_ref(root));
        let others = chain.iter().map_while(|access| identifier(field_of(access)?));
        self.reference([first].into_iter().chain(others))
    }

    fn call(&mut self, function: &Function) -> Result<()> {
        let window = match &function.over {
            Some(WindowType::NamedWindow(name)) => Some(name),
            Some(WindowType::WindowSpec(spec)) => spec.window_name.as_ref(),
            None => None,
        };
        let scope = self.scope;
        for name in self.tracer.names(window)? {
            let sources = self.tracer.column(scope.windows, name)?;
            self.tracer.merge(&mut self.sources, &sources)?;
        }

        let FunctionArguments::List(list) = &function.args else { return Ok(()) };
        let name = function.name.0.last().and_then(|part| part.as_ident());
        let is_called = |known: &str| name.is_some_and(|name| name.value.eq_ignore_ascii_case(known));
        if let [FunctionArg::Unnamed(FunctionArgExpr::Expr(unit)), _, _] = list.args.as_slice()
            && TAKE_A_UNIT.iter().copied().any(is_called)
        {
            self.not_columns.insert(ptr::from_ref(unit));
        }
        self.tracer.scan(list.args.len())?;
        for arg in &list.args {
            match arg {
                FunctionArg::ExprNamed {
                    name,
                    operator: FunctionArgOperator::RightArrow | FunctionArgOperator::Assignment,
                    ..
                } => {
                    self.not_columns.insert(ptr::from_ref(name));
                }
                FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(qualifier)) => self.row(qualifier)?,
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if !is_called("count") => {
                    self.add_all(&scope.input.columns)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn row(&mut self, qualifier: &ObjectName) -> Result<()> {
        let qualifier = self.tracer.path(qualifier)?;
        let columns = self.tracer.expand(&qualifier, self.scope)?;
        self.add_all(&columns)
    }

    fn subquery(&mut self, query: &Query) -> Result<()> {
        let columns = self.tracer.query(query, Some(self.scope))?;
        // EXISTS does not look at what its query selects.
        if mem::take(&mut self.entering_exists) { Ok(()) } else { self.add_all(&columns) }
    }

    fn add_all(&mut self, columns: &[Column]) -> Result<()> {
        let sources = self.tracer.sources_of_all(columns)?;
        self.tracer.mention(&sources)?;
        self.tracer.merge(&mut self.sources, &sources)
    }
}

impl Visitor for Walker<'_, '_> {
    type Break = Error;

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Error> {
        flow(self.expression(expr))
    }

    fn post_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Error> {
        if let (Expr::Lambda(lambda), 0) = (expr, self.subquery_depth) {
            self.parameters.truncate(self.parameters.len() - lambda.params.len());
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Error> {
        self.subquery_depth += 1;
        flow(if self.subquery_depth == 1 { self.subquery(query) } else { self.tracer.spend(1) })
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<Error> {
        self.subquery_depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_ident(&mut self, _: &Ident) -> ControlFlow<Error> {
        flow(self.tracer.spend(1))
    }
}

fn flow(result: Result<()>) -> ControlFlow<Error> {
    result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

fn identifier(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Identifier(ident) => Some(ident),
        _ => None,
    }
}
