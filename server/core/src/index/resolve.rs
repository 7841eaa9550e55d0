//! Finding the far ends of edges, once both ends are in the index.

use std::collections::{BTreeMap, HashMap, HashSet};

use prost::Message;
use tarn_proto::{AssetKind, EdgeType, names};
use tarn_store::{EdgeRow, Id, MAX_KEYS, Object, ObjectState, UNRESOLVED};

use super::{SCHEMA, references::Target};
use crate::{Result, db::Db, namespaces::Registration};

/// What one read of unresolved edges gave.
pub(crate) struct Resolutions {
    pub found: Vec<(EdgeRow, Id)>,
    /// Where the next read starts, if there is more.
    pub next: Option<(Id, i32)>,
}

const EDGES_A_READ: usize = 1000;

/// The one that is spelled exactly so, or else the only one that differs in case alone.
fn pick<T>(
    mut candidates: Vec<T>,
    name_of: impl Fn(&T) -> &str,
    name: &str,
    matches_case: bool,
) -> Option<T> {
    match candidates.iter().position(|candidate| name_of(candidate) == name) {
        Some(exact) => Some(candidates.swap_remove(exact)),
        None if candidates.len() == 1 && !matches_case => candidates.pop(),
        None => None,
    }
}

struct Finder {
    /// Each with its endpoint and its name in the source.
    catalogs: HashMap<Id, (Registration, String, String)>,
    schemas: HashMap<(Id, String, bool), Option<Id>>,
}

impl Finder {
    /// The catalog and schema path that a reference made in `home` means.
    fn place(&self, home: Id, target: &Target) -> Option<(Id, Vec<String>)> {
        let (own, own_endpoint, own_name) = self.catalogs.get(&home)?;
        let (catalog, path) = (&target.table.catalog, target.table.schema_path.clone());
        if catalog.is_empty() || own_name.eq_ignore_ascii_case(catalog) {
            return Some((home, path));
        }
        if own.is_managed() {
            // Its SQL runs in Tarn, so it knows every catalog by its name here.
            let named = self.catalogs.values().map(|(other, ..)| &other.catalog);
            let named: Vec<_> = named.filter(|other| other.name.eq_ignore_ascii_case(catalog)).collect();
            return pick(named, |other| &other.name, catalog, false).map(|other| (other.id, path));
        }
        if own.provider.nested_schemas {
            return Some((home, [vec![catalog.clone()], path].concat()));
        }
        let is_beside = |(other, endpoint, name): &&(Registration, String, String)| {
            own.provider.has_many_catalogs()
                && other.provider.name == own.provider.name
                && endpoint == own_endpoint
                && name.eq_ignore_ascii_case(catalog)
        };
        let mut beside: Vec<_> = self.catalogs.values().filter(is_beside).collect();
        // Several Tarn catalogs can stand for one remote catalog. Prefer the one on the same connection.
        beside.sort_by_key(|(other, ..)| {
            (other.catalog.body.connection != own.catalog.body.connection, other.catalog.id)
        });
        pick(beside, |(.., name)| name, catalog, target.matches_case)
            .map(|(other, ..)| (other.catalog.id, path))
    }

    /// The id of the schema that a reference means.
    fn schema(&mut self, db: &mut Db<'_>, owner: &Object, target: &Target) -> Result<Option<Id>> {
        let Some((catalog_id, path)) = self.place(owner.catalog_id, target) else { return Ok(None) };
        let key = (catalog_id, names::full_name(path), target.matches_case);
        if !self.schemas.contains_key(&key) {
            let namesakes = Namesakes::read(db, catalog_id, SCHEMA, [key.1.as_str()])?;
            self.schemas.insert(key.clone(), namesakes.meant(&key.1, target.matches_case).map(|it| it.id));
        }
        Ok(self.schemas[&key])
    }
}

/// A parked row has given its name up to another.
fn has_left_under_its_name(object: &Object) -> bool {
    matches!(object.state, ObjectState::Removed | ObjectState::OutOfScope) && !object.is_parked()
}

/// Some children of one parent and family, by their names in lower case.
struct Namesakes(HashMap<String, Vec<Object>>);

impl Namesakes {
    fn read<'a>(
        db: &mut Db<'_>,
        parent_id: Id,
        family: i32,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let folded: HashSet<String> =
            names.into_iter().filter(|name| !name.contains('\0')).map(str::to_lowercase).collect();
        let mut rows: HashMap<String, Vec<Object>> = HashMap::new();
        let named = db.children_named(parent_id, &Vec::from_iter(folded))?;
        for row in named.into_iter().filter(|row| row.family == family) {
            rows.entry(row.name_key.clone()).or_default().push(row);
        }
        Ok(Self(rows))
    }

    /// The active row of that name, or else one that has left the index, so that its readers are still known.
    fn meant(&self, name: &str, matches_case: bool) -> Option<&Object> {
        let (active, mut left): (Vec<&Object>, Vec<&Object>) =
            self.0.get(&name.to_lowercase())?.iter().partition(|object| object.state == ObjectState::Active);
        left.retain(|object| has_left_under_its_name(object));
        [active, left].into_iter().find_map(|rows| pick(rows, |object| &object.name, name, matches_case))
    }
}

impl Db<'_> {
    /// The edges that name a table which is not in the index, or has left it.
    pub(super) fn loose_edges_of(&mut self, owner_ids: &[Id]) -> Result<Vec<EdgeRow>> {
        let mut edges = self.edges_of(owner_ids)?;
        edges.retain(|edge| edge.edge_type != i32::from(EdgeType::Feeds));
        let mut active = HashSet::new();
        for edges in edges.chunks(MAX_KEYS) {
            let targets = self.objects(&edges.iter().map(|edge| edge.target_id).collect::<Vec<_>>())?;
            active.extend(targets.iter().filter(|it| it.state == ObjectState::Active).map(|it| it.id));
        }
        edges.retain(|edge| !active.contains(&edge.target_id));
        Ok(edges)
    }

    pub fn resolutions(&mut self, metalake_id: Id, after: (Id, i32)) -> Result<Resolutions> {
        let naming_tables = [EdgeType::ViewOf.into(), EdgeType::ForeignKey.into()];
        let edges = self.unresolved_edges(metalake_id, &naming_tables, after, EDGES_A_READ as i64)?;
        let next =
            edges.last().filter(|_| edges.len() == EDGES_A_READ).map(|last| (last.owner_id, last.ordinal));
        Ok(Resolutions { found: self.far_ends_of(metalake_id, edges)?, next })
    }

    /// Those of the loose edges that now have a better target, each with its id.
    pub(super) fn far_ends_of(&mut self, metalake_id: Id, edges: Vec<EdgeRow>) -> Result<Vec<(EdgeRow, Id)>> {
        let mut found = Vec::new();
        if edges.is_empty() {
            return Ok(found);
        }
        let mut owners: HashMap<Id, Object> = HashMap::new();
        for some in edges.chunks(MAX_KEYS) {
            let ids: Vec<Id> = some.iter().map(|edge| edge.owner_id).collect();
            owners.extend(self.objects(&ids)?.into_iter().map(|object| (object.id, object)));
        }
        let described = |held: Registration| {
            let name = if held.provider.has_many_catalogs() {
                held.reference().remote_name
            } else {
                held.catalog.name.clone()
            };
            let endpoint = held.endpoint();
            (held.catalog.id, (held, endpoint, name))
        };
        let mut finder = Finder {
            catalogs: self.registrations(metalake_id)?.into_iter().map(described).collect(),
            schemas: HashMap::new(),
        };
        let mut by_schema: BTreeMap<Id, Vec<(EdgeRow, Target)>> = BTreeMap::new();
        for edge in edges {
            let Some(owner) = owners.get(&edge.owner_id) else { continue };
            let target = Target::decode(edge.reference.as_slice())?;
            if let Some(schema_id) = finder.schema(self, owner, &target)? {
                by_schema.entry(schema_id).or_default().push((edge, target));
            }
        }
        for (schema_id, edges) in by_schema {
            let names = edges.iter().map(|(_, target)| target.table.table.as_str());
            let tables = Namesakes::read(self, schema_id, AssetKind::Table.into(), names)?;
            for (edge, target) in edges {
                // An edge to a row that has left gives way only to an active one.
                if let Some(table) = tables.meant(&target.table.table, target.matches_case)
                    && (table.state == ObjectState::Active || edge.target_id == UNRESOLVED)
                {
                    found.push((edge, table.id));
                }
            }
        }
        Ok(found)
    }
}
