//! The columns of links, from the definitions as they are now.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use prost::Message;
use tarn_connector::Provider;
use tarn_proto::{Catalog, EdgeType, TableReference, names};
use tarn_store::Id;

use super::{
    graph::{Graph, Links, VIEW_OF, missing_from},
    link::{Columns, Facts, Link},
    shape::{Shape, load_shapes},
    statement::Pair,
    views::trace_view,
};
use crate::{
    Result,
    db::Db,
    index::{Home, Target, qualify},
};

const LINKS_AT_ONCE: usize = 200;
/// Effort is counted in bytes of definitions read.
const MOST_EFFORT: usize = 128 << 20;
/// For a byte of SQL that is parsed, or of a column's name that is given out.
const EFFORT_PER_BYTE: usize = 16;
/// A view that is too complex to trace has used all the steps that it was allowed.
const EFFORT_OF_GIVING_UP: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Tracing {
    shapes: HashMap<Id, Shape>,
    /// By view, and then by base.
    views: HashMap<Id, HashMap<Id, Columns>>,
    providers: HashMap<Id, &'static Provider>,
    /// By job, those that the caller may see.
    pub job_columns: HashMap<Id, HashSet<String>>,
    effort_left: usize,
}

impl Tracing {
    pub fn limited() -> Self {
        Self { effort_left: MOST_EFFORT, ..Self::default() }
    }

    pub fn unlimited() -> Self {
        Self { effort_left: usize::MAX, ..Self::default() }
    }

    pub fn spend(&mut self, effort: usize) {
        self.effort_left = self.effort_left.saturating_sub(effort);
    }

    fn load(&mut self, db: &mut Db<'_>, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let shapes = load_shapes(db, &missing_from(&self.shapes, ids))?;
        self.spend(shapes.values().map(|shape| shape.bytes).sum());
        self.shapes.extend(shapes);
        Ok(())
    }

    pub fn shape(&mut self, db: &mut Db<'_>, id: Id) -> Result<&mut Shape> {
        self.load(db, [id])?;
        Ok(self.shapes.entry(id).or_default())
    }

    fn provider(&mut self, db: &mut Db<'_>, catalog_id: Id) -> Result<Option<&'static Provider>> {
        Ok(match self.providers.entry(catalog_id) {
            Entry::Occupied(known) => Some(*known.get()),
            Entry::Vacant(unknown) => match db.record::<Catalog>(catalog_id)? {
                Some(catalog) => Some(*unknown.insert(db.core.provider(&catalog.body.provider)?)),
                None => None,
            },
        })
    }

    /// `bases` has the ids of the tables that the view names, by their qualified names.
    fn add_view(&mut self, id: Id, home: &Home<'_>, bases: &HashMap<String, Id>) {
        let Some(own) = self.shapes.get(&id) else { return };
        let Some(view) = &own.view else { return };
        let traced = trace_view(view, own, |parts| {
            let table = qualify(TableReference::from_parts(parts.to_vec()), view, home);
            let base = bases.get(&table.to_string())?;
            Some((*base, self.shapes.get(base)?))
        });
        let gave_up = matches!(traced, Err(tarn_sql::Error::TooComplex));
        let effort = view.sql.len() * EFFORT_PER_BYTE + if gave_up { EFFORT_OF_GIVING_UP } else { 0 };
        self.spend(effort);
        // What cannot be traced leaves the columns of the view's links unknown.
        self.views.insert(id, traced.unwrap_or_default());
    }

    fn columns(&self, link: &Link, facts: &Facts) -> Option<Columns> {
        let (target, owner) = (self.shapes.get(&link.target)?, self.shapes.get(&link.owner)?);
        match link.edge_type {
            EdgeType::ViewOf => self.views.get(&link.owner)?.get(&link.target).cloned(),
            EdgeType::SameAs => Some(shared_columns(target, owner)),
            _ => Some(stated_columns(facts, target, owner)),
        }
    }
}

fn shared_columns(target: &Shape, owner: &Shape) -> Columns {
    let names = if target.names.is_empty() { &owner.names } else { &target.names };
    let pairs = names.iter().filter_map(|name| Some((target.find(name)?.name, owner.find(name)?.name)));
    Columns { pairs: pairs.collect(), indirect: Vec::new(), is_complete: !names.is_empty() }
}

fn stated_columns(facts: &Facts, target: &Shape, owner: &Shape) -> Columns {
    let mut seen = HashSet::new();
    let current = |pair: &Pair| (target.current_name(&pair.target), owner.current_name(&pair.owner));
    let pairs: Vec<_> = facts.pairs.iter().map(current).filter(|pair| seen.insert(pair.clone())).collect();
    let mut indirect: Vec<String> = facts.indirect.iter().map(|column| target.current_name(column)).collect();
    indirect.sort();
    indirect.dedup();
    let has_any = !pairs.is_empty() || !indirect.is_empty();
    Columns { is_complete: has_any && !facts.is_partial, pairs, indirect }
}

fn can_have_columns(link: &Link, facts: &Facts) -> bool {
    matches!(link.edge_type, EdgeType::ViewOf | EdgeType::SameAs)
        || !facts.pairs.is_empty()
        || !facts.indirect.is_empty()
}

impl Graph<'_> {
    /// The columns of each link, in order. Once the effort is spent, they are unknown.
    pub fn trace(&mut self, db: &mut Db<'_>, links: &Links) -> Result<Vec<Columns>> {
        let links: Vec<(&Link, &Facts)> = links.iter().collect();
        let mut traced = Vec::with_capacity(links.len());
        for links in links.chunks(LINKS_AT_ONCE) {
            if self.tracing.effort_left > 0 {
                let wanted = links.iter().filter(|(link, facts)| can_have_columns(link, facts));
                self.tracing.load(db, wanted.flat_map(|(link, _)| [link.owner, link.target]))?;
                let views = links.iter().filter(|(link, _)| link.edge_type == EdgeType::ViewOf);
                let views = missing_from(&self.tracing.views, views.map(|(link, _)| link.owner));
                self.trace_views(db, &views)?;
            }
            for (link, facts) in links {
                let is_spent = self.tracing.effort_left == 0;
                self.is_truncated |= is_spent;
                let columns = if is_spent { None } else { self.tracing.columns(link, facts) };
                let mut columns = columns.unwrap_or_default();
                self.hide_job_columns(db, link, &mut columns)?;
                let bytes: usize =
                    columns.pairs.iter().map(|(target, owner)| target.len() + owner.len()).sum();
                self.tracing.spend(bytes * EFFORT_PER_BYTE);
                traced.push(columns);
            }
        }
        Ok(traced)
    }

    /// A view is traced with all its bases, since the columns of each decide what its names mean.
    fn trace_views(&mut self, db: &mut Db<'_>, ids: &[Id]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut bases: HashMap<Id, HashMap<String, Id>> = HashMap::new();
        for row in db.edges_of(ids)?.iter().filter(|row| row.edge_type == VIEW_OF) {
            let table = Target::decode(row.reference.as_slice())?.table;
            bases.entry(row.owner_id).or_default().insert(table.to_string(), row.target_id);
        }
        self.tracing.load(db, bases.values().flat_map(HashMap::values).copied())?;
        let views = ids.iter().filter_map(|id| self.objects.get(id));
        let views: Vec<(Id, Id, Id)> = views.map(|view| (view.id, view.parent_id, view.catalog_id)).collect();
        self.load(db, views.iter().map(|(_, schema_id, _)| *schema_id))?;
        for (id, schema_id, catalog_id) in views {
            if self.tracing.effort_left == 0 {
                break;
            }
            let provider = self.tracing.provider(db, catalog_id)?;
            if let (Some(provider), Some(schema), Some(bases)) =
                (provider, self.objects.get(&schema_id), bases.get(&id))
            {
                let schema_path = names::parse_full_name(&schema.name)?;
                self.tracing.add_view(id, &Home { provider, schema_path: &schema_path }, bases);
            }
        }
        Ok(())
    }
}
