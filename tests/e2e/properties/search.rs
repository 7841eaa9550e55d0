//! Search queries, all the way to the store's own syntax.

use proptest::prelude::*;
use serde_json::json;

use super::{DEFAULT, Server, few_cases};

const SEARCH: &str = "SearchService/SearchAssets";
/// Tarn's syntax, FTS5's and `tsquery`'s, and the scripts that are split each in its own way.
const QUERY: &str = "(a|B|order|9|_|\\.|\"| |:|\\*|kind:|name:|column:|tag:|label:|catalog:|schema:|table|OR|NOT|NEAR\\(|\
                     '|\\\\|\\x00|\\^|\\(|\\)|&|\\||!|<->|-|%|é|ß|İ|客|户|ＩＤ|ก|\\u0301|😀|.){0,10}";
const NAME: &str = "t(a|B|order|Items|HTTP|s|9|_|-| |\\$|'|é|ß|İ|Я|客|户|ＩＤ|ก|\\u0301){0,8}[a9客]";

#[test]
fn any_query_is_answered_or_refused_as_invalid() {
    let server = Server::start();
    server.declare("order_items");
    proptest!(ProptestConfig::with_cases(256), |(query in QUERY)| {
        if let Some(reply) = server.answer(SEARCH, json!({"parent": DEFAULT, "query": query})) {
            assert_eq!(reply["total_size"], reply["results"].as_array().unwrap().len());
        }
    });
}

#[test]
fn a_table_is_an_exact_match_for_its_own_name() {
    let server = Server::start();
    proptest!(few_cases(), |(name in NAME)| {
        let declared = server.declare(&name);
        let request = json!({"parent": DEFAULT, "query": format!("\"{name}\""), "page_size": 1000});
        let reply = server.call(SEARCH, request).unwrap();
        let found = reply["results"].as_array().unwrap().iter().find(|it| it["asset"]["name"] == declared);
        assert_eq!(found.unwrap()["match"], "SEARCH_MATCH_EXACT_NAME");
    });
}
