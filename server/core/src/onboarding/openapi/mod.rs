//! Datasets and their scripts from an OpenAPI document, with no model.

mod document;
mod paging;
mod parameters;
mod reply;
mod script;
mod security;
mod servers;
mod shape;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;

use prost::Message;
use serde_json::Value;
use tarn_proto::{Dataset, OpenApiOperation};
use url::Url;

pub(crate) use self::script::script;
use self::{
    document::{Document, entries, invalid, text},
    reply::Reply,
    security::Security,
    servers::Servers,
    words::{line, snake_case, unique},
};
use crate::Result;

const MOST_DATASETS: usize = 1000;
const LARGEST_TOGETHER: usize = 2 << 20;
const STEPS_OF_A_GET: usize = 200;
const LONGEST_PATH: usize = 2 << 10;
const LONGEST_ID: usize = 56;
const LONGEST_TITLE: usize = 100;
const LONGEST_DESCRIPTION: usize = 300;
const PAGING_UNKNOWN: &str = "The document does not show how it pages, so it may give only its first page.";

/// What a document offers.
#[derive(Debug)]
pub(crate) struct Described {
    pub title: String,
    pub base_url: String,
    /// By category.
    pub datasets: Vec<Dataset>,
}

/// One GET of a document.
struct Get<'a> {
    path: &'a str,
    path_item: &'a Value,
    operation: &'a Value,
}

/// The first that is not blank.
fn first_line(texts: &[&str], longest: usize) -> String {
    texts.iter().map(|it| line(it, longest)).find(|it| !it.is_empty()).unwrap_or_default()
}

impl Get<'_> {
    fn says(&self, key: &str) -> &str {
        text(&self.operation[key])
    }

    fn id(&self) -> String {
        let names = [self.says("operationId"), self.path].map(|it| snake_case(it, LONGEST_ID));
        names.into_iter().find(|it| !it.is_empty()).unwrap_or_else(|| "root".to_owned())
    }

    /// With what a person should know before choosing it, since its first test already sends credentials.
    fn description(&self, operation: &OpenApiOperation, base: &Url, is_paging_unknown: bool) -> String {
        let token_url = operation.authorization.as_ref().map_or("", |it| it.token_url.as_str());
        let elsewhere = |url: &str, words: &str| {
            let origin = Url::parse(url).ok()?.origin();
            (origin != base.origin()).then(|| format!("{words} {}.", origin.ascii_serialization()))
        };
        let sentences = [
            (self.operation["deprecated"] == true).then(|| "Deprecated.".to_owned()),
            elsewhere(&operation.base_url, "It is fetched from"),
            elsewhere(token_url, "It signs in at"),
            is_paging_unknown.then(|| PAGING_UNKNOWN.to_owned()),
            Some(line(self.says("description"), LONGEST_DESCRIPTION)),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ").trim_end().to_owned()
    }

    /// `None` if it lists no records, and an error if it does but no script could ask for them.
    fn dataset(&self, document: &Document, servers: &Servers) -> Result<Option<Dataset>> {
        let Some(reply) = Reply::of(document, self.operation) else { return Ok(None) };
        document.spend(STEPS_OF_A_GET);
        document.check_effort()?;
        let mut parameters = parameters::parameters_of(document, self.path, self.path_item, self.operation)?;
        let paging = paging::paging_of(&parameters, &reply);
        let Some(records) = reply.records(self.path, self.says("operationId"), paging.is_some()) else {
            return Ok(None);
        };
        let is_paging_unknown = paging.is_none() && paging::seems_paged(&parameters, &reply);
        let page_size = paging.as_ref().and_then(|it| paging::take_over(it, &mut parameters));
        let mut security = Security::of(document, self.operation, servers)?;
        security.take_over(&mut parameters);
        let (inputs, parameters) = parameters::inputs_of(parameters, page_size)?;

        let auth = security.needs();
        let operation = OpenApiOperation {
            base_url: servers.of_operation(self.path_item, self.operation)?.into(),
            path: self.path.to_owned(),
            inputs,
            media_type: reply.media_type.to_owned(),
            records_path: records.keys(),
            paging,
            keys: security.keys,
            authorization: security.authorization,
        };
        let first_part =
            self.path.split('/').find(|it| !it.is_empty() && !it.contains('{')).unwrap_or_default();
        let url = format!("{}{}", operation.base_url.trim_end_matches('/'), line(self.path, LONGEST_PATH));
        Ok(Some(Dataset {
            id: self.id(),
            title: first_line(&[self.says("summary"), self.says("operationId"), self.path], LONGEST_TITLE),
            category: first_line(&[text(&self.operation["tags"][0]), first_part, "Other"], LONGEST_TITLE),
            description: self.description(&operation, &servers.base, is_paging_unknown),
            parameters,
            auth,
            instruction: format!("Fetch every record of GET {url}"),
            packages: Vec::new(),
            operation: Some(operation),
        }))
    }
}

fn gets(document: &Document) -> impl Iterator<Item = Get<'_>> {
    entries(&document.root["paths"]).filter_map(move |(path, path_item)| {
        // Some documents tell operations on one path apart by a fragment.
        let path = path.split('#').next().filter(|it| it.starts_with('/') && it.len() <= LONGEST_PATH)?;
        let path_item = document.resolve(path_item);
        Some(Get { path, path_item, operation: path_item.get("get")? })
    })
}

/// Every GET that lists records. An empty `base_url` means the document's own server.
pub(crate) fn read(document: &str, base_url: &str) -> Result<Described> {
    let document = Document::parse(document)?;
    let servers = Servers::new(&document.root, base_url)?;
    let (mut datasets, mut ids, mut size, mut obstacle) = (Vec::new(), HashSet::new(), 0, None);
    for get in gets(&document) {
        match get.dataset(&document, &servers) {
            Ok(Some(dataset)) => {
                size += dataset.encoded_len();
                datasets.push(Dataset { id: unique(&dataset.id, &mut ids), ..dataset });
            }
            Ok(None) => {}
            Err(cause) => obstacle = Some(format!("; GET {} is left out, as {cause}", line(get.path, 200))),
        }
        document.check_effort()?;
        if datasets.len() > MOST_DATASETS || size > LARGEST_TOGETHER {
            return Err(invalid(format!(
                "the document has more datasets than fit: at most {MOST_DATASETS}, and {} MiB of them; \
                 keep only the paths that you need",
                LARGEST_TOGETHER >> 20
            )));
        }
    }
    document.check_effort()?;
    if datasets.is_empty() {
        let broken = document.take_broken_reference().map(|reference| {
            format!("; `$ref: {reference}` leads to nothing in it, and other files are never read")
        });
        let causes: String = obstacle.into_iter().chain(broken).collect();
        return Err(invalid(format!(
            "the document has no GET that answers with a JSON list of records{causes}"
        )));
    }
    datasets.sort_by_cached_key(|dataset| dataset.category.to_lowercase());
    let host = servers.base.host_str().unwrap_or_default();
    let title = first_line(&[text(&document.root["info"]["title"]), host], LONGEST_TITLE);
    Ok(Described { title, base_url: servers.base.into(), datasets })
}
