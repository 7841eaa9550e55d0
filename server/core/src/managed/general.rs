//! `General.default`, which is made on first use, and which short names mean.

use tarn_proto::{
    AssetKind, Catalog, CatalogType, Schema,
    names::{self, CatalogName, DEFAULT_SCHEMA, GENERAL, MANAGED_PROVIDER, SchemaName},
};
use tarn_store::{Id, Object};

use crate::{
    Caller, Error, Result,
    access::{Place, Rights},
    db::Db,
    history::Sight,
    index::Author,
    namespaces::Registration,
    record::Record,
};

/// Nobody owns what the server makes, so the first to use `General` gets no say over what others keep there.
fn server() -> Caller {
    Caller::trusted("tarn")
}

pub(super) fn is_general_default(name: &SchemaName) -> bool {
    name.catalog.catalog == GENERAL
        && matches!(name.path.as_slice(), [level] if level.eq_ignore_ascii_case(DEFAULT_SCHEMA))
}

impl Db<'_> {
    /// Whether a catalog is managed, or will be once it is used. It takes no privilege, so it is only
    /// for choosing between ways that both check.
    pub fn is_or_will_be_managed(&mut self, caller: &Caller, name: &CatalogName) -> Result<bool> {
        let metalake = self.metalake(caller, &name.metalake)?;
        let held = self.catalog_unchecked(metalake.id, &name.catalog)?;
        Ok(held.map_or(name.catalog == GENERAL, |held| held.is_managed()))
    }

    /// A key that is narrowed to a label reaches `General` only by its id, so for such a key it is made
    /// before any check. A refusal rolls that back.
    pub fn ready_general_for_key(&mut self, caller: &Caller, name: &CatalogName) -> Result<()> {
        let metalake = self.metalake(caller, &name.metalake)?;
        if name.catalog == GENERAL
            && self.rights(caller, metalake.id)?.label.is_some()
            && self.find::<Catalog>(metalake.id, GENERAL)?.is_none()
        {
            self.managed_or_general(None, metalake.id)?;
        }
        Ok(())
    }

    /// Makes `General` if there is no catalog.
    pub(super) fn managed_or_general(
        &mut self,
        held: Option<Registration>,
        metalake_id: Id,
    ) -> Result<Registration> {
        if let Some(held) = held {
            return Ok(held);
        }
        let body = Catalog {
            r#type: CatalogType::Relational.into(),
            provider: MANAGED_PROVIDER.into(),
            in_use: true,
            ..Catalog::default()
        };
        let mut catalog = Record::new(metalake_id, GENERAL, body);
        self.insert(&server(), &mut catalog)?;
        self.add_catalog_object(&catalog)?;
        // Keys that are narrowed to a label reach it from now on.
        self.advance_access_epoch()?;
        self.registration(catalog)
    }

    /// A schema's row. Only `General.default` is made if it is missing.
    pub(super) fn schema_or_default(&mut self, held: &Registration, name: &SchemaName) -> Result<Object> {
        if let Some(row) = self.active_managed_schema(held, &name.path)? {
            return Ok(row);
        }
        if !is_general_default(name) {
            return Err(Error::not_found("schema", &name.full_name()));
        }
        let schema = Schema { path: vec![DEFAULT_SCHEMA.into()], ..Schema::default() };
        self.add_managed_schema(&Author::person(&server(), held.catalog.metalake_id), held, schema)
    }

    /// What a typed name stands for if it is short, or starts with `flow:` or the like. It is left as it
    /// is if the caller sees something that it names as it stands, or nothing that it could be short for.
    pub fn spelled_out(
        &mut self,
        rights: &Rights,
        typed: &str,
        kind: AssetKind,
    ) -> Result<(String, AssetKind)> {
        let as_typed = (typed.to_owned(), kind);
        let prefixed = AssetKind::split_managed(typed).filter(|_| kind == AssetKind::Unspecified);
        let (kind, dotted) = prefixed.unwrap_or((kind, typed));
        let Ok(parts) = names::parse_full_name(dotted) else { return Ok(as_typed) };
        let is_short = parts.len() < 3;
        if !(is_short || prefixed.is_some()) || self.sees_root_named(rights, typed)? {
            return Ok(as_typed);
        }
        if kind == AssetKind::Unspecified
            && let Some(first) = parts.first()
            && let Some(catalog) = self.find::<Catalog>(rights.metalake_id, first)?
            && rights.sees(&Place::Catalog(catalog.id))
        {
            return Ok(as_typed);
        }
        let Some(name) = SchemaName::general("").complete(kind, &parts) else { return Ok(as_typed) };
        let (full_name, mut sight) = (name.full_name(), Sight::new(rights));
        if !is_short {
            return Ok((full_name, kind));
        }
        for row in self.rows_named(rights.metalake_id, &full_name)? {
            let fits = kind == AssetKind::Unspecified || row.family == i32::from(kind.family());
            if fits && sight.sees(self, &row)? {
                return Ok((full_name, kind));
            }
        }
        Ok(as_typed)
    }
}
