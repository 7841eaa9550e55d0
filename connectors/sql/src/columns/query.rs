//! CTEs, set operations and `VALUES`.

use sqlparser::ast::{
    self, OrderByExpr, OrderByKind, Query, SetExpr, SetOperator, SetQuantifier, Values, With,
};

use super::{
    scope::{Column, Input, Scope, rename},
    tracer::{Name, Result, Sources, Tracer},
};
use crate::{Dialect, Error};

pub struct Cte {
    name: Name,
    columns: Vec<Column>,
    /// Since the current round over a recursive `WITH` began.
    was_read: bool,
}

impl Tracer<'_> {
    pub fn query(&mut self, query: &Query, outer: Option<&Scope<'_>>) -> Result<Vec<Column>> {
        if !query.pipe_operators.is_empty() {
            return Err(Error::Untraceable("pipe operators"));
        }
        let outer_ctes = self.ctes.len();
        match &query.with {
            Some(with) if self.dialect.is_recursive(with) => self.define_recursive(with, outer)?,
            Some(with) => self.define_in_order(with, outer)?,
            None => {}
        }
        let order_by: &[OrderByExpr] = match query.order_by.as_ref().map(|order_by| &order_by.kind) {
            Some(OrderByKind::Expressions(keys)) => keys.as_slice(),
            _ => &[],
        };
        let columns = self.body(&query.body, order_by, outer)?;
        self.ctes.truncate(outer_ctes);
        Ok(columns)
    }

    pub fn read_cte(&mut self, name: Name) -> Result<Option<Vec<Column>>> {
        let position = self.ctes.iter().rposition(|cte| cte.name.matches(name));
        self.scan(self.ctes.len() - position.unwrap_or(0))?;
        let Some(position) = position else { return Ok(None) };
        self.spend(self.ctes[position].columns.len())?;
        let cte = &mut self.ctes[position];
        cte.was_read = true;
        Ok(Some(cte.columns.clone()))
    }

    fn cte_columns(&mut self, cte: &ast::Cte, outer: Option<&Scope<'_>>) -> Result<Vec<Column>> {
        let mut columns = self.query(&cte.query, outer)?;
        rename(&mut columns, &self.column_list(Some(&cte.alias))?);
        Ok(columns)
    }

    fn define_in_order(&mut self, with: &With, outer: Option<&Scope<'_>>) -> Result<()> {
        for cte in &with.cte_tables {
            let (name, columns) = (self.name(&cte.alias.name)?, self.cte_columns(cte, outer)?);
            self.ctes.push(Cte { name, columns, was_read: false });
        }
        Ok(())
    }

    /// Traces the CTEs in rounds, until none has changed after it was read.
    fn define_recursive(&mut self, with: &With, outer: Option<&Scope<'_>>) -> Result<()> {
        let (first, mentioned_before) = (self.ctes.len(), self.mentioned.len());
        for cte in &with.cte_tables {
            let name = self.name(&cte.alias.name)?;
            self.ctes.push(Cte { name, columns: Vec::new(), was_read: false });
        }
        if self.round_settles(with, first, outer)? {
            return Ok(());
        }
        // The first round looked names up in CTEs that had no columns yet. Only its names hold.
        for column in self.ctes[first..].iter_mut().flat_map(|cte| &mut cte.columns) {
            column.sources = Sources::default();
        }
        loop {
            self.mentioned.truncate(mentioned_before);
            if self.round_settles(with, first, outer)? {
                return Ok(());
            }
        }
    }

    fn round_settles(&mut self, with: &With, first: usize, outer: Option<&Scope<'_>>) -> Result<bool> {
        for cte in &mut self.ctes[first..] {
            cte.was_read = false;
        }
        let mut settled = true;
        for (offset, definition) in with.cte_tables.iter().enumerate() {
            let columns = self.cte_columns(definition, outer)?;
            self.scan(columns.iter().map(|column| column.sources.len()).sum())?;
            let cte = &mut self.ctes[first + offset];
            settled &= !cte.was_read || cte.columns == columns;
            cte.columns = columns;
        }
        Ok(settled)
    }

    fn body(
        &mut self,
        body: &SetExpr,
        order_by: &[OrderByExpr],
        outer: Option<&Scope<'_>>,
    ) -> Result<Vec<Column>> {
        self.nested(|tracer| match body {
            SetExpr::Select(select) => tracer.select(select, order_by, outer),
            SetExpr::Query(query) => tracer.query(query, outer),
            SetExpr::SetOperation { .. } => tracer.set_operation(body, outer),
            SetExpr::Values(values) => tracer.values(values, outer),
            SetExpr::Table(table) => {
                let name = tracer.dialect.fold_table(table);
                tracer.table_or_cte(name).map(|relation| relation.columns)
            }
            _ => Err(Error::NotAQuery),
        })
    }

    fn set_operation(&mut self, body: &SetExpr, outer: Option<&Scope<'_>>) -> Result<Vec<Column>> {
        // A chain of unions is a tree as deep as it is long, so its left side is walked in a loop.
        let (mut first, mut others) = (body, Vec::new());
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            if !matches!(set_quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None) {
                return Err(Error::Untraceable("a set operation BY NAME"));
            }
            others.push((matches!(op, SetOperator::Except | SetOperator::Minus), &**right));
            first = &**left;
        }
        let mut columns = self.body(first, &[], outer)?;
        for (only_removes_rows, other) in others.into_iter().rev() {
            let other = self.body(other, &[], outer)?;
            for column in &other {
                self.mention(&column.sources)?;
            }
            if only_removes_rows {
                continue;
            }
            for (column, more) in columns.iter_mut().zip(&other) {
                if column.name.is_none() || more.name.is_none() {
                    break;
                }
                self.merge(&mut column.sources, &more.sources)?;
            }
        }
        Ok(columns)
    }

    fn values(&mut self, values: &Values, outer: Option<&Scope<'_>>) -> Result<Vec<Column>> {
        let nothing = Input::default();
        let scope = Scope::new(&nothing, outer);
        let mut columns: Vec<Column> = Vec::new();
        for (position, value) in values.rows.iter().flat_map(|row| row.content.iter().enumerate()) {
            let sources = self.sources_in(value, &scope)?;
            if let Some(column) = columns.get_mut(position) {
                self.merge(&mut column.sources, &sources)?;
                continue;
            }
            let name = match self.dialect {
                Dialect::Postgres | Dialect::Sqlite | Dialect::DataFusion => {
                    format!("column{}", position + 1)
                }
                Dialect::Spark | Dialect::Hive => format!("col{}", position + 1),
                Dialect::MySql => format!("column_{position}"),
                Dialect::Generic => format!("_col{position}"),
            };
            columns.push(Column::named(self.stored_name(&name)?, sources));
        }
        Ok(columns)
    }
}
