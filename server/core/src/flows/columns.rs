//! Which tables a flow reads and writes, and which of their columns pass through its SQL.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tarn_proto::{EdgeType, names};
use tarn_sql::{SourceColumn, column_lineage};

use super::{
    action::{Action, Parts, is_same_id},
    graph::{Graph, Node},
};
use crate::{Result, db::Db, lineage::TableUse, managed::Managed, sql};

/// In bytes of names. Each node can multiply the sources of the one before.
const MOST_EFFORT: usize = 16 << 20;

type Sources = BTreeSet<SourceColumn>;
type Uses = BTreeMap<Parts, TableUse>;

/// What is known of the columns of a table, or of what a node gives.
#[derive(Clone, Default)]
struct Rows {
    names: Vec<String>,
    /// By name in lower case.
    sources: HashMap<String, Sources>,
    /// Whether it has no other columns.
    is_whole: bool,
    /// A table whose columns are not known, so that any name is one of them.
    unknown_table: Option<Parts>,
}

impl Rows {
    fn of_table(table: &Parts, columns: &[String]) -> Self {
        let is_whole = !columns.is_empty();
        let mut rows =
            Self { is_whole, unknown_table: (!is_whole).then(|| table.clone()), ..Self::default() };
        for column in columns {
            rows.add(column, Sources::from([SourceColumn { table: table.clone(), column: column.clone() }]));
        }
        rows
    }

    fn add(&mut self, name: &str, sources: Sources) {
        self.names.push(name.to_owned());
        self.sources.entry(name.to_lowercase()).or_default().extend(sources);
    }

    fn sources_of(&self, column: &str) -> Sources {
        match &self.unknown_table {
            Some(table) => Sources::from([SourceColumn { table: table.clone(), column: column.to_owned() }]),
            None => self.sources.get(&column.to_lowercase()).cloned().unwrap_or_default(),
        }
    }
}

struct Tracer<'a> {
    graph: &'a Graph,
    tables: HashMap<&'a Parts, Rows>,
    /// Those of the nodes so far, but not of readers, whose rows are their table's.
    given: Vec<Rows>,
    /// What some query computes with, whether or not the result is written.
    computed: Sources,
    /// What only decides which rows there are.
    indirect: Sources,
    effort_left: usize,
    reads: Uses,
    writes: Uses,
}

fn spend(effort_left: &mut usize, sources: &Sources, extra: usize) -> Option<()> {
    let bytes = |it: &SourceColumn| it.table.iter().map(String::len).sum::<usize>() + it.column.len() + extra;
    *effort_left = effort_left.saturating_sub(sources.iter().map(bytes).sum());
    (*effort_left > 0).then_some(())
}

impl Tracer<'_> {
    fn rows_of(&self, place: usize) -> Option<&Rows> {
        match &self.graph.nodes[place].action {
            Action::Read { table, .. } => self.tables.get(table),
            _ => self.given.get(place),
        }
    }

    fn rows_named(&self, node: &Node, parts: &[String]) -> Option<&Rows> {
        let is_meant =
            |&place: &usize| matches!(parts, [name] if is_same_id(name, &self.graph.nodes[place].id));
        match node.inputs.iter().copied().find(is_meant) {
            Some(place) => self.rows_of(place),
            None => self.tables.get(&parts.to_vec()),
        }
    }

    fn behind(&mut self, node: &Node, columns: &[SourceColumn]) -> Option<Sources> {
        let mut all = Sources::new();
        for column in columns {
            let sources = self.rows_named(node, &column.table)?.sources_of(&column.column);
            spend(&mut self.effort_left, &sources, size_of::<SourceColumn>())?;
            all.extend(sources);
        }
        Some(all)
    }

    /// Nothing if it cannot be traced.
    fn query(&mut self, node: &Node, text: &str) -> Option<Rows> {
        let mut are_inputs_whole = true;
        let lineage = column_lineage(text, sql::DIALECT, &mut |table: &[String]| {
            let known = self.rows_named(node, table).filter(|rows| rows.is_whole);
            are_inputs_whole &= known.is_some();
            known.map(|rows| rows.names.clone())
        })
        .ok()?;
        let mut rows = Rows { is_whole: are_inputs_whole || !text.contains('*'), ..Rows::default() };
        for output in &lineage.outputs {
            let sources = self.behind(node, &output.sources)?;
            self.computed.extend(sources.iter().cloned());
            rows.add(&output.name, sources);
        }
        let indirect = self.behind(node, &lineage.indirect)?;
        self.indirect.extend(indirect);
        if !are_inputs_whole {
            self.doubt_tables_of(node);
        }
        Some(rows)
    }

    /// The flow gets a column `TABLE.COLUMN` for each one that it writes.
    fn write(&mut self, node: &Node, table: &Parts) -> Option<()> {
        self.writes.entry(table.clone()).or_default();
        let rows = self.rows_of(*node.inputs.first()?)?.clone();
        for name in &rows.names {
            let (own, sources) = (format!("{}.{name}", names::full_name(table)), rows.sources_of(name));
            spend(&mut self.effort_left, &sources, own.len())?;
            for source in sources {
                self.reads.entry(source.table).or_default().pairs.insert((source.column, own.clone()));
            }
            self.writes.entry(table.clone()).or_default().pairs.insert((name.clone(), own));
        }
        rows.is_whole.then_some(())
    }

    /// For a node that may use any column of the tables that lead to it.
    fn doubt_tables_of(&mut self, node: &Node) {
        let graph = self.graph;
        let upstream = graph.upstream_of(node).into_iter().map(|(_, earlier)| earlier);
        for table in upstream.chain([node]).flat_map(|it| it.action.tables_read()) {
            self.reads.entry(table.clone()).or_default().is_partial = true;
        }
    }

    fn visit(&mut self, node: &Node) {
        let traced = match &node.action {
            Action::Read { .. } | Action::File(_) => Some(Rows::default()),
            Action::Sql { text, .. } => self.query(node, text),
            Action::Python(_) => None,
            Action::Write(_) | Action::Virtual { .. } => node.action.table_written().and_then(|table| {
                let written = self.write(node, table);
                self.writes.entry(table.clone()).or_default().is_partial |= written.is_none();
                written.map(|()| Rows::default())
            }),
        };
        if traced.is_none() {
            self.doubt_tables_of(node);
        }
        self.given.push(traced.unwrap_or_default());
    }
}

/// What is read, and what is written. `columns` has an entry for each table that is read.
fn trace(graph: &Graph, columns: &BTreeMap<Parts, Vec<String>>) -> (Uses, Uses) {
    let mut tracer = Tracer {
        graph,
        tables: columns.iter().map(|(table, names)| (table, Rows::of_table(table, names))).collect(),
        given: Vec::new(),
        computed: Sources::new(),
        indirect: Sources::new(),
        effort_left: MOST_EFFORT,
        reads: columns.keys().map(|table| (table.clone(), TableUse::default())).collect(),
        writes: Uses::new(),
    };
    graph.nodes.iter().for_each(|node| tracer.visit(node));
    let Tracer { computed, mut indirect, mut reads, writes, .. } = tracer;
    let is_written = |source: &SourceColumn| {
        let pairs = reads.get(&source.table).map(|used| &used.pairs);
        let first = pairs.and_then(|pairs| pairs.range((source.column.clone(), String::new())..).next());
        first.is_some_and(|(column, _)| *column == source.column)
    };
    indirect.extend(computed.into_iter().filter(|source| !is_written(source)));
    for source in indirect {
        reads.entry(source.table).or_default().indirect.insert(source.column);
    }
    (reads, writes)
}

impl Db<'_> {
    /// Brings a flow's edges in step with its nodes, and with the columns that its tables have now.
    pub(super) fn record_flow_lineage(&mut self, flow: &Managed, graph: &Graph) -> Result<()> {
        let (object, home) = (&flow.object, &flow.name.schema);
        // Otherwise `SELECT *` would spell out a hidden table's columns in the edge to the owner's own.
        let owner = self.owner_as_caller(object.id)?;
        let rights = self.rights(&owner, object.metalake_id)?;
        let tables: BTreeSet<&Parts> =
            graph.nodes.iter().flat_map(|node| node.action.tables_read()).collect();
        let mut columns = BTreeMap::new();
        for table in tables {
            columns.insert(table.clone(), self.columns_named_by_flow(&rights, home, table)?);
        }
        let (reads, writes) = trace(graph, &columns);
        self.put_flow_edges(object, home, EdgeType::Reads, reads)?;
        self.put_flow_edges(object, home, EdgeType::Writes, writes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is done with `orders`, and with `out`.
    fn traced(nodes: &str, known: &[&str]) -> (TableUse, TableUse) {
        let yaml = format!("nodes: [{{id: o, read: orders}}, {nodes}]");
        let graph = Graph::parse(&yaml).unwrap_or_else(|problems| panic!("{problems:?}"));
        let (orders, out) = (vec!["orders".to_owned()], vec!["out".to_owned()]);
        let columns =
            BTreeMap::from([(orders.clone(), known.iter().map(|name| (*name).to_owned()).collect())]);
        let (mut reads, mut writes) = trace(&graph, &columns);
        (reads.remove(&orders).unwrap(), writes.remove(&out).unwrap())
    }

    fn pairs(used: &TableUse) -> Vec<String> {
        used.pairs.iter().map(|(table, flow)| format!("{table}>{flow}")).collect()
    }

    const ORDERS: [&str; 5] = ["Region", "amount", "day", "tax", "note"];

    #[test]
    fn columns_pass_through_a_chain_of_queries() {
        let (read, written) = traced(
            "{id: a, inputs: o, sql: 'SELECT region, amount * 2 AS twice, tax FROM o WHERE day > 0'},
             {id: b, inputs: a, sql: 'SELECT region AS area, sum(twice) AS total FROM A GROUP BY 1'},
             {id: w, inputs: b, write: out}",
            &ORDERS,
        );
        assert_eq!(pairs(&read), ["Region>out.area", "amount>out.total"]);
        assert_eq!(Vec::from_iter(read.indirect), ["day", "tax"]);
        assert_eq!(pairs(&written), ["area>out.area", "total>out.total"]);
        assert!(!read.is_partial && !written.is_partial);
    }

    #[test]
    fn python_may_use_any_column() {
        let (read, _) = traced(
            "{id: p, inputs: o, python: pass}, {id: a, inputs: o, sql: SELECT tax FROM o},
             {id: w, inputs: a, write: out}",
            &ORDERS,
        );
        assert_eq!(pairs(&read), ["tax>out.tax"]);
        assert!(read.is_partial);
    }

    #[test]
    fn a_table_that_is_not_known_gives_only_the_columns_that_are_named() {
        let (read, written) = traced(
            "{id: a, inputs: o, sql: 'SELECT tax AS t, * FROM o'}, {id: w, inputs: a, write: out}",
            &[],
        );
        assert_eq!(pairs(&read), ["tax>out.t"]);
        assert!(read.is_partial && written.is_partial);
    }
}
