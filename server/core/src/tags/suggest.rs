//! Offering a column's tags to the columns that are made from it.

use std::collections::HashSet;

use async_stream::try_stream;
use prost::Message;
use tarn_proto::{Metalake, SuggestTagsRequest, SuggestTagsResponse, Tag, TagSuggestion, TaggedObject};
use tarn_store::{Id, Object, ObjectState, attachments::Spot};

use super::ObjectTags;
use crate::{Caller, Core, Replies, Result, db::Db, record::Record};

const BYTES_A_REPLY: usize = 1 << 20;

/// Goes through the tagged columns, one to a transaction.
struct Search {
    caller: Caller,
    parent: String,
    /// The last is being followed.
    tags: Vec<Record<Tag>>,
    /// The last column that it was followed from.
    after: Spot,
    /// The columns that it has reached.
    reached: HashSet<(Id, String)>,
}

fn has(tags: &ObjectTags, column: &str, tag: &str) -> bool {
    let on_column = tags.columns.get(column).into_iter().flatten();
    on_column.chain(&tags.direct).chain(&tags.inherited).any(|name| name == tag)
}

impl Search {
    fn step(&mut self, db: &mut Db<'_>) -> Result<SuggestTagsResponse> {
        let Some(tag) = self.tags.last() else { return Ok(SuggestTagsResponse::default()) };
        let metalake = db.parent(&self.caller, &self.parent)?;
        let is_shown = db.rights(&self.caller, metalake.id)?.sees(&tag.place());
        let Some(spot) = db.next_marked_column(tag.id, self.after)?.filter(|_| is_shown) else {
            self.tags.pop();
            self.reached.clear();
            self.after = Spot::default();
            return Ok(SuggestTagsResponse::default());
        };
        let name = tag.name.clone();
        self.after = spot;
        self.follow(db, &metalake, name, spot)
    }

    fn follow(
        &mut self,
        db: &mut Db<'_>,
        metalake: &Record<Metalake>,
        tag: String,
        spot: Spot,
    ) -> Result<SuggestTagsResponse> {
        let shown = db.shown_spots(&self.caller, metalake, &[spot], false)?.pop();
        let Some(((_, start), object)) = shown.zip(db.object(spot.0)?) else {
            return Ok(SuggestTagsResponse::default());
        };
        let rights = db.rights(&self.caller, metalake.id)?;
        let (mut derived, truncated) = db.derived_columns(&rights, &object, &start.column)?;
        derived.retain(|it| {
            it.object.state != ObjectState::Removed && self.reached.insert((it.object.id, it.column.clone()))
        });

        let objects: Vec<Object> = derived.iter().map(|it| it.object.clone()).collect();
        let tags = db.tags_of(&objects)?;
        // Lineage can name a column that no definition has, and that cannot take a tag.
        let columns = db.column_names(objects.iter().map(|object| object.id))?;
        let columns: HashSet<(Id, String)> = columns.into_iter().map(|((id, _), name)| (id, name)).collect();
        derived.retain(|it| {
            columns.contains(&(it.object.id, it.column.clone()))
                && !tags.get(&it.object.id).is_some_and(|tags| has(tags, &it.column, &tag))
        });

        let passed = derived.iter().flat_map(|it| &it.path).map(|(object, _)| object.id);
        let ids: Vec<Id> = passed.chain(objects.iter().map(|object| object.id)).collect();
        let references = db.shown_references(&self.caller, metalake, ids)?;
        let step = |(object, column): (Object, String)| {
            Some(TaggedObject { object: Some(references.get(&object.id)?.clone()), column })
        };
        let mut suggestions = Vec::with_capacity(derived.len());
        for it in derived {
            let path: Option<Vec<TaggedObject>> =
                it.path.into_iter().chain([(it.object, it.column)]).map(step).collect();
            suggestions.extend(path.map(|path| TagSuggestion {
                tag: tag.clone(),
                target: path.last().cloned(),
                path,
            }));
        }
        Ok(SuggestTagsResponse { suggestions, truncated })
    }
}

/// In parts that any client accepts.
fn parts(whole: SuggestTagsResponse) -> Vec<SuggestTagsResponse> {
    let (mut parts, mut suggestions, mut bytes) = (Vec::new(), Vec::new(), 0);
    for suggestion in whole.suggestions {
        if bytes > BYTES_A_REPLY {
            parts.push(SuggestTagsResponse {
                suggestions: std::mem::take(&mut suggestions),
                truncated: false,
            });
            bytes = 0;
        }
        bytes += suggestion.encoded_len();
        suggestions.push(suggestion);
    }
    if whole.truncated || !suggestions.is_empty() {
        parts.push(SuggestTagsResponse { suggestions, truncated: whole.truncated });
    }
    parts
}

impl Core {
    pub async fn suggest_tags(
        &self,
        caller: Caller,
        request: SuggestTagsRequest,
    ) -> Result<Replies<SuggestTagsResponse>> {
        let begin = self.read(move |db| {
            let SuggestTagsRequest { parent, tag } = request;
            let metalake_id = db.parent(&caller, &parent)?.id;
            let names = if tag.is_empty() { Vec::new() } else { vec![tag] };
            let mut tags = db.marks_or_all::<Tag>(&caller, metalake_id, &names)?;
            tags.reverse();
            Ok(Search { caller, parent, tags, after: Spot::default(), reached: HashSet::new() })
        });
        let (mut search, core) = (begin.await?, self.clone());
        Ok(Box::pin(try_stream! {
            while !search.tags.is_empty() {
                let (rest, reply) = core.next_suggestions(search).await?;
                search = rest;
                for part in parts(reply) {
                    yield part;
                }
            }
        }))
    }

    async fn next_suggestions(&self, mut search: Search) -> Result<(Search, SuggestTagsResponse)> {
        self.read(move |db| {
            let reply = search.step(db)?;
            Ok((search, reply))
        })
        .await
    }
}
