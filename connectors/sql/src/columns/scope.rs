//! What a name means at one place in a query.

use std::iter;

use super::tracer::{Name, Result, Sources, TableId, Tracer};
use crate::Dialect;

/// As in `catalog.schema.table`, with room for nested schemas.
const MAX_QUALIFIER_PARTS: usize = 8;

#[derive(Clone, PartialEq, Eq)]
pub struct Column {
    /// Without one, this stands for any number of columns whose names are unknown.
    pub name: Option<Name>,
    pub sources: Sources,
    /// The table that such unknown columns belong to.
    pub table: Option<TableId>,
}

impl Column {
    pub fn named(name: Name, sources: Sources) -> Self {
        Self { name: Some(name), sources, table: None }
    }

    pub fn rest_of(table: TableId) -> Self {
        Self { name: None, sources: Sources::default(), table: Some(table) }
    }

    /// The columns that a function or a struct expands to.
    pub fn expanded_from(sources: Sources) -> Self {
        Self { name: None, sources, table: None }
    }

    pub fn is(&self, name: Name) -> bool {
        self.name.is_some_and(|own| own.matches(name))
    }

    pub fn is_among(&self, names: &[Name]) -> bool {
        names.iter().any(|&name| self.is(name))
    }
}

/// Applies a column list. From the first unknown column on, positions say nothing about sources.
pub fn rename(columns: &mut Vec<Column>, names: &[Name]) {
    let known = columns.iter().take(names.len()).take_while(|column| column.name.is_some()).count();
    for (column, &name) in columns.iter_mut().take(known).zip(names) {
        column.name = Some(name);
    }
    let mut after = columns.split_off(known);
    let sources = after.first().map(|rest| rest.sources.clone()).unwrap_or_default();
    columns.extend(names[known..].iter().map(|&name| Column::named(name, sources.clone())));
    columns.append(&mut after);
}

/// One table, subquery or function of a `FROM`.
#[derive(Default)]
pub struct Relation {
    pub qualifier: Vec<Name>,
    /// A table's own name can be qualified further than `FROM` wrote it. An alias cannot.
    pub is_table_name: bool,
    pub columns: Vec<Column>,
    /// Answers for a qualified name that is not among the columns.
    pub rest: Option<Column>,
}

impl Relation {
    fn answers_to(&self, qualifier: &[Name]) -> bool {
        (self.is_table_name || self.qualifier.len() == qualifier.len())
            && self.qualifier.iter().rev().zip(qualifier.iter().rev()).all(|(own, given)| own.matches(*given))
    }
}

/// A `FROM`, or a part of one.
#[derive(Default)]
pub struct Input {
    pub relations: Vec<Relation>,
    /// What `*` and unqualified names see: the relations' columns, as joins have merged them.
    pub columns: Vec<Column>,
}

impl Input {
    pub fn of(relation: Relation) -> Self {
        Self { columns: relation.columns.clone(), relations: vec![relation] }
    }

    pub fn append(&mut self, other: Self) {
        self.relations.extend(other.relations);
        self.columns.extend(other.columns);
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub input: &'s Input,
    /// The select list, where it can be referred to.
    pub aliases: &'s [Column],
    pub windows: &'s [Column],
    pub outer: Option<&'s Scope<'s>>,
}

impl<'s> Scope<'s> {
    pub fn new(input: &'s Input, outer: Option<&'s Scope<'s>>) -> Self {
        Self { input, aliases: &[], windows: &[], outer }
    }

    fn outwards(self) -> impl Iterator<Item = Scope<'s>> {
        iter::successors(Some(self), |scope| scope.outer.copied())
    }
}

impl Tracer<'_> {
    /// The sources of `column`, `table.column`, `column.field` and so on.
    pub fn resolve(&mut self, path: &[Name], scope: &Scope<'_>) -> Result<Sources> {
        let mut found = self.find(path, scope)?;
        if found.is_none() && path.len() > 1 && self.dialect.has_dotted_fields() {
            // No table has this name, so it is a field of a column of an unknown table.
            found = self.find(&path[..1], scope)?;
        }
        let sources = found.unwrap_or_default();
        self.mention(&sources)?;
        Ok(sources)
    }

    fn find(&mut self, path: &[Name], scope: &Scope<'_>) -> Result<Option<Sources>> {
        for level in scope.outwards() {
            let found = match path {
                [] => None,
                [name] => self.find_bare(*name, &level)?,
                _ => self.find_dotted(path, level.input)?,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn find_bare(&mut self, name: Name, level: &Scope<'_>) -> Result<Option<Sources>> {
        for columns in [level.input.columns.as_slice(), level.aliases] {
            if let Some(sources) = self.listed(columns, name)? {
                return Ok(Some(sources));
            }
        }
        // A whole row, as in `to_json(t)`.
        if self.dialect == Dialect::Postgres
            && let Some(relation) = self.relation(level.input, &[name])?
        {
            return self.sources_of_all(&relation.columns).map(Some);
        }
        self.unlisted(&level.input.columns, name)
    }

    fn find_dotted(&mut self, path: &[Name], input: &Input) -> Result<Option<Sources>> {
        let mut lacking = None;
        for (length, &name) in path.iter().enumerate().take(MAX_QUALIFIER_PARTS + 1).skip(1).rev() {
            if let Some(relation) = self.relation(input, &path[..length])? {
                if let Some(sources) = self.listed(&relation.columns, name)? {
                    return Ok(Some(sources));
                }
                lacking = Some((relation, name));
            }
        }
        if self.dialect.has_dotted_fields()
            && let Some(sources) = self.listed(&input.columns, path[0])?
        {
            return Ok(Some(sources));
        }
        let Some((relation, name)) = lacking else { return Ok(None) };
        match &relation.rest {
            Some(rest) => self.pick(rest, name).map(Some),
            None => self.column(&relation.columns, name).map(Some),
        }
    }

    fn relation<'i>(&mut self, input: &'i Input, qualifier: &[Name]) -> Result<Option<&'i Relation>> {
        self.scan(input.relations.len() * qualifier.len())?;
        // MySQL can hold tables whose names differ only in case, so the same spelling wins.
        let candidates = input.relations.iter().filter(|relation| relation.answers_to(qualifier));
        Ok(candidates.min_by_key(|relation| !relation.qualifier.ends_with(qualifier)))
    }

    pub fn listed(&mut self, columns: &[Column], name: Name) -> Result<Option<Sources>> {
        self.scan(columns.len())?;
        let mut found: Option<Sources> = None;
        for column in columns.iter().filter(|column| column.is(name)) {
            self.merge(found.get_or_insert_default(), &column.sources)?;
        }
        Ok(found)
    }

    /// If several unknown tables could have the column, it has no sources rather than guessed ones.
    fn unlisted(&mut self, columns: &[Column], name: Name) -> Result<Option<Sources>> {
        let mut unknown = columns.iter().filter(|column| column.name.is_none());
        match (unknown.next(), unknown.next()) {
            (None, _) => Ok(None),
            (Some(only), None) => self.pick(only, name).map(Some),
            (Some(_), Some(_)) => Ok(Some(Sources::default())),
        }
    }

    pub fn column(&mut self, columns: &[Column], name: Name) -> Result<Sources> {
        match self.listed(columns, name)? {
            Some(sources) => Ok(sources),
            None => Ok(self.unlisted(columns, name)?.unwrap_or_default()),
        }
    }

    pub fn sources_of_all(&mut self, columns: &[Column]) -> Result<Sources> {
        let mut sources = Sources::default();
        for column in columns {
            self.merge(&mut sources, &column.sources)?;
        }
        Ok(sources)
    }

    /// The columns of `qualifier.*`, which names a relation or a struct.
    pub fn expand(&mut self, qualifier: &[Name], scope: &Scope<'_>) -> Result<Vec<Column>> {
        for level in scope.outwards() {
            if let Some(relation) = self.relation(level.input, qualifier)? {
                return self.copy(&relation.columns);
            }
        }
        Ok(vec![Column::expanded_from(self.resolve(qualifier, scope)?)])
    }

    pub fn copy(&mut self, columns: &[Column]) -> Result<Vec<Column>> {
        self.spend(columns.len())?;
        Ok(columns.to_vec())
    }
}
