//! Which of the names in a run one reader may see. A run knows its objects by name only.

use std::{collections::HashMap, sync::Arc};

use tarn_connector::Provider;
use tarn_proto::{AssetKind, Catalog, names};
use tarn_store::{Id, MAX_KEYS, NameKey};

use crate::{
    Caller, Result,
    access::{NO_ROW, Place, Places, Rights},
    db::Db,
    index::{BUCKET, SCHEMA, name_key},
    ingestions::place_of_item,
};

/// One reader's sight of one metalake. Make a new one for each transaction.
pub(crate) struct Veil {
    pub rights: Arc<Rights>,
    /// Left empty for the administrator, to whom everything is like an unregistered name: visible.
    catalogs: HashMap<String, (Id, &'static Provider)>,
    /// The objects on which the reader has a denial.
    denials: Vec<Place>,
}

/// The same reader, looking at one ingestion or at its runs.
#[derive(Clone, Copy)]
pub(crate) struct Viewer<'a> {
    veil: &'a Veil,
    /// What is not registered has no grants. Its name is the business of whoever owns the ingestion.
    pub is_owner: bool,
}

/// Whether a text has this name, or the full name of something in it, as a word.
fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        (before.is_empty() || before.ends_with(' '))
            && (after.is_empty() || after.starts_with(['.', ',', ':', ' ']))
    })
}

impl Veil {
    pub fn new(db: &mut Db<'_>, caller: &Caller, metalake_id: Id) -> Result<Self> {
        let rights = db.rights(caller, metalake_id)?;
        let (mut catalogs, mut denials, mut places) = (HashMap::new(), Vec::new(), Places::default());
        if !rights.is_administrator {
            for catalog in db.all::<Catalog>(metalake_id)? {
                catalogs.insert(catalog.name, (catalog.id, db.core.provider(&catalog.body.provider)?));
            }
        }
        let grants = rights.grants.values().flatten().map(|(_, grant)| grant);
        let denied: Vec<Id> = grants.filter(|grant| grant.is_denial).map(|grant| grant.scope_id).collect();
        for ids in denied.chunks(MAX_KEYS) {
            for object in db.objects(ids)? {
                denials.push(places.of(db, &object)?);
            }
        }
        Ok(Self { rights, catalogs, denials })
    }

    pub fn viewer_of(&self, item_id: Id) -> Viewer<'_> {
        Viewer { veil: self, is_owner: self.rights.owns(&place_of_item(item_id)) }
    }

    /// For an ingestion that is the reader's, and need not be saved.
    pub fn owner(&self) -> Viewer<'_> {
        Viewer { veil: self, is_owner: true }
    }

    /// Whatever assets of these kinds the schema may hold.
    fn sees_all_in_schema(&self, catalog_id: Id, key: &NameKey, kinds: &[AssetKind]) -> bool {
        let schema = Place::schema(catalog_id, key.clone());
        let is_inside = |place: &Place| match place {
            Place::Asset { catalog_id, schema: name, .. } => {
                schema == Place::Schema { catalog_id: *catalog_id, name: name.clone() }
            }
            _ => false,
        };
        kinds.iter().all(|kind| self.rights.sees(&Place::asset(catalog_id, key.clone(), *kind, NO_ROW)))
            && !self.denials.iter().any(is_inside)
    }

    fn sees_all_in_catalog(&self, id: Id) -> bool {
        let is_inside = |place: &Place| match place {
            Place::Schema { catalog_id, .. } | Place::Asset { catalog_id, .. } => *catalog_id == id,
            _ => false,
        };
        self.sees_all_in_schema(id, &NameKey::default(), &AssetKind::IN_SOURCE)
            && !self.denials.iter().any(is_inside)
    }

    fn sees_all_buckets(&self) -> bool {
        self.rights.sees(&Place::Root(AssetKind::Bucket, NO_ROW))
            && !self.denials.iter().any(|place| matches!(place, Place::Root(AssetKind::Bucket, _)))
    }
}

impl Viewer<'_> {
    pub fn rights(&self) -> &Rights {
        &self.veil.rights
    }

    fn sees_unregistered(self) -> bool {
        self.is_owner || self.veil.sees_all_in_catalog(NO_ROW)
    }

    pub fn sees_everything(self) -> bool {
        self.sees_unregistered()
            && self.veil.catalogs.values().all(|(id, _)| self.veil.sees_all_in_catalog(*id))
    }

    pub fn sees_catalog(self, name: &str) -> bool {
        match self.veil.catalogs.get(name) {
            Some((id, _)) => self.rights().sees(&Place::Catalog(*id)),
            None => self.sees_unregistered(),
        }
    }

    /// Whether the reader sees the catalog or schema with this full name, and whether they see all
    /// that it may hold of these kinds.
    pub fn sees_container(self, full_name: &str, kinds: &[AssetKind]) -> (bool, bool) {
        let parts = names::parse_full_name(full_name).unwrap_or_default();
        let Some(&(id, provider)) = parts.first().and_then(|name| self.veil.catalogs.get(name)) else {
            return (self.sees_unregistered(), self.sees_unregistered());
        };
        if parts.len() == 1 {
            return (self.rights().sees(&Place::Catalog(id)), self.veil.sees_all_in_catalog(id));
        }
        let key = name_key(provider, &names::full_name(&parts[1..]));
        (self.rights().sees(&Place::schema(id, key.clone())), self.veil.sees_all_in_schema(id, &key, kinds))
    }

    pub fn sees_asset(self, db: &mut Db<'_>, kind: AssetKind, full_name: &str) -> Result<bool> {
        if kind == AssetKind::Bucket {
            let row = db.child(self.rights().metalake_id, BUCKET, &NameKey::new(full_name, true))?;
            return Ok(self.rights().sees(&Place::Root(kind, row.map_or(NO_ROW, |row| row.id))));
        }
        let parts = names::parse_full_name(full_name).unwrap_or_default();
        let [catalog, path @ .., name] = parts.as_slice() else {
            return Ok(self.sees_container(full_name, &[]).0);
        };
        let Some(&(id, provider)) = self.veil.catalogs.get(catalog) else {
            return Ok(self.sees_unregistered());
        };
        let schema = name_key(provider, &names::full_name(path));
        if self.veil.sees_all_in_schema(id, &schema, &[kind]) {
            return Ok(true);
        }
        let row = match db.child(id, SCHEMA, &schema)? {
            Some(parent) => db.child(parent.id, kind.family().into(), &name_key(provider, name))?,
            None => None,
        };
        Ok(self.rights().sees(&Place::asset(id, schema, kind, row.map_or(NO_ROW, |row| row.id))))
    }

    /// For a name whose kind is not known, such as the one that a run refreshes.
    pub fn sees_name(self, db: &mut Db<'_>, full_name: &str) -> Result<bool> {
        let parts = names::parse_full_name(full_name).unwrap_or_default();
        if parts.len() < 3 || !self.veil.catalogs.contains_key(&parts[0]) {
            return Ok(self.sees_container(full_name, &[]).0);
        }
        let rows = db.rows_named(self.rights().metalake_id, full_name)?;
        let mut places = Places::default();
        for row in &rows {
            if self.rights().sees(&places.of(db, row)?) {
                return Ok(true);
            }
        }
        Ok(rows.is_empty() && self.sees_asset(db, AssetKind::Table, full_name)?)
    }

    /// A text can name anything in a catalog that it mentions, and one that mentions none can name
    /// what is not registered.
    pub fn may_read(self, text: &str) -> bool {
        let mut is_known = self.sees_unregistered();
        for (name, (id, _)) in &self.veil.catalogs {
            if mentions(text, name) || mentions(text, &names::full_name([name])) {
                if !self.veil.sees_all_in_catalog(*id) {
                    return false;
                }
                is_known = true;
            }
        }
        is_known && (!mentions(text, "bucket") || self.veil.sees_all_buckets())
    }
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_name_is_mentioned_only_as_a_word() {
        assert!(
            mentions("shop.sales.orders: no columns", "shop") && mentions("schemas of shop: down", "shop")
        );
        assert!(
            !mentions("workshop.a.b", "shop")
                && !mentions("shops.a", "shop")
                && !mentions("//shop:80", "shop")
        );
    }
}
