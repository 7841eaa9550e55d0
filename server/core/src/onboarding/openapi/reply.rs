//! What an operation answers with, and where in that its records are.

use serde_json::Value;

use super::{
    document::{Document, entries, items, text},
    shape::{Field, Kind, fields_of},
    words::{folded, is_among, snake_case},
};

const JSON: &str = "application/json";
const MOST_ALTERNATIVES: usize = 100;
/// What lists of records are called in any API.
const LISTS: &str = "data items results result records value values content entries elements rows list \
                     objects resources hits docs documents edges nodes features member hydramember";
/// What holds facts about a reply, and never its records.
const ASIDES: &str = "meta metadata responsemetadata links paging pagination pageinfo pageable cursors sort \
                      errors error warnings included includes facets aggregations unreachable";
/// What else a reply may have, and still be no record itself.
const TRIMMINGS: &str = "ok success status code message msg object kind type etag url href self count size \
                         limit offset start page pages perpage pagesize next previous prev first last \
                         cursor hasmore requestid apiversion took odatacontext odatacount";

pub(super) struct Reply<'a> {
    pub media_type: &'a str,
    pub fields: Vec<Field<'a>>,
    pub headers: Vec<&'a str>,
}

fn is_json(media_type: &str) -> bool {
    if media_type.len() > 200 || !media_type.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return false;
    }
    let essence = media_type.split(';').next().unwrap_or_default().trim();
    essence.ends_with("/json") || essence.ends_with("+json") || essence == "*/*"
}

/// Plain JSON if that is on offer.
fn best_media_type<'a>(offered: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    offered.take(MOST_ALTERNATIVES).filter(|it| is_json(it)).min_by_key(|it| !it.starts_with(JSON))
}

fn is_aside(field: &Field<'_>) -> bool {
    field.path.iter().any(|key| is_among(key, ASIDES))
}

fn is_trimming(field: &Field<'_>) -> bool {
    let name = folded(field.name());
    field.kind == Kind::Object
        || is_aside(field)
        || is_among(&name, TRIMMINGS)
        || name.starts_with("total")
        || name.starts_with("next")
}

impl<'a> Reply<'a> {
    /// `None` unless a success is JSON.
    pub fn of(document: &'a Document, operation: &'a Value) -> Option<Self> {
        let responses = &operation["responses"];
        // Beside any other response, the default one is the error.
        let only = responses.get("default").filter(|_| entries(responses).nth(1).is_none());
        let success =
            ["200", "206", "2XX", "2xx"].into_iter().find_map(|code| responses.get(code)).or(only)?;
        let response = document.resolve(success);
        let (media_type, schema, example) = if let Some(content) = response.get("content") {
            let media_type = best_media_type(entries(content).map(|(key, _)| key))?;
            let body = &content[media_type];
            let named = entries(&body["examples"]).next().map(|(_, it)| &document.resolve(it)["value"]);
            (media_type, &body["schema"], named.unwrap_or(&body["example"]))
        } else {
            let media_type = match items(operation.get("produces").unwrap_or(&document.root["produces"])) {
                [] => JSON,
                offered => best_media_type(offered.iter().map(text))?,
            };
            (media_type, &response["schema"], &response["examples"][media_type])
        };
        Some(Self {
            media_type: if media_type.contains('*') { JSON } else { media_type },
            fields: fields_of(document, schema, example),
            headers: entries(&response["headers"]).take(MOST_ALTERNATIVES).map(|(name, _)| name).collect(),
        })
    }

    /// `None` if the reply is one thing, even one that holds lists, as a table holds its columns.
    pub fn records(&self, path: &str, operation_id: &str, is_paged: bool) -> Option<&Field<'a>> {
        if let Some(whole) = self.fields.first().filter(|it| it.kind.is_list()) {
            return Some(whole);
        }
        let last_part = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let last_part = last_part.trim_end_matches(".json");
        let (is_by_id, noun) = (last_part.ends_with('}'), folded(last_part));
        let is_named = |field: &Field<'_>| {
            is_among(field.name(), LISTS)
                || (!is_by_id && !noun.is_empty() && folded(field.name()).ends_with(&noun))
        };
        let lists = self.fields.iter().filter(|it| it.kind.is_list() && !is_aside(it));
        let best = lists.min_by_key(|it| (it.kind != Kind::Records, !is_named(it), it.path.len()))?;

        let is_alone = self.fields.iter().all(|it| it.path == best.path || is_trimming(it));
        let says_so = snake_case(operation_id, 100).split('_').any(|word| matches!(word, "list" | "search"));
        let is_collection = !is_by_id && (is_named(best) || (says_so && best.kind == Kind::Records));
        // An album may hold the first page of its tracks, which is no page of albums.
        let is_page = is_paged && (!is_by_id || best.path.len() == 1);
        (is_page || is_alone || is_collection).then_some(best)
    }
}
