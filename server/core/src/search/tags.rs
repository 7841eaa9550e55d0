//! Finding assets by their tags. Terms hold a tag's id, and only for what it is directly on. Its name
//! and what inherits it are looked up with each search, so neither is ever indexed again.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::Tag;
use tarn_store::{Id, MAX_KEYS, Object, search::Condition};

use super::{
    present::{Catalogs, has_nested_schemas},
    scopes::inside,
    terms::Link,
};
use crate::{
    Result,
    db::Db,
    index::{CATALOG, SCHEMA},
    record::Body,
};

/// The tags of one metalake.
pub(super) struct Tags<'a> {
    names: Vec<(Id, String)>,
    catalogs: &'a Catalogs,
}

impl<'a> Tags<'a> {
    pub fn read(db: &mut Db<'_>, metalake_id: Id, catalogs: &'a Catalogs) -> Result<Self> {
        let rows = db.resources(metalake_id, Tag::KIND, "", i64::MAX)?;
        Ok(Self { names: rows.into_iter().map(|row| (row.id, row.name)).collect(), catalogs })
    }

    /// Matches the assets that have any tag whose name is meant: on themselves, on a column, or from above.
    pub fn condition(&self, db: &mut Db<'_>, is_meant: impl Fn(&str) -> bool) -> Result<Condition> {
        let ids: Vec<Id> = self.names.iter().filter(|(_, name)| is_meant(name)).map(|(id, _)| *id).collect();
        let mut ways: Vec<Condition> = ids.iter().map(|id| Condition::Term(Link::Tag.term(*id))).collect();
        let scope_ids = self.tagged_scopes(db, &ids)?;
        ways.push(inside(db, &scope_ids, |_| true)?);
        Ok(Condition::Any(ways))
    }

    /// The catalogs and schemas that pass these tags on. An ingestion's tags are not passed on.
    fn tagged_scopes(&self, db: &mut Db<'_>, tag_ids: &[Id]) -> Result<Vec<Id>> {
        let mut scope_ids = Vec::new();
        for tag_ids in tag_ids.chunks(MAX_KEYS) {
            scope_ids.extend(db.marked_by_people(tag_ids, [CATALOG, SCHEMA])?);
        }
        let mut outer_schemas: HashMap<Id, BTreeSet<String>> = HashMap::new();
        for ids in scope_ids.chunks(MAX_KEYS) {
            for schema in db.objects_of_kind(ids, SCHEMA)? {
                if self.catalogs.get(&schema.catalog_id).is_some_and(|it| has_nested_schemas(db, it)) {
                    outer_schemas.entry(schema.catalog_id).or_default().insert(schema.name);
                }
            }
        }
        for (catalog_id, outer) in outer_schemas {
            let is_nested = |schema: &Object| {
                schema.name.match_indices('.').any(|(end, _)| outer.contains(&schema.name[..end]))
            };
            scope_ids.extend(db.children(catalog_id)?.into_iter().filter(is_nested).map(|schema| schema.id));
        }
        Ok(scope_ids)
    }
}

/// The names of the tags that find each object, sorted.
pub(super) fn tags_finding(db: &mut Db<'_>, objects: &[Object]) -> Result<HashMap<Id, Vec<String>>> {
    let mut found = HashMap::new();
    for (id, tags) in db.tags_of(objects)? {
        let names: BTreeSet<String> = tags
            .direct
            .into_iter()
            .chain(tags.inherited)
            .chain(tags.columns.into_values().flatten())
            .collect();
        found.insert(id, names.into_iter().collect());
    }
    Ok(found)
}
