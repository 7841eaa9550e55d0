//! One side of a lineage graph as a tree for the terminal.

use std::collections::{HashMap, HashSet, VecDeque};

use tarn_proto::{Edge, EdgeType, Lineage, LineageNode, UnresolvedEdge};

use super::labels;
use crate::output::text::printable;

/// A longer chain goes on in a tree of its own, which bounds both the indent and the recursion.
const MAX_LEVELS: usize = 24;
/// The asset that was asked about is the first node.
const ROOT: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Upstream,
    Downstream,
}

impl Side {
    fn reached(self, node: &LineageNode) -> bool {
        match self {
            Self::Upstream => node.upstream_depth.is_some(),
            Self::Downstream => node.downstream_depth.is_some(),
        }
    }

    fn of(unresolved: &UnresolvedEdge) -> Self {
        if unresolved.r#type() == EdgeType::Writes { Self::Downstream } else { Self::Upstream }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    /// The one place where the node's own branches are drawn.
    First,
    Repeat,
    Cycle,
}

#[derive(Clone, Copy)]
enum Branch<'a> {
    Node { node: usize, edge: &'a Edge, visit: Visit },
    Unresolved(&'a UnresolvedEdge),
}

type Positions<'a> = HashMap<&'a str, usize>;

/// For each node, the edges that lead away from the root, as the far node and the edge's number.
fn steps(lineage: &Lineage, positions: &Positions<'_>, side: Side) -> Vec<Vec<(usize, usize)>> {
    let mut steps = vec![Vec::new(); lineage.nodes.len()];
    for (number, edge) in lineage.edges.iter().enumerate() {
        let Some((from, to)) = labels::ends(edge) else { continue };
        let (Some(&from), Some(&to)) = (positions.get(from), positions.get(to)) else { continue };
        let (near, far) = if side == Side::Upstream { (to, from) } else { (from, to) };
        steps[near].push((far, number));
        if edge.r#type() == EdgeType::SameAs {
            steps[far].push((near, number));
        }
    }
    for own in &mut steps {
        own.sort_unstable();
    }
    steps
}

/// Each node's branches. Going breadth first opens a node where it is nearest to the root.
fn branches(lineage: &Lineage, side: Side) -> Vec<Vec<Branch<'_>>> {
    let nodes = lineage.nodes.iter().enumerate().filter(|(at, node)| *at == ROOT || side.reached(node));
    let positions: Positions<'_> = nodes.map(|(at, node)| (labels::id(node), at)).collect();
    let steps = steps(lineage, &positions, side);
    let mut branches = vec![Vec::new(); lineage.nodes.len()];
    let mut parents: Vec<Option<usize>> = vec![None; lineage.nodes.len()];
    let (mut queue, mut taken) = (VecDeque::from([ROOT]), HashSet::new());
    while let Some(near) = queue.pop_front() {
        for &(node, number) in &steps[near] {
            // SAME_AS is a step from both of its ends, and is drawn once.
            if !taken.insert(number) {
                continue;
            }
            let edge = &lineage.edges[number];
            let visit = if node != ROOT && parents[node].is_none() {
                parents[node] = Some(near);
                queue.push_back(node);
                Visit::First
            } else if std::iter::successors(Some(near), |at| parents[*at]).any(|above| above == node) {
                Visit::Cycle
            } else {
                Visit::Repeat
            };
            branches[near].push(Branch::Node { node, edge, visit });
        }
    }
    for unresolved in lineage.unresolved_edges.iter().filter(|edge| Side::of(edge) == side) {
        if let Some(&node) = positions.get(unresolved.asset_id.as_str()) {
            branches[node].push(Branch::Unresolved(unresolved));
        }
    }
    branches
}

fn title(node: &LineageNode) -> String {
    format!("{} ({})", labels::name(node), labels::nature(node))
}

struct Drawing<'a> {
    nodes: &'a [LineageNode],
    branches: Vec<Vec<Branch<'a>>>,
    show_columns: bool,
    lines: Vec<String>,
    /// Nodes that were too deep to open.
    postponed: VecDeque<usize>,
}

impl Drawing<'_> {
    fn open(&mut self, parent: usize, indent: &str, level: usize) {
        let own = std::mem::take(&mut self.branches[parent]);
        for (at, branch) in own.iter().enumerate() {
            let (joint, below) =
                if at + 1 == own.len() { ("└── ", "    ") } else { ("├── ", "│   ") };
            let (node, edge, visit) = match *branch {
                Branch::Node { node, edge, visit } => (node, edge, visit),
                Branch::Unresolved(edge) => {
                    let (name, edge_type) = (&edge.reference, labels::edge_type(edge.r#type()));
                    self.lines.push(format!("{indent}{joint}{name} ({}) [{edge_type}]", labels::UNRESOLVED));
                    continue;
                }
            };
            let goes_on = visit == Visit::First && !self.branches[node].is_empty();
            let mark = match visit {
                Visit::Cycle => " (cycle)",
                Visit::Repeat => " (repeat)",
                Visit::First if goes_on && level == MAX_LEVELS => " (continued below)",
                Visit::First => "",
            };
            let (title, grounds) = (title(&self.nodes[node]), labels::grounds(edge));
            self.lines.push(format!("{indent}{joint}{title} [{grounds}]{mark}"));
            let indent = format!("{indent}{below}");
            if self.show_columns {
                let rail = if goes_on && level < MAX_LEVELS { "│ " } else { "  " };
                self.lines.extend(labels::columns(edge).iter().map(|line| format!("{indent}{rail}{line}")));
            }
            if goes_on && level < MAX_LEVELS {
                self.open(node, &indent, level + 1);
            } else if goes_on {
                self.postponed.push_back(node);
            }
        }
    }
}

pub fn draw(lineage: &Lineage, side: Side, show_columns: bool) -> String {
    let Some(root) = lineage.nodes.first() else { return String::new() };
    let heading = if side == Side::Upstream { "Upstream" } else { "Downstream" };
    let branches = branches(lineage, side);
    let ending = if branches[ROOT].is_empty() { ": nothing" } else { "" };
    let lines = vec![format!("{heading} of {}{ending}", title(root))];
    let mut drawing =
        Drawing { nodes: &lineage.nodes, branches, show_columns, lines, postponed: VecDeque::new() };
    drawing.open(ROOT, "", 1);
    while let Some(node) = drawing.postponed.pop_front() {
        drawing.lines.extend([String::new(), format!("{heading} of {}", title(&lineage.nodes[node]))]);
        drawing.open(node, "", 1);
    }
    drawing.lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
