//! SQL analysis. The first byte chooses the dialect.

#![no_main]

use std::collections::BTreeSet;

use tarn_sql::{Dialect, column_lineage, runnable, tables_read};

/// In the order of the digits `1` to `7`.
const DIALECTS: [Dialect; 7] = [
    Dialect::Spark,
    Dialect::Hive,
    Dialect::Postgres,
    Dialect::MySql,
    Dialect::Sqlite,
    Dialect::DataFusion,
    Dialect::Generic,
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(sql) = text.get(1..) else { return };
    let dialect = DIALECTS[usize::from(text.as_bytes()[0]) % DIALECTS.len()];
    let Ok(tables) = tables_read(sql, dialect) else { return };
    let mut columns_of = |table: &[String]| (table.len() == 1).then(|| vec!["a".to_owned(), "b".to_owned()]);
    if let Ok(lineage) = column_lineage(sql, dialect, &mut columns_of) {
        assert!(lineage.outputs.iter().all(|output| output.sources.is_sorted()));
    }
    // Rights are checked on the tables of what is run.
    if dialect == Dialect::DataFusion
        && let Ok(checked) = runnable(sql)
    {
        let checked: BTreeSet<Vec<String>> = checked.tables.into_iter().map(|table| table.parts).collect();
        assert_eq!(checked, BTreeSet::from_iter(tables));
    }
});
