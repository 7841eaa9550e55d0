//! Turning matches into results and facets.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use prost::Message;
use tarn_proto::{Asset, Catalog, SearchFacet, SearchFacetValue, SearchMatch, SearchResult};
use tarn_store::{Id, Object, ObjectState, search::Hit};

use super::{query::Query, split::Split, tags::tags_finding, terms::Label};
use crate::{Result, db::Db, index::kind_word, record::Record};

const MOST_FACET_VALUES: usize = 50;
const MOST_MATCHED_COLUMNS: usize = 10;
const COMMENT_CHARS: usize = 500;

pub(super) type Catalogs = HashMap<Id, Record<Catalog>>;

pub(super) fn has_nested_schemas(db: &Db<'_>, catalog: &Record<Catalog>) -> bool {
    db.core.options.providers.iter().any(|it| it.nested_schemas && it.is_named(&catalog.body.provider))
}

/// An asset that left the index meanwhile is left out.
pub(super) fn results(
    db: &mut Db<'_>,
    metalake: &str,
    catalogs: &Catalogs,
    query: &Query,
    page: &[(SearchMatch, Id)],
) -> Result<Vec<SearchResult>> {
    if page.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<Id> = page.iter().map(|(_, id)| *id).collect();
    let active = db.objects(&ids)?.into_iter().filter(|object| object.state == ObjectState::Active);
    let mut by_id: HashMap<Id, Object> = active.map(|object| (object.id, object)).collect();
    let (ranks, objects): (Vec<SearchMatch>, Vec<Object>) =
        page.iter().filter_map(|(rank, id)| Some((*rank, by_id.remove(id)?))).unzip();
    let (references, bodies, mut tags) =
        (db.references(metalake, &objects)?, db.bodies(&ids)?, tags_finding(db, &objects)?);

    let (mut results, mut split) = (Vec::with_capacity(objects.len()), Split::default());
    for ((rank, object), reference) in ranks.into_iter().zip(&objects).zip(references) {
        let asset = Asset::decode(bodies.get(&object.id).map(Vec::as_slice).unwrap_or_default())?;
        let matched = asset.columns.into_iter().map(|column| column.name).filter(|name| {
            split.read(name);
            query.mentions(&split)
        });
        results.push(SearchResult {
            asset: Some(reference),
            r#match: rank.into(),
            provider: catalogs.get(&object.catalog_id).map(|it| it.body.provider.clone()).unwrap_or_default(),
            comment: asset.comment.chars().take(COMMENT_CHARS).collect(),
            tags: tags.remove(&object.id).unwrap_or_default(),
            matched_columns: matched.take(MOST_MATCHED_COLUMNS).collect(),
        });
    }
    Ok(results)
}

pub(super) fn facets(
    db: &mut Db<'_>,
    metalake_id: Id,
    catalogs: &Catalogs,
    hits: &[Hit],
) -> Result<Vec<SearchFacet>> {
    // Where an asset stands is all that decides its tags.
    let placed = |hit: &Hit| {
        let Hit { id, catalog_id, parent_id, kind, .. } = *hit;
        Object { id, metalake_id, catalog_id, parent_id, kind, ..Object::default() }
    };
    let tags = tags_finding(db, &hits.iter().map(placed).collect::<Vec<_>>())?;
    let homes: Vec<&Record<Catalog>> = hits.iter().filter_map(|hit| catalogs.get(&hit.catalog_id)).collect();
    Ok(vec![
        facet(Label::Kind, hits.iter().map(|hit| kind_word(hit.kind))),
        facet(Label::Provider, homes.iter().map(|catalog| catalog.body.provider.as_str())),
        facet(Label::Catalog, homes.iter().map(|catalog| catalog.name.as_str())),
        facet(Label::Tag, tags.values().flatten().map(String::as_str)),
    ])
}

fn facet<'a>(label: Label, values: impl Iterator<Item = &'a str>) -> SearchFacet {
    let mut counts: BTreeMap<&str, i32> = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    let mut values: Vec<SearchFacetValue> =
        counts.into_iter().map(|(value, count)| SearchFacetValue { value: value.into(), count }).collect();
    values.sort_by_key(|value| Reverse(value.count));
    values.truncate(MOST_FACET_VALUES);
    SearchFacet { field: label.word().into(), values }
}
