//! A lineage graph as Mermaid or DOT. Nodes are numbered, so a name is only ever a label.

use std::collections::HashMap;

use tarn_proto::{EdgeType, Lineage};

use super::labels;
use crate::output::text::printable;

struct Node {
    label: Vec<String>,
    is_unresolved: bool,
}

struct Arrow {
    from: usize,
    to: usize,
    label: Vec<String>,
    is_both_ways: bool,
}

/// What both notations draw. The first node is the asset that was asked about.
fn figure(lineage: &Lineage, show_columns: bool) -> (Vec<Node>, Vec<Arrow>) {
    let (mut nodes, mut arrows, mut by_id) = (Vec::new(), Vec::new(), HashMap::new());
    for node in &lineage.nodes {
        by_id.insert(labels::id(node), nodes.len());
        let label = vec![labels::name(node).to_owned(), labels::nature(node)];
        nodes.push(Node { label, is_unresolved: false });
    }
    for edge in &lineage.edges {
        let Some((from, to)) = labels::ends(edge) else { continue };
        let (Some(&from), Some(&to)) = (by_id.get(from), by_id.get(to)) else { continue };
        let mut label = vec![labels::grounds(edge)];
        if show_columns {
            label.extend(labels::columns(edge));
        }
        arrows.push(Arrow { from, to, label, is_both_ways: edge.r#type() == EdgeType::SameAs });
    }
    let mut by_reference = HashMap::new();
    for edge in &lineage.unresolved_edges {
        let Some(&known) = by_id.get(edge.asset_id.as_str()) else { continue };
        let other = *by_reference.entry(edge.reference.as_str()).or_insert_with(|| {
            let label = vec![edge.reference.clone(), labels::UNRESOLVED.to_owned()];
            nodes.push(Node { label, is_unresolved: true });
            nodes.len() - 1
        });
        let (from, to) = if edge.r#type() == EdgeType::Writes { (known, other) } else { (other, known) };
        let label = vec![labels::edge_type(edge.r#type()).to_owned()];
        arrows.push(Arrow { from, to, label, is_both_ways: false });
    }
    (nodes, arrows)
}

/// Mermaid finds HTML, Markdown, icons and directives even between quotes, so all that is not known
/// to be harmless becomes an entity code.
fn mermaid_text(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        let is_harmless = match letter {
            '_' => before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric),
            ' ' => !before.ends_with("direction"),
            '.' | ',' | '/' | '-' | '→' => true,
            _ => letter.is_alphanumeric(),
        };
        if is_harmless {
            escaped.push(letter);
        } else {
            escaped.push_str(&format!("#{};", u32::from(letter)));
        }
    }
    escaped
}

fn mermaid_label(lines: &[String]) -> String {
    lines.iter().map(|line| mermaid_text(line)).collect::<Vec<_>>().join("<br>")
}

pub fn mermaid(lineage: &Lineage, show_columns: bool) -> String {
    let (nodes, arrows) = figure(lineage, show_columns);
    let mut lines = vec!["flowchart LR".to_owned()];
    for (number, node) in nodes.iter().enumerate() {
        lines.push(format!("  n{number}[\"{}\"]", mermaid_label(&node.label)));
        if number == 0 {
            lines.push("  style n0 stroke-width:3px".to_owned());
        } else if node.is_unresolved {
            lines.push(format!("  style n{number} stroke-dasharray:4"));
        }
    }
    for Arrow { from, to, label, is_both_ways } in &arrows {
        let arrow = if *is_both_ways { "<-->" } else { "-->" };
        lines.push(format!("  n{from} {arrow}|\"{}\"| n{to}", mermaid_label(label)));
    }
    lines.join("\n")
}

/// Graphviz reads HTML entities in a plain label too.
fn dot_label(lines: &[String]) -> String {
    let escape =
        |line: &String| printable(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    lines.iter().map(escape).collect::<Vec<_>>().join(r"\n")
}

pub fn dot(lineage: &Lineage, show_columns: bool) -> String {
    let (nodes, arrows) = figure(lineage, show_columns);
    let mut lines =
        Vec::from(["digraph lineage {", "  rankdir=LR;", "  node [shape=box];"].map(String::from));
    for (number, node) in nodes.iter().enumerate() {
        let style = match (number, node.is_unresolved) {
            (0, _) => ", style=bold",
            (_, true) => ", style=dashed",
            _ => "",
        };
        lines.push(format!("  n{number} [label=\"{}\"{style}];", dot_label(&node.label)));
    }
    for Arrow { from, to, label, is_both_ways } in &arrows {
        let direction = if *is_both_ways { ", dir=both" } else { "" };
        lines.push(format!("  n{from} -> n{to} [label=\"{}\"{direction}];", dot_label(label)));
    }
    lines.push("}".to_owned());
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mermaid_finds_no_markup_in_a_name() {
        assert_eq!(mermaid_text("shop.big_orders-é"), "shop.big_orders-é");
        assert_eq!(mermaid_text("`\"]<b>#1;%%"), "#96;#34;#93;#60;b#62;#35;1#59;#37;#37;");
        assert_eq!(mermaid_text("_a_ fa:fa-x\ndirection TB"), "#95;a#95; fa#58;fa-x direction#32;TB");
    }

    #[test]
    fn dot_finds_no_escape_or_entity_in_a_name() {
        assert_eq!(dot_label(&[r#"a"\N&lt;\"#.to_owned(), "b\nc".to_owned()]), r#"a\"\\N&amp;lt;\\\nb c"#);
    }
}
