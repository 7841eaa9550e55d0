//! What `tarn export` wrote.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Export {
    pub assets: Vec<Value>,
    pub edges: Vec<Value>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

impl Export {
    pub fn parse(lines: &str) -> Self {
        let records = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let (assets, edges) = records.partition(|record| record["record"] == "asset");
        Self { assets, edges }
    }

    /// Every asset's full name, sorted.
    pub fn names(&self) -> Vec<String> {
        sorted(self.assets.iter().map(|asset| text(&asset["full_name"])))
    }

    pub fn has(&self, full_name: &str) -> bool {
        self.assets.iter().any(|asset| asset["full_name"] == full_name)
    }

    #[track_caller]
    pub fn asset(&self, full_name: &str) -> &Value {
        let found = self.assets.iter().find(|asset| asset["full_name"] == full_name);
        found.unwrap_or_else(|| panic!("{full_name} is not among {:?}", self.names()))
    }

    /// Each edge of a type as `FROM -> TO`, sorted.
    pub fn edges_of(&self, edge_type: &str) -> Vec<String> {
        let edges = self.edges.iter().filter(|edge| edge["type"] == edge_type);
        sorted(edges.map(|edge| format!("{} -> {}", text(&edge["from"]), text(&edge["to"]))))
    }
}
