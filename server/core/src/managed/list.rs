//! Listing and counting managed assets, in order of catalog, schema and name.

use tarn_proto::{
    AssetKind,
    names::{self, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object, Position};

use super::{Managed, find::schema_place, general::is_general_default};
use crate::{
    Caller, Error, Result,
    access::{Place, Rights},
    db::Db,
    index::{SCHEMA, kind_numbers},
    namespaces::{Registration, schema_words},
    paging::{Cursor, Pager},
};

/// Joins the parts of a cursor. No name holds one.
const SEPARATOR: char = '\n';

/// A managed catalog, and those of its schemas that are listed.
type Listed = (Registration, Vec<Object>);

fn cursor_of(managed: &Managed) -> Cursor {
    let schema = names::full_name(&managed.name.schema.path).to_lowercase();
    let (catalog, name) = (&managed.held.catalog.name, &managed.object.name_key);
    let text = format!("{catalog}{SEPARATOR}{schema}{SEPARATOR}{name}");
    Cursor { number: managed.object.family.into(), ..Cursor::text(text) }
}

/// Where a page starts in a schema. Nothing if earlier pages had all of it.
fn start_in(held: &Registration, schema: &Object, after: &Cursor) -> Option<Position> {
    let mut parts = after.text.splitn(3, SEPARATOR);
    let last = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let own = (held.catalog.name.as_str(), schema.name_key.as_str());
    if own != last {
        return (own > last).then(Position::default);
    }
    let key = NameKey { folded: parts.next().unwrap_or_default().into(), case: String::new() };
    Some(Position { key, family: after.number as i32 })
}

impl Db<'_> {
    pub(super) fn managed_schemas_of(&mut self, catalog_id: Id) -> Result<Vec<Object>> {
        Ok(self.active_children(catalog_id, &[SCHEMA], &Position::default(), i64::MAX)?)
    }

    /// The managed catalogs in use, with the schemas that the rights show.
    fn seen_managed_schemas(&mut self, rights: &Rights) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for held in self.registrations(rights.metalake_id)? {
            let id = held.catalog.id;
            if held.is_managed() && held.catalog.body.in_use && rights.sees(&Place::Catalog(id)) {
                let mut schemas = self.managed_schemas_of(id)?;
                schemas.retain(|schema| rights.sees(&Place::schema(id, schema.key())));
                listed.push((held, schemas));
            }
        }
        Ok(listed)
    }

    /// The first `most` after a position that the rights show.
    fn seen_managed_rows(
        &mut self,
        rights: &Rights,
        schema: &Object,
        kinds: &[AssetKind],
        start: Position,
        most: usize,
    ) -> Result<Vec<Object>> {
        let is_seen = |row: &Object| {
            let kind = AssetKind::try_from(row.kind).unwrap_or_default();
            rights.is_administrator || rights.sees(&Place::asset(row.catalog_id, schema.key(), kind, row.id))
        };
        let (mut seen, mut position, mut limit) = (Vec::new(), Some(start), most.min(MAX_KEYS));
        while let Some(after) = position.filter(|_| seen.len() < most) {
            let rows = self.active_children(schema.id, &kind_numbers(kinds), &after, limit as i64)?;
            position = rows.last().filter(|_| rows.len() == limit).map(Object::position);
            seen.extend(rows.into_iter().filter(is_seen));
            limit = MAX_KEYS;
        }
        seen.truncate(most);
        Ok(seen)
    }

    /// What the caller may see under a schema, or in all of a metalake's managed catalogs that are in use.
    /// `General.default` is empty before it is made.
    pub fn managed_page(
        &mut self,
        caller: &Caller,
        parent: &str,
        kinds: &[AssetKind],
        page_size: i32,
        page_token: &str,
    ) -> Result<(Vec<Managed>, String)> {
        let (metalake, rights, listed) = if parent.contains("/catalogs/") {
            let name = SchemaName::parse(parent)?;
            let (held, rights) = self.usable_managed_catalog(caller, &name.catalog)?;
            rights.require_sight(&schema_place(held.as_ref(), &name.path), &schema_words(&name))?;
            let mut listed = Vec::new();
            if let Some(held) = held
                && let Some(schema) = self.active_managed_schema(&held, &name.path)?
            {
                listed.push((held, vec![schema]));
            } else if !is_general_default(&name) {
                return Err(Error::not_found("schema", &name.full_name()));
            }
            (name.catalog.metalake, rights, listed)
        } else {
            let metalake = self.parent(caller, parent)?;
            let rights = self.rights(caller, metalake.id)?;
            let listed = self.seen_managed_schemas(&rights)?;
            (metalake.name, rights, listed)
        };
        let pager = Pager::new(("managed", parent, kinds), page_size, page_token)?;
        let mut page: Vec<Managed> = Vec::new();
        for (held, schemas) in &listed {
            for schema in schemas {
                let room = (pager.size + 1).saturating_sub(page.len());
                let Some(start) = start_in(held, schema, &pager.after).filter(|_| room > 0) else { continue };
                let rows = self.seen_managed_rows(&rights, schema, kinds, start, room)?;
                page.extend(self.open_managed_rows(&metalake, held, schema, rows)?);
            }
        }
        let next = pager.cut(&mut page, cursor_of);
        Ok((page, next))
    }

    /// As many as [`Self::managed_page`] lists for the metalake. Virtual tables are views.
    pub fn count_managed(&mut self, rights: &Rights, kind: AssetKind) -> Result<u64> {
        let mut count = 0;
        for (_, schemas) in self.seen_managed_schemas(rights)? {
            for schema in &schemas {
                count +=
                    self.seen_managed_rows(rights, schema, &[kind], Position::default(), usize::MAX)?.len();
            }
        }
        Ok(count as u64)
    }
}
