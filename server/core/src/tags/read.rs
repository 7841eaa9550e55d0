//! The names of objects' tags, for the index, the export and search.

use std::collections::{BTreeMap, HashMap};

use tarn_proto::Tag;
use tarn_store::{Id, Object, attachments::NO_COLUMN};

use crate::{Result, db::Db, record::Body};

/// Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ObjectTags {
    /// On the object itself, from a person or an ingestion.
    pub direct: Vec<String>,
    /// From its schemas and its catalog, without those that are direct.
    pub inherited: Vec<String>,
    /// Directly on its columns, by the names that they have now.
    pub columns: BTreeMap<String, Vec<String>>,
}

impl Db<'_> {
    /// Takes any number of objects, from anywhere. Those without tags are left out.
    pub fn tags_of(&mut self, objects: &[Object]) -> Result<HashMap<Id, ObjectTags>> {
        let above = self.above_each(objects)?;
        let ids = objects.iter().map(|object| object.id).chain(above.iter().flatten().copied());
        let attached = self.attached(Tag::KIND, ids)?;

        let mut tags: HashMap<Id, ObjectTags> = HashMap::new();
        let mut on_columns = Vec::new();
        for (object, above) in objects.iter().zip(&above) {
            let mut own = ObjectTags::default();
            for ((column_id, name), applied) in attached.applied(object.id, above) {
                match (column_id, applied.from) {
                    (NO_COLUMN, None) => own.direct.push(name.into()),
                    (NO_COLUMN, Some(_)) => own.inherited.push(name.into()),
                    _ => on_columns.push(((object.id, column_id), name)),
                }
            }
            if own != ObjectTags::default() {
                tags.insert(object.id, own);
            }
        }
        on_columns.sort_unstable();
        on_columns.dedup();
        let columns = self.column_names(on_columns.iter().map(|(spot, _)| spot.0))?;
        for (spot, name) in on_columns {
            if let Some(column) = columns.get(&spot) {
                tags.entry(spot.0).or_default().columns.entry(column.clone()).or_default().push(name.into());
            }
        }
        Ok(tags)
    }
}
