//! Taking the names of hidden tables out of the assets that refer to them.

use std::collections::{HashMap, HashSet};

use prost::Message;
use tarn_proto::{Asset, Catalog, Detail, Table, TableReference, ViewDefinition};
use tarn_store::{Id, MAX_KEYS, Object};

use crate::{
    Error, Result,
    db::Db,
    history::Sight,
    index::{Home, Target, qualify},
};

fn lists_tables(asset: &Asset) -> bool {
    let has_bases = |table: &Table| table.view.as_ref().is_some_and(|view| !view.dependencies.is_empty());
    asset.table().is_some_and(|table| !table.foreign_keys.is_empty() || has_bases(table))
}

/// A view's SQL is its own, and stays.
fn keep_only(table: &mut Table, seen: &[TableReference], home: &Home<'_>) {
    let is_seen =
        |name: &TableReference, view: &ViewDefinition| seen.contains(&qualify(name.clone(), view, home));
    for key in &mut table.foreign_keys {
        if key.parent_table.as_ref().is_some_and(|parent| !is_seen(parent, &ViewDefinition::default())) {
            key.parent_table = None;
            key.parent_columns.clear();
        }
    }
    if let Some(view) = &mut table.view {
        let mut bases = std::mem::take(&mut view.dependencies);
        bases.retain(|base| is_seen(base, view));
        view.dependencies = bases;
    }
}

impl Db<'_> {
    /// How each of these assets names those of its targets that are seen.
    fn seen_targets(
        &mut self,
        sight: &mut Sight<'_>,
        ids: &[Id],
    ) -> Result<HashMap<Id, Vec<TableReference>>> {
        let edges = self.edges_of(ids)?;
        let target_ids: Vec<Id> = edges.iter().map(|edge| edge.target_id).collect();
        let mut seen: HashSet<Id> = HashSet::new();
        for ids in target_ids.chunks(MAX_KEYS) {
            let targets = self.objects(ids)?;
            seen.extend(self.only_seen(sight, targets)?.iter().map(|target| target.id));
        }
        let mut names: HashMap<Id, Vec<TableReference>> = HashMap::new();
        for edge in edges.iter().filter(|edge| seen.contains(&edge.target_id)) {
            names.entry(edge.owner_id).or_default().push(Target::decode(edge.reference.as_slice())?.table);
        }
        Ok(names)
    }

    /// The assets are those of `siblings`, read from the index. A name that matches nothing there could
    /// be of any table, so it is only for those from whom no table is hidden.
    pub fn conceal_references(
        &mut self,
        sight: &mut Sight<'_>,
        siblings: &[Object],
        assets: &mut [Asset],
    ) -> Result<()> {
        let Some(first) = siblings.first().filter(|_| !sight.sees_all_contents()) else { return Ok(()) };
        for index in assets.iter_mut().filter_map(|asset| asset.index.as_mut()) {
            index.unresolved_references.clear();
        }
        if !assets.iter().any(lists_tables) {
            return Ok(());
        }
        let ids: Vec<Id> = siblings.iter().map(|object| object.id).collect();
        let mut seen = self.seen_targets(sight, &ids)?;
        let catalog = self.record::<Catalog>(first.catalog_id)?;
        let name = assets.first().map_or("", |asset| asset.catalog.as_str());
        let catalog = catalog.ok_or_else(|| Error::not_found("catalog", name))?;
        let provider = self.core.provider(&catalog.body.provider)?;
        for asset in assets {
            let id = asset.index.as_ref().and_then(|index| index.id.parse::<Id>().ok());
            let seen = id.and_then(|id| seen.remove(&id)).unwrap_or_default();
            if let Some(Detail::Table(table)) = &mut asset.detail {
                keep_only(table, &seen, &Home { provider, schema_path: &asset.schema_path });
            }
        }
        Ok(())
    }
}
