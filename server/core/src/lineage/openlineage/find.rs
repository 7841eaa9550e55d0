//! Finding the assets that jobs' datasets are.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{AssetKind, CatalogType, names};
use tarn_store::{Id, MAX_KEYS, ObjectState, Position, UNRESOLVED, lineage::StatedEdge};

use super::{
    Reported, decoded,
    naming::{Layout, System, locations},
};
use crate::{
    Result,
    db::Db,
    index::{SCHEMA, location_key},
    lineage::{
        shape::{Shape, load_shapes},
        statement::{Dataset, Statement},
        twins::stored_at,
    },
    namespaces::Registration,
};

const EDGES_A_READ: usize = 200;
const TABLE: i32 = AssetKind::Table as i32;

struct Source {
    catalog_id: Id,
    system: System,
    /// The family of the assets that its datasets are.
    family: i32,
}

impl Source {
    fn of(held: &Registration) -> Self {
        let (layout, family) = if held.provider.catalog_type == CatalogType::Messaging {
            (Layout::Topics, AssetKind::Topic as i32)
        } else if held.provider.has_many_catalogs() {
            (Layout::Catalog(held.reference().remote_name), TABLE)
        } else {
            (Layout::Schemas, TABLE)
        };
        Self { catalog_id: held.catalog.id, system: System::new(held.endpoint(), layout), family }
    }
}

pub(super) struct Finder {
    metalake_id: Id,
    /// Oldest first.
    sources: Vec<Source>,
    schemas: HashMap<(Id, Vec<String>), Option<Id>>,
}

/// The one that is spelled exactly so, or else the only one that differs in case alone.
pub(in crate::lineage) fn active_child(
    db: &mut Db<'_>,
    parent_id: Id,
    family: i32,
    name: &str,
) -> Result<Option<Id>> {
    let mut namesakes = db.children_named(parent_id, &[&name.to_lowercase()])?;
    namesakes.retain(|object| object.family == family && object.state == ObjectState::Active);
    let is_alone = namesakes.len() == 1;
    Ok(namesakes.iter().find(|object| is_alone || object.name == name).map(|object| object.id))
}

fn schema_id(db: &mut Db<'_>, catalog_id: Id, path: &[String]) -> Result<Option<Id>> {
    if !path.is_empty() {
        return active_child(db, catalog_id, SCHEMA, &names::full_name(path));
    }
    let schemas = db.active_children(catalog_id, &[SCHEMA], &Position::default(), 2)?;
    Ok(schemas.first().filter(|_| schemas.len() == 1).map(|schema| schema.id))
}

/// Best first. A symlink counts only as it stands, since some join a warehouse's path and a table's name.
fn location_keys(statement: &Statement) -> Vec<i64> {
    let mut places = statement.datasets.iter().map(locations);
    let own = places.next().unwrap_or_default();
    let linked = places.filter_map(|places| places.into_iter().next());
    own.into_iter().chain(linked).map(|location| location_key(&location)).collect()
}

/// Gives the target's columns their ids, so that they are still found after a rename.
fn pin_columns(statement: &mut Statement, shape: &Shape, is_new_target: bool) {
    let columns = statement.pairs.iter_mut().map(|pair| &mut pair.target).chain(&mut statement.indirect);
    for column in columns.filter(|column| is_new_target || column.id == 0) {
        column.id = shape.find(&column.name).map_or(0, |found| found.id);
    }
}

impl Finder {
    pub fn new(db: &mut Db<'_>, metalake_id: Id) -> Result<Self> {
        let mut sources: Vec<Source> = db.registrations(metalake_id)?.iter().map(Source::of).collect();
        sources.sort_by_key(|source| source.catalog_id);
        Ok(Self { metalake_id, sources, schemas: HashMap::new() })
    }

    /// Nothing if the name fits assets in two systems, such as two warehouses on one server.
    fn by_name(&mut self, db: &mut Db<'_>, dataset: &Dataset) -> Result<Option<Id>> {
        let mut found: Option<(Id, &str)> = None;
        for source in &self.sources {
            let Some((path, name)) = source.system.path_of(dataset) else { continue };
            let key = (source.catalog_id, path);
            let schema = match self.schemas.get(&key) {
                Some(known) => *known,
                None => schema_id(db, key.0, &key.1)?,
            };
            self.schemas.insert(key, schema);
            let Some(schema) = schema else { continue };
            let Some(id) = active_child(db, schema, source.family, &name)? else { continue };
            let endpoint = source.system.endpoint.as_str();
            if found.get_or_insert((id, endpoint)).1 != endpoint {
                return Ok(None);
            }
        }
        Ok(found.map(|(id, _)| id))
    }

    /// At each location, a table if there is one, and the oldest.
    fn by_location(&self, db: &mut Db<'_>, keys: &[i64]) -> Result<HashMap<i64, Id>> {
        let mut best = HashMap::new();
        for keys in keys.chunks(MAX_KEYS) {
            let (mut found, _) = stored_at(db, self.metalake_id, keys)?;
            found.sort_by_key(|object| object.family != TABLE);
            for object in found {
                best.entry(object.location_key).or_insert(object.id);
            }
        }
        Ok(best)
    }

    fn targets(&mut self, db: &mut Db<'_>, edges: &[Reported]) -> Result<Vec<Option<Id>>> {
        let keys: Vec<Vec<i64>> = edges.iter().map(|(_, statement)| location_keys(statement)).collect();
        let stored = self.by_location(db, &keys.concat())?;
        let mut targets = Vec::with_capacity(edges.len());
        for ((_, statement), keys) in edges.iter().zip(keys) {
            let mut named = None;
            for dataset in &statement.datasets {
                named = self.by_name(db, dataset)?;
                if named.is_some() {
                    break;
                }
            }
            targets.push(named.or_else(|| keys.iter().find_map(|key| stored.get(key).copied())));
        }
        Ok(targets)
    }

    /// The rows to store. An edge whose dataset is not found keeps the target that it had, which may
    /// have been renamed or removed.
    pub fn settle(&mut self, db: &mut Db<'_>, edges: Vec<Reported>) -> Result<Vec<StatedEdge>> {
        let targets = self.targets(db, &edges)?;
        let has_columns = |said: &Statement| !said.pairs.is_empty() || !said.indirect.is_empty();
        let traced = edges.iter().zip(&targets).filter(|((_, said), _)| has_columns(said));
        let shapes = load_shapes(db, &traced.filter_map(|(_, target)| *target).collect::<Vec<Id>>())?;
        let mut rows = Vec::with_capacity(edges.len());
        for ((row, mut statement), target) in edges.into_iter().zip(targets) {
            let target_id = target.unwrap_or(row.target_id);
            if let Some(shape) = shapes.get(&target_id) {
                pin_columns(&mut statement, shape, target_id != row.target_id);
            }
            statement.drop_repeats();
            rows.push(StatedEdge { target_id, body: statement.encode_to_vec(), ..row });
        }
        Ok(rows)
    }
}

impl Db<'_> {
    /// Joins jobs and flows to what has been discovered since they named it. It writes.
    pub fn resolve_reported_edges(&mut self, metalake_id: Id) -> Result<()> {
        self.resolve_flow_edges(metalake_id)?;
        let mut waiting = self.unresolved_stated_edges(metalake_id, (0, 0, 0), EDGES_A_READ as i64)?;
        if waiting.is_empty() {
            return Ok(());
        }
        let mut finder = Finder::new(self, metalake_id)?;
        while let Some(after) = waiting.last().map(StatedEdge::key) {
            let edges = waiting.into_iter().map(decoded).collect::<Result<Vec<_>>>()?;
            let mut rows = finder.settle(self, edges)?;
            rows.retain(|row| row.target_id != UNRESOLVED);
            self.put_stated_edges(&rows)?;
            waiting = self.unresolved_stated_edges(metalake_id, after, EDGES_A_READ as i64)?;
        }
        Ok(())
    }
}
