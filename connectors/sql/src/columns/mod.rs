//! Which columns of which tables each column of a query comes from.

mod expression;
mod from;
mod join;
mod pivot;
mod query;
mod scope;
mod select;
#[cfg(test)]
mod tests;
mod tracer;

use std::collections::BTreeSet;

use self::tracer::{Source, Tracer};
use crate::{Dialect, Error, with_query};

/// Lists a table's columns in order, given its name as [`crate::tables_read`] returns it.
pub type ColumnsOf<'a> = &'a mut dyn FnMut(&[String]) -> Option<Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnLineage {
    /// In select order. A `*` over a table whose columns are unknown adds none.
    pub outputs: Vec<OutputColumn>,
    /// What the query needs though it reaches no output: columns that only join, filter, group or
    /// sort, or that an inner query names and the outer one leaves out. Sorted.
    pub indirect: Vec<SourceColumn>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputColumn {
    pub name: String,
    /// Every column of its expression, those of conditions and windows included. Sorted.
    pub sources: Vec<SourceColumn>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceColumn {
    pub table: Vec<String>,
    pub column: String,
}

/// Traces the columns of a query, or of a `CREATE VIEW`. `columns_of` is asked once for each table.
///
/// A field of a struct counts as its column. A qualified column that its table lacks is reported
/// as written. An unqualified one that no known table has is reported only if a single unknown
/// table could have it.
pub fn column_lineage(
    sql: &str,
    dialect: Dialect,
    columns_of: ColumnsOf<'_>,
) -> Result<ColumnLineage, Error> {
    let mut tracer = Tracer::new(dialect, columns_of);
    let columns = with_query(sql, dialect, |query, listed| {
        let mut columns = tracer.query(query, None)?;
        if !listed.is_empty() {
            let names = tracer.names(listed.iter().map(|column| &column.name))?;
            scope::rename(&mut columns, &names);
            columns.truncate(names.len());
        }
        Ok(columns)
    })?;

    let mut indirect: BTreeSet<Source> = tracer.mentioned.drain(..).collect();
    let mut outputs = Vec::new();
    for column in columns {
        let Some(name) = column.name else { continue };
        outputs.push(OutputColumn { name: tracer.text(name)?, sources: tracer.spell(&column.sources)? });
        for source in column.sources.iter() {
            indirect.remove(source);
        }
    }
    Ok(ColumnLineage { outputs, indirect: tracer.spell(&indirect)? })
}
