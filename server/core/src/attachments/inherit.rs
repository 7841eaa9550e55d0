//! Which marks reach an object. Inheritance is worked out when it is read, so nothing is copied.

use std::collections::{BTreeMap, HashMap};

use tarn_store::{
    Id, MAX_KEYS, Object,
    attachments::{Attachment, BY_PERSON, NO_COLUMN},
};

use crate::{Result, access::spelling, db::Db, ids::distinct, index::SCHEMA};

/// How one mark comes to an object or a column.
#[derive(Clone, Copy)]
pub(crate) struct Applied {
    pub mark_id: Id,
    /// The object above that it is inherited from.
    pub from: Option<Id>,
    pub by_person: bool,
    pub by_ingestion: bool,
}

/// By column id and the mark's name. Columns have only what is directly on them.
pub(crate) type AppliedMarks<'a> = BTreeMap<(i64, &'a str), Applied>;

/// The attachments of some objects, and of all above them.
#[derive(Default)]
pub(crate) struct Attached(HashMap<Id, Vec<(Attachment, String)>>);

impl Attached {
    /// `above` has the nearest first.
    pub fn applied(&self, id: Id, above: &[Id]) -> AppliedMarks<'_> {
        let on = |id: Id| self.0.get(&id).into_iter().flatten();
        let mut applied = AppliedMarks::new();
        for (row, name) in on(id) {
            let direct = Applied { mark_id: row.mark_id, from: None, by_person: false, by_ingestion: false };
            let direct = applied.entry((row.column_id, name.as_str())).or_insert(direct);
            direct.by_person |= row.ingestion_id == BY_PERSON;
            direct.by_ingestion |= row.ingestion_id != BY_PERSON;
        }
        // An ingestion tags each asset that it covers. Its tags on a catalog must not reach the others.
        for (row, name) in
            above.iter().flat_map(|id| on(*id)).filter(|(row, _)| row.ingestion_id == BY_PERSON)
        {
            let from = Some(row.object_id);
            let inherited = Applied { mark_id: row.mark_id, from, by_person: true, by_ingestion: false };
            applied.entry((NO_COLUMN, name.as_str())).or_insert(inherited);
        }
        applied
    }
}

/// The names of the schemas that one is nested in.
fn outer_names(schema: &str) -> Vec<&str> {
    schema.match_indices('.').map(|(end, _)| &schema[..end]).collect()
}

impl Db<'_> {
    /// The rows of these schemas, the innermost first.
    fn schemas_spelled(&mut self, catalog_id: Id, spellings: &[&str]) -> Result<Vec<Id>> {
        let folded: Vec<String> = spellings.iter().map(|name| name.to_lowercase()).collect();
        let mut rows = self.children_named(catalog_id, &folded)?;
        rows.retain(|row| spellings.contains(&spelling(row.key()).as_str()));
        rows.sort_by_key(|row| row.name_key.len());
        Ok(rows.iter().rev().map(|row| row.id).collect())
    }

    /// The schemas that one is nested in, and then its catalog.
    pub(super) fn above_schema(&mut self, catalog_id: Id, schema: &str) -> Result<Vec<Id>> {
        let mut above = self.schemas_spelled(catalog_id, &outer_names(schema))?;
        above.push(catalog_id);
        Ok(above)
    }

    /// What is above an asset whose schema may have no row.
    pub(super) fn above_asset(&mut self, catalog_id: Id, schema: &str) -> Result<Vec<Id>> {
        let mut above = self.schemas_spelled(catalog_id, &[schema])?;
        above.extend(self.above_schema(catalog_id, schema)?);
        Ok(above)
    }

    /// What is above each object, the nearest first, in the order of the objects.
    pub fn above_each(&mut self, objects: &[Object]) -> Result<Vec<Vec<Id>>> {
        let in_schemas = objects.iter().filter(|it| ![it.metalake_id, it.catalog_id].contains(&it.parent_id));
        let mut by_parent: HashMap<Id, Vec<Id>> = HashMap::new();
        for ids in distinct(in_schemas.map(|it| it.parent_id)).chunks(MAX_KEYS) {
            for schema in self.objects(ids)? {
                let outer = self.above_schema(schema.catalog_id, &spelling(schema.key()))?;
                by_parent.insert(schema.id, [vec![schema.id], outer].concat());
            }
        }
        let above = |object: &Object| match object.kind {
            SCHEMA => self.above_schema(object.catalog_id, &spelling(object.key())),
            _ => Ok(by_parent.get(&object.parent_id).cloned().unwrap_or_default()),
        };
        objects.iter().map(above).collect()
    }

    /// `kind` is that of the marks.
    pub fn attached(&mut self, kind: &str, ids: impl IntoIterator<Item = Id>) -> Result<Attached> {
        let mut attached = Attached::default();
        for ids in distinct(ids).chunks(MAX_KEYS) {
            for (row, name) in self.attachments_on(ids, kind)? {
                attached.0.entry(row.object_id).or_default().push((row, name));
            }
        }
        Ok(attached)
    }
}
