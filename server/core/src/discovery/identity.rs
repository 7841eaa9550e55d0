//! Telling renames from rebuilds, once every listing has ended.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::atomic::{AtomicUsize, Ordering},
};

use futures::{StreamExt, stream};
use tarn_connector::{Connector, ErrorKind};
use tarn_proto::{AssetKind, ScopeOutcome, names};
use tarn_store::{Id, Object, ObjectState};
use tokio::sync::mpsc;

use super::{Crawl, assets::Reading, roots::Target};
use crate::{
    Result,
    index::{Doubt, Entry, Move},
};

/// Past this, a doubt keeps only its names and ids, and its definition is read again.
const MOST_BYTES_KEPT: usize = 16 << 20;

/// Where the listings go that cannot end before the doubts in them are settled.
pub(super) struct Unsettled {
    /// A channel, because a reading refers to its crawl, which would never be freed if it held them.
    readings: mpsc::UnboundedSender<Reading>,
    bytes: AtomicUsize,
}

impl Unsettled {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Reading>) {
        let (readings, receiver) = mpsc::unbounded_channel();
        (Self { readings, bytes: AtomicUsize::new(0) }, receiver)
    }

    pub fn lighten(&self, doubt: &mut Doubt) {
        let entry = &mut doubt.entry;
        if self.bytes.fetch_add(entry.body.len(), Ordering::Relaxed) > MOST_BYTES_KEPT {
            let Entry { kind, name, key, native_id, .. } = std::mem::take(entry);
            *entry = Entry { kind, name, key, native_id, ..Entry::default() };
        }
    }

    pub fn push(&self, reading: Reading) {
        _ = self.readings.send(reading);
    }
}

/// The rows that a doubt is between.
pub(super) struct Rivals {
    /// The row that has its name, unless that is a tombstone.
    pub holder: Option<Id>,
    /// The row that has its native id, and is no longer under its own name.
    pub owner: Option<Id>,
}

/// For each doubt, the row that moves to its name. A holder whose id turns up nowhere was rebuilt, and
/// that wins over a move: a new table is often built under another name, and a restore reuses numbers.
pub(super) fn movers(rivals: &[Rivals]) -> Vec<Option<Id>> {
    let mut moving = HashSet::new();
    let mut movers: Vec<Option<Id>> =
        rivals.iter().map(|it| it.owner.filter(|id| moving.insert(*id))).collect();
    let doubt_at: HashMap<Id, usize> =
        rivals.iter().enumerate().filter_map(|(place, it)| Some((it.holder?, place))).collect();
    let mut staying: Vec<Id> = doubt_at.keys().copied().filter(|holder| !moving.contains(holder)).collect();
    while let Some(row) = staying.pop() {
        staying.extend(doubt_at.get(&row).and_then(|place| movers[*place].take()));
    }
    movers
}

fn living_holder(doubt: &Doubt) -> Option<Id> {
    doubt.holder.as_ref().filter(|holder| holder.state != ObjectState::Removed).map(|holder| holder.id)
}

/// Another schema that is denied does not count, since that seldom ends.
fn may_hide_a_rename(reading: &Reading, kind: i32) -> bool {
    reading.scope.outcome() != ScopeOutcome::Complete
        || reading.has_unread_stranger
        || reading.branch.target.is_unlisted(AssetKind::try_from(kind).unwrap_or_default())
}

impl Crawl {
    pub(super) async fn settle_identities(
        &self,
        mut unsettled: mpsc::UnboundedReceiver<Reading>,
    ) -> Result<()> {
        let mut by_catalog: BTreeMap<Id, Vec<Reading>> = BTreeMap::new();
        while let Ok(reading) = unsettled.try_recv() {
            by_catalog.entry(reading.branch.target.at.id).or_default().push(reading);
        }
        for readings in by_catalog.into_values() {
            self.settle_catalog(readings).await?;
        }
        Ok(())
    }

    async fn settle_catalog(&self, mut readings: Vec<Reading>) -> Result<()> {
        let all = readings.iter().flat_map(|reading| &reading.doubts);
        let outbid: HashSet<Id> = all.filter_map(living_holder).collect();
        for reading in &mut readings {
            self.drop_owners_that_stay(reading, &outbid).await?;
        }
        let rivals = |doubt: &Doubt| Rivals {
            holder: living_holder(doubt),
            owner: doubt.owners.first().map(|it| it.id),
        };
        let movers = movers(&readings.iter().flat_map(|it| &it.doubts).map(rivals).collect::<Vec<_>>());
        let moving: HashSet<Id> = movers.iter().flatten().copied().collect();

        let (mut movers, mut moves, mut settled) = (movers.into_iter(), Vec::new(), Vec::new());
        let mut catalog_id = 0;
        for mut reading in readings {
            let (mut renamed, mut others) = (Vec::new(), Vec::new());
            for (doubt, mover) in std::mem::take(&mut reading.doubts).into_iter().zip(movers.by_ref()) {
                let is_rebuilt = living_holder(&doubt).is_some_and(|holder| !moving.contains(&holder));
                let (entry, at) = (doubt.entry, reading.placement.as_ref());
                if let Some((id, at)) = mover.zip(at) {
                    let to = Move {
                        id,
                        parent_id: at.parent_id,
                        name: entry.name.clone(),
                        key: entry.key.clone(),
                    };
                    catalog_id = at.catalog_id;
                    moves.push((to, reading.full_name(&entry.name)));
                    renamed.push(entry);
                } else if is_rebuilt && may_hide_a_rename(&reading, entry.kind) {
                    let why = "has a new id, and its old self may be among what could not be read";
                    reading.fail(1, format!("{} {why}", entry.name));
                } else {
                    others.push(entry);
                }
            }
            settled.push((reading, renamed, others));
        }
        let moved = self.indexer.move_rows(catalog_id, moves).await?;
        for (mut reading, renamed, others) in settled {
            match &moved {
                Ok(()) => {
                    reading.store_settled(renamed, true).await?;
                    reading.store_settled(others, false).await?;
                }
                Err(refusal) => reading.fail(renamed.len() + others.len(), refusal.clone()),
            }
            reading.end();
        }
        Ok(())
    }

    /// Two names can share an id, as when an Iceberg table is registered twice. `outbid` are the rows
    /// whose name is known to have another id now.
    async fn drop_owners_that_stay(&self, reading: &mut Reading, outbid: &HashSet<Id>) -> Result<()> {
        let target = reading.branch.target.clone();
        let target = &*target;
        let check = |mut doubt: Doubt| async move {
            let vacated = self.first_vacated(target, std::mem::take(&mut doubt.owners), outbid).await;
            (doubt, vacated)
        };
        let checks: Vec<_> = std::mem::take(&mut reading.doubts).into_iter().map(check).collect();
        let mut checks = stream::iter(checks).buffered(target.source.concurrency());
        while let Some((doubt, vacated)) = checks.next().await {
            match vacated? {
                Ok(owner) => reading.doubts.push(Doubt { owners: owner.into_iter().collect(), ..doubt }),
                Err(error) => {
                    reading.fail(1, format!("cannot tell whether {} was renamed: {error}", doubt.entry.name))
                }
            }
        }
        Ok(())
    }

    async fn first_vacated(
        &self,
        target: &Target,
        owners: Vec<Object>,
        outbid: &HashSet<Id>,
    ) -> Result<tarn_connector::Result<Option<Object>>> {
        for row in owners {
            if row.state == ObjectState::Removed || outbid.contains(&row.id) {
                return Ok(Ok(Some(row)));
            }
            let parent_id = row.parent_id;
            let Some(schema) = self.indexer.core.read(move |db| Ok(db.object(parent_id)?)).await? else {
                continue;
            };
            let schema = target.at.schema(names::parse_full_name(&schema.name)?);
            let at = schema.asset(AssetKind::try_from(row.kind).unwrap_or_default(), &row.name);
            match target.source.connector.get_asset(&at).await {
                Ok(asset) if asset.native_id == row.native_id && asset.short_name == row.name => {}
                Err(error) if error.kind != ErrorKind::NotFound => return Ok(Err(error)),
                _ => return Ok(Ok(Some(row))),
            }
        }
        Ok(Ok(None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pair is a doubt's holder and owner, with 0 for none.
    fn moved(doubts: &[(Id, Id)]) -> Vec<Id> {
        let some = |id: Id| Some(id).filter(|id| *id != 0);
        let rivals: Vec<_> = doubts
            .iter()
            .map(|&(holder, owner)| Rivals { holder: some(holder), owner: some(owner) })
            .collect();
        movers(&rivals).into_iter().map(Option::unwrap_or_default).collect()
    }

    #[test]
    fn rows_follow_their_ids_through_renames_swaps_and_chains() {
        assert_eq!(moved(&[(0, 1), (1, 0)]), [1, 0]);
        assert_eq!(moved(&[(1, 2), (2, 1)]), [2, 1]);
        assert_eq!(moved(&[(0, 2), (2, 1), (1, 0)]), [2, 1, 0]);
    }

    #[test]
    fn a_rebuild_wins_over_a_move_all_along_a_chain() {
        assert_eq!(moved(&[(1, 2)]), [0]);
        assert_eq!(moved(&[(1, 2), (2, 3), (3, 0)]), [0, 0, 0]);
    }

    #[test]
    fn a_row_moves_to_one_name_only() {
        assert_eq!(moved(&[(0, 1), (0, 1)]), [1, 0]);
    }
}
