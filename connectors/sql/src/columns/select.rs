//! One `SELECT`: its list, and the clauses that only choose and order rows.

use std::slice;

use sqlparser::ast::{
    AccessExpr, ExcludeSelectItem, Expr, NamedWindowDefinition, NamedWindowExpr, OrderByExpr,
    RenameSelectItem, Select, SelectItem, SelectItemQualifiedWildcardKind, WildcardAdditionalOptions,
};

use super::{
    scope::{Column, Scope},
    tracer::{Name, Result, Tracer},
};
use crate::{Dialect, Error};

impl Tracer<'_> {
    pub fn select(
        &mut self,
        select: &Select,
        order_by: &[OrderByExpr],
        outer: Option<&Scope<'_>>,
    ) -> Result<Vec<Column>> {
        let input = self.input(select, outer)?;
        let scope = Scope::new(&input, outer);
        let windows = self.windows(&select.named_window, &scope)?;
        let scope = Scope { windows: &windows, ..scope };

        let mut outputs: Vec<Column> = Vec::new();
        for item in &select.projection {
            // Spark lets an item use the aliases before it.
            let visible = if self.dialect == Dialect::Spark { outputs.len() } else { 0 };
            let columns = self.item(item, outputs.len(), &Scope { aliases: &outputs[..visible], ..scope })?;
            outputs.extend(columns);
        }

        self.sources_in(&select.selection, &scope)?;
        let scope = Scope { aliases: &outputs, ..scope };
        self.sources_in(&select.group_by, &scope)?;
        self.sources_in(&select.having, &scope)?;
        self.sources_in(&select.qualify, &scope)?;
        self.sources_in(&select.distinct, &scope)?;
        let sorted = order_by.iter().chain(&select.sort_by).map(|key| &key.expr);
        for key in sorted.chain(&select.cluster_by).chain(&select.distribute_by) {
            self.sort_key(key, &scope)?;
        }
        Ok(outputs)
    }

    /// Here alone, an output's name wins over an input's.
    fn sort_key(&mut self, key: &Expr, scope: &Scope<'_>) -> Result<()> {
        if let Expr::Identifier(ident) = key {
            let name = self.name(ident)?;
            if let Some(sources) = self.listed(scope.aliases, name)? {
                return self.mention(&sources);
            }
        }
        self.sources_in(key, scope).map(drop)
    }

    fn windows(&mut self, definitions: &[NamedWindowDefinition], scope: &Scope<'_>) -> Result<Vec<Column>> {
        let mut windows = Vec::new();
        for NamedWindowDefinition(name, definition) in definitions {
            let mut sources = self.sources_in(definition, scope)?;
            let base = match definition {
                NamedWindowExpr::NamedWindow(base) => Some(base),
                NamedWindowExpr::WindowSpec(spec) => spec.window_name.as_ref(),
            };
            for base in self.names(base)? {
                let inherited = self.column(&windows, base)?;
                self.merge(&mut sources, &inherited)?;
            }
            windows.push(Column::named(self.name(name)?, sources));
        }
        Ok(windows)
    }

    fn item(&mut self, item: &SelectItem, position: usize, scope: &Scope<'_>) -> Result<Vec<Column>> {
        match item {
            SelectItem::UnnamedExpr(expr) => {
                let sources = self.sources_in(expr, scope)?;
                Ok(vec![Column::named(self.default_name(expr, position)?, sources)])
            }
            SelectItem::ExprWithAlias { expr, alias } => {
                Ok(vec![Column::named(self.name(alias)?, self.sources_in(expr, scope)?)])
            }
            SelectItem::ExprWithAliases { expr, aliases } => {
                let sources = self.sources_in(expr, scope)?;
                Ok(self
                    .names(aliases)?
                    .into_iter()
                    .map(|name| Column::named(name, sources.clone()))
                    .collect())
            }
            SelectItem::Wildcard(options) => {
                let columns = self.copy(&scope.input.columns)?;
                self.adjust(columns, options, scope)
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                let qualifier = self.path(name)?;
                let columns = self.expand(&qualifier, scope)?;
                self.adjust(columns, options, scope)
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::Expr(expr), _) => {
                Ok(vec![Column::expanded_from(self.sources_in(expr, scope)?)])
            }
        }
    }

    /// Applies `* EXCEPT (…)` and its kin.
    fn adjust(
        &mut self,
        mut columns: Vec<Column>,
        options: &WildcardAdditionalOptions,
        scope: &Scope<'_>,
    ) -> Result<Vec<Column>> {
        if options.opt_ilike.is_some() {
            return Err(Error::Untraceable("* ILIKE"));
        }
        let mut left_out = Vec::new();
        if let Some(except) = &options.opt_except {
            left_out.push(self.name(&except.first_element)?);
            left_out.extend(self.names(&except.additional_elements)?);
        }
        if let Some(exclude) = &options.opt_exclude {
            let excluded = match exclude {
                ExcludeSelectItem::Single(name) => slice::from_ref(name),
                ExcludeSelectItem::Multiple(names) => names.as_slice(),
            };
            left_out.extend(self.names(excluded.iter().filter_map(|name| name.0.last()?.as_ident()))?);
        }
        self.scan(columns.len() * left_out.len())?;
        columns.retain(|column| !column.is_among(&left_out));

        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let name = self.name(&replacement.column_name)?;
            let replaced = Column::named(name, self.sources_in(&replacement.expr, scope)?);
            self.replace(&mut columns, name, replaced)?;
        }
        let renames = options.opt_rename.iter().flat_map(|rename| match rename {
            RenameSelectItem::Single(one) => slice::from_ref(one),
            RenameSelectItem::Multiple(many) => many.as_slice(),
        });
        for rename in renames {
            let name = self.name(&rename.ident)?;
            let renamed = Column::named(self.name(&rename.alias)?, self.column(&columns, name)?);
            self.replace(&mut columns, name, renamed)?;
        }
        Ok(columns)
    }

    fn replace(&mut self, columns: &mut Vec<Column>, name: Name, new: Column) -> Result<()> {
        match columns.iter().position(|column| column.is(name)) {
            Some(position) => columns[position] = new,
            None => columns.push(new),
        }
        self.scan(columns.len())
    }

    /// What the engine calls an item that has no alias.
    fn default_name(&mut self, item: &Expr, position: usize) -> Result<Name> {
        let is_postgres = self.dialect == Dialect::Postgres;
        let mut expr = item;
        let ident = loop {
            match expr {
                Expr::Nested(inner) => expr = &**inner,
                Expr::Cast { expr: inner, .. } if is_postgres || self.dialect == Dialect::Spark => {
                    expr = &**inner;
                }
                Expr::Identifier(ident) => break Some(ident),
                Expr::CompoundIdentifier(parts) => break parts.last(),
                Expr::CompoundFieldAccess { root, access_chain } => match access_chain.last() {
                    Some(AccessExpr::Dot(field)) => expr = field,
                    _ if is_postgres => {
                        expr = access_chain.iter().rev().find_map(field_of).unwrap_or(&**root)
                    }
                    _ => break None,
                },
                Expr::Function(function) if is_postgres => {
                    break function.name.0.last().and_then(|part| part.as_ident());
                }
                _ => break None,
            }
        };
        match (ident, self.dialect) {
            (Some(ident), _) => self.name(ident),
            (None, Dialect::Postgres) => self.stored_name("?column?"),
            (None, Dialect::Hive) => self.stored_name(&format!("_c{position}")),
            (None, Dialect::Generic) => self.stored_name(&format!("_col{position}")),
            (None, Dialect::Spark | Dialect::MySql | Dialect::Sqlite | Dialect::DataFusion) => {
                self.stored_name(&item.to_string())
            }
        }
    }
}

pub fn field_of(access: &AccessExpr) -> Option<&Expr> {
    match access {
        AccessExpr::Dot(field) => Some(field),
        AccessExpr::Subscript(_) => None,
    }
}
