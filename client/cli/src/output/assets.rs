//! How schemas and what they hold look.

use std::collections::BTreeSet;

use serde_json::Value;
use tarn_proto::{
    Annotations, Asset, Column, ExternalLink, FileEntry, IndexEntry, ModelVersion, Partition, Schema,
    metadata,
};

use super::{
    Facts, Show, table_of,
    text::{fact, marks, printable_lines, properties, table, time, word},
};

/// Metadata that the row, the properties or a section shows already.
const SHOWN_ELSEWHERE: [&str; 6] =
    ["catalog", "schema", "comment", "properties", "view_definition", "routine_definition"];

fn index_facts(entry: Option<&IndexEntry>) -> Facts {
    let Some(entry) = entry else { return Vec::new() };
    let mut facts = vec![
        fact("description", &entry.description),
        fact("id", &entry.id),
        fact("declared", if entry.declared { "yes" } else { "" }),
        fact("observed", time(entry.observe_time)),
        fact("tags", entry.tags.join(", ")),
        fact("unresolved", entry.unresolved_references.join(", ")),
    ];
    facts.extend(link_facts(&entry.external_links));
    facts
}

fn link_facts(links: &[ExternalLink]) -> Facts {
    links.iter().map(|link| fact("link", format!("{} {}", link.name, link.url))).collect()
}

/// With a cell for people's descriptions, if there are any.
fn column_table(asset: &Asset) -> String {
    let Some(entry) = asset.index.as_ref().filter(|entry| !entry.column_descriptions.is_empty()) else {
        return table_of(&asset.columns);
    };
    let rows = asset.columns.iter().map(|column| {
        let mut row = column.row();
        row.push(entry.column_descriptions.get(&column.name).cloned().unwrap_or_default());
        row
    });
    table(&[Column::HEADER, &["DESCRIPTION"][..]].concat(), rows)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

impl Show for Schema {
    const HEADER: &'static [&'static str] = &["NAME", "OWNER", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![self.full_name.clone(), self.owner.clone(), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        let own = vec![
            fact("location", &self.storage_location),
            fact("created", time(self.create_time)),
            fact("updated", time(self.update_time)),
        ];
        [own, properties(&self.properties), index_facts(self.index.as_ref())].concat()
    }
}

impl Show for Asset {
    const HEADER: &'static [&'static str] = &["NAME", "KIND", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![self.full_name.clone(), self.kind().word().to_owned(), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        let own: Facts = metadata::of_asset(self)
            .iter()
            .filter(|(key, _)| !SHOWN_ELSEWHERE.contains(&key.as_str()))
            .map(|(key, value)| fact(key, plain(value)))
            .collect();
        let mut facts = [own, properties(&self.properties), index_facts(self.index.as_ref())].concat();
        facts.extend(self.columns_omitted.then(|| fact("columns", "not read")));
        facts.extend(self.warnings.iter().map(|warning| fact("warning", warning)));
        facts
    }

    fn sections(&self) -> Vec<String> {
        let mut sections = Vec::new();
        if !self.columns.is_empty() {
            sections.push(column_table(self));
        }
        let facts = metadata::of_asset(self);
        for key in ["view_definition", "routine_definition"] {
            if let Some(code) = facts.get(key).and_then(Value::as_str) {
                sections.push(printable_lines(code));
            }
        }
        sections
    }
}

impl Show for Annotations {
    const HEADER: &'static [&'static str] = &["NAME", "STATE", "DESCRIPTION", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let object = self.object.clone().unwrap_or_default();
        let state = word(object.state());
        vec![object.full_name, state, self.description.clone(), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        let mut facts = link_facts(&self.external_links);
        if let Some(audit) = &self.audit {
            facts.push(fact("updated", format!("{} by {}", time(audit.update_time), audit.updater)));
        }
        facts.push(fact("etag", &self.etag));
        facts
    }

    fn sections(&self) -> Vec<String> {
        let (descriptions, comments) = (&self.column_descriptions, &self.column_comments);
        let columns: BTreeSet<&String> = descriptions.keys().chain(comments.keys()).collect();
        if columns.is_empty() {
            return Vec::new();
        }
        let rows = columns.into_iter().map(|name| {
            let [description, comment] =
                [descriptions, comments].map(|texts| texts.get(name).cloned().unwrap_or_default());
            vec![name.clone(), description, comment]
        });
        vec![table(&["COLUMN", "DESCRIPTION", "COMMENT"], rows)]
    }
}

impl Show for Column {
    const HEADER: &'static [&'static str] = &["COLUMN", "TYPE", "NOTES", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let notes = marks(&[
            (self.primary_key, "primary key"),
            (!self.nullable, "not null"),
            (self.auto_increment, "auto-increment"),
            (self.partition_index.is_some(), "partition"),
        ]);
        vec![self.name.clone(), self.data_type.clone(), notes, self.comment.clone()]
    }
}

impl Show for Partition {
    const HEADER: &'static [&'static str] = &["NAME", "LOCATION"];

    fn row(&self) -> Vec<String> {
        vec![self.name.clone(), self.storage_location.clone()]
    }
}

impl Show for FileEntry {
    const HEADER: &'static [&'static str] = &["PATH", "BYTES", "UPDATED"];

    fn row(&self) -> Vec<String> {
        let size = if self.folder { "folder".to_owned() } else { self.size_bytes.to_string() };
        vec![self.path.clone(), size, time(self.update_time)]
    }
}

impl Show for ModelVersion {
    const HEADER: &'static [&'static str] = &["VERSION", "STATUS", "ALIASES", "URI", "CREATED", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![
            self.version.to_string(),
            self.status.clone(),
            self.aliases.join(", "),
            self.uri.clone(),
            time(self.create_time),
            self.comment.clone(),
        ]
    }

    fn more_facts(&self) -> Facts {
        properties(&self.properties)
    }
}
