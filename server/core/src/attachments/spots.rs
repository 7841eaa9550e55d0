//! From the ids in attachments to the objects and columns that a caller sees.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{Asset, IndexState, Metalake, ObjectReference, TaggedObject};
use tarn_store::{
    Id, MAX_KEYS, Object,
    attachments::{NO_COLUMN, Spot},
};

use super::Mark;
use crate::{
    Caller, Result,
    access::Places,
    db::Db,
    ids::distinct,
    index::SCHEMA,
    paging::{Cursor, Pager},
    record::Record,
};

/// Definitions can be large.
const DEFINITIONS_A_READ: usize = 100;

impl Db<'_> {
    /// The present names of these assets' columns.
    pub fn column_names(&mut self, asset_ids: impl IntoIterator<Item = Id>) -> Result<HashMap<Spot, String>> {
        let mut names = HashMap::new();
        for ids in distinct(asset_ids).chunks(DEFINITIONS_A_READ) {
            for (id, body) in self.bodies(ids)? {
                let columns = Asset::decode(body.as_slice())?.columns;
                names.extend(columns.into_iter().map(|column| ((id, i64::from(column.id)), column.name)));
            }
        }
        Ok(names)
    }

    pub(super) fn column_ids(&mut self, object: &Object) -> Result<HashMap<String, i64>> {
        let names = self.column_names((object.kind != SCHEMA).then_some(object.id))?;
        Ok(names.into_iter().map(|((_, id), name)| (name, id)).collect())
    }

    /// The references of the objects that the caller sees.
    pub fn shown_references(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        ids: impl IntoIterator<Item = Id>,
    ) -> Result<HashMap<Id, ObjectReference>> {
        let (rights, mut places) = (self.rights(caller, metalake.id)?, Places::default());
        let mut shown = Vec::new();
        for ids in distinct(ids).chunks(MAX_KEYS) {
            for object in self.objects(ids)? {
                if rights.is_administrator || rights.sees(&places.of(self, &object)?) {
                    shown.push(object);
                }
            }
        }
        let references = self.references(&metalake.name, &shown)?;
        Ok(shown.iter().map(|object| object.id).zip(references).collect())
    }

    /// The full names of what is above an object. They are parts of its own, so they hide nothing.
    pub fn names_above(&mut self, metalake: &str, above: &[Id]) -> Result<HashMap<Id, String>> {
        let objects = self.objects(above)?;
        let names = self.references(metalake, &objects)?.into_iter().map(|reference| reference.full_name);
        Ok(objects.iter().map(|object| object.id).zip(names).collect())
    }

    /// In the same order, without hidden objects and dropped columns.
    pub fn shown_spots(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        spots: &[Spot],
        show_removed: bool,
    ) -> Result<Vec<(Spot, TaggedObject)>> {
        let mut references = self.shown_references(caller, metalake, spots.iter().map(|spot| spot.0))?;
        references.retain(|_, reference| show_removed || reference.state() != IndexState::Removed);
        let on_columns = spots.iter().filter(|spot| spot.1 != NO_COLUMN && references.contains_key(&spot.0));
        let mut columns = self.column_names(on_columns.map(|spot| spot.0))?;
        let present = |spot: &Spot| {
            let object = Some(references.get(&spot.0)?.clone());
            let column = if spot.1 == NO_COLUMN { String::new() } else { columns.remove(spot)? };
            Some((*spot, TaggedObject { object, column }))
        };
        Ok(spots.iter().filter_map(present).collect())
    }

    /// A full page of what a mark is directly on, and the next one's token.
    pub fn page_of_marked<T: Mark>(
        &mut self,
        caller: &Caller,
        name: &str,
        (page_size, page_token): (i32, &str),
        show_removed: bool,
    ) -> Result<(Vec<TaggedObject>, String)> {
        let (metalake, mark) = self.member::<T>(caller, T::COLLECTION, name)?;
        let pager = Pager::new(("marked", mark.id, show_removed), page_size, page_token)?;
        let start: Spot = (pager.after.number, pager.after.text.parse().unwrap_or(NO_COLUMN));
        let (mut shown, mut after) = (Vec::new(), Some(start));
        while let Some(spot) = after.filter(|_| shown.len() <= pager.size) {
            let spots = self.spots_of(mark.id, spot, pager.limit())?;
            after = spots.last().copied().filter(|_| spots.len() > pager.size);
            shown.extend(self.shown_spots(caller, &metalake, &spots, show_removed)?);
        }
        let next = pager.cut(&mut shown, |last: &(Spot, TaggedObject)| {
            let (object_id, column_id) = last.0;
            Cursor { number: object_id, ..Cursor::text(column_id.to_string()) }
        });
        Ok((shown.into_iter().map(|(_, marked)| marked).collect(), next))
    }
}
