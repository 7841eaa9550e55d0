//! What a SQL text reads.

mod chains;
mod columns;
mod dialect;
mod reads;
mod runnable;
mod spelling;
mod stack;
mod versions;

pub use columns::{ColumnLineage, ColumnsOf, OutputColumn, SourceColumn, column_lineage};
pub use dialect::Dialect;
pub use runnable::{Runnable, runnable};
use sqlparser::{
    ast::{Query, Statement, ViewColumnDef},
    dialect::Dialect as Grammar,
    parser::{Parser, ParserError},
    tokenizer::{TokenWithSpan, Tokenizer},
};
use versions::Versions;

pub const MAX_SQL_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 128;
const MAX_JOINS: usize = 2000;
const MAX_CHAIN: usize = 10_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is longer than {} MiB", MAX_SQL_BYTES >> 20)]
    TooLong,
    #[error("it nests deeper than {MAX_NESTING}")]
    TooDeep,
    #[error("it has more than {MAX_JOINS} joins, or alternatives in a row pattern")]
    TooManyJoins,
    #[error("it chains more than {MAX_CHAIN} operations")]
    TooLongChain,
    #[error("it has too many columns and references to trace")]
    TooComplex,
    #[error("columns cannot be traced through {0}")]
    Untraceable(&'static str),
    #[error("it computes a table's name with IDENTIFIER")]
    ComputedName,
    #[error("it is not one query")]
    NotAQuery,
    #[error("{0}")]
    Syntax(String),
}

/// A table that a query names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableRead {
    pub parts: Vec<String>,
    /// From `VERSION AS OF`.
    pub version: Option<i64>,
}

/// The tables and views that a query, or a `CREATE VIEW`, reads: each once, as the parts of its
/// name, in the case that the dialect would look it up in.
pub fn tables_read(sql: &str, dialect: Dialect) -> Result<Vec<Vec<String>>, Error> {
    let tables = with_query(sql, dialect, |query, _| reads::tables(query, dialect, Versions::new()))?;
    Ok(tables.into_iter().map(|table| table.parts).collect())
}

/// Gives `analyse` the query and, for a `CREATE VIEW`, its column list.
fn with_query<T>(
    sql: &str,
    dialect: Dialect,
    mut analyse: impl FnMut(&Query, &[ViewColumnDef]) -> Result<T, Error>,
) -> Result<T, Error> {
    with_statements(sql, dialect, |statements, _| match statements {
        [Statement::Query(query)] => analyse(query, &[]),
        [Statement::CreateView(view)] => analyse(&view.query, &view.columns),
        _ => Err(Error::NotAQuery),
    })
}

fn with_statements<T>(
    sql: &str,
    dialect: Dialect,
    mut analyse: impl FnMut(&[Statement], Versions) -> Result<T, Error>,
) -> Result<T, Error> {
    if sql.len() > MAX_SQL_BYTES {
        return Err(Error::TooLong);
    }
    let mut first_error = None;
    for grammar in dialect.grammars() {
        let parsed = match tokenize(sql, dialect, *grammar) {
            Ok((tokens, versions)) => {
                let size = stack::needed(sql, &tokens, *grammar)?;
                chains::check_tokens(&tokens)?;
                stacker::maybe_grow(size, size, || {
                    let parser = Parser::new(*grammar).with_recursion_limit(MAX_NESTING);
                    let statements = parser.with_tokens_with_locations(tokens).parse_statements();
                    statements.map(|statements| {
                        chains::check_tree(sql, &statements).and_then(|()| analyse(&statements, versions))
                    })
                })
            }
            Err(error) => Err(error),
        };
        match parsed {
            Ok(analysed) => return analysed,
            Err(ParserError::RecursionLimitExceeded) => return Err(Error::TooDeep),
            Err(ParserError::ParserError(message) | ParserError::TokenizerError(message)) => {
                first_error.get_or_insert(message);
            }
        }
    }
    Err(Error::Syntax(first_error.unwrap_or_default().chars().take(300).collect()))
}

/// Spark also writes the views of Hive metastores.
fn is_like_spark(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Spark | Dialect::Hive)
}

fn tokenize(
    sql: &str,
    dialect: Dialect,
    grammar: &dyn Grammar,
) -> Result<(Vec<TokenWithSpan>, Versions), ParserError> {
    let (mut tokens, mut versions) =
        (Tokenizer::new(grammar, sql).tokenize_with_location()?, Versions::new());
    if is_like_spark(dialect) {
        tokens = spelling::plain_names(tokens, grammar);
    } else if dialect == Dialect::DataFusion {
        tokens = versions::take(tokens, &mut versions)?;
    }
    Ok((tokens, versions))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(sql: &str, dialect: Dialect) -> Vec<String> {
        tables_read(sql, dialect).unwrap().iter().map(|parts| parts.join("/")).collect()
    }

    #[test]
    fn finds_tables_wherever_a_query_can_name_them() {
        for (sql, expected) in [
            ("SELECT * FROM a, s.b JOIN c.s.d ON true", &["a", "s/b", "c/s/d"][..]),
            ("SELECT (SELECT max(x) FROM a) FROM b WHERE y IN (SELECT y FROM c)", &["a", "b", "c"]),
            ("SELECT 1 FROM a UNION ALL SELECT 1 FROM (SELECT 1 FROM b) t JOIN a", &["a", "b"]),
            ("SELECT 'FROM x', extract(year FROM d) /* JOIN y */ FROM `a.b`.`c d`", &["a.b/c d"]),
            ("SELECT x.sku FROM shop.carts c LATERAL VIEW OUTER explode(c.skus) x AS sku", &["shop/carts"]),
            ("SELECT * FROM range(10), a", &["a"]),
            ("CREATE VIEW v AS SELECT * FROM a;", &["a"]),
            ("SELECT 1", &[]),
        ] {
            assert_eq!(read(sql, Dialect::Spark), expected, "{sql}");
        }
    }

    #[test]
    fn a_cte_hides_a_table_only_where_it_is_in_scope() {
        for (sql, expected) in [
            ("WITH t AS (SELECT * FROM a) SELECT * FROM T", &["a"][..]),
            ("WITH orders AS (SELECT * FROM orders) SELECT * FROM orders", &["orders"]),
            ("WITH x AS (SELECT * FROM y), y AS (SELECT * FROM x) SELECT * FROM y", &["y"]),
            ("WITH RECURSIVE r AS (SELECT 1 FROM a UNION ALL SELECT 1 FROM r) SELECT * FROM r", &["a"]),
            ("SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t) u, t", &["t"]),
            ("WITH t AS (SELECT 1) SELECT * FROM s.t", &["s/t"]),
        ] {
            assert_eq!(read(sql, Dialect::Spark), expected, "{sql}");
        }
        assert_eq!(
            read("WITH r AS (SELECT 1 FROM a UNION SELECT 1 FROM r) SELECT * FROM r", Dialect::Sqlite),
            ["a"]
        );
    }

    #[test]
    fn finds_tables_that_are_named_outside_from() {
        assert_eq!(read("SELECT x FROM a UNION ALL TABLE s.b", Dialect::Postgres), ["a", "s/b"]);
        assert_eq!(read("WITH t AS (SELECT x FROM a) TABLE t", Dialect::Postgres), ["a"]);
        assert_eq!(read("SELECT x FROM a WHERE x IN b", Dialect::Sqlite), ["a", "b"]);
    }

    #[test]
    fn sparks_other_spellings_name_the_same_table() {
        for from in [
            "identifier('c.s.t')",
            "IDENTIFIER ( 'c.`s`.t' ) AS x",
            "c.s.t@v3",
            "c.s.`t`@V3 x",
            "c.s.t@20240101000000000",
            "c.s.t JOIN delta.`s3://x/y` d ON true JOIN parquet.`/data/p` p ON true",
        ] {
            for dialect in [Dialect::Spark, Dialect::Hive] {
                assert_eq!(read(&format!("SELECT * FROM {from}"), dialect), ["c/s/t"], "{from}");
            }
        }
        assert_eq!(read("SELECT * FROM delta.`t`, `t@v3`", Dialect::Spark), ["delta/t", "t@v3"]);
        for name in ["'c.s.' || 't'", "concat('c.s.', x)", "'not a name'"] {
            let sql = format!("SELECT * FROM identifier({name})");
            assert_eq!(tables_read(&sql, Dialect::Spark), Err(Error::ComputedName), "{name}");
        }
    }

    #[test]
    fn case_follows_the_dialect() {
        assert_eq!(
            read(r#"SELECT * FROM Fin."Ledger", Ledger"#, Dialect::Postgres),
            ["fin/Ledger", "ledger"]
        );
        assert_eq!(read("SELECT `Qty` FROM shop.`LineItems`", Dialect::MySql), ["shop/LineItems"]);
    }

    #[test]
    fn what_cannot_be_analysed_is_an_error() {
        assert!(matches!(tables_read("SELECT FROM FROM (", Dialect::Spark), Err(Error::Syntax(_))));
        assert_eq!(tables_read("DROP TABLE t", Dialect::Spark), Err(Error::NotAQuery));
        assert_eq!(tables_read(&" ".repeat(MAX_SQL_BYTES + 1), Dialect::Spark), Err(Error::TooLong));
        assert_eq!(
            tables_read(&format!("SELECT {}1", "(".repeat(5000)), Dialect::Spark),
            Err(Error::TooDeep)
        );
    }

    #[test]
    fn casts_in_a_row_count_as_nesting() {
        let casts = |count: usize| format!("SELECT x{} FROM a", "::t".repeat(count));
        assert_eq!(read(&casts(MAX_NESTING), Dialect::Postgres), ["a"]);
        for count in [MAX_NESTING + 1, 30_000] {
            assert_eq!(tables_read(&casts(count), Dialect::Postgres), Err(Error::TooDeep));
        }
        let apart = format!("SELECT 1 FROM a WHERE x{}", " AND y::t::t".repeat(MAX_NESTING));
        assert_eq!(read(&apart, Dialect::Postgres), ["a"]);
    }

    #[test]
    fn a_chain_is_read_up_to_its_limit_and_refused_past_it() {
        for (start, link, end) in [
            ("SELECT 1", "+1", " FROM a"),
            ("SELECT 1 FROM a WHERE x", " OR x", ""),
            ("SELECT x", " IS NULL", " FROM a"),
            ("SELECT 1 FROM a", " UNION SELECT 1, 2", ""),
            ("SELECT CAST(x AS INT", " []", ") FROM a"),
            ("SELECT 1 FROM a", " UNPIVOT (x FOR k IN (x))", ""),
        ] {
            let chain = |links: usize| format!("{start}{}{end}", link.repeat(links));
            assert_eq!(read(&chain(MAX_CHAIN - 5), Dialect::Generic), ["a"], "{link}");
            assert_eq!(
                tables_read(&chain(MAX_CHAIN + 5), Dialect::Generic),
                Err(Error::TooLongChain),
                "{link}"
            );
        }
        let wide = format!("SELECT 1{} FROM a", ", 1+1".repeat(2 * MAX_CHAIN));
        assert_eq!(read(&wide, Dialect::Generic), ["a"]);
    }

    #[test]
    fn nesting_that_the_parser_does_not_guard_overflows_no_stack() {
        let joins = |count: usize| format!("SELECT * FROM a{}", " JOIN a".repeat(count));
        let pattern =
            |piece: &str| format!("SELECT * FROM t MATCH_RECOGNIZE(PATTERN ({}", piece.repeat(50_000));
        let json = format!("SELECT * FROM JSON_TABLE(a, '' COLUMNS({}", "NESTED '' COLUMNS(".repeat(10_000));
        for (sql, dialect, expected) in [
            (joins(MAX_JOINS + 1), Dialect::Postgres, Error::TooManyJoins),
            (pattern("a|"), Dialect::Generic, Error::TooManyJoins),
            (pattern("("), Dialect::Generic, Error::TooDeep),
            (json, Dialect::MySql, Error::TooDeep),
            ("EXPLAIN ".repeat(250), Dialect::Generic, Error::TooDeep),
            ("IF 1 THEN ".repeat(250), Dialect::Generic, Error::TooDeep),
        ] {
            assert_eq!(tables_read(&sql, dialect), Err(expected), "{sql:.60}");
        }
        assert_eq!(read(&joins(300), Dialect::Postgres), ["a"]);
        assert_eq!(read(&joins(MAX_JOINS + 1), Dialect::Spark), ["a"]);
        for depth in 1..30 {
            let (opening, closing) = ("((SELECT * FROM ".repeat(depth), ") x JOIN a)".repeat(depth));
            assert_eq!(read(&format!("SELECT * FROM {opening}a{closing}"), Dialect::Generic), ["a"]);
        }
    }
}
