//! A flow's nodes, checked and in the order that they run.

use std::collections::{HashMap, HashSet};

use tarn_connector::did_you_mean;
use tarn_proto::{FlowEdge, FlowNode, FlowProblem, names};

use super::{
    action::{Action, Python},
    yaml::{self, Entry, line_of, listed, problem},
};
use crate::{Error, Violation};

const MOST_NODES: usize = 200;
const MOST_TABLES: usize = 1000;
const MOST_PROBLEMS: usize = 100;
const LONGEST_ID: usize = 64;

pub(super) struct Node {
    pub id: String,
    pub line: u32,
    /// Places in [`Graph::nodes`], all before its own.
    pub inputs: Vec<usize>,
    pub action: Action,
}

pub(super) struct Graph {
    pub name: String,
    pub description: Option<String>,
    /// As they are written, except that each comes after its inputs.
    pub nodes: Vec<Node>,
}

/// The nodes' ids, as they are written.
struct Ids {
    spelled: Vec<String>,
    /// The first node with each id, by that id in lower case.
    places: HashMap<String, usize>,
}

impl Ids {
    fn new(spelled: Vec<String>) -> Self {
        let places = spelled.iter().enumerate().rev().map(|(place, id)| (id.to_lowercase(), place)).collect();
        Self { spelled, places }
    }

    fn check(&self, place: usize, id: &str) -> Result<(), String> {
        let is_plain = id.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
        if id.is_empty() || id.len() > LONGEST_ID || !is_plain {
            return Err(format!("an id has from 1 to {LONGEST_ID} bytes of letters, digits, `_` and `-`"));
        }
        if self.places.get(&id.to_lowercase()) != Some(&place) {
            return Err("an earlier node has this id, which matches in any case".into());
        }
        Ok(())
    }

    fn find(&self, inputs: &[String]) -> Result<Vec<usize>, String> {
        let mut places = Vec::new();
        for input in inputs {
            let Some(&place) = self.places.get(&input.to_lowercase()) else {
                let hint = did_you_mean(input, self.spelled.iter().map(String::as_str));
                return Err(format!("its input `{input:.64}` is no node's id. {hint}"));
            };
            if places.contains(&place) {
                return Err(format!("it has the input `{input:.64}` twice"));
            }
            places.push(place);
        }
        Ok(places)
    }

    /// Its inputs are places as written.
    fn node(&self, place: usize, line: u32, mut entry: Entry) -> Result<Node, String> {
        self.check(place, &entry.id)?;
        let (id, named) = (entry.id.clone(), listed(entry.inputs.take()));
        Ok(Node { id, line, inputs: self.find(&named)?, action: Action::of(entry, &named)? })
    }
}

pub(super) fn about(node: &Node, description: String) -> FlowProblem {
    problem(node.line, format!("node {}: {description}", node.id))
}

/// A writer gives no rows, and a virtual table has one definition.
fn misused_writers(nodes: &[Node]) -> Vec<FlowProblem> {
    let (mut problems, mut defined) = (Vec::new(), HashSet::new());
    for node in nodes {
        let mut inputs = node.inputs.iter().map(|&place| &nodes[place]);
        if let Some(writer) = inputs.find(|input| input.action.table_written().is_some()) {
            problems.push(about(node, format!("its input `{}` is a writer, which gives no rows", writer.id)));
        }
        if let Action::Virtual { table, .. } = &node.action
            && !defined.insert(names::full_name(table).to_lowercase())
        {
            problems.push(about(node, "an earlier node defines this virtual table".into()));
        }
    }
    problems
}

/// A query that names a node which is not its input would read a catalog's table of that name.
fn forgotten_inputs(nodes: &[Node], ids: &Ids) -> Vec<FlowProblem> {
    let mut problems = Vec::new();
    for (place, node) in nodes.iter().enumerate() {
        let Action::Sql { tables, .. } = &node.action else { continue };
        for parts in tables {
            if let [name] = parts.as_slice()
                && let Some(&other) = ids.places.get(&name.to_lowercase())
                && other != place
                && nodes[other].action.table_written().is_none()
            {
                let cause =
                    format!("`{name}` is a node; add it to `inputs`, or write SCHEMA.{name} for the table");
                problems.push(about(node, cause));
            }
        }
    }
    problems
}

/// Every node that is not placed has an input that is not, so following those comes round.
fn cycle(nodes: &[Node], placed: &[Option<usize>], start: usize) -> FlowProblem {
    let (mut path, mut at) = (Vec::new(), start);
    while !path.contains(&at) {
        path.push(at);
        at = nodes[at].inputs.iter().copied().find(|&input| placed[input].is_none()).unwrap_or(at);
    }
    let mut round: Vec<usize> = path.into_iter().skip_while(|&place| place != at).chain([at]).collect();
    round.reverse();
    let ids: Vec<&str> = round.iter().map(|&place| nodes[place].id.as_str()).collect();
    about(&nodes[at], format!("its inputs form a cycle: {}", ids.join(" -> ")))
}

fn in_running_order(nodes: Vec<Node>) -> Result<Vec<Node>, FlowProblem> {
    let mut placed: Vec<Option<usize>> = vec![None; nodes.len()];
    for turn in 0..nodes.len() {
        let waiting: Vec<usize> = (0..nodes.len()).filter(|&place| placed[place].is_none()).collect();
        let is_ready = |place: &usize| nodes[*place].inputs.iter().all(|&input| placed[input].is_some());
        match waiting.iter().copied().find(is_ready) {
            Some(ready) => placed[ready] = Some(turn),
            None => return Err(cycle(&nodes, &placed, waiting[0])),
        }
    }
    let turns: Vec<usize> = placed.into_iter().flatten().collect();
    let mut ordered: Vec<(usize, Node)> = turns.iter().copied().zip(nodes).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    let renumbered = |(_, node): (usize, Node)| Node {
        inputs: node.inputs.iter().map(|&input| turns[input]).collect(),
        ..node
    };
    Ok(ordered.into_iter().map(renumbered).collect())
}

/// For a call that needs the YAML to be right.
pub(super) fn refusal(problems: Vec<FlowProblem>) -> Error {
    let violation =
        |it: FlowProblem| Violation::new("flow.yaml", format!("line {}: {}", it.line, it.description));
    Error::violating(problems.into_iter().map(violation).collect())
}

impl Graph {
    pub fn parse(text: &str) -> Result<Self, Vec<FlowProblem>> {
        let document = yaml::read(text)?;
        if !(1..=MOST_NODES).contains(&document.nodes.len()) {
            return Err(vec![problem(1, format!("a flow has from 1 to {MOST_NODES} `nodes`"))]);
        }
        let ids = Ids::new(document.nodes.iter().map(|entry| entry.value.id.clone()).collect());
        let (mut nodes, mut problems) = (Vec::new(), Vec::new());
        for (place, entry) in document.nodes.into_iter().enumerate() {
            let line = line_of(entry.referenced);
            match ids.node(place, line, entry.value) {
                Ok(node) => nodes.push(node),
                Err(cause) => {
                    problems.push(problem(line, format!("node {:.64}: {cause}", ids.spelled[place])))
                }
            }
        }
        if problems.is_empty() {
            problems = misused_writers(&nodes);
            problems.extend(forgotten_inputs(&nodes, &ids));
        }
        if nodes.iter().map(|node| node.action.tables_read().len()).sum::<usize>() > MOST_TABLES {
            problems.insert(0, problem(1, format!("a flow may read at most {MOST_TABLES} tables")));
        }
        if !problems.is_empty() {
            problems.truncate(MOST_PROBLEMS);
            return Err(problems);
        }
        let nodes = in_running_order(nodes).map_err(|cycle| vec![cycle])?;
        Ok(Self { name: document.name.unwrap_or_default(), description: document.description, nodes })
    }

    /// The nodes that one is made from, with their places, in the order that they run.
    pub fn upstream_of(&self, node: &Node) -> Vec<(usize, &Node)> {
        let mut needed: HashSet<usize> = node.inputs.iter().copied().collect();
        for (place, earlier) in self.nodes.iter().enumerate().rev() {
            if needed.contains(&place) {
                needed.extend(&earlier.inputs);
            }
        }
        self.nodes.iter().enumerate().filter(|(place, _)| needed.contains(place)).collect()
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Python> {
        self.nodes.iter().filter_map(|node| match &node.action {
            Action::Python(script) => Some(script),
            _ => None,
        })
    }

    pub fn shown_nodes(&self) -> Vec<FlowNode> {
        let shown = |Node { id, line, action, .. }: &Node| FlowNode {
            id: id.clone(),
            kind: action.kind().into(),
            line: *line,
            tables: action.tables_read().iter().chain(action.table_written()).map(names::full_name).collect(),
            path: if let Action::File(source) = action { source.path.clone() } else { String::new() },
            code: match action {
                Action::Sql { text: code, .. } | Action::Python(Python { code, .. }) => code.clone(),
                _ => String::new(),
            },
        };
        self.nodes.iter().map(shown).collect()
    }

    pub fn shown_edges(&self) -> Vec<FlowEdge> {
        let mut edges = Vec::new();
        for node in &self.nodes {
            let edge = |&input: &usize| FlowEdge { from: self.nodes[input].id.clone(), to: node.id.clone() };
            edges.extend(node.inputs.iter().map(edge));
        }
        edges
    }
}

#[cfg(test)]
mod tests;
