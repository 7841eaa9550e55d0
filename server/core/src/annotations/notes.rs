//! Annotations as they are stored, and as the index and search read them.

use std::collections::{BTreeMap, HashMap, HashSet};

use prost::Message;
use tarn_proto::{Asset, Audit, Column, ExternalLink};
use tarn_store::{Id, MAX_KEYS};

use super::Dropped;
use crate::{Result, db::Db};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Notes {
    #[prost(string, tag = "1")]
    pub description: String,
    /// By `Column.id`, so that a description follows its column through renames.
    #[prost(btree_map = "uint32, string", tag = "2")]
    pub columns: BTreeMap<u32, String>,
    #[prost(message, repeated, tag = "3")]
    pub links: Vec<ExternalLink>,
    #[prost(message, optional, tag = "4")]
    pub audit: Option<Audit>,
}

impl Notes {
    /// The descriptions of these columns, under the names that they have now.
    pub fn by_column_name(&self, columns: &[Column]) -> BTreeMap<String, String> {
        columns
            .iter()
            .filter_map(|column| self.columns.get(&column.id).map(|text| (column.name.clone(), text.clone())))
            .collect()
    }

    /// The description of a column that has not even a tombstone can never show again.
    pub(super) fn forget_lost(&mut self, columns: &[Column], dropped: &Dropped) {
        let mut ids: HashSet<u32> = columns.iter().map(|column| column.id).collect();
        ids.extend(dropped.columns.iter().map(|column| column.id));
        self.columns.retain(|id, _| ids.contains(id));
    }
}

impl Db<'_> {
    /// Objects that nobody has annotated are left out.
    pub fn notes_of(&mut self, ids: &[Id]) -> Result<HashMap<Id, Notes>> {
        let mut notes = HashMap::new();
        for ids in ids.chunks(MAX_KEYS) {
            for row in self.annotation_rows(ids)? {
                notes.insert(row.object_id, Notes::decode(row.body.as_slice())?);
            }
        }
        Ok(notes)
    }

    /// What people wrote about each asset and its present columns, for search.
    pub fn descriptions(&mut self, ids: &[Id]) -> Result<HashMap<Id, Vec<String>>> {
        let mut descriptions = HashMap::new();
        for (id, notes) in self.notes_of(ids)? {
            let mut texts = Vec::new();
            if !notes.columns.is_empty() {
                let body = self.bodies(&[id])?.remove(&id).unwrap_or_default();
                texts.extend(notes.by_column_name(&Asset::decode(body.as_slice())?.columns).into_values());
            }
            texts.insert(0, notes.description);
            descriptions.insert(id, texts);
        }
        Ok(descriptions)
    }
}
