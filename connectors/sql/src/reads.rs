//! Walks a query for the tables in it, minding which names are its own CTEs.

use std::{collections::HashSet, ops::ControlFlow};

use sqlparser::ast::{Expr, InTarget, Query, SetExpr, TableFactor, Visit, Visitor};

use crate::{Dialect, Error, TableRead, is_like_spark, versions::Versions};

const FILE_FORMATS: [&str; 11] =
    ["avro", "binaryfile", "csv", "delta", "hudi", "iceberg", "json", "orc", "parquet", "text", "xml"];

pub fn tables(query: &Query, dialect: Dialect, versions: Versions) -> Result<Vec<TableRead>, Error> {
    let mut walker =
        Walker { dialect, versions, scopes: Vec::new(), seen: HashSet::new(), tables: Vec::new() };
    match query.visit(&mut walker) {
        ControlFlow::Continue(()) => Ok(walker.tables),
        ControlFlow::Break(error) => Err(error),
    }
}

/// The CTEs of one query.
#[derive(Default)]
struct Scope {
    visible: HashSet<String>,
    /// Last first. Each becomes visible once the walk has left its body.
    waiting: Vec<(String, *const Query)>,
}

struct Walker {
    dialect: Dialect,
    versions: Versions,
    scopes: Vec<Scope>,
    seen: HashSet<TableRead>,
    tables: Vec<TableRead>,
}

impl Walker {
    fn comparable(&self, name: String) -> String {
        if self.dialect.matches_case() { name } else { name.to_lowercase() }
    }

    fn is_cte(&self, parts: &[String]) -> bool {
        let [name] = parts else { return false };
        let name = self.comparable(name.clone());
        self.scopes.iter().any(|scope| scope.visible.contains(&name))
    }

    /// Files that are read in place, such as ``delta.`s3://lake/t` ``, are in no catalog.
    fn is_path(&self, parts: &[String]) -> bool {
        let [format, path] = parts else { return false };
        is_like_spark(self.dialect)
            && path.contains('/')
            && FILE_FORMATS.iter().any(|known| known.eq_ignore_ascii_case(format))
    }

    fn read(&mut self, parts: Option<Vec<String>>, version: Option<i64>) {
        let parts = parts.filter(|parts| !self.is_cte(parts) && !self.is_path(parts));
        if let Some(table) = parts.map(|parts| TableRead { parts, version })
            && self.seen.insert(table.clone())
        {
            self.tables.push(table);
        }
    }

    /// `TABLE t`, which the visitor has no call for.
    fn read_bare_tables(&mut self, body: &SetExpr) {
        let mut pending = vec![body];
        while let Some(body) = pending.pop() {
            match body {
                SetExpr::SetOperation { left, right, .. } => pending.extend([&**right, &**left]),
                SetExpr::Table(table) => self.read(Some(self.dialect.fold_table(table)), None),
                _ => {}
            }
        }
    }
}

impl Visitor for Walker {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Error> {
        let mut scope = Scope::default();
        if let Some(with) = &query.with {
            for cte in with.cte_tables.iter().rev() {
                let name = self.comparable(self.dialect.fold(&cte.alias.name));
                if self.dialect.is_recursive(with) {
                    scope.visible.insert(name);
                } else {
                    scope.waiting.push((name, &raw const *cte.query));
                }
            }
        }
        self.scopes.push(scope);
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<Error> {
        self.read_bare_tables(&query.body);
        self.scopes.pop();
        if let Some(outer) = self.scopes.last_mut() {
            outer
                .visible
                .extend(outer.waiting.pop_if(|(_, body)| std::ptr::eq(*body, query)).map(|(name, _)| name));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Error> {
        let TableFactor::Table { name, args, .. } = factor else { return ControlFlow::Continue(()) };
        // With arguments it is a call to a table function.
        if args.is_none() {
            let last = name.0.last().and_then(|part| part.as_ident());
            let version = last.and_then(|last| self.versions.get(&last.span.start)).copied();
            self.read(self.dialect.fold_name(name), version);
        } else if name.to_string().eq_ignore_ascii_case("identifier") {
            return ControlFlow::Break(Error::ComputedName);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Error> {
        if let Expr::In { target: InTarget::Table { name, args: None }, .. } = expr {
            self.read(self.dialect.fold_name(name), None);
        }
        ControlFlow::Continue(())
    }
}
