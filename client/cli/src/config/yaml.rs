//! YAML as a tree that keeps line numbers, and each scalar's text as it was written.

use std::{
    collections::{HashMap, HashSet},
    iter::once,
};

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError, Span};

use super::Problem;

const MAX_DEPTH: usize = 128;
/// Aliases of aliases grow exponentially, so what they may copy in all is bounded.
const MAX_COPIED_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Node {
    /// For a value in a map, the line of its key.
    pub line: usize,
    pub has_anchor: bool,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    /// With merge keys resolved.
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Roughly the bytes that a copy takes, and how deep it nests.
    fn measure(&self) -> (usize, usize) {
        let own = size_of::<Self>();
        let add = |(bytes, depth): (usize, usize), key: &str, child: &Self| {
            let (child_bytes, child_depth) = child.measure();
            (bytes + key.len() + child_bytes, depth.max(child_depth + 1))
        };
        match &self.value {
            Value::Null => (own, 0),
            Value::Text(text) => (own + text.len(), 0),
            Value::List(items) => items.iter().fold((own, 0), |sum, item| add(sum, "", item)),
            Value::Map(entries) => {
                entries.iter().fold((own, 0), |sum, (key, item)| add(sum, key.as_str(), item))
            }
        }
    }
}

/// Reads the one document of a file. Empty ones, as after a trailing `---`, do not count.
pub(super) fn parse(text: &str) -> Result<Node, Problem> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut builder = Builder::default();
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|error| syntax_problem(&error, &text))?;
        builder.accept(event, span)?;
    }
    let mut documents = builder.documents.into_iter().filter(|document| !document.is_null());
    match (documents.next(), documents.next()) {
        (Some(document), None) => Ok(document),
        (None, _) => Err(Problem::new(1, "the file is empty")),
        (_, Some(second)) => {
            Err(Problem::new(second.line, "a second YAML document starts here; keep one per file"))
        }
    }
}

fn syntax_problem(error: &ScanError, text: &str) -> Problem {
    let line = error.marker().line();
    // The parser may notice only on the next line that holds something.
    let so_far: Vec<(usize, &str)> = (1..=line).zip(text.lines()).collect();
    let filled =
        so_far.iter().rev().filter(|(_, text)| !text.trim().is_empty() && !text.trim().starts_with('#'));
    if let Some(problem) = filled.take(2).find_map(|(line, text)| Some(Problem::new(*line, odd_space(text)?)))
    {
        return problem;
    }
    let has_variable = text.lines().nth(line.saturating_sub(1)).is_some_and(|line| line.contains("${"));
    let hint = if has_variable { "; inside { } or [ ], put quotes around ${...}" } else { "" };
    Problem::new(line, format!("not valid YAML: {}{hint}", error.info()))
}

/// Names a space that YAML takes for a letter, if the text has one at its start or beside a colon.
pub(super) fn odd_space(text: &str) -> Option<String> {
    let is_odd = |letter: char| letter.is_whitespace() && !letter.is_ascii();
    let letters = text.trim_start_matches([' ', '-']).chars();
    let space = once(':').chain(letters.clone()).zip(letters).find_map(|pair| match pair {
        (':', space) | (space, ':') if is_odd(space) => Some(space),
        _ => None,
    })?;
    let kind = if matches!(space, '\u{a0}' | '\u{202f}') { "a non-breaking" } else { "an unusual" };
    Some(format!("this line has {kind} space (U+{:04X}); replace it with a plain one", u32::from(space)))
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// A list or map whose end has not come yet. A map's children alternate between key and value.
struct Open {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    copied_bytes: usize,
    documents: Vec<Node>,
}

impl Builder {
    fn accept(&mut self, event: Event<'_>, span: Span) -> Result<(), Problem> {
        let line = span.start.line();
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // Otherwise a password that starts with `!` would silently read as nothing.
                if tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema()) {
                    return Err(Problem::new(line, "put quotes around a value that starts with !"));
                }
                let is_null = match style {
                    ScalarStyle::Plain { implicit, .. } => {
                        implicit || (tag.is_none() && matches!(&*value, "" | "~" | "null" | "Null" | "NULL"))
                    }
                    _ => false,
                };
                self.finish(
                    line,
                    anchor_id,
                    if is_null { Value::Null } else { Value::Text(value.into_owned()) },
                )
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.check_depth(line, 1)?;
                self.open.push(Open { line, anchor: anchor_id, children: Vec::new() });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(|items| Ok(Value::List(items))),
            Event::MappingEnd { .. } => self.close(into_map),
            Event::Alias { anchor_id, .. } => {
                let unfinished = || Problem::new(line, "an alias cannot stand inside its own anchor");
                let node = self.anchors.get(&anchor_id).cloned().ok_or_else(unfinished)?;
                self.count_copy(line, &node)?;
                self.finish(line, 0, node.value)
            }
            _ => Ok(()),
        }
    }

    fn close(&mut self, build: fn(Vec<Node>) -> Result<Value, Problem>) -> Result<(), Problem> {
        match self.open.pop() {
            Some(open) => self.finish(open.line, open.anchor, build(open.children)?),
            None => Ok(()),
        }
    }

    /// The parser numbers anchors from 1.
    fn finish(&mut self, line: usize, anchor: usize, value: Value) -> Result<(), Problem> {
        let node = Node { line, has_anchor: anchor > 0, value };
        if node.has_anchor {
            self.count_copy(line, &node)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.documents.push(node),
        }
        Ok(())
    }

    fn count_copy(&mut self, line: usize, node: &Node) -> Result<(), Problem> {
        let (bytes, depth) = node.measure();
        self.copied_bytes += bytes;
        if self.copied_bytes > MAX_COPIED_BYTES {
            return Err(Problem::new(line, "aliases expand to more than the limit of 16 MiB"));
        }
        self.check_depth(line, depth)
    }

    fn check_depth(&self, line: usize, further: usize) -> Result<(), Problem> {
        if self.open.len() + further > MAX_DEPTH {
            return Err(Problem::new(line, format!("nested deeper than the limit of {MAX_DEPTH}")));
        }
        Ok(())
    }
}

fn into_map(children: Vec<Node>) -> Result<Value, Problem> {
    let (mut entries, mut merged, mut keys) = (Vec::new(), Vec::new(), HashSet::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        let line = key.line;
        let Value::Text(key) = key.value else {
            return Err(Problem::new(
                line,
                "a key must be text; put quotes around a value with { or } in it",
            ));
        };
        if key == "<<" {
            merged.extend(entries_to_merge(node)?);
        } else if let Some(cause) = odd_space(&format!("{key}:")) {
            return Err(Problem::new(line, cause));
        } else if node.is_null() && key.contains(':') {
            // `{token:abc}` is a key without a value, and that key holds the secret.
            return Err(Problem::new(line, "put a space after the colon that ends a key"));
        } else if keys.insert(key.clone()) {
            entries.push((key, Node { line, ..node }));
        } else {
            return Err(Problem::new(line, format!("`{key}` is given twice; keep one")));
        }
    }
    // The map's own keys win, and then those of earlier merges.
    entries.extend(merged.into_iter().filter(|(key, _): &(String, Node)| keys.insert(key.clone())));
    Ok(Value::Map(entries))
}

fn entries_to_merge(node: Node) -> Result<Vec<(String, Node)>, Problem> {
    match node.value {
        Value::Map(entries) => Ok(entries),
        Value::List(maps) => {
            Ok(maps.into_iter().map(entries_to_merge).collect::<Result<Vec<_>, _>>()?.concat())
        }
        _ => Err(Problem::new(node.line, "`<<` takes a map or a list of maps, as in `<<: *defaults`")),
    }
}
