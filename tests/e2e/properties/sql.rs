//! SQL analysis, beside a model that knows what each generated query reads.

use std::collections::BTreeSet;

use proptest::{
    prelude::*,
    sample::{Index, select},
};
use tarn_sql::{Dialect, column_lineage, runnable, tables_read};

const DIALECTS: [Dialect; 7] = [
    Dialect::Spark,
    Dialect::Hive,
    Dialect::Postgres,
    Dialect::MySql,
    Dialect::Sqlite,
    Dialect::DataFusion,
    Dialect::Generic,
];
const STRAY: &str = "\\(|\\)|,|\\*|\\.|;|'|`|/\\*|@v1|t1|NOT|AS|JOIN|UNION|SELECT|WITH|LATERAL|USING \\(x\\)|\
                     VERSION AS OF 1|IDENTIFIER\\('t1'\\)|.|";

type Names = BTreeSet<String>;

/// Its outputs are `x` and `y`.
#[derive(Clone, Debug)]
struct Query {
    sql: String,
    tables: Names,
    /// Of each output, as `table.column`.
    sources: [Names; 2],
}

fn of_table((table, first, second): (usize, usize, usize)) -> Query {
    Query {
        sql: format!("SELECT c{first} AS x, t{table}.c{second} AS y FROM t{table}"),
        tables: Names::from([format!("t{table}")]),
        sources: [first, second].map(|column| Names::from([format!("t{table}.c{column}")])),
    }
}

fn combined((form, left, right): (usize, Query, Query)) -> Query {
    let ([left_x, left_y], [right_x, right_y]) = (left.sources, right.sources);
    let (one, other) = (left.sql, right.sql);
    let (sql, sources) = match form {
        0 => (
            format!("SELECT x, y FROM ({one}) p UNION ALL SELECT y, x FROM ({other}) q"),
            [&left_x | &right_y, &left_y | &right_x],
        ),
        1 => (format!("SELECT p.x, q.y FROM ({one}) p JOIN ({other}) q ON p.y = q.x"), [left_x, right_y]),
        2 => (
            format!("WITH w AS ({one}) SELECT w.y AS x, w.x + q.x AS y FROM w, ({other}) q"),
            [left_y, &left_x | &right_x],
        ),
        3 => (format!("SELECT * FROM ({one}) p WHERE x IN (SELECT y FROM ({other}) q)"), [left_x, left_y]),
        _ => (
            format!(
                "SELECT 'FROM t9' AS x, (SELECT max(y) FROM ({other}) q) AS y /* FROM t9 */ FROM ({one}) p"
            ),
            [Names::new(), right_y],
        ),
    };
    Query { sql, tables: &left.tables | &right.tables, sources }
}

fn query() -> impl Strategy<Value = Query> {
    let plain = (0..5_usize, 0..3_usize, 0..3_usize).prop_map(of_table);
    plain.prop_recursive(3, 8, 2, |inner| (0..5_usize, inner.clone(), inner).prop_map(combined))
}

/// The name and sources of each output.
fn traced(sql: &str, dialect: Dialect) -> Result<Vec<(String, Names)>, tarn_sql::Error> {
    let mut columns_of = |_: &[String]| Some(["c0", "c1", "c2"].map(String::from).to_vec());
    let mut outputs = Vec::new();
    for output in column_lineage(sql, dialect, &mut columns_of)?.outputs {
        let sources =
            output.sources.iter().map(|source| format!("{}.{}", source.table.join("."), source.column));
        outputs.push((output.name, sources.collect::<Names>()));
    }
    Ok(outputs)
}

proptest! {
    #[test]
    fn the_tables_and_columns_that_a_query_reads_are_found(query in query(), dialect in select(DIALECTS.to_vec())) {
        let mut tables = tables_read(&query.sql, dialect).unwrap().concat();
        tables.sort();
        assert_eq!(tables, Vec::from_iter(query.tables));
        let [x, y] = query.sources;
        assert_eq!(traced(&query.sql, dialect).unwrap(), [("x".to_owned(), x), ("y".to_owned(), y)]);
    }

    #[test]
    fn the_analyses_of_a_garbled_query_agree(
        query in query(),
        dialect in select(DIALECTS.to_vec()),
        place in any::<Index>(),
        stray in STRAY,
    ) {
        let mut words: Vec<&str> = query.sql.split(' ').collect();
        let place = place.index(words.len());
        words[place] = stray.as_str();
        let sql = words.join(" ");
        if let Err(error @ tarn_sql::Error::Syntax(_)) = traced(&sql, dialect) {
            assert_eq!(tables_read(&sql, dialect), Err(error));
        }
        // Rights are checked on the tables of what is run.
        if let Some(checked) = runnable(&sql).ok().filter(|checked| !checked.is_explain) {
            let checked: BTreeSet<Vec<String>> = checked.tables.into_iter().map(|table| table.parts).collect();
            assert_eq!(checked, BTreeSet::from_iter(tables_read(&sql, Dialect::DataFusion).unwrap()));
        }
    }
}
