//! The part of an asset's definition that column lineage needs.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{Asset, Detail, ViewDefinition};
use tarn_store::{Id, MAX_KEYS, Object};

use super::statement::ColumnRef;
use crate::{
    Error, Result,
    db::Db,
    index::{BUCKET, kind_word},
};

#[derive(Default)]
pub(super) struct Shape {
    /// In order. Empty if the columns are not known.
    pub names: Vec<String>,
    pub view: Option<ViewDefinition>,
    /// The size of the definition that it came from.
    pub bytes: usize,
    ids: Vec<u32>,
    places_by_folded_name: HashMap<String, Vec<usize>>,
    places_by_id: HashMap<u32, usize>,
}

impl Shape {
    fn decode(body: &[u8]) -> Result<Self> {
        let asset = Asset::decode(body)?;
        let mut shape = Self { bytes: body.len(), ..Self::default() };
        if let Some(Detail::Table(table)) = asset.detail {
            shape.view = table.view;
        }
        for column in asset.columns {
            shape.add(column.name, column.id);
        }
        Ok(shape)
    }

    pub fn add(&mut self, name: String, id: u32) {
        let place = self.names.len();
        self.places_by_folded_name.entry(name.to_lowercase()).or_default().push(place);
        if id != 0 {
            self.places_by_id.insert(id, place);
        }
        self.names.push(name);
        self.ids.push(id);
    }

    /// Acts as if a column that has been dropped, or renamed away, were still there.
    pub fn assume(&mut self, name: &str) {
        if !self.names.is_empty() && self.place(name).is_none() {
            self.add(name.into(), 0);
        }
    }

    /// Of the column that is spelled exactly so, or else of the only one that differs in case alone.
    pub fn place(&self, name: &str) -> Option<usize> {
        match self.places_by_folded_name.get(&name.to_lowercase())?.as_slice() {
            [only] => Some(*only),
            several => several.iter().copied().find(|&place| self.names[place] == name),
        }
    }

    /// The column that a name means. Any name will do if the columns are not known.
    pub fn find(&self, name: &str) -> Option<ColumnRef> {
        match self.place(name) {
            Some(place) => Some(ColumnRef { name: self.names[place].clone(), id: self.ids[place] }),
            None => self.names.is_empty().then(|| ColumnRef::named(name)),
        }
    }

    /// As [`Self::find`], for a column of `object` that a request's field names.
    pub fn require(&self, object: &Object, field: &str, name: &str) -> Result<ColumnRef> {
        self.find(name).filter(|_| !name.is_empty() && object.kind != BUCKET).ok_or_else(|| {
            Error::invalid(
                field,
                format!("{} {} has no column {name:?}", kind_word(object.kind), object.name),
            )
        })
    }

    /// What the column is called now. One that is assumed keeps its old name.
    pub fn current_name(&self, column: &ColumnRef) -> String {
        let named = self.place(&column.name);
        let assumed = named.filter(|&place| self.ids[place] == 0);
        let place = assumed.or(self.places_by_id.get(&column.id).copied()).or(named);
        place.map_or(&column.name, |place| &self.names[place]).clone()
    }
}

/// One for each id. An object without a definition has no known columns.
pub(super) fn load_shapes(db: &mut Db<'_>, ids: &[Id]) -> Result<HashMap<Id, Shape>> {
    let mut shapes = HashMap::new();
    for ids in ids.chunks(MAX_KEYS) {
        let bodies = db.bodies(ids)?;
        for id in ids {
            shapes.insert(*id, Shape::decode(bodies.get(id).map(Vec::as_slice).unwrap_or_default())?);
        }
    }
    Ok(shapes)
}

#[cfg(test)]
impl Shape {
    pub fn of(names: &[&str]) -> Self {
        let mut shape = Self::default();
        names.iter().zip(1..).for_each(|(name, id)| shape.add((*name).into(), id));
        shape
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_matters_only_between_namesakes() {
        let shape = Shape::of(&["Qty", "Ab", "ab"]);
        assert_eq!(
            ["qty", "Ab", "ab", "AB"].map(|name| shape.place(name)),
            [Some(0), Some(1), Some(2), None]
        );
    }

    #[test]
    fn a_stated_column_follows_its_id_unless_its_old_name_is_asked_about() {
        let stated = Shape::of(&["id", "mail"]).find("mail").unwrap();
        let mut renamed = Shape::of(&["id", "email"]);
        assert_eq!(renamed.current_name(&stated), "email");
        renamed.assume("mail");
        assert_eq!(renamed.current_name(&stated), "mail");
    }
}
