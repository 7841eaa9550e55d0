//! `ingest.yaml` as an `Ingestion`. Only its shape is checked here; the server judges the settings.

mod schedule;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    str::FromStr,
};

use tarn_client::Client;
use tarn_proto::{ExternalLink, Filter, Ingestion, IngestionSource, NameList, Schedule};

use super::{
    Problem, env, hint, located, read_text,
    yaml::{self, Node, Value},
};
use crate::{Failure, failure::Result};

/// The keys of a source that hold more than one value.
const NESTED_KEYS: [&str; 2] = ["filter", "external_links"];

pub struct IngestFile {
    path: PathBuf,
    name: String,
    comment: String,
    label: Option<String>,
    sources: Vec<IngestionSource>,
    schedule: Option<Schedule>,
    /// The line of each field, under the path that the server's violations use.
    lines: HashMap<String, usize>,
}

impl IngestFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?, env::from_process)
    }

    fn parse(path: &Path, text: &str, lookup: env::Lookup) -> Result<Self> {
        let root = yaml::parse(text).map_err(|problem| located(path, vec![problem]))?;
        let mut reader = Reader { lookup, lines: HashMap::new(), problems: Vec::new() };
        let mut name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (mut comment, mut sources, mut schedule) = (String::new(), Vec::new(), None);
        let mut label = None;
        for (key, node) in reader.entries(&root, "") {
            match key {
                "name" => name = reader.text(node, "name"),
                "comment" => comment = reader.text(node, "comment"),
                "label" => label = Some(reader.text(node, "label")),
                "runs" => sources = reader.list(node, "sources", Reader::source),
                "schedule" => schedule = Some(reader.schedule(node)),
                // A place to define what the runs refer to.
                _ if node.has_anchor || key.starts_with("x-") => {}
                _ => reader.unknown_key(key, node, &["name", "comment", "label", "runs", "schedule"]),
            }
        }
        if sources.is_empty() && reader.problems.is_empty() {
            reader.refuse(&root, "there is nothing to discover: list a source under `runs`");
        }
        if !reader.problems.is_empty() {
            return Err(located(path, reader.problems));
        }
        Ok(Self { path: path.to_owned(), name, comment, label, sources, schedule, lines: reader.lines })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A file without a `label` leaves the one that was given with `tarn label set`.
    pub fn keeps_label(&self) -> bool {
        self.label.is_none()
    }

    pub fn ingestion(&self, client: &Client) -> Ingestion {
        Ingestion {
            name: client.ingestion_name(&self.name),
            comment: self.comment.clone(),
            label: self.label.clone().unwrap_or_default(),
            sources: self.sources.clone(),
            schedule: self.schedule.clone(),
            ..Ingestion::default()
        }
    }

    /// Points the server's objections at the lines that caused them.
    pub fn locate(&self, failure: impl Into<Failure>) -> Failure {
        match failure.into() {
            Failure::Server(error) if !error.violations.is_empty() => {
                let problems = error
                    .violations
                    .into_iter()
                    .map(|it| Problem::new(self.line_of(&it.field), it.description));
                located(&self.path, problems.collect())
            }
            other => other,
        }
    }

    /// A field that is not in the file gets the line of the nearest one around it.
    fn line_of(&self, mut field: &str) -> usize {
        loop {
            if let Some(line) = self.lines.get(field) {
                return *line;
            }
            match field.rfind(['.', '[']) {
                Some(end) => field = &field[..end],
                None => return 1,
            }
        }
    }
}

/// Reads on after a problem, so that one attempt shows them all.
struct Reader {
    lookup: env::Lookup,
    lines: HashMap<String, usize>,
    problems: Vec<Problem>,
}

impl Reader {
    fn source(&mut self, run: &Node, field: &str) -> IngestionSource {
        let mut source = IngestionSource::default();
        let (provider, settings) = match &run.value {
            Value::Map(entries) if entries.len() == 1 => (entries[0].0.as_str(), &entries[0].1),
            _ => {
                self.refuse(
                    run,
                    "a run is one key, such as `unitycatalog:`, with its settings indented under it",
                );
                return source;
            }
        };
        let is_registered = provider == "catalog";
        if !is_registered {
            source.provider = provider.to_owned();
        }
        for (key, node) in self.entries(settings, field) {
            let path = format!("{field}.{key}");
            match key {
                "name" if is_registered => source.catalog = self.text(node, &format!("{field}.catalog")),
                "catalog" => source.catalog = self.text(node, &path),
                "connection" => source.connection = self.text(node, &path),
                "catalogs" => source.catalogs = self.list(node, &path, Self::text),
                "exclude_catalogs" => {
                    source.exclude_catalogs = Some(NameList { names: self.list(node, &path, Self::text) });
                }
                "catalog_prefix" => source.catalog_prefix = self.text(node, &path),
                "include_columns" => source.include_columns = self.switch(node, &path),
                "include_volumes" => source.include_volumes = self.switch(node, &path),
                "include_functions" => source.include_functions = self.switch(node, &path),
                "include_models" => source.include_models = self.switch(node, &path),
                "filter" => source.filter = Some(self.filter(node, &path)),
                "tags" => source.tags = self.list(node, &path, Self::text),
                "external_links" => source.external_links = self.list(node, &path, Self::link),
                "hold_removals_above" => {
                    source.hold_removals_above = self.number(node, &path, "a share from 0 to 1, such as 0.5");
                }
                "hold_removals_min_assets" => {
                    source.hold_removals_min_assets = self.number(node, &path, "a whole number, such as 5");
                }
                _ if holds_a_map(node) => {
                    let hint = hint(key, &NESTED_KEYS);
                    self.refuse(node, format!("`{key}` cannot hold keys of its own; {hint}"));
                }
                _ => {
                    if let Value::Text(text) = &node.value
                        && let Err(description) = env::check_setting(key, text)
                    {
                        self.refuse(node, description);
                    }
                    let values = self.list(node, &format!("{field}.properties.{key}"), Self::text);
                    source.properties.insert(key.to_owned(), values.join(","));
                }
            }
        }
        source
    }

    fn filter(&mut self, node: &Node, field: &str) -> Filter {
        let mut filter = Filter::default();
        for (key, node) in self.entries(node, field) {
            let path = format!("{field}.{key}");
            match key {
                "include" => filter.include = self.list(node, &path, Self::text),
                "exclude" => filter.exclude = self.list(node, &path, Self::text),
                _ => self.unknown_key(key, node, &["include", "exclude"]),
            }
        }
        filter
    }

    fn link(&mut self, node: &Node, field: &str) -> ExternalLink {
        let mut link = ExternalLink::default();
        for (key, node) in self.entries(node, field) {
            let path = format!("{field}.{key}");
            match key {
                "name" => link.name = self.text(node, &path),
                "icon" => link.icon = self.text(node, &path),
                "url" => link.url = self.text(node, &path),
                _ => self.unknown_key(key, node, &["name", "icon", "url"]),
            }
        }
        link
    }

    /// A key without a value counts as not given.
    fn entries<'a>(&mut self, node: &'a Node, field: &str) -> Vec<(&'a str, &'a Node)> {
        self.mark(node, field);
        match &node.value {
            Value::Map(entries) => entries
                .iter()
                .filter(|(_, node)| !node.is_null())
                .map(|(key, node)| (key.as_str(), node))
                .collect(),
            Value::Null => Vec::new(),
            other => {
                let cause = if let Value::Text(text) = other { yaml::odd_space(text) } else { None };
                self.refuse(node, cause.as_deref().unwrap_or("expected `key: value` pairs here"));
                Vec::new()
            }
        }
    }

    /// A single item can stand for a list of one.
    fn list<T>(&mut self, node: &Node, field: &str, read: fn(&mut Self, &Node, &str) -> T) -> Vec<T> {
        self.mark(node, field);
        let items = match &node.value {
            Value::List(items) => items.as_slice(),
            _ => std::slice::from_ref(node),
        };
        let given = items.iter().filter(|item| !item.is_null());
        given.enumerate().map(|(index, item)| read(self, item, &format!("{field}[{index}]"))).collect()
    }

    fn text(&mut self, node: &Node, field: &str) -> String {
        self.try_text(node, field).unwrap_or_default()
    }

    fn try_text(&mut self, node: &Node, field: &str) -> Option<String> {
        self.mark(node, field);
        let text = match &node.value {
            Value::Text(text) => env::expand(text, self.lookup),
            _ => Err("expected one value here; put quotes around text with `: `, [ or { in it".to_owned()),
        };
        text.map_err(|description| self.refuse(node, description)).ok()
    }

    fn switch(&mut self, node: &Node, field: &str) -> Option<bool> {
        self.parsed(node, field, |text| yaml::boolean(text).ok_or_else(|| "expected true or false".into()))
    }

    fn number<T: FromStr>(&mut self, node: &Node, field: &str, expected: &str) -> Option<T> {
        self.parsed(node, field, |text| text.parse().map_err(|_| format!("expected {expected}")))
    }

    fn parsed<T>(
        &mut self,
        node: &Node,
        field: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let text = self.try_text(node, field)?;
        parse(&text).map_err(|description| self.refuse(node, description)).ok()
    }

    fn mark(&mut self, node: &Node, field: &str) {
        self.lines.insert(field.to_owned(), node.line);
    }

    fn unknown_key(&mut self, key: &str, node: &Node, known: &[&str]) {
        self.refuse(node, format!("unknown key `{key}`; {}", hint(key, known)));
    }

    fn refuse(&mut self, node: &Node, description: impl Into<String>) {
        self.problems.push(Problem::new(node.line, description));
    }
}

fn holds_a_map(node: &Node) -> bool {
    match &node.value {
        Value::Map(_) => true,
        Value::List(items) => items.iter().any(holds_a_map),
        Value::Null | Value::Text(_) => false,
    }
}

#[cfg(test)]
mod tests;
