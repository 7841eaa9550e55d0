//! The columns whose values are made from one column.

use std::collections::{BTreeMap, HashSet};

use tarn_store::{Id, Object};

use super::{
    DEFAULT_ASSETS,
    graph::Graph,
    is_job_or_flow,
    link::Way,
    walk::{Part, Plan, Walk},
};
use crate::{Result, access::Rights, db::Db};

/// In all the paths of one answer.
const MOST_STEPS: usize = 100_000;

type Column = (Id, String);

pub(crate) struct DerivedColumn {
    /// Never a job or a flow.
    pub object: Object,
    pub column: String,
    /// The shortest way to it: from the column that was asked about, up to but not including this one.
    /// It may pass through jobs and flows.
    pub path: Vec<(Object, String)>,
}

/// The columns that each column's value goes straight into.
fn successors(walk: &Walk) -> BTreeMap<Column, Vec<Column>> {
    let mut next: BTreeMap<Column, Vec<Column>> = BTreeMap::new();
    for (link, pairs) in &walk.followed {
        for (near, far) in link.steps(Way::Downstream) {
            for (target, owner) in pairs {
                let (from, to) = if near == link.target { (target, owner) } else { (owner, target) };
                next.entry((near, from.clone())).or_default().push((far, to.clone()));
            }
        }
    }
    next
}

impl Db<'_> {
    /// Nearest first, and whether a limit left some out. The walk stops at what the caller may not see,
    /// and follows no join or filter.
    pub(crate) fn derived_columns(
        &mut self,
        rights: &Rights,
        object: &Object,
        column: &str,
    ) -> Result<(Vec<DerivedColumn>, bool)> {
        let mut graph = Graph::around(self, rights, object)?;
        let Some(start) = graph.tracing.shape(self, object.id)?.find(column) else {
            return Ok((Vec::new(), false));
        };
        let plan =
            Plan { way: Way::Downstream, is_impact: false, depth: i32::MAX, most_assets: DEFAULT_ASSETS };
        let walk = Walk::run(self, &mut graph, object.id, Part::of(Some(start.name.clone())), plan)?;
        let next = successors(&walk);

        let mut seen: HashSet<Column> = HashSet::from([(object.id, start.name.clone())]);
        let mut found = vec![DerivedColumn { object: object.clone(), column: start.name, path: Vec::new() }];
        let (mut place, mut steps) = (0, 0);
        while let Some(near) = found.get(place).filter(|_| steps < MOST_STEPS) {
            let key = (near.object.id, near.column.clone());
            let mut path = near.path.clone();
            path.push((near.object.clone(), near.column.clone()));
            for far in next.get(&key).into_iter().flatten() {
                let Some(object) = graph.objects.get(&far.0) else { continue };
                if steps < MOST_STEPS && seen.insert(far.clone()) {
                    steps += path.len();
                    let (object, column) = (object.clone(), far.1.clone());
                    found.push(DerivedColumn { object, column, path: path.clone() });
                }
            }
            place += 1;
        }
        found.retain(|derived| !derived.path.is_empty() && !is_job_or_flow(&derived.object));
        Ok((found, graph.is_truncated || steps >= MOST_STEPS))
    }
}
