//! Giving a result's columns back the spelling of the table or alias that each comes from.

use std::collections::{HashMap, HashSet};

use deltalake::{
    arrow::datatypes::Schema,
    datafusion::sql::sqlparser::ast::{
        Expr, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, TableAlias, TableFactor,
        TableWithJoins,
    },
};

use super::{
    catalog::{Catalog, parts_of},
    spelling::Spelling,
};

/// By the name in lower case.
#[derive(Clone, Default)]
pub struct ResultNames(HashMap<String, String>);

impl ResultNames {
    pub fn of(query: &Query, catalog: &Catalog<'_>, spelling: &Spelling) -> Self {
        let mut names = Tracer { catalog, spelling, ctes: HashMap::new() }.query(query);
        names.0.retain(|folded, _| !spelling.is_exact(folded));
        names
    }

    /// A second `id` becomes `id_2`, since JSON objects and Delta tables can hold only one.
    pub fn spell(&self, schema: &Schema) -> Vec<String> {
        let planned = || schema.fields().iter().map(|field| field.name());
        let mut taken: HashSet<String> = planned().map(|name| name.to_lowercase()).collect();
        let mut last_numbers: HashMap<String, usize> = HashMap::new();
        let mut names = Vec::new();
        for name in planned() {
            let folded = name.to_lowercase();
            let name = self.0.get(&folded).unwrap_or(name);
            let number = last_numbers.entry(folded.clone()).or_default();
            *number += 1;
            if *number == 1 {
                names.push(name.clone());
                continue;
            }
            while !taken.insert(format!("{folded}_{number}")) {
                *number += 1;
            }
            names.push(format!("{name}_{number}"));
        }
        names
    }

    /// The first spelling of a name stays.
    fn add(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            self.0.entry(name.to_lowercase()).or_insert(name);
        }
    }
}

/// What a `FROM` reads, each under the name that qualifies its columns, in lower case.
type Sources = Vec<(String, ResultNames)>;

fn source_named<'a>(sources: &'a Sources, name: &str) -> Option<&'a ResultNames> {
    let folded = name.to_lowercase();
    sources.iter().find(|(name, _)| *name == folded).map(|(_, names)| names)
}

struct Tracer<'a> {
    catalog: &'a Catalog<'a>,
    spelling: &'a Spelling,
    ctes: HashMap<String, ResultNames>,
}

impl Tracer<'_> {
    fn query(&mut self, query: &Query) -> ResultNames {
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            let names = self.query(&cte.query);
            let (name, names) = self.aliased(&cte.alias, names);
            self.ctes.insert(name, names);
        }
        let mut body = &*query.body;
        loop {
            match body {
                SetExpr::SetOperation { left, .. } => body = &**left,
                SetExpr::Query(inner) => return self.query(inner),
                SetExpr::Select(select) => return self.select(select),
                _ => return ResultNames::default(),
            }
        }
    }

    fn select(&mut self, select: &Select) -> ResultNames {
        let mut sources = Sources::new();
        for tables in &select.from {
            self.add_sources(tables, &mut sources);
        }
        let mut names = ResultNames::default();
        for item in &select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. } => names.add([self.spelling.as_typed(alias)]),
                SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => {
                    let [.., table, column] = parts.as_slice() else { continue };
                    let source = source_named(&sources, &table.value);
                    names.add(source.and_then(|source| source.0.get(&column.value.to_lowercase())).cloned());
                }
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), _) => {
                    let source = parts_of(table).last().and_then(|table| source_named(&sources, table));
                    names.add(source.into_iter().flat_map(|source| source.0.values().cloned()));
                }
                _ => {}
            }
        }
        names.add(sources.into_iter().flat_map(|(_, source)| source.0.into_values()));
        names
    }

    fn add_sources(&mut self, tables: &TableWithJoins, sources: &mut Sources) {
        for factor in [&tables.relation].into_iter().chain(tables.joins.iter().map(|join| &join.relation)) {
            let (own_name, names, alias) = match factor {
                TableFactor::Table { name, alias, .. } => {
                    let parts = parts_of(name);
                    let own_name = parts.last().map(|last| last.to_lowercase()).unwrap_or_default();
                    (own_name, self.table(&parts), alias)
                }
                TableFactor::Derived { subquery, alias, .. } => (String::new(), self.query(subquery), alias),
                TableFactor::NestedJoin { table_with_joins, .. } => {
                    self.add_sources(table_with_joins, sources);
                    continue;
                }
                _ => continue,
            };
            sources.push(match alias {
                Some(alias) => self.aliased(alias, names),
                None => (own_name, names),
            });
        }
    }

    fn table(&self, parts: &[String]) -> ResultNames {
        if let [name] = parts
            && let Some(names) = self.ctes.get(&name.to_lowercase())
        {
            return names.clone();
        }
        let mut names = ResultNames::default();
        names.add(self.catalog.table(parts).into_iter().flat_map(|table| table.columns.iter().cloned()));
        names
    }

    fn aliased(&self, alias: &TableAlias, mut names: ResultNames) -> (String, ResultNames) {
        for column in &alias.columns {
            names.0.insert(column.name.value.to_lowercase(), self.spelling.as_typed(&column.name));
        }
        (alias.name.value.to_lowercase(), names)
    }
}
