use super::*;

fn parsed(text: &str) -> Graph {
    Graph::parse(text).unwrap_or_else(|problems| panic!("{problems:?}"))
}

fn first_problem(text: &str) -> FlowProblem {
    Graph::parse(text).err().unwrap_or_else(|| panic!("accepted: {text:.200}")).remove(0)
}

const BACKWARDS: &str = "\
nodes:
  - {id: out, inputs: Both, write: y}
  - {id: both, inputs: [n, rates], sql: 'SELECT * FROM N, rates, s.other'}
  - {id: n, read: on}
  - {id: rates, file: rates.csv}
  - id: alone
    python: |
      print(1)
";

#[test]
fn nodes_run_as_written_but_after_their_inputs() {
    let graph = parsed(BACKWARDS);
    let nodes = graph.shown_nodes();
    let order: Vec<(&str, u32)> = nodes.iter().map(|node| (node.id.as_str(), node.line)).collect();
    assert_eq!(order, [("n", 4), ("rates", 5), ("both", 3), ("out", 2), ("alone", 6)]);
    let tables: Vec<String> = nodes.iter().flat_map(|node| node.tables.clone()).collect();
    assert_eq!(tables, ["on", "s.other", "y"]);
    let edges: Vec<String> = graph.shown_edges().iter().map(|it| format!("{}>{}", it.from, it.to)).collect();
    assert_eq!(edges, ["n>both", "rates>both", "both>out"]);
    let upstream = graph.upstream_of(&graph.nodes[3]);
    assert_eq!(upstream.iter().map(|(place, _)| *place).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let saved = format!("\u{feff}{}\r\n\r\n---\r\n", BACKWARDS.replace("}\n", "}  \n").replace('\n', "\r\n"));
    assert_eq!(parsed(&saved).shown_nodes(), parsed(BACKWARDS).shown_nodes());
}

#[test]
fn a_query_may_read_a_table_that_has_its_own_id_or_a_writers() {
    let graph = parsed(
        "nodes: [{id: a, sql: 'SELECT * FROM a, w, s.r'}, {id: r, read: t}, {id: w, inputs: a, write: w}]",
    );
    assert_eq!(graph.nodes[0].action.tables_read().len(), 3);
}

#[test]
fn the_example_is_a_flow() {
    assert_eq!(parsed(include_str!("../../../../../examples/flow.yaml")).name, "region_totals");
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (node, cause) in [
        ("{id: b}", "exactly one of"),
        ("{id: b, read: t, sql: SELECT 1}", "exactly one of"),
        ("{id: A, read: t}", "an earlier node has this id"),
        ("{id: 'b c', read: t}", "an id has"),
        ("{id: b, raed: t}", "raed"),
        ("{id: b, read: {table: t, versoin: 1}}", "versoin"),
        ("{id: b, read: {table: t, version: -1}}", "negative"),
        ("{id: b, read: 's..t'}", "empty part"),
        ("{id: b, inputs: [a], read: t}", "a reader has no"),
        ("{id: b, inputs: [zz], write: t}", "`zz` is no node's id"),
        ("{id: b, inputs: [a, a], sql: SELECT 1}", "twice"),
        ("{id: b, inputs: [b], sql: SELECT 1}", "cycle: b -> b"),
        ("{id: b, sql: SELECT * FROM A}", "`A` is a node; add it to `inputs`"),
        ("{id: b, write: t}", "exactly one of `inputs`"),
        ("{id: b, inputs: [a], write: {table: t, mode: apend}}", "Did you mean `append`?"),
        ("{id: b, inputs: [a], write: {table: t, mode: upsert}}", "needs `keys`"),
        ("{id: b, inputs: [a], write: {table: t, keys: [id]}}", "only for the modes"),
        ("{id: b, inputs: [a], write: {table: t, virtual: yes, mode: append}}", "stores no rows"),
        ("{id: b, file: 's3://lake/a.csv'}", "`fileset`"),
        ("{id: b, file: {fileset: c.s.f, path: ../a.csv}}", "`..`"),
        ("{id: b, python: {code: pass, timeout_seconds: 0}}", "`timeout_seconds`"),
        ("{id: b, sql: DROP TABLE t}", "node b: "),
        ("{id: b,\u{a0}read: t}", "U+00A0"),
    ] {
        let found = first_problem(&format!("nodes:\n  - {{id: a, read: t}}\n  - {node}\n"));
        assert!(found.line == 3 && found.description.contains(cause), "{node}: {found:?}");
    }
}

#[test]
fn a_graph_that_cannot_run_is_refused() {
    let many: Vec<String> = (0..=MOST_NODES).map(|number| format!("{{id: n{number}, read: t}}")).collect();
    let copies = format!(
        "nodes: [{{id: a, python: &big {}}}{}]",
        "x".repeat(500_000),
        ", {id: b, python: *big}".repeat(9)
    );
    for (text, cause) in [
        ("", "it is empty"),
        ("id,amount\n1,5\n", "a flow is YAML with a list of `nodes`"),
        ("# Totals\nnodes:\n  - id\n    more\n    read:\u{a0}t\n", "U+00A0"),
        ("nodes: []", "from 1 to 200"),
        (format!("nodes: [{}]", many.join(", ")).as_str(), "from 1 to 200"),
        (" ".repeat((1 << 20) + 1).as_str(), "1 MiB"),
        (copies.as_str(), "too large"),
        ("nodes: []\n---\nnodes: []", "a second YAML document"),
        (
            "nodes: [{id: z, inputs: a, write: t}, {id: a, inputs: b, python: x}, {id: b, inputs: a, python: x}]",
            "cycle: a -> b -> a",
        ),
        (
            "nodes: [{id: a, read: t}, {id: b, inputs: a, write: u}, {id: c, inputs: b, write: v}]",
            "is a writer",
        ),
    ] {
        let found = first_problem(text);
        assert!(found.description.contains(cause), "{cause}: {found:?}");
    }
}
