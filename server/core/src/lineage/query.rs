//! The lineage of an asset, or of one of its columns.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use tarn_proto::{
    AssetKind, Edge, GetLineageRequest, Lineage, LineageDirection, LineageNode, UnresolvedEdge,
};
use tarn_store::{Id, MAX_KEYS, Object, UNRESOLVED};

use super::{
    FLOW, MOST_ASSETS,
    graph::{Graph, Links, READS, VIEW_OF, WRITES},
    link::{Columns, Link, Way},
    most_assets,
    statement::Statement,
    walk::{Part, Plan, Walk},
};
use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    db::Db,
    index::{JOB, Target},
};

fn plans(request: &GetLineageRequest) -> Result<Vec<Plan>> {
    let ways: &[Way] = match LineageDirection::try_from(request.direction) {
        Ok(LineageDirection::Unspecified) => &[Way::Upstream, Way::Downstream],
        Ok(LineageDirection::Upstream) => &[Way::Upstream],
        Ok(LineageDirection::Downstream) => &[Way::Downstream],
        Err(_) => {
            return Err(Error::invalid("direction", format!("{} is not a direction", request.direction)));
        }
    };
    if request.depth < 0 {
        return Err(Error::invalid("depth", "`depth` cannot be negative"));
    }
    let depth = if request.depth == 0 { i32::MAX } else { request.depth };
    let most_assets = most_assets(request.max_assets)?;
    Ok(ways.iter().map(|&way| Plan { way, is_impact: false, depth, most_assets }).collect())
}

/// What the walks in both directions found.
#[derive(Default)]
struct Found {
    nodes: BTreeMap<Id, LineageNode>,
    links: Links,
    followed: BTreeMap<Link, BTreeSet<(String, String)>>,
}

impl Found {
    fn add(&mut self, way: Way, walk: Walk) {
        for (id, reached) in walk.reached {
            let node = self.nodes.entry(id).or_default();
            match way {
                Way::Upstream => node.upstream_depth = Some(reached.depth),
                Way::Downstream => node.downstream_depth = Some(reached.depth),
            }
            node.columns.extend(reached.part.columns);
            node.columns.sort();
            node.columns.dedup();
        }
        self.links.extend(walk.crossed);
        for (link, pairs) in walk.followed {
            self.followed.entry(link).or_default().extend(pairs);
        }
    }

    /// Empty unless a column was followed.
    fn followed_columns(&self) -> Vec<Columns> {
        let pairs = |link: &Link| self.followed.get(link).into_iter().flatten().cloned().collect();
        self.links.keys().map(|link| Columns { pairs: pairs(link), ..Columns::default() }).collect()
    }
}

fn edge_order(edge: &Edge) -> ([Option<String>; 2], i32) {
    ([&edge.from, &edge.to].map(|end| end.as_ref().map(|end| end.full_name.clone())), edge.r#type)
}

impl Graph<'_> {
    /// The column that a request names, as the asset spells it, or else the whole asset.
    pub fn requested_part(&mut self, db: &mut Db<'_>, start: &Object, column: &str) -> Result<Part> {
        if column.is_empty() {
            return Ok(Part::of(None));
        }
        Ok(Part::of(Some(self.tracing.shape(db, start.id)?.require(start, "column", column)?.name)))
    }

    fn of_kind(&self, ids: &[Id], kind: i32) -> Vec<Id> {
        ids.iter().copied().filter(|id| self.objects.get(id).is_some_and(|it| it.kind == kind)).collect()
    }

    /// What these views, jobs and flows name that is not in the index, or has left it, if the caller could see it there.
    fn unresolved_edges(&mut self, db: &mut Db<'_>, ids: &[Id]) -> Result<Vec<UnresolvedEdge>> {
        let (mut defined, mut stated) = (Vec::new(), Vec::new());
        for views in self.of_kind(ids, AssetKind::View.into()).chunks(MAX_KEYS) {
            defined.extend(db.edges_of(views)?.into_iter().filter(|row| row.edge_type == VIEW_OF));
        }
        self.rows_left = 10 * MOST_ASSETS;
        for jobs in [self.of_kind(ids, JOB), self.of_kind(ids, FLOW)].concat().chunks(MAX_KEYS) {
            let rows = db.stated_edges_of(jobs, &[READS, WRITES], self.row_limit())?;
            stated.extend(self.afford(rows));
        }
        let catalogs: Vec<Id> = ids.iter().filter_map(|id| Some(self.objects.get(id)?.catalog_id)).collect();
        let targets = defined.iter().map(|row| row.target_id).chain(stated.iter().map(|row| row.target_id));
        self.load(db, targets.chain(catalogs))?;

        let mut found = BTreeSet::new();
        defined.retain(|row| !self.shows(row.target_id));
        for row in defined {
            let mut table = Target::decode(row.reference.as_slice())?.table;
            let catalog = self.objects.get(&row.owner_id).and_then(|view| self.objects.get(&view.catalog_id));
            if let Some(catalog) = catalog.filter(|_| table.catalog.is_empty()) {
                table.catalog.clone_from(&catalog.name);
            }
            // Another catalog may have a different name here than in its source.
            let is_at_home = catalog.is_some_and(|catalog| catalog.name == table.catalog);
            let is_shown = if is_at_home && row.target_id == UNRESOLVED {
                let mut parts = vec![table.catalog.clone()];
                parts.extend(table.schema_path.iter().chain([&table.table]).cloned());
                self.sight.would_see(db, &parts, &[AssetKind::Table, AssetKind::View])?
            } else {
                !self.hides(row.target_id)
            };
            if is_shown {
                found.insert((row.owner_id, row.edge_type, table.to_string()));
            }
        }
        for row in stated.iter().filter(|row| !self.shows(row.target_id) && !self.hides(row.target_id)) {
            let reference = Statement::decode(row.body.as_slice())?.reference();
            if !reference.is_empty() {
                found.insert((row.owner_id, row.edge_type, reference));
            }
        }
        self.is_truncated |= found.len() > MOST_ASSETS;
        let present = |(id, r#type, reference): (Id, i32, String)| UnresolvedEdge {
            r#type,
            asset_id: id.to_string(),
            reference,
        };
        Ok(found.into_iter().take(MOST_ASSETS).map(present).collect())
    }
}

fn lineage(
    db: &mut Db<'_>,
    metalake: &str,
    rights: &Rights,
    start: &Object,
    request: &GetLineageRequest,
) -> Result<Lineage> {
    let (mut graph, mut found) = (Graph::around(db, rights, start)?, Found::default());
    let part = graph.requested_part(db, start, &request.column)?;
    for plan in plans(request)? {
        found.add(plan.way, Walk::run(db, &mut graph, start.id, part.clone(), plan)?);
    }
    let ids: Vec<Id> = found.nodes.keys().copied().collect();
    let names = graph.names(db, metalake, ids.iter().copied())?;
    let is_whole = request.column.is_empty();
    let columns = if is_whole && request.include_columns {
        graph.trace(db, &found.links)?
    } else {
        found.followed_columns()
    };
    let edges = found.links.iter().zip(columns);
    let mut edges: Vec<Edge> =
        edges.map(|((link, facts), columns)| link.present(facts.evidence, columns, &names)).collect();
    edges.sort_by_cached_key(edge_order);
    let unresolved_edges = if is_whole { graph.unresolved_edges(db, &ids)? } else { Vec::new() };

    let mut nodes: Vec<(Id, LineageNode)> = found.nodes.into_iter().collect();
    nodes.sort_by_key(|(id, _)| (*id != start.id, names.get(id).map(|named| named.full_name.as_str())));
    let nodes = nodes.into_iter().map(|(id, node)| LineageNode { asset: names.get(&id).cloned(), ..node });
    Ok(Lineage { nodes: nodes.collect(), edges, unresolved_edges, truncated: graph.is_truncated })
}

impl Core {
    pub async fn get_lineage(&self, caller: Caller, request: GetLineageRequest) -> Result<Lineage> {
        self.read(move |db| {
            let (metalake, start) = db.walk_start(&caller, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            lineage(db, &metalake.name, &rights, &start, &request)
        })
        .await
    }
}
