//! The state of one trace, and its budget.
//!
//! A short text can ask for exponential work, as when each CTE is `SELECT *, *` of the last. So
//! all that takes time or memory is paid for in steps, and names are numbers, whatever their length.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use sqlparser::ast::{Ident, ObjectName};

use super::{ColumnsOf, SourceColumn, query::Cte, scope::Column};
use crate::{Dialect, Error, MAX_NESTING};

const MAX_STEPS: usize = 2_000_000;
/// How many bytes are copied, or names compared, for one step.
const ITEMS_PER_STEP: usize = 16;
const STEPS_PER_SOURCE: usize = 4;
const STACK_RED_ZONE: usize = 256 * 1024;
const STACK_GROWTH: usize = 2 * 1024 * 1024;

pub type Result<T> = std::result::Result<T, Error>;
pub type Sources = Rc<BTreeSet<Source>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    spelling: usize,
    /// Equal for names that the dialect takes to be the same.
    key: usize,
}

impl Name {
    pub fn matches(self, other: Self) -> bool {
        self.key == other.key
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    table: TableId,
    column: Name,
}

struct Table {
    name: Vec<String>,
    columns: Vec<Column>,
}

pub struct Tracer<'t> {
    pub dialect: Dialect,
    /// Those in scope, innermost last.
    pub ctes: Vec<Cte>,
    /// Every source that a name has resolved to, with repeats.
    pub mentioned: Vec<Source>,
    columns_of: ColumnsOf<'t>,
    tables: Vec<Table>,
    table_ids: HashMap<Vec<String>, TableId>,
    /// The first spelling of each column that `columns_of` did not list, by its key.
    unlisted: HashMap<(TableId, usize), Name>,
    texts: Vec<Rc<str>>,
    text_ids: HashMap<Rc<str>, usize>,
    steps_left: usize,
    depth: usize,
}

impl<'t> Tracer<'t> {
    pub fn new(dialect: Dialect, columns_of: ColumnsOf<'t>) -> Self {
        Self {
            dialect,
            ctes: Vec::new(),
            mentioned: Vec::new(),
            columns_of,
            tables: Vec::new(),
            table_ids: HashMap::new(),
            unlisted: HashMap::new(),
            texts: Vec::new(),
            text_ids: HashMap::new(),
            steps_left: MAX_STEPS,
            depth: 0,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Error::TooComplex)?;
        Ok(())
    }

    /// Pays for a quick pass over bytes or names.
    pub fn scan(&mut self, items: usize) -> Result<()> {
        self.spend(1 + items / ITEMS_PER_STEP)
    }

    /// Every cycle of calls passes through here. The parser's own limit misses chains of `PIVOT`.
    pub fn nested<T>(&mut self, trace: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > 2 * MAX_NESTING {
            return Err(Error::TooDeep);
        }
        self.spend(1)?;
        self.depth += 1;
        let traced = stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || trace(self));
        self.depth -= 1;
        traced
    }

    fn intern(&mut self, text: &str) -> usize {
        if let Some(&id) = self.text_ids.get(text) {
            return id;
        }
        let (id, text) = (self.texts.len(), Rc::<str>::from(text));
        self.texts.push(Rc::clone(&text));
        self.text_ids.insert(text, id);
        id
    }

    /// For text that is already in the case that the dialect stores it in.
    pub fn stored_name(&mut self, text: &str) -> Result<Name> {
        self.scan(text.len())?;
        let spelling = self.intern(text);
        let key = if self.dialect.matches_case() { spelling } else { self.intern(&text.to_lowercase()) };
        Ok(Name { spelling, key })
    }

    pub fn name(&mut self, ident: &Ident) -> Result<Name> {
        let folded = self.dialect.fold(ident);
        self.stored_name(&folded)
    }

    pub fn names<'i>(&mut self, idents: impl IntoIterator<Item = &'i Ident>) -> Result<Vec<Name>> {
        idents.into_iter().map(|ident| self.name(ident)).collect()
    }

    pub fn path(&mut self, name: &ObjectName) -> Result<Vec<Name>> {
        self.names(name.0.iter().filter_map(|part| part.as_ident()))
    }

    pub fn text(&mut self, name: Name) -> Result<String> {
        let text = self.texts[name.spelling].to_string();
        self.scan(text.len())?;
        Ok(text)
    }

    pub fn table(&mut self, name: Vec<String>) -> Result<(TableId, Vec<Column>)> {
        let id = match self.table_ids.get(&name).copied() {
            Some(id) => id,
            None => self.add_table(name)?,
        };
        let columns = self.tables[id.0].columns.clone();
        self.spend(columns.len())?;
        Ok((id, columns))
    }

    fn add_table(&mut self, name: Vec<String>) -> Result<TableId> {
        let table = TableId(self.tables.len());
        let mut columns = Vec::new();
        for text in (self.columns_of)(&name).unwrap_or_default() {
            self.spend(STEPS_PER_SOURCE)?;
            let column = self.stored_name(&text)?;
            columns.push(Column::named(column, Rc::new(BTreeSet::from([Source { table, column }]))));
        }
        if columns.is_empty() {
            columns.push(Column::rest_of(table));
        }
        self.table_ids.insert(name.clone(), table);
        self.tables.push(Table { name, columns });
        Ok(table)
    }

    /// The sources of one of the columns that `rest` stands for.
    pub fn pick(&mut self, rest: &Column, name: Name) -> Result<Sources> {
        let Some(table) = rest.table else { return Ok(Rc::clone(&rest.sources)) };
        self.spend(STEPS_PER_SOURCE)?;
        let column = *self.unlisted.entry((table, name.key)).or_insert(name);
        Ok(Rc::new(BTreeSet::from([Source { table, column }])))
    }

    pub fn merge(&mut self, into: &mut Sources, more: &Sources) -> Result<()> {
        self.spend(1)?;
        if into.is_empty() {
            *into = Rc::clone(more);
        } else if !more.is_empty() && !Rc::ptr_eq(into, more) {
            let copied = if Rc::strong_count(into) > 1 { STEPS_PER_SOURCE + into.len() } else { 0 };
            self.spend(copied + more.len())?;
            Rc::make_mut(into).extend(more.iter().copied());
        }
        Ok(())
    }

    pub fn mention(&mut self, sources: &Sources) -> Result<()> {
        self.spend(sources.len())?;
        self.mentioned.extend(sources.iter().copied());
        Ok(())
    }

    pub fn spell(&mut self, sources: &BTreeSet<Source>) -> Result<Vec<SourceColumn>> {
        let mut spelled = Vec::new();
        for source in sources {
            let table = self.tables[source.table.0].name.clone();
            self.spend(STEPS_PER_SOURCE + table.len())?;
            self.scan(table.iter().map(String::len).sum())?;
            spelled.push(SourceColumn { table, column: self.text(source.column)? });
        }
        spelled.sort();
        Ok(spelled)
    }
}
