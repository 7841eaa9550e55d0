//! One edge, whatever it is known from.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{ColumnEdge, Edge, EdgeEnd, EdgeType, Evidence, ObjectReference};
use tarn_store::{EdgeRow, Id, lineage::StatedEdge};

use super::statement::{ColumnRef, Pair, Statement};
use crate::{Result, index::Target};

pub(super) type Names = HashMap<Id, ObjectReference>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Upstream,
    Downstream,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    /// The end that depends on the other, except that a job or flow owns the edges to what it writes.
    pub owner: Id,
    pub edge_type: EdgeType,
    pub target: Id,
}

/// What the store says of a link.
pub(super) struct Facts {
    pub evidence: Evidence,
    pub pairs: Vec<Pair>,
    pub indirect: Vec<ColumnRef>,
    /// It may use other columns too.
    pub is_partial: bool,
}

/// A link's columns, by the names that they have now.
#[derive(Clone, Default)]
pub(super) struct Columns {
    /// The target's, and then the owner's.
    pub pairs: Vec<(String, String)>,
    /// The target's.
    pub indirect: Vec<String>,
    /// Whether the link is known to use no others.
    pub is_complete: bool,
}

impl Facts {
    pub fn of(evidence: Evidence) -> Self {
        Self { evidence, pairs: Vec::new(), indirect: Vec::new(), is_partial: false }
    }
}

pub(super) fn end_of(names: &Names, id: Id) -> EdgeEnd {
    let full_name = names.get(&id).map(|named| named.full_name.clone()).unwrap_or_default();
    EdgeEnd { id: id.to_string(), full_name }
}

impl Link {
    pub fn defined(row: &EdgeRow) -> Result<(Self, Facts)> {
        let edge_type = EdgeType::try_from(row.edge_type).unwrap_or_default();
        let pair =
            |key: ColumnEdge| Pair { target: ColumnRef::named(key.to), owner: ColumnRef::named(key.from) };
        let pairs = Target::decode(row.reference.as_slice())?.columns.into_iter().map(pair).collect();
        let facts = Facts { pairs, ..Facts::of(Evidence::try_from(row.evidence).unwrap_or_default()) };
        Ok((Self { owner: row.owner_id, edge_type, target: row.target_id }, facts))
    }

    pub fn stated(row: &StatedEdge) -> Result<(Self, Facts)> {
        let edge_type = EdgeType::try_from(row.edge_type).unwrap_or_default();
        let Statement { pairs, indirect, is_of_flow, is_partial, .. } =
            Statement::decode(row.body.as_slice())?;
        let evidence = match edge_type {
            EdgeType::SourceOf => Evidence::Manual,
            _ if is_of_flow => Evidence::Declared,
            _ => Evidence::Reported,
        };
        Ok((
            Self { owner: row.owner_id, edge_type, target: row.target_id },
            Facts { evidence, pairs, indirect, is_partial },
        ))
    }

    /// The end that a walk leaves and the end that it reaches, for each way to cross.
    pub fn steps(self, way: Way) -> Vec<(Id, Id)> {
        let (outward, inward) = ((self.owner, self.target), (self.target, self.owner));
        match (self.edge_type, way) {
            (EdgeType::SameAs, _) => vec![outward, inward],
            (EdgeType::Writes, Way::Downstream) => vec![outward],
            (EdgeType::Writes, Way::Upstream) | (_, Way::Downstream) => vec![inward],
            (_, Way::Upstream) => vec![outward],
        }
    }

    pub fn present(self, evidence: Evidence, columns: Columns, names: &Names) -> Edge {
        let (target, owner) = (end_of(names, self.target), end_of(names, self.owner));
        let is_from_owner = match self.edge_type {
            EdgeType::ForeignKey | EdgeType::Writes => true,
            EdgeType::SameAs => owner.full_name < target.full_name,
            _ => false,
        };
        let (from, to) = if is_from_owner { (owner, target) } else { (target, owner) };
        let pairs = columns.pairs.into_iter().map(|(target, owner)| {
            let (from, to) = if is_from_owner { (owner, target) } else { (target, owner) };
            ColumnEdge { from, to }
        });
        Edge {
            r#type: self.edge_type.into(),
            from: Some(from),
            to: Some(to),
            evidence: evidence.into(),
            columns: pairs.collect(),
            indirect_columns: columns.indirect,
        }
    }
}
