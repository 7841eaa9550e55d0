//! How large a query may be. Planning cannot be cancelled, and optimizing and running a plan recurse
//! as deep as it is, so these keep one query from taking the worker's time or its stack.

use std::{collections::HashMap, ops::ControlFlow};

use deltalake::datafusion::{
    common::tree_node::{TreeNode, TreeNodeRecursion},
    error::Result as Walked,
    logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator},
    sql::sqlparser::{
        ast::{self, Query, SetExpr, TableFactor, Visit, Visitor},
        tokenizer::{Token, TokenWithSpan},
    },
};

use super::catalog::{Catalog, parts_of};
use crate::error::{Error, Result};

/// Of parentheses and subqueries.
pub const MAX_NESTING: usize = 128;
/// Of the plan together with its expressions, since the optimizer folds one into another.
const MAX_DEPTH: usize = 500;
/// The plan's nodes, and each AND and OR, which the optimizer strings into one chain.
const MAX_STEPS: usize = 2000;

fn too_deep() -> Error {
    Error::invalid(format!(
        "the query chains more than {MAX_DEPTH} operations; use IN for many ORs and VALUES for many \
         UNIONs, or write a part to a table"
    ))
}

fn too_large() -> Error {
    Error::invalid(format!(
        "the query has more than {MAX_STEPS} steps and conditions, counting a CTE or virtual table each \
         time that it is read; write a part to a table"
    ))
}

/// `int[][]…` nests without the parser or a visitor noticing.
pub fn check_tokens(tokens: &[TokenWithSpan]) -> Result<()> {
    let (mut chain, mut follows_bracket) = (0, false);
    for token in tokens.iter().map(|it| &it.token) {
        match token {
            Token::Whitespace(_) => continue,
            Token::LBracket if follows_bracket => chain += 1,
            Token::LBracket => chain = 0,
            _ => {}
        }
        if chain > MAX_NESTING {
            return Err(Error::invalid(format!("the query nests deeper than {MAX_NESTING}")));
        }
        follows_bracket = matches!(token, Token::RBracket);
    }
    Ok(())
}

/// Refuses, ahead of planning, what is sure to fail [`check_plan`].
pub fn check_query(query: &impl Visit, catalog: &Catalog<'_>) -> Result<()> {
    let mut estimate = Estimate { catalog, open: Vec::new(), ctes: HashMap::new(), written: 0, depth: 0 };
    query.visit(&mut estimate).break_value().map_or(Ok(()), Err)
}

pub fn check_plan(plan: &LogicalPlan) -> Result<()> {
    match measure(plan)? {
        Size { depth, .. } if depth > MAX_DEPTH => Err(too_deep()),
        Size { steps, .. } if steps > MAX_STEPS => Err(too_large()),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    depth: usize,
    pub steps: usize,
}

impl Size {
    fn add_beside(&mut self, other: Self) -> Walked<TreeNodeRecursion> {
        *self = Self { depth: self.depth.max(other.depth), steps: self.steps + other.steps };
        Ok(TreeNodeRecursion::Continue)
    }
}

pub fn measure(plan: &LogicalPlan) -> Walked<Size> {
    let (mut own, mut below) = (Size::default(), Size::default());
    plan.apply_expressions(|expr| own.add_beside(measure_expr(expr)?))?;
    plan.apply_subqueries(|subquery| below.add_beside(measure(subquery)?))?;
    plan.apply_children(|input| below.add_beside(measure(input)?))?;
    Ok(Size { depth: own.depth.max(1) + below.depth, steps: 1 + own.steps + below.steps })
}

fn measure_expr(expr: &Expr) -> Walked<Size> {
    let mut below = Size::default();
    expr.apply_children(|operand| below.add_beside(measure_expr(operand)?))?;
    let is_step = matches!(expr, Expr::BinaryExpr(BinaryExpr { op: Operator::And | Operator::Or, .. }));
    Ok(Size { depth: 1 + below.depth, steps: usize::from(is_step) + below.steps })
}

/// A query that the walk is in.
struct Open {
    steps: usize,
    /// The CTEs that the walk has not yet left, last first.
    waiting: Vec<(String, *const Query)>,
}

struct Estimate<'a> {
    catalog: &'a Catalog<'a>,
    open: Vec<Open>,
    /// The steps of each, by its name in lower case.
    ctes: HashMap<String, usize>,
    /// Counts also what is in CTEs that nothing reads.
    written: usize,
    depth: usize,
}

impl Estimate<'_> {
    fn add(&mut self, steps: usize) -> ControlFlow<Error> {
        self.written += 1;
        let Some(query) = self.open.last_mut() else { return ControlFlow::Continue(()) };
        query.steps += steps;
        if query.steps.max(self.written) > MAX_STEPS {
            return ControlFlow::Break(too_large());
        }
        ControlFlow::Continue(())
    }
}

impl Visitor for Estimate<'_> {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Error> {
        let ctes = query.with.iter().flat_map(|with| with.cte_tables.iter().rev());
        let waiting = ctes.map(|cte| (cte.alias.name.value.to_lowercase(), &raw const *cte.query)).collect();
        self.open.push(Open { steps: 0, waiting });
        for _ in &query.pipe_operators {
            self.add(1)?;
        }
        let mut pending = vec![&*query.body];
        while let Some(body) = pending.pop() {
            self.add(1)?;
            if let SetExpr::SetOperation { left, right, .. } = body {
                pending.extend([&**left, &**right]);
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<Error> {
        let steps = self.open.pop().map_or(0, |left| left.steps);
        let outer = self.open.last_mut();
        match outer.and_then(|outer| outer.waiting.pop_if(|(_, body)| std::ptr::eq(*body, query))) {
            Some((name, _)) => {
                let known = self.ctes.entry(name).or_default();
                *known = steps.max(*known);
                ControlFlow::Continue(())
            }
            None => self.add(steps),
        }
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Error> {
        let TableFactor::Table { name, .. } = factor else { return self.add(1) };
        let parts = parts_of(name);
        let cte = match parts.as_slice() {
            [name] => self.ctes.get(&name.to_lowercase()).copied(),
            _ => None,
        };
        let table = self.catalog.table(&parts).map(|table| table.steps);
        self.add(cte.max(table).unwrap_or(1))
    }

    fn pre_visit_expr(&mut self, _: &ast::Expr) -> ControlFlow<Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { ControlFlow::Break(too_deep()) } else { ControlFlow::Continue(()) }
    }

    fn post_visit_expr(&mut self, _: &ast::Expr) -> ControlFlow<Error> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }
}
