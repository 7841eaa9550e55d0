//! What a change would break.

use tarn_proto::{GetImpactRequest, Impact, ImpactedAsset};
use tarn_store::{Id, Object};

use super::{
    MOST_ASSETS,
    graph::Graph,
    link::{Way, end_of},
    most_assets,
    walk::{Part, Plan, Reached, Walk, Whole},
};
use crate::{Caller, Core, Result, access::Rights, db::Db};

fn impact(
    db: &mut Db<'_>,
    metalake: &str,
    mut graph: Graph<'_>,
    (start, part): (Id, Part),
    most_assets: usize,
) -> Result<Impact> {
    let plan = Plan { way: Way::Downstream, is_impact: true, depth: i32::MAX, most_assets };
    let walk = Walk::run(db, &mut graph, start, part, plan)?;
    let names = graph.names(db, metalake, walk.reached.keys().copied())?;
    let mut reached: Vec<(Id, Reached)> = walk.reached.into_iter().collect();
    reached.sort_by_key(|(id, reached)| (reached.depth, names.get(id).map(|named| named.full_name.as_str())));
    let assets = reached.into_iter().filter_map(|(id, Reached { depth, via, part })| {
        let (edge_type, near) = via?;
        Some(ImpactedAsset {
            asset: names.get(&id).cloned(),
            depth,
            edge_type: edge_type.into(),
            via: Some(end_of(&names, near)),
            uncertain: part.whole == Whole::Perhaps && part.columns.is_empty(),
            columns: if part.whole == Whole::Yes { Vec::new() } else { part.columns.into_iter().collect() },
        })
    });
    Ok(Impact { assets: assets.collect(), truncated: graph.is_truncated, has_hidden: graph.has_hidden })
}

/// Lets readers that still name a column be traced to it, though the asset and its twins have lost it.
fn assume_column(db: &mut Db<'_>, graph: &mut Graph<'_>, id: Id, column: &str) -> Result<Option<String>> {
    for link in graph.twins(db, &[id])?.keys() {
        let twin = if link.owner == id { link.target } else { link.owner };
        graph.tracing.shape(db, twin)?.assume(column);
    }
    let shape = graph.tracing.shape(db, id)?;
    shape.assume(column);
    Ok(shape.find(column).map(|found| found.name))
}

impl Db<'_> {
    /// The full names of what depends on an object or on one of its columns, nearest first, and whether
    /// there may be more. The object or the column may be gone.
    pub fn downstream_of(
        &mut self,
        metalake: &str,
        rights: &Rights,
        object: &Object,
        column: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<String>, bool)> {
        let mut graph = Graph::around(self, rights, object)?;
        let column = match column {
            Some(column) => assume_column(self, &mut graph, object.id, column)?,
            None => None,
        };
        let found = impact(self, metalake, graph, (object.id, Part::of(column)), limit.min(MOST_ASSETS))?;
        let names = found.assets.into_iter().filter_map(|impacted| Some(impacted.asset?.full_name));
        Ok((names.collect(), found.truncated))
    }
}

impl Core {
    pub async fn get_impact(&self, caller: Caller, request: GetImpactRequest) -> Result<Impact> {
        self.read(move |db| {
            let (metalake, start) = db.walk_start(&caller, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            let mut graph = Graph::around(db, &rights, &start)?;
            let part = graph.requested_part(db, &start, &request.column)?;
            impact(db, &metalake.name, graph, (start.id, part), most_assets(request.max_assets)?)
        })
        .await
    }
}
