//! Trees, Mermaid and DOT.

use super::{Lake, SHOP, Sqlite};

#[tokio::test]
async fn a_tree_has_both_sides_with_their_evidence() {
    let db = Sqlite::with(SHOP).await;
    let expected = [
        "Upstream of db.main.mails (view)",
        "├── db.main.buyers (table) [VIEW_OF, parsed]",
        "└── db.main.orders (table) [VIEW_OF, parsed]",
        "",
        "Downstream of db.main.mails (view)",
        "└── db.main.report (view) [VIEW_OF, parsed]",
    ];
    assert_eq!(db.lines("lineage db.main.mails").await, expected);
    let bare = db.lines("lineage db.main.orders --upstream").await;
    assert_eq!(bare, ["Upstream of db.main.orders (table): nothing"]);
}

#[tokio::test]
async fn a_tree_marks_repeats_and_cycles_and_opens_each_asset_once() {
    let db = Sqlite::with(SHOP).await;
    db.json("edge add db.main.report db.main.orders").await;
    let expected = [
        "Downstream of db.main.orders (table)",
        "├── db.main.big (view) [VIEW_OF, parsed]",
        "│   └── db.main.report (view) [VIEW_OF, parsed]",
        "│       └── db.main.orders (table) [SOURCE_OF, manual] (cycle)",
        "└── db.main.mails (view) [VIEW_OF, parsed]",
        "    └── db.main.report (view) [VIEW_OF, parsed] (repeat)",
    ];
    assert_eq!(db.lines("lineage db.main.orders --downstream").await, expected);
}

#[tokio::test]
async fn a_tree_shows_columns() {
    let db = Sqlite::with(SHOP).await;
    let expected = [
        "Upstream of db.main.report (view: doubled)",
        "└── db.main.big (view: total) [VIEW_OF, parsed]",
        "    └── db.main.orders (table: total) [VIEW_OF, parsed]",
    ];
    assert_eq!(db.lines("lineage db.main.report --upstream --column doubled").await, expected);
    let expected = [
        "Upstream of db.main.big (view)",
        "└── db.main.orders (table) [VIEW_OF, parsed]",
        "      id → order_id",
        "      total → total",
        "      rows by buyer",
    ];
    assert_eq!(db.lines("lineage db.main.big --upstream --show-columns").await, expected);
}

#[tokio::test]
async fn every_form_shows_the_same_graph_and_what_is_not_discovered() {
    let lake = Lake::new().await;
    lake.table("c.s.t", &["id"]);
    lake.view("c.s.v", &["id"], "SELECT t.id FROM t, erp.fin.rates");
    lake.discover(&["c"]).await;
    let tree = [
        "Upstream of c.s.v (view)",
        "├── c.s.t (table) [VIEW_OF, parsed]",
        "└── erp.fin.rates (not in the index) [VIEW_OF]",
    ];
    let mermaid = [
        "flowchart LR",
        r#"  n0["c.s.v<br>view"]"#,
        "  style n0 stroke-width:3px",
        r#"  n1["c.s.t<br>table"]"#,
        r#"  n2["erp.fin.rates<br>not in the index"]"#,
        "  style n2 stroke-dasharray:4",
        r#"  n1 -->|"VIEW_OF, parsed"| n0"#,
        r#"  n2 -->|"VIEW_OF"| n0"#,
    ];
    let dot = [
        "digraph lineage {",
        "  rankdir=LR;",
        "  node [shape=box];",
        r#"  n0 [label="c.s.v\nview", style=bold];"#,
        r#"  n1 [label="c.s.t\ntable"];"#,
        r#"  n2 [label="erp.fin.rates\nnot in the index", style=dashed];"#,
        r#"  n1 -> n0 [label="VIEW_OF, parsed"];"#,
        r#"  n2 -> n0 [label="VIEW_OF"];"#,
        "}",
    ];
    for (flags, expected) in
        [("--upstream", &tree[..]), ("--graph mermaid", &mermaid[..]), ("--graph dot -o json", &dot[..])]
    {
        let output = lake.tarn.run(&format!("lineage c.s.v {flags}")).await.exits(0);
        assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
    }
    let yaml = lake.tarn.run("lineage c.s.v -o yaml").await.exits(0).stdout;
    assert!(yaml.contains("evidence: EVIDENCE_PARSED") && yaml.contains("erp.fin.rates"), "{yaml}");
}

#[tokio::test]
async fn a_name_stays_text_in_every_drawing() {
    let odd = "[a\"; <b>\\\n\u{1b}x]";
    let db = Sqlite::with(&format!("CREATE TABLE t (id int); CREATE VIEW {odd} AS SELECT id FROM t")).await;
    let tree = db.lines("lineage db.main.t --downstream").await;
    assert_eq!(tree[1..], ["└── db.main.`a\"; <b>\\ \u{fffd}x` (view) [VIEW_OF, parsed]"]);
    let mermaid = db.lines("lineage db.main.t --graph mermaid").await;
    assert_eq!(mermaid[3], r##"  n1["db.main.#96;a#34;#59; #60;b#62;#92; #65533;x#96;<br>view"]"##);
    let dot = db.lines("lineage db.main.t --graph dot").await;
    assert_eq!(dot[4], "  n1 [label=\"db.main.`a\\\"; <b>\\\\ \u{fffd}x`\\nview\"];");
}
