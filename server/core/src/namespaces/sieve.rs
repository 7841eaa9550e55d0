//! What a caller may see of the assets that a source lists, and of the tables that they refer to.

use std::collections::{HashMap, HashSet};

use tarn_proto::{
    Asset, AssetKind, Detail, TableReference, ViewDefinition,
    names::{CatalogName, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey};

use super::{Registration, Source, check_by_name, settle::Concern};
use crate::{
    Result,
    access::{NO_ROW, Rights},
    db::Db,
    history::Sight,
    index::{Home, name_key, qualify, refers_to_tables},
};

/// The rows whose own grants, denials or owner show the caller something other than the schema's do.
#[derive(Default)]
pub(super) struct Exceptions {
    schema_id: Id,
    /// Those in the schema, each with its native id, by family and name.
    by_name: HashMap<(i32, NameKey), (Id, String)>,
    /// Those anywhere in the catalog, since an asset can move between schemas.
    native_ids: HashSet<String>,
}

fn key_of(held: &Registration, asset: &Asset) -> (i32, NameKey) {
    (asset.kind().family().into(), name_key(held.provider, &asset.short_name))
}

impl Db<'_> {
    fn exceptions(&mut self, rights: &Rights, held: &Registration, path: &[String]) -> Result<Exceptions> {
        let schema_id = self.schema_object(held, path)?.map_or(NO_ROW, |schema| schema.id);
        let sees = |kind: AssetKind, id: Id| rights.sees(&held.asset_place(path, kind, id));
        let scopes: Vec<Id> = rights.grants.keys().chain(rights.owned.keys()).copied().collect();
        let mut found = Exceptions { schema_id, ..Exceptions::default() };
        for ids in scopes.chunks(MAX_KEYS) {
            for row in self.objects(ids)? {
                let differs = |kind: AssetKind| {
                    i32::from(kind.family()) == row.family && sees(kind, row.id) != sees(kind, NO_ROW)
                };
                if row.catalog_id != held.catalog.id || !AssetKind::IN_SCHEMA.into_iter().any(differs) {
                    continue;
                }
                if !row.native_id.is_empty() {
                    found.native_ids.insert(row.native_id.clone());
                }
                if row.parent_id == schema_id {
                    found.by_name.insert((row.family, row.key()), (row.id, row.native_id));
                }
            }
        }
        Ok(found)
    }

    fn names_with_rows(&mut self, schema_id: Id, folded: &[String]) -> Result<HashSet<(i32, NameKey)>> {
        let mut names = HashSet::new();
        for some in folded.chunks(MAX_KEYS) {
            let some: Vec<&str> = some.iter().map(String::as_str).collect();
            names.extend(self.children_named(schema_id, &some)?.iter().map(|row| (row.family, row.key())));
        }
        Ok(names)
    }

    /// A table in another of the source's catalogs has no place that could be decided on.
    fn sees_table(
        &mut self,
        rights: &Rights,
        held: &Registration,
        catalog: &CatalogName,
        table: TableReference,
    ) -> Result<bool> {
        let is_at_home =
            table.catalog.is_empty() || table.catalog.eq_ignore_ascii_case(&held.reference().remote_name);
        let name = catalog.schema(table.schema_path).asset(AssetKind::Table, table.table);
        if !is_at_home || name.full_name().contains('\0') {
            return Ok(false);
        }
        let row = self.asset_object(held, &name)?;
        Ok(check_by_name(rights, &held.place_by_name(&name, row.as_ref()), "", Rights::require_sight).is_ok())
    }

    fn conceal_live(
        &mut self,
        rights: &Rights,
        held: &Registration,
        schema: &SchemaName,
        asset: &mut Asset,
    ) -> Result<()> {
        let Some(Detail::Table(table)) = &mut asset.detail else { return Ok(()) };
        let home = Home { provider: held.provider, schema_path: &schema.path };
        for key in &mut table.foreign_keys {
            let Some(parent) = key.parent_table.clone() else { continue };
            if !self.sees_table(
                rights,
                held,
                &schema.catalog,
                qualify(parent, &ViewDefinition::default(), &home),
            )? {
                key.parent_table = None;
                key.parent_columns.clear();
            }
        }
        let Some(view) = &mut table.view else { return Ok(()) };
        for base in std::mem::take(&mut view.dependencies) {
            if self.sees_table(rights, held, &schema.catalog, qualify(base.clone(), view, &home))? {
                view.dependencies.push(base);
            }
        }
        Ok(())
    }
}

impl Source {
    pub(super) async fn exceptions(&self, schema: &SchemaName) -> Result<Exceptions> {
        if self.rights.is_administrator {
            return Ok(Exceptions::default());
        }
        let (rights, held, path) = (self.rights.clone(), self.held.clone(), schema.path.clone());
        self.core.read(move |db| db.exceptions(&rights, &held, &path)).await
    }

    /// Whether the caller may see each asset of a page.
    pub(super) async fn sift(
        &self,
        schema: &SchemaName,
        exceptions: &mut Exceptions,
        listed: &[Asset],
    ) -> Result<Vec<bool>> {
        if !exceptions.native_ids.is_empty() && self.settle_page(schema, exceptions, listed).await? {
            *exceptions = self.exceptions(schema).await?;
        }
        let is_shown = |asset: &Asset| {
            let id = exceptions.by_name.get(&key_of(&self.held, asset)).map_or(NO_ROW, |(id, _)| *id);
            self.rights.sees(&self.held.asset_place(&schema.path, asset.kind(), id))
        };
        Ok(listed.iter().map(is_shown).collect())
    }

    /// Settles the assets that have an exception's name or native id, but not both. Returns whether any do.
    async fn settle_page(
        &self,
        schema: &SchemaName,
        exceptions: &Exceptions,
        listed: &[Asset],
    ) -> Result<bool> {
        let mut unidentified = Vec::new();
        let mut suspects = Vec::new();
        for asset in listed {
            if asset.partial && asset.native_id.is_empty() {
                unidentified.push(asset.short_name.to_lowercase());
            }
            let (native_id, partial) = (asset.native_id.clone(), asset.partial);
            suspects.push(Asset { native_id, partial, ..Asset::new(asset.kind(), &asset.short_name) });
        }
        if !unidentified.is_empty() {
            // Each takes a get, so those whose own row is no exception are spared.
            let schema_id = exceptions.schema_id;
            let with_rows = self.core.read(move |db| db.names_with_rows(schema_id, &unidentified)).await?;
            suspects.retain(|asset| {
                let key = key_of(&self.held, asset);
                !asset.native_id.is_empty()
                    || exceptions.by_name.contains_key(&key)
                    || !with_rows.contains(&key)
            });
            // One that cannot be read must not fail the list. It goes by its name.
            _ = self.identify(schema, &mut suspects).await;
        }
        suspects.retain(|asset| match exceptions.by_name.get(&key_of(&self.held, asset)) {
            Some((_, native_id)) => !asset.native_id.is_empty() && *native_id != asset.native_id,
            None => exceptions.native_ids.contains(&asset.native_id),
        });
        for asset in &suspects {
            let name = schema.asset(asset.kind(), &asset.short_name);
            self.settled_row(&name, &asset.native_id, Concern::Caller).await?;
        }
        Ok(!suspects.is_empty())
    }

    /// Takes hidden tables out of keys and views' dependencies. A view's SQL is its own, and stays.
    pub(super) async fn conceal(&self, schema: &SchemaName, mut assets: Vec<Asset>) -> Result<Vec<Asset>> {
        if !assets.iter().any(refers_to_tables) || Sight::new(&self.rights).sees_all_contents() {
            return Ok(assets);
        }
        let (rights, held, schema) = (self.rights.clone(), self.held.clone(), schema.clone());
        self.core
            .read(move |db| {
                for asset in &mut assets {
                    db.conceal_live(&rights, &held, &schema, asset)?;
                }
                Ok(assets)
            })
            .await
    }
}
