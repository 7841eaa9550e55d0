//! Conditions on where an asset is. Each block is asked only for the schemas and catalogs that it has.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use tarn_store::{
    Id, MAX_KEYS,
    search::{Block, Condition},
};

use super::terms::{Label, Link};
use crate::{Result, db::Db, index::kind_word};

fn any(terms: impl Iterator<Item = String>) -> Condition {
    Condition::Any(terms.map(Condition::Term).collect())
}

pub(super) fn without(kept: Condition, dropped: Condition) -> Condition {
    Condition::Without(Box::new(kept), Box::new(dropped))
}

/// Matches these very assets.
pub(super) fn among(ids: &[Id]) -> Condition {
    let mut by_block: BTreeMap<Block, Vec<Condition>> = BTreeMap::new();
    for id in ids {
        by_block.entry(Block::of(*id)).or_default().push(Condition::Term(Link::Own.term(*id)));
    }
    let conditions = by_block.into_iter().map(|(block, terms)| (block, Condition::Any(terms)));
    Condition::ByBlock(Arc::new(conditions.collect()))
}

/// What some scopes have in one block.
#[derive(Default)]
struct Contents {
    /// Those that have something of a wanted kind.
    scope_ids: BTreeSet<Id>,
    unwanted_kinds: BTreeSet<i32>,
}

impl Contents {
    fn condition(&self) -> Condition {
        without(
            any(self.scope_ids.iter().map(|id| Link::Scope.term(*id))),
            any(self.unwanted_kinds.iter().map(|kind| Label::Kind.term(kind_word(*kind)))),
        )
    }
}

/// Matches the assets of the wanted kinds that are in these catalogs, or directly in these schemas or
/// this metalake.
pub(super) fn inside(
    db: &mut Db<'_>,
    scope_ids: &[Id],
    is_wanted: impl Fn(i32) -> bool,
) -> Result<Condition> {
    let mut by_block: BTreeMap<Block, Contents> = BTreeMap::new();
    for ids in scope_ids.chunks(MAX_KEYS) {
        for presence in db.presences(ids)? {
            let contents = by_block.entry(presence.block).or_default();
            if is_wanted(presence.kind) {
                contents.scope_ids.insert(presence.scope_id);
            } else {
                contents.unwanted_kinds.insert(presence.kind);
            }
        }
    }
    let conditions = by_block.iter().map(|(block, contents)| (*block, contents.condition()));
    Ok(Condition::ByBlock(Arc::new(conditions.collect())))
}
