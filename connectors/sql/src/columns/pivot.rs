//! `PIVOT` and `UNPIVOT`, which replace the columns that they name and keep the others.

use std::{ops::ControlFlow, slice};

use sqlparser::ast::{Expr, ExprWithAlias, Ident, PivotValueSource, visit_expressions};

use super::{
    scope::{Column, Input, Scope},
    tracer::{Result, Sources, Tracer},
};
use crate::Error;

impl Tracer<'_> {
    pub fn pivot(
        &mut self,
        input: &Input,
        aggregates: &[ExprWithAlias],
        keys: &[Expr],
        values: &PivotValueSource,
    ) -> Result<Vec<Column>> {
        let PivotValueSource::List(values) = values else {
            return Err(Error::Untraceable("a PIVOT without a list of values"));
        };
        let scope = Scope::new(input, None);
        let mut columns = self.kept(input, aggregates.iter().map(|aggregate| &aggregate.expr).chain(keys))?;
        for key in keys {
            self.sources_in(key, &scope)?;
        }
        for value in values {
            for aggregate in aggregates {
                let sources = self.sources_in(&aggregate.expr, &scope)?;
                let name = match aggregates {
                    [_] => label(value),
                    _ => format!("{}_{}", label(value), label(aggregate)),
                };
                columns.push(Column::named(self.stored_name(&name)?, sources));
            }
        }
        Ok(columns)
    }

    pub fn unpivot(
        &mut self,
        input: &Input,
        values: &Expr,
        key: &Ident,
        groups: &[ExprWithAlias],
    ) -> Result<Vec<Column>> {
        let scope = Scope::new(input, None);
        let mut columns = self.kept(input, groups.iter().map(|group| &group.expr))?;
        columns.push(Column::named(self.name(key)?, Sources::default()));
        for (position, value) in members(values).iter().enumerate() {
            let Expr::Identifier(name) = value else {
                return Err(Error::Untraceable("this kind of UNPIVOT"));
            };
            self.scan(groups.len())?;
            let mut sources = Sources::default();
            for member in groups.iter().filter_map(|group| members(&group.expr).get(position)) {
                let more = self.sources_in(member, &scope)?;
                self.merge(&mut sources, &more)?;
            }
            columns.push(Column::named(self.name(name)?, sources));
        }
        Ok(columns)
    }

    /// The columns that none of `consumers` names.
    fn kept<'e>(&mut self, input: &Input, consumers: impl Iterator<Item = &'e Expr>) -> Result<Vec<Column>> {
        let mut idents: Vec<Ident> = Vec::new();
        for consumer in consumers {
            _ = visit_expressions(consumer, |expr| {
                match expr {
                    Expr::Identifier(ident) => idents.push(ident.clone()),
                    Expr::CompoundIdentifier(parts) => idents.extend(parts.last().cloned()),
                    _ => {}
                }
                ControlFlow::<()>::Continue(())
            });
        }
        let names = self.names(&idents)?;
        self.scan(input.columns.len().saturating_mul(names.len()))?;
        let mut columns = self.copy(&input.columns)?;
        columns.retain(|column| !column.is_among(&names));
        Ok(columns)
    }
}

fn members(expr: &Expr) -> &[Expr] {
    match expr {
        Expr::Tuple(members) => members,
        Expr::Nested(only) => slice::from_ref(&**only),
        _ => slice::from_ref(expr),
    }
}

fn label(item: &ExprWithAlias) -> String {
    match &item.alias {
        Some(alias) => alias.value.clone(),
        None => item.expr.to_string().trim_matches('\'').to_owned(),
    }
}
