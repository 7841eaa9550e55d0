//! Keeping the search index in step with the assets, in their own transaction.

use std::collections::{HashMap, hash_map::Entry};

use prost::Message;
use tarn_proto::{Asset, Catalog, Tag, names};
use tarn_store::{Id, MAX_KEYS, Object, ObjectState, attachments::NO_COLUMN, search::Document};

use super::terms::{Label, Link, Words};
use crate::{Result, db::Db, index::SCHEMA, record::Body};

/// Tags, each with the id of the column that it is on, or `NO_COLUMN`.
type Tagged = Vec<(Id, i64)>;

fn document(object: &Object, words: &Words, provider_term: &str, tags: Tagged) -> Document {
    // A provider is a catalog's, and buckets and jobs are in none.
    let provider_term = if object.catalog_id == 0 { "" } else { provider_term };
    let mut scopes = vec![object.parent_id];
    if object.parent_id != object.metalake_id {
        scopes.push(object.catalog_id);
    }
    let mut links = vec![Link::Own.term(object.id)];
    links.extend(scopes.iter().map(|id| Link::Scope.term(*id)));
    links.extend(tags.into_iter().map(|(id, _)| Link::Tag.term(id)));
    Document {
        id: object.id,
        metalake_id: object.metalake_id,
        kind: object.kind,
        scopes,
        terms: [words.terms.as_str(), provider_term, " ", links.join(" ").as_str()].concat(),
    }
}

/// What the children of one parent share.
#[derive(Default)]
struct Place {
    catalog: String,
    schema_path: Vec<String>,
    provider_term: String,
}

impl Db<'_> {
    /// For rows that were just inserted, and so have one claim and no annotations. Their tags must be stored.
    pub fn index_new_words(&mut self, rows: &[(&Object, &Words)], provider: &str) -> Result<()> {
        let provider_term = Label::Provider.term(provider);
        let assets = rows.iter().filter(|(object, _)| object.kind != SCHEMA);
        let ids: Vec<Id> = assets.clone().map(|(object, _)| object.id).collect();
        let (mut tags, mut documents) = (self.own_tags(&ids)?, Vec::with_capacity(ids.len()));
        for (object, words) in assets {
            documents.push(document(
                object,
                words,
                &provider_term,
                tags.remove(&object.id).unwrap_or_default(),
            ));
        }
        Ok(self.insert_documents(&documents)?)
    }

    /// Indexes these objects as the store now has them. Those that are not active are dropped.
    pub fn refresh_search(&mut self, ids: &[Id]) -> Result<()> {
        let mut places: HashMap<(Id, Id), Place> = HashMap::new();
        for ids in ids.chunks(MAX_KEYS) {
            self.delete_documents(ids)?;
            let mut objects = self.objects(ids)?;
            objects.retain(|object| object.state == ObjectState::Active && object.kind != SCHEMA);
            if objects.is_empty() {
                continue;
            }
            let ids: Vec<Id> = objects.iter().map(|object| object.id).collect();
            let (bodies, mut tags, mut descriptions) =
                (self.bodies(&ids)?, self.own_tags(&ids)?, self.descriptions(&ids)?);
            let mut documents = Vec::with_capacity(objects.len());
            for object in &objects {
                let place = match places.entry((object.catalog_id, object.parent_id)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => unknown.insert(self.searched_place(object)?),
                };
                let asset = Asset {
                    kind: object.kind,
                    short_name: object.name.clone(),
                    catalog: place.catalog.clone(),
                    schema_path: place.schema_path.clone(),
                    ..Asset::decode(bodies.get(&object.id).map(Vec::as_slice).unwrap_or_default())?
                };
                let words = Words::annotated(&asset, &descriptions.remove(&object.id).unwrap_or_default());
                let mut own = tags.remove(&object.id).unwrap_or_default();
                // A column that has been dropped keeps its tags, but must not be found by them.
                own.retain(|(_, on)| {
                    *on == NO_COLUMN || asset.columns.iter().any(|it| i64::from(it.id) == *on)
                });
                documents.push(document(object, &words, &place.provider_term, own));
            }
            self.insert_documents(&documents)?;
        }
        Ok(())
    }

    /// After a catalog's rename, since its assets are found by its name.
    pub fn refresh_search_of_catalog(&mut self, catalog_id: Id) -> Result<()> {
        let mut ids = vec![catalog_id];
        for schema in self.children(catalog_id)? {
            ids.extend(self.children(schema.id)?.iter().map(|asset| asset.id));
        }
        ids.sort_unstable();
        self.refresh_search(&ids)
    }

    fn searched_place(&mut self, object: &Object) -> Result<Place> {
        let Some(catalog) = self.record::<Catalog>(object.catalog_id)? else { return Ok(Place::default()) };
        let schema = self.object(object.parent_id)?.filter(|parent| parent.kind == SCHEMA);
        Ok(Place {
            provider_term: Label::Provider.term(&catalog.body.provider),
            catalog: catalog.name,
            schema_path: schema.and_then(|it| names::parse_full_name(&it.name).ok()).unwrap_or_default(),
        })
    }

    fn own_tags(&mut self, ids: &[Id]) -> Result<HashMap<Id, Tagged>> {
        let mut tags: HashMap<Id, Tagged> = HashMap::new();
        for ids in ids.chunks(MAX_KEYS) {
            for (row, _) in self.attachments_on(ids, Tag::KIND)? {
                tags.entry(row.object_id).or_default().push((row.mark_id, row.column_id));
            }
        }
        Ok(tags)
    }
}
