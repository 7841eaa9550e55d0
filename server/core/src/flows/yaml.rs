//! A flow's YAML as it is written, before its meaning is checked.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_saphyr::{Location, MessageFormatter, Spanned, UserMessageFormatter};
use tarn_proto::FlowProblem;

const LARGEST_YAML: usize = 1 << 20;
const LONGEST_PROBLEM: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub name: Option<String>,
    pub description: Option<String>,
    pub nodes: Vec<Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub id: String,
    pub inputs: Option<Short<Vec<String>>>,
    pub read: Option<Short<ReadEntry>>,
    pub file: Option<Short<FileEntry>>,
    pub sql: Option<String>,
    pub python: Option<Short<PythonEntry>>,
    pub write: Option<Short<WriteEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadEntry {
    pub table: String,
    pub version: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileEntry {
    pub path: String,
    pub fileset: Option<String>,
    pub format: Option<String>,
    pub delimiter: Option<String>,
    pub skip_lines: Option<u32>,
    pub no_header: Option<Flag>,
    pub encoding: Option<String>,
    pub decimal_comma: Option<Flag>,
    pub column_types: Option<BTreeMap<String, String>>,
    pub date_format: Option<String>,
    pub pad_short_rows: Option<Flag>,
    pub skip_last_rows: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PythonEntry {
    pub code: String,
    pub packages: Option<Short<Vec<String>>>,
    pub timeout_seconds: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteEntry {
    pub table: String,
    pub mode: Option<String>,
    pub keys: Option<Short<Vec<String>>>,
    #[serde(rename = "virtual")]
    pub is_virtual: Option<Flag>,
    pub comment: Option<String>,
}

/// Takes `yes` and `on` too. The parser is not asked to, or a table named `y` would be a boolean.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Flag(bool);

impl TryFrom<String> for Flag {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(Self(true)),
            "false" | "no" | "off" => Ok(Self(false)),
            _ => Err("expected true or false"),
        }
    }
}

pub(super) fn is_on(flag: Option<Flag>) -> bool {
    flag.is_some_and(|flag| flag.0)
}

/// A map or list that can also be written as one text.
pub(super) struct Short<T>(pub T);

pub(super) fn listed(list: Option<Short<Vec<String>>>) -> Vec<String> {
    list.map(|list| list.0).unwrap_or_default()
}

pub(super) trait FromText {
    const EXPECTED: &'static str;

    fn from_text(text: String) -> Self;
}

impl FromText for Vec<String> {
    const EXPECTED: &'static str = "a list such as [a, b]";

    fn from_text(text: String) -> Self {
        vec![text]
    }
}

impl FromText for ReadEntry {
    const EXPECTED: &'static str = "a table's name, in quotes if it is a number, or a map with `table`";

    fn from_text(table: String) -> Self {
        Self { table, version: None }
    }
}

impl FromText for FileEntry {
    const EXPECTED: &'static str = "a path, or a map with `path`";

    fn from_text(path: String) -> Self {
        Self { path, ..Self::default() }
    }
}

impl FromText for PythonEntry {
    const EXPECTED: &'static str = "code, or a map with `code`";

    fn from_text(code: String) -> Self {
        Self { code, ..Self::default() }
    }
}

impl FromText for WriteEntry {
    const EXPECTED: &'static str = ReadEntry::EXPECTED;

    fn from_text(table: String) -> Self {
        Self { table, ..Self::default() }
    }
}

struct ShortVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + FromText> Visitor<'de> for ShortVisitor<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(T::EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        Ok(T::from_text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries))
    }
}

impl<'de, T: Deserialize<'de> + FromText> Deserialize<'de> for Short<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShortVisitor::<T>(PhantomData)).map(Self)
    }
}

pub(super) fn line_of(location: Location) -> u32 {
    u32::try_from(location.line()).unwrap_or(u32::MAX).max(1)
}

pub(super) fn problem(line: u32, description: impl Into<String>) -> FlowProblem {
    let mut description = description.into();
    description.truncate(description.floor_char_boundary(LONGEST_PROBLEM));
    FlowProblem { line, description }
}

/// Text that is pasted from a page has spaces that YAML takes for letters, and nobody can see them.
fn odd_space(text: &str, line: u32) -> Option<FlowProblem> {
    let so_far: Vec<(u32, &str)> = (1..=line).zip(text.lines()).collect();
    so_far.into_iter().rev().take(2).find_map(|(line, text)| {
        let space = text.chars().find(|letter| letter.is_whitespace() && !letter.is_ascii())?;
        let code = u32::from(space);
        let cause = format!("this line has an unusual space (U+{code:04X}); replace it with a plain one");
        Some(problem(line, cause))
    })
}

/// Reads the one document of a file. Empty ones, as after a trailing `---`, do not count.
pub(super) fn read(yaml: &str) -> Result<Document, Vec<FlowProblem>> {
    if yaml.len() > LARGEST_YAML {
        return Err(vec![problem(1, format!("it is larger than the limit of {} MiB", LARGEST_YAML >> 20))]);
    }
    let text = yaml.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let options = serde_saphyr::options! {
        with_snippet: false,
        emit_comments: false,
        strict_booleans: true,
        // What aliases copy counts too.
        budget: serde_saphyr::budget! { max_total_scalar_bytes: 2 * LARGEST_YAML },
    };
    let documents = serde_saphyr::from_str_multiple_with_options::<Spanned<Document>, Vec<_>>(&text, options)
        .map_err(|error| {
            let line = error.location().map_or(1, line_of);
            let found = problem(line, UserMessageFormatter.format_message(&error));
            if found.description != "expected mapping start" {
                return odd_space(&text, line).into_iter().chain([found]).collect::<Vec<_>>();
            }
            // Keys with an odd space after them run together into one text, which starts on this line.
            let space = (line..line.saturating_add(4)).find_map(|line| odd_space(&text, line));
            let cause =
                "expected `key: value` here; a flow is YAML with a list of `nodes`, each with an `id`";
            space.into_iter().chain([problem(line, cause)]).collect()
        })?;
    let mut documents = documents.into_iter();
    match (documents.next(), documents.next()) {
        (Some(document), None) => Ok(document.value),
        (None, _) => Err(vec![problem(1, "it is empty; a flow has a list of `nodes`")]),
        (_, Some(second)) => {
            let cause = "a second YAML document starts here; keep one per file";
            Err(vec![problem(line_of(second.referenced), cause)])
        }
    }
}
