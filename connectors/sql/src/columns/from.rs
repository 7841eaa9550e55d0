//! The tables, subqueries and functions of a `FROM`.

use sqlparser::ast::{
    Expr, JsonTableColumn, ObjectName, Select, TableAlias, TableFactor, TableWithJoins, Visit,
};

use super::{
    scope::{Column, Input, Relation, Scope, rename},
    tracer::{Name, Result, Sources, Tracer},
};
use crate::Error;

/// What an item of a `FROM` can see.
#[derive(Clone, Copy)]
pub struct Around<'s> {
    /// The enclosing queries.
    pub outer: Option<&'s Scope<'s>>,
    /// Those and the items before it, for functions and `LATERAL`.
    pub lateral: &'s Scope<'s>,
}

impl Tracer<'_> {
    pub fn input(&mut self, select: &Select, outer: Option<&Scope<'_>>) -> Result<Input> {
        let mut input = Input::default();
        for item in &select.from {
            let joined = self.joined(item, Around { outer, lateral: &Scope::new(&input, outer) })?;
            input.append(joined);
        }
        for view in &select.lateral_views {
            let sources = self.sources_in(&view.lateral_view, &Scope::new(&input, outer))?;
            let relation = generated(&self.names(&view.lateral_col_alias)?, sources);
            input.append(Input::of(Relation { qualifier: self.path(&view.lateral_view_name)?, ..relation }));
        }
        Ok(input)
    }

    fn joined(&mut self, item: &TableWithJoins, around: Around<'_>) -> Result<Input> {
        let mut left = self.factor(&item.relation, around)?;
        for join in &item.joins {
            let lateral = Scope::new(&left, Some(around.lateral));
            let right = self.factor(&join.relation, Around { outer: around.outer, lateral: &lateral })?;
            left = self.join(left, right, &join.join_operator, around.lateral)?;
        }
        Ok(left)
    }

    pub fn factor(&mut self, factor: &TableFactor, around: Around<'_>) -> Result<Input> {
        self.nested(|tracer| match factor {
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                tracer.joined(table_with_joins, around)
            }
            _ => tracer.aliased(factor, around).map(Input::of),
        })
    }

    fn aliased(&mut self, factor: &TableFactor, around: Around<'_>) -> Result<Relation> {
        let scope = around.lateral;
        let (mut relation, alias) = match factor {
            TableFactor::Table { name, args: None, alias, .. } => (self.named_table(name)?, alias),
            TableFactor::Table { name, args: Some(args), alias, .. } => {
                (self.function(name, &args.args, alias.as_ref(), scope)?, alias)
            }
            TableFactor::Function { name, args, alias, .. } => {
                (self.function(name, args, alias.as_ref(), scope)?, alias)
            }
            TableFactor::TableFunction { expr, alias } => {
                (generated(&self.column_list(alias.as_ref())?, self.sources_in(expr, scope)?), alias)
            }
            TableFactor::UNNEST { array_exprs, with_ordinality, alias, .. } => {
                (self.unnest(array_exprs, *with_ordinality, alias.as_ref(), scope)?, alias)
            }
            TableFactor::JsonTable { json_expr, columns, alias, .. } => {
                (generated(&self.json_columns(columns)?, self.sources_in(json_expr, scope)?), alias)
            }
            TableFactor::XmlTable { passing, columns, alias, .. } => {
                let names = self.names(columns.iter().map(|column| &column.name))?;
                (generated(&names, self.sources_in(passing, scope)?), alias)
            }
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                let columns = if *lateral {
                    self.query(subquery, Some(scope))?
                } else {
                    self.query(subquery, around.outer)?
                };
                (derived(columns), alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                (derived(self.joined(table_with_joins, around)?.columns), alias)
            }
            TableFactor::Pivot { table, aggregate_functions, value_column, value_source, alias, .. } => {
                let input = self.factor(table, around)?;
                (derived(self.pivot(&input, aggregate_functions, value_column, value_source)?), alias)
            }
            TableFactor::Unpivot { table, value, name, columns, alias, .. } => {
                let input = self.factor(table, around)?;
                (derived(self.unpivot(&input, value, name, columns)?), alias)
            }
            TableFactor::MatchRecognize { .. } => return Err(Error::Untraceable("MATCH_RECOGNIZE")),
            _ => return Err(Error::Untraceable("this kind of FROM item")),
        };
        self.scan(relation.columns.len())?;
        if let Some(alias) = alias {
            relation.qualifier = vec![self.name(&alias.name)?];
            relation.is_table_name = false;
            rename(&mut relation.columns, &self.column_list(Some(alias))?);
        }
        Ok(relation)
    }

    pub fn column_list(&mut self, alias: Option<&TableAlias>) -> Result<Vec<Name>> {
        self.names(alias.into_iter().flat_map(|alias| &alias.columns).map(|column| &column.name))
    }

    pub fn named_table(&mut self, name: &ObjectName) -> Result<Relation> {
        let parts = self.dialect.fold_name(name).ok_or(Error::Untraceable("a computed table name"))?;
        self.table_or_cte(parts)
    }

    pub fn table_or_cte(&mut self, parts: Vec<String>) -> Result<Relation> {
        let qualifier = parts.iter().map(|part| self.stored_name(part)).collect::<Result<Vec<_>>>()?;
        if let &[name] = qualifier.as_slice()
            && let Some(columns) = self.read_cte(name)?
        {
            return Ok(Relation { qualifier, ..derived(columns) });
        }
        let (table, columns) = self.table(parts)?;
        Ok(Relation { qualifier, is_table_name: true, columns, rest: Some(Column::rest_of(table)) })
    }

    fn function(
        &mut self,
        name: &ObjectName,
        args: &impl Visit,
        alias: Option<&TableAlias>,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        let relation = generated(&self.column_list(alias)?, self.sources_in(args, scope)?);
        Ok(Relation { qualifier: self.names(name.0.last().and_then(|part| part.as_ident()))?, ..relation })
    }

    fn unnest(
        &mut self,
        arrays: &[Expr],
        with_ordinality: bool,
        alias: Option<&TableAlias>,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        let name = match alias {
            Some(alias) => self.name(&alias.name)?,
            None => self.stored_name("unnest")?,
        };
        let mut columns = Vec::new();
        for array in arrays {
            columns.push(Column::named(name, self.sources_in(array, scope)?));
        }
        let all = self.sources_of_all(&columns)?;
        if with_ordinality {
            columns.push(Column::named(self.stored_name("ordinality")?, all.clone()));
        }
        // A map or an array of rows gives several columns, and the text does not say which one does.
        let listed = self.column_list(alias)?;
        if listed.len() > columns.len() {
            return Ok(generated(&listed, all));
        }
        Ok(Relation { qualifier: vec![name], columns, ..generated(&[], all) })
    }

    fn json_columns(&mut self, columns: &[JsonTableColumn]) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        let mut pending: Vec<_> = columns.iter().rev().collect();
        while let Some(column) = pending.pop() {
            match column {
                JsonTableColumn::Named(named) => names.push(self.name(&named.name)?),
                JsonTableColumn::ForOrdinality(name) => names.push(self.name(name)?),
                JsonTableColumn::Nested(nested) => pending.extend(nested.columns.iter().rev()),
            }
        }
        Ok(names)
    }
}

fn derived(columns: Vec<Column>) -> Relation {
    Relation { columns, ..Relation::default() }
}

/// The result of a function, whose every column comes from all of its arguments.
fn generated(names: &[Name], sources: Sources) -> Relation {
    let mut columns: Vec<_> = names.iter().map(|&name| Column::named(name, sources.clone())).collect();
    let rest = Column::expanded_from(sources);
    if columns.is_empty() {
        columns.push(rest.clone());
    }
    Relation { rest: Some(rest), ..derived(columns) }
}
