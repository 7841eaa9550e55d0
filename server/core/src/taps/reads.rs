//! The tables that a tap reads, as far as its text shows.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use tarn_proto::{Tap, names};

use super::parameters::tables_of;
use crate::sql::tables_named;

const MOST_TABLES: usize = 256;
/// So that a script of many queries cannot hold a write up. Later ones are searched by pattern.
const MOST_PARSED: usize = 64;
const LONGEST_PARSED: usize = 16 << 10;
const LONGEST_NAME: usize = 1024;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A script without one of these sends its queries to something else, such as its source.
static ASKS_TARN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u:\b)sql\s*\(|/query|/metadata/|SqlService"));
/// A comment of Python's, or a string with its text captured. One that is not closed takes the rest of its line,
/// which would otherwise be searched again for each quote in it.
static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?s)#[^\n]*|"""((?:\\.|.)*?)"""|'''((?:\\.|.)*?)'''|"((?:\\.|[^"\\\n])*)"?|'((?:\\.|[^'\\\n])*)'?"#,
    )
});
/// Also a piece of one, since a query is often put together from several strings.
static IS_QUERY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\bselect\b|^\s*(from|((left|right|full|inner|cross|outer)\s+)*join)\b"));
/// The second group is what makes it a call, or a name that the script goes on to complete.
static AFTER_FROM: LazyLock<Regex> = LazyLock::new(|| {
    let part = r#"(?:[\p{L}_]\w*|"[^".`]+"|`[^".`]+`)"#;
    pattern(&format!(r"(?i-u:\b(?:from|join))\s+({part}(?:\.{part})*)([.({{%]?)"))
});
static COLLECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"["']collection["']\s*:\s*["']([\w-]+)["']"#));

fn unescaped(literal: &str) -> String {
    let pairs = [("\\\r\n", ""), ("\\\n", ""), ("\\n", "\n"), ("\\t", " "), ("\\\"", "\""), ("\\'", "'")];
    pairs.into_iter().fold(literal.to_owned(), |text, (escape, meant)| text.replace(escape, meant))
}

fn searched(query: &str) -> Vec<Vec<String>> {
    let whole = AFTER_FROM.captures_iter(query).filter(|found| found[2].is_empty());
    whole
        .map(|found| found[1].split('.').map(|part| part.trim_matches(['"', '`']).to_owned()).collect())
        .collect()
}

fn tables_in(script: &str) -> Vec<Vec<String>> {
    if !ASKS_TARN.is_match(script) {
        return Vec::new();
    }
    let strings =
        COMMENT_OR_STRING.captures_iter(script).filter_map(|found| found.iter().skip(1).flatten().next());
    let queries = strings.map(|text| unescaped(text.as_str())).filter(|text| IS_QUERY.is_match(text));
    let mut tables: Vec<Vec<String>> =
        COLLECTION.captures_iter(script).map(|it| vec![it[1].to_owned()]).collect();
    for (index, query) in queries.enumerate() {
        let is_parsed = index < MOST_PARSED && query.len() <= LONGEST_PARSED;
        let parsed = if is_parsed { tables_named(&query).ok() } else { None };
        tables.extend(parsed.unwrap_or_else(|| searched(&query)));
    }
    tables
}

/// Dotted names, in order and each once.
pub(super) fn reads_of(tap: &Tap) -> Vec<String> {
    let tables = tables_of(&tap.parameters).chain(tables_in(&tap.script));
    let named = tables.filter(|parts| parts.iter().all(|part| !part.is_empty())).map(names::full_name);
    let named: BTreeSet<String> = named.filter(|name| name.len() <= LONGEST_NAME).collect();
    named.into_iter().take(MOST_TABLES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reads(script: &str) -> Vec<String> {
        reads_of(&Tap { script: script.into(), ..Tap::default() })
    }

    #[test]
    fn only_queries_name_tables() {
        let script = r#"
from datetime import date
def fetch():
    """Rows from yesterday."""
    # sql("SELECT * FROM retired")
    yield from sql("""WITH recent AS (SELECT * FROM orders)
                      SELECT * FROM recent, shop.sales.regions""")
"#;
        assert_eq!(reads(script), ["orders", "shop.sales.regions"]);
        assert!(reads("cursor.execute('SELECT * FROM orders')").is_empty());
    }

    #[test]
    fn a_query_that_is_put_together_names_what_it_spells_out() {
        let script = r#"
sql(f"SELECT * FROM \"Prices\" p JOIN raw.days d ON p.day = d.day WHERE id = {id} AND {more}")
sql("SELECT a, " + columns + " from pieces where " + condition)
sql(f"SELECT * FROM part_{year} WHERE {more}")
post(url + "/query/mongodb", json={"collection": "events"})
"#;
        assert_eq!(reads(script), ["Prices", "events", "pieces", "raw.days"]);
    }
}
