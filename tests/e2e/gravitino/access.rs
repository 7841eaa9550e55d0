//! Every route, called without a token, by a stranger, and by a member who has no privilege.
//! A new route needs a line in `cases.txt`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use super::{answer, done, request, send, sqlite_catalog};
use crate::start;

/// In the name of everything that a member must not learn of.
const HIDDEN: &str = "hush";

struct Case {
    /// The first three words of its line in the router.
    route: String,
    /// Who gets an answer besides the administrator: `denied` is nobody.
    access: &'static str,
    line: String,
    body: Value,
}

fn path_of(start: &str) -> String {
    match start {
        "API" => "/api".into(),
        "METALAKES" => "/api/metalakes".into(),
        "METALAKE" => "/api/metalakes/default".into(),
        "CATALOG" => path_of("METALAKE") + "/catalogs/{catalog}",
        "SCHEMA" => path_of("CATALOG") + "/schemas/{schema}",
        "OBJECT" => path_of("METALAKE") + "/objects/{type}/{object}",
        other => panic!("no path starts with {other}"),
    }
}

fn case(line: &'static str) -> Case {
    let words: Vec<&str> = line.splitn(6, ' ').collect();
    let mut path = path_of(words[1]) + words[2].trim_matches('"');
    for value in words[4].split(',').filter(|value| *value != "-") {
        let placeholder = path.find('{').unwrap()..=path.find('}').unwrap();
        path.replace_range(placeholder, value);
    }
    assert!(!path.contains('{'), "{line}");
    assert!(["denied", "filtered", "members", "anyone"].contains(&words[3]), "{line}");
    let body = words.get(5).map_or(Value::Null, |body| serde_json::from_str(body).unwrap());
    Case { route: words[..3].join(" "), access: words[3], line: format!("{} {path}", words[0]), body }
}

fn cases() -> Vec<Case> {
    include_str!("cases.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(case)
        .collect()
}

#[test]
fn every_route_has_a_case() {
    let (_, table) =
        include_str!("../../../server/api/src/gravitino/routes.rs").split_once("\nroutes! {").unwrap();
    let served: BTreeSet<&str> =
        table.lines().filter_map(|line| Some(line.split_once(" => ")?.0.trim())).collect();
    let cases = cases();
    let covered: BTreeSet<&str> = cases.iter().map(|case| case.route.as_str()).collect();
    let unmatched: Vec<&&str> = served.symmetric_difference(&covered).collect();
    assert!(unmatched.is_empty(), "in only one of the router and cases.txt: {unmatched:#?}");
}

async fn estate() -> Tarn {
    let tarn = start().await;
    let statements =
        "CREATE TABLE hush_table (hush_column INTEGER); CREATE VIEW hush_view AS SELECT 1 AS one;";
    let policy = json!({"name": "hush_policy", "policyType": "custom", "content": {}});
    let version = json!({"uri": "s3://hush/model", "aliases": ["hush_alias"]});
    for (path, body) in [
        ("catalogs", sqlite_catalog(&tarn, "hush_db", statements)),
        ("catalogs", json!({"name": "hush_files", "type": "fileset"})),
        ("catalogs/hush_files/schemas", json!({"name": "hush_schema"})),
        ("catalogs/hush_files/schemas/hush_schema/filesets", json!({"name": "hush_fileset"})),
        ("catalogs", json!({"name": "hush_ml", "type": "model"})),
        ("catalogs/hush_ml/schemas", json!({"name": "hush_schema"})),
        ("catalogs/hush_ml/schemas/hush_schema/models", json!({"name": "hush_model"})),
        ("catalogs/hush_ml/schemas/hush_schema/models/hush_model/versions", version),
        ("tags", json!({"name": "hush_tag"})),
        ("policies", policy),
        ("users", json!({"name": "hush_user"})),
        ("groups", json!({"name": "hush_group"})),
        ("roles", json!({"name": "hush_role"})),
    ] {
        done(&tarn, &format!("POST {path}"), body).await;
    }
    tarn
}

fn hidden_names(text: &str) -> BTreeSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| word.contains(HIDDEN))
        .collect()
}

#[tokio::test]
async fn nobody_without_a_privilege_changes_anything_or_learns_a_name() {
    let (tarn, cases) = (estate().await, cases());
    let member = tarn.user("member").await.token;
    tarn.json("metalake create two").await;
    tarn.json("user create stranger --metalake two").await;
    tarn.run("owner set metalake --user stranger --metalake two").await.exits(0);
    let key = tarn.json("key create key --user stranger --metalake two").await;
    let (changes, mut faults) = (tarn.json("change list").await, Vec::new());

    for Case { access, line, body, .. } in &cases {
        let (status, reply) = answer(request(&tarn, line).json(body)).await;
        if status != 401 || reply["code"] != 1011 {
            faults.push(format!("{line} without a token: {status} {reply}"));
        }
        let asked = format!("{line} {body}");
        for (who, token, is_answered) in [
            ("a stranger", key["token"].as_str().unwrap(), *access == "anyone"),
            ("a member", member.as_str(), *access != "denied"),
        ] {
            let (status, reply) = send(&tarn, token, line, body.clone()).await;
            let (expected, text) = (if is_answered { (200, 0) } else { (403, 1008) }, reply.to_string());
            // A denial may repeat what the request said.
            let has_leaked = !hidden_names(&text).is_subset(&hidden_names(&asked))
                || (who == "a stranger" && is_answered && text.contains("default"));
            if status != expected.0 || reply["code"] != expected.1 || has_leaked {
                faults.push(format!("{line} for {who}: {status} {text}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(tarn.json("change list").await, changes);

    // The requests are valid, their objects exist, and there was something to hide.
    for Case { access, line, body, .. } in &cases {
        let (_, reply) = send(&tarn, TOKEN, line, body.clone()).await;
        let text = reply.to_string();
        let is_valid = (reply["code"] == 0 && reply["dropped"] != false && reply["removed"] != false)
            || (reply["code"] == 1006 && text.contains("provider sqlite"))
            || reply["code"] == 1005
            || reply["code"] == 1010;
        if !is_valid || (*access == "filtered" && hidden_names(&text).is_empty()) {
            faults.push(format!("{line} for the administrator: {text}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
