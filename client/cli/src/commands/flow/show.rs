//! How flows look to people.

use tarn_proto::{CheckFlowResponse, Flow, FlowEdge, FlowNode, RunStatistics};

use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show, print,
        text::{brief, fact, table, time, word},
    },
};

fn node_table(nodes: &[FlowNode], edges: &[FlowEdge]) -> String {
    let row = |node: &FlowNode| {
        let inputs: Vec<&str> =
            edges.iter().filter(|edge| edge.to == node.id).map(|edge| edge.from.as_str()).collect();
        let uses = if node.path.is_empty() { node.tables.join(", ") } else { node.path.clone() };
        vec![node.id.clone(), word(node.kind()), inputs.join(", "), uses, brief(node.code.trim())]
    };
    table(&["NODE", "KIND", "INPUTS", "USES", "CODE"], nodes.iter().map(row))
}

pub fn checked(checked: &CheckFlowResponse, format: Format) -> Result {
    match format {
        Format::Table => print(node_table(&checked.nodes, &checked.edges)),
        _ => format.message(checked),
    }
}

fn success_rate(runs: &RunStatistics) -> String {
    if runs.succeeded + runs.failed == 0 {
        String::new()
    } else {
        format!("{:.0}%", runs.success_rate * 100.0)
    }
}

fn last_run(runs: &RunStatistics) -> String {
    match runs.last_run_number {
        0 => String::new(),
        number => format!("{number} {} {}", runs.last_run_state, time(runs.last_run_time)),
    }
}

impl Show for Flow {
    const HEADER: &'static [&'static str] =
        &["NAME", "RUNS", "SUCCESS", "LAST RUN", "ARTIFACTS", "DESCRIPTION"];

    fn row(&self) -> Vec<String> {
        let runs = self.statistics.clone().unwrap_or_default();
        vec![
            self.full_name.clone(),
            runs.total.to_string(),
            success_rate(&runs),
            last_run(&runs),
            self.artifact_count.to_string(),
            self.description.clone(),
        ]
    }

    fn more_facts(&self) -> Facts {
        let audit = self.audit.clone().unwrap_or_default();
        let missing = if self.source_missing { " (missing)" } else { "" };
        vec![
            fact("label", self.label.as_str()),
            fact("file", format!("{}{missing}", self.source_path)),
            fact("created", format!("{} by {}", time(audit.create_time), audit.creator)),
            fact("updated", format!("{} by {}", time(audit.update_time), audit.updater)),
            fact("etag", self.etag.as_str()),
        ]
    }

    fn sections(&self) -> Vec<String> {
        vec![node_table(&self.nodes, &self.edges)]
    }
}
