//! What must be known of a query before Tarn's worker is asked to run it.

use std::ops::ControlFlow;

use sqlparser::ast::{Select, Statement, Visit, Visitor};

use crate::{Dialect, Error, TableRead, reads, with_statements};

#[derive(Debug, PartialEq, Eq)]
pub struct Runnable {
    /// Each spelling and version once.
    pub tables: Vec<TableRead>,
    /// It asks for the query's plan.
    pub is_explain: bool,
}

/// Fails unless the text is one query that only reads, or a plain `EXPLAIN` of one.
pub fn runnable(sql: &str) -> Result<Runnable, Error> {
    with_statements(sql, Dialect::DataFusion, |statements, versions| {
        let (statement, is_explain) = match statements {
            [Statement::Explain { statement, analyze: false, options: None, .. }] => (&**statement, true),
            [statement] => (statement, false),
            _ => return Err(Error::NotAQuery),
        };
        match statement {
            Statement::Query(query) if query.visit(&mut Writes).is_continue() => {
                Ok(Runnable { tables: reads::tables(query, Dialect::DataFusion, versions)?, is_explain })
            }
            _ => Err(Error::NotAQuery),
        }
    })
}

/// Stops at the ways in which what parses as a query can write.
struct Writes;

impl Visitor for Writes {
    type Break = ();

    fn pre_visit_statement(&mut self, _: &Statement) -> ControlFlow<()> {
        ControlFlow::Break(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        if select.into.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables_read;

    #[test]
    fn a_version_belongs_to_the_name_before_it() {
        let sql =
            "SELECT 'VERSION AS OF 9' FROM s.t version /* old */ as of 3 AS old, s.t, u VERSION AS OF 0";
        let tables = runnable(sql).unwrap().tables;
        let read: Vec<_> = tables.iter().map(|table| (table.parts.join("."), table.version)).collect();
        assert_eq!(read, [("s.t".to_owned(), Some(3)), ("s.t".to_owned(), None), ("u".to_owned(), Some(0))]);
        assert_eq!(tables_read(sql, Dialect::DataFusion).unwrap(), [vec!["s", "t"], vec!["u"]]);
    }

    #[test]
    fn a_version_is_one_whole_number() {
        for version in ["-1", "1.5", "'3'", "99999999999999999999", "1 VERSION AS OF 2"] {
            let refused = runnable(&format!("SELECT * FROM t VERSION AS OF {version}"));
            assert!(matches!(refused, Err(Error::Syntax(_))), "{version}");
        }
    }

    #[test]
    fn only_what_reads_is_runnable() {
        assert!(runnable("EXPLAIN SELECT * FROM t;").unwrap().is_explain);
        for sql in [
            "",
            "SELECT 1; SELECT 2",
            "SELECT * INTO u FROM t",
            "WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x",
            "CREATE VIEW v AS SELECT 1",
            "EXPLAIN ANALYZE SELECT 1",
            "EXPLAIN DELETE FROM t",
        ] {
            assert_eq!(runnable(sql), Err(Error::NotAQuery), "{sql}");
        }
    }
}
