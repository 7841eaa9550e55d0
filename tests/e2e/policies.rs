//! Policies: defining and attaching them, and checking the built-in ones.

use serde_json::{Value, json};
use tarn_proto::names::last_part;
use tarn_test_support::{Output, Tarn, unity::Flavor};

use crate::{
    discovery::{Lake, items, sorted, text},
    start,
};

async fn lake_with(tables: &[&str]) -> Lake {
    let lake = Lake::with_tables(Flavor::OpenSource, tables).await;
    lake.ingest(&[], 0).await;
    lake
}

/// As `OBJECT POLICY`, sorted. The exit status must agree with them.
#[track_caller]
fn violations(output: Output) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", text(&it["object"]["full_name"]), text(&it["policy"]));
    let lines = sorted(items(&output.json()).iter().map(line));
    output.exits(i32::from(!lines.is_empty()));
    lines
}

async fn check(tarn: &Tarn) -> Vec<String> {
    violations(tarn.run("policy check -o json").await)
}

/// As `POLICY FROM IN_FORCE`.
fn applied(reply: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let name = last_part(text(&it["policy"]["name"]));
        format!("{name} {} {}", it["inherited_from"], it["in_force"])
    };
    items(reply).iter().map(line).collect()
}

#[tokio::test]
async fn content_is_checked_on_save_and_comes_back_as_it_was_written() {
    let tarn = start().await;
    let mistakes = [
        ("--comment none", "needs a type"),
        ("--type custom --content [1]", "content is wrong"),
        (r#"--type require-owner --content {"accept_source":true}"#, "accept_source_owner"),
        (r#"--type require-description --content {"min_length":0}"#, "at least 1"),
        (r#"--type require-tag --content {"any_of":"pii"}"#, "content is wrong"),
        ("--type naming-pattern", "`pattern`"),
        (r#"--type naming-pattern --content {"pattern":"a)|(b"}"#, "`pattern` is wrong"),
        ("--type custom --kind tabel", "no kind `tabel`"),
    ];
    for (flags, cause) in mistakes {
        tarn.run(&format!("policy create p {flags}")).await.exits(2).saying(cause);
    }

    let content = r#"{"z":1.50,"a":{}}"#;
    tarn.json(&format!("policy create p --type custom --content {content} --kind view,table,view")).await;
    tarn.run("policy update p --type require-tag").await.exits(2).saying("unknown field");
    tarn.json("policy disable p").await;
    tarn.json("policy rename p retention").await;
    let policy = tarn.json("policy get retention").await;
    let declared = json!([policy["content"], policy["kinds"], policy["disabled"]]);
    assert_eq!(declared, json!([content, ["table", "view"], true]));
    tarn.json("policy delete retention").await;
    assert_eq!(tarn.json("policy list").await, json!([]));
}

#[tokio::test]
async fn a_policy_reaches_the_kinds_that_it_names_even_where_no_run_has_been() {
    let lake = lake_with(&["c.s.a"]).await;
    let tarn = &lake.tarn;
    lake.unity.table("c.fresh.t", &[("id", "int")]);
    tarn.json("policy create keep --type custom --kind table").await;
    tarn.json("policy create mask --type custom --disabled").await;
    tarn.json("policy attach keep c").await;
    assert_eq!(applied(&tarn.json("policy list c.fresh.t").await), [r#"keep "c" true"#]);
    assert_eq!(tarn.json("policy attach keep,mask c.fresh.t c.s.a").await["attached_count"], 4);

    assert_eq!(applied(&tarn.json("policy list c").await), [r#"keep "" false"#]);
    assert_eq!(tarn.json("policy list c.s").await, json!([]));
    assert_eq!(applied(&tarn.json("policy list c.fresh.t").await), [r#"keep "" true"#, r#"mask "" false"#]);
    tarn.json("policy detach keep c.s.a").await;
    let objects = tarn.json("policy objects keep").await;
    assert_eq!(
        sorted(items(&objects).iter().map(|it| text(&it["full_name"]).to_owned())),
        ["c", "c.fresh.t"]
    );
    assert!(check(tarn).await.is_empty());
}

#[tokio::test]
async fn a_check_lists_each_violation_until_it_is_mended() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.good", "c.s.bad1", "c.free.bad2"]).await;
    lake.unity.put("table", "c.s.good", json!({"comment": "Orders", "owner": "sales"}));
    lake.unity.put("table", "c.s.bad1", json!({"comment": "", "owner": ""}));
    lake.ingest(&[], 0).await;
    let tarn = &lake.tarn;
    for policy in [
        r#"owned --type require-owner --content {"accept_source_owner":true}"#,
        "described --type require-description",
        r#"classed --type require-tag --content {"any_of":["pii","public"]}"#,
        r#"named --type naming-pattern --content {"pattern":"[a-z]+"}"#,
    ] {
        tarn.json(&format!("policy create {policy} --kind table")).await;
    }
    tarn.json("policy attach owned,described,classed,named c.s").await;
    tarn.json("tag create public").await;
    tarn.json("tag attach public c.s.good").await;
    let all = ["classed", "described", "named", "owned"].map(|policy| format!("c.s.bad1 {policy}"));
    assert_eq!(check(tarn).await, all);
    assert_eq!(violations(tarn.run("policy check named -o json").await), ["c.s.bad1 named"]);

    tarn.json("policy update owned --content {}").await;
    assert!(check(tarn).await.contains(&"c.s.good owned".to_owned()));
    tarn.user("ann").await;
    tarn.json("owner set c --user ann").await;
    tarn.json("annotation set c.s.bad1 Returns").await;
    tarn.json("tag attach public c").await;
    assert_eq!(check(tarn).await, ["c.s.bad1 named"]);
    tarn.json("policy disable named").await;
    assert!(check(tarn).await.is_empty());
}

#[tokio::test]
async fn a_check_covers_every_page_and_only_what_the_caller_sees() {
    let tables: Vec<String> = (0..450).map(|number| format!("c.s.t{number}")).collect();
    let lake = lake_with(&tables.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let (tarn, ann) = (&lake.tarn, lake.tarn.user("ann").await);
    tarn.json("policy create classed --type require-tag --kind table").await;
    tarn.json("policy attach classed c").await;
    assert_eq!(check(tarn).await, sorted(tables.iter().map(|table| format!("{table} classed"))));

    ann.grant("USE_CATALOG,USE_SCHEMA", "c").await;
    ann.grant("SELECT_TABLE", "c.s.t99").await;
    assert_eq!(ann.json("policy list c.s.t99").await, json!([]));
    assert!(violations(ann.run("policy check -o json").await).is_empty());
    for refused in ["check classed", "detach classed c", "create own --type custom"] {
        ann.run(&format!("policy {refused}")).await.exits(1).saying("ann lacks");
    }
    ann.grant("APPLY_POLICY", "policy:classed").await;
    assert_eq!(violations(ann.run("policy check -o json").await), ["c.s.t99 classed"]);
    ann.run("policy disable classed").await.exits(1).saying("ownership");
}
