//! A walk in one direction, a level at a time.

use std::collections::{BTreeMap, BTreeSet};

use tarn_proto::EdgeType;
use tarn_store::Id;

use super::{
    graph::{Graph, Links},
    link::{Columns, Link, Way},
};
use crate::{Result, db::Db};

const ROWS_PER_ASSET: usize = 20;
const FEWEST_ROWS: usize = 500;
const MOST_ROWS: usize = 100_000;

/// Whether all of an asset is reached.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Whole {
    #[default]
    No,
    /// Over a link whose columns are not known.
    Perhaps,
    Yes,
}

/// How much of an asset is reached. It only grows, which is what ends a walk around a cycle.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub whole: Whole,
    pub columns: BTreeSet<String>,
}

impl Part {
    /// One column, or else everything.
    pub fn of(column: Option<String>) -> Self {
        Self {
            whole: if column.is_some() { Whole::No } else { Whole::Yes },
            columns: column.into_iter().collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.whole == Whole::No && self.columns.is_empty()
    }

    /// Returns what was new.
    fn absorb(&mut self, mut more: Self) -> Self {
        more.columns.retain(|column| self.columns.insert(column.clone()));
        if more.whole > self.whole {
            self.whole = more.whole;
        } else {
            more.whole = Whole::No;
        }
        more
    }
}

/// What is newly reached of each asset.
type Frontier = BTreeMap<Id, Part>;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub way: Way,
    /// Whether to follow all that depends on the start, and not only its data: foreign keys,
    /// filters, and links whose columns are not known.
    pub is_impact: bool,
    pub depth: i32,
    /// Not counting the start.
    pub most_assets: usize,
}

pub(super) struct Reached {
    pub depth: i32,
    /// The first link to it, and that link's other end. Unset for the start.
    pub via: Option<(EdgeType, Id)>,
    pub part: Part,
}

pub(super) struct Walk {
    pub reached: BTreeMap<Id, Reached>,
    pub crossed: Links,
    /// The pairs of columns that were followed over each link.
    pub followed: BTreeMap<Link, BTreeSet<(String, String)>>,
    plan: Plan,
    is_full: bool,
}

fn ids(frontier: &Frontier) -> Vec<Id> {
    frontier.keys().copied().collect()
}

impl Walk {
    pub fn run(db: &mut Db<'_>, graph: &mut Graph<'_>, start: Id, part: Part, plan: Plan) -> Result<Self> {
        graph.rows_left = (FEWEST_ROWS + plan.most_assets * ROWS_PER_ASSET).min(MOST_ROWS);
        let mut walk = Self {
            reached: BTreeMap::from([(start, Reached { depth: 0, via: None, part: part.clone() })]),
            crossed: Links::new(),
            followed: BTreeMap::new(),
            plan,
            is_full: false,
        };
        let (mut frontier, mut depth) = (Frontier::from([(start, part)]), 0);
        while !frontier.is_empty() {
            walk.add_twins(db, graph, &mut frontier, depth)?;
            if depth == plan.depth || walk.is_full {
                break;
            }
            depth += 1;
            let links = graph.links(db, &ids(&frontier), plan.way, plan.is_impact)?;
            frontier = walk.cross(db, graph, &frontier, links, depth)?;
        }
        graph.is_truncated |= walk.is_full;
        Ok(walk)
    }

    /// An asset's twins are as near as it is.
    fn add_twins(
        &mut self,
        db: &mut Db<'_>,
        graph: &mut Graph<'_>,
        frontier: &mut Frontier,
        depth: i32,
    ) -> Result<()> {
        let mut fresh = frontier.clone();
        while !fresh.is_empty() {
            let links: Vec<_> = graph.twins(db, &ids(&fresh))?.into_iter().collect();
            let links = graph.afford(links).into_iter().collect();
            fresh = self.cross(db, graph, &fresh, links, depth)?;
            for (id, part) in &fresh {
                frontier.entry(*id).or_default().absorb(part.clone());
            }
        }
        Ok(())
    }

    fn cross(
        &mut self,
        db: &mut Db<'_>,
        graph: &mut Graph<'_>,
        frontier: &Frontier,
        links: Links,
        depth: i32,
    ) -> Result<Frontier> {
        let columns = if frontier.values().any(|part| !part.columns.is_empty()) {
            graph.trace(db, &links)?
        } else {
            vec![Columns::default(); links.len()]
        };
        let mut next = Frontier::new();
        for ((link, facts), columns) in links.into_iter().zip(columns) {
            let mut is_crossed = false;
            for (near, far) in link.steps(self.plan.way) {
                let Some(part) = frontier.get(&near) else { continue };
                let (carried, pairs) = self.carry(part, &columns, near == link.target);
                if carried.is_empty() || !self.has_room_for(far) {
                    continue;
                }
                is_crossed = true;
                self.followed.entry(link).or_default().extend(pairs);
                let first = Reached { depth, via: Some((link.edge_type, near)), part: Part::default() };
                let new = self.reached.entry(far).or_insert(first).part.absorb(carried);
                if !new.is_empty() {
                    next.entry(far).or_default().absorb(new);
                }
            }
            if is_crossed {
                self.crossed.insert(link, facts);
            }
        }
        Ok(next)
    }

    fn has_room_for(&mut self, id: Id) -> bool {
        let has_room = self.reached.len() <= self.plan.most_assets || self.reached.contains_key(&id);
        self.is_full |= !has_room;
        has_room
    }

    /// What a part of one end leads to at the other, and over which pairs.
    fn carry(&self, part: &Part, columns: &Columns, is_from_target: bool) -> (Part, Vec<(String, String)>) {
        let (mut carried, mut pairs) = (Part { whole: part.whole, columns: BTreeSet::new() }, Vec::new());
        for pair in &columns.pairs {
            let (near, far) = if is_from_target { (&pair.0, &pair.1) } else { (&pair.1, &pair.0) };
            if part.columns.contains(near) {
                carried.columns.insert(far.clone());
                pairs.push(pair.clone());
            }
        }
        if self.plan.is_impact && !part.columns.is_empty() {
            if is_from_target && columns.indirect.iter().any(|column| part.columns.contains(column)) {
                carried.whole = Whole::Yes;
            } else if !columns.is_complete {
                carried.whole = carried.whole.max(Whole::Perhaps);
            }
        }
        (carried, pairs)
    }
}
