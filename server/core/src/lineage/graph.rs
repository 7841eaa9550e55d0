//! The part of the lineage graph that one call has read. It reads for many assets at once.

use std::collections::{BTreeMap, HashMap, HashSet, btree_map::Entry};

use tarn_proto::{Edge, EdgeType};
use tarn_store::{EdgeRow, Id, MAX_KEYS, Object, ObjectState, UNRESOLVED, lineage::StatedEdge};

use super::{
    columns::Tracing,
    link::{Facts, Link, Names, Way},
};
use crate::{Result, access::Rights, db::Db, history::Sight, ids::distinct, index::BUCKET};

pub(super) type Links = BTreeMap<Link, Facts>;

pub(super) const VIEW_OF: i32 = EdgeType::ViewOf as i32;
pub(super) const READS: i32 = EdgeType::Reads as i32;
pub(super) const WRITES: i32 = EdgeType::Writes as i32;
pub(super) const SOURCE_OF: i32 = EdgeType::SourceOf as i32;
const FEEDS: i32 = EdgeType::Feeds as i32;
const FOREIGN_KEY: i32 = EdgeType::ForeignKey as i32;

/// A bucket counts once something is stored in it, whether or not a run has listed it.
pub(super) fn is_present(object: &Object) -> bool {
    object.state == ObjectState::Active || object.kind == BUCKET
}

/// Each once, without those that `held` has.
pub(super) fn missing_from<T>(held: &HashMap<Id, T>, ids: impl IntoIterator<Item = Id>) -> Vec<Id> {
    distinct(ids.into_iter().filter(|id| *id != UNRESOLVED && !held.contains_key(id)))
}

pub(super) struct Graph<'a> {
    pub metalake_id: Id,
    /// In any state, and whether or not the caller may see them.
    pub objects: HashMap<Id, Object>,
    pub sight: Sight<'a>,
    pub sees_all_contents: bool,
    hidden: HashSet<Id>,
    /// Whether an edge has been left out because the caller may not see its other end.
    pub has_hidden: bool,
    pub tracing: Tracing,
    /// How many more edges may be read.
    pub rows_left: usize,
    /// Whether a limit has left something out.
    pub is_truncated: bool,
    /// What was asked about, which is shown even if it has left the index.
    start: Option<Id>,
}

impl<'a> Graph<'a> {
    pub fn around(db: &mut Db<'_>, rights: &'a Rights, start: &Object) -> Result<Self> {
        let mut graph = Self { start: Some(start.id), tracing: Tracing::limited(), ..Self::new(rights) };
        graph.admit(db, [start.clone()])?;
        Ok(graph)
    }

    fn new(rights: &'a Rights) -> Self {
        let sight = Sight::new(rights);
        Self {
            metalake_id: rights.metalake_id,
            objects: HashMap::new(),
            sees_all_contents: sight.sees_all_contents(),
            sight,
            hidden: HashSet::new(),
            has_hidden: false,
            tracing: Tracing::unlimited(),
            rows_left: usize::MAX,
            is_truncated: false,
            start: None,
        }
    }

    /// The only way into `objects`.
    pub fn admit(&mut self, db: &mut Db<'_>, objects: impl IntoIterator<Item = Object>) -> Result<()> {
        for object in objects {
            if !self.sight.sees(db, &object)? {
                self.hidden.insert(object.id);
            }
            self.objects.entry(object.id).or_insert(object);
        }
        Ok(())
    }

    /// An end without a row could be anywhere. If it were told from a hidden one, names could be guessed.
    pub fn hides(&self, id: Id) -> bool {
        if self.objects.contains_key(&id) { self.hidden.contains(&id) } else { !self.sees_all_contents }
    }

    /// Both ends of every link pass through here.
    pub fn shows(&self, id: Id) -> bool {
        let is_there = |object: &Object| {
            object.metalake_id == self.metalake_id && (is_present(object) || self.start == Some(id))
        };
        self.objects.get(&id).is_some_and(is_there) && !self.hidden.contains(&id)
    }

    pub fn load(&mut self, db: &mut Db<'_>, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        for ids in missing_from(&self.objects, ids).chunks(MAX_KEYS) {
            let objects = db.objects(ids)?;
            self.admit(db, objects)?;
        }
        Ok(())
    }

    pub fn names(&self, db: &mut Db<'_>, metalake: &str, ids: impl IntoIterator<Item = Id>) -> Result<Names> {
        let mut objects: Vec<&Object> = ids.into_iter().filter_map(|id| self.objects.get(&id)).collect();
        objects.sort_unstable_by_key(|object| object.id);
        objects.dedup_by_key(|object| object.id);
        let objects: Vec<Object> = objects.into_iter().cloned().collect();
        let references = db.references(metalake, &objects)?;
        Ok(objects.iter().map(|object| object.id).zip(references).collect())
    }

    /// One more than may be kept, so that [`Self::afford`] can tell if there are more.
    pub fn row_limit(&self) -> i64 {
        i64::try_from(self.rows_left.saturating_add(1)).unwrap_or(i64::MAX)
    }

    pub fn afford<T>(&mut self, mut rows: Vec<T>) -> Vec<T> {
        self.is_truncated |= rows.len() > self.rows_left;
        rows.truncate(self.rows_left);
        self.rows_left -= rows.len();
        rows
    }

    /// The links that lead on from these assets. Downstream, they can include the keys that refer to them.
    pub fn links(&mut self, db: &mut Db<'_>, ids: &[Id], way: Way, with_keys: bool) -> Result<Links> {
        let flows: &[i32] = if with_keys { &[VIEW_OF, FEEDS, FOREIGN_KEY] } else { &[VIEW_OF, FEEDS] };
        let (inputs, outputs): (&[i32], &[i32]) = (&[READS, SOURCE_OF], &[WRITES]);
        let (owned, targeted) = if way == Way::Upstream { (inputs, outputs) } else { (outputs, inputs) };
        let (mut defined, mut stated) = (Vec::new(), Vec::new());
        for ids in ids.chunks(MAX_KEYS) {
            let mut rows = match way {
                Way::Upstream => db.edges_of(ids)?,
                Way::Downstream => db.edges_to(ids, flows, self.row_limit())?,
            };
            rows.retain(|row| flows.contains(&row.edge_type));
            defined.extend(self.afford(rows));
            let rows = db.stated_edges_of(ids, owned, self.row_limit())?;
            stated.extend(self.afford(rows));
            let rows = db.stated_edges_to(ids, targeted, self.row_limit())?;
            stated.extend(self.afford(rows));
        }
        self.join(db, &defined, &stated)
    }

    /// Makes one link of the rows that have the same type and ends.
    fn join(&mut self, db: &mut Db<'_>, defined: &[EdgeRow], stated: &[StatedEdge]) -> Result<Links> {
        let rows = defined.iter().map(Link::defined).chain(stated.iter().map(Link::stated));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        self.load(db, rows.iter().flat_map(|(link, _)| [link.owner, link.target]))?;
        let mut links = Links::new();
        for (link, facts) in rows {
            let is_current = self.objects.get(&link.owner).is_some_and(is_present);
            self.has_hidden |= is_current && (self.hides(link.owner) || self.hides(link.target));
            // An edge from an asset to itself, as of a key to its own table, is no lineage.
            if link.owner == link.target || !self.shows(link.owner) || !self.shows(link.target) {
                continue;
            }
            match links.entry(link) {
                Entry::Vacant(first) => _ = first.insert(facts),
                Entry::Occupied(mut same) => {
                    same.get_mut().pairs.extend(facts.pairs);
                    same.get_mut().indirect.extend(facts.indirect);
                    same.get_mut().is_partial |= facts.is_partial;
                }
            }
        }
        Ok(links)
    }

    /// With their columns.
    pub fn edges(&mut self, db: &mut Db<'_>, metalake: &str, links: &Links) -> Result<Vec<Edge>> {
        let columns = self.trace(db, links)?;
        let names = self.names(db, metalake, links.keys().flat_map(|link| [link.owner, link.target]))?;
        let edges = links.iter().zip(columns);
        Ok(edges.map(|((link, facts), columns)| link.present(facts.evidence, columns, &names)).collect())
    }
}

impl Db<'_> {
    /// The edges of a page of assets, if the caller may see both ends. Every edge belongs to exactly one asset.
    pub fn edges_owned_by(
        &mut self,
        metalake: &str,
        rights: &Rights,
        owners: &[Object],
    ) -> Result<Vec<Edge>> {
        if owners.is_empty() {
            return Ok(Vec::new());
        }
        let mut graph = Graph::new(rights);
        graph.admit(self, owners.iter().cloned())?;
        let ids: Vec<Id> = owners.iter().map(|owner| owner.id).collect();
        let defined = self.edges_of(&ids)?;
        let stated = self.stated_edges_of(&ids, &[READS, WRITES, SOURCE_OF], i64::MAX)?;
        let mut links = graph.join(self, &defined, &stated)?;
        links.extend(graph.twins(self, &ids)?.into_iter().filter(|(link, _)| ids.contains(&link.owner)));
        graph.edges(self, metalake, &links)
    }
}
