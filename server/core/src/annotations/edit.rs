//! Checking an update to annotations, and applying its field mask.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::{Annotations, IngestionSource, names};

use super::{Annotated, Notes};
use crate::{Error, Result, discovery::Marks};

const LONGEST_DESCRIPTION: usize = 64 << 10;
pub(super) const MOST_LINKS: usize = 100;
const LARGEST_ANNOTATIONS: usize = 1 << 20;
const MOST_PATHS: usize = 100_000;
const COLUMNS: &str = "column_descriptions";

pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes <= LARGEST_ANNOTATIONS {
        return Ok(());
    }
    let problem = format!("an object's annotations may hold at most {} MiB", LARGEST_ANNOTATIONS >> 20);
    Err(Error::invalid("annotations", problem))
}

fn check(given: &Annotations) -> Result<()> {
    let of_columns = given.column_descriptions.values().map(|text| (COLUMNS, text));
    let mut texts = of_columns.chain([("description", &given.description)]);
    if let Some((field, _)) = texts.find(|(_, text)| text.len() > LONGEST_DESCRIPTION) {
        let problem = format!("a description may be at most {} KiB long", LONGEST_DESCRIPTION >> 10);
        return Err(Error::invalid(field, problem));
    }
    if given.external_links.len() > MOST_LINKS {
        return Err(Error::invalid(
            "external_links",
            format!("an object may have at most {MOST_LINKS} links"),
        ));
    }
    // People's links obey the same rules as an ingestion's.
    let linking =
        IngestionSource { external_links: given.external_links.clone(), ..IngestionSource::default() };
    Marks::new(&linking).map(drop).map_err(Error::violating)
}

/// What a field mask names.
#[derive(Default)]
struct Fields {
    description: bool,
    links: bool,
    /// Whether columns that are not in `columns` lose their descriptions.
    all_columns: bool,
    columns: BTreeSet<String>,
}

impl Fields {
    fn named(paths: Vec<String>, given: &Annotations) -> Result<Self> {
        if paths.len() + given.column_descriptions.len() > MOST_PATHS {
            return Err(Error::invalid(
                "update_mask",
                format!("an update may name at most {MOST_PATHS} fields"),
            ));
        }
        if paths.is_empty() {
            let described = given.column_descriptions.iter().filter(|(_, text)| !text.is_empty());
            return Ok(Self {
                description: !given.description.is_empty(),
                links: !given.external_links.is_empty(),
                all_columns: false,
                columns: described.map(|(name, _)| name.clone()).collect(),
            });
        }
        let mut fields = Self::default();
        for path in &paths {
            match (path.as_str(), path.split_once('.')) {
                ("description", _) => fields.description = true,
                ("external_links", _) => fields.links = true,
                (COLUMNS, _) => fields.all_columns = true,
                ("*", _) => (fields.description, fields.links, fields.all_columns) = (true, true, true),
                (_, Some((COLUMNS, name))) => fields.columns.extend([unquoted(name)]),
                _ => {
                    let problem = format!(
                        "`{}` cannot be updated; use description, external_links, {COLUMNS} or {COLUMNS}.NAME",
                        start_of(path)
                    );
                    return Err(Error::invalid("update_mask", problem));
                }
            }
        }
        if fields.all_columns {
            fields.columns.extend(given.column_descriptions.keys().cloned());
        }
        Ok(fields)
    }
}

fn unquoted(name: &str) -> String {
    let quoted = name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    quoted.map_or_else(|| name.to_owned(), |inner| inner.replace("``", "`"))
}

/// Enough of a caller's text for an error to quote.
pub(super) fn start_of(text: &str) -> String {
    text.chars().take(200).collect()
}

fn unknown_column(annotated: &Annotated, name: &str) -> Error {
    let owner = &annotated.reference.full_name;
    let problem = if annotated.definition.columns_omitted {
        format!("the columns of {owner} were not read; discover it with include_columns first")
    } else {
        format!("{owner} has no column {}", names::full_name([start_of(name)]))
    };
    Error::invalid(format!("annotations.{COLUMNS}"), problem)
}

/// The notes as the update leaves them.
pub(super) fn apply(annotated: &Annotated, given: &Annotations, paths: Vec<String>) -> Result<Notes> {
    check(given).map_err(|error| error.within("annotations"))?;
    let (fields, mut notes) = (Fields::named(paths, given)?, annotated.notes.clone());
    if fields.description {
        notes.description.clone_from(&given.description);
    }
    if fields.links {
        notes.links.clone_from(&given.external_links);
    }
    if fields.all_columns {
        notes.columns.clear();
    }
    let ids: HashMap<&str, u32> =
        annotated.definition.columns.iter().map(|column| (column.name.as_str(), column.id)).collect();
    for name in &fields.columns {
        let id = *ids.get(name.as_str()).ok_or_else(|| unknown_column(annotated, name))?;
        match given.column_descriptions.get(name).filter(|text| !text.is_empty()) {
            Some(text) => notes.columns.insert(id, text.clone()),
            None => notes.columns.remove(&id),
        };
    }
    Ok(notes)
}
